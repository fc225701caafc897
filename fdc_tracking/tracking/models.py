"""The final fit as an MLflow model."""

import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.sklearn
import skops.io
from mlflow.models import infer_signature

from fdc_tracking.tracking.runs import RunWriter

MODEL_FOLDER = "model"
_REQUIREMENTS = ("scikit-learn", "numpy", "scipy", "pandas", "skops")


def log_model(writer: RunWriter, model: Any, X: Any) -> None:
    """Log ``model``, which was fitted on ``X``, so that it loads as ``runs:/<id>/model``."""
    with tempfile.TemporaryDirectory() as folder:
        _save_model(Path(folder), model, X)
        writer.log_folder(Path(folder))


def _save_model(folder: Path, model: Any, X: Any) -> None:
    mlflow.sklearn.save_model(
        model,
        str(folder / MODEL_FOLDER),
        signature=infer_signature(X, model.predict(X[:5])),
        # Fitted a moment ago in this process, so whatever it holds is the user's own.
        skops_trusted_types=skops.io.get_untrusted_types(data=skops.io.dumps(model)),
        # Left to itself, MLflow finds these by loading the model in a second process.
        pip_requirements=[f"{name}=={version(name)}" for name in _REQUIREMENTS],
    )
