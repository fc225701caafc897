"""Saved views, and what else the UI reads."""

import html
import json
import sqlite3
from contextlib import closing

from sklearn.naive_bayes import GaussianNB

from fdc_tracking import compute_curve, load_dataset
from fdc_tracking.report.tables import TextTable
from fdc_tracking.tracking.runs import LONGEST_VALUE, RunWriter, as_markdown
from fdc_tracking.tracking.store import Store
from fdc_tracking.tracking.ui import VIEW_TAG, save_view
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
    text = as_markdown(["The verdict.", TextTable.of(["run", "n"], [[name, 1]] * 500)])
    verdict, table, ending = text.split("\n\n")
    assert len(text) <= LONGEST_VALUE
    assert (verdict, ending) == ("The verdict.", "The rest is in the artifacts.")
    (row,) = set(table.splitlines()[2:])
    assert [html.unescape(cell).strip() for cell in row.split("|")[1:-1]] == [name, "1"]
    assert not set("<*[:") & set(row)
