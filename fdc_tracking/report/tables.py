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


def ranking_overview(ranking: pd.DataFrame) -> TextTable:
    shown = ranking[["rank", "run", "best_score", "best_x", "goal", "needed"]].dropna(
        axis=1, how="all"
    )
    table = TextTable.of(shown.columns, shown.astype(object).head(MOST_TABLE_ROWS).to_numpy())
    rest = len(ranking) - MOST_TABLE_ROWS
    return replace(table, footnote=f"... and {rest} more in ranking.csv" * (rest > 0))


def all_points(curve: Curve) -> pd.DataFrame:
    """A row per point, with the other scorers' columns after the leading one's."""
    table = curve.points()
    for scorer in list(curve.scores)[1:]:
        table = table.join(curve.points(scorer).drop(columns="x").add_prefix(f"{scorer}/"))
    return table


def cell_text(value: Any) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.4f}" if value == 0 or 0.001 <= abs(value) < 1e5 else f"{value:.3g}"
    return "-" if str(value) in ("nan", "None", "<NA>") and type(value) is not str else str(value)


def _curve_table(curve: Curve, selected: XValue) -> TextTable:
    points, scorer = curve.points(), curve.scorer
    columns: dict[str, Sequence[Any]] = {curve.x_name: [x_text(value) for value in curve.x]}
    columns[f"training {scorer}" if curve.rows.in_sample else scorer] = list(points["valid_mean"])
    if curve.n_folds > 1:
        columns["± folds"] = list(points["valid_std"])
    if curve.n_draws > 1:
        spans = zip(points["valid_p10"], points["valid_p90"], strict=True)
        columns["10-90% of draws"] = [_span(low, high) for low, high in spans]
    if curve.lead.shuffles:
        spans = zip(points["chance_p5"], points["chance_p95"], strict=True)
        columns["5-95% by chance"] = [_span(low, high) for low, high in spans]
    if curve.rows.trained and not curve.rows.in_sample:
        columns["train"] = list(points["train_mean"])
    for other, scores in list(curve.scores.items())[1:]:
        columns[other] = list(scores.mean())
    cells = curve.n_folds * curve.n_draws
    if (points["cells"] < cells).any():
        columns["cells scored"] = [f"{count} of {cells}" for count in points["cells"]]
    spread = np.linspace(0, len(curve.x) - 1, min(len(curve.x), MOST_TABLE_ROWS)).round()
    marked = [at for at, x in enumerate(curve.x) if x == selected]
    shown = sorted({*spread.astype(int), curve.lead.best_point(), *marked})
    return TextTable.of(
        list(columns), [[column[at] for column in columns.values()] for at in shown]
    )


def _span(low: float, high: float) -> str:
    return f"{cell_text(low)} to {cell_text(high)}"


def _fold_table(curve: Curve) -> TextTable:
    scores, in_sample = curve.scores.values(), curve.rows.in_sample
    columns: dict[str, Sequence[Any]] = {"scorer": list(curve.scores)}
    columns["training score" if in_sample else "mean"] = [each.mean()[0] for each in scores]
    if curve.n_folds > 1:
        columns["± folds"] = [each.std()[0] for each in scores]
    if not in_sample:
        columns["train"] = [each.mean("train")[0] for each in scores]
    columns["baseline"] = [each.baseline for each in scores]
    names = curve.rows.fold_names if 1 < curve.n_folds <= MOST_FOLDS_NAMED else ()
    columns |= {f"on {n}": [each.by_fold()[0, at] for each in scores] for at, n in enumerate(names)}
    return TextTable.of(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])
