"""The data and its folds in words, which a curve keeps for its reports."""

from numbers import Integral
from typing import Any

from fdc_tracking.compute.problem.across import Across
from fdc_tracking.compute.problem.bins import Bins
from fdc_tracking.compute.problem.folds import Fold, Scheme, is_in_sample
from fdc_tracking.compute.problem.sample import Sample
from fdc_tracking.curve import Source
from fdc_tracking.data import Dataset


def describe_source(
    dataset: Dataset,
    sample: Sample,
    bins: Bins | None,
    cv: Any,
    folds: tuple[Fold, ...],
    *,
    stratifiable: bool,
) -> Source:
    return Source(
        name=dataset.name,
        n_rows=len(sample),
        n_columns=sample.X.shape[1] if sample.X.ndim > 1 else 1,
        n_units=0 if dataset.units is None else len(set(dataset.units)),
        noun=dataset.noun or "",
        targets=tuple(map(str, dataset.target_names)),
        bins=_bins_in_words(bins),
        folds=_folds_in_words(sample, cv, folds, stratifiable),
        notes=tuple(dataset.notes),
        kept=tuple(dataset.kept),
        steps=tuple(dataset.steps),
    )


def _bins_in_words(bins: Bins | None) -> str:
    """To follow "the features were"."""
    if bins is None:
        return ""
    starts, unit = bins.starts, f" {bins.unit}".rstrip()
    stretch = f"from {starts[0]:.9g} to {starts[-1] + bins.width:.9g}{unit}"
    count = (
        f"{len(starts)} time bins of {bins.width:.9g}{unit}" if len(starts) > 1 else "one window"
    )
    return f"taken in {count} {stretch}"


def _folds_in_words(sample: Sample, cv: Any, folds: tuple[Fold, ...], stratifiable: bool) -> str:
    """To follow "scored by"."""
    if is_in_sample(folds):
        return "testing on the training rows themselves"
    if isinstance(cv, Across):
        return cv.describe(sample)
    if cv is None or isinstance(cv, Integral):
        cv = Scheme()
    if not isinstance(cv, Scheme):
        maker = f" from {type(cv).__name__}" * hasattr(cv, "split")
        return f"cross-validation on {len(folds)} split{'s' * (len(folds) > 1)}{maker}"
    if cv.name == "split":
        return f"one split into training rows and {'random' if cv.shuffle else 'later'} test rows"
    if cv.name == "time":
        return f"{len(folds)} splits that each train on earlier rows and test on later ones"
    stratified = "stratified " * (stratifiable and cv.name != "kfold")
    shuffling = "with" if cv.name == "shuffled" else "without"
    return f"{stratified}{len(folds)}-fold cross-validation {shuffling} shuffling"
