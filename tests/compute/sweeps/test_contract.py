"""What holds for every sweep."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_validate

from fdc_tracking import compute_curve, load_dataset, summarize
from fdc_tracking.choices import choices
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.sweeps import SWEEPS
from fdc_tracking.curve.storage import read_curve_files, write_curve_files
from fdc_tracking.report.curves import report_curve

DATA = replace(load_dataset("diabetes"), times=[0] * 10)  # one bin, for sweep=time
SCORING = ["r2", "neg_mean_absolute_error"]
REQUIRED = {"validation": {"param": "alpha", "grid": [10, 0.1]}}


@pytest.fixture(params=SWEEPS)
def sweep(request):
    return SWEEPS[request.param](**REQUIRED.get(request.param, {}))


def curve_of(sweep, **options):
    return compute_curve(Ridge(0.1), DATA, sweep=sweep, cv=2, scoring=SCORING, **options)


def test_every_sweep_has_its_config_and_every_config_its_sweep():
    assert sorted(SWEEPS) == choices("sweep")


def test_the_last_point_is_plain_cross_validation(sweep):
    curve = curve_of(sweep)
    assert SWEEPS[curve.kind] is type(sweep)
    plain = cross_validate(
        Ridge(0.1), DATA.X, DATA.y, cv=2, scoring=SCORING, return_train_score=True
    )
    for name, scores in curve.scores.items():
        assert scores.valid.shape == (len(curve.x), 2, curve.n_draws)
        assert scores.by_fold()[-1] == pytest.approx(plain[f"test_{name}"])
        assert scores.by_fold("train")[-1] == pytest.approx(plain[f"train_{name}"])


def test_a_curve_is_stored_whole_and_can_be_reported(sweep, tmp_path):
    curve = curve_of(sweep, holdout=42, refit=True)
    write_curve_files(curve, tmp_path)
    loaded = read_curve_files(tmp_path)
    pd.testing.assert_frame_equal(loaded.table(), curve.table())
    for fact in ("kind", "axis", "x", "metric", "model", "rows", "evaluation", "final"):
        assert getattr(loaded, fact) == getattr(curve, fact)
    assert summarize(loaded).sentence == summarize(curve).sentence
    assert curve.final.holdout_score == pytest.approx(
        curve.final.estimator.score(DATA.X[400:], DATA.y[400:])
    )
    if curve.subsets is not None:
        assert loaded.names(3, fold=1) == list(DATA.X.columns[curve.subset(3, fold=1)])
    report_curve(summarize(loaded.for_scorer(None))).save(tmp_path)
    assert imread(tmp_path / "curve.png").std() > 0


def test_a_checkpoint_gives_the_same_curve_without_the_work(sweep, tmp_path):
    first, seen = curve_of(sweep, checkpoint=tmp_path), []
    again = curve_of(sweep, checkpoint=tmp_path, progress=lambda *counts: seen.append(counts))
    ((done, total),) = seen
    assert done == total
    pd.testing.assert_frame_equal(again.table(), first.table())
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table)


def test_a_task_scores_the_same_on_a_worker_and_in_any_order(sweep):
    plan = prepare(Ridge(0.1), DATA, sweep, cv=2).plan
    first, *_, last = (task for task in plan.tasks() if task.fold < 2)
    sent = pickle.loads(pickle.dumps(plan))
    score = plan.for_fold(last.fold)
    score(first._replace(fold=last.fold))
    assert np.array_equal(score(last).scores, sent.for_fold(last.fold)(last).scores)
