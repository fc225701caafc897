"""The tables of a report."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from fdc_tracking.analysis.sizes import Need
from fdc_tracking.curve import Curve, IntArray, Subsets, XValue
from fdc_tracking.curve.formatting import percent, size_range, x_text

MOST_TABLE_ROWS = 16
MOST_FOLDS_NAMED = 8
MOST_ADDED_SHOWN = 3


@dataclass(frozen=True)
class TextTable:
    """A table as text, short enough to read at a glance."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    footnote: str = ""

    @classmethod
    def of(cls, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> Self:
        return cls(tuple(header), tuple(tuple(map(cell_text, row)) for row in rows))


def rest_in(file: str, count: int, most: int = MOST_TABLE_ROWS) -> str:
    """Return the footnote of a table that shows ``most`` of its ``count`` rows, if it needs one."""
    return f"... and {count - most} more in {file}" if count > most else ""


def head_of(table: pd.DataFrame, file: str) -> TextTable:
    """Return the first rows of any table."""
    cells = table.head(MOST_TABLE_ROWS).astype(object).to_numpy()
    return replace(TextTable.of(map(str, table.columns), cells), footnote=rest_in(file, len(table)))


def x_header(curve: Curve) -> str:
    return curve.axis.noun if curve.axis.is_count else curve.x_name


def all_points(curve: Curve) -> pd.DataFrame:
    """Return a row per point, with the other scorers' columns after the primary one's."""
    table = curve.points()
    for scorer in list(curve.scores)[1:]:
        table = table.join(curve.points(scorer).drop(columns="x").add_prefix(f"{scorer}/"))
    return table


def cell_text(value: Any) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.4f}" if value == 0 or 0.001 <= abs(value) < 1e5 else f"{value:.3g}"
    return "-" if str(value) in ("nan", "None", "<NA>") and type(value) is not str else str(value)


def curve_overview(curve: Curve, selected: XValue) -> TextTable:
    """Return evenly spread points of a curve, with its best and its selected one."""
    points, scorer, shown = curve.points(), curve.metric.label, curve.metric.shown
    columns: dict[str, Sequence[Any]] = {x_header(curve): [x_text(value) for value in curve.x]}
    columns[f"training {scorer}" if curve.rows.in_sample else scorer] = list(
        shown(points["valid_mean"])
    )
    if curve.n_folds > 1:
        columns["± folds"] = list(points["valid_std"])
    if shares := curve.primary.false_alarms:
        columns["false alarms"] = list(map(percent, shares))
    if curve.n_draws > 1:
        spans = zip(points["valid_p10"], points["valid_p90"], strict=True)
        columns["10-90% of draws"] = [_span(curve, *ends) for ends in spans]
    if curve.primary.shuffles:
        spans = zip(points["chance_p5"], points["chance_p95"], strict=True)
        columns["5-95% by chance"] = [_span(curve, *ends) for ends in spans]
    if curve.rows.trained and not curve.rows.in_sample:
        columns["train"] = list(shown(points["train_mean"]))
    for other, scores in list(curve.scores.items())[1:]:
        header = other if scores.metric.label in columns else scores.metric.label
        columns[header] = list(scores.metric.shown(scores.mean()))
    cells = curve.n_folds * curve.n_draws
    if (points["cells"] < cells).any():
        columns["cells scored"] = [f"{count} of {cells}" for count in points["cells"]]
    spread = np.linspace(0, len(curve.x) - 1, min(len(curve.x), MOST_TABLE_ROWS)).round()
    marked = [at for at, x in enumerate(curve.x) if x == selected]
    rows = sorted({*spread.astype(int), curve.primary.best_point(), *marked})
    return TextTable.of(list(columns), [[column[at] for column in columns.values()] for at in rows])


def _span(curve: Curve, *ends: float) -> str:
    low, high = sorted(map(curve.metric.shown, ends))
    return f"{cell_text(low)} to {cell_text(high)}"


def fold_overview(curve: Curve) -> TextTable:
    """Return a row per scorer of plain cross-validation."""
    scores, in_sample = curve.scores.values(), curve.rows.in_sample
    columns: dict[str, Sequence[Any]] = {"scorer": [each.metric.label for each in scores]}
    columns["training score" if in_sample else "mean"] = [
        each.metric.shown(each.mean()[0]) for each in scores
    ]
    if curve.n_folds > 1:
        columns["± folds"] = [each.std()[0] for each in scores]
    if not in_sample:
        columns["train"] = [each.metric.shown(each.mean("train")[0]) for each in scores]
    columns["baseline"] = [each.metric.shown(each.baseline) for each in scores]
    if any(each.false_alarms for each in scores):
        columns["false alarms"] = [next(map(percent, each.false_alarms), None) for each in scores]
    names = curve.rows.fold_names if 1 < curve.n_folds <= MOST_FOLDS_NAMED else ()
    for fold, name in enumerate(names):
        columns[f"on {name}"] = [each.metric.shown(each.by_fold()[0, fold]) for each in scores]
    return TextTable.of(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def planning_table(needs: Sequence[Need]) -> pd.DataFrame:
    goal, *sizes = (field.name for field in fields(Need))
    table = pd.DataFrame(map(astuple, needs), columns=[goal, *sizes])
    return table.astype({goal: float} | dict.fromkeys(sizes, "Int64"))


def may_fail(curve: Curve, working: Iterable[int | None]) -> pd.Series:
    """Return how many of an outage's units may fail, given how many must work."""
    assert curve.subsets is not None
    return len(curve.subsets.unit_names) - pd.Series(list(working), dtype="Int64")


def planning_overview(curve: Curve, needs: Sequence[Need]) -> TextTable:
    noun = curve.axis.noun
    columns: dict[str, Sequence[object]] = {
        f"for {curve.metric.label}": [f"{curve.metric.shown(need.goal):.12g}" for need in needs],
        f"{noun} needed": [need.needed for need in needs],
    }
    legend = []
    if any(need.needed_low for need in needs):
        columns["90% interval"] = [_interval(n.needed_low, n.needed_high) for n in needs]
        legend.append(f"The interval is for these {noun} on new trials.")
    if any(need.needed_safe for need in needs):
        columns["safe"] = [need.needed_safe for need in needs]
        legend.append("A safe size reaches the goal nine times in ten.")
    if any(need.new_needed_low for need in needs):
        columns[f"with new {noun}"] = [
            _interval(need.new_needed_low, need.new_needed_high) for need in needs
        ]
        columns["safe with new"] = [need.new_needed_safe for need in needs]
    if curve.subsets and not curve.subsets.retrained:
        columns["may fail"] = list(may_fail(curve, (need.needed for need in needs)))
        if "safe" in columns:
            columns["may safely fail"] = list(may_fail(curve, (n.needed_safe for n in needs)))
    table = TextTable.of(columns, zip(*columns.values(), strict=True))
    return replace(table, footnote=" ".join(legend))


def _interval(low: int | None, high: int | None) -> str | None:
    return size_range(low, high) if low else None


def sets_table(curve: Curve, subsets: Subsets) -> pd.DataFrame:
    """Return, for each size, what the named set gains and loses, and its cost."""
    sizes = np.array(curve.x, dtype=int)
    steps = list(pairwise([np.empty(0, int), *map(subsets.selected, sizes)]))

    def names(units: IntArray, but: IntArray) -> list[str]:
        return [subsets.unit_names[unit] for unit in units[~np.isin(units, but)]]

    table = pd.DataFrame({"size": sizes, "score": curve.primary.mean()})
    table["adds"] = [names(after, before) for before, after in steps]
    if subsets.dropped_at is not None:
        table["drops"] = [names(before, after) for before, after in steps]
    return table.assign(cost=[subsets.cost(size) for size in sizes]) if subsets.costs else table


def with_sets(overview: TextTable, sets: pd.DataFrame) -> TextTable:
    """Add each shown size's cost, and the names that have come or gone since the row above."""
    by_size, rows = {row[0]: row for row in overview.rows}, []
    pending: dict[str, list[str]] = {key: [] for key in ("adds", "drops") if key in sets}
    for entry in sets.to_dict("records"):
        pending = {key: [*names, *entry[key]] for key, names in pending.items()}
        if row := by_size.get(str(entry["size"])):
            cost = [f"{entry['cost']:.10g}"] if "cost" in entry else []
            rows.append((*row, *cost, *map(_first_names, pending.values())))
            pending = {key: [] for key in pending}
    header = (*overview.header, *(["cost"] if "cost" in sets else []), *pending)
    return replace(overview, header=header, rows=tuple(rows))


def _first_names(names: Sequence[str]) -> str:
    return ", ".join([*names[:MOST_ADDED_SHOWN], *(["..."] if names[MOST_ADDED_SHOWN:] else [])])


def each_overview(curve: Curve, table: pd.DataFrame) -> TextTable:
    shown, metric = table.head(MOST_TABLE_ROWS), curve.metric
    header = [curve.axis.noun, f"{metric.label} alone", "all without it", "loss"]
    scores = (metric.shown(shown[side]) for side in ("alone", "without"))
    cells = zip(shown["name"], *scores, shown["loss"], strict=True)
    every = cell_text(metric.shown(float(curve.primary.mean()[-1])))
    footnote = f"With all, {metric.label} is {every}."
    if rest := rest_in("each.csv", len(table)):
        footnote = f"{rest}. {footnote}"
    return replace(TextTable.of(header, cells), footnote=footnote)


def ranking_overview(ranking: pd.DataFrame, leader: Curve) -> TextTable:
    """Return the short ranking. Runs that tie share a rank, which is marked with "="."""
    shown, ranks = leader.metric.shown, ranking["rank"]
    columns = {
        "rank": ranks.astype(str) + np.where(ranks.duplicated(keep=False), "=", ""),
        "run": ranking["run"],
        f"best {leader.metric.label}": shown(ranking["best_score"]),
        f"at {x_header(leader)}": ranking["best_x"].map(x_text) if leader.axis.is_swept else None,
        "goal": shown(ranking["goal"]),
        "needed": ranking["needed"],
        "verdict": ranking["verdict"],
    }
    return head_of(pd.DataFrame(columns).dropna(axis=1, how="all"), "ranking.csv")
