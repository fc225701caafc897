"""The tables of a report."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from fdc_tracking.analysis.comparison import Ranking
from fdc_tracking.analysis.intervals import usual_half_width
from fdc_tracking.analysis.pooling import MeanCurve
from fdc_tracking.analysis.sizes import Need
from fdc_tracking.curve import Curve, IntArray, Subsets, XValue
from fdc_tracking.curve.formatting import percent, size_range, x_text
from fdc_tracking.wording import capital, listed, number, singular

MOST_TABLE_ROWS = 16
MOST_MEMBERS_SHOWN = 40
MOST_FOLDS_NAMED = 8
MOST_ADDED_SHOWN = 3
LONGEST_UNBROKEN, LEAST_WHEN_BROKEN = 16, 13  # letters of a cell
LETTER, PADDING, PHONE = 9.4, 16, 328  # pixels: of a wide letter, of a cell, of a phone's table
NONE = "-"
NO_SCORE = "there is no score"
_VERDICTS = {
    "leader": "the first in the ranking",
    "no clear difference": "the gap may be luck",
    "worse": "behind by more than luck explains",
    "better": "ahead where the two were tested",
    "not tested": "there is no second fold or shared size to test on",
    "not paired": "a test needs the same rows and folds",
}


@dataclass(frozen=True)
class Column:
    """A column of a table, with what a reader must be told of it."""

    header: str
    meaning: str
    cells: tuple[str, ...]
    is_key: bool = False  # a name, a verdict or a number to act on, which a phone shows first
    missing: str = NO_SCORE  # what a dash means

    @classmethod
    def of(cls, header: str, meaning: str, values: Iterable[Any], **facts: Any) -> Self:
        return cls(header, meaning, tuple(map(cell_text, values)), **facts)

    @property
    def explanation(self) -> str:
        if NONE in self.cells:
            return f"{self.meaning} A dash means that {self.missing}."
        return self.meaning

    @property
    def letters(self) -> int:
        """The length of its longest cell, or word of its header."""
        return max(map(len, [*self.header.split(), *self.cells, NONE]))

    @property
    def is_long(self) -> bool:
        return self.letters > LONGEST_UNBROKEN

    @property
    def width(self) -> int:
        """The pixels that it needs, with its header and long cells broken into lines."""
        return round(PADDING + LETTER * (LEAST_WHEN_BROKEN if self.is_long else self.letters))


@dataclass(frozen=True)
class TextTable:
    """A table as text, short enough to read at a glance."""

    columns: Sequence[Column]
    footnote: str = ""

    @property
    def header(self) -> tuple[str, ...]:
        return tuple(column.header for column in self.columns)

    @property
    def rows(self) -> tuple[tuple[str, ...], ...]:
        return tuple(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def on_a_phone(self) -> list[Column]:
        """The key columns that fit side by side there; or else, as far as the first long one."""
        keys = [column for column in self.columns if column.is_key]
        fitting = sum(end <= PHONE for end in accumulate(column.width for column in keys))
        if fitting < len(keys):
            fitting = min([fitting, *(at + 1 for at, each in enumerate(keys) if each.is_long)])
        return keys[:fitting]

    @property
    def legend(self) -> dict[str, list[str]]:
        """Each explanation, with the headers of the columns that it is for."""
        legend: dict[str, list[str]] = {}
        for column in self.columns:
            legend.setdefault(column.explanation, []).append(column.header)
        return legend

    @property
    def notes(self) -> list[str]:
        """The footnote and the legend, as lines of plain text."""
        legend = (f"{', '.join(headers)}: {meaning}" for meaning, headers in self.legend.items())
        return [*filter(None, [self.footnote]), *legend]


def rest_in(file: str, count: int, most: int = MOST_TABLE_ROWS) -> str:
    """Return the footnote of a table that shows ``most`` of its ``count`` rows, if it needs one."""
    return f"... and {count - most} more in {file}" if count > most else ""


def first_rows(columns: Iterable[Column], file: str, most: int = MOST_TABLE_ROWS) -> TextTable:
    """Return the start of a table, all of which is in ``file``."""
    columns = list(columns)
    shown = [replace(column, cells=column.cells[:most]) for column in columns]
    return TextTable(shown, rest_in(file, len(columns[0].cells), most))


def own_table(table: pd.DataFrame, file: str) -> TextTable:
    """Return the first rows of a table of which nothing is known but its headers."""
    meaning, head = f"As the sweep recorded it in {file}.", table.head(MOST_TABLE_ROWS)
    columns = [
        Column.of(str(header), meaning, values, is_key=at == 0, missing="it recorded nothing")
        for at, (header, values) in enumerate(head.astype(object).items())
    ]
    return TextTable(columns, rest_in(file, len(table)))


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
        return number(value, digits=3)
    return NONE if str(value) in ("nan", "None", "<NA>") and type(value) is not str else str(value)


def rounded(values: Iterable[float], width: float) -> list[str]:
    """Return numbers with the digits that an interval of that half-width supports."""
    if not width > 0:
        return list(map(cell_text, values))
    cells = (0.0 if abs(value) < width / 20 else value for value in values)  # no "3e-05"
    return [NONE if math.isnan(cell) else number(cell, margin=width) for cell in cells]


def scores_text(curve: Curve, scores: Iterable[Any]) -> list[str]:
    """Return scores as people read them, with the digits that the curve supports."""
    return rounded(curve.metric.shown(np.array(list(scores), dtype=float)), usual_half_width(curve))


def score_meaning(curve: Curve, what: str = "The score") -> str:
    """Say what a score was measured on, and which way is better."""
    better = "Lower" if curve.metric.is_error else "Higher"
    return f"{what} of the model on {_scored_rows(curve)}. {better} is better."


def _scored_rows(curve: Curve) -> str:
    if curve.rows.in_sample:
        return "the rows that it was trained on"
    return "rows that it had not seen"


def false_alarms(shares: Iterable[Any]) -> Column:
    cells = (None if pd.isna(share) else percent(share) for share in shares)
    meaning = "The share of the other class that is wrongly called positive."
    return Column.of("false alarms", meaning, cells, missing="they are not counted for this score")


def _has_drops(curve: Curve) -> bool:
    return curve.subsets is not None and curve.subsets.dropped_at is not None


def _x_column(curve: Curve) -> Column:
    axis, meaning = curve.axis, "The value at which the model was scored."
    if axis.is_count:
        meaning = (
            "How many were added in all." if _has_drops(curve) else "How many the model was given."
        )
    elif axis.unit and not axis.is_setting:
        meaning = "When the window starts" if axis.width else "When the data were recorded"
        meaning += f", in {axis.unit}."
    return Column.of(x_header(curve), meaning, map(x_text, curve.x), is_key=True)


_spread = partial(
    Column.of,
    "spread of folds",
    "The standard deviation between the parts of the data that were tested in turn.",
)
_training = partial(
    Column.of, "training score", "The score on the rows that the model learnt from, which flatters."
)
_baseline = partial(
    Column.of,
    "baseline",
    "The score of a guess that ignores the data.",
    missing="there is no such guess for this score",
)


def curve_overview(curve: Curve, selected: XValue) -> TextTable:
    """Return evenly spread points of a curve, with its best and its selected one."""
    spread = np.linspace(0, len(curve.x) - 1, min(len(curve.x), MOST_TABLE_ROWS)).round()
    marked = [at for at, x in enumerate(curve.x) if x == selected]
    rows = sorted({*spread.astype(int), curve.primary.best_point(), *marked})
    columns = [replace(c, cells=tuple(c.cells[at] for at in rows)) for c in _by_point(curve)]
    is_whole = len(rows) == len(curve.x)
    return TextTable(columns, "" if is_whole else f"All {len(curve.x)} points are in curve.csv.")


def _by_point(curve: Curve) -> Iterator[Column]:
    points, label, text = curve.points(), curve.metric.label, partial(scores_text, curve)

    def spans(low: str, high: str) -> list[str]:
        ends = [text(points[low]), text(points[high])][:: -1 if curve.metric.is_error else 1]
        return [NONE if NONE in pair else " to ".join(pair) for pair in zip(*ends, strict=True)]

    yield _x_column(curve)
    header = f"training {label}" if curve.rows.in_sample else label
    yield Column.of(header, score_meaning(curve), text(points["valid_mean"]), is_key=True)
    if curve.n_folds > 1:
        yield _spread(rounded(points["valid_std"], usual_half_width(curve)))
    if shares := curve.primary.false_alarms:
        yield false_alarms(shares)
    if curve.n_draws > 1:
        draws = "subsets" if curve.axis.is_count and not curve.rows.drawn_share else "draws"
        meaning = f"Where the middle 80% of the scores of {curve.n_draws} random {draws} lie."
        yield Column.of(f"range of {draws}", meaning, spans("valid_p10", "valid_p90"))
    if curve.primary.shuffles:
        meaning = "With the target put out of order, nine in ten scores lie within this range."
        yield Column.of("range by chance", meaning, spans("chance_p5", "chance_p95"))
    if curve.rows.has_training_scores:
        yield _training(text(points["train_mean"]))
    labels = [scores.metric.label for scores in curve.scores.values()]
    for at, (name, scores) in enumerate(list(curve.scores.items())[1:], start=1):
        other, header = curve.for_scorer(name), name if labels[at] in labels[:at] else labels[at]
        meaning = score_meaning(other, "A further score")
        yield Column.of(header, meaning, scores_text(other, scores.mean()))
    if (points["cells"] < (cells := curve.n_folds * curve.n_draws)).any():
        counts = (f"{count} of {cells}" for count in points["cells"])
        yield Column.of("fits scored", "How many fits gave a score. The rest failed.", counts)


def fold_overview(curve: Curve) -> TextTable:
    """Return a row per scorer of plain cross-validation."""
    scores, in_sample = curve.scores.values(), curve.rows.in_sample
    curves = [curve.for_scorer(name) for name in curve.scores]

    def text(values: Iterable[float | None]) -> list[str]:
        return [scores_text(own, [value])[0] for own, value in zip(curves, values, strict=True)]

    errors = [each.metric.label for each in scores if each.metric.is_error]
    better = (
        f"Lower is better for {listed(errors, len(errors))}." if errors else "Higher is better."
    )
    meaning = f"The score of the model on {_scored_rows(curve)}."
    labels, means = zip(*((each.metric.label, each.mean()[0]) for each in scores), strict=True)
    header = "training score" if in_sample else "score"
    columns = [
        Column.of("measure", f"How the model was judged. {better}", labels, is_key=True),
        Column.of(header, meaning, text(means), is_key=True),
    ]
    if curve.n_folds > 1:
        columns.append(
            _spread(rounded(own.primary.std(), usual_half_width(own))[0] for own in curves)
        )
    if curve.rows.has_training_scores:
        columns.append(_training(text(each.mean("train")[0] for each in scores)))
    columns.append(_baseline(text(each.baseline for each in scores)))
    if any(each.false_alarms for each in scores):
        columns.append(false_alarms(next(iter(each.false_alarms), None) for each in scores))
    names = curve.rows.fold_names if 1 < curve.n_folds <= MOST_FOLDS_NAMED else ()
    for fold, name in enumerate(names):
        cells = text(each.by_fold()[0, fold] for each in scores)
        columns.append(Column.of(f"on {name}", "The score on that part of the data alone.", cells))
    return TextTable(columns)


def planning_table(needs: Sequence[Need]) -> pd.DataFrame:
    goal, *sizes = (field.name for field in fields(Need))
    table = pd.DataFrame(map(astuple, needs), columns=[goal, *sizes])
    return table.astype({goal: float} | dict.fromkeys(sizes, "Int64"))


def may_fail(curve: Curve, working: Iterable[int | None]) -> pd.Series:
    """Return how many of an outage's units may fail, given how many must work."""
    assert curve.subsets is not None
    return len(curve.subsets.unit_names) - pd.Series(list(working), dtype="Int64")


def _needed(curve: Curve, sizes: Iterable[Any]) -> Column:
    noun, missing = curve.axis.noun, "no measured size is shown to reach the goal"
    meaning = f"The fewest {noun} whose mean score reaches the goal."
    if _has_drops(curve):
        meaning += " Those that were added and then dropped count too."
    return Column.of(f"{noun} needed", meaning, sizes, is_key=True, missing=missing)


_UNSAFE = "no measured size is safe"
_safe = partial(
    Column.of,
    "to be safe",
    "The number with which the goal is reached nine times in ten, on new data.",
    is_key=True,
    missing=_UNSAFE,
)


def planning_overview(curve: Curve, needs: Sequence[Need]) -> TextTable:
    noun, unknown = curve.axis.noun, "the data give no interval"
    goals = [f"{curve.metric.shown(need.goal):.12g}" for need in needs]
    needed, safe = [need.needed for need in needs], [need.needed_safe for need in needs]
    columns = [
        Column.of(f"goal for {curve.metric.label}", "A score to aim at.", goals, is_key=True),
        _needed(curve, needed),
    ]
    if any(need.needed_low for need in needs):
        meaning = f"Where the number needed is likely to lie, for the same {noun} on new data."
        spans = (_interval(need.needed_low, need.needed_high) for need in needs)
        columns.append(Column.of("90% interval", meaning, spans, missing=unknown))
    if any(safe):
        columns.append(_safe(safe))
    if any(need.new_needed_low for need in needs):
        others = f"for other {noun} of the same kind, not those that were measured."
        spans = (_interval(need.new_needed_low, need.new_needed_high) for need in needs)
        sizes = (need.new_needed_safe for need in needs)
        columns += [
            Column.of(f"with new {noun}", f"The 90% interval {others}", spans, missing=unknown),
            Column.of(f"safe with new {noun}", f"The safe number {others}", sizes, missing=_UNSAFE),
        ]
    if curve.subsets and not curve.subsets.retrained:
        columns[1:] = [replace(column, is_key=False) for column in columns[1:]]
        meaning = f"How many {noun} may fail at random, with"
        columns.append(
            Column.of(
                "may fail",
                f"{meaning} the mean score at the goal.",
                may_fail(curve, needed),
                is_key=True,
            )
        )
        if any(safe):
            meaning += " the goal still reached nine times in ten."
            sizes = may_fail(curve, safe)
            columns.append(
                Column.of("may safely fail", meaning, sizes, is_key=True, missing=_UNSAFE)
            )
    return TextTable(columns)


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
    columns = list(overview.columns)
    shown = np.flatnonzero(sets["size"].astype(str).isin(columns[0].cells))
    if "cost" in sets:
        costs = (f"{cost:.10g}" for cost in sets["cost"].iloc[shown])
        columns.append(Column.of("cost", "What the set of this size costs.", costs))
    for key, verb in (("adds", "join"), ("drops", "leave")):
        if key in sets:
            names = (sets[key].iloc[a:b].sum() for a, b in pairwise([0, *shown + 1]))
            meaning = f"Those that {verb} the set of the row above, as chosen on all the data."
            columns.append(Column.of(key, meaning, map(_first_names, names), is_key=True))
    return replace(overview, columns=columns)


def _first_names(names: Sequence[str]) -> str:
    more = len(names) - MOST_ADDED_SHOWN
    return ", ".join(names[:MOST_ADDED_SHOWN]) + (f" and {more} more" if more > 0 else "")


def loss_column(curve: Curve, losses: Iterable[float], width: float) -> Column:
    change = "the error rises" if curve.metric.is_error else "the score falls"
    meaning = f"How much {change} without it. Below zero, the model does better without it."
    return Column.of("loss", meaning, rounded(losses, width), is_key=True)


def each_overview(curve: Curve, table: pd.DataFrame) -> TextTable:
    noun, label, text = singular(curve.axis.noun), curve.metric.label, partial(scores_text, curve)
    alone = score_meaning(curve, f"With this {noun} alone, the score")
    columns = [
        Column.of(noun, "Its name. The best alone comes first.", table["name"], is_key=True),
        Column.of(f"{label} alone", alone, text(table["alone"]), is_key=True),
        Column.of("all without it", "The score with all the others.", text(table["without"])),
        loss_column(curve, table["loss"], table["loss_margin"].median() or usual_half_width(curve)),
    ]
    shown, (every,) = first_rows(columns, "each.csv"), text(curve.primary.mean()[-1:])
    notes = filter(None, [shown.footnote, f"With all, {label} is {every}."])
    return replace(shown, footnote=". ".join(notes))


def ranking_overview(comparison: Ranking) -> TextTable:
    """Return the short ranking. Runs that tie share a rank, which is marked with "="."""
    ranking, leader = comparison.ranking, comparison.first
    is_tied = ranking["rank"].duplicated(keep=False)
    ranks = ranking["rank"].astype(str) + np.where(is_tied, "=", "")
    order = "By the best score."
    if comparison.size:
        order = f"By the score at {comparison.size} {leader.axis.noun}, the most that all have."
    if is_tied.any():
        order += " Runs that tie share a rank, marked with =."
    found = {verdict.partition(":")[0] for verdict in ranking["verdict"]}
    verdicts = [f"{capital(word)}: {means}." for word, means in _VERDICTS.items() if word in found]
    test = "How it fares against the leader." if verdicts else "Its score may be luck."
    best = scores_text(leader, ranking["best_score"])
    columns = [
        Column.of("rank", order, ranks, is_key=True),
        Column.of("run", "What sets it apart from the others.", ranking["run"], is_key=True),
        Column.of(f"best {leader.metric.label}", score_meaning(leader, "The best score"), best),
    ]
    if leader.axis.is_swept:
        places = ranking["best_x"].map(x_text)
        columns.append(Column.of(f"at {x_header(leader)}", "Where it scores best.", places))
    if comparison.goal is not None:
        goals = [f"{leader.metric.shown(comparison.goal):.12g}"] * len(ranking)
        columns.append(Column.of("goal", "The score that all are asked to reach.", goals))
    if ranking["needed"].notna().any():
        columns.append(_needed(leader, ranking["needed"]))
    else:
        columns[2] = replace(columns[2], is_key=True)
    if ranking["needed_safe"].notna().any():
        columns.append(_safe(ranking["needed_safe"]))
    columns.append(
        Column.of("verdict", " ".join([test, *verdicts]), ranking["verdict"], is_key=True)
    )
    return first_rows(columns, "ranking.csv")


def members_overview(pool: MeanCurve) -> TextTable:
    """Return a row for each curve of a pool."""
    first, members = pool.first, pool.members
    columns = [Column.of(pool.by, "Each was analysed on its own.", members["run"], is_key=True)]
    if first.axis.is_count:
        meaning = "The most that it was scored with, which gave the score beside it."
        columns.append(Column.of(first.axis.noun, meaning, map(x_text, members["x"])))
    scores, baselines = (scores_text(first, members[name]) for name in ("score", "baseline"))
    verdicts = ({True: "yes", False: "not shown"}.get(each) for each in members["beats_chance"])
    meaning = "Whether it does better than luck would. If that is not shown, it may yet do so."
    columns += [
        Column.of(first.metric.label, score_meaning(first), scores, is_key=True),
        _baseline(baselines),
        Column.of("beats chance", meaning, verdicts, is_key=True, missing="it was not tested"),
    ]
    if members["needed"].notna().any():
        columns.append(_needed(first, members["needed"]))
    return first_rows(columns, "members.csv", MOST_MEMBERS_SHOWN)
