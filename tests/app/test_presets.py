"""Each preset gives the figure that its tutorial published."""

import mlflow
import numpy as np
import pytest


@pytest.fixture
def load_model(records):
    def load(run, flavor):
        return flavor.load_model(f"runs:/{run.info.run_id}/model")

    mlflow.set_tracking_uri(records.uri)
    yield load
    mlflow.set_tracking_uri(None)


@pytest.mark.stress
def test_digits_dropping(finished, records):
    curve = records.curve(finished("experiment=digits_dropping"))
    assert (curve.x, curve.n_draws) == ((7, 21, 36, 50, 64), 5)
    assert curve.primary.mean()[-1] == pytest.approx(0.963284, abs=5e-7)
    assert curve.primary.by_draw()[0, 0] == pytest.approx(0.525910, abs=5e-7)


def test_digits_holdout(finished):
    assert finished("experiment=digits_holdout").data.metrics["accuracy/valid_mean"] == 0.98


def test_digits_kfold(finished):
    metrics = finished("experiment=digits_kfold").data.metrics
    for scorer, expected in [
        ("accuracy", [0.93489149, 0.95659432, 0.93989983]),
        ("precision_macro", [0.93969761, 0.95911415, 0.94041254]),
    ]:
        folds = [metrics[f"{scorer}/folds/valid_{fold}"] for fold in range(3)]
        assert folds == pytest.approx(expected, abs=5e-9)


@pytest.mark.stress
def test_digits_validation(finished, records):
    run = finished("experiment=digits_validation")
    expected = [0.16527546] * 5 + [0.90317195, 0.94880356, 0.94490818, 0.94379521, 0.94379521]
    scores = records.history(run, "accuracy_by_C/valid_mean")
    assert list(scores.values()) == pytest.approx(expected, abs=5e-9)
    assert list(records.history(run, "accuracy_by_C/x").values()) == list(np.logspace(-10, 0, 10))


@pytest.mark.stress
def test_digits_grid_search(finished):
    metrics = finished("experiment=digits_grid_search").data.metrics
    assert metrics["best_x"] == pytest.approx(0.00774263682681)
    assert metrics["best_score"] == pytest.approx(0.92701, abs=5e-6)
    assert metrics["holdout_score"] == pytest.approx(0.94353826850690)


@pytest.mark.stress
def test_iris_models(finished, records):
    children = records.children(finished("experiment=iris_models"))
    expected = {"logistic": (0.96667, 0.97333), "knn": (0.96667, 0.96667), "knn1": (0.95, 1.0)}
    assert children.keys() == expected.keys()
    for name, run in children.items():
        scores = (run.data.metrics["best_score"], run.data.metrics["refit_score"])
        assert scores == pytest.approx(expected[name], abs=5e-6)


def test_iris_knn(finished, records):
    scores = records.history(finished("experiment=iris_knn"), "accuracy_by_n_neighbors/valid_mean")
    expected = dict.fromkeys(range(1, 26), 0.96667)
    expected |= dict.fromkeys([1, 2, 24, 25], 0.95) | dict.fromkeys([*range(6, 18), 19], 0.98333)
    assert scores == pytest.approx(expected, abs=5e-6)


def test_iris_final(finished, load_model):
    model = load_model(finished("experiment=iris_final"), mlflow.pyfunc)
    assert list(model.predict(np.array([[3.0, 5.0, 4.0, 2.0]]))) == [1]
    assert model.metadata.signature.inputs.inputs[0].shape == (-1, 4)


def test_iris_weighted_pca(finished, records, load_model):
    run = finished("experiment=iris_weighted_pca")
    scores = records.history(run, "matched_accuracy_by_weight/valid_mean")
    assert list(scores.values()) == pytest.approx([0.89333, 0.90667], abs=5e-6)
    weights = load_model(run, mlflow.sklearn)["pca"].weights_
    assert weights == pytest.approx([1.87155224, 1, 0.96403613], abs=5e-9)
