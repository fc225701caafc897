"""Sentences on what weakens an answer, and advice on the settings that would mend it."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.intervals import LEVEL
from fdc_tracking.analysis.significance import (
    FEWEST_SHUFFLES,
    RARE_SHARE,
    Cause,
    beats_chance,
    best_of_shuffles,
    count_of_shuffles,
    drift_matters,
    holdout_shows_signal,
    likeliest_cause,
    lost_drift,
    null_is_the_data,
    scores_badly,
    shows_signal,
    shuffles_to_decide,
    variance_inflation,
)
from fdc_tracking.curve import Curve, Failure
from fdc_tracking.curve.curve import is_convergence
from fdc_tracking.curve.facts import Source
from fdc_tracking.curve.formatting import span, with_class
from fdc_tracking.wording import counted, listed

MOST_CAUSES_TOLD = 3
MOST_MEMBERS_NAMED = 5
MOST_FAMILY_WARNINGS = 12


class Advice(str):
    """A sentence that names settings, and so is for whoever runs the command again."""


def without_advice(notes: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the notes that any reader can follow, and then the advice."""
    notes = list(notes)
    advice = [str(note) for note in notes if isinstance(note, Advice)]
    return [note for note in notes if not isinstance(note, Advice)], advice


def said_once(notes: Mapping[str, Iterable[str]]) -> list[str]:
    """Return each of the runs' notes once, with the labels of its runs unless all have it."""
    members: dict[str, dict[str, None]] = {}
    for label, own in notes.items():
        for note in own:
            members.setdefault(note, {})[label] = None
    return [
        note
        if len(labels) == len(notes)
        else type(note)(f"{listed(list(labels), MOST_MEMBERS_NAMED)}: {note}")
        for note, labels in members.items()
    ]


def data_notes(curves: Mapping[str, Curve], by: str = "") -> list[str]:
    """Return what was left out of the runs' data. Under ``by``, they have all its values."""

    def own(source: Source) -> Iterator[str]:
        kept = (each for each in source.kept if not each.startswith(f"{by} is "))
        yield from (f"Kept only the data where {condition}." for condition in kept)
        yield from source.left_out or ()
        for note in source.notes:  # which are stored with any advice as their last sentence
            fact, *advice = re.split(r"(?<=\.) Set (?:dataset|evaluator_config)\.", note)
            yield from (fact, Advice(note)) if advice else (fact,)

    is_known = all(curve.source.left_out is not None for curve in curves.values())
    return said_once({label: own(curve.source) for label, curve in curves.items()}) or [
        "Nothing was left out." if is_known else "This run did not record what it left out."
    ]


def fit_warnings(curve: Curve) -> list[str]:
    """Return the sentences on fits that failed, did not converge or had no time."""
    return [*failure_notes(curve), *convergence_notes(curve), *budget_notes(curve)]


def budget_notes(curve: Curve) -> Iterator[str]:
    if asked := curve.evaluation.draws_asked:
        yield f"The answer is from {curve.n_draws} of {asked:,} draws, since time ran out."
        yield Advice(f"To go on from these draws, set sweep.draws={asked} and resume=true.")


def family_warnings(
    curves: Mapping[str, Curve], failed: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Return why jobs failed with the members' own warnings, and then the advice on those."""

    def own(curve: Curve) -> list[str]:
        steps = next_step(curve) if shows_signal(curve) is False else ()
        return [*fit_warnings(curve), *drift_notes(curve), *steps, *data_caveats(curve)]

    warnings, advice = without_advice(said_once({k: own(curve) for k, curve in curves.items()}))
    warnings[:0] = (
        f"The job {name} failed, and is left out: {why}" for name, why in failed.items()
    )
    if (more := len(warnings) - MOST_FAMILY_WARNINGS) > 0:
        warnings[MOST_FAMILY_WARNINGS:] = [
            f"The runs themselves have {counted(more, 'more warnings')}."
        ]
    return warnings, advice[:MOST_FAMILY_WARNINGS]


def failure_notes(curve: Curve) -> list[str]:
    """Return a sentence for each of the first few causes, with the points that it struck."""
    by_cause: dict[str, list[Failure]] = {}
    for failure in curve.failures:
        by_cause.setdefault(failure.cause, []).append(failure)
    notes = []
    for cause, failures in list(by_cause.items())[:MOST_CAUSES_TOLD]:
        where = ", ".join(str(curve.x[failure.point]) for failure in failures[:5])
        if len(failures) > 5:
            where += ", ..."
        place = f" at {curve.x_name}={where}" if curve.axis.is_swept else ""
        count = sum(failure.cells for failure in failures)
        fits = "1 fit has" if count == 1 else f"{count} fits have"
        notes.append(f"{fits} no score{place}. {cause}")
    if (more := len(by_cause) - MOST_CAUSES_TOLD) > 0:
        notes.append(f"There are {more} more causes in the curve's failures.")
    return notes


def convergence_notes(curve: Curve) -> Iterator[str]:
    """Yield the one kind of warning that bears on the scores, said once."""
    if heard := next(filter(is_convergence, curve.evaluation.warnings), None):
        yield "Some fits did not converge, so their scores may be too low."
        yield Advice(f"The model warned: {textwrap.shorten(heard.partition(': ')[2], 190)}")


def no_signal_claim(answer: Answer) -> str:
    """Return the opening of the headline of a curve that is not shown to beat chance."""
    curve, p = answer.curve, answer.p_value
    if p is None or p <= LEVEL:
        return "The model is not shown to beat chance"
    if shuffles_to_decide(curve):
        tried = counted(len(best_of_shuffles(curve)), _nulls(curve))
        return f"{tried} are too few to decide whether the model beats chance (p = {p:.2g})"
    return f"The model is not shown to beat chance (p = {p:.2g})"


def _nulls(curve: Curve) -> str:
    shuffles = curve.primary.shuffles
    return "shifts" if shuffles and shuffles.method == "shift" else "shuffles"


def shuffle_notes(answer: Answer, place: str) -> Iterator[str]:
    """Yield the chance band at the best point, which is ``place``, and p or why there is none."""
    curve, shuffles = answer.curve, answer.curve.primary.shuffles
    if curve.final and holdout_shows_signal(curve) and drift_matters(curve):
        yield (
            "The held-out rows beat chance: no shift of the predictions against their target "
            f"scores as well (p = {curve.final.holdout_p:.2g})."
        )
    if shuffles is None:
        return
    how = "shuffled labels" if shuffles.method == "permute" else "the target shifted"
    count = len(best_of_shuffles(curve))
    if not count or answer.chance_low is None or answer.chance_high is None:
        yield f"No fit has a score with {how}, so there is no chance band."
        return
    if null_is_the_data(curve):
        yield f"There is no p-value: all {_nulls(curve)} score just as the real target does."
        return
    band = with_class(curve, span(curve, answer.chance_low, answer.chance_high))
    said = f"With {how}, the 5th to 95th percentile of {count} scores{place} is {band}"
    if answer.p_value is None:
        yield (
            f"{said}. There is no p-value: neighbouring rows are much alike, and these "
            f"{_nulls(curve)} part them, so that band is too narrow."
        )
        yield Advice("For a p from one continuous recording, use chance=shift.")
        return
    allowed = [f"the best of {len(curve.x)} points"] if len(curve.x) > 1 else []
    if lost_drift(curve) > 1:
        allowed.append("the likeness of neighbouring rows")
    allowing = f", allowing for {' and for '.join(allowed)}" if allowed else ""
    yield f"{said}; p = {answer.p_value:.2g}{allowing}."
    if answer.beats_chance is False and (enough := shuffles_to_decide(curve)):
        rows = ", where the rows allow as many shifts" if shuffles.unshifted else ""
        yield f"About {enough} would decide it{rows}."
        yield Advice(f"To decide whether the model beats chance, set chance.draws={enough}.")
    elif count_of_shuffles(curve) < FEWEST_SHUFFLES:
        yield f"Fewer than {FEWEST_SHUFFLES} are too few for p to decide."
        yield Advice(f"For a p that can decide, raise chance.draws to {FEWEST_SHUFFLES} or more.")


def data_caveats(curve: Curve) -> Iterator[str]:
    """Yield where the model may not suit the data, or the rows are not what was recorded."""
    if curve.model.advice:
        fault, stop, way_out = curve.model.advice.partition(". ")
        yield from (f"{fault}.", Advice(way_out)) if stop else [Advice(fault)]
    if curve.source.like_samples and scores_badly(curve):
        yield "The rows look like raw samples, of which one alone says little."
        yield Advice(
            "If the rows are raw samples, give their rate in Hz and a window in seconds, as with "
            "dataset.rate=200 dataset.bin=0.5."
        )
    if curve.rows.drawn_share is not None:
        yield (
            "This is a pseudo-population: correlations between files are lost, so "
            f"{curve.source.noun or 'units'} that are recorded together may score otherwise."
        )


def drift_notes(curve: Curve) -> Iterator[str]:
    """Yield how to avoid drift, where it changes the verdict or flatters the score."""
    if not drift_matters(curve):
        return
    if curve.rows.drawn_share is not None:
        cause = "a pseudo-population mixes them across its folds"
        way_out = "score each file by itself with by=file."
    elif curve.rows.order.shuffled and curve.rows.grouped:
        cause = "the folds train on the groups next to their test groups"
        way_out = "keep neighbours together with cv=time, or with larger groups."
    elif curve.rows.order.shuffled:
        cause = "shuffled folds train on the neighbours of their test rows"
        way_out = "keep neighbours together with cv=kfold, cv=time or dataset.groups."
    else:
        cause = "a class comes in fewer blocks than there are folds"
        way_out = "record each class in more blocks, taking turns with the others."
    effect = "The score would beat chance on independent rows, but not on these."
    if beats_chance(curve, curve.primary.best_point()):
        effect = "The score beats chance all the same, but may be too high."
    elif math.isinf(variance_inflation(curve)):
        effect = "No score on these folds can tell the two apart."
    yield f"Neighbouring rows are alike, and {cause}, so drift can pass for signal. {effect}"
    yield Advice(f"To tell drift from signal, {way_out}")


def next_step(curve: Curve) -> Iterator[str]:
    """Yield what to try for a curve without signal, where its data suggests a cause."""
    counts = curve.rows.class_counts
    match likeliest_cause(curve):
        case Cause.TINY_VALUES:
            yield "The features' values are tiny, and the model learnt nothing."
            yield Advice("For features with tiny values, try preprocess=scale.")
        case Cause.RARE_CLASSES:
            scorer = "roc_auc" if len(counts) == 2 else "roc_auc_ovr"
            yield (
                f"One class has over {RARE_SHARE:.0%} of the rows, and accuracy hardly "
                "notices the others."
            )
            yield Advice(f"To count the rare classes, try scoring=balanced_accuracy or {scorer}.")
        case Cause.GROUP_MEANS:
            yield "The model beats the training mean, but not each fold's own."
            yield Advice(
                "To credit the model with the differences between groups, try scoring=pooled_r2."
            )
        case Cause.SORTED_TARGET:
            yield "The rows are ordered by their target, so each fold tests a narrow range of it."
            yield Advice("If the rows are independent of each other, try cv=shuffled.")
