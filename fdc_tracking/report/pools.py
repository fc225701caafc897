"""The mean of several curves: its sentences and its report."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

import pandas as pd

from fdc_tracking.analysis.pairing import common_size
from fdc_tracking.analysis.pooling import FEWEST_TO_FLIP, MeanCurve, average
from fdc_tracking.curve import Curve
from fdc_tracking.curve.formatting import (
    false_alarms_at,
    format_goal,
    format_score,
    most_false_alarms,
    score_text,
    size_text,
    span,
    with_class,
    with_false_alarms,
    with_false_alarms_at,
)
from fdc_tracking.plots.figures import Panel, figure_of, pool_panel
from fdc_tracking.report.caveats import Advice, without_advice
from fdc_tracking.report.comparisons import (
    Comparison,
    as_family,
    compare,
    positive_classes,
    report_comparison,
    shared_axis,
)
from fdc_tracking.report.curves import plans, reporter_of, summarize
from fdc_tracking.report.methods import pool_methods, title_of
from fdc_tracking.report.report import Picture, Report, Section
from fdc_tracking.report.subsets import choice_counts
from fdc_tracking.report.tables import (
    MOST_MEMBERS_SHOWN,
    Column,
    TextTable,
    first_rows,
    members_overview,
)
from fdc_tracking.wording import Displayed, listed, plural

MOST_CHOICES_NAMED = 8


@dataclass(frozen=True, eq=False)
class Pool(MeanCurve, Displayed):
    """The mean of several curves, each of which counts once. It comes from :func:`pool`.

    Attributes
    ----------
    sentences : tuple of str
        The headline first.
    curves, by, goal
        The curves by label, what each is, such as "file", and the goal for all.
    mean, low, high : float
        The mean, and its 90% interval across the curves.
    beats_chance, p_value, clear_times
        The test across the curves: its verdict, its p, and over time the times that pass it.
    x
        Where the mean is taken. It is None where each curve is at its largest size.
    members : DataFrame
        A row per curve, with its score there.
    points : DataFrame
        The mean curve: x, mean, low, high, and how many curves have that point.
    chosen : DataFrame or None
        Where the curves name sets: for each feature, how many hold it and how many could.
    comparison : Comparison or None
        Where the curves are other features of the same trials, as areas are.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import compute_curve, load_dataset, pool
    >>> days = [load_dataset("spikes", n_neurons=4, seed=day) for day in range(3)]
    >>> pool([compute_curve(GaussianNB(), day) for day in days]).points["curves"].tolist()
    [3, 3, 3, 3]
    """

    sentences: tuple[str, ...]
    chosen: pd.DataFrame | None = None
    comparison: Comparison | None = field(default=None, repr=False)


def pool(
    curves: Sequence[Curve] | Mapping[str, Curve], goal: float | None = None, *, by: str = "curve"
) -> Pool:
    """Average several curves, such as one for each session, with an interval across them.

    Parameters
    ----------
    curves : sequence or mapping of Curve
        Curves of one scorer over one axis. A mapping gives their labels.
    goal : float, optional
        As for :func:`summarize`. By default, the one that the curves share.
    by : str, default="curve"
        What each curve is, for the sentences.

    Returns
    -------
    Pool
        With ``mean``, ``low``, ``high``, ``sentences``, and the tables ``members`` and ``points``.
        Over features or rows, ``mean`` is of each curve at its largest size. Over time or a
        parameter, it is the peak of the mean curve.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import compute_curve, load_dataset, pool
    >>> days = [load_dataset("spikes", n_neurons=n, seed=n) for n in (8, 10, 12)]
    >>> pooled = pool([compute_curve(GaussianNB(), day) for day in days])
    >>> pooled.members["x"].tolist(), pooled.low < pooled.mean < pooled.high
    ([8, 10, 12], True)
    """
    mean = average(curves, goal, by)
    comparison = compare(mean.curves, mean.goal) if mean.shares_trials else None
    if comparison:
        said = [*comparison.verdicts, *without_advice(_size_notes(mean))[0]]
    else:
        headline, *test = _headlines(mean)
        said = [headline, *_goal_notes(mean), *test, *_notes(mean), *positive_classes(mean.curves)]
    if (chosen := choice_counts(mean.curves.values(), mean.goal)) is not None:
        rows = chosen[chosen["chosen"] > 0].to_numpy()
        votes = [f"{name} ({times} of {offered})" for name, times, offered in rows]
        names = listed(votes, MOST_CHOICES_NAMED, "more in chosen.csv")
        said.append(f"Their sets hold {names}.")
    return Pool(**vars(mean), sentences=tuple(said), chosen=chosen, comparison=comparison)


def mean_panel(pool: Pool) -> Panel:
    """Return the chart of a pool: its reporter's own, or else the mean curve."""
    own, headline = reporter_of(pool.first).pool_panel(pool), pool.sentences[0]
    if own:
        return replace(own, sentence=headline)
    return pool_panel(pool, shared_axis(pool.curves), headline)


def report_pool(
    pool: Pool,
    title: str = "",
    run_ids: Mapping[str, str] | None = None,
    failed: Mapping[str, str] | None = None,
) -> Report:
    """Return a pool's report. ``run_ids`` is by label, and ``failed`` has why jobs failed."""
    members = pool.members.assign(run_id=pool.members["run"].map(run_ids or {}))
    reporter = reporter_of(pool.first)
    tables = {"members": members, **reporter.pool_tables(pool)}
    if pool.comparison:
        report = report_comparison(pool.comparison, title, run_ids, failed=failed, by=pool.by)
        opening, more = report.sections[0], pool.sentences[len(report.sentences) :]
        figures, sections = dict(report.figures), [*_plans(pool)]
        if own := reporter.pool_panel(pool):
            figures["mean"] = partial(figure_of, [own])
            sections.append(Section("Mean", pictures=[Picture(figures["mean"], "Plot. Mean")]))
        return replace(
            report,
            sentences=pool.sentences,
            advice=[*report.advice, *without_advice(_size_notes(pool))[1]],
            sections=[replace(opening, paragraphs=[*opening.paragraphs, *more]), *sections],
            tables={**report.tables, **tables},
            figures=figures,
            metrics={**report.metrics, "best_score": float(members["score"].max())},
            details={**report.details, "by": pool.by, "sentence": pool.sentences[0]},
            tags={**report.tags, "by": pool.by},
            ranked_as=pool.as_curve(),
        )
    (headline, *notes), first, overview = pool.sentences, pool.first, members_overview(pool)
    plot = partial(figure_of, [mean_panel(pool)])
    sections = [Section("", headline, [Picture(plot, f"Plot. {headline}")], notes, table=overview)]
    chosen = {} if pool.chosen is None else {"chosen": pool.chosen}
    for table in chosen.values():
        heading = f"How many {plural(pool.by)} chose each of the {first.axis.noun}"
        sections.append(Section(heading, table=_choices(table, plural(pool.by))))
    sections += _plans(pool)
    metrics = {
        "best_score": pool.mean,  # by which runs are sorted
        "best_x": pool.x,
        "mean_score": pool.mean,
        "mean_low": pool.low,
        "mean_high": pool.high,
        "pooled_curves": len(pool.curves),
        "goal": pool.goal,
        "goal_reached": pool.goal_reached,
        "beats_chance": pool.beats_chance,
        "p_value": pool.p_value,
    }
    # The mean curve is under its members' key, so that one chart shows them all.
    keys = {"mean": "valid_mean", "low": "mean_low", "high": "mean_high"}
    if first.numeric_x is not None:
        keys["x"] = "x"
    report = Report(
        title=title_of(list(pool.curves.values())),
        plot_title=title,
        curves=list(pool.curves.values()),
        sentences=pool.sentences,
        overview=overview,
        description=(headline, overview, *notes),
        sections=sections,
        methods=pool_methods(pool, reporter, summarize(first, pool.goal)),
        tables={**tables, "curve": pool.points, **chosen},
        figures={"curve": plot},
        metrics={name: value for name, value in metrics.items() if value is not None},
        details={"scorer": first.scorer, "by": pool.by, "sentence": headline, "notes": notes},
        tags={"by": pool.by},
        series={first.scorer: pool.points[list(keys)].rename(columns=keys)},
        ranked_as=pool.as_curve(),
    )
    return as_family(report, pool.curves, failed or {}, pool.by)


def _plans(pool: Pool) -> Iterator[Section]:
    """Yield each curve's own set and plan, since each has features of its own."""
    for label, curve in islice(pool.curves.items(), MOST_MEMBERS_SHOWN):
        yield from plans(summarize(curve, pool.goal), f", for {label}")


def _headlines(pool: MeanCurve) -> Iterator[str]:
    """Yield the mean, with its interval unless it is at chance, and then its test."""
    first, x, count, members = pool.first, pool.members["x"], len(pool.members), plural(pool.by)
    reporter = reporter_of(first)
    where = reporter.place_of_mean(x.tolist()[0])
    if first.axis.is_count and x.nunique() > 1:
        where = f", each at its largest size of {x.min()} to {x.max()} {first.axis.noun}"
    margin = _margin(pool)
    score = score_text(first, format_score(first, pool.mean, pool.goal, margin=margin))
    if pool.beats_chance is not False and pool.low is not None and pool.high is not None:
        score += f" (90% interval across {members}: {span(first, pool.low, pool.high, margin)})"
    shares = [
        false_alarms_at(pool.curves[run], at)
        for run, at in zip(pool.members["run"], x, strict=True)
    ]
    if len(known := [share for share in shares if share is not None]) == count:
        score = with_false_alarms(first, score, sum(known) / count)
    claim = f"The mean of {count} {members if count > 1 else pool.by} is {score}{where}"
    p = "" if pool.p_value is None else f" (p = {pool.p_value:.2g})"
    if pool.beats_chance is False:
        yield f"{claim}, and is not shown to beat chance{p}."
    else:
        yield f"{claim}."
    if pool.p_value is None and pool.beats_chance is not None and count > 1:
        yield f"There is no p-value: a test across {members} needs {FEWEST_TO_FLIP} or more."
    elif pool.clear_times:
        times = reporter.places(pool.clear_times)
        yield f"Across {members}, it beats chance{times}, allowing for all times{p}."
    elif pool.beats_chance and p:
        yield f"Across {members}, it beats chance{p}."


def _margin(pool: MeanCurve) -> float:
    if pool.low is None or pool.high is None:
        return math.nan
    return max(pool.mean - pool.low, pool.high - pool.mean)


def _size_notes(pool: MeanCurve) -> Iterator[str]:
    """Yield a warning where sets of features of unequal size were held against each other whole."""
    sources = [curve.source for curve in pool.curves.values()]
    sizes = {source.n_units or source.n_columns for source in sources}
    if len(sizes) > 1 and not common_size(list(pool.curves.values())):
        yield (
            f"They have {min(sizes)} to {max(sizes)} {sources[0].noun or 'features'}, and more "
            "tend to score better."
        )
        yield Advice("To test them at one size, use sweep=dropping.")


def _notes(pool: MeanCurve) -> Iterator[str]:
    first, members = pool.first, pool.members
    if len(members) < 2:
        return
    worst, best = (members.loc[at] for at in (members["score"].idxmin(), members["score"].idxmax()))
    lowest = with_class(first, format_score(first, worst["score"], best["score"]))
    highest = format_score(first, best["score"], worst["score"])
    lowest, highest = (
        with_false_alarms_at(pool.curves[member["run"]], score, member["x"])
        for score, member in ((lowest, worst), (highest, best))
    )
    yield f"They range from {lowest} for {worst['run']} to {highest} for {best['run']}."
    if members["beats_chance"].notna().all():
        shown = int(members["beats_chance"].sum())
        are = "is" if shown == 1 else "are"
        yield f"Taken one by one, {shown} of the {len(members)} {are} shown to beat chance."


def _goal_notes(pool: MeanCurve) -> Iterator[str]:
    if pool.goal is None:
        return
    first, members = pool.first, pool.members
    column = "needed" if first.subsets else "x"
    is_enough = members["needed"].notna() if first.subsets else members["score"] >= pool.goal
    places = dict(zip(members["run"][is_enough], members[column][is_enough], strict=True))
    goal = score_text(first, format_goal(first, pool.goal))
    goal += most_false_alarms((pool.curves[run], x) for run, x in places.items())
    verb = "reaches" if len(places) == 1 else "reach"
    claim = f"{len(places)} of the {len(members)} {verb} the goal of {goal}"
    if not (sizes := members["needed"].dropna()).empty:
        fewest = f"{sizes.min()} to " if sizes.nunique() > 1 else ""
        claim += f", on average with {fewest}{size_text(first, sizes.max())}"
    if places and (missing := list(members["run"][~is_enough])):
        claim += (
            f"; {listed(missing, MOST_CHOICES_NAMED)} {'does' if len(missing) == 1 else 'do'} not"
        )
    yield f"{claim}."


def _choices(counts: pd.DataFrame, members: str) -> TextTable:
    columns = [
        Column.of("name", "The most often chosen comes first.", counts["name"], is_key=True),
        Column.of(
            "chosen", f"How many {members} have it in their set.", counts["chosen"], is_key=True
        ),
        Column.of(
            "offered", f"How many {members} could have chosen it.", counts["offered"], is_key=True
        ),
    ]
    return first_rows(columns, "chosen.csv")
