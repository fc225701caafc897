"""The final model as a logged model of its run.

Left to itself, MLflow finds them by loading the model in a second process, which takes seconds
and cannot see a user's own module.
"""

import copy
import inspect
import json
import pickle
import pydoc
import shutil
import sys
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.metadata import packages_distributions, version
from pathlib import Path
from textwrap import shorten
from types import FunctionType, ModuleType
from typing import Any

import mlflow.sklearn
import pandas as pd
import skops.io
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model, ModelSignature, infer_signature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType
from sklearn.pipeline import Pipeline

from fdc_tracking import __version__
from fdc_tracking.compute.fingerprint import imports_of
from fdc_tracking.data.dataset import RECIPE
from fdc_tracking.data.table import MISSING_AMONG_NUMBERS, PADDING, parse_number
from fdc_tracking.errors import ConfigError
from fdc_tracking.kept import SummedBins, takes_either_width
from fdc_tracking.redaction import is_secret, known_secrets, redact
from fdc_tracking.tracking import fdc_saved_model
from fdc_tracking.tracking.fdc_saved_model import as_labels
from fdc_tracking.tracking.runs import RunWriter

MODEL_NAME = "model"
LONGEST_PARAM = 6000  # that MLflow stores

LABELS_THAT_PANDAS_DROPS = ("None", "null")

# They read the stored file, and skops does not list their types.
_ALWAYS = ("sklearn", "skops", "numpy", "scipy", "pandas")


def log_model(
    writer: RunWriter,
    model: Any,
    X: Any,
    *,
    names: Sequence[str] = (),
    source: Path | None = None,
    copy_to: Path | None = None,
) -> tuple[list[str], list[str]]:
    """Log ``model``, which was fitted on ``X``, so that it loads as ``runs:/<id>/model``.

    ``names`` are those of an array's columns, and ``source`` the file that a frame was read from.
    The folder ``copy_to`` gets a copy, as ``model/``.
    Returns the model's inputs, and its attributes that were blanked since they held a secret.
    """
    client = writer.store.client
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / MODEL_NAME
        blank, secret_names = without_secrets(model)
        columns: dict[str, Any] = {"inputs": list(names)}
        if isinstance(X, pd.DataFrame):
            columns = describe_columns(X, source)
            if len(columns["inputs"]) > X.shape[1]:
                # A step of the estimator, so that mlflow.sklearn.load_model sums them too.
                blank = Pipeline([("bins", SummedBins(summed_parts(X))), ("model", blank)])
        inputs = shorten(", ".join(map(str, columns["inputs"])), LONGEST_PARAM)
        # Saved first, so that a model which cannot be leaves nothing in the store.
        card = _save(folder, blank, X, model.predict(X[:5]), columns)
        with writer.store.explained():
            logged = client.create_logged_model(
                writer.experiment_id,
                MODEL_NAME,
                writer.id,
                params={"inputs": inputs} if inputs else None,
            )
            card.run_id, card.model_id = writer.id, logged.model_id
            card.save(folder / "MLmodel")
            client.log_model_artifacts(logged.model_id, str(folder))
            client.log_outputs(writer.id, [LoggedModelOutput(logged.model_id, step=0)])
            client.finalize_logged_model(logged.model_id, "READY")
        # Among the run's own files too: through a server, MlflowClient(uri).download_artifacts
        # does not reach a logged model.
        writer.log_folder(Path(scratch))
        if copy_to:
            shutil.copytree(folder, copy_to / MODEL_NAME, dirs_exist_ok=True)
    return columns["inputs"], secret_names


def _save(folder: Path, model: Any, X: Any, predicted: Any, columns: dict[str, Any]) -> Model:
    params = [ParamSpec(fdc_saved_model.METHOD, "string", "predict")]
    if isinstance(X, pd.DataFrame):
        inputs = input_schema(columns)
    elif takes_either_width(model):
        # MLflow refuses an array where inputs have names, so the names go into a param.
        inputs = None
        params.append(ParamSpec(fdc_saved_model.ORDER, "string", columns["inputs"], shape=(-1,)))
    else:
        inputs = infer_signature(X).inputs
    outputs = infer_signature(None, predicted).outputs
    # Fitted a moment ago in this process, so whatever it holds is the user's own.
    held = skops.io.get_untrusted_types(data=skops.io.dumps(model))
    card = Model()
    mlflow.sklearn.save_model(
        model,
        str(folder),
        mlflow_model=card,
        code_paths=[fdc_saved_model.__file__],
        signature=ModelSignature(inputs, outputs, ParamSchema(params)),
        serialization_format="skops",
        skops_trusted_types=held,
        pip_requirements=requirements(held),
    )
    (folder / fdc_saved_model.COLUMNS_FILE).write_text(json.dumps(columns), encoding="utf-8")
    card.flavors["python_function"]["loader_module"] = Path(fdc_saved_model.__file__).stem
    return card


def summed_parts(X: pd.DataFrame) -> dict[str, list[str]]:
    """Return the file's columns that each feature is the sum of. Most are just themselves."""
    sums = _recipe(X).get("sums", {})
    return {name: sums.get(name, [name]) for name in X.columns.tolist()}


def describe_columns(X: pd.DataFrame, source: Path | None) -> dict[str, Any]:
    """Return the content of ``columns.json``: the file's columns, and how to read each."""
    marks = [*sorted(MISSING_AMONG_NUMBERS), *map(_code, _recipe(X).get("missing", ()))]
    headers = _headers(source) if source else {}
    columns = [
        {"name": part, "headers": list(dict.fromkeys([part, headers.get(part, part)]))}
        | _reading(X[name], marks)
        for name, parts in summed_parts(X).items()
        for part in parts
    ]
    inputs = [column["name"] for column in columns]
    return {"inputs": inputs, "columns": columns, "gaps": marks, "padding": PADDING}


def input_schema(description: dict[str, Any]) -> Schema:
    """Return the inputs' names, untyped: MLflow refuses whole numbers where it expects doubles."""
    return Schema(
        [
            ColSpec(AnyType(), header, required=len(column["headers"]) == 1)
            for column in description["columns"]
            for header in column["headers"]
        ]
    )


def _recipe(X: pd.DataFrame) -> Any:
    return json.loads(X.attrs.get(RECIPE, "{}"))


def _code(code: str | float) -> str | float:
    number = parse_number(code, ".") if isinstance(code, str) else code
    return str(code).strip() if number is None else number


def _reading(cells: pd.Series, marks: Sequence[str | float]) -> dict[str, Any]:
    if pd.api.types.is_numeric_dtype(cells):
        return {"kind": "numbers"}
    labels = cells.dropna()
    if isinstance(cells.dtype, pd.CategoricalDtype) or pd.api.types.infer_dtype(labels) != "string":
        return {"kind": "other"}
    distinct = labels.drop_duplicates().tolist()
    words = [mark for mark in marks if mark in distinct]  # such as "none", among other words
    if as_labels(pd.Series(distinct), set(marks) - set(words), PADDING).tolist() != distinct:
        return {"kind": "other"}  # a user's own loader has not tidied them, so neither may we
    dropped = [label for label in LABELS_THAT_PANDAS_DROPS if label in words]
    certain = len(dropped) == 1 and len(labels) == len(cells)
    return {"kind": "labels", "no_gaps": words, "gap_means": dropped[0] if certain else None}


def _headers(source: Path) -> dict[str, str]:
    """Return each column's name as pandas reads it, by the tidier name that we give it."""
    names: list[str] = []
    with suppress(OSError, ValueError):  # not every file is one that pandas reads
        if source.suffix.lower() == ".csv":
            names = pd.read_csv(source, nrows=0).columns.tolist()
    return {unicodedata.normalize("NFC", name.strip(PADDING)): name for name in names}


def requirements(held: Iterable[str]) -> list[str]:
    """Return the packages that a model needs, given the dotted names of what it holds."""
    distributions = packages_distributions()
    pins, seen = {}, set()
    modules = [*_ALWAYS, *(module for name in held for module in _modules_behind(name))]
    while modules:
        module = modules.pop()
        package = module.partition(".")[0]
        if module in seen or package in sys.stdlib_module_names:
            continue
        seen.add(module)
        if package == "fdc_tracking":  # which `mlflow run` does not install
            pins["fdc-tracking"] = __version__
        elif package in distributions:
            # No index offers a local version, such as 2.5.1+cpu.
            pins |= {name: version(name).partition("+")[0] for name in distributions[package]}
        else:  # the user's own code, which declares no requirements
            modules += [package, *_imported_by(module)]
    return [f"{name}=={pins[name]}" for name in sorted(pins, key=str.lower)]


def _modules_behind(name: str) -> list[str]:
    found = pydoc.locate(name)
    bases = found.__mro__ if inspect.isclass(found) else ()
    return [name.rpartition(".")[0], *(base.__module__ for base in bases)]


def _imported_by(name: str) -> Iterator[str]:
    with suppress(KeyError, OSError, TypeError, ImportError):  # it has no source
        module = sys.modules[name]
        yield from imports_of(inspect.getsource(module), module.__package__)


def without_secrets(model: Any) -> tuple[Any, list[str]]:
    """Return a copy in which each secret is None, and the attributes that held one."""
    blanker = _Blanker()
    blanked = blanker.blank(copy.deepcopy(model), "")
    # Pickling reaches what the walk may have missed. Its output is only searched.
    secrets = known_secrets()
    contents = pickle.dumps(blanked) if secrets else b""
    if any(secret.encode(errors="replace") in contents for secret in secrets):
        raise ConfigError(
            "the fitted model holds a secret that cannot be taken out, so it is not saved. "
            "Let the model read its secret from the environment, or remove refit."
        )
    return blanked, sorted(blanker.names)


class _Blanker:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self._seen: set[int] = set()

    def blank(self, value: Any, name: object, attribute: str = "") -> Any:
        if isinstance(value, str | bytes | int | float):
            return self._of_leaf(value, name, attribute)
        if type(value) in (list, tuple):
            return type(value)(self.blank(item, name, attribute) for item in value)
        is_code = isinstance(value, type | FunctionType | ModuleType)
        if not is_code and id(value) not in self._seen:
            self._seen.add(id(value))
            for key, item in list(value.items()) if isinstance(value, dict) else ():
                value[key] = self.blank(item, key, attribute)
            for key, item in list(getattr(value, "__dict__", {}).items()):
                value.__dict__[key] = self.blank(item, key, key)
        return value

    def _of_leaf(self, value: Any, name: object, attribute: str) -> Any:
        if is_secret(name, value) or str(value) in known_secrets():
            self.names.add(attribute)
            return None
        if isinstance(value, str) and redact(value) != value:
            self.names.add(attribute)
            return redact(value)
        return value
