"""Several curves, ranked and tested against their leader."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fdc_tracking.analysis.answer import Answer, answer
from fdc_tracking.analysis.pairing import (
    Difference,
    Place,
    common_size,
    differences,
    shared_points,
    tested_place,
    value_at,
    why_unpaired,
)
from fdc_tracking.curve import Curve, FloatArray
from fdc_tracking.errors import ConfigError

_SIZES = ("needed", "needed_low", "needed_high", "needed_safe")
_INTERVAL = ("difference", "low", "high")


@dataclass(frozen=True, eq=False)
class Ranking:
    """Curves in order, each less the leader with a 95% interval; the intervals hold together."""

    curves: dict[str, Curve] = field(repr=False)
    ranking: pd.DataFrame = field(repr=False)  # a row per run, best first, with its verdict
    differences: pd.DataFrame = field(repr=False)  # run, x, difference, low, high
    leader: str  # the first of them, whether or not it beats chance
    goal: float | None  # the one for all runs, where one is given or they count features
    answers: dict[str, Answer] = field(repr=False)  # for that goal, best first
    tests: dict[str, Difference] = field(repr=False)
    outcomes: dict[str, str] = field(repr=False)  # the verdict on each run but the leader
    goal_is_default: bool = field(repr=False)
    size: int | None = field(repr=False)  # at which samples of features, as areas, are ranked

    @property
    def first(self) -> Curve:
        """The leader's curve."""
        return self.curves[self.leader]

    @property
    def has_signal(self) -> bool:
        """False if no run is shown to beat chance, which makes their order mere noise."""
        return any(each.beats_chance is not False for each in self.answers.values())

    @property
    def by_need(self) -> list[str]:
        """The runs that reach the goal at some size, the smallest first."""
        needs = {label: each.needed for label, each in self.answers.items() if each.needed}
        return sorted(needs, key=needs.__getitem__)

    @property
    def fewest(self) -> list[str]:
        """The run that needs the fewest features, and those whose need lies in its interval."""
        if not (labels := self.by_need):
            return []
        first = self.answers[labels[0]]
        most = (first.needed_high if first.needed_low else first.needed) or np.inf
        return [label for label in labels if (self.answers[label].needed or 0) <= most]


def rank(curves: Sequence[Curve] | Mapping[str, Curve], goal: float | None = None) -> Ranking:
    """Rank curves by their best score, and test each against the leader on the same folds."""
    labelled = by_label(curves)
    goal = shared_goal(labelled) if goal is None else goal
    common = _common_goal(labelled.values()) if goal is None else goal
    size = common_size(list(labelled.values()))
    first, *others = sorted(labelled, key=lambda label: merit(labelled[label], size), reverse=True)
    answers = {label: answer(labelled[label], common) for label in (first, *others)}
    leader = labelled[first]
    reasons = {label: why_unpaired(labelled[label], leader) for label in others}
    paired = {label: labelled[label] for label, reason in reasons.items() if reason is None}
    places = {
        label: (size, size) if size else tested_place(run, leader) for label, run in paired.items()
    }
    tests = differences({label: (paired[label], at) for label, at in places.items() if at}, leader)
    outcomes = {
        label: f"not paired: {reason}" if reason else "not tested"
        for label, reason in reasons.items()
    } | {label: test.verdict for label, test in tests.items()}
    ranked = Ranking(
        curves=labelled,
        ranking=_ranking(answers, tests, outcomes, size),
        differences=_differences_by_x(paired, leader),
        leader=first,
        goal=None if common is None else answers[first].goal,
        answers=answers,
        tests=tests,
        outcomes=outcomes,
        goal_is_default=goal is None,
        size=size,
    )
    if ranked.has_signal:
        return ranked
    return replace(ranked, ranking=ranked.ranking.assign(verdict="not shown to beat chance"))


def by_label(
    curves: Sequence[Curve] | Mapping[str, Curve], *, by_data: bool = False
) -> dict[str, Curve]:
    """Label curves, after their data if ``by_data``, and refuse those that share no chart."""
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
    scores = replace(curve.primary, metric=replace(curve.metric, positive_class=positive_class))
    return replace(curve, scores={**curve.scores, curve.scorer: scores})


def shared_goal(curves: Mapping[str, Curve]) -> float | None:
    """Return the goal that they were computed for, unless they have several or none."""
    goals = {curve.goal for curve in curves.values()} - {None}
    return goals.pop() if len(goals) == 1 else None


def _common_goal(curves: Iterable[Curve]) -> float | None:
    """Return the last round goal of the weakest curve that has any."""
    planned = [each for each in map(answer, curves) if each.planning]
    weakest = min(planned, key=lambda each: each.best_score, default=None)
    return weakest.planning[-1].goal if weakest else None


def _differences_by_x(paired: Mapping[str, Curve], leader: Curve) -> pd.DataFrame:
    shared = {label: shared_points(run, leader) for label, run in paired.items()}
    at_point: dict[int, dict[str, tuple[Curve, Place]]] = {}
    for label, places in shared.items():
        for _, point in places:
            at_point.setdefault(point, {})[label] = paired[label], (leader.x[point],) * 2
    found = {point: differences(runs, leader) for point, runs in at_point.items()}
    rows = [
        (label, leader.x[point], *_figures(found[point][label]))
        for label, places in shared.items()
        for _, point in places
    ]
    return _table(rows, ["run", "x", *_INTERVAL], "x")


def comparable_groups(curves: Mapping[str, Curve]) -> list[dict[str, Curve]]:
    """Group the curves that can share a chart, the largest group first."""
    groups: dict[tuple[str, str], dict[str, Curve]] = {}
    for label, curve in curves.items():
        groups.setdefault(chart_of(curve), {})[label] = curve
    return sorted(groups.values(), key=len, reverse=True)


def merit(curve: Curve, size: int | None = None) -> tuple[bool, float, float]:
    """Return a key that ranks held-out over training scores, then by peak, then by median.

    With a ``size``, the score there stands for both.
    """
    scores = curve.primary
    means = value_at(curve, scores.mean(), size) if size else scores.mean()[scores.eligible()]
    peak, median = (float(f"{score:.12g}") for score in (means.max(), np.median(means)))
    return not curve.rows.in_sample, peak, median


def chart_of(curve: Curve) -> tuple[str, str]:
    """Return a key that is equal for curves that can share a chart."""
    return curve.metric.scale, _axis(curve)


def _axis(curve: Curve) -> str:
    if curve.axis.is_setting:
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
    """Label each curve by its model, with what tells it from its namesakes."""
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
    answers: Mapping[str, Answer],
    tests: Mapping[str, Difference],
    outcomes: Mapping[str, str],
    size: int | None,
) -> pd.DataFrame:
    figures = ("best_score", "best_x", "goal", *_SIZES)
    standings = [merit(each.curve, size)[:2] for each in answers.values()]
    rows = [
        (
            standings.index(standing) + 1,
            label,
            *(getattr(answers[label], name) for name in figures),
            *_figures(tests.get(label)),
            outcomes.get(label, "leader"),
        )
        for label, standing in zip(answers, standings, strict=True)
    ]
    table = _table(rows, ["rank", "run", *figures, *_INTERVAL, "verdict"], "best_x")
    return table.astype({"goal": float} | dict.fromkeys(_SIZES, "Int64"))


def _table(rows: Sequence[tuple[object, ...]], columns: list[str], x: str) -> pd.DataFrame:
    """Build a table whose column ``x`` keeps each value's type, unless all are numbers."""
    cells = pd.DataFrame(rows, columns=columns, dtype=object)
    table = cells.infer_objects().astype(dict.fromkeys(_INTERVAL, float))
    if not all(type(value) in (int, float) for value in cells[x]):
        table[x] = cells[x]
    return table


@dataclass(frozen=True, eq=False)
class Grid:
    """The best scores of jobs that differ in two keys."""

    keys: tuple[str, str]  # of the rows, and of the columns
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    scores: FloatArray  # NaN where a job has none
    best: tuple[tuple[int, int], ...]  # the leader's cell, and those that tie with it
    leader: Curve

    def table(self) -> pd.DataFrame:
        cells = pd.MultiIndex.from_product([self.rows, self.columns], names=self.keys)
        return cells.to_frame(index=False).assign(best_score=self.scores.ravel())


def grid_of(comparison: Ranking, swept: Mapping[str, Mapping[str, str]]) -> Grid | None:
    """Return the grid if just two keys tell the runs apart. ``swept`` is by key, then by run."""
    runs = comparison.curves
    varied = {
        key: _in_order([of_run[label] for label in runs])
        for key, of_run in swept.items()
        if of_run.keys() >= runs.keys() and len({of_run[label] for label in runs}) > 1
    }
    if len(varied) != 2:
        return None
    (down, rows), (across, columns) = varied.items()
    cells = {run: (rows.index(swept[down][run]), columns.index(swept[across][run])) for run in runs}
    if len(set(cells.values())) < len(runs):
        return None
    scores = np.full((len(rows), len(columns)), np.nan)
    for label, score in comparison.ranking[["run", "best_score"]].itertuples(index=False):
        scores[cells[label]] = score
    best = tuple(cells[label] for label in comparison.ranking.query("rank == 1")["run"])
    best = best if comparison.has_signal else ()
    return Grid((down, across), rows, columns, scores, best, comparison.first)


def _in_order(values: Sequence[str]) -> tuple[str, ...]:
    """Sort numbers ascending, and then the other values as they came."""
    distinct = list(dict.fromkeys(values))
    numbers = pd.to_numeric(np.array(distinct, dtype=object), errors="coerce")
    return tuple(distinct[at] for at in np.argsort(numbers, kind="stable"))
