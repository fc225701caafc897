"""The reporter of subsets of features: how many are needed, which, and what more would buy."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.answer import answer as answer_of
from fdc_tracking.analysis.intervals import least_reaching
from fdc_tracking.analysis.significance import score_to_beat, shows_signal
from fdc_tracking.analysis.sizes import (
    FURTHEST,
    Obstacle,
    Profile,
    deepest_dip,
    final_fall,
)
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.curve.formatting import (
    false_alarms_at,
    format_score,
    gain_text,
    percent,
    score_text,
    size_range,
    size_text,
    with_class,
    with_false_alarms,
    with_false_alarms_at,
)
from fdc_tracking.curve.scores import SWAPS
from fdc_tracking.plots.frame import XAxis
from fdc_tracking.report.caveats import Advice
from fdc_tracking.report.reporters import CountReporter
from fdc_tracking.report.tables import TextTable, planning_table, sets_table, with_sets
from fdc_tracking.wording import capital, counted, listed

FEWEST_SOUND_DRAWS = 10
MOST_KEPT_NAMED, MOST_OTHERS_NAMED, MOST_IN_A_HEADLINE = 20, 8, 6
MOST_SWAPS_NAMED, MOST_PLACES_NAMED = 3, 2
AS_WELL = 0.025  # of the named set's gain over the baseline, which a swap may lose
_OBSTACLES = {
    Obstacle.NO_CEILING: "{scorer} has no known ceiling.",
    Obstacle.COLLAPSE: (
        "an unregularised model collapses once its columns pass half its training rows."
    ),
    Obstacle.FAILED_FITS: "fits fail at the largest size.",
    Obstacle.FALLS: "the curve falls.",
    Obstacle.FEW_SIZES: "too few sizes lie above half of the {noun}.",
    Obstacle.PERFECT: "the score is already perfect.",
    Obstacle.FALLS_AT_THE_END: "the curve falls over its largest sizes.",
}
_CHOICES = {
    "forward selection": (
        "forward selection, adding at each step the one that did best in an inner cross-validation"
    ),
    "elimination": "recursive feature elimination (Guyon et al., 2002)",
}
_WAYS_ROUND = {
    Obstacle.COLLAPSE: "shrinkage (for LDA, solver=lsqr and shrinkage=auto) or ridge",
    Obstacle.FEW_SIZES: "sweep.sizes=auto",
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

    def headlines(self, answer: Answer) -> Iterator[str]:
        """Yield any named set with its score first, and then how it stands to the goal."""
        if not answer.selected or answer.selected_point is None:
            yield from super().headlines(answer)
            return
        some, is_one = self.set_text(answer.selected_x), len(answer.selected) == 1
        score = self.with_interval(answer.selected_point, answer.goal)
        standing = []
        if answer.selected_cost is not None:
            costing = "It costs" if is_one else "Together they cost"
            standing.append(f"{costing} {answer.selected_cost:.10g}.")
        if answer.goal is not None and answer.needed is None:
            goal = capital(self.goal_text(answer))
            yield f"{goal} is not reached: a set of {some} scores {score}."
            is_best = answer.selected_x == answer.best_x
            standing.append("No other size does better." if is_best else self.best_sentence(None))
        else:
            verb = "it scores" if is_one else "they score"
            how = "chosen by"
            if len(answer.selected) != answer.selected_x:
                how = f"left after {answer.selected_x} steps of"
            yield f"Keep {some}: {how} {self.subsets.chosen_by}, {verb} {score}."
            standing += [*self._against_goal(answer), *self.default_goal_notes(answer)]
        if standing:
            yield " ".join(standing)

    def finding(self, answer: Answer) -> str | None:
        assert answer.profile is not None
        if answer.needed is not None:
            return self._reached(answer)
        if answer.goal is not None:
            best = self.best_sentence(answer.goal).removeprefix("The ")
            return f"{capital(self.goal_text(answer))} is not reached: the {best}"
        return self._not_levelled(answer, answer.profile) if answer.levelled is False else None

    def notes(self, answer: Answer) -> Iterator[str]:
        assert answer.profile is not None
        curve, subsets = self.curve, self.subsets
        if answer.needed is not None:
            yield from self._need_notes(answer, answer.profile)
        yield from self._falls(answer.profile)
        ahead, half = [*self._forecast_notes(answer, answer.profile)], [*self._with_half(answer)]
        yield from [*ahead, *half] if answer.forecast else [*half, *ahead]
        if answer.goal is None and answer.levelled is not False:
            has_none = curve.primary.baseline is None
            why = "there is no baseline" if has_none else "guessing is already perfect"
            yield f"A goal is needed to say how many {self.noun} suffice, since {why}."
            yield Advice(f"To learn how many {self.noun} suffice, set goal.")
        if not subsets.are_chosen and curve.n_draws < FEWEST_SOUND_DRAWS:
            yield f"With {counted(curve.n_draws, 'random sets')} of each size the answer is rough."
            yield Advice("For a firmer answer, use 20 or more draws.")
        if subsets.are_chosen and answer.best_x == subsets.depth != len(subsets.unit_names):
            yield (
                f"The best set is the largest that was tried, so more than {curve.x[-1]} may score "
                "better."
            )
            yield Advice("To try larger sets, raise sweep.max_size.")

    def set_text(self, size: XValue, most: int = MOST_IN_A_HEADLINE) -> str:
        """Return the set of a size with its names, such as "2 of the 9 sensors (a and b)"."""
        names, total = self._names(size), len(self.subsets.unit_names)
        some = self._some(len(names))
        return some if len(names) == total > 1 else f"{some} ({listed(names, most)})"

    def measured(self, size: int) -> int:
        """Return the smallest size from this one up that has a score, and so a set."""
        sizes = np.array(self.curve.x)[self.curve.primary.eligible()]
        return int(sizes[sizes >= size].min())

    def naming(self, answer: Answer) -> Iterator[str]:
        """Yield the set in the data's order, in which a model takes a bare array."""
        if not self.subsets.are_chosen:
            return
        if not answer.selected:
            yield f"No set of {self.noun} is recommended."
            return
        table, rest = self.subsets.consensus(int(str(answer.selected_x))), "more in ranking.csv"
        names = listed(self._with_votes(table[table["keep"]].sort_index()), MOST_KEPT_NAMED, rest)
        if table["keep"].all() and len(table) > 1:
            yield f"The set is all {len(table)} {self.noun}."
        elif self.curve.n_folds > 1:
            yield f"The set, with how often each was chosen: {names}."
        else:
            yield f"The set is {names}."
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
        scored = self.further_scores(SWAPS)
        alarms = None if scored is None else scored.iloc[0].get("false_alarms")

        def places(rows: pd.DataFrame) -> str:
            return " or ".join(
                f"{row['in_place_of']} ({with_false_alarms(curve, score, row.get('false_alarms'))})"
                for row in rows.head(MOST_PLACES_NAMED).to_dict("records")
                for score in [self.figure(row["score"])]
            )

        own = score_text(curve, self.figure(best["score"] + best["loss"]))
        own = with_false_alarms(curve, own, alarms)
        opening = (
            "The score above is that of each fold's own set. This very set has "
            f"{own} on those folds, which may flatter it, since all rows helped to choose it."
        )
        claims = []
        for name, rows in swaps.groupby("name", sort=False):
            if good := places(rows[rows["as_well"]]):
                bad = places(rows[~rows["as_well"]])
                claims.append(f"{name} in place of {good}" + (f", but not of {bad}" if bad else ""))
        if not claims:
            return (
                f"{opening} No swap that was scored does as well. The best is {best['name']} in "
                f"place of {places(swaps.head(1))}."
            )
        named = listed(claims, MOST_SWAPS_NAMED, "more in swaps.csv", separator="; ")
        return f"{opening} By that measure, others would do as well: {named}."

    def method(self, *, exact: bool) -> str:
        subsets, noun, sizes = self.subsets, self.noun, self._sizes(exact)
        if subsets.are_chosen:
            how = _CHOICES.get(str(subsets.chosen_by), subsets.chosen_by)
            text = (
                f"Within each fold's training rows we chose {noun} by {how}, and "
                f"scored the sets on its test rows{sizes}."
            )
            if subsets.costs:
                text += " A gain counted per unit of cost."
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

    def _sets(self, answer: Answer) -> pd.DataFrame | None:
        has_sets = answer.selected and self.subsets.overall is not None
        return sets_table(self.curve, self.subsets) if has_sets else None

    def _kept(self, size: XValue) -> XValue:
        """Return the size of the named set, which is less than its steps if some were dropped."""
        has_drops = self.subsets.dropped_at is not None
        return len(self.subsets.selected(int(str(size)))) if has_drops else size

    def _some(self, count: int | None) -> str:
        total = len(self.subsets.unit_names)
        share = "all" if count == total > 1 else f"{count} of the"
        return f"{share} {size_text(self.curve, total)}"

    def _names(self, size: XValue) -> list[str]:
        units = sorted(self.subsets.selected(int(str(size))))
        return [self.subsets.unit_names[unit] for unit in units]

    def _other_set(self, size: int, answer: Answer) -> str:
        """Return the set of another size, by what it adds to the named one if it holds that."""
        names, total = self._names(size), len(self.subsets.unit_names)
        if not set(answer.selected) < set(names) or len(names) == total:
            return self.set_text(size, MOST_KEPT_NAMED)
        added = [name for name in names if name not in answer.selected]
        more = listed(added, MOST_KEPT_NAMED, "more in sets.csv")
        return f"{size_text(self.curve, len(names))} (the named set with {more})"

    def _against_goal(self, answer: Answer) -> Iterator[str]:
        if answer.needed is None or answer.goal is None or answer.selected_score is None:
            return
        size = self.measured(answer.needed)
        first = "first set, by gain per cost," if self.subsets.costs else "smallest set"
        if size != answer.needed:
            first += " that was scored"
        goal = self.goal_text(answer, answer.selected_x)
        if size == answer.selected_x:
            yield f"That is the {first} to reach {goal}."
            return
        is_enough = answer.selected_score >= least_reaching(answer.goal)
        yield f"That {'reaches' if is_enough else 'falls short of'} {goal}."
        other = with_false_alarms_at(self.curve, self._other_set(size, answer), size)
        yield f"The {first} to reach it is {other}."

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
        """Return the one size to act on: the safe one, where there is any."""
        size = answer.needed_safe or answer.needed
        some, goal = self._some(size), self.goal_text(answer, size)
        if answer.needed_safe:
            claim = f"plan on {some} to reach {goal}."
        else:
            claim = f"{self._on_average}, {some} {'reaches' if size == 1 else 'reach'} {goal}."
        return f"The score has levelled off: {claim}" if answer.goal_is_default else capital(claim)

    @property
    def _on_average(self) -> str:
        return "on average" if self.curve.n_draws > 1 else "in one random draw"

    def _need_notes(self, answer: Answer, profile: Profile) -> Iterator[str]:
        assert answer.needed is not None
        curve, safe = self.curve, answer.needed_safe
        if not answer.selected:
            yield from self.default_goal_notes(answer)
        if safe is None and not np.isnan(profile.same.safe).all():
            yield "No measured size is safe: none reaches the goal nine times in ten."
        if safe and not answer.selected:
            yield self._safe_against_average(answer, safe)
        elif safe and (size := self.measured(safe)) > int(str(answer.selected_x)):
            some = with_false_alarms_at(curve, self._other_set(size, answer), size)
            yield f"For a margin of safety, keep {some}: that reaches the goal nine times in ten."
        elif safe:
            yield "The set has a margin: it reaches the goal nine times in ten on new trials."
        if answer.needed_low and (answer.selected or not safe):
            unit = self.noun if self.subsets.dropped_at is None else "steps of choosing"
            sizes = size_range(answer.needed_low, answer.needed_high)
            yield f"On new trials, the number of {unit} needed may be {sizes} (90% interval)."
        elif curve.has_one_fold and not answer.selected:
            yield "One split gives no interval, and no size that is safe."
        if answer.new_needed_low is not None:
            sizes = size_range(answer.new_needed_low, answer.new_needed_high)
            plan = "no measured size is safe"
            if new := answer.new_needed_safe:
                plan = with_false_alarms_at(curve, f"plan on {new}", new)
            yield (
                f"With new {self.noun} of the same kind, {plan}. An average set of those needs "
                f"{sizes} (90% interval)."
            )
        if answer.needed == profile.sizes[0] > 1 and not self.subsets.n_fixed:
            yield f"Fewer may do: {answer.needed} is the smallest size that was measured."

    def _safe_against_average(self, answer: Answer, safe: int) -> str:
        claim = f"Nine in ten random sets of {safe} reach the goal."
        if safe == len(self.subsets.unit_names):
            claim = "They reach it nine times in ten on new trials."
        return f"{claim} An average set needs {needed_text(answer)}."

    def _not_levelled(self, answer: Answer, profile: Profile) -> str:
        largest = int(profile.sizes[-1])
        size = size_text(self.curve, largest)
        if largest == len(self.subsets.unit_names) > 1:
            size = f"all {size}"
        if largest // 2 >= profile.sizes[0]:
            return self._trend(answer, profile, size)
        return (
            f"Too few sizes were measured to tell whether the score levels off: with {size} it is "
            f"{self.with_interval(self.curve.x.index(largest))}."
        )

    def _with_half(self, answer: Answer) -> Iterator[str]:
        curve, profile = self.curve, answer.profile
        if answer.goal is not None or answer.levelled is not False or profile is None:
            return
        if (half := int(profile.sizes[-1]) // 2) >= profile.sizes[0]:
            score = self.figure(np.interp(half, profile.sizes, profile.mean), profile.mean[-1])
            score = with_false_alarms_at(curve, score_text(curve, score), half)
            yield f"With {size_text(curve, half)}, the score is {score}."

    def _falls(self, profile: Profile) -> Iterator[str]:
        def at(point: int, other: int) -> str:
            score = self.figure(profile.mean[point], profile.mean[other])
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
        largest, alarms = int(profile.sizes[-1]), ""
        if (share := false_alarms_at(curve, largest)) is not None:
            alarms = f" False alarms are not forecast: they are {percent(share)} with {largest}."
        if answer.obstacle:
            why = _OBSTACLES[answer.obstacle].format(scorer=curve.metric.label, noun=noun)
            yield f"The goal is out of sight: {why}" if ahead else f"No forecast: {why}"
            if answer.obstacle in _WAYS_ROUND:
                yield Advice(f"For a forecast, use {_WAYS_ROUND[answer.obstacle]}.")
        elif answer.forecast_needed is not None:
            size = f"{answer.forecast_needed} {noun}"
            yield f"About {size} would reach the goal, if the curve goes on as it has.{alarms}"
        elif ahead and answer.goal is not None and answer.needed is None:
            yield f"The goal is out of sight: even {FURTHEST * largest} {noun} would not reach it."
        if ahead:
            score = format_score(curve, ahead.score, margin=ahead.error or math.nan)
            gain = gain_text(ahead.gain, ahead.gain_interval, f"90% interval for new {noun}: ")
            yield (
                f"Forecast: {ahead.size} {noun} would give {score_text(curve, score)}, a "
                f"{'fall' if curve.metric.is_error else 'gain'} of {gain}.{alarms}"
            )


def needed_text(answer: Answer) -> str:
    """Return the size that reaches the goal, with its interval and any false alarms."""
    text = size_text(answer.curve, answer.needed)
    if answer.needed_low:
        sizes = size_range(answer.needed_low, answer.needed_high)
        text += f" (90% interval on new trials: {sizes})"
    return with_false_alarms_at(answer.curve, text, answer.needed)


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
