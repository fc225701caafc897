import json
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.pyfunc import scoring_server
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fdc_tracking import SelectivePCA, __version__
from fdc_tracking.data import load_dataset
from fdc_tracking.tracking.models import log_model
from fdc_tracking.tracking.runs import Destination
from tests.harness import run

X, Y = load_iris(return_X_y=True, as_frame=True)
PLAIN = {"mlflow", "numpy", "pandas", "scikit-learn", "scipy", "skops"}
NUMBERS = ["count", "flag", "unsure", "depth"]


@pytest.fixture
def logged(folder, records, use_store):
    """Log a fitted model, and give its URI."""
    use_store(records.uri)

    def log(model, X, **options):
        writer = Destination.for_python(folder).start("final")
        log_model(writer, model, X, **options)
        return f"runs:/{writer.id}/model"

    return log


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "count": rng.integers(0, 50, 60),
            "flag": rng.random(60) < 0.5,
            "unsure": rng.choice(np.array([True, False, np.nan], dtype=object), 60),
            "depth": np.where(rng.random(60) < 0.2, np.nan, rng.normal(size=60).round(2)),
            "site": rng.choice(np.array(["north", "south", "east", "7", np.nan], dtype=object), 60),
            "yield": rng.normal(size=60),
        }
    )


def plain_model():
    steps = make_column_transformer((OneHotEncoder(), ["site"]), (SimpleImputer(), NUMBERS))
    return make_pipeline(steps, Ridge())


def plain_predictions(table):
    clean = table.astype(dict.fromkeys(NUMBERS, float))
    return plain_model().fit(clean, table["yield"]).predict(clean)


def requirements_of(uri):
    lines = Path(mlflow.pyfunc.get_model_dependencies(uri)).read_text().split()
    return dict(line.split("==") for line in lines)


def test_it_predicts_from_the_file_as_pandas_reads_it(table, finished, records, use_store):
    table.to_csv("plots.csv", index=False)
    file = [
        "dataset=file",
        "dataset.path=plots.csv",
        "dataset.target=yield",
        "dataset.features=[count,flag,unsure,depth,site]",
    ]
    made = finished(*file, "estimator=ridge", "sweep=none", "refit=true")
    (listed,) = records.client.search_logged_models([made.info.experiment_id])
    assert (listed.name, listed.source_run_id, listed.status) == (
        "model",
        made.info.run_id,
        "READY",
    )
    assert [output.model_id for output in made.outputs.model_outputs] == [listed.model_id]

    use_store(records.uri)
    read, expected = pd.read_csv("plots.csv"), plain_predictions(table)
    for uri in (f"runs:/{made.info.run_id}/model", listed.model_uri):
        model = mlflow.pyfunc.load_model(uri)
        for rows in (read, read[read.columns[::-1]], read.convert_dtypes(), read[::-7]):
            assert model.predict(rows) == pytest.approx(expected[rows.index])
    # On its own, a row has other types: a missing value is a float, and the site 7 a whole number.
    for row in range(12):
        table[row : row + 1].to_csv("one.csv", index=False)
        assert model.predict(pd.read_csv("one.csv")) == pytest.approx([expected[row]])
    with pytest.raises(mlflow.MlflowException, match="depth"):
        model.predict(read.drop(columns="depth"))
    with pytest.raises(ValueError, match="'depth' holds '1,5', which is not a number"):
        model.predict(read.assign(depth="1,5"))


@pytest.mark.parametrize("mark", ["?", "-999"])
def test_padding_and_marks_for_missing_values_are_read_as_in_training(mark, table, logged, folder):
    file = folder / "typed.csv"
    text = table.assign(depth=table["depth"].astype(object).fillna(mark)).to_csv(index=False)
    file.write_text(text.replace(",", ", "))
    data = load_dataset(file, target="yield", features=[*NUMBERS, "site"], missing=[-999])
    uri = logged(plain_model().fit(data.X, data.y), data.X, source=file)
    model = mlflow.pyfunc.load_model(uri)
    for rows in (pd.read_csv(file), table):
        assert model.predict(rows) == pytest.approx(plain_predictions(table))


def test_a_label_that_pandas_takes_for_a_missing_value_stays_a_label(table, logged):
    table["site"] = table["site"].fillna("None")
    table.to_csv("plots.csv", index=False)
    clean = table.astype(dict.fromkeys(NUMBERS, float)).drop(columns="yield")
    model = mlflow.pyfunc.load_model(logged(plain_model().fit(clean, table["yield"]), clean))
    assert model.predict(pd.read_csv("plots.csv")) == pytest.approx(plain_predictions(table))


@pytest.mark.parametrize("sweep", ["forward", "rfe", "none"])
def test_the_console_and_the_models_page_give_the_order_of_an_array(sweep, fdc, records):
    outcome = fdc("dataset=wine", "estimator=lda", f"sweep={sweep}", "refit=true")
    (run,) = records.runs()
    (page,) = records.client.search_logged_models([run.info.experiment_id])
    names = page.params["inputs"].split(", ")
    assert f"Its inputs, in order: {', '.join(map(repr, names))}." in outcome.err
    wine, classes = load_wine(return_X_y=True, as_frame=True)
    rows, model = wine[names].to_numpy(), mlflow.pyfunc.load_model(str(records.file(run, "model")))
    expected = list(LinearDiscriminantAnalysis().fit(rows, classes).predict(rows))
    assert list(model.predict(rows)) == expected
    if sweep != "none":
        assert list(model.predict(rows[:, ::-1], params={"columns": names[::-1]})) == expected


@pytest.mark.parametrize("as_frame", [True, False])
def test_a_served_classifier_gives_probabilities_by_class(as_frame, logged):
    rows, species = X if as_frame else X.to_numpy(), load_iris().target_names[Y]
    fitted = LinearDiscriminantAnalysis().fit(rows, species)
    model = mlflow.pyfunc.load_model(logged(fitted, rows))
    data = {"dataframe_records": X.to_dict("records")} if as_frame else {"inputs": rows.tolist()}

    def served(**request):
        body, schema = json.dumps(data | request), model.metadata.get_input_schema()
        answer = scoring_server.invocations(body, "application/json", model, schema)
        return json.loads(answer.response)["predictions"]

    assert served() == list(fitted.predict(rows))
    found = pd.DataFrame(served(params={"predict_method": "predict_proba"}))
    assert list(found) == ["setosa", "versicolor", "virginica"]
    np.testing.assert_allclose(found, fitted.predict_proba(rows), atol=1e-12)


def test_a_model_without_probabilities_says_so(logged):
    model = mlflow.pyfunc.load_model(logged(Ridge().fit(X, Y), X))
    with pytest.raises(ValueError, match="has no probabilities"):
        model.predict(X, params={"predict_method": "predict_proba"})
    with pytest.raises(ValueError, match="Give 'predict' or 'predict_proba'"):
        model.predict(X, params={"predict_method": "fit"})


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_released_models_load_beside_a_new_one(logged):
    released, chosen = Path(__file__).parent / "released_models", X.columns[2:]
    expected = list(LinearDiscriminantAnalysis().fit(X[chosen], Y).predict(X[chosen]))
    for name, rows in (("table", X), ("array", X), ("array", X[chosen].to_numpy())):
        assert list(mlflow.pyfunc.load_model(str(released / name)).predict(rows)) == expected
    new = mlflow.pyfunc.load_model(logged(LinearDiscriminantAnalysis().fit(X, Y), X))
    assert new.predict(X, params={"predict_method": "predict_proba"}).shape == (150, 3)


def test_a_plain_model_needs_nothing_of_ours(logged, folder):
    logged(Ridge().fit(X, Y), X, copy_to=folder)
    assert set(requirements_of(str(folder / "model"))) == PLAIN
    X.to_csv("iris.csv", index=False)
    code = (
        "import sys; sys.modules['fdc_tracking'] = None; import mlflow, pandas;"
        "print(mlflow.pyfunc.load_model('model').predict(pandas.read_csv('iris.csv'))[0])"
    )
    outcome = run([sys.executable, "-c", code], folder)
    assert outcome.code == 0, outcome.err
    assert float(outcome.out) == pytest.approx(Ridge().fit(X, Y).predict(X)[0])


def test_a_model_with_one_of_our_steps_requires_us(logged):
    needs = requirements_of(logged(make_pipeline(SelectivePCA(), Ridge()).fit(X, Y), X))
    assert (set(needs) - PLAIN, needs["fdc-tracking"]) == ({"fdc-tracking"}, __version__)


@pytest.mark.parametrize(
    ("module", "name", "distributions"),
    [
        ("xgboost", "XGBClassifier", {"xgboost", "xgboost-cpu"}),
        ("lightgbm", "LGBMClassifier", {"lightgbm"}),
        ("imblearn.ensemble", "BalancedRandomForestClassifier", {"imbalanced-learn"}),
    ],
)
def test_another_librarys_model_requires_it(module, name, distributions, logged):
    inner = getattr(pytest.importorskip(module), name)(n_estimators=3, n_jobs=1)
    model = make_pipeline(SimpleImputer(), inner).fit(X, Y)
    uri = logged(model, X)
    needs = requirements_of(uri)
    (extra,) = set(needs) - PLAIN
    assert extra in distributions
    assert needs[extra] == version(extra)
    assert list(mlflow.pyfunc.load_model(uri).predict(X)) == list(model.predict(X))


def test_a_users_own_class_requires_what_its_code_imports(logged, folder, monkeypatch):
    (folder / "lab_helpers.py").write_text("import yaml\n")
    (folder / "lab_models.py").write_text(
        "import json, lab_helpers\n"
        "from sklearn.linear_model import Ridge\n"
        "class Mine(Ridge):\n"
        "    def predict(self, X):\n"
        "        from rich import text\n"
        "        return super().predict(X)\n"
    )
    monkeypatch.syspath_prepend(folder)
    model = import_module("lab_models").Mine().fit(X, Y)
    assert set(requirements_of(logged(model, X))) - PLAIN == {"PyYAML", "rich"}
