"""The sentences about a curve that is not shown to beat chance, and what to try next."""

from collections.abc import Iterator

import numpy as np

from fdc_tracking.analysis.prose.sentences import best_text
from fdc_tracking.analysis.prose.wording import figure, number, place, span, with_class
from fdc_tracking.analysis.shuffles import best_of_shuffles, p_value
from fdc_tracking.analysis.significance import (
    DRIFTING,
    FEWEST_SHUFFLES,
    LEVEL,
    ChanceLevel,
    shuffles_decide,
    too_slow_to_shift,
    variance_inflation,
)
from fdc_tracking.curve import Curve
from fdc_tracking.curve.scores import BAND

RARE_SHARE = 0.8  # of the rows in the commonest class
UNLIKE_FOLDS = 0.25  # of the target's variance
LEARNT_NOTHING = 0.05  # of the way from the baseline to a perfect score


def not_shown(curve: Curve, chance: ChanceLevel) -> str:
    best, level = best_text(curve, chance.score), figure(curve, chance.score, digits=3)
    p = p_value(curve, curve.primary.best_point())
    rival = chance.rival if curve.rows.trained else chance.rival.removesuffix(" of each fold")
    by_shuffles = f" (p = {p:.2g})" if p is not None and p > LEVEL else ""
    return (
        f"The model is not shown to beat chance{by_shuffles}: its best score is {best}, "
        f"against {level} for {rival}."
    )


def shuffle_notes(curve: Curve) -> Iterator[str]:
    shuffles, best = curve.primary.shuffles, curve.primary.best_point()
    if shuffles is None:
        return
    how = "shuffled labels" if shuffles.method == "permute" else "the target shifted"
    if (p := p_value(curve, best)) is None:
        yield f"No fit has a score with {how}, so there is no chance band."
        return
    low, high = (float(shuffles.percentile(percent)[best]) for percent in BAND)
    tries = f", allowing for the best of {len(curve.x)} points" * (len(curve.x) > 1)
    count = len(best_of_shuffles(curve))
    yield (
        f"With {how}, the 5th to 95th percentile of {count} scores{place(curve, curve.x[best])} "
        f"is {with_class(curve, span(curve, low, high))}; p = {p:.2g}{tries}."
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
    """The likeliest one, where the data shows any."""
    rows, order, counts = curve.rows, curve.rows.order, curve.rows.class_counts
    if rows.tiny_values and _learnt_nothing(curve):
        yield "The features' values are tiny, and the model learnt nothing. Try preprocess=scale."
    elif curve.metric.measure == "accuracy" and max(counts, default=0) > RARE_SHARE * sum(counts):
        yield (
            f"One class has {max(counts) / sum(counts):.0%} of the rows, and accuracy hardly "
            "notices the others. Try scoring=balanced_accuracy or "
            + ("roc_auc." if len(counts) == 2 else "roc_auc_ovr.")
        )
    elif rows.grouped and not counts and _beats_only_the_dummy(curve):
        yield (
            "The model beats the training mean, but not each fold's own. To credit it with the "
            "differences between groups too, try scoring=pooled_r2."
        )
    elif order.between_folds > UNLIKE_FOLDS and order.drift <= DRIFTING and not rows.grouped:
        yield (
            "The rows are ordered by their target, so each fold tests a narrow range of it. "
            "If they are independent, try cv=shuffled."
        )


def _learnt_nothing(curve: Curve) -> bool:
    """Whether the training score stays at the baseline."""
    training = float(np.nanmax(curve.primary.mean("train")))
    baseline = 0 if curve.metric.is_explained_share else curve.primary.baseline or 0
    room = abs(baseline) if curve.metric.ceiling is None else curve.metric.ceiling - baseline
    return training - baseline < max(LEARNT_NOTHING * room, curve.primary.std()[0])


def _beats_only_the_dummy(curve: Curve) -> bool:
    best, lead = curve.primary.mean()[curve.primary.best_point()], curve.primary
    is_by_fold = curve.metric.is_explained_share or curve.scorer in curve.rows.constants
    return is_by_fold and not curve.metric.is_pooled and best > (lead.baseline or 0)
