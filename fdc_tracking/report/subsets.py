"""The reporter of subsets of features: how many are needed, which, and what more would buy."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.answer import answer as answer_of
from fdc_tracking.analysis.significance import score_to_beat, shows_signal
from fdc_tracking.analysis.sizes import (
    FURTHEST,
    Obstacle,
    Profile,
    deepest_dip,
    final_fall,
    is_rising,
)
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.curve.formatting import (
    false_alarms_at,
    format_goal,
    format_score,
    gain_text,
    percent,
    score_range,
    score_text,
    size_range,
    size_text,
    with_class,
    with_false_alarms,
    with_false_alarms_at,
)
from fdc_tracking.curve.scores import SWAPS
from fdc_tracking.plots.frame import XAxis
from fdc_tracking.report.reporters import CountReporter
from fdc_tracking.report.tables import TextTable, planning_table, sets_table, with_sets
from fdc_tracking.wording import counted, listed

FEWEST_SOUND_DRAWS = 10
MOST_KEPT_NAMED, MOST_OTHERS_NAMED = 20, 8
MOST_SWAPS_NAMED, MOST_PLACES_NAMED = 3, 2
AS_WELL = 0.025  # of the named set's gain over the baseline, which a swap may lose
_OBSTACLES = {
    Obstacle.NO_CEILING: "{scorer} has no known ceiling.",
    Obstacle.COLLAPSE: (
        "an unregularised model collapses once its columns pass half its training rows. Use "
        "shrinkage (for LDA, solver=lsqr and shrinkage=auto) or ridge."
    ),
    Obstacle.FAILED_FITS: "fits fail at the largest size.",
    Obstacle.FALLS: "the curve falls.",
    Obstacle.FEW_SIZES: "too few sizes lie above half of the {noun}. Use sweep.sizes=auto.",
    Obstacle.PERFECT: "the score is already perfect.",
    Obstacle.FALLS_AT_THE_END: "the curve falls over its largest sizes.",
}


class SubsetReporter(CountReporter):
    """For random or chosen subsets of the features, with or without retraining."""

    def __init__(self, curve: Curve) -> None:
        super().__init__(curve)
        assert curve.subsets is not None
        self.subsets, self.noun = curve.subsets, curve.axis.noun

    def tables(self) -> dict[str, pd.DataFrame]:
        # A choosing sweep's table holds its rankings, which ranking.csv gives by name.
        return {} if self.subsets.are_chosen else super().tables()

    def further_scores(self, name: str) -> pd.DataFrame | None:
        """Return the primary scorer's part of a table that followed up on the curve."""
        table = self.curve.tables.get(name)
        if table is None or "scorer" not in table:
            return None
        return table[table["scorer"] == self.curve.scorer].drop(columns="scorer")

    def finding(self, answer: Answer) -> str | None:
        assert answer.profile is not None
        if answer.needed is not None:
            return self._reached(answer)
        if answer.goal is not None:
            goal = format_goal(self.curve, answer.goal)
            return (
                f"The goal of {goal} is not reached: the best score is "
                f"{self.best_text(answer.goal)}."
            )
        return self._not_levelled(answer, answer.profile) if answer.levelled is False else None

    def notes(self, answer: Answer) -> Iterator[str]:
        assert answer.profile is not None
        curve, subsets = self.curve, self.subsets
        if answer.needed is not None:
            yield from self._need_notes(answer, answer.profile)
        yield from self._falls(answer.profile)
        yield from self._forecast_notes(answer, answer.profile)
        if answer.goal is None and answer.levelled is not False:
            has_none = curve.primary.baseline is None
            why = "there is no baseline" if has_none else "a dummy is already perfect"
            yield f"A goal is needed to say how many {self.noun} suffice, since {why}. Set goal."
        if not subsets.are_chosen and curve.n_draws < FEWEST_SOUND_DRAWS:
            yield f"With {counted(curve.n_draws, 'draws')} the answer is rough. Use 20 or more."
        if subsets.are_chosen and answer.best_x == subsets.depth != len(subsets.unit_names):
            yield (
                f"The best set is the largest that was tried, so more than {curve.x[-1]} may score "
                "better. Raise sweep.max_size to see."
            )

    def naming(self, answer: Answer) -> Iterator[str]:
        """Yield the set in the data's order, in which a model takes a bare array."""
        if not self.subsets.are_chosen:
            return
        if not answer.selected:
            yield f"No set of {self.noun} is recommended."
            return
        size, rest = len(answer.selected), "more in ranking.csv"
        steps = int(str(answer.selected_x))
        table = self.subsets.consensus(steps)
        names = listed(self._with_votes(table[table["keep"]].sort_index()), MOST_KEPT_NAMED, rest)
        sentence = f"Keep all {size} {self.noun}." if size == len(table) > 1 else f"Keep {names}."
        if answer.selected_cost is not None:
            costing = "It costs" if size == 1 else "Together they cost"
            sentence += f" {costing} {answer.selected_cost:.10g}."
        yield sentence
        if others := self._with_votes(table[~table["keep"] & (table["folds_kept"] > 0)]):
            yield f"Some folds chose other {self.noun}: {listed(others, MOST_OTHERS_NAMED, rest)}."
        if (swaps := self._swaps(answer)) is not None:
            yield self._swaps_sentence(swaps)

    def _swaps(self, answer: Answer) -> pd.DataFrame | None:
        """Return the scored swaps in the named set, the best first, and which do as well."""
        table = self.further_scores(SWAPS)
        if table is None or not answer.selected or table["size"].iloc[0] != answer.selected_x:
            return None
        own, swaps = table["score"].iloc[0], table.iloc[1:].drop(columns="size").dropna()
        if swaps.empty or np.isnan(own):
            return None
        baseline = score_to_beat(self.curve)
        least = own - AS_WELL * abs(own - (0 if baseline is None else baseline))
        if answer.goal is not None and not answer.goal_is_default and own >= answer.goal:
            least = max(least, answer.goal)
        swaps = swaps.assign(loss=own - swaps["score"], as_well=swaps["score"] >= least)
        return swaps.sort_values("score", ascending=False, kind="stable")

    def _swaps_sentence(self, swaps: pd.DataFrame) -> str:
        curve, best = self.curve, swaps.iloc[0]

        def places(rows: pd.DataFrame) -> str:
            return " or ".join(
                f"{row['in_place_of']} ({with_false_alarms(curve, score, row.get('false_alarms'))})"
                for row in rows.head(MOST_PLACES_NAMED).to_dict("records")
                for score in [format_score(curve, row["score"], digits=3)]
            )

        own = score_text(curve, format_score(curve, best["score"] + best["loss"], digits=3))
        claims = []
        for name, rows in swaps.groupby("name", sort=False):
            if good := places(rows[rows["as_well"]]):
                bad = places(rows[~rows["as_well"]])
                claims.append(f"{name} in place of {good}" + (f", but not of {bad}" if bad else ""))
        if not claims:
            return (
                f"No swap that was scored does as well as the named set's {own} on the same "
                f"folds. The best is {best['name']} in place of {places(swaps.head(1))}."
            )
        named = listed(claims, MOST_SWAPS_NAMED, "more in swaps.csv", separator="; ")
        return f"On the same folds the named set has {own}, and others would do as well: {named}."

    def method(self, *, exact: bool) -> str:
        subsets, noun, sizes = self.subsets, self.noun, self._sizes(exact)
        if subsets.are_chosen:
            text = (
                f"Within each fold's training rows we chose {noun} by {subsets.chosen_by}, and "
                f"scored the sets on its test rows{sizes}."
            )
            if subsets.dropped_at is not None:
                text += " After each step we dropped those that it had made useless."
            if subsets.overall is not None and shows_signal(self.curve) is not False:
                text += " The named set was chosen in the same way on all rows."
            return text
        drawn = counted(self.curve.n_draws, "nested random subsets", commas=False)
        drawn += f" of the {noun}{sizes}"
        if subsets.retrained:
            return f"We refitted the model on {drawn}, and averaged the scores."
        fill = "their training mean" if self.curve.rows.trained else "a fixed value"
        return (
            f"Without refitting, we kept {drawn}, and set the rest to {subsets.failed_as or fill}."
        )

    def x_axis(self, curves: Sequence[Curve]) -> XAxis:
        axis = super().x_axis(curves)
        are_steps = any(each.subsets and each.subsets.dropped_at is not None for each in curves)
        return replace(axis, label=f"{axis.label} added") if are_steps else axis

    def place(self, x: XValue) -> str:
        return super().place(x) if self._kept(x) == x else f" after {x} steps"

    def overview(self, answer: Answer) -> TextTable:
        table, sets = super().overview(answer), self._sets(answer)
        return table if sets is None else with_sets(table, sets)

    def answer_tables(self, answer: Answer) -> dict[str, pd.DataFrame]:
        tables = {"planning": planning_table(answer.planning)}
        if self.subsets.are_chosen:
            ranking = self.subsets.consensus(int(str(answer.selected_x or answer.best_x)))
            tables["ranking"] = ranking.assign(keep=ranking["keep"] & bool(answer.selected))
        if (sets := self._sets(answer)) is not None:
            names = {key: sets[key].str.join(", ") for key in ("adds", "drops") if key in sets}
            tables["sets"] = sets.assign(**names)
        if (swaps := self._swaps(answer)) is not None:
            tables[SWAPS] = swaps
        return tables

    def selected_sentence(self, point: int) -> str:
        size = self.curve.x[point]
        verb = "scores" if self._kept(size) == 1 else "score"
        return f"{self._some(size)} {verb} {self._score_at(point)}{self._ending(point)}"

    def _sets(self, answer: Answer) -> pd.DataFrame | None:
        has_sets = answer.selected and self.subsets.overall is not None
        return sets_table(self.curve, self.subsets) if has_sets else None

    def _kept(self, size: XValue) -> XValue:
        """Return the size of the named set, which is less than its steps if some were dropped."""
        has_drops = self.subsets.dropped_at is not None
        return len(self.subsets.selected(int(str(size)))) if has_drops else size

    def _some(self, size: XValue) -> str:
        """Return a subset as a sentence's subject, such as "7 of 30 features"."""
        subject = f"{self._kept(size)} of {size_text(self.curve, len(self.subsets.unit_names))}"
        if self._kept(size) != size:
            subject += f", left after {size} steps of {self.subsets.chosen_by},"
        elif self.subsets.are_chosen:
            subject += f", chosen by {self.subsets.chosen_by},"
        return subject if self.subsets.retrained else f"Without retraining, {subject}"

    def _with_votes(self, rows: pd.DataFrame) -> list[str]:
        fixed, n_folds = self.subsets.rankings[0, : self.subsets.n_fixed], self.curve.n_folds
        names = []
        for unit, name, votes in rows[["name", "folds_kept"]].itertuples():
            if unit in fixed:
                names.append(f"{name} (fixed)")
            else:
                names.append(f"{name} ({votes} of {n_folds} folds)" if n_folds > 1 else name)
        return names

    def _reached(self, answer: Answer) -> str:
        assert answer.goal is not None
        curve, subsets = self.curve, self.subsets
        goal = format_goal(curve, answer.goal)
        if answer.goal_is_default:
            goal = format_score(curve, answer.goal, curve.primary.baseline, digits=3)
        verb = "reaches" if self._kept(answer.needed) == 1 else "reach"
        claim = f"{self._some(answer.needed)} {verb} {score_text(curve, goal)}"
        claim = with_false_alarms_at(curve, claim, answer.needed)
        if answer.goal_is_default and subsets.are_samples:
            claim = f"The score has levelled off: {claim}"
        if curve.n_draws == 1 and not subsets.are_chosen:
            claim += " in one random draw"
        if answer.needed_low is None:
            return claim + ("; one fold gives no interval." if curve.has_one_fold else ".")
        sizes = size_range(answer.needed_low, answer.needed_high)
        unit, safe = "" if subsets.dropped_at is None else " steps", answer.needed_safe
        claim += f" (90% interval for these {self.noun} on new trials: {sizes}{unit})"
        return claim + (f"; to be safe, plan on {safe}{unit}." if safe else ".")

    def _need_notes(self, answer: Answer, profile: Profile) -> Iterator[str]:
        if answer.needed_safe is None and not np.isnan(profile.same.safe).all():
            yield "No measured size is safe: none reaches that score nine times in ten."
        if answer.new_needed_low is not None:
            sizes = size_range(answer.new_needed_low, answer.new_needed_high)
            safe = answer.new_needed_safe
            advice = f"to be safe, plan on {safe}" if safe else "no measured size is safe"
            yield f"With new {self.noun} of the same kind, the interval is {sizes}; {advice}."
        if answer.needed == profile.sizes[0] > 1 and not self.subsets.n_fixed:
            yield f"Fewer may do: {answer.needed} is the smallest size that was measured."

    def _not_levelled(self, answer: Answer, profile: Profile) -> str:
        curve, ahead = self.curve, answer.forecast
        largest, top = int(profile.sizes[-1]), profile.mean[-1]
        half = largest // 2
        at_half = float(np.interp(half, profile.sizes, profile.mean))
        size = size_text(curve, largest)
        if largest == len(self.subsets.unit_names) > 1:
            size = f"all {size}"
        facts = f"{score_text(curve, format_score(curve, top, at_half))} with {size}"
        if (share := false_alarms_at(curve, largest)) is not None:
            facts += f", at {percent(share)} false alarms"
        if ends := score_range(curve, top, profile.same.interval[-1]):
            facts += f" (90% interval on new trials: {ends})"
        elif curve.has_one_fold:
            facts += " (one fold gives no interval)"
        if half < profile.sizes[0]:
            return f"Too few sizes were measured to tell whether the score levels off: {facts}."
        facts += f" and {format_score(curve, at_half, top)} with {half}"
        if ahead:
            verb = "take off" if curve.metric.is_error else "add"
            facts += f"; {ahead.size} would {verb} {gain_text(ahead.gain, ahead.gain_interval)}"
        rising = "error is still falling" if curve.metric.is_error else "score is still rising"
        if final_fall(profile, score_to_beat(curve)):
            rising = "score has not levelled off"
        elif not is_rising(curve, profile):
            rising = "score is not shown to improve further"
        return f"The {rising}: {facts}."

    def _falls(self, profile: Profile) -> Iterator[str]:
        def at(point: int, other: int) -> str:
            score = format_score(curve, profile.mean[point], profile.mean[other])
            size = int(profile.sizes[point])
            return with_false_alarms_at(curve, score, size) + self.place(size)

        curve, baseline = self.curve, score_to_beat(self.curve)
        dips, ends = "curve dips", "curve peaks and falls"
        if curve.metric.is_error:
            dips, ends = "error rises", "error passes its lowest and rises again"
        if dip := deepest_dip(profile, baseline):
            start = with_class(curve, at(*dip))
            yield f"The {dips} from {start} to {at(*dip[::-1])}, and then recovers."
        if fall := final_fall(profile, baseline):
            yield f"The {ends}: from {with_class(curve, at(*fall))} to {at(*fall[::-1])}."

    def _forecast_notes(self, answer: Answer, profile: Profile) -> Iterator[str]:
        curve, noun, ahead = self.curve, self.noun, answer.forecast
        if ahead:
            score = score_text(curve, format_score(curve, ahead.score))
            gain = gain_text(ahead.gain, ahead.gain_interval, f"90% interval for new {noun}: ")
            gain = f", a {'fall' if curve.metric.is_error else 'gain'} of {gain}"
            yield f"Forecast: {ahead.size} {noun} would give {score}{gain}."
        if answer.obstacle:
            why = _OBSTACLES[answer.obstacle].format(scorer=curve.metric.label, noun=noun)
            yield f"The goal is out of sight: {why}" if ahead else f"No forecast: {why}"
        elif answer.forecast_needed is not None:
            yield f"About {answer.forecast_needed} {noun} would reach the goal."
        elif ahead and answer.goal is not None and answer.needed is None:
            furthest = f"{FURTHEST * profile.sizes[-1]:.0f} {noun}"
            yield f"The goal is out of sight: even {furthest} would not reach it."


def choice_counts(curves: Iterable[Curve], goal: float | None) -> pd.DataFrame | None:
    """Return how many of the curves' named sets hold each unit, and how many could have."""
    chosen, offered = Counter[str](), Counter[str]()
    for curve in curves:
        if curve.subsets and curve.subsets.are_chosen:
            chosen.update(answer_of(curve, goal).selected)
            offered.update(curve.subsets.unit_names)
    rows = [(name, chosen[name], count) for name, count in offered.items()]
    table = pd.DataFrame(rows, columns=["name", "chosen", "offered"])
    return table.sort_values("chosen", ascending=False, kind="stable") if chosen else None
