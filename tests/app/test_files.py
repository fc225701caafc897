"""Users' files, through the command line."""

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.data.writers import FEATURES, SCORE, saved, trials

AIR = ["dataset.target=NO2(GT)", "dataset.features=[PT08*,T,RH,AH]", "estimator=ridge"]
NEURONS = ["dataset.target=object", "dataset.exclude=[position]"]


def on(path):
    return ["dataset=file", f"dataset.path={path}"]


@pytest.mark.stress
def test_two_decoders_of_real_neurons(finished, records, real_data):
    parent = finished(
        "-m", *on(real_data("zd_it_objects.csv")), *NEURONS, "estimator=lda,gaussian_nb"
    )
    scores = {
        name: records.history(run, "accuracy_by_n_features/valid_mean")[132]
        for name, run in records.children(parent).items()
    }
    assert scores == pytest.approx({"lda": 0.849241, "gaussian_nb": 0.756646}, abs=5e-7)


@pytest.mark.parametrize(
    ("name", "arguments", "size", "rows", "expected"),
    [
        (
            "reach.csv",
            [
                "dataset.target=[vel_x,vel_y]",
                "dataset.features=[u*]",
                "dataset.groups=trial",
                "estimator=ridge",
                "estimator.alpha=100",
            ],
            174,
            1640,
            0.572620,
        ),
        ("pm10_germany.csv", ["dataset.target=DETH026", "estimator=ridge"], 34, 1822, 0.829632),
        ("AirQualityUCI.csv", [*AIR, "dataset.missing=[-200]"], 8, 7715, 0.458339),
        ("AirQualityUCI.xlsx", [*AIR, "dataset.missing=[-200]"], 8, 7715, 0.458886),
        (
            "penguins_raw.csv",
            [
                "dataset.target=Species",
                "dataset.features=[Culmen*,Flipper*,Body*]",
                "estimator=lda",
            ],
            4,
            344,
            0.982523,
        ),
        (
            "train_FD001.txt",
            ["dataset.target=column_2", "dataset.groups=column_1", "estimator=ridge"],
            24,
            18380,
            0.526381,
        ),
        (
            "eeg_eye_state.arff",
            ["dataset.target=eyeDetection", "estimator=lda"],
            14,
            14980,
            0.436382,
        ),
    ],
)
@pytest.mark.stress
def test_reference_scores(finished, records, real_data, name, arguments, size, rows, expected):
    curve = records.curve(finished(*on(real_data(name)), *arguments, "sweep.draws=2"))
    assert (curve.x[-1], sum(curve.rows.valid_sizes)) == (size, rows)
    assert curve.primary.mean()[-1] == pytest.approx(expected, abs=5e-7)


def test_neurons_drop_with_all_their_bins(finished, records, real_data):
    path = real_data("zd_it_objects_4bins.csv")
    shrunk = ["estimator=lda", "estimator.solver=lsqr", "estimator.shrinkage=0.5"]
    curve = records.curve(
        finished(*on(path), *NEURONS, "dataset.units=(.*)__t", *shrunk, "sweep.draws=2")
    )
    assert (curve.x_name, curve.x[-1]) == ("n_units", 132)
    assert curve.primary.mean()[-1] == pytest.approx(0.864494, abs=5e-7)
    neurons = pd.read_csv(path, nrows=0).columns[2:].str.split("__t").str[0]
    for size in curve.x:
        for draw in range(2):
            assert list(neurons[curve.subset(size, draw)].value_counts()) == [4] * size


def test_an_undeclared_missing_code_stops_the_run(fdc, real_data):
    assert "dataset.missing=[-200]" in fdc(*on(real_data("AirQualityUCI.csv")), *AIR).error


def test_rows_ordered_by_species_ask_for_a_split(fdc, real_data):
    arguments = ["dataset.target=Body Mass (g)", "dataset.features=[Culmen*,Flipper*]"]
    penguins = [*on(real_data("penguins_raw.csv")), *arguments]
    assert "cv=shuffled" in fdc(*penguins, "estimator=ridge").error
    assert "looks continuous" in fdc(*penguins, "estimator=lda").error


@pytest.mark.parametrize(
    ("labels", "arguments"),
    [
        (("1.1", "1.10", "1.2"), []),
        (("DA", "NA", "ACh"), ["dataset.missing=[]"]),
        ((0, 1, 2), [f"dataset.names=[{','.join(FEATURES)},label]", "dataset.format=csv"]),
    ],
)
def test_classes_are_scored_as_they_were_written(finished, folder, labels, arguments):
    path = saved(trials(labels), "csv", folder)
    run = finished(*on(path), "dataset.target=label", *arguments, "estimator=lda", "sweep=none")
    assert run.data.metrics["best_score"] == pytest.approx(SCORE, abs=5e-7)


@pytest.mark.parametrize("word", ["NA", "NaN", "NULL", "#N/A"])
def test_a_missing_value_word_is_declared_as_the_shell_passes_it_on(fdc, folder, word):
    path = saved(trials(("DA", word, "ACh")), "csv", folder)
    outcome = fdc(*on(path), "dataset.target=label", f"dataset.missing=[{word}]", "sweep=none")
    assert outcome.code == 0, outcome.err
    assert "Left out 30 rows" in outcome.err


def test_the_pattern_that_is_offered_keeps_subjects_apart(fdc, folder):
    subjects = np.repeat(range(10), 9)
    frame = trials(name=[f"S{subject}_{row}" for row, subject in enumerate(subjects)])
    arguments = [*on(saved(frame, "csv", folder)), "dataset.target=label", "dataset.groups=name"]
    assert "dataset.groups_from='(.*)_'" in fdc(*arguments).error
    outcome = fdc(*arguments, "dataset.groups_from=(.*)_", "sweep=none")
    assert outcome.code == 0, outcome.err
    assert "10 groups" in outcome.err


@pytest.fixture
def table(folder):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"depth": rng.random(60), "site": rng.choice(["a", "b", "c"], 60)})
    table["yield"] = table["depth"] + (table["site"] == "b") + rng.normal(0, 0.1, 60)
    table.loc[::9, "depth"] = np.nan
    table.to_csv("plots.csv", index=False)
    return table


@pytest.mark.parametrize("sweep", ["dropping", "rfe", "outage"])
def test_a_named_text_column_is_encoded_and_drops_as_one(finished, records, table, sweep):
    run = finished(
        *on("plots.csv"),
        "dataset.target=yield",
        "dataset.features=[depth,site]",
        "estimator=ridge",
        f"sweep={sweep}",
        "refit=true",
    )
    steps = make_column_transformer((OneHotEncoder(), ["site"]), (SimpleImputer(), ["depth"]))
    plain = make_pipeline(steps, Ridge())
    scores = records.history(run, "r2_by_n_features/valid_mean")
    assert list(scores) == [1, 2]
    assert scores[2] == pytest.approx(cross_val_score(plain, table, table["yield"]).mean())
    model = mlflow.pyfunc.load_model(str(records.file(run, "model")))
    assert model.predict(table[["depth", "site"]]) == pytest.approx(
        plain.fit(table, table["yield"]).predict(table)
    )


def test_what_is_left_out_is_printed_and_recorded(fdc, records, table):
    outcome = fdc(*on("plots.csv"), "dataset.target=yield", "estimator=ridge", "sweep=none")
    assert "site" in outcome.err
    assert "site" in records.runs()[0].data.tags["fdc.data_notes"]


def test_missing_values_reach_an_estimator_that_takes_them(finished):
    y = np.arange(120) % 2
    X = pd.DataFrame({"a": np.where(y, np.nan, 1.5), "b": np.random.default_rng(0).random(120)})
    X.assign(y=y).to_csv("missing.csv", index=False)
    target = "estimator._target_=sklearn.ensemble.HistGradientBoostingClassifier"
    run = finished(
        *on("missing.csv"), "dataset.target=y", target, "estimator.max_iter=5", "sweep=none"
    )
    expected = cross_val_score(HistGradientBoostingClassifier(max_iter=5), X, y).mean()
    assert run.data.metrics["best_score"] == expected == 1


def test_a_regressor_on_text_labels_is_refused(fdc, table):
    assert (
        "Use a classifier" in fdc(*on("plots.csv"), "dataset.target=site", "estimator=ridge").error
    )


def test_names_stay_text(fdc, records, folder):
    names = ["=cmd|' /c calc'!A0", "${seed}", r"$\frac$", "[red]<b>神经元"]
    X, y = load_iris(return_X_y=True)
    path, target = "$x^$ ${y} [é].csv", "<i>${oc.env:HOME}\x1b[2J"
    pd.DataFrame(X, columns=names).assign(**{target: y}).to_csv(path, index=False)
    before = (folder / path).read_bytes()
    outcome = fdc(*on(path), f"dataset.target={target}", "sweep=rfe", "tracking.run_name=*${a}*")
    assert outcome.code == 0, outcome.err
    assert f"Read {path}:" in outcome.err
    assert "\x1b" not in outcome.err
    (run,) = records.runs()
    assert (run.info.run_name, run.data.params["dataset.target"]) == ("*${a}*", target)
    assert list(records.curve(run).subsets.unit_names) == names
    assert set(pd.read_csv(records.file(run, "ranking.csv"))["name"]) == {
        f"'{names[0]}",
        *names[1:],
    }
    assert (folder / path).read_bytes() == before
