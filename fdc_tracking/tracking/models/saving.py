"""Saving a model, and logging it."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

import mlflow.sklearn
import pandas as pd
import skops.io
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model, ModelSignature, infer_signature
from mlflow.types import ParamSchema, ParamSpec
from sklearn.pipeline import Pipeline

from fdc_tracking.kept import SummedBins, takes_either_width
from fdc_tracking.tracking.models import fdc_saved_model
from fdc_tracking.tracking.models.columns import describe_columns, input_schema, summed_parts
from fdc_tracking.tracking.models.requirements import requirements
from fdc_tracking.tracking.models.secrets import without_secrets
from fdc_tracking.tracking.runs import RunWriter

MODEL_NAME = "model"
LONGEST_PARAM = 6000  # that MLflow stores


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
