"""The final fit as an MLflow model."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.sklearn
import skops.io
from mlflow.models import infer_signature

MODEL_FOLDER = "model"
_REQUIREMENTS = ("scikit-learn", "numpy", "scipy", "pandas", "skops")


def save_model(folder: Path, model: Any, X: Any) -> None:
    """Write ``model`` among a run's artifacts, where it loads as ``runs:/<id>/model``."""
    mlflow.sklearn.save_model(
        model,
        str(folder / MODEL_FOLDER),
        signature=infer_signature(X, model.predict(X[:5])),
        # Fitted a moment ago in this process, so whatever it holds is the user's own.
        skops_trusted_types=skops.io.get_untrusted_types(data=skops.io.dumps(model)),
        # Left to itself, MLflow finds these by loading the model in a second process.
        pip_requirements=[f"{name}=={version(name)}" for name in _REQUIREMENTS],
    )
