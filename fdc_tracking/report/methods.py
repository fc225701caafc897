"""What was done: a report's title, and its methods in a paper's words."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from fdc_tracking.analysis.answer import Answer
from fdc_tracking.analysis.comparison import Ranking
from fdc_tracking.analysis.intervals import is_share
from fdc_tracking.analysis.pooling import MeanCurve
from fdc_tracking.analysis.significance import (
    FEWEST_FOLDS_TO_TEST,
    LEAST_GAIN,
    PLAIN_GAIN,
    lost_drift,
    p_value,
    score_to_beat,
    variance_inflation,
)
from fdc_tracking.analysis.sizes import LAST_STRETCH, SHARE_OF_GAIN
from fdc_tracking.curve import Curve
from fdc_tracking.curve.formatting import format_goal, score_text
from fdc_tracking.data.bundled import SIMULATED, TARGETS
from fdc_tracking.data.settings import BUNDLED_TARGET
from fdc_tracking.report.models import model_text
from fdc_tracking.report.reporters import Reporter
from fdc_tracking.wording import counted, listed, plural

MOST_TARGETS_NAMED, MOST_IN_A_TITLE = 8, 3
MOST_RUNS_NAMED, MOST_VARIANTS_TOLD = 5, 24
CORRECTED = "with the variance corrected for overlapping training sets (Nadeau and Bengio, 2003)"


def title_of(curves: Sequence[Curve]) -> str:
    """Return what was predicted from what, and in which data."""
    first, sources = curves[0], [curve.source for curve in curves]
    targets = dict.fromkeys(name for curve in curves for name in _targets(curve))
    target = listed(list(targets), MOST_IN_A_TITLE) or "the target"
    title = f"Predicting {target} from {_inputs(curves)}"
    if _is_clustering(first):
        title = f"Clustering by {_inputs(curves)}"
    names = {
        "simulated data" if source.bundled == SIMULATED else source.name: None
        for source in sources
        if source.is_named or source.bundled == SIMULATED
    }
    facts = [listed(list(names), MOST_IN_A_TITLE)] if 0 < len(names) <= MOST_IN_A_TITLE else []
    shared = [kept for kept in first.source.kept if all(kept in each.kept for each in sources)]
    facts += [f"where {kept}" for kept in shared if not kept.startswith("file is ")]
    return f"{title} ({', '.join(facts)})" if facts else title


def curve_methods(reporter: Reporter, answer: Answer) -> list[str]:
    curve = reporter.curve
    return _paragraphs(
        [_data(curve), *_loading(curve)],
        [_model(curve), *_scoring(curve), reporter.method(exact=True), *_holdout(curve)],
        [*_goal(answer), *_intervals(curve), *_sizes(answer)],
        _test(curve),
    )


def comparison_methods(comparison: Ranking, reporters: Mapping[str, Reporter]) -> list[str]:
    def each(say: Callable[[Curve], Iterable[str]]) -> Iterator[str]:
        return _by_run({label: " ".join(say(own.curve)) for label, own in reporters.items()})

    first, found = comparison.first, comparison.answers[comparison.leader]
    models = list(each(lambda curve: [_model(curve)]))
    if by := first.rows.pooled_by:
        mean = f"Each run's score is the mean over {first.n_folds} {plural(by)}."
        return _paragraphs([*models, mean], _ranking(comparison))
    sweeps = _by_run({label: own.method(exact=True) for label, own in reporters.items()})
    goal = list(_goal(found))
    if comparison.goal_is_default and comparison.goal is not None:
        goal.append("It was the highest round score reached by every run that beat chance.")
    return _paragraphs(
        [*each(lambda curve: [_data(curve)]), *each(_loading)],
        [*models, *each(_scoring), *sweeps, *each(_holdout)],
        [*goal, *_intervals(first), *_needed(found)],
        [*each(_test), *_ranking(comparison)],
    )


def pool_methods(pool: MeanCurve, member: Reporter, answer: Answer) -> list[str]:
    curves, first, members = list(pool.curves.values()), pool.first, plural(pool.by)
    data = (
        f"We predicted {_target(first)} separately for each of {len(curves)} {members}, from "
        f"{_inputs(curves)} in {_range(_n_rows(curve) for curve in curves)} rows."
    )
    where = "at its largest size" if first.axis.is_count else "at the best point of the mean curve"
    scores = f"their scores, each {where}," if first.axis.is_swept else "their scores"
    said = [f"We averaged {scores} and give a 90% t-interval across {members}."]
    if pool.p_value is not None:
        said.append(
            f"We tested their mean gain over chance by flipping the signs of each {pool.by}, "
            "against the largest mean over the points (Nichols and Holmes, 2002)."
        )
    models = _by_run({label: _model(curve) for label, curve in pool.curves.items()})
    return _paragraphs(
        [data, *_simulation(first), *_loading(first)],
        [*models, *_scoring(first), member.method(exact=False), *_holdout(first)],
        [
            f"We first analysed each {pool.by} alone.",
            *_goal(answer),
            *_intervals(first),
            *_needed(answer),
        ],
        [*_test(first), *said],
    )


def _paragraphs(*paragraphs: Iterable[str]) -> list[str]:
    return [text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))]


def _by_run(texts: Mapping[str, str]) -> Iterator[str]:
    """Yield a text that all runs share, or else each text with its runs."""
    runs: dict[str, list[str]] = {}
    for label, text in texts.items():
        runs.setdefault(text, []).append(label)
    for text, labels in list(runs.items())[:MOST_VARIANTS_TOLD]:
        if len(runs) == 1 or not text:
            yield text
        else:
            yield f"For {listed(labels, MOST_RUNS_NAMED)}, {text[0].lower()}{text[1:]}"
    if len(runs) > MOST_VARIANTS_TOLD:
        yield "The other runs differed as their names say."


def _range(counts: Iterable[int]) -> str:
    values = sorted(set(counts))
    return f"{values[0]:,} to {values[-1]:,}" if len(values) > 1 else f"{values[0]:,}"


def _inputs(curves: Sequence[Curve]) -> str:
    """Return how many features or units they have, such as "64 neurons"."""
    source, axis = curves[0].source, curves[0].axis
    noun = source.noun or ("units" if source.n_units else "features")
    if axis.is_over_features:
        noun = axis.noun
    counts = {
        len(each.subsets.unit_names)
        if each.subsets
        else each.source.n_units or each.source.n_columns
        for each in curves
    }
    if 0 in counts:
        return f"the {noun}"
    return counted(counts.pop(), noun) if len(counts) == 1 else f"{_range(counts)} {noun}"


def _targets(curve: Curve) -> list[str]:
    source = curve.source
    if source.bundled in TARGETS and source.targets in ((), (BUNDLED_TARGET,)):
        return [TARGETS[source.bundled]]
    return [name for name in source.targets if name != BUNDLED_TARGET]


def _target(curve: Curve) -> str:
    target = listed(_targets(curve), MOST_TARGETS_NAMED) or "the target"
    classes = len(curve.rows.class_counts)
    return f"{target} ({classes} classes)" if classes else target


def _is_clustering(curve: Curve) -> bool:
    return curve.metric.measure == "silhouette"


def _n_rows(curve: Curve) -> int:
    rows = curve.rows
    if rows.in_sample:
        return curve.source.n_rows or rows.valid_sizes[0]
    return curve.source.n_rows or max(
        map(sum, zip(rows.train_sizes, rows.valid_sizes, strict=True))
    )


def _data(curve: Curve) -> str:
    source, inputs, data = curve.source, _inputs([curve]), f"{_n_rows(curve):,} rows"
    if source.n_columns > source.n_units > 0:
        inputs += f" ({source.n_columns:,} columns)"
    if source.bundled == SIMULATED:
        data += " of simulated data"
    elif source.bundled:
        data += f" of scikit-learn's {source.bundled.replace('_', ' ')} data"
    elif source.is_named:
        data += f" of {source.name}"
    if source.kept:
        data += f" where {' and '.join(source.kept)}"
    said = f"We predicted {_target(curve)} from {inputs} in {data}."
    if _is_clustering(curve):
        said = f"We clustered {data} by {inputs}."
    return " ".join([said, *_simulation(curve)])


def _simulation(curve: Curve) -> Iterator[str]:
    if curve.source.bundled == SIMULATED:
        yield (
            "Nothing was recorded: each feature was the Poisson spike count of a simulated neuron "
            "with von Mises tuning to direction."
        )


def _loading(curve: Curve) -> Iterator[str]:
    if curve.source.bins:
        yield f"The features were {curve.source.bins}."
    yield from curve.source.steps
    if curve.rows.drawn_share is not None:
        yield (
            "Each row was a pseudo-trial, which joined one trial of the same class from every "
            "file. Trials were drawn without replacement, afresh for each of "
            f"{counted(curve.n_draws, 'draws')}, so correlations between files were lost."
        )


def _model(curve: Curve) -> str:
    if not curve.rows.trained:
        return f"The model, {curve.model.label}, was already trained."
    said = f"The model was {model_text(curve.model.description or curve.model.label)}."
    if curve.metric.is_angular:
        said += " It was fitted to the angle's sine and cosine."
    return said


def _scoring(curve: Curve) -> Iterator[str]:
    rows, measure = curve.rows, curve.metric.label
    if curve.metric.is_angular:
        measure += " in degrees"
    if not rows.trained:
        yield f"We measured {measure} on all rows."
        return
    folds = curve.source.folds or f"cross-validation on {counted(curve.n_folds, 'splits')}"
    if rows.grouped and not rows.in_sample:
        folds += ", keeping the rows of a group on one side of every split"
    if rows.in_sample:
        yield f"We measured {measure} by {folds}."
        return
    yield f"We measured {measure} by {folds}, and fitted every step on the training rows alone."
    if rows.train_share < 1:
        yield f"Each fold trained on a random {100 * rows.train_share:g}% of its training rows."


def _holdout(curve: Curve) -> Iterator[str]:
    if curve.final and curve.final.holdout_score is not None:
        yield "The selected model was then scored once on held-out rows that had no part in this."


def _goal(answer: Answer) -> Iterator[str]:
    curve = answer.curve
    if answer.goal is not None and answer.goal_is_default:
        yield (
            f"The goal lay {SHARE_OF_GAIN:.0%} of the way from the score of a model that ignores "
            "the features to the best mean score."
        )
    elif answer.goal is not None:
        yield f"The goal was {score_text(curve, format_goal(curve, answer.goal))}."


def _intervals(curve: Curve) -> Iterator[str]:
    if curve.n_folds > 1:
        sources = "folds and across random draws" if curve.n_draws > 1 else "folds"
        least = ", and no narrower than Wilson's (Wilson, 1927)" if is_share(curve) else ""
        yield (
            f"A score is the mean over folds. Its 90% interval is a t-interval from the variance "
            f"across {sources}{least}."
        )
    if curve.axis.is_swept and not curve.axis.is_count:
        yield "The best point had the highest mean, and its interval ignores that it was picked."


def _needed(answer: Answer) -> Iterator[str]:
    if not (answer.planning or answer.needed):
        return
    yield (
        f"The number of {answer.curve.axis.noun} needed was the smallest from which the mean "
        "score, interpolated linearly, stayed at a goal up to its peak."
    )
    if answer.curve.n_folds > 1:
        yield (
            "That number's interval is where the ends of the score's interval reach the goal. The "
            "safe number is where the one-sided 90% bound for a single set does."
        )


def _sizes(answer: Answer) -> Iterator[str]:
    """Yield how the sizes, the trend, the forecast and each feature's worth were found."""
    yield from _needed(answer)
    noun = answer.curve.axis.noun
    if any(need.new_needed_low for need in answer.planning):
        yield f"For new {noun}, we added the variance of sampling them."
    if (answer.levelled is not None and answer.goal_is_default) or _is_over_rows(answer.curve):
        yield (
            f"The curve counted as level if half the {noun} gave {SHARE_OF_GAIN:.0%} of the best "
            "gain over guessing."
        )
    if answer.goal is None and (answer.levelled is False or _is_over_rows(answer.curve)):
        yield (
            f"It counted as still improving if the gain from {LAST_STRETCH:.0%} of the largest "
            "size passed a one-sided paired t-test at 5%."
        )
    if answer.forecast:
        yield (
            "The forecast extends a power law, fitted to the distance from a perfect score over "
            "the upper half of the sizes."
        )
    if answer.forecast_gain_low is not None:
        yield (
            "The interval of its gain comes from jackknives over folds and draws, widened by "
            "factors that were set by simulation."
        )
    if answer.each is not None:
        yield (
            "One counted as informative if it beat chance alone, and as irreplaceable if the loss "
            f"without it passed both its 90% margin and {1 - SHARE_OF_GAIN:.0%} of the gain of all."
        )


def _is_over_rows(curve: Curve) -> bool:
    return curve.axis.is_count and not curve.axis.is_over_features


def _test(curve: Curve) -> Iterator[str]:
    """Yield how the score was held against chance."""
    has_p = p_value(curve, curve.primary.best_point()) is not None
    if shuffles := curve.primary.shuffles:
        how = "shifted circularly by a random lag"
        if shuffles.method == "permute":
            how = "shuffled (Ojala and Garriga, 2010)"
        elif shuffles.unshifted:
            how = "of the middle rows shifted against the features (Harris, 2020)"
        if len(curve.x) > 1:
            how += ", taking the best point of each repeat for p (Westfall and Young, 1993)"
        count = shuffles.scores.shape[1]
        yield f"For chance, we repeated the analysis {count} times with the target {how}."
    if not has_p and score_to_beat(curve) is not None:
        tests, has_ceiling = [], curve.metric.ceiling is not None
        if curve.n_folds > 1:
            tests.append(f"passed a one-sided t-test across folds at 5%, {CORRECTED}")
        if has_ceiling and (curve.n_folds < FEWEST_FOLDS_TO_TEST or curve.metric.is_error):
            tests.append(f"exceeded {PLAIN_GAIN:g} standard errors of chance")
        test = ", or ".join(tests) or "was positive"
        claim = f"The best score counted as above chance if its gain over guessing {test}."
        if has_ceiling and curve.n_folds > 1:
            more = ", or more for many points" if curve.axis.has_separate_points else ""
            claim += f" It also had to exceed {LEAST_GAIN:g} standard errors of chance{more}."
        yield claim
    if (lost_drift(curve) if has_p else variance_inflation(curve)) > 1:
        yield (
            "Since neighbouring rows were alike, the gain was discounted by the factor by which "
            "that inflates its variance (Bartlett, 1935)."
        )


def _ranking(comparison: Ranking) -> Iterator[str]:
    first = comparison.first
    merit = f"best {first.metric.label}"
    if comparison.size:
        merit = f"{first.metric.label} with {counted(comparison.size, first.axis.noun)}"
    yield f"We ranked {counted(len(comparison.curves), 'runs')} by their {merit}."
    if comparison.tests:
        test = f"a paired t-test across folds, {CORRECTED}"
        if by := first.rows.pooled_by:
            test = f"a paired t-test across {plural(by)}"
        yield f"Runs on the same rows and folds were tested against the first by {test}."
        if comparison.size:
            yield f"We added the variance of sampling the {first.axis.noun}."
        least = ""
        if is_share(first):
            least = ", and are no narrower than for paired proportions (Agresti and Min, 2005)"
        yield f"The 95% intervals of the differences hold for all pairs of runs at once{least}."
    if len(comparison.by_need) > 1 and not comparison.goal_is_default:
        yield "Runs whose need lay within the interval of the smallest need counted as tied."
