"""The form of ``scores.parquet``: a row per cell, in any order."""

from typing import Any

import numpy as np
import pandas as pd

from fdc_tracking.curve.axis import XValue
from fdc_tracking.curve.curve import Curve
from fdc_tracking.curve.scores import FloatArray, IntArray
from fdc_tracking.curve.storage.description import Description

KEYS = ["scorer", "x", "fold", "draw"]


def table_of_cells(curve: Curve) -> pd.DataFrame:
    table, keys = curve.table(), _x_keys(curve.x)
    point = np.arange(len(table)) // (curve.n_folds * curve.n_draws) % len(keys)
    if curve.numeric_x is None:
        table["x"] = np.array(keys, dtype=object)[point]
    return table if len(set(keys)) == len(keys) else table.assign(point=point)


def cells_of_table(table: pd.DataFrame, stored: Description) -> tuple[FloatArray, FloatArray]:
    """Training and validation scores as (scorer, point, fold, draw). Raises ``ValueError``."""
    names = [scorer.metric.name for scorer in stored.scorers]
    shape = (len(names), len(stored.x), len(stored.rows.train_sizes), stored.n_draws)
    indices = [
        pd.Index(names).get_indexer(table["scorer"]),
        _points(table, _x_keys(stored.x)),
        pd.RangeIndex(shape[2]).get_indexer(table["fold"]),
        pd.RangeIndex(shape[3]).get_indexer(table["draw"]),
    ]
    foreign = np.any([index < 0 for index in indices], axis=0)
    places = np.ravel_multi_index(indices, shape, mode="clip")
    if (surplus := foreign | pd.Index(places).duplicated()).any():
        cell = _named(table.loc[surplus, KEYS].iloc[0].tolist())
        raise ValueError(f"the cell {cell} is repeated, or is none of this curve's")
    if len(places) < np.prod(shape):
        first = np.setdiff1d(np.arange(len(places) + 1), places)[0]
        scorer, point, fold, draw = np.unravel_index(first, shape)
        cell = _named([names[scorer], stored.x[point], fold, draw])
        raise ValueError(f"the cell {cell} is missing")
    order = np.argsort(places)
    train, valid = (
        table[side].to_numpy(float)[order].reshape(shape) for side in ("train", "valid")
    )
    return train, valid


def _x_keys(x: tuple[XValue, ...]) -> list[Any]:
    """Parquet has no mixed columns, so categories are text there; the description has the types."""
    return list(x) if all(type(value) in (int, float) for value in x) else list(map(str, x))


def _points(table: pd.DataFrame, keys: list[Any]) -> IntArray:
    if "point" in table:
        return np.asarray(pd.RangeIndex(len(keys)).get_indexer(table["point"]))
    if len(set(keys)) == len(keys):
        return np.asarray(pd.Index(keys).get_indexer(table["x"]))
    # Version 1 told points of one x apart by their order alone.
    twins = table.groupby(KEYS, observed=True)
    turns = [keys[:point].count(key) for point, key in enumerate(keys)]
    known = pd.MultiIndex.from_arrays([keys, turns])
    points = known.get_indexer(pd.MultiIndex.from_arrays([table["x"], twins.cumcount()]))
    in_order = pd.Series(points).groupby(table["scorer"].to_numpy()).is_monotonic_increasing.all()
    if not in_order and (twins["valid"].nunique() > 1).any():
        raise ValueError("points that share an x have changed places")
    return np.asarray(points)


def _named(values: list[Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in zip(KEYS, values, strict=True))
