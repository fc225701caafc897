"""``NearestCentroid`` on nested subsets."""

from sklearn.neighbors import NearestCentroid

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.algebra.linear import leading_sums, running_outputs
from fdc_tracking.compute.shortcuts.algebra.moments import ClassMoments
from fdc_tracking.compute.shortcuts.family import Family
from fdc_tracking.compute.shortcuts.rows import FoldRows
from fdc_tracking.compute.shortcuts.tallies.classes import ClassTally
from fdc_tracking.curve import FloatArray, IntArray


class Centroids:
    """The nearest mean is the one with the largest ``x · mean - |mean|² / 2``."""

    def __init__(self, data: FoldRows, estimator: Estimator) -> None:
        data.centre()
        self._data, self._means = data, ClassMoments(data).means

    def scores(self, order: IntArray, widths: IntArray) -> FloatArray:
        data, means = self._data, self._means[order]
        biases = leading_sums(means**2, widths) / -2
        margins = data.rounding * leading_sums(data.magnitude[order] ** 2, widths)
        tally = ClassTally(data, len(widths))
        for rows, values in data.blocks(order):
            for point, outputs in enumerate(running_outputs(means, values, widths, biases)):
                tally.add(point, rows, outputs, margins[point])
        return tally.scores()


NEAREST_CENTROID = Family("nearest_centroid", NearestCentroid, Centroids)
