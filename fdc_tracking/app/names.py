"""Readable names for runs."""

from pathlib import Path

from fdc_tracking.app.settings import Grid, Settings
from fdc_tracking.data.settings import FileSettings as File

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
