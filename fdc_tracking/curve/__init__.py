"""The result of a sweep, which is all that later steps read."""

from fdc_tracking.curve.axis import NO_AXIS, Axis, XValue
from fdc_tracking.curve.curve import Curve
from fdc_tracking.curve.facts import Evaluation, Failure, Final, Model, Order, Rows, Source
from fdc_tracking.curve.metric import Metric
from fdc_tracking.curve.predictions import Predictions
from fdc_tracking.curve.scores import (
    FloatArray,
    IntArray,
    NullDistribution,
    Scores,
    Subsets,
    mean_of_scored,
)

__all__ = [
    "NO_AXIS",
    "Axis",
    "Curve",
    "Evaluation",
    "Failure",
    "Final",
    "FloatArray",
    "IntArray",
    "Metric",
    "Model",
    "NullDistribution",
    "Order",
    "Predictions",
    "Rows",
    "Scores",
    "Source",
    "Subsets",
    "XValue",
    "mean_of_scored",
]
