"""What a single run prints and records."""

import json
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn import __version__ as sklearn_version
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score, validation_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.harness import ARTIFACTS, FDC, QUICK, Records, run
from tests.reference import assert_cells_equal_plain_fits

X, Y = load_iris(return_X_y=True)


def test_a_bare_command_in_an_empty_folder_says_only_what_matters(tmp_path):
    outcome = run(FDC, tmp_path)
    assert outcome.code == 0
    assert [line.split()[0] for line in outcome.err.splitlines()] == ["Read", "Model:", "Sweep:"]
    assert (tmp_path / outcome.printed("Plot")).read_bytes().startswith(b"\x89PNG")
    records = Records.in_folder(tmp_path)
    (only,) = records.runs()
    records.assert_whole(only)
    assert only.info.run_name == "shrunk_lda-digits-dropping"
    assert "still rising: all " in only.data.tags["mlflow.note.content"]
    assert set(only.data.tags["mlflow.note.content"].split("\n\n")) < set(outcome.out.splitlines())
    assert {path.name for path in tmp_path.iterdir()} == {
        ".fdc",
        "mlartifacts",
        "mlflow.db",
        "outputs",
    }
    assert not list((tmp_path / ".fdc").iterdir())


def test_a_run_records_its_curve_config_and_origin(finished, records):
    style = dict(matplotlib.rcParams)
    run = finished(*QUICK, "sweep.sizes=[1,3,4]", "scoring=[accuracy,f1_macro]")
    assert (pyplot.get_fignums(), dict(matplotlib.rcParams)) == ([], style)

    curve = records.curve(run)
    assert_cells_equal_plain_fits(
        curve, LinearDiscriminantAnalysis(), X, Y, StratifiedKFold(3).split(X, Y)
    )
    table = pd.read_parquet(records.file(run, "scores.parquet"))
    pd.testing.assert_frame_equal(table, curve.table())
    for scorer, cells in table.groupby("scorer"):
        folds = cells.groupby(["x", "fold"]).mean(numeric_only=True)
        draws = cells.groupby(["x", "draw"])["valid"].mean()
        expected = {
            "x": pd.Series([1, 3, 4], index=[1, 3, 4]),
            "valid_mean": folds["valid"].groupby("x").mean(),
            "valid_std": folds["valid"].groupby("x").std(ddof=0),
            "valid_p10": draws.groupby("x").quantile(0.1),
            "valid_p90": draws.groupby("x").quantile(0.9),
            "train_mean": folds["train"].groupby("x").mean(),
            "train_std": folds["train"].groupby("x").std(ddof=0),
            "folds/valid_2": folds["valid"].xs(2, level="fold"),
            "folds/train_0": folds["train"].xs(0, level="fold"),
        }
        for name, values in expected.items():
            logged = records.history(run, f"{scorer}_by_n_features/{name}")
            assert logged == pytest.approx(values.to_dict())

    single = {key: value for key, value in run.data.metrics.items() if "/" not in key}
    assert single.keys() >= {"best_score", "best_x", "baseline_score", "failed_fits", "levelled"}
    assert single.items() <= records.summary(run).items()
    assert records.artifacts(run) == ARTIFACTS | {
        "planning.csv",
        "confusion.csv",
        "predictions.png",
        "tasks.jsonl.gz",
    }
    assert list(pd.read_csv(records.file(run, "curve.csv"))["x"]) == [1, 3, 4]
    assert run.data.params.items() >= {"sweep.draws": "2", "dataset.name": "iris"}.items()
    assert run.data.tags["fdc.version.scikit-learn"] == sklearn_version
    (used,) = run.inputs.dataset_inputs
    assert (used.dataset.name, used.dataset.digest) == ("iris", curve.rows.data_digest)


def test_a_grid_of_fractions_is_logged_by_index_with_its_real_x(finished, records):
    run = finished(
        "dataset=iris",
        "estimator=svc",
        "sweep=validation",
        "sweep.param=C",
        "sweep.grid=[0.1,1,10]",
    )
    expected = validation_curve(SVC(), X, Y, param_name="C", param_range=[0.1, 1, 10])[1].mean(
        axis=1
    )
    assert records.history(run, "accuracy_by_C/x") == {0: 0.1, 1: 1, 2: 10}
    assert records.history(run, "accuracy_by_C/valid_mean") == pytest.approx(
        dict(enumerate(expected))
    )


def test_a_mixed_grid_keeps_its_types(finished, records):
    run = finished(
        "dataset=iris",
        "estimator._target_=sklearn.tree.DecisionTreeClassifier",
        "sweep=validation",
        "sweep.param=max_depth",
        "sweep.grid=[1,null]",
    )
    assert records.curve(run).x == (1, None)
    assert run.info.run_name == "DecisionTreeClassifier-iris-max_depth"
    assert "random_state=0" in run.data.tags["fdc.model"]


def test_a_failed_point_is_printed_and_recorded(fdc, records):
    outcome = fdc(
        "dataset=iris", "estimator=svc", "sweep=validation", "sweep.param=C", "sweep.grid=[-1,1]"
    )
    (run,) = records.runs()
    assert outcome.code == 0
    assert outcome.err.count("'C' parameter of SVC") == 1
    assert "0 of 5" in outcome.out
    assert "'C' parameter of SVC" in run.data.tags["fdc.failed_fits"]
    assert (run.data.metrics["best_x"], run.data.metrics["failed_fits"]) == (1, 5)
    assert np.isnan(records.history(run, "accuracy_by_C/valid_mean")[-1])


def test_auto_scales_where_the_features_have_their_own_units(finished):
    X, y = load_wine(return_X_y=True)
    for preprocess, model in [("auto", make_pipeline(StandardScaler(), SVC())), ("none", SVC())]:
        run = finished("dataset=wine", "estimator=svc", "sweep=none", f"preprocess={preprocess}")
        assert run.data.metrics["accuracy/valid_mean"] == pytest.approx(
            cross_val_score(model, X, y).mean()
        )


def test_cv_none_is_called_a_training_score(fdc):
    outcome = fdc("dataset=iris", "sweep=none", "cv=none")
    assert "training score" in outcome.out
    assert f"{LinearDiscriminantAnalysis().fit(X, Y).score(X, Y):.3f}" in outcome.out


def test_past_fifty_folds_they_are_in_the_table_alone(finished, records):
    run = finished("dataset=diabetes", "estimator=ridge", "sweep=none", "cv.folds=51")
    assert not [key for key in run.data.metrics if "/folds/" in key]
    assert records.curve(run).n_folds == 51


def test_the_run_says_which_evaluator_served(finished):
    quick, slow = (finished(*QUICK, f"shortcuts={on}").data.tags for on in (True, False))
    assert quick["fdc.evaluator"] != "refit"
    assert (slow["fdc.evaluator"], slow["fdc.shortcut_declined"]) == ("refit", "shortcuts=false")


def test_the_saved_config_reruns_the_run(finished, records, folder):
    pd.DataFrame(X).add_prefix("${c}").assign(y=Y).to_csv("flowers.csv", index=False)
    first = finished(
        "dataset=file",
        "dataset.path=flowers.csv",
        "dataset.target=y",
        "dataset.exclude=${c}0",
        "estimator=knn",
        "estimator.p=1",
        "seed=3",
        "sweep.draws=2",
    )
    saved = records.file(first, "config.yaml")
    for arguments in (["--config-path", saved], ["--config-dir", saved.parent, "-cn", "config"]):
        again = finished(*arguments)
        assert again.data.params == first.data.params
        pd.testing.assert_frame_equal(records.curve(again).table(), records.curve(first).table())


def test_relative_paths_are_the_launch_folders_under_chdir(fdc, folder):
    pd.DataFrame(X).assign(y=Y).to_csv("flowers.csv", index=False, header=[*"abcd", "y"])
    (folder / "mlflow.db").rename("other.db")
    outcome = fdc(
        "dataset=file",
        "dataset.path=flowers.csv",
        "dataset.target=y",
        "sweep=none",
        "hydra.job.chdir=true",
        "tracking.uri=sqlite:///other.db",
    )
    assert outcome.code == 0
    assert list(folder.rglob("*.db")) == [folder / "other.db"]
    assert Records(f"sqlite:///{folder}/other.db").statuses() == ["FINISHED"]


def test_a_given_run_is_adopted_with_its_experiment(finished, records, monkeypatch, folder):
    experiment = records.client.create_experiment("theirs", str(folder / "files"))
    given = records.client.create_run(experiment, run_name="Pilot").info.run_id
    monkeypatch.setenv("MLFLOW_RUN_ID", given)
    run = finished(*QUICK, "tracking.experiment=ours")
    assert (run.info.run_id, run.info.experiment_id) == (given, experiment)
    assert run.info.run_name == "Pilot"
    records.assert_whole(run)
    assert records.client.get_experiment_by_name("ours") is None


def test_help_is_answered_without_the_heavy_libraries():
    code = (
        "import json, sys; from fdc_tracking.app.cli import main; main(['--help']); "
        "print(json.dumps(list(sys.modules)))"
    )
    *usage, modules = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert not {"sklearn", "mlflow", "hydra", "numpy"} & set(json.loads(modules))
    for choice in ("ridge_classifier", "scale_pca", "outage", "iris_knn", "fdc -m estimator="):
        assert choice in "\n".join(usage)


def test_the_python_api_loads_neither_mlflow_nor_hydra():
    code = "import sys; from fdc_tracking import *; print({'mlflow', 'hydra'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
