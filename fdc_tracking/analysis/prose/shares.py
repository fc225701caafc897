"""More features, or more trials? From curves that trained on different shares of their rows."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from fdc_tracking.analysis.goals import SHARE_OF_GAIN, score_to_beat
from fdc_tracking.analysis.pairing import draw_variance, same_features, why_unpaired
from fdc_tracking.analysis.prose.wording import capital, figure, score_text
from fdc_tracking.analysis.significance import (
    LEVEL,
    fold_variance,
    margin,
    reuse_variance,
    shows_signal,
)
from fdc_tracking.curve import Curve, FloatArray, mean_of_scored


def features_or_trials(ranked: Mapping[str, Curve]) -> Iterator[str]:
    """For each model, what it costs to cut either of the two by the same factor."""
    families: list[list[Curve]] = []
    for curve in ranked.values():
        if curve.subsets and curve.subsets.are_samples and curve.primary.complete().all():
            family = next((each for each in families if _are_alike(each[0], curve)), None)
            if family is None:
                families.append(family := [])
            family.append(curve)
    for family in families:
        whole = max(family, key=lambda curve: curve.rows.train_share)
        ratios = {curve: curve.rows.train_share / whole.rows.train_share for curve in family}
        usable = [c for c, r in ratios.items() if r < 1 and r * _size(whole, -1) >= _size(whole, 0)]
        if usable and shows_signal(whole) is not False:
            fewer = min(usable, key=lambda curve: abs(math.log(2 * ratios[curve])))
            verdict = _verdict(whole, fewer, ratios[fewer])
            is_alone = len(families) == 1
            yield capital(verdict) if is_alone else f"For {whole.model.label}, {verdict}"


def _are_alike(one: Curve, other: Curve) -> bool:
    is_paired = same_features(one, other) and not why_unpaired(one, other)
    return is_paired and (one.model, one.x, one.n_draws) == (other.model, other.x, other.n_draws)


def _size(curve: Curve, point: int) -> float:
    return float(str(curve.x[point]))


def _verdict(whole: Curve, fewer: Curve, ratio: float) -> str:
    noun, top = whole.axis.noun, float(whole.primary.mean()[-1])
    fewer_rows, fewer_features = fewer.primary.valid[-1], _cells_at(whole, ratio * _size(whole, -1))
    scores = [float(np.nanmean(cells)) for cells in (fewer_features, fewer_rows)]
    gap, reach = _gap(fewer_rows - fewer_features, whole)
    slack = (1 - SHARE_OF_GAIN) * (top - (score_to_beat(whole) or 0))
    if top - min(scores) < abs(slack):
        claim = f"more {noun} or more trials would both buy little"
    elif abs(gap) > reach:
        more, less = (noun, "trials") if gap > 0 else ("trials", noun)
        claim = f"more {more} would buy more than more {less}"
    else:
        claim = f"more {noun} and more trials are not clearly different in what they would buy"
    part = {0.5: "half", 0.25: "a quarter of"}.get(ratio, f"{ratio:.0%} of")
    figures = [figure(whole, score, top, *scores) for score in (top, *scores)]
    return (
        f"{claim}: {score_text(whole, figures[0])} becomes {figures[1]} with {part} the "
        f"{noun}, and {figures[2]} with {part} the training trials."
    )


def _cells_at(curve: Curve, size: float) -> FloatArray:
    """(fold, draw), on the straight line between the measured sizes."""
    place = float(np.interp(size, np.array(curve.x, dtype=float), range(len(curve.x))))
    below, above = curve.primary.valid[[math.floor(place), math.ceil(place)]]
    return np.asarray(below + (above - below) * (place % 1))


def _gap(cells: FloatArray, curve: Curve) -> tuple[float, float]:
    """The mean difference, and half the width of its 95% interval."""
    by_fold = mean_of_scored(cells, axis=1)
    variance = fold_variance(by_fold, curve.rows, reuse_variance(cells, curve.rows))
    variance += draw_variance(cells)
    return float(by_fold.mean()), margin(variance, curve.n_folds - 1, LEVEL / 2)
