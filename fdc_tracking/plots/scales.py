"""Where values fall on the axes, worked out apart from any drawing."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fdc_tracking.analysis.goals import score_to_beat
from fdc_tracking.analysis.pairing import x_key
from fdc_tracking.analysis.prose.wording import time_text
from fdc_tracking.curve import Curve, FloatArray, IntArray, XValue

Scale = Literal["linear", "log", "symlog"]

# The largest x over the smallest, from which a geometric grid gets a log axis. Diminishing
# returns read best on a linear one, so counts keep it for longer.
LOG_SPAN_OF_PARAMETERS, LOG_SPAN_OF_COUNTS = 15, 500
WILD = 2  # times the height of what matters
FAR = 3  # times the height of the scores


@dataclass(frozen=True)
class XAxis:
    """One x-axis for all the curves on a chart."""

    label: str
    scale: Scale
    values: tuple[XValue, ...]  # distinct
    categorical: bool

    @classmethod
    def of(cls, curves: Sequence[Curve], logx: bool | None = None) -> "XAxis":
        first = curves[0]
        values = tuple({x_key(x): x for curve in curves for x in curve.x}.values())
        if first.axis.role == "time":
            label, span = _time_label(curves), math.inf
        elif not first.axis.is_count:
            label, span = first.x_name, LOG_SPAN_OF_PARAMETERS
        else:
            working = "working " * all(c.subsets and not c.subsets.retrained for c in curves)
            label, span = f"Number of {working}{first.axis.noun}", LOG_SPAN_OF_COUNTS
        if any(curve.numeric_x is None for curve in curves):
            return cls(label, "linear", values, categorical=True)
        grid = np.sort(np.array(values, dtype=float))
        if logx or (logx is None and _is_geometric(grid, span)):
            return cls(label, "log" if grid[0] > 0 else "symlog", values, categorical=False)
        return cls(label, "linear", values, categorical=False)

    def place(self, x: Iterable[XValue]) -> tuple[FloatArray, IntArray]:
        """Ascending positions on the axis, and the order of ``x`` that goes with them."""
        if self.categorical:
            slots: dict[Hashable, int] = {x_key(v): slot for slot, v in enumerate(self.values)}
            x = [slots[x_key(value)] for value in x]
        positions = np.array(list(x), dtype=float)
        order = np.argsort(positions, kind="stable")
        return positions[order], order


def _time_label(curves: Sequence[Curve]) -> str:
    axis = curves[0].axis
    if not any(curve.axis.width for curve in curves):
        return "Time" + f" ({axis.unit})" * bool(axis.unit)
    is_shared = all(curve.axis.width == axis.width for curve in curves)
    length = f" of {time_text(curves[0], axis.width)}" if is_shared else ""
    return f"Start of a window{length}"


def _is_geometric(grid: FloatArray, span: float) -> bool:
    """Whether the values are wide apart, and more evenly spread on a log axis."""
    positive = grid[grid > 0]
    if grid[0] < 0 or len(positive) < 3 or positive[-1] < span * positive[0]:
        return False

    def unevenness(values: FloatArray) -> float:
        shares = (values - values[0]) / (values[-1] - values[0])
        return float(np.abs(shares - np.linspace(0, 1, len(values))).mean())

    return unevenness(np.log(positive)) < unevenness(positive)


def lowest_shown(curve: Curve) -> float:
    """The score below which a point would only flatten the rest, as an R² of -1000 does."""
    means = curve.primary.mean()
    means = means[np.isfinite(means)]
    if not len(means):
        return -np.inf
    baseline = score_to_beat(curve)
    anchor = min(float(np.median(means)) if baseline is None else baseline, means.max())
    least_height = 0.5 if curve.metric.ceiling == 1 else abs(anchor) / 2
    return float(anchor - WILD * max(means.max() - anchor, least_height))


def lowest_difference_shown(leader: Curve) -> float:
    return lowest_shown(leader) - float(leader.primary.mean()[leader.primary.best_point()])


def limits_without_wild(values: FloatArray, lowest: float) -> tuple[float, float] | None:
    """Limits around the values from ``lowest`` up; None where that is all of them, or none."""
    tame = values[np.isfinite(values) & (values >= lowest)]
    if not len(tame) or not np.any(values < lowest):
        return None
    padding = 0.08 * (np.ptp(tame) or tame[0] - lowest or 1)
    return float(tame.min() - padding), float(tame.max() + padding)
