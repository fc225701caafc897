"""A curve's files, as they were written and as their owner may leave them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from fdc_tracking import Axis, CellPlan, Dropping, Validation, compute_curve
from fdc_tracking.curve.storage import read_curve_files, write_curve_files
from fdc_tracking.errors import StoreError
from tests.reference import assert_cells_equal_plain_fits

X, Y = load_iris(return_X_y=True)
SAMPLES = sorted((Path(__file__).parents[1] / "tracking").glob("format_*"))
TREE = DecisionTreeClassifier(random_state=0)


def resave(folder, change):
    change(pd.read_parquet(folder / "scores.parquet")).to_parquet(folder / "scores.parquet")


@pytest.fixture(params=SAMPLES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.mark.parametrize("change", [lambda table: table, lambda table: table.sort_values("valid")])
def test_every_released_format_opens_in_any_order_of_rows(stored, change):
    resave(stored, change)
    curve = read_curve_files(stored)
    assert (curve.axis, curve.x) == (Axis("n_features", "features", "units"), (1, 2, 4))
    assert (curve.metric.measure, curve.metric.ceiling) == ("accuracy", 1)
    assert curve.subsets.are_samples
    assert_cells_equal_plain_fits(curve, GaussianNB(), X, Y, StratifiedKFold(3).split(X, Y))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(index=7), "scorer=accuracy, x=2, fold=0, draw=1 is missing"),
        (lambda table: table.iloc[[0, 0, *range(2, len(table))]], "draw=0 is repeated"),
        (lambda table: table.replace({"x": {4: 3}}), "x=3.*none of this curve's"),
        (lambda table: table.drop(columns="fold"), "fold"),
    ],
)
def test_missing_or_repeated_cells_are_refused(stored, change, message):
    resave(stored, change)
    with pytest.raises(StoreError, match=rf"scores\.parquet.*{message}"):
        read_curve_files(stored)


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 4}, "format version 4"), ({"x": 5}, r"damaged \(x")]
)
def test_a_newer_or_damaged_description_is_refused(stored, change, message):
    description = json.loads((stored / "curve.json").read_text())
    (stored / "curve.json").write_text(json.dumps(description | change))
    with pytest.raises(StoreError, match=message):
        read_curve_files(stored)


@pytest.mark.parametrize(
    "sweep",
    [
        Validation("max_depth", [2, None, 1]),
        Validation("max_features", [1, 1.0, 0.5]),  # one feature, and all of them
        Validation("criterion", ["gini", "gini"]),
        Dropping([1, 3], draws=3),
    ],
)
def test_each_x_keeps_its_type_and_its_cells_when_rows_are_shuffled(sweep, tmp_path):
    curve = compute_curve(TREE, X, Y, sweep=sweep, scoring=["accuracy", "f1_macro"])
    write_curve_files(curve, tmp_path)
    resave(tmp_path, lambda table: table.sample(frac=1, random_state=0))
    loaded = read_curve_files(tmp_path)
    assert list(map(repr, loaded.x)) == list(map(repr, curve.x))
    pd.testing.assert_frame_equal(loaded.table(), curve.table())


class DepthPlan(CellPlan):
    def refit(self, refitter, point, draw):
        model, cell = refitter.fit_and_score(params={"max_depth": self.x[point]})
        return cell.adding(**{"../leaves": {"count": [model.get_n_leaves()], "kind": ["tree"]}})


class Depth:
    def plan(self, problem):
        return DepthPlan(problem, Axis("depth"), [1, 2], 1)


def test_a_sweeps_own_tables_pass_through_the_journal_and_storage(tmp_path):
    for _ in range(2):
        curve = compute_curve(TREE, X, Y, sweep=Depth(), cv=2, checkpoint=tmp_path / "saved")
    write_curve_files(curve, tmp_path)
    expected = {"fold": [0, 0, 1, 1], "draw": 0, "point": [0, 1] * 2, "count": [2, 3] * 2}
    pd.testing.assert_frame_equal(
        read_curve_files(tmp_path).tables["../leaves"], pd.DataFrame(expected).assign(kind="tree")
    )


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_format_names_its_positive_class_and_has_no_goal(version):
    curve = read_curve_files(Path(__file__).parent / f"recall_format_{version}")
    labels = [scores.metric.label for scores in curve.scores.values()]
    assert labels == ["recall (class normal)", "accuracy"]
    assert (curve.goal, curve.select) == (None, "auto")
    expected = cross_val_score(GaussianNB(), X, Y != 1, cv=3, scoring="recall")
    assert curve.primary.by_fold()[-1] == pytest.approx(expected)


def test_the_goal_and_the_selected_point_are_stored():
    curve = read_curve_files(SAMPLES[2])
    assert (curve.goal, curve.select) == (0.9, 2)
