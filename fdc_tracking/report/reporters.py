"""A reporter for each kind of axis: what summarises, describes and draws its curves."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fdc_tracking.analysis.answer import Answer, each_table
from fdc_tracking.analysis.intervals import HalfWidths
from fdc_tracking.analysis.pooling import MeanCurve
from fdc_tracking.analysis.significance import ChanceLevel, points_above_chance, score_to_beat
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.curve.formatting import (
    format_goal,
    format_score,
    score_range,
    score_text,
    size_text,
    time_text,
    with_class,
    with_false_alarms_at,
    x_text,
)
from fdc_tracking.plots.curves import MOST_FEATURES_SHOWN, draw_curve, draw_each, draw_folds
from fdc_tracking.plots.figures import Panel, height_for
from fdc_tracking.plots.frame import XAxis
from fdc_tracking.report.report import Section
from fdc_tracking.report.tables import TextTable, curve_overview, each_overview, fold_overview
from fdc_tracking.wording import counted, listed

MOST_NAMED = 8
MOST_STRETCHES_NAMED = 5
# The largest x over the smallest, from which a geometric grid gets a log axis. Diminishing
# returns read best on a linear one, so counts keep it for longer.
LOG_SPAN_OF_PARAMETERS, LOG_SPAN_OF_COUNTS = 15, 500


class Reporter:
    """Summarises, describes and draws a curve over a parameter.

    To add to the report of your own sweep, subclass it and name it as the ``reporter`` of the
    sweep's :class:`Axis`. Override ``tables`` and ``figures``, and perhaps ``notes``.

    Parameters
    ----------
    curve : Curve
        It is kept as ``self.curve``.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Reporter, Validation, compute_curve, load_dataset
    >>> class Spread(Reporter):
    ...     def tables(self):
    ...         return {"spread": self.curve.points()[["x", "valid_std"]]}
    >>> sweep = Validation("var_smoothing", [0.1, 1])
    >>> curve = compute_curve(GaussianNB(), load_dataset("iris"), sweep=sweep)
    >>> Spread(curve).tables()["spread"].shape
    (2, 2)
    """

    def __init__(self, curve: Curve) -> None:
        self.curve = curve

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the sweep's own tables by name. Each is shown on the page and saved as CSV."""
        shuffled = self.curve.shuffled_tables.items()
        return {**self.curve.tables, **{f"{name} by chance": table for name, table in shuffled}}

    def figures(self) -> dict[str, Callable[[Axes], object]]:
        """Return the sweep's own figures by name, each as a function that draws on axes."""
        return {}

    def summarize(self, answer: Answer) -> Answer:
        """Return the answer with any figures that only this kind of curve has."""
        return answer

    def finding(self, answer: Answer) -> str | None:
        """Return the headline of a curve with signal, if it is to say more than the best point."""
        return None

    def notes(self, answer: Answer) -> Iterator[str]:
        """Yield the sentences that follow the headline of a curve with signal."""
        yield from self._goal_notes(answer)
        curve, x = self.curve, self.curve.numeric_x
        mean, best = curve.primary.mean(), curve.primary.best_point()
        if x is None or curve.primary.complete().sum() < 3:
            return
        if x[best] in (x.min(), x.max()) and np.sum(mean == mean[best]) == 1:
            name = curve.x_name
            yield f"The best {name} is at the edge of the grid; a better one may lie beyond."

    def naming(self, answer: Answer) -> Iterator[str]:
        """Yield the sentences that say which features."""
        yield from ()

    def place(self, x: XValue) -> str:
        """Return a point in words that follow a score, such as " at C=0.1"."""
        return f" at {self.curve.x_name}={x_text(x)}"

    def place_of_mean(self, x: XValue) -> str:
        """Return the point at which a pool's mean is taken, likewise."""
        return f"{self.place(x)}, where it is best"

    def method(self, *, exact: bool) -> str:
        """Return the sweep in a paper's words; unless ``exact``, without its own sizes."""
        values = listed(list(map(x_text, self.curve.x)), MOST_NAMED, "more values")
        return f"We repeated this with {self.curve.x_name} at {values}."

    def overview(self, answer: Answer) -> TextTable:
        """Return the short table of scores."""
        return curve_overview(self.curve, answer.selected_x)

    def answer_tables(self, answer: Answer) -> dict[str, pd.DataFrame]:
        """Return the tables behind the answer, by the stem of their files."""
        return {}

    def sections(self) -> Iterator[Section]:
        """Yield the page's sections on those tables."""
        yield from ()

    def x_axis(self, curves: Sequence[Curve]) -> XAxis:
        """Return the axis of a chart that these curves share."""
        return XAxis.of(curves, self.curve.x_name, LOG_SPAN_OF_PARAMETERS)

    def panel(self, answer: Answer) -> Panel:
        """Return the chart of the curve and its answer."""
        axis = self.x_axis([self.curve])
        return Panel(lambda ax, look: draw_curve(ax, answer, axis, self.place, look))

    def pool_panel(self, pool: MeanCurve) -> Panel | None:
        """Return the chart of a pool of such curves, if it is not that of their mean curve."""
        return None

    def pool_tables(self, pool: MeanCurve) -> dict[str, pd.DataFrame]:
        """Return a pool's further tables, by the stem of their files."""
        return {}

    def best_text(self, *apart_from: float) -> str:
        """Return the best score and its place, such as "accuracy 0.951 at C=0.1"."""
        point = self.curve.primary.best_point()
        return self._score_at(point, *apart_from) + self.place(self.curve.x[point])

    def best_sentence(self) -> str:
        return (
            f"The best score is {self.best_text()}{self._ending(self.curve.primary.best_point())}"
        )

    def selected_sentence(self, point: int) -> str:
        place = self.place(self.curve.x[point])
        return f"The score{place} is {self._score_at(point)}{self._ending(point)}"

    def procedure_sentence(self, point: int) -> str:
        return f"A set chosen this way scores {self._score_at(point)}{self._ending(point)}"

    def against_chance(self) -> str:
        """Return the best score against the chance level that it does not clearly beat."""
        curve = self.curve
        chance = ChanceLevel.of(curve, score_to_beat(curve) or 0.0)
        source = (
            chance.source if curve.rows.trained else chance.source.removesuffix(" of each fold")
        )
        level = format_score(curve, chance.score, digits=3)
        return f"{self.best_text(chance.score)}, against {level} for {source}."

    def _score_at(self, point: int, *apart_from: float) -> str:
        score = self.curve.primary.mean()[point]
        text = score_text(self.curve, format_score(self.curve, score, *apart_from, digits=3))
        return with_false_alarms_at(self.curve, text, self.curve.x[point])

    def _ending(self, point: int) -> str:
        curve = self.curve
        if curve.rows.in_sample:
            return "."
        if curve.n_folds == 1:
            return " on one split, which gives no interval."
        width = HalfWidths.on_new_trials(curve).interval[point]
        ends = score_range(curve, curve.primary.mean()[point], width)
        return f" (90% interval on new trials: {ends})." if ends else "."

    def _goal_notes(self, answer: Answer) -> Iterator[str]:
        if answer.goal is not None:
            verb = "reaches" if answer.best_score >= answer.goal else "falls short of"
            goal = with_class(self.curve, format_goal(self.curve, answer.goal))
            yield f"That {verb} the goal of {goal}."


class FoldsReporter(Reporter):
    """For plain cross-validation, which has one point."""

    def place(self, x: XValue) -> str:
        return ""

    def place_of_mean(self, x: XValue) -> str:
        return ""

    def method(self, *, exact: bool) -> str:
        return ""

    def overview(self, answer: Answer) -> TextTable:
        return fold_overview(self.curve)

    def panel(self, answer: Answer) -> Panel:
        return Panel(lambda ax, look: draw_folds(ax, answer, look))

    def best_sentence(self) -> str:
        return f"{self.curve.model.label} scores {self.best_text()}{self._ending(0)}"


class CountReporter(Reporter):
    """For a number of features, or of anything else that more of should help."""

    def notes(self, answer: Answer) -> Iterator[str]:
        yield from self._goal_notes(answer)
        curve, mean = self.curve, self.curve.primary.mean()
        if len(scored := np.flatnonzero(curve.primary.complete())) >= 3:
            before, last = scored[-2:]
            first, second = (
                with_false_alarms_at(curve, format_score(curve, mean[at], mean[other]), curve.x[at])
                for at, other in ((before, last), (last, before))
            )
            yield (
                f"From {curve.x[before]} to {curve.x[last]} {curve.axis.noun}, "
                f"{curve.metric.label} goes from {first} to {second}."
            )

    def place(self, x: XValue) -> str:
        return f" at {size_text(self.curve, x)}"

    def place_of_mean(self, x: XValue) -> str:
        return self.place(x)

    def x_axis(self, curves: Sequence[Curve]) -> XAxis:
        are_outages = all(curve.subsets and not curve.subsets.retrained for curve in curves)
        label = "Number of working" if are_outages else "Number of"
        return XAxis.of(curves, f"{label} {self.curve.axis.noun}", LOG_SPAN_OF_COUNTS)

    def _sizes(self, exact: bool) -> str:
        x = self.curve.x
        return f" at {len(x)} sizes from {x[0]} to {x[-1]}" if exact and len(x) > 1 else ""


class LearningReporter(CountReporter):
    """For a number of training rows."""

    def method(self, *, exact: bool) -> str:
        drawn = counted(self.curve.n_draws, "random subsets", commas=False)
        return f"We refitted the model on {drawn} of the training rows{self._sizes(exact)}."


class TimeReporter(Reporter):
    """For a model at each time."""

    def summarize(self, answer: Answer) -> Answer:
        if not answer.beats_chance:
            return answer
        return replace(answer, clear_times=points_above_chance(self.curve))

    def notes(self, answer: Answer) -> Iterator[str]:
        count = len(self.curve.x)
        if count > 1 and answer.clear_times:
            windows = "for windows that start " if self.curve.axis.width else ""
            stretches = listed(self.stretches(answer.clear_times), MOST_STRETCHES_NAMED)
            yield (
                f"The score beats chance {windows}{stretches}, allowing for the {count} times "
                "that were tried."
            )
        if count > 1:
            yield f"The best of {count} scores had some luck, so new trials may do a little worse."
        yield from self._goal_notes(answer)

    def place(self, x: XValue) -> str:
        curve, axis = self.curve, self.curve.axis
        if axis.width:
            return f" from {x} to {time_text(curve, float(str(x)) + axis.width)}"
        return f" at {time_text(curve, x)}" if axis.unit else f" at time {time_text(curve, x)}"

    def method(self, *, exact: bool) -> str:
        curve, each = self.curve, "time bin,"
        if curve.axis.width:
            each = f"window of {time_text(curve, curve.axis.width)}, with its bins summed,"
        starts = f"from {curve.x[0]} to {time_text(curve, curve.x[-1])}"
        return f"We fitted a separate model to each {each} with starts {starts}."

    def x_axis(self, curves: Sequence[Curve]) -> XAxis:
        axis, widths = self.curve.axis, {curve.axis.width for curve in curves}
        if not any(widths):
            label = f"Time ({axis.unit})" if axis.unit else "Time"
        elif len(widths) == 1:
            label = f"Start of a window of {time_text(self.curve, axis.width)}"
        else:
            label = "Start of a window"
        return XAxis.of(curves, label, math.inf)

    def stretches(self, times: Sequence[XValue]) -> list[str]:
        """Return each unbroken stretch of these times in words."""
        curve, x = self.curve, self.curve.x
        edges = np.flatnonzero(np.diff([False, *(time in times for time in x), False]))
        return [
            f"at {time_text(curve, x[start])}"
            if end - start == 1
            else f"from {x[start]} to {time_text(curve, x[end - 1])}"
            for start, end in edges.reshape(-1, 2)
        ]


class EachReporter(Reporter):
    """For each feature alone, and all without it."""

    @cached_property
    def table(self) -> pd.DataFrame:
        return each_table(self.curve)

    def summarize(self, answer: Answer) -> Answer:
        return replace(answer, each=self.table)

    def finding(self, answer: Answer) -> str:
        curve, table, every = self.curve, self.table, float(self.curve.primary.mean()[-1])
        name, alone = table["name"].iloc[0], float(table["alone"].iloc[0])
        best = score_text(curve, format_score(curve, alone, every, digits=3))
        best = with_false_alarms_at(curve, best, f"only {name}")
        whole, size = format_score(curve, every, alone, digits=3), size_text(curve, len(table))
        sentence = f"Alone, {name} scores best: {best}, against {whole} with all {size}."
        if not (table["loss"] > 0).any():
            return sentence
        missed = table.iloc[int(np.nanargmax(table["loss"]))]
        without = format_score(curve, missed["without"], every, digits=3)
        without = with_false_alarms_at(curve, without, f"without {missed['name']}")
        change = "error rises" if curve.metric.is_error else "score falls"
        return f"{sentence} Without {missed['name']} the {change} most, to {without}."

    def notes(self, answer: Answer) -> Iterator[str]:
        yield from ()

    def naming(self, answer: Answer) -> Iterator[str]:
        if not answer.beats_chance:
            return
        table, by_loss = self.table, self.table.sort_values("loss", ascending=False)
        if telling := list(table["name"][table["informative"]]):
            yield f"Informative alone: {listed(telling, MOST_NAMED, 'more in each.csv')}."
        else:
            yield "None is shown to beat chance alone."
        if needed := list(by_loss["name"][by_loss["irreplaceable"]]):
            yield f"The others cannot replace {listed(needed, MOST_NAMED, 'more in each.csv')}."
        else:
            yield "No single one is clearly missed, though several at once may be."

    def place(self, x: XValue) -> str:
        return f" {x}" if str(x).startswith("without ") else f" with {x}"

    def place_of_mean(self, x: XValue) -> str:
        return f"{self.place(x)} {self.curve.axis.noun}"

    def method(self, *, exact: bool) -> str:
        noun = self.curve.axis.noun
        return f"We refitted the model on each of the {noun} alone, and on all but each."

    def overview(self, answer: Answer) -> TextTable:
        return each_overview(self.curve, self.table)

    def answer_tables(self, answer: Answer) -> dict[str, pd.DataFrame]:
        return {"each": self.table}

    def panel(self, answer: Answer) -> Panel:
        rows = min(len(self.table), MOST_FEATURES_SHOWN)
        return Panel(
            lambda ax, look: draw_each(ax, answer, look), height=partial(height_for, rows, 0.22)
        )
