"""Several curves, ranked and tested against their leader."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fdc_tracking.analysis.pairing import (
    Difference,
    difference,
    shared_points,
    tested_points,
    why_unpaired,
)
from fdc_tracking.analysis.prose.verdicts import verdicts
from fdc_tracking.analysis.summary import Summary, summarize
from fdc_tracking.curve import Curve
from fdc_tracking.errors import ConfigError

_SIZES = ("needed", "needed_low", "needed_high", "needed_safe")
_INTERVAL = ("difference", "low", "high")


@dataclass(frozen=True, eq=False)
class Comparison:
    """Differences are a run's score less the leader's, with a 95% interval."""

    curves: dict[str, Curve] = field(repr=False)
    ranking: pd.DataFrame = field(repr=False)  # a row per run, best first, with its verdict
    differences: pd.DataFrame = field(repr=False)  # run, x, difference, low, high
    verdicts: tuple[str, ...]  # the first is the headline
    leader: str
    goal: float | None = None  # where one was given for all runs


def compare(curves: Sequence[Curve] | Mapping[str, Curve], goal: float | None = None) -> Comparison:
    """Rank curves by their best score, and test each against the leader on the same folds.

    Parameters
    ----------
    curves : sequence or mapping of Curve
        Curves of one scorer over one axis. A mapping gives their labels.
    goal : float, optional
        One goal for all. By default each curve has its own.

    Returns
    -------
    Comparison
        With ``leader``, ``verdicts``, and the tables ``ranking`` and ``differences``.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import NearestCentroid
    >>> from fdc_tracking import compare, compute_curve, load_dataset
    >>> wine = load_dataset("wine")
    >>> compare([compute_curve(m, wine) for m in (NearestCentroid(), GaussianNB())]).leader
    'GaussianNB'
    """
    labelled = dict(curves) if isinstance(curves, Mapping) else _labelled(list(curves))
    _refuse_mixed(labelled)
    summaries = {label: summarize(curve, goal) for label, curve in labelled.items()}
    order = sorted(labelled, key=lambda label: _merit(labelled[label]), reverse=True)
    ranked = {label: labelled[label] for label in order}
    leader = ranked[order[0]]

    tests, outcomes, rows = {}, {}, []
    for label in order[1:]:
        run = ranked[label]
        if reason := why_unpaired(run, leader):
            outcomes[label] = f"not paired: {reason}"
            continue
        if points := tested_points(run, leader):
            tests[label] = difference(run, leader, points)
        outcomes[label] = tests[label].verdict if points else "not tested"
        for points in shared_points(run, leader):
            rows.append((label, run.x[points[0]], *_figures(difference(run, leader, points))))
    return Comparison(
        curves=labelled,
        ranking=_ranking(order, summaries, tests, outcomes),
        differences=_table(rows, ["run", "x", *_INTERVAL], "x"),
        verdicts=verdicts(ranked, summaries, tests, outcomes),
        leader=order[0],
        goal=None if goal is None else summaries[order[0]].goal,
    )


def comparable_groups(curves: Mapping[str, Curve]) -> list[dict[str, Curve]]:
    """The curves that can share a chart, the largest group first."""
    groups: dict[tuple[str, str], dict[str, Curve]] = {}
    for label, curve in curves.items():
        groups.setdefault((curve.metric.scale, _axis(curve)), {})[label] = curve
    return sorted(groups.values(), key=len, reverse=True)


def _merit(curve: Curve) -> tuple[bool, float, float]:
    """A training score never outranks a held-out one. Of equal peaks, the higher curve wins."""
    means = curve.lead.mean()[curve.lead.complete()]
    return not curve.rows.in_sample, float(f"{means.max():.12g}"), float(np.median(means))


def _axis(curve: Curve) -> str:
    if curve.axis.role == "parameter":
        return f"the parameter {curve.x_name}"
    return curve.x_name or "nothing"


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
    order: Sequence[str],
    summaries: Mapping[str, Summary],
    tests: Mapping[str, Difference],
    outcomes: Mapping[str, str],
) -> pd.DataFrame:
    figures = ("best_score", "best_x", "goal", *_SIZES)
    rows = [
        (
            label,
            *(getattr(summaries[label], name) for name in figures),
            *_figures(tests.get(label)),
            outcomes.get(label, "leader"),
        )
        for label in order
    ]
    table = _table(rows, ["run", *figures, *_INTERVAL, "verdict"], "best_x")
    return table.astype({"goal": float} | dict.fromkeys(_SIZES, "Int64"))


def _table(rows: Sequence[tuple[object, ...]], columns: list[str], x: str) -> pd.DataFrame:
    """Column ``x`` keeps each value's type unless all are numbers: None is a value there."""
    cells = pd.DataFrame(rows, columns=columns, dtype=object)
    table = cells.infer_objects().astype(dict.fromkeys(_INTERVAL, float))
    if not all(type(value) in (int, float) for value in cells[x]):
        table[x] = cells[x]
    return table
