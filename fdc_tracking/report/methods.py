"""A methods paragraph, in a paper's words."""

from collections.abc import Iterator

from fdc_tracking.analysis.comparison import Ranking
from fdc_tracking.analysis.pooling import MeanCurve
from fdc_tracking.analysis.significance import lost_drift, p_value
from fdc_tracking.curve import Curve
from fdc_tracking.report.reporters import Reporter
from fdc_tracking.wording import counted, listed, plural

MOST_TARGETS_NAMED = 8


def curve_methods(reporter: Reporter) -> str:
    curve = reporter.curve
    return " ".join([_data(curve), *_procedure(reporter), *_intervals(curve)])


def comparison_methods(comparison: Ranking, leader: Reporter) -> str:
    first = comparison.first
    merit = f"best {first.metric.label}"
    if comparison.size:
        merit = f"mean {first.metric.label} with {counted(comparison.size, first.axis.noun)}"
    said = [f"We ranked {counted(len(comparison.curves), 'runs')} by their {merit}."]
    if by := first.rows.pooled_by:
        said.append(f"Each run's score is the mean over {first.n_folds} {plural(by)}.")
        test = f"a paired t-test across {plural(by)}"
    else:
        said += [f"The first, {comparison.leader}, was as follows.", curve_methods(leader)]
        test = "a paired t-test across folds, with the variance correction of Nadeau and Bengio"
    if comparison.size:
        test += f" and the variance of sampling the {first.axis.noun}"
    if not comparison.differences.empty:
        said.append(
            f"Runs on the same rows and folds were tested against the first by {test}; the 95% "
            "intervals hold for all runs at once."
        )
    return " ".join(said)


def pool_methods(pool: MeanCurve, member: Reporter) -> str:
    sources, first = [curve.source for curve in pool.curves.values()], pool.first
    inputs = _range(source.n_units or source.n_columns for source in sources)
    where = "at its largest size" if first.axis.is_count else "at the best point of the mean curve"
    scores = f"their scores, each {where}," if first.axis.is_swept else "their scores"
    said = [
        f"We predicted {_target(first)} separately for each of {len(sources)} {plural(pool.by)}, "
        f"from {inputs} {_noun(first)} in {_range(source.n_rows for source in sources)} rows.",
        *_procedure(member, exact=False),
        f"We averaged {scores} and give a 90% t-interval across {plural(pool.by)}.",
    ]
    if pool.p_value is not None:
        said.append(
            f"We tested their mean gain over chance by flipping the signs of each {pool.by}, "
            "against the largest mean over the points (Nichols and Holmes, 2002)."
        )
    return " ".join(said)


def _range(counts: Iterator[int]) -> str:
    values = sorted(set(counts))
    return f"{values[0]:,} to {values[-1]:,}" if len(values) > 1 else f"{values[0]:,}"


def _noun(curve: Curve) -> str:
    return curve.source.noun or ("units" if curve.source.n_units else "features")


def _target(curve: Curve) -> str:
    names = [name for name in curve.source.targets if name != "target"]
    target = listed(names, MOST_TARGETS_NAMED) or "the target"
    classes = len(curve.rows.class_counts)
    return f"{target} ({classes} classes)" if classes else target


def _data(curve: Curve) -> str:
    source, rows = curve.source, curve.rows
    n_rows = source.n_rows or max(map(sum, zip(rows.train_sizes, rows.valid_sizes, strict=True)))
    if not source.n_rows and rows.in_sample:
        n_rows = rows.valid_sizes[0]
    inputs = "the features"
    if count := source.n_units or source.n_columns:
        inputs = counted(count, _noun(curve))
        if source.n_columns > count:
            inputs += f" ({source.n_columns:,} columns)"
    elif curve.subsets:
        inputs = counted(len(curve.subsets.unit_names), curve.axis.noun)
    data = f"{n_rows:,} rows of {source.name}" if source.is_named else f"{n_rows:,} rows"
    if source.kept:
        data += f" where {' and '.join(source.kept)}"
    if curve.metric.measure == "silhouette":
        return f"We clustered {data} by {inputs}."
    return f"We predicted {_target(curve)} from {inputs} in {data}."


def _procedure(reporter: Reporter, *, exact: bool = True) -> Iterator[str]:
    """Yield the steps; unless ``exact``, without the counts that differ within a pool."""
    curve, rows = reporter.curve, reporter.curve.rows
    if curve.source.bins:
        yield f"The features were {curve.source.bins}."
    yield from curve.source.steps
    if rows.drawn_share is not None:
        yield (
            "Each row was a pseudo-trial, which joined one trial of the same class from every "
            "file. Trials were drawn without replacement, afresh for each of "
            f"{counted(curve.n_draws, 'draws')}, so correlations between files were lost."
        )
    yield from _model(curve)
    if rows.train_share < 1:
        yield f"Each fold trained on a random {100 * rows.train_share:g}% of its training rows."
    if sweep := reporter.method(exact=exact):
        yield sweep
    if shuffles := curve.primary.shuffles:
        count = shuffles.scores.shape[1]
        how = "shuffled" if shuffles.method == "permute" else "shifted circularly by a random lag"
        if shuffles.unshifted:
            how = "of the middle rows shifted against the features (the shift test of Harris, 2020)"
        if len(curve.x) > 1:
            how += ", taking the best point of each repeat for the p-value"
        yield f"For chance, we repeated this {count} times with the target {how}."
        if lost_drift(curve) > 1 and p_value(curve, curve.primary.best_point()) is not None:
            yield (
                "Since neighbouring rows were alike, the gain over chance was first divided by "
                "Bartlett's variance inflation factor."
            )
    if curve.final and curve.final.holdout_score is not None:
        yield "The selected model was then scored once on held-out rows that had no part in this."


def _model(curve: Curve) -> Iterator[str]:
    rows, measure = curve.rows, curve.metric.label
    if not rows.trained:
        yield f"We measured the {measure} of {curve.model.label}, which was already trained."
        return
    model = (curve.model.description or curve.model.label).replace(" → ", ", followed by ")
    folds = curve.source.folds or f"cross-validation on {counted(curve.n_folds, 'splits')}"
    if curve.metric.is_angular:
        model, measure = f"{model}, fitted to the angle's sine and cosine", f"{measure} in degrees"
    if rows.grouped and not rows.in_sample:
        folds += ", keeping the rows of a group on one side of every split"
    yield f"The model was {model}. We measured {measure} by {folds}."
    if " → " in curve.model.description and not rows.in_sample:
        yield "Every step was fitted on the training rows alone."


def _intervals(curve: Curve) -> Iterator[str]:
    if curve.n_folds > 1:
        sources = "folds and across draws" if curve.n_draws > 1 else "folds"
        yield f"The 90% intervals follow from the spread of the scores across {sources}."
