"""``mlflow.models.evaluate(..., evaluators="fdc")`` against plain loops, in a real store."""

import inspect
import sys
from functools import partial

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.models import infer_signature
from mlflow.models.evaluation import EvaluationResult, evaluator_registry
from sklearn import metrics
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import FdcError, Outage, compute_curve
from fdc_tracking.tracking import load_curve
from tests.harness import run

pytestmark = pytest.mark.filterwarnings(
    "ignore:Hint. Inferred schema contains integer", "ignore:.*type hint", "ignore:.*input_example"
)
QUICK = {"sizes": [1, 2, 1.0], "draws": 3}


@pytest.fixture(autouse=True)
def store(records, folder, use_store, monkeypatch):
    assert "fdc" in mlflow.models.list_evaluators(), "Install the entry point: pip install -e ."
    experiment = records.client.create_experiment("deployed", str(folder / "artifacts"))
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", experiment)
    use_store(records.uri)


@pytest.fixture
def machines():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "heat": rng.normal(size=80).astype(np.float32),
            "knocks": rng.poisson(2.4, 80),
            "oiled": rng.random(80) < 0.7,
            "site": rng.choice(["north", "south"], 80, p=[0.3, 0.7]),
        },
        index=rng.integers(0, 30, 80),
    )
    return table, np.where(rng.random(80) < 0.1, "worn", rule(table))


def rule(table):
    wear = table["heat"] + table["knocks"] - table["oiled"] * 1.0 + (table["site"] == "north")
    return np.where(wear > 2, "worn", "fine")


def saved(folder, predict, signature=None):
    class Rule(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return predict(model_input)

    path = str(folder / "rule")
    mlflow.pyfunc.save_model(path, python_model=Rule(), signature=signature, pip_requirements=[])
    return path


def evaluated(model, X, y, model_type="classifier", predictions=None, feature_names=None, **config):
    data, targets = (X.assign(y=y), "y") if isinstance(X, pd.DataFrame) else (X, y)
    result = mlflow.models.evaluate(
        model,
        data,
        targets=targets,
        model_type=model_type,
        predictions=predictions,
        feature_names=feature_names,
        evaluators="fdc",
        evaluator_config=QUICK | config,
    )
    return result, load_curve(result.run_id)


def assert_equals_plain_loop(curve, predict, X, y, failed, score=metrics.accuracy_score, name=None):
    def cell(size, draw):
        lost = {c: value for c, value in failed.items() if c not in curve.names(size, draw)}
        return score(y, predict(X.assign(**lost)))

    expected = [[cell(size, draw) for draw in range(curve.n_draws)] for size in curve.x]
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(curve.scores[name or curve.scorer].valid[:, 0], expected, rtol=1e-12)


def test_a_logged_scikit_learn_model_gets_a_whole_run_and_no_training_score(records, folder):
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = GaussianNB().fit(X[::2], y[::2])
    X, y = X[1::2], y[1::2]
    with mlflow.start_run():
        uri = mlflow.sklearn.log_model(
            model, name="wine", signature=infer_signature(X), pip_requirements=[]
        ).model_uri
    result, curve = evaluated(uri, X, y, seed=3, goal=0.5, scoring=["accuracy", "f1_macro"])

    assert_equals_plain_loop(curve, model.predict, X, y, X.mean())
    f1_macro = partial(metrics.f1_score, average="macro")
    assert_equals_plain_loop(curve, model.predict, X, y, X.mean(), f1_macro, "f1_macro")
    ours = compute_curve(model, X, y, sweep=Outage(**QUICK, seed=3))
    np.testing.assert_array_equal(curve.subsets.rankings, ours.subsets.rankings)
    assert (curve.kind, curve.model.label, curve.rows.in_sample) == ("outage", "GaussianNB", False)
    assert np.isnan(curve.primary.train).all()
    assert curve.primary.baseline == pytest.approx(y.value_counts(normalize=True).max())

    stored = records.client.get_run(result.run_id)
    assert result.metrics["best_score"] == pytest.approx(model.score(X, y))
    assert {"needed", "baseline_score"} <= result.metrics.keys()
    assert result.metrics.items() <= stored.data.metrics.items()
    assert not [key for key in stored.data.metrics if "train" in key]
    assert "training score" not in stored.data.tags["mlflow.note.content"]
    result.save(folder / "result")
    again = EvaluationResult.load(folder / "result").artifacts
    assert again["curve"].content["valid_mean"][:3].tolist() == pytest.approx(curve.primary.mean())
    assert {artifact.uri.rpartition("/")[2] for artifact in again.values()} <= records.artifacts(
        stored
    )


def test_a_regression_on_an_array_with_names_and_one_failed_value():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    model, scoring = Ridge(0.1).fit(X.to_numpy(), y), "neg_root_mean_squared_error"

    def predict(rows):
        assert isinstance(rows, np.ndarray)
        return model.predict(rows)[:, None]

    options = {"feature_names": list(X), "failed_value": 0.05, "scoring": ["r2", scoring]}
    _, curve = evaluated(predict, X.to_numpy(), y.to_numpy(), "regressor", **options)
    plain = (curve, lambda rows: model.predict(rows.to_numpy()), X, y, dict.fromkeys(X, 0.05))
    assert_equals_plain_loop(*plain, metrics.r2_score)
    assert_equals_plain_loop(*plain, lambda *pair: -metrics.root_mean_squared_error(*pair), scoring)


def test_a_custom_model_that_changes_its_input_reads_means_and_the_commonest_text(folder, machines):
    def careless(table):
        predicted = pd.DataFrame({"sure": 1.0, "state": rule(table)})
        table.iloc[:, 0] = 0
        return predicted

    X, y = machines
    options = {"predictions": "state", "scoring": "f1", "positive_label": "fine", "draws": 6}
    result, curve = evaluated(saved(folder, careless), X, y, **options)
    failed = {name: X[name].mean() for name in ("heat", "knocks", "oiled")} | {"site": "south"}
    assert_equals_plain_loop(curve, rule, X, y, failed, partial(metrics.f1_score, pos_label="fine"))
    assert "(class fine)" in result.artifacts["summary"].content["sentence"]
    assert list(result.artifacts["failed_values"].content["source"]) == [*["mean"] * 3, "commonest"]


def test_a_signature_keeps_its_types_and_its_columns(folder, machines, records):
    X, y = machines
    model = saved(folder, lambda table: rule(table).tolist(), infer_signature(X))
    with (
        pytest.warns(UserWarning, match="no fractions for 'knocks', 'oiled'"),
        pytest.warns(UserWarning, match="does not take them: 'serial'"),
    ):
        result, curve = evaluated(model, X.assign(serial=7), y, failed_value={"heat": -1}, draws=6)
    failed = {"heat": -1, "knocks": round(X["knocks"].mean()), "oiled": True, "site": "south"}
    assert_equals_plain_loop(curve, rule, X, y, failed)
    assert curve.subsets.unit_names == tuple(X)
    assert "rounded" in records.client.get_run(result.run_id).data.tags["fdc.data_notes"]
    with pytest.raises(FdcError, match=r"takes 'knocks' as int64, which cannot hold 0\.5"):
        evaluated(model, X, y, failed_value={"knocks": 0.5})
    with pytest.raises(FdcError, match=r"^the model cannot predict: .{0,200}knocks"):
        evaluated(model, X.drop(columns="knocks"), y, failed_value={"oiled": True})


def test_units_fail_whole_in_a_dataset_and_beside_the_default_evaluator():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    model = Ridge(0.1).fit(X, y)
    result = mlflow.models.evaluate(
        model.predict,
        mlflow.data.from_pandas(X.assign(y=y), targets="y"),
        model_type="regressor",
        evaluators=["regressor", "fdc"],
        evaluator_config={"fdc": QUICK | {"units": {f"s{n}": "serum" for n in range(1, 7)}}},
    )
    curve = load_curve(result.run_id)
    assert curve.subsets.unit_names == ("age", "sex", "bmi", "bp", "serum")
    assert curve.primary.mean()[-1] == pytest.approx(result.metrics["r2_score"])


def picky(table):
    if table["heat"].nunique() == 1:
        raise ZeroDivisionError("no spread")
    return rule(table)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (rule, {"drws": 2}, "no key 'drws'.*failed_value, sizes, draws"),
        (rule, {"draws": 0}, "evaluator_config.draws is 0"),
        (rule, {"failed_value": {"haet": 0}}, "Did you mean 'heat'"),
        (rule, {"failed_value": 0}, "'site' holds no numbers"),
        (rule, {"units": ["a"]}, "each of the 4 columns"),
        (rule, {"scoring": "roc_auc"}, "only its predictions"),
        (rule, {"model_type": "retriever"}, "'classifier' or 'regressor'"),
        (lambda table: rule(table) == "worn", {}, r"\[False, True\].*\['fine', 'worn'\]"),
        (lambda table: np.ones((len(table), 2)), {}, r"shape \(80, 2\)"),
        (lambda table: table, {}, "predictions="),
        (lambda table: 1 / 0, {}, "cannot predict: ZeroDivisionError"),
        (picky, {"sizes": [1]}, "no spread"),
    ],
)
def test_what_gives_no_true_curve_is_refused_in_a_line(machines, model, options, message):
    with pytest.raises(FdcError, match=message):
        evaluated(model, *machines, **options)


@pytest.mark.parametrize(
    "arguments",
    [{}, {"evaluator_config": {"metric_prefix": "new_"}}, {"evaluators": "default"}],
    ids=str,
)
def test_a_call_that_does_not_name_it_is_as_if_it_were_not_there(records, monkeypatch, arguments):
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    model = Ridge().fit(X, y)

    def outcome():
        calls = []
        result = mlflow.models.evaluate(
            lambda rows: calls.append(len(rows)) or model.predict(rows),
            X.assign(y=y),
            targets="y",
            model_type="regressor",
            **arguments,
        )
        stored = records.client.get_run(result.run_id)
        logged = stored.data.metrics, set(stored.data.tags), records.artifacts(stored)
        return calls, result.metrics, set(result.artifacts), logged

    installed = outcome()
    monkeypatch.delitem(evaluator_registry._model_evaluation_registry._registry, "fdc")
    assert installed == outcome()


@pytest.mark.parametrize("change", ["renamed", "wrapped", "no function"])
def test_a_change_inside_mlflow_leaves_other_evaluations_alone(monkeypatch, change):
    evaluate = mlflow.models.evaluate
    if change == "renamed":
        inner = inspect.unwrap(evaluate)
        names = ["chosen" if name == "evaluators" else name for name in inner.__code__.co_varnames]
        monkeypatch.setattr(inner, "__code__", inner.__code__.replace(co_varnames=tuple(names)))
        defaults = inner.__kwdefaults__ | {"chosen": None}
        monkeypatch.setattr(inner, "__kwdefaults__", defaults)
    elif change == "wrapped":
        monkeypatch.setattr(mlflow.models, "evaluate", lambda *a, **k: evaluate(*a, **k))
    else:
        monkeypatch.setattr(mlflow.models, "evaluate", partial(evaluate))
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    model = Ridge().fit(X, y)
    result = mlflow.models.evaluate(
        lambda rows: model.predict(rows), X.assign(y=y), targets="y", model_type="regressor"
    )
    assert result.metrics["r2_score"] == pytest.approx(model.score(X, y))
    assert "best_score" not in result.metrics


@pytest.mark.stress
@pytest.mark.parametrize("first", ["mlflow", "fdc_tracking.tracking.deployed.plugin"])
def test_either_may_be_imported_first(folder, first):
    script = (
        f"import sys, {first}, mlflow\n"
        "print(sorted({'sklearn', 'matplotlib', 'fdc_tracking'} & set(sys.modules)))\n"
        "assert 'fdc' in mlflow.models.list_evaluators()\n"
        "assert 'fdc_tracking.compute' not in sys.modules"
    )
    outcome = run([sys.executable, "-c", script], folder)
    assert outcome.code == 0, outcome.err
    assert first != "mlflow" or outcome.out == "[]\n"


@pytest.mark.parametrize("failed_value", [None, 0])
def test_each_unit_fails_alone_and_a_pattern_names_the_units(folder, failed_value):
    X = pd.DataFrame(
        np.random.default_rng(0).normal(2, size=(60, 3)), columns=["a_1", "a_2", "b_1"]
    )
    weights = np.array([1, 1, 4])
    model, y = saved(folder, lambda table: table.to_numpy() @ weights), X @ weights
    config = {"units": "(.*)_", "failed_value": failed_value, "draws": 2}
    options = {"model_type": "regressor", "evaluators": "fdc", "evaluator_config": config}
    result = mlflow.models.evaluate(model, X.assign(y=y), targets="y", **options)
    expected = {}
    for unit in "ba":
        failed = {
            name: X[name].mean() if failed_value is None else 0 for name in X.filter(like=unit)
        }
        expected[unit] = metrics.r2_score(y, X.assign(**failed) @ weights)
    table = result.artifacts["failures"].content
    assert dict(zip(table["name"], table["score"], strict=True)) == pytest.approx(expected)
    assert "The worst to fail is b," in result.artifacts["summary"].content["notes"][0]


@pytest.mark.stress
def test_a_model_that_flags_nearly_every_row_gets_no_size(machines, folder):
    model = saved(folder, lambda table: np.where(table["heat"] > -1.75, "worn", "fine"))
    result, _ = evaluated(model, *machines, scoring="recall", positive_label="worn", goal=0.9)
    assert result.metrics["best_score"] > 0.9
    assert (result.metrics["beats_chance"], result.metrics["goal_reached"]) == (0, 0)
    assert "needed" not in result.metrics
