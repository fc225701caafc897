"""Sentences on what weakens an answer: failed fits, drift, and no signal."""

import textwrap
from collections.abc import Iterator, Mapping

import numpy as np

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.significance import (
    DRIFTING,
    FEWEST_SHUFFLES,
    Cause,
    best_of_shuffles,
    likeliest_cause,
    shows_signal,
    shuffles_decide,
    too_slow_to_shift,
    variance_inflation,
)
from fdc_tracking.curve import Curve, Failure
from fdc_tracking.curve.curve import is_convergence
from fdc_tracking.curve.formatting import span, with_class
from fdc_tracking.wording import counted, listed, number

MOST_CAUSES_TOLD = 3
MOST_MEMBERS_NAMED = 5
MOST_FAMILY_WARNINGS = 12


def fit_warnings(curve: Curve) -> list[str]:
    """Return the sentences on fits that failed or did not converge."""
    return [*failure_notes(curve), *convergence_notes(curve)]


def family_warnings(curves: Mapping[str, Curve], failed: Mapping[str, str]) -> list[str]:
    """Return why jobs failed, and then the members' own warnings, each once with its members."""
    members: dict[str, list[str]] = {}
    for label, curve in curves.items():
        advice = next_step(curve) if shows_signal(curve) is False else ()
        for text in (*fit_warnings(curve), *drift_notes(curve), *advice, *pseudo_notes(curve)):
            members.setdefault(text, []).append(label)
    warnings = [
        f"The job {name} failed, and is left out: {cause}" for name, cause in failed.items()
    ]
    for text, labels in members.items():
        is_shared = len(labels) == len(curves)
        warnings.append(text if is_shared else f"{listed(labels, MOST_MEMBERS_NAMED)}: {text}")
    if (more := len(warnings) - MOST_FAMILY_WARNINGS) > 0:
        warnings[MOST_FAMILY_WARNINGS:] = [
            f"The runs themselves have {counted(more, 'more warnings')}."
        ]
    return warnings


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


def convergence_notes(curve: Curve) -> list[str]:
    """Return the one kind of warning that bears on the scores, said once."""
    heard = [text for text in curve.evaluation.warnings if is_convergence(text)]
    causes = (textwrap.shorten(text.partition(": ")[2], 190) for text in heard[:1])
    return [f"Some fits did not converge. {cause}" for cause in causes]


def shuffle_notes(answer: Answer, place: str) -> Iterator[str]:
    """Yield the chance band at the best point, which is ``place``, and whether p decides."""
    curve, shuffles = answer.curve, answer.curve.primary.shuffles
    if shuffles is None:
        return
    how = "shuffled labels" if shuffles.method == "permute" else "the target shifted"
    if answer.p_value is None or answer.chance_low is None or answer.chance_high is None:
        yield f"No fit has a score with {how}, so there is no chance band."
        return
    band = with_class(curve, span(curve, answer.chance_low, answer.chance_high))
    tries = f", allowing for the best of {len(curve.x)} points" if len(curve.x) > 1 else ""
    count = len(best_of_shuffles(curve))
    yield (
        f"With {how}, the 5th to 95th percentile of {count} scores{place} is {band}; "
        f"p = {answer.p_value:.2g}{tries}."
    )
    if shuffles.drift > DRIFTING:
        yield (
            "Shuffling parts neighbouring rows that are alike, so that band may be too narrow and "
            "p alone does not decide. If the rows are one continuous recording, use chance=shift."
        )
    elif too_slow_to_shift(curve):
        yield (
            "The data drifts so slowly that few shifts differ from each other, so p may be too "
            "small and does not decide alone. A longer recording would tell more."
        )
    elif count < FEWEST_SHUFFLES:
        yield f"Fewer than {FEWEST_SHUFFLES} are too few for p to decide. Raise chance.draws."


def pseudo_notes(curve: Curve) -> Iterator[str]:
    if curve.rows.drawn_share is not None:
        yield (
            "This is a pseudo-population: correlations between files are lost, so "
            f"{curve.source.noun or 'units'} that are recorded together may score otherwise."
        )


def drift_notes(curve: Curve) -> Iterator[str]:
    """Yield how drift made the test against chance stricter, and how to avoid that."""
    if (factor := variance_inflation(curve)) == 1 or shuffles_decide(curve):
        return
    if curve.rows.drawn_share is not None:
        cause = "a pseudo-population mixes them across its folds"
        way_out = "Score each file by itself with by=file."
    elif curve.rows.order.shuffled and curve.rows.grouped:
        cause = "the folds train on the groups next to their test groups"
        way_out = "Keep neighbours together with cv=time, or with larger groups."
    elif curve.rows.order.shuffled:
        cause = "shuffled folds train on the neighbours of their test rows"
        way_out = "Keep neighbours together with cv=kfold, cv=time or dataset.groups."
    else:
        cause = "a class comes in fewer blocks than there are folds"
        way_out = "Record each class in more blocks, taking turns with the others."
    effect = "No score on these folds can tell the two apart."
    if np.isfinite(factor):
        effect = f"The test against chance was made {number(factor, digits=1)} times as strict."
    yield (
        f"Neighbouring rows are alike, and {cause}, so drift can pass for signal. "
        f"{effect} {way_out}"
    )


def next_step(curve: Curve) -> Iterator[str]:
    """Yield what to try for a curve without signal, where its data suggests a cause."""
    counts = curve.rows.class_counts
    match likeliest_cause(curve):
        case Cause.TINY_VALUES:
            yield (
                "The features' values are tiny, and the model learnt nothing. Try preprocess=scale."
            )
        case Cause.RARE_CLASSES:
            scorer = "roc_auc" if len(counts) == 2 else "roc_auc_ovr"
            yield (
                f"One class has {max(counts) / sum(counts):.0%} of the rows, and accuracy hardly "
                f"notices the others. Try scoring=balanced_accuracy or {scorer}."
            )
        case Cause.GROUP_MEANS:
            yield (
                "The model beats the training mean, but not each fold's own. To credit it with the "
                "differences between groups too, try scoring=pooled_r2."
            )
        case Cause.SORTED_TARGET:
            yield (
                "The rows are ordered by their target, so each fold tests a narrow range of it. "
                "If they are independent, try cv=shuffled."
            )
