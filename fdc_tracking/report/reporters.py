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
from fdc_tracking.analysis.sizes import SHARE_OF_GAIN, Profile, final_fall, has_levelled, is_rising
from fdc_tracking.curve import Curve, FloatArray, XValue
from fdc_tracking.curve.formatting import (
    format_goal,
    format_score,
    score_range,
    score_text,
    size_text,
    time_text,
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

    def headlines(self, answer: Answer) -> Iterator[str]:
        """Yield the score of a point that was asked for, and then the finding."""
        finding, point = self.finding(answer), answer.selected_point
        if point is not None and (finding or answer.selected_x != answer.best_x):
            yield f"The score{self.place(answer.selected_x)} is {self.with_interval(point)}."
        yield finding or self.best_sentence(answer.goal)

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

    def places(self, points: Sequence[XValue]) -> str:
        """Return several points likewise."""
        return ",".join(map(self.place, points))

    def place_of_mean(self, x: XValue) -> str:
        """Return the point at which a pool's mean is taken, likewise."""
        return f"{self.place(x)}, where it is best"

    def method(self, *, exact: bool) -> str:
        """Return the sweep in a paper's words; unless ``exact``, without its own sizes."""
        values = listed(list(map(x_text, self.curve.x)), MOST_NAMED, "more values")
        return f"We repeated this with the setting {self.curve.x_name} at {values}."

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

    def figure(self, score: float, *apart_from: float | None) -> str:
        """Return a score with the digits that the interval of the most alike point supports."""
        with np.errstate(invalid="ignore"):
            distances = np.nan_to_num(np.abs(self.curve.primary.mean() - score), nan=np.inf)
        margin = self._margins[distances.argmin()]
        return format_score(self.curve, score, *apart_from, margin=margin)

    def against(self, goal: float | None, score: float) -> float | None:
        """Return the goal, unless the score reaches it and still does when it is rounded."""
        rounded = self.curve.metric.shown(float(self.figure(score)))
        return None if goal is None or min(score, rounded) >= goal else goal

    def score_at(self, point: int, *apart_from: float | None, interval: str = "") -> str:
        """Return a point's score under its name, with any false alarms that it came at."""
        curve = self.curve
        text = score_text(curve, self.figure(curve.primary.mean()[point], *apart_from), interval)
        return with_false_alarms_at(curve, text, curve.x[point])

    def with_interval(self, point: int, goal: float | None = None) -> str:
        """Return a point's score with its interval beside it."""
        curve, interval, score = self.curve, "", self.curve.primary.mean()[point]
        if ends := score_range(curve, score, self._margins[point]):
            interval = f" (90% interval on new trials: {ends})"
        elif curve.has_one_fold and not curve.rows.in_sample:
            interval = " (one split gives no interval)"
        return self.score_at(point, self.against(goal, score), interval=interval)

    def best_text(self, *apart_from: float | None) -> str:
        """Return the best score and its place, such as "accuracy 0.95 at C=0.1"."""
        point = self.curve.primary.best_point()
        return self.score_at(point, *apart_from) + self.place(self.curve.x[point])

    def best_sentence(self, goal: float | None) -> str:
        point = self.curve.primary.best_point()
        score, place = self.with_interval(point, goal), self.place(self.curve.x[point])
        return f"The best score is {score}{place}."

    def goal_text(self, answer: Answer, x: XValue = None) -> str:
        """Return "the goal of accuracy 0.8", with the false alarms at ``x`` where that is given."""
        assert answer.goal is not None
        curve, kind, goal = self.curve, "goal", format_goal(self.curve, answer.goal)
        if answer.goal_is_default:
            kind = "default goal"
            planned = (need.goal for need in answer.planning)
            goal = self.figure(answer.goal, answer.best_score, answer.baseline_score, *planned)
        text = f"the {kind} of {score_text(curve, goal)}"
        return text if x is None else with_false_alarms_at(curve, text, x)

    def default_goal_notes(self, answer: Answer) -> Iterator[str]:
        chance = score_to_beat(self.curve)
        if answer.goal_is_default and answer.goal is not None and chance is not None:
            yield (
                f"No goal was given, so the default is {SHARE_OF_GAIN:.0%} of the way from "
                f"guessing ({format_score(self.curve, chance)}) to the best score "
                f"({self.best_text(answer.goal)})."
            )

    def against_chance(self) -> str:
        """Return the best score against the chance level that it does not clearly beat."""
        curve = self.curve
        chance = ChanceLevel.of(curve, score_to_beat(curve) or 0.0)
        source = (
            chance.source if curve.rows.trained else chance.source.removesuffix(" of each fold")
        )
        level = self.figure(chance.score, curve.primary.mean()[curve.primary.best_point()])
        return f"{self.best_text(chance.score)}, against {level} for {source}."

    @cached_property
    def _margins(self) -> FloatArray:
        return HalfWidths.on_new_trials(self.curve).interval

    def _goal_notes(self, answer: Answer) -> Iterator[str]:
        if answer.goal is not None:
            subject = "The best score" if self.curve.axis.is_swept else "That"
            verb = "reaches" if answer.goal_reached else "falls short of"
            goal, x = self.goal_text(answer), answer.best_x
            yield with_false_alarms_at(self.curve, f"{subject} {verb} {goal}", x) + "."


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

    def best_sentence(self, goal: float | None) -> str:
        return f"The model scores {self.with_interval(0, goal)}."


class CountReporter(Reporter):
    """For a number of features, or of anything else that more of should help."""

    def notes(self, answer: Answer) -> Iterator[str]:
        yield from self._goal_notes(answer)
        curve, mean = self.curve, self.curve.primary.mean()
        if len(scored := np.flatnonzero(curve.primary.complete())) >= 3:
            before, last = scored[-2:]
            first, second = (
                with_false_alarms_at(curve, self.figure(mean[at], mean[other]), curve.x[at])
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

    def _trend(self, answer: Answer, profile: Profile, size: str) -> str:
        """Return whether more would help, and the score at the largest ``size``."""
        curve, largest = self.curve, int(profile.sizes[-1])
        trend = "error is still falling" if curve.metric.is_error else "score is still rising"
        if final_fall(profile, score_to_beat(curve)):
            trend = "score has not levelled off"
        elif has_levelled(curve, profile):
            trend = "score has levelled off"
        elif not is_rising(curve, profile):
            trend = "score is not shown to improve further"
        score = self.with_interval(curve.x.index(largest), answer.goal)
        return f"The {trend}: {size} {'gives' if largest == 1 else 'give'} {score}."

    def _sizes(self, exact: bool) -> str:
        x = self.curve.x
        return f" at {len(x)} sizes from {x[0]} to {x[-1]}" if exact and len(x) > 1 else ""


class LearningReporter(CountReporter):
    """For a number of training rows."""

    def finding(self, answer: Answer) -> str | None:
        profile = Profile.of(self.curve)
        if len(profile.sizes) < 2 or profile.sizes[-2] < profile.sizes[-1] / 2:
            return None
        if answer.goal is not None and (needed := profile.needed(answer.goal)):
            size, goal = size_text(self.curve, needed), self.goal_text(answer, needed)
            return f"On average, {size} reach {goal}."
        return self._trend(answer, profile, size_text(self.curve, int(profile.sizes[-1])))

    def _goal_notes(self, answer: Answer) -> Iterator[str]:
        if answer.goal_reached and self.finding(answer):
            yield self.best_sentence(answer.goal)
        else:
            yield from super()._goal_notes(answer)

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
        yield from self._goal_notes(answer)
        count = len(self.curve.x)
        if count > 1 and answer.clear_times:
            yield (
                f"The score beats chance{self.places(answer.clear_times)}, allowing for the "
                f"{count} times that were tried."
            )
        if count > 1:
            yield f"The best of {count} scores had some luck, so new trials may do a little worse."

    def places(self, points: Sequence[XValue]) -> str:
        windows = " for windows that start" if self.curve.axis.width else ""
        return f"{windows} {listed(self.stretches(points), MOST_STRETCHES_NAMED)}"

    def place(self, x: XValue) -> str:
        curve, axis = self.curve, self.curve.axis
        if axis.width:
            start = x if axis.unit else f"time {x}"
            return f" from {start} to {time_text(curve, float(str(x)) + axis.width)}"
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
        name = self.table["name"].iloc[0]
        alone = self.with_interval(self.curve.x.index(f"only {name}"))
        return f"Alone, {name} scores best: {alone}."

    def notes(self, answer: Answer) -> Iterator[str]:
        curve, table, every = self.curve, self.table, self.curve.primary.mean()[-1]
        missed = table.iloc[int(np.argmax(table["loss"].fillna(0)))]
        whole = self.score_at(-1, missed["without"])
        said = f"With all {size_text(curve, len(table))} the score is {whole}."
        if missed["loss"] > 0:
            score = self.score_at(curve.x.index(f"without {missed['name']}"), every)
            change = "error rises" if curve.metric.is_error else "score falls"
            said += f" Without {missed['name']} the {change} most, to {score}."
        yield said
        yield from self._goal_notes(answer)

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
        if x == self.curve.axis.reference_x:
            return f" with all {self.curve.axis.noun}"
        return f" {x}" if str(x).startswith("without ") else f" with {x}"

    def place_of_mean(self, x: XValue) -> str:
        return self.place(x)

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
