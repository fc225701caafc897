"""Several curves, ranked and tested against their leader."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fdc_tracking.analysis.pairing import (
    Difference,
    Points,
    differences,
    shared_points,
    tested_points,
    why_unpaired,
)
from fdc_tracking.analysis.prose.verdicts import verdicts
from fdc_tracking.analysis.summary import Summary, summarize
from fdc_tracking.curve import Curve
from fdc_tracking.errors import ConfigError
from fdc_tracking.wording import Displayed

_SIZES = ("needed", "needed_low", "needed_high", "needed_safe")
_INTERVAL = ("difference", "low", "high")


@dataclass(frozen=True, eq=False)
class Comparison(Displayed):
    """Differences are a run's score less the leader's, with 95% intervals that hold together."""

    curves: dict[str, Curve] = field(repr=False)
    ranking: pd.DataFrame = field(repr=False)  # a row per run, best first, with its verdict
    differences: pd.DataFrame = field(repr=False)  # run, x, difference, low, high
    verdicts: tuple[str, ...]  # the first is the headline
    leader: str
    goal: float | None = None  # the one for all runs, where one is given or they count features


def compare(curves: Sequence[Curve] | Mapping[str, Curve], goal: float | None = None) -> Comparison:
    """Rank curves by their best score, and test each against the leader on the same folds.

    Parameters
    ----------
    curves : sequence or mapping of Curve
        Curves of one scorer over one axis. A mapping gives their labels.
    goal : float, optional
        One goal for all. By default the one that they share, or else the highest round one that
        every curve with signal reaches.

    Returns
    -------
    Comparison
        With ``leader``, ``goal``, ``verdicts``, and the tables ``ranking`` and ``differences``.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import NearestCentroid
    >>> from fdc_tracking import compare, compute_curve, load_dataset
    >>> wine = load_dataset("wine")
    >>> compare([compute_curve(m, wine) for m in (NearestCentroid(), GaussianNB())]).leader
    'GaussianNB'
    """
    labelled = by_label(curves)
    goal = shared_goal(labelled) if goal is None else goal
    common = _common_goal(labelled.values()) if goal is None else goal
    summaries = {label: summarize(curve, common) for label, curve in labelled.items()}
    order = sorted(labelled, key=lambda label: merit(labelled[label]), reverse=True)
    ranked = {label: labelled[label] for label in order}
    leader = ranked[order[0]]

    reasons = {label: why_unpaired(ranked[label], leader) for label in order[1:]}
    paired = {label: ranked[label] for label, reason in reasons.items() if reason is None}
    places = {label: tested_points(run, leader) for label, run in paired.items()}
    tests = differences({label: (paired[label], at) for label, at in places.items() if at}, leader)
    outcomes = {
        label: f"not paired: {reason}" if reason else "not tested"
        for label, reason in reasons.items()
    } | {label: test.verdict for label, test in tests.items()}
    ranking = _ranking(ranked, summaries, tests, outcomes)
    leaders = list(ranking["run"][ranking["rank"] == 1])
    return Comparison(
        curves=labelled,
        ranking=ranking,
        differences=_differences_by_x(paired, leader),
        verdicts=verdicts(
            ranked, summaries, tests, outcomes, leaders=leaders, goal_was_given=goal is not None
        ),
        leader=order[0],
        goal=None if common is None else summaries[order[0]].goal,
    )


def by_label(
    curves: Sequence[Curve] | Mapping[str, Curve], *, by_data: bool = False
) -> dict[str, Curve]:
    """Refuses those that share no chart. ``by_data`` names them after their data, if that tells."""
    if not isinstance(curves, Mapping):
        named = {curve.source.name: curve for curve in curves}
        curves = named if by_data and len(named) == len(curves) > 1 else _labelled(list(curves))
    _refuse_mixed(curves)
    classes = dict.fromkeys(curve.metric.positive_class for curve in curves.values())
    if len(classes) == 1:
        return dict(curves)
    # They share one axis and one name for the score, which must be true of them all.
    either = " or ".join(sorted(name or "unknown" for name in classes))
    return {label: _about(curve, either) for label, curve in curves.items()}


def _about(curve: Curve, positive_class: str) -> Curve:
    lead = replace(curve.primary, metric=replace(curve.metric, positive_class=positive_class))
    return replace(curve, scores={**curve.scores, curve.scorer: lead})


def shared_goal(curves: Mapping[str, Curve]) -> float | None:
    """Return the goal that they were computed for, unless they have several or none."""
    goals = {curve.goal for curve in curves.values()} - {None}
    return goals.pop() if len(goals) == 1 else None


def _common_goal(curves: Iterable[Curve]) -> float | None:
    """The last of the round goals of the weakest curve that has any."""
    planned = [summary for summary in map(summarize, curves) if summary.planning]
    weakest = min(planned, key=lambda summary: summary.best_score, default=None)
    return weakest.planning[-1].goal if weakest else None


def _differences_by_x(paired: Mapping[str, Curve], leader: Curve) -> pd.DataFrame:
    shared = {label: shared_points(run, leader) for label, run in paired.items()}
    at_point: dict[int, dict[str, tuple[Curve, Points]]] = {}
    for label, places in shared.items():
        for points in places:
            at_point.setdefault(points[1], {})[label] = paired[label], points
    found = {point: differences(runs, leader) for point, runs in at_point.items()}
    rows = [
        (label, leader.x[point], *_figures(found[point][label]))
        for label, places in shared.items()
        for _, point in places
    ]
    return _table(rows, ["run", "x", *_INTERVAL], "x")


def comparable_groups(curves: Mapping[str, Curve]) -> list[dict[str, Curve]]:
    """The curves that can share a chart, the largest group first."""
    groups: dict[tuple[str, str], dict[str, Curve]] = {}
    for label, curve in curves.items():
        groups.setdefault(chart_of(curve), {})[label] = curve
    return sorted(groups.values(), key=len, reverse=True)


def merit(curve: Curve) -> tuple[bool, float, float]:
    """A training score never outranks a held-out one. Of equal peaks, the higher curve wins."""
    means = curve.primary.mean()[curve.primary.complete()]
    peak, median = (float(f"{score:.12g}") for score in (means.max(), np.median(means)))
    return not curve.rows.in_sample, peak, median


def chart_of(curve: Curve) -> tuple[str, str]:
    """Equal for curves that can share one."""
    return curve.metric.scale, _axis(curve)


def _axis(curve: Curve) -> str:
    if curve.axis.role == "parameter":
        return f"the parameter {curve.x_name}"
    return f"{curve.x_name} {curve.axis.unit}".strip() or "nothing"


def _refuse_mixed(curves: Mapping[str, Curve]) -> None:
    if not curves:
        raise ConfigError("there are no curves to compare.")
    firsts = [next(iter(group.items())) for group in comparable_groups(curves)]
    if len(firsts) == 1:
        return
    (label, curve), (other_label, other) = firsts[:2]
    if (ours := curve.metric.scale) != (theirs := other.metric.scale):
        raise ConfigError(
            f"{label!r} is scored by {ours} and {other_label!r} by {theirs}. "
            "Different scorers cannot share a chart; compare runs with the same first scorer."
        )
    raise ConfigError(
        f"{label!r} sweeps {_axis(curve)} and {other_label!r} sweeps {_axis(other)}. "
        "Different axes cannot share a chart; compare runs of the same sweep."
    )


def _labelled(curves: Sequence[Curve]) -> dict[str, Curve]:
    """Each model's name, with what tells it from its namesakes."""
    labelled, seen = {}, Counter[str]()
    for curve in curves:
        namesakes = [other for other in curves if other.model.label == curve.model.label]
        label = curve.model.label
        if len({other.model.description for other in namesakes}) > 1:
            label = curve.model.description or label
        if len({(other.axis, _subset_facts(other)) for other in namesakes}) > 1:
            label += f" {curve.kind}"
        seen[label] += 1
        labelled[label if seen[label] == 1 else f"{label} #{seen[label]}"] = curve
    return labelled


def _subset_facts(curve: Curve) -> object:
    return curve.subsets and (curve.subsets.chosen_by, curve.subsets.retrained)


def _figures(found: Difference | None) -> tuple[float, float, float]:
    return (found.mean, found.low, found.high) if found else (np.nan, np.nan, np.nan)


def _ranking(
    ranked: Mapping[str, Curve],
    summaries: Mapping[str, Summary],
    tests: Mapping[str, Difference],
    outcomes: Mapping[str, str],
) -> pd.DataFrame:
    figures = ("best_score", "best_x", "goal", *_SIZES)
    standings = [merit(curve)[:2] for curve in ranked.values()]
    rows = [
        (
            standings.index(standing) + 1,
            label,
            *(getattr(summaries[label], name) for name in figures),
            *_figures(tests.get(label)),
            outcomes.get(label, "leader"),
        )
        for label, standing in zip(ranked, standings, strict=True)
    ]
    table = _table(rows, ["rank", "run", *figures, *_INTERVAL, "verdict"], "best_x")
    return table.astype({"goal": float} | dict.fromkeys(_SIZES, "Int64"))


def _table(rows: Sequence[tuple[object, ...]], columns: list[str], x: str) -> pd.DataFrame:
    """Column ``x`` keeps each value's type unless all are numbers: None is a value there."""
    cells = pd.DataFrame(rows, columns=columns, dtype=object)
    table = cells.infer_objects().astype(dict.fromkeys(_INTERVAL, float))
    if not all(type(value) in (int, float) for value in cells[x]):
        table[x] = cells[x]
    return table
