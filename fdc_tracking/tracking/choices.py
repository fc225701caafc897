"""The params that hold each group's choice, under the names that users type."""

from fdc_tracking.curve import Curve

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


def choices_of_curve(curve: Curve) -> dict[str, str]:
    """Those that a curve can tell without a config."""
    label = curve.model.label
    known = {
        "dataset": curve.source.name,
        "estimator": ESTIMATOR_NAMES.get(label, label),
        "sweep": curve.kind,
    }
    return {group: choice for group, choice in known.items() if choice}
