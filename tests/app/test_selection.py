"""From a sweep to chosen features and a final model."""

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression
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
