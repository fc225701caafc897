"""Saved views, and what else the UI reads."""

import html
import json
import sqlite3
from contextlib import closing

import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import compute_curve, load_dataset
from fdc_tracking.report.tables import Column, TextTable
from fdc_tracking.tracking.runs import LONGEST_VALUE, RunWriter, as_markdown
from fdc_tracking.tracking.store import PARENT_TAG, Store
from fdc_tracking.tracking.ui import VIEW_TAG, save_view, view_link
from tests.harness import QUICK


def test_only_our_oldest_views_are_pruned(records, monkeypatch):
    monkeypatch.setattr("fdc_tracking.tracking.ui.MOST_VIEWS", 2)
    store = Store(records.uri)
    writers = [RunWriter.start(store, "0", {}) for _ in range(3)]
    save_view(writers[0], [], [])
    ours = store.client.get_experiment("0").tags[VIEW_TAG + writers[0].id]
    own = {f"{VIEW_TAG}my-copy": ours, VIEW_TAG + "a" * 32: "deflate;abc", "note": "mine"}
    for key, value in own.items():
        store.client.set_experiment_tag("0", key, value)
    for writer in writers[1:]:
        save_view(writer, [], [])
    kept = {VIEW_TAG + writer.id for writer in writers[1:]}
    assert set(store.client.get_experiment("0").tags) == kept | set(own)


def test_a_store_that_forbids_deleting_keeps_its_views(records, folder, monkeypatch):
    monkeypatch.setattr("fdc_tracking.tracking.ui.MOST_VIEWS", 1)
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        database.execute(
            "CREATE TRIGGER kept BEFORE DELETE ON experiment_tags "
            "BEGIN SELECT RAISE(ABORT, 'forbidden'); END"
        )
    store = Store(records.uri)
    for _ in range(2):
        save_view(RunWriter.start(store, "0", {}), [], [])
    assert len(store.client.get_experiment("0").tags) == 2


def test_a_view_of_sixty_runs_and_four_scorers_fits_into_a_tag_of_any_mlflow(records):
    scoring = ["accuracy", "balanced_accuracy", "f1_macro", "neg_log_loss"]
    curve = compute_curve(GaussianNB(), load_dataset("iris"), scoring=scoring, n_jobs=1)
    store = Store(records.uri)
    runs = [store.get(RunWriter.start(store, "0", {}).id) for _ in range(60)]
    writer = RunWriter.start(store, "0", {"mlflow.runName": "é" * 200})
    save_view(writer, runs, [curve])
    view = store.client.get_experiment("0").tags[VIEW_TAG + writer.id]
    state = json.loads(json.loads(view)["state"])
    assert len(view) <= 5000
    assert len(store.search(state["searchFilter"])) == 60
    assert "accuracy_by_n_features/valid_mean" in json.dumps(state["compareRunCharts"][0])


def view_of(records, run):
    """The runs of a view in its order, its table by column, and its charts."""
    view = records.client.get_experiment(run.info.experiment_id).tags[VIEW_TAG + run.info.run_id]
    state = json.loads(json.loads(view)["state"])
    order = f"{state['orderByKey']} {'ASC' if state['orderByAsc'] else 'DESC'}"
    runs = records.client.search_runs(
        [run.info.experiment_id], state["searchFilter"], order_by=[order]
    )
    table = {
        key.partition(" in ")[0]: [getattr(run.data, kind).get(key) for run in runs]
        for kind, key in (
            column.replace("`", "").split(".", 1) for column in state["selectedColumns"]
        )
    }
    return runs, table, state["compareRunCharts"]


def test_each_comparison_shows_its_own_goal_sizes_and_ranks_with_errors_positive(finished, records):
    scoring, (X, y) = "neg_mean_absolute_error", load_diabetes(return_X_y=True)
    common = ["dataset=diabetes", "sweep=rfe", "preprocess=none", f"scoring={scoring}", "goal=50"]
    for alpha in (10, 0.01):
        finished(
            *common, "estimator=ridge", f"estimator.alpha={alpha}", f"tracking.run_name={alpha}"
        )
    errors = [-cross_val_score(Ridge(a), X, y, scoring=scoring).mean() for a in (0.01, 10)]
    strict, lax = (finished("compare", "10", "0.01", f"goal={goal}") for goal in (48, 65))

    for comparison, goal in ((strict, 48), (lax, 65)):
        runs, table, (line, bars) = view_of(records, comparison)
        assert [run.info.run_name for run in runs] == ["0.01", "10"]
        curves = [list(records.history(run, line["metricKey"]).values()) for run in runs]
        assert [curve[-1] for curve in curves] == pytest.approx(errors)
        reach = [[str(n) for n, error in enumerate(curve, 1) if error <= goal] for curve in curves]
        assert table["needed"] == [next(iter(sizes), None) for sizes in reach]
        assert (table["rank"], table["goal"]) == (["1", "2"], [str(goal)] * 2)
        assert table[bars["metricKey"]] == [min(curve) for curve in curves]
        assert "mean absolute error by n_features - lower is better" in line["metricKey"]

    _, own, _ = view_of(records, runs[0])
    assert (own["goal mean absolute error"], runs[0].data.metrics["goal"]) == ([50], -50)


def test_a_mean_comes_before_its_members_however_many_they_are(records, monkeypatch):
    monkeypatch.setattr("fdc_tracking.tracking.ui.MOST_RUNS_NAMED", 2)
    store = Store(records.uri)
    parent = RunWriter.start(store, "0", {})
    parent.log_metrics([("mean_score", 0.5, 0)])
    members = [RunWriter.start(store, "0", {PARENT_TAG: parent.id}).id for _ in range(11)]
    save_view(parent, list(map(store.get, members)), [])
    runs, _, _ = view_of(records, records.client.get_run(parent.id))
    assert [run.info.run_id for run in runs] == [parent.id, *members]


def test_runs_of_another_experiment_are_not_hidden_behind_a_view(records):
    store = Store(records.uri)
    runs = [store.get(RunWriter.start(store, id, {}).id) for id in ("0", store.experiment_id("b"))]
    comparison = RunWriter.start(store, "0", {})
    save_view(comparison, runs, [])
    assert f"/runs/{comparison.id}" in view_link(comparison)


def test_a_store_that_refuses_views_fails_no_run(fdc, records, folder):
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        database.execute(
            "CREATE TRIGGER refused BEFORE INSERT ON experiment_tags "
            "BEGIN SELECT RAISE(ABORT, 'forbidden'); END"
        )
    for command in (QUICK, ["-m", *QUICK, "estimator=lda,knn"]):
        outcome = fdc(*command)
        assert f"/runs/{outcome.printed('Run')}" in outcome.printed("UI")
    assert records.statuses() == ["FINISHED"] * 4


def test_a_long_table_loses_whole_rows_and_its_cells_stay_text():
    name = "<b>|*a*[x](y) http://a.b"
    columns = [Column.of("run", "", [name] * 500), Column.of("n", "", [1] * 500)]
    text = as_markdown(["The verdict.", TextTable(columns)])
    verdict, table, ending = text.split("\n\n")
    assert len(text) <= LONGEST_VALUE
    assert (verdict, ending) == ("The verdict.", "The rest is in the artifacts.")
    (row,) = set(table.splitlines()[2:])
    assert [html.unescape(cell).strip() for cell in row.split("|")[1:-1]] == [name, "1"]
    assert not set("<*[:") & set(row)
