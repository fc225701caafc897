"""The answers in a store: on the children of a multirun, and for a curve of format 1."""

from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dropping, compare, compute_curve, summarize
from fdc_tracking.curve.storage import read_curve_files
from tests.harness import QUICK, ROOT


def test_children_get_their_rank_and_their_size_for_one_goal(finished, records):
    parent = finished("-m", "dataset=iris", "estimator=lda,gaussian_nb", "preprocess=none,scale")
    goal = parent.data.metrics["common_goal"]
    assert goal == 0.95  # cross_val_score gives 0.98 and 0.953
    for name, child in records.children(parent).items():
        curve, logged = records.curve(child), child.data.metrics
        assert logged["rank"] == (1 if "lda" in name else 3)  # scaling changes neither
        assert logged["needed_for_common_goal"] == 1 + (curve.primary.mean() >= goal).argmax()
        assert logged["common_goal"] == goal


def test_a_later_comparison_leaves_the_metrics_of_its_runs_as_they_are(finished, records):
    ids = [finished(*QUICK, f"estimator={name}").info.run_id for name in ("lda", "knn")]
    assert "common_goal" in finished("compare", *ids).data.metrics
    assert "rank" not in records.client.get_run(ids[0]).data.metrics


def test_a_curve_of_format_1_gets_todays_answers_and_pairs_with_a_new_one():
    old = read_curve_files(ROOT / "tests/tracking/format_1")
    X, y = load_iris(return_X_y=True)
    new = compute_curve(GaussianNB(), X, y, sweep=Dropping(old.x, draws=2), cv=3)
    assert summarize(old, goal=0.9) == summarize(new, goal=0.9)
    assert summarize(old, goal=0.9).new_needed_low == 1
    assert compare({"old": old, "new": new}).ranking["verdict"][1] == "no clear difference"
