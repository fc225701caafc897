"""Saving a model, and logging it."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mlflow.sklearn
import pandas as pd
import skops.io
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model, ModelSignature, infer_signature

from fdc_tracking.kept import takes_either_width
from fdc_tracking.tracking.models import fdc_table_model
from fdc_tracking.tracking.models.columns import describe_columns, input_schema
from fdc_tracking.tracking.models.requirements import requirements
from fdc_tracking.tracking.models.secrets import without_secrets
from fdc_tracking.tracking.runs import RunWriter

MODEL_NAME = "model"


def log_model(
    writer: RunWriter,
    model: Any,
    X: Any,
    *,
    source: Path | None = None,
    missing: Sequence[str | float] = (),
    copy_to: Path | None = None,
) -> list[str]:
    """Log ``model``, which was fitted on ``X``, so that it loads as ``runs:/<id>/model``.

    ``source`` is the file that ``X`` was read from, and ``missing`` the codes for its gaps.
    The folder ``copy_to`` gets a copy, as ``model/``.
    Returns the names of the model's attributes that were blanked, since they held a secret.
    """
    client = writer.store.client
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / MODEL_NAME
        columns = describe_columns(X, source, missing) if isinstance(X, pd.DataFrame) else None
        # Saved first, so that a model which cannot be leaves nothing in the store.
        blank, secret_names = without_secrets(model)
        card = _save(folder, blank, X, model.predict(X[:5]), columns)
        with writer.store.explained():
            logged = client.create_logged_model(writer.experiment_id, MODEL_NAME, writer.id)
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
    return secret_names


def _save(
    folder: Path, model: Any, X: Any, predicted: Any, columns: dict[str, Any] | None
) -> Model:
    if columns:
        signature = ModelSignature(input_schema(columns), infer_signature(None, predicted).outputs)
    else:  # no schema says "all columns or some", so such a model checks for itself
        signature = infer_signature(None if takes_either_width(model) else X, predicted)
    # Fitted a moment ago in this process, so whatever it holds is the user's own.
    held = skops.io.get_untrusted_types(data=skops.io.dumps(model))
    card = Model()
    mlflow.sklearn.save_model(
        model,
        str(folder),
        mlflow_model=card,
        code_paths=[fdc_table_model.__file__] if columns else None,
        signature=signature,
        serialization_format="skops",
        skops_trusted_types=held,
        pip_requirements=requirements(held),
    )
    if columns:
        (folder / fdc_table_model.COLUMNS_FILE).write_text(json.dumps(columns), encoding="utf-8")
        card.flavors["python_function"]["loader_module"] = Path(fdc_table_model.__file__).stem
    return card
