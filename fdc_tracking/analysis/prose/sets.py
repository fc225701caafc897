"""The sentences that name features: a chosen set, or what each one is worth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fdc_tracking.analysis.prose.wording import counted, figure, listed, score_text
from fdc_tracking.curve import Curve, Subsets

MOST_KEPT_NAMED, MOST_OTHERS_NAMED = 20, 8


def named_set(curve: Curve, subsets: Subsets, size: int) -> Iterator[str]:
    """In the data's order, which is the order in which a model takes a bare array."""
    table, noun = subsets.consensus(size), curve.axis.noun
    fixed = subsets.rankings[0, : subsets.n_fixed]

    def with_votes(rows: pd.DataFrame) -> list[str]:
        return [
            f"{name} ({'fixed' if unit in fixed else f'{votes} of {curve.n_folds} folds'})"
            if curve.n_folds > 1 or unit in fixed
            else name
            for unit, name, votes in rows[["name", "folds_kept"]].itertuples()
        ]

    kept = with_votes(table[table["keep"]].sort_index())
    costing = "It costs" if size == 1 else "Together they cost"
    price = f" {costing} {subsets.cost(size):.10g}." if subsets.costs else ""
    names = listed(kept, MOST_KEPT_NAMED, "more in ranking.csv")
    yield f"Keep {f'all {size} {noun}' if size == len(table) > 1 else names}.{price}"
    if others := with_votes(table[~table["keep"] & (table["folds_kept"] > 0)]):
        yield (
            f"The folds chose different {noun}, so others would do as well: "
            f"{listed(others, MOST_OTHERS_NAMED, 'more in ranking.csv')}."
        )


def cut_short(curve: Curve) -> str:
    return (
        f"The best set is the largest that was tried, so more than {curve.x[-1]} may score better. "
        "Raise sweep.max_size to see."
    )


def no_set(curve: Curve) -> str:
    return f"No set of {curve.axis.noun} is recommended."


def each_sentence(curve: Curve, table: pd.DataFrame) -> str:
    noun, every = curve.axis.noun, float(curve.primary.mean()[-1])
    name, alone = table["name"].iloc[0], float(table["alone"].iloc[0])
    best = score_text(curve, figure(curve, alone, every, digits=3))
    sentence = (
        f"Alone, {name} scores best: {best}, "
        f"against {figure(curve, every, alone, digits=3)} with all {counted(len(table), noun)}."
    )
    if not (table["loss"] > 0).any():
        return sentence
    missed = table.iloc[int(np.nanargmax(table["loss"]))]
    without = figure(curve, missed["without"], every, digits=3)
    change = "error rises" if curve.metric.is_error else "score falls"
    return f"{sentence} Without {missed['name']} the {change} most, to {without}."


def each_notes(curve: Curve, table: pd.DataFrame) -> Iterator[str]:
    if "informative" not in table:
        return
    by_loss = table.sort_values("loss", ascending=False)
    telling, needed = table[table["informative"]], by_loss[by_loss["irreplaceable"]]
    if len(telling):
        names = listed(list(telling["name"]), MOST_OTHERS_NAMED, "more in each.csv")
        yield f"Informative alone: {names}."
    else:
        yield "None is shown to beat chance alone."
    if len(needed):
        names = listed(list(needed["name"]), MOST_OTHERS_NAMED, "more in each.csv")
        yield f"The others cannot replace {names}."
    else:
        yield "No single one is clearly missed, though several at once may be."
