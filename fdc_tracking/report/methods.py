"""A methods paragraph, in a paper's words."""

from collections.abc import Iterator, Mapping

from fdc_tracking.analysis import Comparison, Pool
from fdc_tracking.analysis.prose.wording import counted, listed, plural, time_text, x_text
from fdc_tracking.curve import Curve, Subsets

MOST_NAMED = 8


def curve_methods(curve: Curve, versions: Mapping[str, str]) -> str:
    return " ".join([_data(curve), *_procedure(curve), *_intervals(curve), _software(versions)])


def comparison_methods(comparison: Comparison, versions: Mapping[str, str]) -> str:
    leader, count = comparison.curves[comparison.leader], len(comparison.curves)
    said = [
        f"We ranked {counted(count, 'runs')} by their best {leader.metric.label}.",
        f"The first, {comparison.leader}, was as follows.",
    ]
    if by := leader.rows.pooled_by:
        said[1] = f"Each run's score is the mean over {leader.n_folds} {plural(by)}."
        test = f"a paired t-test across {plural(by)}"
    else:
        said += [_data(leader), *_procedure(leader), *_intervals(leader)]
        test = "a paired t-test across folds, with the variance correction of Nadeau and Bengio"
    if not comparison.differences.empty:
        said.append(
            f"Runs on the same rows and folds were tested against the first by {test}; the 95% "
            "intervals hold for all runs at once."
        )
    return " ".join([*said, _software(versions)])


def pool_methods(pool: Pool, versions: Mapping[str, str]) -> str:
    curves, first = pool.curves.values(), pool.first
    sizes = [
        _range(curve.source.n_units or curve.source.n_columns for curve in curves),
        _range(curve.source.n_rows for curve in curves),
    ]
    where = "at its largest size" if first.axis.is_count else "at the best point of the mean curve"
    said = [
        f"We predicted {_target(first)} separately for each of {len(curves)} {plural(pool.by)}, "
        f"from {sizes[0]} {_noun(first)} in {sizes[1]} rows.",
        *_procedure(first, exact=False),
        f"We averaged their scores{f', each {where},' * first.axis.is_swept} and give a 90% "
        f"t-interval across {plural(pool.by)}.",
        _software(versions),
    ]
    return " ".join(said)


def _range(counts: Iterator[int]) -> str:
    values = sorted(set(counts))
    return f"{values[0]:,}" + f" to {values[-1]:,}" * (len(values) > 1)


def _noun(curve: Curve) -> str:
    return curve.source.noun or ("units" if curve.source.n_units else "features")


def _target(curve: Curve) -> str:
    names = [name for name in curve.source.targets if name != "target"]
    classes = len(curve.rows.class_counts)
    return (listed(names, MOST_NAMED) if names else "the target") + f" ({classes} classes)" * bool(
        classes
    )


def _data(curve: Curve) -> str:
    source, rows = curve.source, curve.rows
    n_rows = source.n_rows or max(map(sum, zip(rows.train_sizes, rows.valid_sizes, strict=True)))
    if not source.n_rows and rows.in_sample:
        n_rows = rows.valid_sizes[0]
    inputs = "the features"
    if count := source.n_units or source.n_columns:
        inputs = counted(count, _noun(curve)) + f" ({source.n_columns:,} columns)" * (
            source.n_columns > count
        )
    elif curve.subsets:
        inputs = counted(len(curve.subsets.unit_names), curve.axis.noun)
    of_data = f" of {source.name}" * source.is_named
    of_data += f" where {' and '.join(source.kept)}" * bool(source.kept)
    if curve.metric.measure == "silhouette":
        return f"We clustered {n_rows:,} rows{of_data} by {inputs}."
    return f"We predicted {_target(curve)} from {inputs} in {n_rows:,} rows{of_data}."


def _procedure(curve: Curve, *, exact: bool = True) -> Iterator[str]:
    """Without ``exact``, it leaves out the counts that differ among the curves of a pool."""
    source, rows, metric = curve.source, curve.rows, curve.metric
    if source.bins:
        yield f"The features were {source.bins}."
    yield from source.steps
    if rows.drawn_share is not None:
        yield (
            "Each row was a pseudo-trial, which joined one trial of the same class from every "
            "file. Trials were drawn without replacement, afresh for each of "
            f"{counted(curve.n_draws, 'draws')}, so correlations between files were lost."
        )
    model = (curve.model.description or curve.model.label).replace(" → ", ", followed by ")
    if not rows.trained:
        yield f"We measured the {metric.label} of {curve.model.label}, which was already trained."
    else:
        angle = ", fitted to the angle's sine and cosine" * metric.is_angular
        yield f"The model was {model}{angle}."
        folds = source.folds or f"cross-validation on {counted(curve.n_folds, 'splits')}"
        degrees = " in degrees" * metric.is_angular
        groups = ", keeping the rows of a group on one side of every split" * rows.grouped
        yield f"We measured {metric.label}{degrees} by {folds}{groups * (not rows.in_sample)}."
        if " → " in curve.model.description and not rows.in_sample:
            yield "Every step was fitted on the training rows alone."
    if rows.train_share < 1:
        yield f"Each fold trained on a random {100 * rows.train_share:g}% of its training rows."
    yield from _sweep(curve, exact)
    if shuffles := curve.primary.shuffles:
        how = "shuffled" if shuffles.method == "permute" else "shifted circularly by a random lag"
        best = ", taking the best point of each repeat for the p-value" * (len(curve.x) > 1)
        count = shuffles.scores.shape[1]
        yield f"For chance, we repeated this {count} times with the target {how}{best}."
    if curve.final and curve.final.holdout_score is not None:
        yield "The selected model was then scored once on held-out rows that had no part in this."


def _sweep(curve: Curve, exact: bool) -> Iterator[str]:
    axis, x, draws = curve.axis, curve.x, curve.n_draws
    sizes = f" at {counted(len(x), 'sizes')} from {x[0]} to {x[-1]}" * (exact and len(x) > 1)
    if curve.subsets:
        yield _subsets(curve, curve.subsets, sizes)
    elif axis.role == "rows":
        drawn = counted(draws, "random subsets")
        yield f"We refitted the model on {drawn} of the training rows{sizes}."
    elif axis.role == "time":
        each = (
            f"window of {time_text(curve, axis.width)}, with its bins summed,"
            if axis.width
            else "time bin,"
        )
        starts = f"from {x[0]} to {time_text(curve, x[-1])}"
        yield f"We fitted a separate model to each {each} with starts {starts}."
    elif axis.role == "each":
        yield f"We refitted the model on each of the {axis.noun} alone, and on all but each."
    elif axis.is_swept:
        values = listed(list(map(x_text, x)), MOST_NAMED, "more values")
        yield f"We repeated this with {axis.name} at {values}."


def _subsets(curve: Curve, subsets: Subsets, sizes: str) -> str:
    noun, drawn = curve.axis.noun, counted(curve.n_draws, "nested random subsets")
    if subsets.are_chosen:
        return (
            f"Within each fold's training rows we chose {noun} by {subsets.chosen_by}, and scored "
            f"the sets on its test rows{sizes}."
            + " The named set was chosen in the same way on all rows."
            * (subsets.overall is not None)
        )
    if subsets.retrained:
        return f"We refitted the model on {drawn} of the {noun}{sizes}, and averaged the scores."
    resting = "their training mean" if curve.rows.trained else "a fixed value"
    return (
        f"Without refitting, we kept {drawn} of the {noun}{sizes}, and set the rest to {resting}."
    )


def _intervals(curve: Curve) -> Iterator[str]:
    if curve.n_folds > 1:
        sources = "folds" + " and across draws" * (curve.n_draws > 1)
        yield f"The 90% intervals follow from the spread of the scores across {sources}."


def _software(versions: Mapping[str, str]) -> str:
    named = (
        f"{name} {versions.get(name, '')}".strip() for name in ("fdc-tracking", "scikit-learn")
    )
    return f"The analysis used {' and '.join(named)}."
