"""Which rows are not independent: those that share a label by design, and alike neighbours."""

import numpy as np
import pandas as pd
from scipy import fft, sparse

from fdc_tracking.compute.arrays import column_subsample
from fdc_tracking.compute.problem.folds import Fold, is_in_sample
from fdc_tracking.compute.problem.split import DataSplit
from fdc_tracking.curve import FloatArray, IntArray, Order
from fdc_tracking.data.pseudo import PseudoPopulation

MOST_TARGETS = 8  # classes or outputs whose order is looked at
FEWEST_STEPS = 20  # rows or groups, below which an autocorrelation is all noise
FEWEST_BLOCKS = 3  # of a class, however few the folds
DEGREE = 3  # of the polynomial in a measured target, which stands in for class means
VARIANCE_TOLERANCE = 1e-10
NEARLY_ALL = 0.8  # of the rows


def codes_of(*columns: object) -> IntArray:
    """Return a number for each mix of values, in order of appearance."""
    codes = np.zeros(1, dtype=np.intp)
    for column in columns:
        own, values = pd.factorize(np.asarray(column), use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + own)[0]
    return codes


def target_codes(data: DataSplit) -> IntArray:
    assert data.y is not None
    return codes_of(*data.y.reshape(len(data), -1).T)


def factors_of(data: DataSplit) -> list[IntArray]:
    """Return each row's group, and each of its conditions, as numbers."""
    conditions = [] if data.conditions is None else [cells for _, cells in data.conditions.items()]
    return [codes_of(factor) for factor in (data.groups, *conditions) if factor is not None]


def has_one_label_each(units: IntArray, labels: IntArray) -> bool:
    """Return whether the labels differ between these units, and hardly ever within one."""
    is_pure = pd.Series(labels).groupby(units).transform("nunique").to_numpy() == 1
    return bool(is_pure.mean() > NEARLY_ALL and len(np.unique(labels[is_pure])) > 1)


def labelled_units(data: DataSplit, folds: tuple[Fold, ...] = ()) -> IntArray | None:
    """Return the largest units with one label each, as subjects may be, that no fold splits."""
    if data.y is None or not (factors := factors_of(data)):
        return None
    labels = target_codes(data)
    for units in sorted([*factors, codes_of(*factors)], key=np.max):
        is_whole = not any(np.isin(units[f.valid], units[f.train]).any() for f in folds)
        # With one unit for each class, an exchange would only rename the classes.
        is_renaming = units.max() == labels.max() and data.y.dtype.kind != "f"
        if is_whole and not is_renaming and has_one_label_each(units, labels):
            return units
    return None


def measure_order(
    columns: FloatArray,
    data: DataSplit,
    folds: tuple[Fold, ...],
    *,
    are_classes: bool,
    least_inflation: float = 1,
) -> Order:
    """Measure the autocorrelation of ``columns``, which is (column, row). A group is one step."""
    assert data.y is not None
    steps = np.arange(len(data)) if data.groups is None else pd.factorize(data.groups)[0]
    if steps.max() + 1 < FEWEST_STEPS or is_in_sample(folds):
        return Order()
    if are_classes:
        codes = pd.factorize(data.y)[0]
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_TARGETS]
        targets = _standardized((codes == commonest[:, None]).astype(float))
        basis = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
        basis = sparse.diags_array(basis.sum(axis=1) ** -0.5) @ basis
        blocks = np.bincount(codes[np.flatnonzero(np.diff(codes, prepend=-1))]).min()
    else:
        targets = _standardized(data.y.reshape(len(data), -1).T[:MOST_TARGETS].astype(float))
        powers = np.concatenate([targets**power for power in range(1, DEGREE + 1)])
        _, lengths, directions = np.linalg.svd(_standardized(powers), full_matrices=False)
        basis, blocks = directions[lengths > VARIANCE_TOLERANCE], len(data)

    columns = _standardized(columns)
    shares = columns @ basis.T
    of_target = _autocorrelation(_by_step(targets, steps), np.ones(len(targets)))
    # The columns that follow the target make the score, so theirs is the drift that counts.
    rest = _by_step(columns - shares @ basis, steps)
    of_features = _autocorrelation(rest, np.sum(shares**2, axis=1))
    # Past the first lag without a likeness, the estimates are noise.
    lags = slice(1, int(np.argmax(np.append(of_features, 0) <= 0)))
    inflation = 1 + 2 * float(of_target[lags] @ of_features[lags])
    squared_means = [targets[:, fold.valid].mean(axis=1) ** 2 for fold in folds]
    return Order(
        drift=round(max(inflation, least_inflation), 3),
        between_folds=round(float(np.mean(squared_means)) * targets.shape[1], 3),
        shuffled=_are_shuffled(folds, steps),
        few_blocks=bool(blocks < max(len(folds), FEWEST_BLOCKS)),
    )


def order_of_sources(pseudo: PseudoPopulation) -> Order:
    """Measure the autocorrelation within each file, which joining them at random hides.

    What drift adds to the difference between classes grows with the columns, and the standard
    error with their root.
    """
    inflations = []
    for source in pseudo.sources:
        kinds = np.empty(len(source.X), dtype=np.intp)
        for kind, rows in enumerate(source.rows):
            kinds[rows] = kind
        halves = (Fold(np.arange(0, len(kinds), 2), np.arange(1, len(kinds), 2)),)
        columns, data = column_subsample(source.X), DataSplit(source.X, kinds)
        # Factors under 1 must count too, or the noise of many files would add up.
        order = measure_order(columns, data, halves, are_classes=True, least_inflation=0)
        inflations.append(order.drift)
    widths = [source.X.shape[1] for source in pseudo.sources]
    excess = max(float(np.average(inflations, weights=widths)) - 1, 0)
    return Order(drift=round(1 + excess * max(sum(widths) / 2, 1) ** 0.5, 3), shuffled=True)


def _standardized(series: FloatArray) -> FloatArray:
    """Scale each series to mean 0 and length 1. Missing values and constants become 0."""
    known = ~np.isnan(series)
    series = np.where(known, series, 0)
    series /= np.abs(series).max(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
    series -= known * (series.sum(axis=1) / known.sum(axis=1).clip(min=1))[:, None]
    lengths = np.linalg.norm(series, axis=1, keepdims=True)
    return np.asarray(series / np.where(lengths > VARIANCE_TOLERANCE, lengths, np.inf))


def _by_step(series: FloatArray, steps: IntArray) -> FloatArray:
    counts = np.bincount(steps)
    if len(counts) == len(steps):
        return series
    means = np.array([np.bincount(steps, each) / counts for each in series])
    means = means.reshape(len(series), len(counts))
    return np.asarray(means - means.mean(axis=1, keepdims=True))


def _autocorrelation(series: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the weighted mean autocorrelation of centred series by lag; 0 if none varies."""
    length = series.shape[1]
    padded = fft.next_fast_len(2 * length, real=True)
    squares = np.einsum("ij,ij->i", series, series)
    weights = np.where(squares > VARIANCE_TOLERANCE**2, weights, 0) / squares.clip(
        min=VARIANCE_TOLERANCE**2
    )
    lagged = fft.irfft(weights @ np.abs(fft.rfft(series, padded)) ** 2, padded)[:length]
    return np.asarray(lagged / lagged[0] if lagged[0] > 0 else np.zeros(length))


def _are_shuffled(folds: tuple[Fold, ...], steps: IntArray) -> bool:
    """Return whether most validation rows have a neighbour among the training rows."""
    beside = []
    for fold in folds:
        trained = np.zeros(steps.max() + 3, dtype=bool)
        trained[steps[fold.train] + 1] = True
        beside.append(np.mean(trained[steps[fold.valid]] | trained[steps[fold.valid] + 2]))
    return bool(np.mean(beside) > 0.5)
