"""Readable names for runs."""

from fdc_tracking.app.config.choices import choices
from fdc_tracking.app.config.settings import Settings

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
    "PoissonNB": "poisson_nb",
    "RandomForestClassifier": "random_forest",
    "Ridge": "ridge",
    "RidgeClassifier": "ridge_classifier",
    "SVC": "svc",
}


def estimator_name(settings: Settings, choice: str | None) -> str:
    """Its name in the config group, unless ``_target_`` has made it another class."""
    if choice and choice not in choices("estimator"):
        return choice.rpartition("/")[2]
    class_name = str(settings.estimator["_target_"]).rpartition(".")[2]
    return ESTIMATOR_NAMES.get(class_name, class_name)


def run_name(settings: Settings, estimator: str, data: str) -> str:
    sweep = settings.sweep
    own = str(sweep.get("_target_", "")).rpartition(".")[2].lower()
    swept = own or sweep.get("param") or sweep["name"].replace("none", "cv")
    name = f"{estimator}-{data.partition('.')[0]}-{swept}"
    return settings.tracking.run_name or name[:LONGEST_NAME]
