"""The tables of a report."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fdc_tracking.analysis.prose.wording import x_text
from fdc_tracking.curve import Curve, XValue

MOST_TABLE_ROWS = 16
MOST_FOLDS_NAMED = 8


@dataclass(frozen=True)
class TextTable:
    """Short enough to read at a glance."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    footnote: str = ""

    @classmethod
    def of(cls, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> Self:
        return cls(tuple(header), tuple(tuple(map(cell_text, row)) for row in rows))


def overview(curve: Curve, selected: XValue = None) -> TextTable:
    return _curve_table(curve, selected) if curve.axis.is_swept else _fold_table(curve)


def ranking_overview(ranking: pd.DataFrame, leader: Curve) -> TextTable:
    """Runs that tie share a rank, which is marked with "="."""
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
    cells = pd.DataFrame(columns).dropna(axis=1, how="all")
    table = TextTable.of(cells.columns, cells.astype(object).head(MOST_TABLE_ROWS).to_numpy())
    rest = len(ranking) - MOST_TABLE_ROWS
    return replace(table, footnote=f"... and {rest} more in ranking.csv" * (rest > 0))


def x_header(curve: Curve) -> str:
    return curve.axis.noun if curve.axis.is_count else curve.x_name


def all_points(curve: Curve) -> pd.DataFrame:
    """A row per point, with the other scorers' columns after the primary one's."""
    table = curve.points()
    for scorer in list(curve.scores)[1:]:
        table = table.join(curve.points(scorer).drop(columns="x").add_prefix(f"{scorer}/"))
    return table


def cell_text(value: Any) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.4f}" if value == 0 or 0.001 <= abs(value) < 1e5 else f"{value:.3g}"
    return "-" if str(value) in ("nan", "None", "<NA>") and type(value) is not str else str(value)


def _curve_table(curve: Curve, selected: XValue) -> TextTable:
    points, scorer, shown = curve.points(), curve.metric.label, curve.metric.shown
    columns: dict[str, Sequence[Any]] = {x_header(curve): [x_text(value) for value in curve.x]}
    columns[f"training {scorer}" if curve.rows.in_sample else scorer] = list(
        shown(points["valid_mean"])
    )
    if curve.n_folds > 1:
        columns["± folds"] = list(points["valid_std"])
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


def _fold_table(curve: Curve) -> TextTable:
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
    names = curve.rows.fold_names if 1 < curve.n_folds <= MOST_FOLDS_NAMED else ()
    for fold, name in enumerate(names):
        columns[f"on {name}"] = [each.metric.shown(each.by_fold()[0, fold]) for each in scores]
    return TextTable.of(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])
