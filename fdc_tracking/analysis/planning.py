"""Round goals within a curve's range, and the sizes that each needs."""

import math

from fdc_tracking.analysis.needed import Need, Profile

MOST_GOALS, FEWEST_GOALS = 6, 3
MOST_STEPS = 18  # from chance to the best score
_DIGITS = 9  # to which a quotient is taken, since 0.95 / 0.05 falls just short of 19


def plan(profile: Profile, chance: float | None) -> tuple[Need, ...]:
    needs = map(profile.need, round_goals(profile, chance))
    return tuple(need for need in needs if need is not None)


def round_goals(profile: Profile, chance: float | None) -> list[float]:
    """The highest few that the curve reaches, ascending. A flat curve gets finer ones."""
    lowest, best = float(profile.mean.min()), float(profile.mean.max())
    start = lowest if chance is None else chance
    goals = _ladder(start, best, MOST_STEPS)
    # Of those that the smallest size reaches anyway, the highest says it all.
    goals = goals[max(sum(goal <= lowest for goal in goals) - 1, 0) :]
    if len(goals) < FEWEST_GOALS and lowest > start:
        goals = sorted({*goals, *_ladder(lowest, best, MOST_GOALS)})
    return goals[-MOST_GOALS:]


def _ladder(start: float, end: float, most_steps: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, above ``start`` and up to ``end``."""
    if end - start <= 10**-_DIGITS * abs(end):
        return []
    finest = (end - start) / most_steps
    if end < 0:  # an error may shrink to a small part of what it was
        finest = min(finest, -end / 5)
    power = 10.0 ** math.floor(math.log10(finest))
    step = power * min(times for times in (1, 2, 5, 10) if times >= round(finest / power, _DIGITS))
    below, last = (math.floor(round(score / step, _DIGITS)) for score in (start, end))
    rungs = range(max(below, last - MOST_GOALS) + 1, last + 1)
    return [float(f"{rung * step:.12g}") for rung in rungs]
