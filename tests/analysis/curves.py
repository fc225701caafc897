"""Curves built from formulas, whose answers can be worked out on paper."""

import numpy as np

from fdc_tracking.curve import NO_AXIS, Axis, Curve, Metric, Model, Rows, Scores, Subsets

AXES = {
    "validation": Axis("C"),
    "learning": Axis("n_rows", "training rows", "rows"),
    "none": NO_AXIS,
}
FACTS = {"rfe": {"varies_by": "fold", "chosen_by": "elimination"}, "outage": {"retrained": False}}


def make_curve(
    x,
    mean,
    *,
    by_fold=(0, 0, 0, 0, 0),
    by_draw=(0,),
    kind="dropping",
    scorer="accuracy",
    baseline=0.1,
    model="Model",
    rows=1000,
    columns_per_unit=1,
    seed=0,
    **row_fields,
):
    """Each score is ``mean`` plus the offsets, which are given once or for each point."""
    folds, draws = np.atleast_2d(by_fold), np.atleast_2d(by_draw)
    valid = np.array(mean, dtype=float)[:, None, None] + folds[:, :, None] + draws[:, None, :]
    _, n_folds, n_draws = valid.shape
    held_out = rows // max(n_folds, 2)
    subsets = None
    if kind not in AXES:
        noise = np.random.default_rng(seed).random((n_folds if kind == "rfe" else n_draws, x[-1]))
        names = tuple(f"u{unit}" for unit in range(x[-1]))
        of_column = np.arange(x[-1]).repeat(columns_per_unit)
        subsets = Subsets(names, of_column, noise.argsort(axis=1), **FACTS.get(kind, {}))
    noun = "features" if columns_per_unit == 1 else "units"
    return Curve(
        kind=kind,
        axis=AXES.get(kind, Axis(f"n_{noun}", noun, "units")),
        x=tuple(x),
        scores={scorer: Scores(Metric.of(scorer, scorer), valid + 0.05, valid, baseline)},
        model=Model(model) if isinstance(model, str) else model,
        rows=Rows(
            **{"data_digest": "data", "folds_digest": "folds", **row_fields},
            train_sizes=(rows - held_out,) * n_folds,
            valid_sizes=(held_out,) * n_folds,
        ),
        subsets=subsets,
    )


def power_law(sizes=(1, 2, 4, 8, 16, 24, 32, 48, 64), **options):
    """1 - 0.8 / sqrt(size): 0.9 at 64."""
    return make_curve(sizes, 1 - 0.8 / np.sqrt(sizes), **options)


def unswept(mean, **options):
    return make_curve([None], [mean], kind="none", **options)
