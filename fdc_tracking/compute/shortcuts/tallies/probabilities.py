"""From decisions to probabilities, rounded as each estimator rounds them.

A confident model's probabilities are 0, 1 or a few steps from 1. Which rows tie there depends on
the very formula, and so do the scores.
"""

from collections.abc import Callable

import numpy as np

from fdc_tracking.curve import FloatArray, IntArray

# Takes each class's gap to the row's top decision, the gaps' exponentials, those to sum for the
# total, and the top decisions. Arrays are (class, row).
Link = Callable[[FloatArray, FloatArray, FloatArray, FloatArray], FloatArray]
Margin = FloatArray | float  # how far rounding may move a decision, in each row or in any

_OVERFLOW = float(np.log(np.finfo(float).max))
_NEGLIGIBLE_GAP = -100.0  # exp is slow far below this, and adds nothing to 1
LAST_GAP = 800.0  # past which a probability is 0


def softmax(gaps: FloatArray, own: FloatArray, summed: FloatArray, top: FloatArray) -> FloatArray:
    if len(summed) == 2:  # the logistic function, which overflows before this would underflow
        own = own * (gaps >= -_OVERFLOW)
    return np.asarray(own / _total(summed))


def log_softmax(
    gaps: FloatArray, own: FloatArray, summed: FloatArray, top: FloatArray
) -> FloatArray:
    return np.asarray(np.exp(gaps - np.log(_total(summed))))


def bayes_rule(
    gaps: FloatArray, own: FloatArray, summed: FloatArray, top: FloatArray
) -> FloatArray:
    """The evidence is rounded at the size of the log-likelihoods, before it is subtracted."""
    leading = summed == 1
    rest = np.add.reduce(summed - leading)
    if np.count_nonzero(leading) > len(top):
        rest += np.count_nonzero(leading, axis=0) - 1
    return np.asarray(np.exp(gaps - ((top + np.log1p(rest)) - top)))


def _total(terms: FloatArray) -> FloatArray:
    """numpy adds eight or more neighbouring terms in pairs, and fewer in turn."""
    return np.asarray(np.add.reduce(terms) if len(terms) < 8 else terms.T.copy().sum(axis=1))


class Probabilities:
    """Of one model's decisions as (class, row), each within ``margin`` and ``share`` of itself."""

    def __init__(self, link: Link, outputs: FloatArray, margin: Margin, share: float) -> None:
        self._link, self._top = link, np.maximum.reduce(outputs)
        self._gaps = outputs - self._top
        self.errors = 2 * (margin + share * (np.abs(self._top) + LAST_GAP))  # of each row's logs

    def likeliest(self, cells: IntArray | None = None) -> FloatArray:
        """(class, row); or those at these flat positions, one in each row."""
        gaps = np.maximum(self._gaps, _NEGLIGIBLE_GAP)
        exponentials = np.exp(gaps)
        if cells is None:
            return self._link(gaps, exponentials, exponentials, self._top)
        return self._link(gaps.take(cells), exponentials.take(cells), exponentials, self._top)

    def bounds(self, classes: slice) -> FloatArray:
        """(low and high, class, row). Each formula only grows or falls with each of its terms."""
        moves = (self._gaps < 0) * self.errors
        low, high = self._gaps - moves, self._gaps + moves
        least, most = np.exp(low), np.exp(high)
        return np.array(
            [
                self._link(low[classes], least[classes], most, self._top),
                self._link(high[classes], most[classes], least, self._top),
            ]
        )
