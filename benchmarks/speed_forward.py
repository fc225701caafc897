"""Forward selection against ``SequentialFeatureSelector``, choosing 10 of 64."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.speed_timing import our_curve, timed
from benchmarks.workloads import regression, spikes
from fdc_tracking import Forward
from fdc_tracking.decoders import ridge_cv, shrunk_lda

CHOSEN, COLUMNS, ROWS = 10, 64, 2000
MODELS: list[tuple[str, Any, Any, int | None]] = [
    ("ridge", Ridge(), regression, 200),
    ("linear", LinearRegression(), regression, 200),
    ("lda", LinearDiscriminantAnalysis(), spikes, 20),
    ("lda, shrinkage 0.3", LinearDiscriminantAnalysis("lsqr", 0.3), spikes, 20),
    ("gaussian_nb", GaussianNB(), spikes, 20),
    ("nearest_centroid", NearestCentroid(), spikes, 20),
    ("auto, classes", make_pipeline(StandardScaler(), shrunk_lda()), spikes, None),
    ("auto, numbers", make_pipeline(StandardScaler(), ridge_cv()), regression, None),
]


def forward() -> Iterator[str]:
    """scikit-learn is timed on one fold, times five. Ours also chooses on all rows, and scores."""
    yield "| Forward selection | Ours | scikit-learn | Ratio | Target | Same set |"
    yield "|---|--:|--:|--:|--:|---|"
    for label, estimator, make, target in MODELS:
        yield _row(label, estimator, make(ROWS, COLUMNS), target, CHOSEN)
    yield _row(
        "ridge, refitted, 3 of 64", Ridge(), regression(ROWS, COLUMNS), 1, 3, shortcuts=False
    )


def _row(
    label: str, estimator: Any, data: Any, target: int | None, size: int, **options: Any
) -> str:
    ours, curve = timed(partial(our_curve, estimator, data, Forward(size), **options))
    train, selector = (
        data.splits[0][0],
        SequentialFeatureSelector(estimator, n_features_to_select=size),
    )
    theirs = len(data.splits) * timed(partial(selector.fit, data.X[train], data.y[train]))[0]
    same = list(curve.subset(size, fold=0)) == list(selector.get_support(indices=True))
    ratio = theirs / ours
    aim = "–" if target is None else f"{target}×" + " (missed)" * (ratio < target)
    shown = f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2g}×"
    return (
        f"| {label} | {ours:.2f} s | {theirs:.0f} s | {shown} | {aim} | {'yes' if same else 'NO'} |"
    )
