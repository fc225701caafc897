"""The sentences of a comparison. They stay few, however many runs there are."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from fdc_tracking.analysis.needed import Profile
from fdc_tracking.analysis.pairing import Difference, same_features, shared_points, why_unpaired
from fdc_tracking.analysis.prose.shares import features_or_trials
from fdc_tracking.analysis.prose.wording import (
    counted,
    figure,
    goal_figure,
    has_one_fold,
    listed,
    number,
    place,
    score_text,
    size_range,
)
from fdc_tracking.analysis.summary import Summary
from fdc_tracking.curve import Curve

MOST_NAMED = 3
_OF_SEVERAL = {
    "better": "Clearly better than {leader} where tested",
    "no clear difference": "No clear difference from {leader}",
    "worse": "Clearly worse than {leader}",
    "not tested": "Not tested against {leader}, for want of a second fold or a shared size",
}


def verdicts(
    ranked: Mapping[str, Curve],
    summaries: Mapping[str, Summary],
    tests: Mapping[str, Difference],
    outcomes: Mapping[str, str],
    *,
    leaders: Sequence[str],
    goal_was_given: bool,
) -> tuple[str, ...]:
    """``ranked`` has the leader first, and ``outcomes`` a verdict for every other run.

    ``leaders`` are those that share the first rank.
    """
    leader, *others = ranked
    if not others:
        return (summaries[leader].sentence,)
    contrasts = list(islice(_contrasts(ranked, summaries), MOST_NAMED))
    told = [label for label in others if label in tests][: 1 if len(others) > MOST_NAMED else None]
    sentences = [_duel(label, leader, ranked, tests[label]) for label in told]
    if len(others) > 1 or not told:
        best = score_text(
            ranked[leader], figure(ranked[leader], summaries[leader].best_score, digits=3)
        )
        sentences.insert(0, _headline(leaders, best, list(outcomes.values())))
    for outcome in dict.fromkeys(outcomes.values()):
        labels = [label for label in others if outcomes[label] == outcome and label not in told]
        if labels:
            reason = why_unpaired(ranked[labels[0]], ranked[leader])
            opening = _OF_SEVERAL.get(outcome, f"Not paired with {{leader}}, having {reason}")
            sentences.append(f"{opening.format(leader=leader)}: {_listed(labels)}.")
    # Two sweeps of one model meet at the largest size, so there the contrast is the news.
    tied = all(test.is_tie for test in tests.values())
    said = (*contrasts, *sentences) if tied or len(others) == 1 else (*sentences, *contrasts)
    needs = _needs(ranked, summaries)
    said = (*needs, *said) if goal_was_given and not contrasts else (*said, *needs)
    return (*islice(features_or_trials(ranked), MOST_NAMED), *said, *positive_classes(ranked))


def positive_classes(curves: Mapping[str, Curve]) -> Iterator[str]:
    """Say which curves are about which class, where they differ."""
    runs: dict[str, list[str]] = {}
    for label, curve in curves.items():
        if curve.metric.positive_class and curve.rows.positive_label is not None:
            runs.setdefault(str(curve.rows.positive_label), []).append(label)
    if len(runs) > 1:
        for name, labels in islice(runs.items(), MOST_NAMED):
            yield f"The positive class is {name} for {_listed(labels)}."


def _needs(ranked: Mapping[str, Curve], summaries: Mapping[str, Summary]) -> Iterator[str]:
    """The runs that need the fewest features for the common goal."""
    needs = {label: size for label in ranked if (size := summaries[label].needed)}
    if not needs:
        return
    first, *others = sorted(needs, key=needs.__getitem__)
    curve, summary = ranked[first], summaries[first]
    assert summary.goal is not None
    sentence = (
        f"For {score_text(curve, goal_figure(curve, summary.goal))}, {first} needs "
        f"{counted(summary.needed, curve.axis.noun)}"
    )
    if summary.needed_low:
        span = size_range(summary.needed_low, summary.needed_high)
        sentence += f" (90% interval on new trials: {span})"
    if summary.needed_safe:
        sentence += f", or {summary.needed_safe} to be safe"
    rest = [f"{label} needs {needs[label]}" for label in others]
    yield f"{sentence}; {_listed(rest)}." if rest else f"{sentence}."


def _headline(leaders: Sequence[str], best: str, outcomes: Sequence[str]) -> str:
    opening, beaten = f"{leaders[0]} leads with {best}", outcomes.count("worse")
    if len(leaders) > 1:
        opening = f"{listed(leaders, MOST_NAMED)} tie for the lead with {best}"
        rest = len(outcomes) + 1 - len(leaders)
        share = f"{beaten} of the {rest} runs behind them" if beaten < rest else "the rest"
        return f"{opening}; {leaders[0]} clearly beats {share}." if beaten else f"{opening}."
    if beaten:
        share = "all" if beaten == len(outcomes) else f"{beaten} of the"
        return f"{opening}, and clearly beats {share} {len(outcomes)} other runs."
    if "no clear difference" in outcomes:
        return f"{opening}, but clearly beats no other run."
    return f"{opening}."


def _duel(label: str, leader: str, ranked: Mapping[str, Curve], test: Difference) -> str:
    names = [label, leader]
    sides = [(ranked[name], point) for name, point in zip(names, test.points, strict=True)]
    scores = [curve.primary.mean()[point] for curve, point in sides]
    places = [place(curve, curve.x[point]) for curve, point in sides]
    ahead, behind, sign = (0, 1, 1) if test.mean > 0 else (1, 0, -1)
    figures = [figure(ranked[leader], score, *scores, digits=3) for score in scores]
    own_place = places[ahead] if places[0] != places[1] else ""
    facts = f"{score_text(ranked[leader], figures[ahead])}{own_place} against {figures[behind]}"
    facts += places[behind]
    if test.verdict == "not tested":
        why = "one fold gives" if has_one_fold(ranked[leader]) else "these scores give"
        return f"{names[ahead]} scores {facts} for {names[behind]}; {why} no interval."
    low, high = sorted([sign * test.low, sign * test.high])
    gap = f"difference {number(abs(test.mean))}, 95% interval {number(low)} to {number(high)}"
    facts += " (equal in every fold)" if test.is_tie else f" ({gap})"
    if test.verdict == "no clear difference" and figures[0] == figures[1] and test.mean == 0:
        return f"No clear difference between {leader} and {label}, which tie: {facts}."
    if test.verdict == "no clear difference":
        return f"No clear difference between {names[ahead]} and {names[behind]}: {facts}."
    return f"{names[ahead]} is better than {names[behind]}: {facts}."


def _contrasts(ranked: Mapping[str, Curve], summaries: Mapping[str, Summary]) -> Iterator[str]:
    """Chosen subsets and outages against random ones on their data, best of their own model."""
    subsets = {label: curve.subsets for label, curve in ranked.items() if curve.subsets}
    for label in sorted(subsets, key=lambda label: not subsets[label].are_chosen):
        curve = ranked[label]
        random = [
            name
            for name, other in subsets.items()
            if other.are_samples
            and same_features(curve, ranked[name])
            and not why_unpaired(curve, ranked[name])
        ]
        alike = [name for name in random if ranked[name].model == curve.model]
        if subsets[label].are_chosen and random:
            name = (alike or random)[0]
            yield from _chosen_against_random(label, curve, name, summaries[name])
        elif not subsets[label].retrained and alike:
            yield from _outage_against_retraining(label, curve, alike[0], ranked[alike[0]])


def _chosen_against_random(label: str, curve: Curve, name: str, random: Summary) -> Iterator[str]:
    if random.goal is None or random.needed is None:
        return
    chosen = Profile.of(curve).needed(random.goal)
    score = score_text(curve, goal_figure(curve, random.goal))
    subject = counted(chosen or "No", f"chosen {curve.axis.noun}")
    yield (
        f"{subject} ({label}) {'matches' if chosen == 1 else 'match'} the "
        f"{counted(random.needed, 'random ones')} ({name}) needed for {score}."
    )


def _outage_against_retraining(label: str, outage: Curve, name: str, refit: Curve) -> Iterator[str]:
    shared, sizes = shared_points(outage, refit), np.array(outage.x, dtype=float)
    if shared:
        ours, theirs = min(shared, key=lambda points: abs(sizes[points[0]] - sizes.max() / 2))
        without, retrained = outage.primary.mean()[ours], refit.primary.mean()[theirs]
        yield (
            f"With {counted(outage.x[ours], outage.axis.noun)} left, retraining ({name}) gives "
            f"{score_text(refit, figure(refit, retrained, without))}, against "
            f"{figure(refit, without, retrained)} without it ({label})."
        )


def _listed(labels: Sequence[str]) -> str:
    rest = len(labels) - MOST_NAMED
    return "; ".join(labels[:MOST_NAMED]) + (f"; and {rest} more" if rest > 0 else "")
