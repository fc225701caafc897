"""Parents, children and comparisons."""

import shlex

import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from fdc_tracking.errors import StoreError
from fdc_tracking.tracking import load_curve
from tests.harness import FDC, QUICK, Records, run
from tests.report.reading import Page

X, Y = load_iris(return_X_y=True)


def test_the_parent_ranks_and_overlays_its_children(finished, records):
    parent = finished("dataset=iris", "sweep=none", "estimator=svc", "-m", "estimator.C=0.01,10")
    children = records.children(parent)
    ranking = pd.read_csv(records.file(parent, "ranking.csv"))
    assert list(ranking["run"]) == ["C=10", "C=0.01"]
    assert list(ranking["run_id"]) == [children[name].info.run_id for name in ranking["run"]]
    expected = [cross_val_score(SVC(C=C), X, Y).mean() for C in (10, 0.01)]
    assert list(ranking["best_score"]) == pytest.approx(expected)
    assert records.artifacts(parent) >= {"curve.png", "curve.svg", "differences.csv"}
    assert records.statuses() == ["FINISHED"] * 3


@pytest.mark.stress
def test_parallel_jobs_create_one_store_and_one_parent(tmp_path):
    outcome = run([*FDC, "-m", *QUICK, "estimator=lda,knn,svc", "hydra/launcher=joblib"], tmp_path)
    assert outcome.code == 0, outcome.err
    records = Records.in_folder(tmp_path)
    children = records.children(records.runs()[0])
    assert children.keys() == {"lda", "knn", "svc"}
    for child in children.values():
        records.assert_whole(child)
    assert len(outcome.err.splitlines()) <= 6


def test_failed_jobs_are_named_and_the_rest_is_still_compared(fdc, records):
    outcome = fdc("-m", *QUICK, "estimator=svc", "scoring=f1,accuracy,acuracy")
    parent = records.runs()[0]
    children = records.children(parent)
    assert outcome.code == 1
    assert outcome.err.endswith("error: 2 of 3 jobs failed: scoring=f1, scoring=acuracy.\n")
    assert [run.info.status for run in children.values()] == ["FAILED", "FINISHED", "FAILED"]
    assert "f1_macro" in children["scoring=f1"].data.tags["fdc.error"]
    assert parent.info.status == "FAILED"
    assert "scoring=f1, scoring=acuracy" in parent.data.tags["mlflow.note.content"]
    assert list(pd.read_csv(records.file(parent, "ranking.csv"))["run"]) == ["scoring=accuracy"]


def test_an_unknown_choice_stops_the_sweep_before_any_job(fdc, records):
    assert "Did you mean 'svc'" in fdc("-m", *QUICK, "estimator=lda,svm").error
    assert records.statuses() == ["FAILED"]


def test_different_axes_get_a_chart_each(finished, records):
    parent = finished("-m", "dataset=iris", "sweep=dropping,rfe,none")
    rankings = [
        pd.read_csv(records.file(parent, name)) for name in ("ranking.csv", "ranking_2.csv")
    ]
    assert [set(r["run"]) for r in rankings] == [{"sweep=dropping", "sweep=rfe"}, {"sweep=none"}]


@pytest.mark.stress
def test_resuming_reuses_finished_jobs_and_compares_them_all(fdc, finished, records):
    assert fdc("-m", *QUICK, "estimator=knn", "estimator.n_neighbors=1,0").code == 1
    first = records.children(records.runs()[0])["n_neighbors=1"]
    parent = finished("-m", *QUICK, "estimator=knn", "estimator.n_neighbors=1,3", "resume=true")
    children = records.children(parent)
    assert children.keys() == {"n_neighbors=1", "n_neighbors=3"}
    assert children["n_neighbors=1"].info.run_id == first.info.run_id

    wider = finished("-m", *QUICK, "estimator=knn", "estimator.n_neighbors=1,3,5", "resume=true")
    assert len(pd.read_csv(records.file(wider, "ranking.csv"))) == 3
    assert records.children(wider).keys() == {"n_neighbors=5"}
    assert records.children(parent).keys() == children.keys()


def test_compare_takes_ids_and_names_and_logs_a_run(fdc, finished, records):
    lda = finished(*QUICK)
    finished(*QUICK, "estimator=knn", "tracking.run_name=k='5'")
    outcome = fdc("compare", lda.info.run_id, "k='5'", "goal=0.9")
    comparison = records.client.get_run(outcome.printed("Run"))
    assert comparison.info.status == "FINISHED"
    ranking = pd.read_csv(records.file(comparison, "ranking.csv"))
    assert set(ranking["run"]) == {"lda-iris-dropping", "k='5'"}
    assert set(ranking["goal"]) == {comparison.data.metrics["common_goal"]} == {0.9}
    assert "no clear difference" in comparison.data.tags["mlflow.note.content"].lower()

    finished(*QUICK, "scoring=f1_macro")
    assert "2 runs are named" in fdc("compare", "lda-iris-dropping", "k='5'").error
    other_scorer = records.runs()[-1].info.run_id
    assert "Different scorers" in fdc("compare", other_scorer, "k='5'").error
    assert len(records.runs()) == 4


def test_a_job_returns_its_best_score_to_hydra(finished, folder, monkeypatch):
    (folder / "listener.py").write_text(
        "from pathlib import Path\n"
        "from hydra.experimental.callback import Callback\n"
        "class Listener(Callback):\n"
        "    def on_job_end(self, config, job_return, **_):\n"
        "        Path('returned').write_text(repr(job_return.return_value))\n"
    )
    monkeypatch.syspath_prepend(folder)
    run = finished(*QUICK, "+hydra.callbacks.listener._target_=listener.Listener")
    assert float((folder / "returned").read_text()) == run.data.metrics["best_score"]


@pytest.mark.parametrize(("told", "pick"), [([], min), (["hydra.sweeper.direction=minimize"], max)])
@pytest.mark.stress
def test_optuna_seeks_the_smallest_error_unless_told_otherwise(finished, folder, told, pick):
    search = ["hydra/sweeper=optuna", "hydra/sweeper/sampler=grid", "hydra.sweep.dir=out", *told]
    model = ["estimator._target_=sklearn.linear_model.Ridge", "estimator.alpha=0.01,100"]
    scoring = "neg_mean_absolute_error"
    finished("-m", *search, *model, "dataset=diabetes", "sweep=none", f"scoring={scoring}")
    data = load_diabetes(return_X_y=True)
    errors = {a: -cross_val_score(Ridge(a), *data, scoring=scoring).mean() for a in (0.01, 100)}
    found = yaml.safe_load((folder / "out/optimization_results.yaml").read_text())
    assert [float(each) for each in found["best_params"].values()] == [pick(errors, key=errors.get)]


def test_optuna_goes_on_after_a_job_that_fails(fdc):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper", minversion="1.3")  # 1.2 gives up
    search = ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=3"]
    outcome = fdc("-m", *search, *QUICK, "estimator=svc", "estimator.C=interval(-2,-1)")
    assert outcome.err.splitlines()[-1].startswith("error: 3 of 3 jobs failed: C=-1")


@pytest.mark.parametrize(
    "words",
    [
        ["dataset=file", "dataset.path=a.csv,b [1].csv", "holdout.path=c.csv"],
        ["dataset=file", "dataset.path=[a.csv,b*.csv]", "dataset.combine=rows", "seed=1,2"],
        ["-cd", "mine", "experiment=own", "seed=1,2"],
    ],
    ids=["swept", "listed", "in a config"],
)
@pytest.mark.stress
def test_the_parents_command_runs_from_any_folder(finished, records, folder, monkeypatch, words):
    table = pd.DataFrame(X).add_prefix("n").assign(kind=Y).sample(frac=1, random_state=0)
    for start, name in enumerate(["a", "b [1]", "c"]):
        table[start::3].to_csv(f"{name}.csv", index=False)
    (folder / "mine/experiment").mkdir(parents=True)
    (folder / "mine/experiment/own.yaml").write_text(
        "# @package _global_\ndefaults: [{override /dataset: file}]\ndataset: {path: a.csv}\n"
    )
    first = finished("-m", *words, "dataset.target=kind", "estimator=lda", "sweep=none")
    command = shlex.split(Page(records.file(first, "report.html")).command)
    monkeypatch.chdir(folder / "mine")
    again = finished(*command[1:], f"tracking.uri={records.uri}")
    works = [
        [(name, job.data.tags["fdc.work"]) for name, job in records.children(parent).items()]
        for parent in (first, again)
    ]
    assert (len(works[0]), works[0]) == (2, works[1])


@pytest.mark.stress
def test_a_deleted_run_is_refused_by_every_command(fdc, finished, records):
    parent = finished("-m", "dataset=iris", "sweep=none", "estimator=lda,knn,gaussian_nb")
    ids = {name: job.info.run_id for name, job in records.children(parent).items()}
    comparison = finished("compare", *ids.values()).info.run_id
    records.client.delete_run(ids["knn"])
    for knn in ("knn", ids["knn"]):
        for command in (["compare", "lda", knn], ["report", knn], ["ui", knn]):
            assert "That run was deleted" in fdc(*command).error
        with pytest.raises(StoreError, match="That run was deleted"):
            load_curve(knn, tracking_uri=records.uri)
    for whole in (parent.info.run_id, comparison):
        shown = fdc("report", whole).out
        assert ("gaussian_nb" in shown, "knn" in shown) == (True, False)

    for name in ("lda", "gaussian_nb"):
        records.client.delete_run(ids[name])
    assert "stands for was deleted" in fdc("report", comparison).error
    records.client.delete_experiment(parent.info.experiment_id)
    for wanted in (parent.info.run_id, parent.info.run_name):
        assert "deleted, with its experiment 'fdc'" in fdc("report", wanted).error
