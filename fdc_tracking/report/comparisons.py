"""The comparison of several curves: its sentences, which stay few, and its report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.comparison import Grid, Ranking, grid_of, rank
from fdc_tracking.analysis.pairing import (
    TradeOff,
    same_features,
    shared_points,
    trade_offs,
    value_at,
    why_unpaired,
)
from fdc_tracking.analysis.sizes import Profile
from fdc_tracking.curve import Curve
from fdc_tracking.curve.formatting import (
    format_goal,
    gain_text,
    most_false_alarms,
    score_text,
    size_text,
    with_false_alarms_at,
)
from fdc_tracking.plots.figures import comparison_figure, heat_map_figure
from fdc_tracking.plots.frame import XAxis
from fdc_tracking.report.caveats import data_notes, family_warnings
from fdc_tracking.report.curves import NOTHING_TO_PLAN_ON, plans, reporter_of, summarize
from fdc_tracking.report.methods import comparison_methods, title_of
from fdc_tracking.report.report import Drawing, Picture, Report, Section
from fdc_tracking.report.subsets import MOST_KEPT_NAMED, SubsetReporter, needed_text
from fdc_tracking.report.tables import ranking_overview
from fdc_tracking.wording import Displayed, capital, counted, listed

MOST_NAMED = 3
_OF_SEVERAL = {
    "better": "Clearly better than {leader} where tested",
    "no clear difference": "No clear difference from {leader}",
    "worse": "Clearly worse than {leader}",
    "not tested": "Not tested against {leader}, for want of a second fold or a shared size",
}
_OF_A_MEMBER = {"rank": "rank", "needed": "needed_for_common_goal"}


@dataclass(frozen=True, eq=False)
class Comparison(Ranking, Displayed):
    """Curves ranked by their best score. It comes from :func:`compare`.

    Attributes
    ----------
    verdicts : tuple of str
        The sentences, the headline first.
    curves : dict
        By label.
    leader : str
        The label of the first in the ranking.
    goal : float or None
        The one goal for all, where one is given or they count features.
    ranking : DataFrame
        A row per run, best first, with its sizes and its verdict.
    differences : DataFrame
        Each run's score less the leader's at each x, with 95% intervals that hold together.
    answers, tests, outcomes, goal_is_default, size
        What the sentences are made from. These may change.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB, MultinomialNB
    >>> from fdc_tracking import compare, compute_curve, load_dataset
    >>> wine = load_dataset("wine")
    >>> comparison = compare([compute_curve(m, wine) for m in (MultinomialNB(), GaussianNB())])
    >>> comparison.ranking["run"].tolist()
    ['GaussianNB', 'MultinomialNB']
    """

    verdicts: tuple[str, ...]


def compare(curves: Sequence[Curve] | Mapping[str, Curve], goal: float | None = None) -> Comparison:
    """Rank curves by their best score, and test each against the leader on the same folds.

    Parameters
    ----------
    curves : sequence or mapping of Curve
        Curves of one scorer over one axis. A mapping gives their labels.
    goal : float, optional
        One goal for all. By default the one that they share, or else the highest round one that
        every curve with signal reaches.

    Returns
    -------
    Comparison
        With ``leader``, ``goal``, ``verdicts``, and the tables ``ranking`` and ``differences``.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import NearestCentroid
    >>> from fdc_tracking import compare, compute_curve, load_dataset
    >>> wine = load_dataset("wine")
    >>> compare([compute_curve(m, wine) for m in (NearestCentroid(), GaussianNB())]).leader
    'GaussianNB'
    """
    ranking = rank(curves, goal)
    return Comparison(**vars(ranking), verdicts=tuple(_verdicts(ranking)))


def report_comparison(
    comparison: Comparison,
    title: str = "",
    run_ids: Mapping[str, str] | None = None,
    swept: Mapping[str, Mapping[str, str]] | None = None,
    failed: Mapping[str, str] | None = None,
    further: Sequence[Comparison] = (),
    by: str = "",
) -> Report:
    """Return a comparison's report, with a part for each of those that cannot share its chart.

    ``run_ids`` is by label; ``swept`` by key, then by label; and ``failed`` has why jobs failed.
    The runs may be the values of ``by``.
    """
    parts = [comparison, *further]
    first, *rest = (_report_of_one_chart(part, title, run_ids, swept) for part in parts)
    curves = {label: curve for part in parts for label, curve in part.curves.items()}
    return replace(as_family(first, curves, failed or {}, by), further=rest)


def as_family(
    report: Report, curves: Mapping[str, Curve], failed: Mapping[str, str], by: str
) -> Report:
    """Add what is said of all the runs: the title, warnings, advice and notes on their data."""
    warnings, advice = family_warnings(curves, failed)
    opening, *sections = report.sections
    if failed:
        names = listed(list(failed), MOST_NAMED)
        said = f"This leaves out {counted(len(failed), 'jobs')} that failed: {names}."
        opening = replace(opening, paragraphs=[said, *opening.paragraphs])
    ending = f", by {by}" if by else f": {counted(len(curves), 'runs')} compared"
    return replace(
        report,
        title=report.title + ending,
        warnings=warnings,
        advice=advice,
        sections=[opening, *sections],
        data_notes=data_notes(curves, by),
    )


def _report_of_one_chart(
    comparison: Comparison,
    title: str,
    run_ids: Mapping[str, str] | None,
    swept: Mapping[str, Mapping[str, str]] | None,
) -> Report:
    headline, *notes = comparison.verdicts
    ranking = comparison.ranking.assign(run_id=comparison.ranking["run"].map(run_ids or {}))
    tables = {"ranking": ranking, "differences": comparison.differences}
    plot = partial(comparison_figure, comparison, shared_axis(comparison.curves), headline)
    figures: dict[str, Drawing] = {"curve": plot}
    pictures = [Picture(plot, f"Plot. {headline}")]
    if grid := grid_of(comparison, swept or {}):
        sentence = grid_sentence(grid) if grid.best else headline
        tables["heatmap"], figures["heatmap"] = (
            grid.table(),
            partial(heat_map_figure, grid, sentence),
        )
        pictures.insert(0, Picture(figures["heatmap"], f"Plot. {sentence}"))
    metrics = {} if comparison.goal is None else {"common_goal": comparison.goal}
    standings = ranking.set_index("run")[list(_OF_A_MEMBER)].rename(columns=_OF_A_MEMBER)
    overview, leader = ranking_overview(comparison), comparison.leader
    named = leader if comparison.has_signal else None
    own_goal = None if comparison.goal_is_default else comparison.goal
    planned = [leader] if own_goal is None else comparison.fewest[:MOST_NAMED] or [leader]
    summaries = {label: summarize(comparison.curves[label], own_goal) for label in planned}
    return Report(
        title=title_of(list(comparison.curves.values())),
        plot_title=title,
        curves=[comparison.curves[label] for label in ranking["run"]],
        sentences=comparison.verdicts,
        overview=overview,
        description=(headline, overview),
        sections=[
            Section("", headline, pictures, notes, table=overview),
            *(part for label, each in summaries.items() for part in plans(each, f", for {label}")),
        ],
        methods=comparison_methods(
            comparison, {label: reporter_of(curve) for label, curve in comparison.curves.items()}
        ),
        tables=tables,
        figures=figures,
        metrics=metrics,
        details={"leader": named, "verdicts": comparison.verdicts},
        tags={"leader": named or "none"},
        member_metrics={
            str(label): metrics | row.dropna().to_dict()
            for label, row in standings.astype(float).iterrows()
        },
    )


def shared_axis(curves: Mapping[str, Curve]) -> XAxis:
    """Return the axis of a chart of them all."""
    return reporter_of(next(iter(curves.values()))).x_axis(list(curves.values()))


def grid_sentence(grid: Grid) -> str:
    (row, column), *ties = grid.best
    cell = f"{grid.keys[0]}={grid.rows[row]} with {grid.keys[1]}={grid.columns[column]}"
    which = f"Of {len(grid.best)} best cells that tie, the first" if ties else "The best cell"
    return f"{which} is {cell}: {reporter_of(grid.leader).best_text()}."


def positive_classes(curves: Mapping[str, Curve]) -> Iterator[str]:
    """Yield which curves are about which class, where they differ."""
    runs: dict[str, list[str]] = {}
    for label, curve in curves.items():
        if curve.metric.positive_class and curve.rows.positive_label is not None:
            runs.setdefault(str(curve.rows.positive_label), []).append(label)
    if len(runs) > 1:
        for name, labels in islice(runs.items(), MOST_NAMED):
            yield f"The positive class is {name} for {_labels(labels)}."


def _verdicts(ranking: Ranking) -> Iterator[str]:
    ranked = {label: found.curve for label, found in ranking.answers.items()}
    if len(ranked) == 1:
        yield summarize(ranking.first, ranking.goal).sentence
        return
    if not ranking.has_signal:
        best = reporter_of(ranking.first).against_chance()
        yield f"No run is shown to beat chance: the best score, of {ranking.leader}, is {best}"
        yield NOTHING_TO_PLAN_ON
        yield from positive_classes(ranked)
        return
    contrasts = list(islice(_contrasts(ranking.answers), MOST_NAMED))
    tests, on_goal = list(_test_sentences(ranking)), list(_goal_sentences(ranking))
    # Two sweeps of one model meet at the largest size, so there the contrast is the news.
    is_tied = all(test.is_tie for test in ranking.tests.values())
    said = [*contrasts, *tests] if is_tied or len(ranked) == 2 else [*tests, *contrasts]
    if blind := [label for label, found in ranking.answers.items() if found.beats_chance is False]:
        said.append(f"Not shown to beat chance: {_labels(blind)}.")
    yield from map(_trade_off, islice(trade_offs(ranked.values()), MOST_NAMED))
    if ranking.goal_is_default:
        yield from [*said, *on_goal]
    elif contrasts or not ranking.first.subsets:
        yield from [*said[:1], *on_goal, *said[1:]]
    else:
        yield from [*on_goal, *said]
    if ranking.size:
        noun = ranking.first.axis.noun
        yield (
            f"They are tested at {size_text(ranking.first, ranking.size)}, the most that all have, "
            f"allowing for which {noun} were sampled."
        )
    yield from positive_classes(ranked)


def _test_sentences(ranking: Ranking) -> Iterator[str]:
    """Yield who leads, the closest tests in full, and the other runs by their verdicts."""
    leader, outcomes = ranking.leader, ranking.outcomes
    told = [label for label in outcomes if label in ranking.tests]
    if len(outcomes) > MOST_NAMED:
        told = told[:1]
    if len(outcomes) > 1 or not told:
        yield _who_leads(ranking)
    yield from (_duel(label, ranking) for label in told)
    for outcome in dict.fromkeys(outcomes.values()):
        if labels := [
            label for label in outcomes if outcomes[label] == outcome and label not in told
        ]:
            reason = why_unpaired(ranking.curves[labels[0]], ranking.first)
            opening = _OF_SEVERAL.get(outcome, f"Not paired with {{leader}}, having {reason}")
            yield f"{opening.format(leader=leader)}: {_labels(labels)}."


def _who_leads(ranking: Ranking) -> str:
    leaders, outcomes = (
        list(ranking.ranking.query("rank == 1")["run"]),
        list(ranking.outcomes.values()),
    )
    first, score, place = ranking.first, ranking.answers[ranking.leader].best_score, ""
    if ranking.size:
        score = float(value_at(first, first.primary.mean(), ranking.size))
        place = reporter_of(first).place(ranking.size)
    best = score_text(first, reporter_of(first).figure(score))
    best += most_false_alarms(
        (ranking.curves[label], ranking.size or ranking.answers[label].best_x) for label in leaders
    )
    best, beaten = best + place, outcomes.count("worse")
    if len(leaders) > 1:
        opening = f"{listed(leaders, MOST_NAMED)} tie for the lead with {best}"
        rest = len(outcomes) + 1 - len(leaders)
        share = f"{beaten} of the {rest} runs behind them" if beaten < rest else "the rest"
        return f"{opening}; {leaders[0]} clearly beats {share}." if beaten else f"{opening}."
    if close := [
        label for label, said in ranking.outcomes.items() if said == "no clear difference"
    ]:
        return (
            f"There is no clear winner: {leaders[0]} has the highest score, {best}, but "
            f"{listed(close, MOST_NAMED)} {'is' if len(close) == 1 else 'are'} not clearly behind."
        )
    opening = f"{leaders[0]} leads with {best}"
    if beaten:
        share = "all" if beaten == len(outcomes) else f"{beaten} of the"
        return f"{opening}, and clearly beats {share} {len(outcomes)} other runs."
    return f"{opening}."


def _duel(label: str, ranking: Ranking) -> str:
    """Return one run's test against the leader."""
    names, test, first = [label, ranking.leader], ranking.tests[label], ranking.first
    curves, scores = [ranking.curves[name] for name in names], test.scores
    sides = list(zip(curves, test.place, strict=True))
    places = [reporter_of(curve).place(x) for curve, x in sides]
    ahead, behind, sign = (0, 1, 1) if test.mean > 0 else (1, 0, -1)
    apart = () if test.verdict == "no clear difference" else scores
    figures = [
        with_false_alarms_at(curve, reporter_of(curve).figure(score, *apart), x)
        for score, (curve, x) in zip(scores, sides, strict=True)
    ]
    own_place = places[ahead] if places[0] != places[1] else ""
    facts = f"{score_text(first, figures[ahead])}{own_place}"
    facts += f" against {figures[behind]}{places[behind]}"
    if test.verdict == "not tested":
        why = "one fold gives" if first.has_one_fold else "these scores give"
        return f"{names[ahead]} scores {facts} for {names[behind]}; {why} no interval."
    low, high = sorted([sign * test.low, sign * test.high])
    difference = gain_text(abs(test.mean), (low, high), "95% interval: ")
    facts += " (equal in every fold)" if test.is_tie else f", a difference of {difference}"
    if test.verdict != "no clear difference":
        return f"{names[ahead]} is better than {names[behind]}: {facts}."
    if test.mean == 0:
        return f"No clear difference between {ranking.leader} and {label}, which tie: {facts}."
    return f"No clear difference between {names[ahead]} and {names[behind]}: {facts}."


def _goal_sentences(ranking: Ranking) -> Iterator[str]:
    """Yield what to plan on, what each run needs for the goal, and which runs miss it."""
    if ranking.goal is None:
        return
    answers, first = ranking.answers, ranking.first
    goal = score_text(first, format_goal(first, ranking.goal))
    reaching = [label for label, each in answers.items() if each.goal_reached]
    missing = [label for label in answers if label not in reaching]
    bests = [
        f"{label} has {reporter_of(answers[label].curve).best_text(ranking.goal)}"
        for label in missing
    ]
    if not reaching:
        yield f"No run reaches the goal of {goal}: at best, {bests[0]}."
        return
    if ranking.goal_is_default:
        goal += most_false_alarms((answers[k].curve, answers[k].needed) for k in ranking.by_need)
        yield (
            f"No goal was given, so the default goal is {goal}: the highest round score that all "
            f"runs reach{', of those that beat chance' if missing else ''}."
        )
    else:
        miss = f"; {listed(missing, MOST_NAMED)} {'misses' if len(missing) == 1 else 'miss'} it"
        yield f"{_plan(ranking, reaching, goal)}{miss if missing else ''}."
    # Runs that tie are told alike: all in full, or else all in brief.
    full = ranking.fewest if len(ranking.fewest) <= MOST_NAMED else []
    if full:
        yield " ".join(_need(label, answers[label]) for label in full)
    if brief := [
        with_false_alarms_at(each.curve, f"{label} needs {each.needed}", each.needed)
        for label in ranking.by_need
        if label not in full and (each := answers[label])
    ]:
        yield f"{'Of the others' if full else 'For the goal'}, on average, {_labels(brief)}."
    if missing and not ranking.goal_is_default:
        yield f"Short of the goal, at their best: {_labels(bests)}."


def _plan(ranking: Ranking, reaching: Sequence[str], goal: str) -> str:
    """Return the one size that serves each of the runs that need the fewest, if any has a size."""
    answers = {label: ranking.answers[label] for label in ranking.fewest}
    curve = ranking.first
    if sizes := {label: size for label, each in answers.items() if (size := _set_size(each))}:
        kept = max(len(_reporter(answers[k]).subsets.selected(size)) for k, size in sizes.items())
        most = "at most " if len(set(sizes.values())) > 1 else ""
        claim = f"Keep {most}{counted(kept, f'chosen {curve.axis.noun}', commas=False)}"
    elif sizes := {label: each.needed_safe for label, each in answers.items() if each.needed_safe}:
        sizes = dict.fromkeys(sizes, max(sizes.values()))
        claim = f"Plan on {size_text(curve, max(sizes.values()))}"
    elif sizes := {label: each.needed for label, each in answers.items() if each.needed}:
        claim = f"On average it takes {size_text(curve, max(sizes.values()))}"
    goal += most_false_alarms(
        (ranking.curves[label], sizes.get(label, ranking.answers[label].best_x))
        for label in sizes or reaching
    )
    if not sizes:
        verb = "reaches" if len(reaching) == 1 else "reach"
        return f"{listed(reaching, MOST_NAMED)} {verb} the goal of {goal}"
    runs = " or ".join(list(sizes)[:MOST_NAMED])
    if len(sizes) > MOST_NAMED:
        runs += f" or {len(sizes) - MOST_NAMED} more"
    return f"{claim}, with {runs}, to reach the goal of {goal}"


def _reporter(found: Answer) -> SubsetReporter:
    return SubsetReporter(found.curve)


def _set_size(found: Answer) -> int | None:
    """Return the size of the chosen set that reaches the goal, where sets are chosen."""
    is_chosen = found.curve.subsets and found.curve.subsets.are_chosen
    return _reporter(found).measured(found.needed) if is_chosen and found.needed else None


def _need(label: str, found: Answer) -> str:
    if size := _set_size(found):
        some = _reporter(found).set_text(size, MOST_KEPT_NAMED)
        return f"{label} needs {with_false_alarms_at(found.curve, some, size)}."
    said = f"On average {label} needs {needed_text(found)}"
    if found.needed_safe:
        return f"{said}, and with {found.needed_safe} it reaches the goal nine times in ten."
    return f"{said}, and no size is shown to be safe."


def _contrasts(answers: Mapping[str, Answer]) -> Iterator[str]:
    """Yield chosen subsets and outages against random ones on their data, best of their model."""
    curves = {label: found.curve for label, found in answers.items()}
    subsets = {label: curve.subsets for label, curve in curves.items() if curve.subsets}
    for label in sorted(subsets, key=lambda label: not subsets[label].are_chosen):
        curve = curves[label]
        random = [
            name
            for name, other in subsets.items()
            if other.are_samples
            and same_features(curve, curves[name])
            and not why_unpaired(curve, curves[name])
        ]
        alike = [name for name in random if curves[name].model == curve.model]
        if subsets[label].are_chosen and random:
            name = (alike or random)[0]
            yield from _chosen_against_random(label, curve, name, answers[name])
        elif not subsets[label].retrained and alike:
            yield from _outage_against_retraining(label, curve, alike[0], curves[alike[0]])


def _chosen_against_random(label: str, curve: Curve, name: str, random: Answer) -> Iterator[str]:
    if random.goal is None or random.needed is None:
        return
    chosen = Profile.of(curve).needed(random.goal)
    alarms = most_false_alarms([(random.curve, random.needed), (curve, chosen or curve.x[-1])])
    subject = counted(chosen or "No", f"chosen {curve.axis.noun}", commas=False)
    yield (
        f"{subject} ({label}) {'matches' if chosen == 1 else 'match'} the "
        f"{counted(random.needed, 'random ones', commas=False)} ({name}) needed for "
        f"the goal of {score_text(curve, format_goal(curve, random.goal))}{alarms}."
    )


def _outage_against_retraining(label: str, outage: Curve, name: str, refit: Curve) -> Iterator[str]:
    shared, sizes = shared_points(outage, refit), np.array(outage.x, dtype=float)
    if shared:
        ours, theirs = min(shared, key=lambda points: abs(sizes[points[0]] - sizes.max() / 2))
        without, retrained = outage.primary.mean()[ours], refit.primary.mean()[theirs]
        yield (
            f"With {size_text(outage, outage.x[ours])} left, retraining ({name}) gives "
            f"{reporter_of(refit).score_at(theirs, without)}, against "
            f"{reporter_of(outage).score_at(ours, retrained)} without it ({label})."
        )


def _trade_off(found: TradeOff) -> str:
    """Return whether more features or more trials would buy more."""
    curve, noun = found.curve, found.curve.axis.noun
    claim = {
        "features": f"more {noun} would buy more than more trials",
        "trials": f"more trials would buy more than more {noun}",
        "neither": f"more {noun} or more trials would both buy little",
        "unclear": f"more {noun} and more trials are not clearly different in what they would buy",
    }[found.buys_more]
    part = {0.5: "half", 0.25: "a quarter of"}.get(found.share, f"{found.share:.0%} of")
    scores = float(curve.primary.mean()[-1]), found.with_fewer_features, found.with_fewer_trials
    top, features, trials = (reporter_of(curve).figure(score, *scores) for score in scores)
    top = with_false_alarms_at(curve, score_text(curve, top), curve.x[-1])
    sentence = (
        f"{claim}: {top} becomes {features} with {part} the {noun}, and "
        f"{trials} with {part} the training trials."
    )
    return capital(sentence) if found.is_only_model else f"For {curve.model.label}, {sentence}"


def _labels(labels: Sequence[str]) -> str:
    return listed(labels, MOST_NAMED, separator="; ")  # a label may hold commas
