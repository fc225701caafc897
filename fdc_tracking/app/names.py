"""Readable names for runs."""

from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser

from fdc_tracking.app.settings import File, Grid, Settings

LONGEST_NAME = 200
ESTIMATOR_NAMES = {
    "GaussianNB": "gaussian_nb",
    "KMeans": "kmeans",
    "KNeighborsClassifier": "knn",
    "LinearDiscriminantAnalysis": "lda",
    "LinearRegression": "linear",
    "LogisticRegression": "logistic",
    "MultinomialNB": "multinomial_nb",
    "NearestCentroid": "nearest_centroid",
    "RandomForestClassifier": "random_forest",
    "Ridge": "ridge",
    "RidgeClassifier": "ridge_classifier",
    "SVC": "svc",
}


def estimator_name(settings: Settings, choice: str | None) -> str:
    """Its name in the config group, unless ``_target_`` has made it another class."""
    if choice and choice not in ESTIMATOR_NAMES.values():
        return choice.rpartition("/")[2]
    class_name = str(settings.estimator["_target_"]).rpartition(".")[2]
    return ESTIMATOR_NAMES.get(class_name, class_name)


def run_name(settings: Settings, estimator: str) -> str:
    dataset, sweep = settings.dataset, settings.sweep
    data = Path(dataset.path).name.partition(".")[0] if isinstance(dataset, File) else dataset.name
    kind = sweep.param if isinstance(sweep, Grid) else sweep.name.replace("none", "cv")
    return settings.tracking.run_name or f"{estimator}-{data}-{kind}"[:LONGEST_NAME]


def job_name(overrides: Sequence[str], swept_keys: Sequence[str]) -> str:
    """What sets one job of a multirun apart, such as ``svc C=10``."""
    words = []
    for override in OverridesParser.create().parse_overrides(list(overrides)):
        key = override.key_or_group
        if key in swept_keys:
            value = override.value()
            text = str(getattr(value, "text", value)).replace("\\${", "${")
            if key in ("estimator", "dataset", "experiment", "dataset.path", "estimator._target_"):
                words.append(text.rpartition("." if key.endswith("_") else "/")[2])
            else:
                words.append(f"{key.rpartition('.')[2]}={text}")
    return " ".join(words)[:LONGEST_NAME]
