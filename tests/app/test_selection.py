"""From a sweep to chosen features and a final model."""

import json
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFE, RFECV
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

WINE = load_wine(as_frame=True)
X, Y = WINE.data, WINE.target.to_numpy()
LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def test_rfe_equals_rfecv_and_its_final_model_uses_what_the_ranking_keeps(finished, records):
    WINE.frame.to_csv("wine.csv", index=False)
    run = finished(
        "dataset=file",
        "dataset.path=wine.csv",
        "dataset.target=target",
        "estimator=logistic",
        "preprocess=scale",
        "sweep=rfe",
        "sweep.step=3",
        "select=best",
        "refit=true",
    )
    getter = "named_steps.logisticregression.coef_"
    expected = RFECV(LOGISTIC, step=3, importance_getter=getter).fit(X.to_numpy(), Y).cv_results_
    scores = records.history(run, "accuracy_by_n_features/valid_mean")
    assert scores == pytest.approx(
        dict(zip(expected["n_features"], expected["mean_test_score"], strict=True))
    )

    ranking = pd.read_csv(records.file(run, "ranking.csv"))
    kept = list(ranking.query("keep")["name"])
    assert len(kept) == run.data.metrics["best_x"] == ranking["folds_kept"].sum() / 5
    assert set(kept) == set(
        X.columns[
            RFE(LOGISTIC, n_features_to_select=len(kept), step=3, importance_getter=getter)
            .fit(X, Y)
            .support_
        ]
    )
    model = mlflow.pyfunc.load_model(str(records.file(run, "model")))
    assert list(model.predict(X[X.columns[::-1]])) == list(
        LOGISTIC.fit(X[kept], Y).predict(X[kept])
    )


def test_a_shuffled_holdout_stays_out_of_the_sweep_and_the_final_fit(finished):
    run = finished(
        "dataset=wine",
        "estimator=gaussian_nb",
        "sweep.sizes=[2,13]",
        "sweep.draws=2",
        "holdout.size=0.3",
        "holdout.shuffle=true",
        "refit=true",
    )
    seen, unseen = map(np.sort, train_test_split(np.arange(178), test_size=0.3, random_state=0))
    final = GaussianNB().fit(X.iloc[seen], Y[seen])
    metrics = run.data.metrics
    assert metrics["best_score"] == pytest.approx(
        cross_val_score(GaussianNB(), X.iloc[seen], Y[seen]).mean()
    )
    assert metrics["holdout_score"] == final.score(X.iloc[unseen], Y[unseen])
    assert metrics["refit_score"] == final.score(X.iloc[seen], Y[seen])


@pytest.mark.parametrize(
    ("command", "metric"),
    [
        ("sweep=learning", "accuracy_by_n_rows"),
        ("sweep=outage", "accuracy_by_n_features"),
        ("estimator=kmeans estimator.n_clusters=3", "adjusted_rand_score_by_n_features"),
        ("estimator=kmeans dataset.target=null", "silhouette_by_n_features"),
        (
            "preprocess=scale_pca preprocess.n_components=2 preprocess.cols=[0,1,2]",
            "accuracy_by_n_features",
        ),
    ],
)
def test_every_kind_of_curve_is_tracked_whole(finished, records, command, metric):
    run = finished("dataset=iris", "sweep.draws=2", "cv=shuffled", "cv.folds=2", *command.split())
    records.assert_whole(run)
    assert f"{metric}/valid_mean" in run.data.metrics
    assert run.data.metrics["failed_fits"] == 0


def on(path, target):
    return ["dataset=file", f"dataset.path={path}", f"dataset.target={target}"]


def test_three_stations_stand_in_for_a_fourth(fdc, records, real_data):
    stations = on(real_data("pm10_germany.csv"), "DETH026")
    outcome = fdc(*stations, "estimator=ridge", "sweep=forward", "sweep.max_size=3")
    run = records.client.get_run(outcome.printed("Run"))
    assert records.history(run, "r2_by_n_features/valid_mean") == pytest.approx(
        {1: 0.656850, 2: 0.752896, 3: 0.807139}, abs=5e-7
    )
    assert "Keep 3 of the 34 features (DEBY047, DENW065 and DEHE043): " in outcome.out
    named = "chosen: DEBY047 (4 of 5 folds), DENW065 (1 of 5 folds) and DEHE043 (5 of 5 folds)."
    assert named in outcome.out
    assert named in run.data.tags["mlflow.note.content"]
    kept = pd.read_csv(records.file(run, "ranking.csv")).query("keep")
    assert list(zip(kept["name"], kept["folds_kept"], strict=True)) == [
        ("DEBY047", 4),
        ("DENW065", 1),
        ("DEHE043", 5),
    ]


def test_one_sensor_tells_whether_a_room_is_occupied(finished, records, real_data):
    room = [*on(real_data("occupancy/datatraining.txt"), "Occupancy"), "estimator=lda"]
    later = real_data("occupancy/datatest.txt")
    run = finished(*room, "sweep=forward", "select=1", f"holdout.path={later}", "refit=true")
    assert json.loads(records.file(run, "summary.json").read_text())["selected"] == ["Light"]
    assert run.data.metrics["holdout_score"] == pytest.approx(0.978612, abs=5e-7)
    model, rows = mlflow.pyfunc.load_model(str(records.file(run, "model"))), pd.read_csv(later)
    hits = model.predict(rows[["Light"]]) == rows["Occupancy"]
    assert hits.mean() == pytest.approx(0.978612, abs=5e-7)

    each = pd.read_csv(records.file(finished(*room, "sweep=each"), "each.csv"))
    assert each.loc[0, ["name", "alone"]].tolist() == ["Light", pytest.approx(0.962307, abs=5e-7)]


def test_the_model_of_a_bundled_set_takes_names_or_either_width(finished, records):
    run = finished("dataset=wine", "estimator=lda", "sweep=rfe", "refit=true")
    kept = json.loads(records.file(run, "summary.json").read_text())["selected"]
    assert len(kept) == run.data.metrics["needed"] == run.data.metrics["selected_x"] < 13
    expected = list(LinearDiscriminantAnalysis().fit(X[kept], Y).predict(X[kept]))
    model = mlflow.pyfunc.load_model(str(records.file(run, "model")))
    for given in (X[kept[::-1]], X[kept].to_numpy(), X.to_numpy()):
        assert list(model.predict(given)) == expected


def sensors(n_rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["NO2(GT)", "007", "Größe [m]"])
    table["site"] = rng.choice(["north", "south"], n_rows)
    table["level"] = 3 * (table["site"] == "north") + table["007"] + rng.normal(0, 0.1, n_rows)
    return table


def test_names_as_they_are_typed_text_columns_and_missing_values_in_the_holdout_alone(
    finished, records
):
    first, second = sensors(80, 0), sensors(30, 1)
    second.loc[3, "007"] = np.nan
    first.to_csv("first.csv", index=False)
    second.iloc[:, ::-1].rename(columns={"site": "Site"}).to_csv("later.csv", sep=";", index=False)
    run = finished(
        *on("first.csv", "level"),
        "dataset.features=[NO2(GT),007,Größe [m],site]",
        "estimator=linear",
        "cv.folds=2",
        "sweep=forward",
        "sweep.fixed=[NO2(GT),007]",
        "sweep.costs={NO2(GT):20,007:2.5,Größe [m]:4}",
        "select=3",
        "holdout.path=later.csv",
    )
    sets = pd.read_csv(records.file(run, "sets.csv"))
    assert sets[["adds", "cost"]].to_numpy().tolist() == [
        ["NO2(GT), 007", 22.5],
        ["site", 23.5],
        ["Größe [m]", 27.5],
    ]

    def coded(table):
        columns = table[["NO2(GT)", "007"]].fillna(first["007"].mean())
        return columns.assign(north=table["site"] == "north"), table["level"]

    expected = LinearRegression().fit(*coded(first)).score(*coded(second))
    assert run.data.metrics["holdout_score"] == pytest.approx(expected)
    assert Path(run.data.params["holdout.path"]).is_absolute()


@pytest.mark.parametrize(
    ("spoil", "extra", "message"),
    [
        (lambda table: table.drop(columns="007"), [], "later.csv has no column '007'"),
        (lambda table: table.assign(**{"007": np.nan}), [], "has no values for '007'"),
        (lambda table: table.replace("south", "souht"), [], "the class 'souht'"),
        (lambda table: table, ["holdout.size=5"], "Keep one of them"),
    ],
)
def test_a_second_file_that_does_not_fit_is_refused(fdc, spoil, extra, message):
    sensors(80, 0).to_csv("first.csv", index=False)
    spoil(sensors(30, 1)).to_csv("later.csv", index=False)
    outcome = fdc(*on("first.csv", "site"), "holdout.path=later.csv", *extra)
    assert outcome.code != 0
    assert message in outcome.err


@pytest.mark.parametrize(("subjects", "is_noted"), [("ex", True), ("xy", False), (None, False)])
def test_groups_that_are_in_both_files_are_named(fdc, subjects, is_noted):
    sensors(80, 0).assign(subject=list("abcde") * 16).to_csv("first.csv", index=False)
    later = sensors(30, 1).assign(**{"subject": list(subjects) * 15} if subjects else {})
    later.to_csv("later.csv", index=False)
    settings = ["dataset.groups=subject", "sweep=none", "holdout.path=later.csv"]
    outcome = fdc(*on("first.csv", "level"), *settings)
    assert outcome.code == 0, outcome.err
    assert ("The groups 'e' are in first.csv too" in outcome.err) == is_noted


def test_a_bundled_set_can_be_tested_on_a_file(finished):
    WINE.frame[::3].assign(hue=1).to_csv("later.csv", index=False)
    run = finished("dataset=wine", "estimator=gaussian_nb", "sweep=none", "holdout.path=later.csv")
    expected = GaussianNB().fit(X, Y).score(X[::3].assign(hue=1), Y[::3])
    assert run.data.metrics["holdout_score"] == expected
