"""A curve answers for the goal that it was computed for."""

import json

import mlflow
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dropping, Forward, compare, compute_curve, plot_curve, pool, summarize
from fdc_tracking.tracking import load_curve, log_curve
from tests.plots.reading import legend

X, Y = load_wine(return_X_y=True)


def wine(**options):
    return compute_curve(GaussianNB(), X, Y, **{"sweep": Dropping(draws=3), "cv": 3} | options)


def test_the_summary_and_the_plot_are_for_it_unless_told_otherwise(ax):
    curve = wine(goal=0.9, scoring=["accuracy", "neg_log_loss"])
    assert summarize(curve).sentence == summarize(wine(), goal=0.9).sentence
    assert (summarize(curve).goal, summarize(curve, goal=0.8).goal) == (0.9, 0.8)
    assert "goal, 0.9" in legend(plot_curve(curve, ax))
    assert curve.for_scorer("neg_log_loss").goal is None


def test_the_goal_of_an_error_keeps_its_sign():
    data, scoring = load_diabetes(return_X_y=True), "neg_mean_absolute_error"
    assert summarize(compute_curve(Ridge(0.1), *data, scoring=scoring, goal=50)).goal == -50


def test_the_selected_point_is_kept_too():
    assert len(summarize(wine(sweep=Forward(5), select=4, goal=0.7)).selected) == 4


@pytest.mark.parametrize(("other", "goal"), [(0.9, 0.9), (None, 0.9), (0.7, None)])
def test_comparisons_and_pools_take_it_unless_the_goals_differ(other, goal):
    curves = {"a": wine(goal=0.9), "b": wine(goal=other, cv=4)}
    assert pool(curves).goal == goal
    assert compare(curves).goal == (goal or compare({"a": wine(), "b": wine(cv=4)}).goal)


@pytest.mark.stress
def test_it_is_logged_loaded_and_reported(records, folder, fdc, finished):
    def reported(*words):
        assert fdc("report", *words, "out=again").code == 0
        return json.loads((folder / "again" / "summary.json").read_text())["goal"]

    mlflow.set_tracking_uri(records.uri)
    try:
        own, other = log_curve(wine(goal=0.9)), log_curve(wine(goal=0.9), goal=0.8)
        assert [summarize(load_curve(run)).goal for run in (own, other)] == [0.9, 0.8]
    finally:
        mlflow.set_tracking_uri(None)
    assert (reported(own), reported(own, "goal=0.7")) == (0.9, 0.7)
    assert reported(own, "goal=null") == summarize(wine()).goal
    run = finished("dataset=iris", "sweep.draws=2", "goal=0.85")
    assert summarize(records.curve(run)).goal == 0.85
