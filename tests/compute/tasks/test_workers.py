import os
import time

import numpy as np
import pytest
from joblib import cpu_count
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier

from fdc_tracking import Dropping, compute_curve

X, Y = load_iris(return_X_y=True)


def process_id(model, X, y):
    return os.getpid()


@pytest.mark.skipif(cpu_count() < 2, reason="needs two cores")
@pytest.mark.stress
def test_slow_work_goes_to_workers_by_default_with_the_same_scores():
    def slow_process_id(model, X, y):
        time.sleep(0.08 * (not hasattr(model, "class_prior_")))
        return os.getpid()

    options = {"sweep": Dropping([2], draws=30), "cv": 8}
    serial = compute_curve(KNeighborsClassifier(), X, Y, n_jobs=1, **options)
    spread = compute_curve(
        KNeighborsClassifier(), X, Y, scoring=["accuracy", slow_process_id], **options
    )
    assert set(spread.scores["slow_process_id"].valid.flat) - {os.getpid()}
    assert np.array_equal(spread.lead.valid, serial.lead.valid)
    assert np.array_equal(spread.lead.train, serial.lead.train)


def test_one_job_stays_in_this_process():
    curve = compute_curve(KNeighborsClassifier(), X, Y, scoring=process_id, n_jobs=1)
    assert set(curve.lead.valid.flat) == {os.getpid()}


def test_a_repeated_subset_is_fitted_once():
    curve = compute_curve(KNeighborsClassifier(), X, Y, sweep=Dropping([1, 4]), shortcuts=False)
    assert curve.evaluation.refits == 5 * (4 + 1)
