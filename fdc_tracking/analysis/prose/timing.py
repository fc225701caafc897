"""The sentences about a curve over time."""

from collections.abc import Iterator

import numpy as np

from fdc_tracking.analysis.prose.wording import listed, time_text
from fdc_tracking.analysis.significance import ChanceLevel, beats_chance
from fdc_tracking.curve import Curve

MOST_STRETCHES_NAMED = 5


def above_chance(curve: Curve, baseline: float | None) -> list[bool]:
    if baseline is None:
        return [False] * len(curve.x)
    chance = ChanceLevel.of(curve, baseline)
    return [beats_chance(curve, chance, point) for point in range(len(curve.x))]


def time_notes(curve: Curve, clear: list[bool]) -> Iterator[str]:
    if len(curve.x) == 1:
        return
    edges = np.flatnonzero(np.diff([False, *clear, False])).reshape(-1, 2)
    stretches = [
        f"at {time_text(curve, curve.x[start])}"
        if end - start == 1
        else f"from {curve.x[start]} to {time_text(curve, curve.x[end - 1])}"
        for start, end in edges
    ]
    if stretches:
        windows = "for windows that start " * bool(curve.axis.width)
        yield (
            f"The score beats chance {windows}{listed(stretches, MOST_STRETCHES_NAMED)}, "
            f"allowing for the {len(curve.x)} times that were tried."
        )
    yield f"The best of {len(curve.x)} scores had some luck, so new trials may do a little worse."
