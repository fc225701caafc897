import importlib
import os
import sys
import time
from importlib import import_module
from textwrap import dedent

import numpy as np
import pytest
from joblib import cpu_count
from sklearn import config_context
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fdc_tracking import Dropping, NoSweep, compute_curve, load_dataset
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.fingerprint import rests_on_edited_code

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
    assert np.array_equal(spread.primary.valid, serial.primary.valid)
    assert np.array_equal(spread.primary.train, serial.primary.train)


def test_one_job_stays_in_this_process():
    curve = compute_curve(KNeighborsClassifier(), X, Y, scoring=process_id, n_jobs=1)
    assert set(curve.primary.valid.flat) == {os.getpid()}


def test_no_more_workers_start_than_the_memory_holds(monkeypatch):
    monkeypatch.setattr("fdc_tracking.compute.engine.most_cells", lambda: 2 * X.size - 1)
    monkeypatch.setattr("fdc_tracking.compute.workers.WORKER_START_SECONDS", -1)
    options = {"sweep": NoSweep(), "scoring": process_id, "n_jobs": 2}
    assert set(compute_curve(GaussianNB(), X, Y, **options).primary.valid.flat) == {os.getpid()}


def test_a_repeated_subset_is_fitted_once():
    curve = compute_curve(KNeighborsClassifier(), X, Y, sweep=Dropping([1, 4]), shortcuts=False)
    assert curve.evaluation.refits == 5 * (4 + 1)


SLOW_MODULE = """
import os
import time

from sklearn import get_config


def level(model, X, y):
    time.sleep(0.08 * (not hasattr(model, "class_prior_")))
    return {level} + get_config()["assume_finite"]


def process_id(model, X, y):
    return os.getpid()
"""


@pytest.mark.stress
def test_workers_run_the_code_that_this_process_holds(tmp_path, monkeypatch):
    def levels(module):
        scoring, sweep = [module.level, module.process_id], Dropping([1, 2], draws=4)
        with config_context(assume_finite=True):
            curve = compute_curve(
                KNeighborsClassifier(), X, Y, sweep=sweep, scoring=scoring, n_jobs=2
            )
        on_workers = set(curve.scores["process_id"].valid.flat) != {os.getpid()}
        return set(curve.primary.valid.flat), on_workers

    def written(name, level):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / f"{name}.py").write_text(SLOW_MODULE.format(level=level))
        return tmp_path / name

    monkeypatch.syspath_prepend(written("edited", 1))
    module = importlib.import_module("edited")
    assert levels(module) == ({1}, True)
    written("edited", 20)
    assert levels(module) == ({1}, False)
    assert levels(importlib.reload(module)) == ({20}, True)
    monkeypatch.syspath_prepend(written("found_late", 3))
    assert levels(importlib.import_module("found_late")) == ({3}, True)


@pytest.mark.parametrize("edit", [("", ""), ("X + 1", "X + 2"), ("SCALE = 3", "SCALE = 4")])
def test_an_edit_before_the_first_curve_is_noticed(edit, own_module, folder):
    source = """
        SCALE = 3

        def shifted(X):
            return SCALE * (X + 1)
        """
    own_module("early", source)
    sys.path.insert(0, str(folder))
    model = make_pipeline(FunctionTransformer(import_module("early").shifted), GaussianNB())
    (folder / "early.py").write_text(dedent(source).replace(*edit))
    study = prepare(model, load_dataset("iris"), NoSweep(), cv=3)
    assert rests_on_edited_code(study) == any(edit)
