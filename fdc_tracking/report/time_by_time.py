"""The answer and the heat map of a model that is trained at one time and tested at every time."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import TwoSlopeNorm
from numpy.typing import NDArray

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.intervals import LEVEL
from fdc_tracking.analysis.pooling import MeanCurve
from fdc_tracking.analysis.significance import (
    FEWEST_SHUFFLES,
    ChanceLevel,
    count_of_shuffles,
    p_value,
    points_above_chance,
    score_to_beat,
)
from fdc_tracking.compute.sweeps.time_by_time import BEST_CELL, BEST_ROW, MATRIX
from fdc_tracking.curve import Curve, FloatArray
from fdc_tracking.curve.formatting import format_score, time_text
from fdc_tracking.plots.figures import Panel, finish
from fdc_tracking.plots.frame import BLACK, GREY, PALE, finite, score_label
from fdc_tracking.plots.style import Entry, Look, literal, set_labels, wrapped
from fdc_tracking.report.reporters import MOST_STRETCHES_NAMED, TimeReporter
from fdc_tracking.wording import listed

Mask = NDArray[np.bool_]
TIMES = ["train_time", "test_time"]


class TimeByTimeReporter(TimeReporter):
    """For a model at each time that is tested at every time."""

    @cached_property
    def clear(self) -> Mask | None:
        """Which cells beat the shuffles' best ones; None where shuffles cannot decide."""
        curve, scores = self.curve, self.curve.primary
        shuffles, chance = scores.shuffles, _chance_level(curve)
        has_p = p_value(curve, scores.best_point()) is not None
        if not (shuffles and has_p) or count_of_shuffles(curve) < FEWEST_SHUFFLES:
            return None
        best = _own(curve, curve.shuffled_tables, BEST_CELL)["score"].to_numpy()

        def is_clear(score: float) -> bool:
            cells = np.full_like(scores.valid[:1], score)
            unshifted = (score,) if shuffles.unshifted else ()
            null = replace(shuffles, scores=best[None], unshifted=unshifted)
            cell = {curve.scorer: replace(scores, valid=cells, shuffles=null)}
            return (p_value(replace(curve, x=curve.x[:1], scores=cell), 0) or 1) <= LEVEL

        # A shift test holds the shifts against the real scores on the rows that they use.
        tested = _matrix(curve, curve.shuffled_tables if shuffles.unshifted else curve.tables)
        levels = [*np.unique(tested[np.isfinite(tested)]), np.inf]
        least = levels[bisect_left(levels, True, hi=len(levels) - 1, key=is_clear)]
        is_above = True if chance is None else _matrix(curve, curve.tables) > chance
        # A model of noise has random weights, which a strong signal elsewhere can carry far.
        has_learnt = np.isin(np.array(curve.x), np.array(points_above_chance(curve)))
        return np.asarray((tested >= least) & is_above & has_learnt[:, None])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {}

    def answer_tables(self, answer: Answer) -> dict[str, pd.DataFrame]:
        table = _own(self.curve, self.curve.tables, MATRIX)
        for name in list(self.curve.scores)[1:]:
            other = _own(self.curve.for_scorer(name), self.curve.tables, MATRIX)
            table = table.assign(**{f"{name}/score": other["score"]})
        return {MATRIX: table}

    def _lasting(self, answer: Answer) -> Iterator[str]:
        """Yield for how long the best time's decoder works."""
        if not answer.beats_chance or len(self.curve.x) < 2 or (works := self._works()) is None:
            return
        curve, x, best = self.curve, self.curve.x, self.curve.primary.best_point()
        works[best] = True
        stretch = np.cumsum(~works)
        near = works & (stretch == stretch[best])
        first, last = np.array(x)[near][[0, -1]].tolist()
        starts = "in windows that start " if curve.axis.width else ""
        own, others = (self.stretches(list(compress(x, at))) for at in (near, works & ~near))
        elsewhere = listed(others, MOST_STRETCHES_NAMED)
        if last > first:
            said = f"keeps working for {time_text(curve, last - first)}, {starts}{own[0]}"
            said += f", and works again {elsewhere}" if others else ""
        elif others:
            said = f"is not shown to work just before or after, but works {starts}{elsewhere}"
        else:
            said = "is not shown to work at any other time"
        yield f"The decoder of the best time {said}."

    def _works(self) -> Mask | None:
        """Return at which times the best time's model beats chance, if that can be told."""
        curve, scores = self.curve, self.curve.primary
        if self.clear is not None:
            return np.array(self.clear[scores.best_point()])
        if scores.is_recall:  # whose false alarms are known only where it was trained
            return None
        row = np.array(_own(curve, curve.tables, BEST_ROW)["score"]).reshape(scores.valid.shape)
        tested = replace(curve, scores={curve.scorer: replace(scores, valid=row, shuffles=None)})
        return np.isin(np.array(curve.x), np.array(points_above_chance(tested)))

    def notes(self, answer: Answer) -> Iterator[str]:
        yield from self._lasting(answer)
        yield from super().notes(answer)
        if self.clear is not None:
            count, total = int(self.clear.sum()), self.clear.size
            verb = "beats chance, and is" if count == 1 else "beat chance, and are"
            yield (
                f"Of the {total:,} pairs of times, {count:,} {verb} outlined. That allows for the "
                "best of them all."
            )
        elif self.curve.primary.shuffles:
            yield "No cell is outlined, since these shuffles cannot decide which beat chance."

    def method(self, *, exact: bool) -> str:
        said = f"{super().method(exact=exact)} Each was also tested at every other time."
        if self.curve.primary.shuffles:
            said += " Pairs of times were tested against the best pair of each repeat for chance."
        return said

    def panel(self, answer: Answer) -> Panel:
        curve = self.curve
        clear = self.clear if answer.beats_chance else None
        return _heat_map(curve, _own(curve, curve.tables, MATRIX), _chance_level(curve), clear)

    def pool_panel(self, pool: MeanCurve) -> Panel | None:
        if not (tables := self.pool_tables(pool)):
            return None
        levels = np.array([_chance_level(curve) for curve in pool.curves.values()], dtype=float)
        chance = None if np.isnan(levels).any() else float(levels.mean())
        return _heat_map(self.curve, tables[MATRIX], chance, None)

    def pool_tables(self, pool: MeanCurve) -> dict[str, pd.DataFrame]:
        """Return the mean matrix, over the times that all the curves have."""
        if not all(MATRIX in curve.tables for curve in pool.curves.values()):
            return {}
        each = [
            _own(curve, curve.tables, MATRIX).set_index(TIMES) for curve in pool.curves.values()
        ]
        mean = pd.concat(each, axis=1, join="inner").mean(axis=1, skipna=False)
        return {MATRIX: mean.rename("score").sort_index().reset_index()}


def _own(curve: Curve, tables: Mapping[str, pd.DataFrame], name: str) -> pd.DataFrame:
    """Return a table of the curve's scorer, which may have been a further one."""
    return tables.get(f"{name} {curve.scorer}", tables[name])


def _matrix(curve: Curve, tables: Mapping[str, pd.DataFrame]) -> FloatArray:
    return np.asarray(_own(curve, tables, MATRIX)["score"]).reshape(len(curve.x), -1)


def _chance_level(curve: Curve) -> float | None:
    baseline = score_to_beat(curve)
    return None if baseline is None else ChanceLevel.of(curve, baseline).score


def _heat_map(curve: Curve, table: pd.DataFrame, chance: float | None, clear: Mask | None) -> Panel:
    draw = partial(_draw, curve, table, chance, clear)
    return Panel(draw, height=lambda style: style.height * (1.2 if style.has_heading else 1))


def _draw(
    curve: Curve,
    table: pd.DataFrame,
    chance: float | None,
    clear: Mask | None,
    ax: Axes,
    look: Look,
) -> list[Entry]:
    """Draw the matrix with training time upward, in red where it is better than chance."""
    times, metric = table["test_time"].unique().astype(float), curve.metric
    scores = finite(table["score"].to_numpy()).reshape(len(times), -1)
    steps = np.diff(times) if len(times) > 1 else np.ones(1)
    edges = np.r_[times - np.r_[steps[0], steps][: len(times)] / 2, times[-1] + steps[-1] / 2]
    low, middle, high = _colour_range(curve, scores, chance)
    colours = colormaps["RdBu" if metric.is_error else "RdBu_r"].with_extremes(bad=PALE)
    norm = TwoSlopeNorm(metric.shown(middle), *sorted(map(metric.shown, (low, high))))
    cells = ax.pcolormesh(
        edges, edges, metric.shown(scores), cmap=colours, norm=norm, rasterized=True
    )
    label = wrapped(score_label(curve), 30)
    if chance is not None:
        label += f"\nchance {format_score(curve, chance)}"
    if clear is not None and clear.any():
        ax.add_collection(LineCollection(_outline(clear, edges), colors=BLACK, lw=look.style.scale))
        label += "; outlined: beats it"
    if edges[0] <= 0 <= edges[-1]:
        for line in (ax.axhline, ax.axvline):
            line(0, color=GREY, linestyle="--", linewidth=0.8, label="time zero")
    beyond = ("max" if metric.is_error else "min") if np.nanmin(scores) < low else "neither"
    bar = ax.figure.colorbar(cells, cax=ax.inset_axes((1.04, 0, 0.05, 1)), extend=beyond)
    literal(bar.ax.set_ylabel(label))
    finish(bar.ax, look.style)
    bar.ax.grid(visible=False)
    unit = f" ({curve.axis.unit})" if curve.axis.unit else ""
    what = "window's start" if curve.axis.width else "time"
    set_labels(ax, f"Test {what}{unit}", f"Training {what}{unit}")
    ax.set_aspect("equal")
    return []


def _colour_range(curve: Curve, scores: FloatArray, chance: float | None) -> tuple[float, ...]:
    """Return the ends and the middle. A score far below chance must not pale those above it."""
    worst, best = float(np.nanmin(scores)), float(np.nanmax(scores))
    middle = (worst + best) / 2 if chance is None else chance
    gain, loss = best - middle, middle - worst
    reach = max(gain, min(loss, abs(middle) or 1)) or 1.0
    low = max(middle - reach, 0) if worst >= 0 < middle else middle - reach
    ceiling = curve.metric.ceiling
    high = (
        min(middle + reach, ceiling) if ceiling is not None and ceiling > middle else middle + reach
    )
    return low, middle, high


def _outline(clear: Mask, edges: FloatArray) -> list[FloatArray]:
    """Return each side that parts a marked cell from one that is not, as its two ends."""
    sides = []
    for marked, turn in ((clear, 1), (clear.T, -1)):
        for row, edge in np.argwhere(np.diff(marked, prepend=False, append=False)):
            ends = np.array([[edges[edge], edges[row]], [edges[edge], edges[row + 1]]])
            sides.append(ends[:, ::turn])
    return sides
