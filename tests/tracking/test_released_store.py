"""What version 0.1.0 stored in another folder opens whole."""

import sqlite3
from contextlib import closing

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fdc_tracking import summarize
from fdc_tracking.tracking import load_curve
from tests.report.reading import Page

X, Y = load_iris(return_X_y=True)
KINDS = ["dropping", "outage", "rfe", "validation", "learning", "none"]


@pytest.fixture(autouse=True)
def _store(released_store, folder):
    released_store(folder)


def stored(records, name):
    (run,) = (run for run in records.runs() if run.info.run_name == name)
    return run


@pytest.mark.parametrize(
    ("name", "kind", "at_last_point"),
    [
        *((kind, kind, LinearDiscriminantAnalysis()) for kind in KINDS if kind != "validation"),
        ("validation", "validation", make_pipeline(StandardScaler(), SVC(C=10))),
        ("gaussian_nb", "dropping", GaussianNB()),
        ("python", "dropping", GaussianNB()),
    ],
)
def test_each_curve_loads(name, kind, at_last_point, records):
    curve = load_curve(name, tracking_uri=records.uri)
    assert curve.kind == kind
    assert curve.primary.mean()[-1] == pytest.approx(
        cross_val_score(at_last_point, X, Y, cv=3).mean()
    )
    assert curve.primary.mean().max() == pytest.approx(
        stored(records, name).data.metrics["best_score"]
    )


def test_the_final_models_score_comes_with_its_curve(records):
    summary = summarize(load_curve("none", tracking_uri=records.uri))
    assert summary.refit_score == LinearDiscriminantAnalysis().fit(X, Y).score(X, Y)


def test_old_runs_and_an_old_multirun_compare_with_a_new_run(finished, records):
    finished("dataset=iris", "cv.folds=3", "sweep.draws=2", "tracking.run_name=new")
    ranking = records.file(finished("compare", "multirun", "rfe", "python", "new"), "ranking.csv")
    assert set(pd.read_csv(ranking)["run"]) == {"gaussian_nb", "knn", "rfe", "python", "new"}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_the_model_predicts(records, use_store):
    load_curve("none", tracking_uri=records.uri)
    use_store(records.uri)
    model = mlflow.pyfunc.load_model(f"runs:/{stored(records, 'none').info.run_id}/model")
    assert list(model.predict(X)) == list(LinearDiscriminantAnalysis().fit(X, Y).predict(X))


@pytest.mark.parametrize("name", [*KINDS, "knn"])
def test_a_config_reruns_to_the_same_scores(name, finished, records, folder):
    old, run = load_curve(name, tracking_uri=records.uri), stored(records, name)
    config = folder / "mlartifacts" / run.info.run_id / "artifacts" / "config.yaml"
    new = records.curve(finished("--config-path", config))
    assert new.x == old.x
    np.testing.assert_allclose(new.primary.valid, old.primary.valid)
    np.testing.assert_allclose(new.primary.train, old.primary.train)


def test_each_released_run_gets_a_report_and_the_store_stays_as_it_is(released_store, folder, fdc):
    released_store(folder)  # as if moved here, which any other command would write down
    before = (folder / "mlflow.db").read_bytes()
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        ids = [id for (id,) in database.execute("SELECT run_uuid FROM runs")]
    assert len(ids) == 10
    for run_id in ids:
        outcome = fdc("report", run_id)
        assert outcome.code == 0, outcome.err
        page = Page(folder / outcome.printed("Report"))
        assert "fdc-tracking 0.1.0" in page.sections["Methods"]
        assert page.command.startswith(("fdc dataset=", "fdc -m ", "This was computed in Python"))
    assert (folder / "mlflow.db").read_bytes() == before
