"""Stated limits, under a cap of 2 GB on memory."""

import numpy as np
import pandas as pd
import pytest

from tests.harness import FDC, run

pytestmark = pytest.mark.stress

CAPPED = ["bash", "-c", 'ulimit -v 2000000 && exec "$@"', "capped", *FDC]
WIDE = [
    *("dataset=spikes", "dataset.n_neurons=50000", "dataset.n_trials=40", "dataset.n_classes=2"),
    *("estimator=gaussian_nb", "cv.folds=2", "sweep.sizes=[1,2]"),
]


def test_draws_times_features_past_the_limit_are_refused(folder):
    assert "limit of 10,000,000" in run([*CAPPED, *WIDE, "sweep.draws=10000"], folder).error


def test_a_curve_at_that_limit_is_computed_and_stored(folder, records):
    outcome = run([*CAPPED, *WIDE, "sweep.draws=200"], folder)
    assert outcome.code == 0, outcome.err
    noise = np.random.default_rng(0).standard_normal((200, 50_000))[-1]
    assert list(records.curve(records.runs()[0]).subset(2, 199)) == sorted(np.argsort(noise)[-2:])


def test_a_slow_pattern_is_refused(folder):
    table = pd.DataFrame({"a" * 40 + "!": np.random.default_rng(0).random(20), "y": [0, 1] * 10})
    table.to_csv("t.csv", index=False)
    given = ["dataset=file", "dataset.path=t.csv", "dataset.target=y", "dataset.units=((a|a)+)$"]
    assert "dataset.units" in run([*CAPPED, *given], folder).error
