"""What naming classes at random scores, where that is more than the dummy's score."""

import re

import numpy as np

from fdc_tracking.curve import Curve


def guessing_score(curve: Curve) -> float | None:
    """The better of guessing each class in its share, and guessing all classes equally often."""
    named = re.fullmatch(
        r"(f1|precision|recall|jaccard)(_macro|_weighted)?", curve.metric.measure or ""
    )
    if not named or not curve.rows.class_counts:
        return None
    shares = np.array(curve.rows.class_counts) / sum(curve.rows.class_counts)
    guessed = np.array([shares, np.full_like(shares, 1 / len(shares))])
    hits = shares * guessed
    by_class = {
        "f1": 2 * hits / (shares + guessed),
        "precision": hits / guessed,
        "recall": hits / shares,
        "jaccard": hits / (shares + guessed - hits),
    }[named[1]]
    if named[2] is None:
        return float(by_class[:, -1].max())
    weights = shares if named[2] == "_weighted" else None
    return float(np.average(by_class, axis=1, weights=weights).max())
