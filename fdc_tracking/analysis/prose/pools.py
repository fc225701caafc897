"""The sentences about the mean of several curves."""

import math
from collections.abc import Iterator

import pandas as pd

from fdc_tracking.analysis.prose.wording import (
    counted,
    figure,
    goal_figure,
    place,
    plural,
    score_text,
    span,
    with_class,
)
from fdc_tracking.curve import Curve


def headline(
    first: Curve, by: str, members: pd.DataFrame, mean: float, ends: tuple[float, float]
) -> str:
    x, where = members["x"], place(first, members["x"].tolist()[0])
    if first.axis.is_count and x.nunique() > 1:
        where = f", each at its largest size of {x.min()} to {x.max()} {first.axis.noun}"
    elif first.axis.role == "each":
        where += f" {first.axis.noun}"
    elif first.axis.is_swept and not first.axis.is_count:
        where += ", where it is best"
    score = score_text(first, figure(first, mean, digits=3))
    claim = f"The mean of {len(members)} {plural(by) if len(members) > 1 else by} is {score}{where}"
    if math.isnan(ends[0]):
        return f"{claim}."
    return f"{claim} (90% interval across {plural(by)}: {span(first, *ends)})."


def notes(first: Curve, members: pd.DataFrame) -> Iterator[str]:
    if len(members) < 2:
        return
    worst, best = (members.loc[at] for at in (members["score"].idxmin(), members["score"].idxmax()))
    lowest = with_class(first, figure(first, worst["score"], best["score"]))
    yield (
        f"They range from {lowest} for {worst['run']} "
        f"to {figure(first, best['score'], worst['score'])} for {best['run']}."
    )
    if members["beats_chance"].notna().all():
        shown = int(members["beats_chance"].sum())
        are = "is" if shown == 1 else "are"
        yield f"Taken one by one, {shown} of the {len(members)} {are} shown to beat chance."


def needs(first: Curve, members: pd.DataFrame, goal: float) -> list[str]:
    sizes, score = members["needed"].dropna(), score_text(first, goal_figure(first, goal))
    count = len(sizes) if first.subsets else int((members["score"] >= goal).sum())
    claim = f"{count} of the {len(members)} {'reaches' if count == 1 else 'reach'} {score}"
    if sizes.empty:
        return [f"{claim}."]
    fewest = f"{sizes.min()} to " * (sizes.nunique() > 1)
    return [f"{claim}, with {fewest}{counted(sizes.max(), first.axis.noun)}."]
