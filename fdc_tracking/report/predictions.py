"""What a report shows of the out-of-fold predictions."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fdc_tracking.curve import Curve, Predictions
from fdc_tracking.curve.formatting import percent
from fdc_tracking.plots.predictions import (
    MOST_CLASSES_NAMED,
    MOST_OUTPUTS_DRAWN,
    MOST_TRACED_ROWS,
    confusion_figure,
    decoded_figure,
)
from fdc_tracking.report.report import Drawing, Picture, Report, Section, file_stem
from fdc_tracking.report.reporters import Reporter
from fdc_tracking.report.tables import Column, TextTable, first_rows, rounded
from fdc_tracking.wording import capital, number

MOST_CLASSES_SHOWN_SMALL = 8
_MEASURES = {
    "accuracy": "The share of rows that were predicted rightly.",
    "R²": "The share of its variance that is explained: 1 is perfect, and its mean scores 0.",
    "pooled R²": "The share of its variance over all folds that is explained: 1 is perfect.",
    "mean absolute error": "How far off a prediction is on average, in the output's own unit.",
    "root mean squared error": "The same, with more weight on large misses.",
}
SMOOTH = 0.5  # the correlation of neighbouring rows from which they are taken to be in time


def with_predictions(report: Report, reporter: Reporter) -> Report:
    """Add a section on the predictions, with its figure and table, if the curve has any."""
    curve, predictions = reporter.curve, reporter.curve.out_of_fold
    if predictions is None or predictions.kind == "clusters":
        return report
    said, shown = [_origin(reporter, predictions)], None
    draw: Drawing | None = None
    is_small = len(predictions.classes or ()) <= MOST_CLASSES_SHOWN_SMALL
    if predictions.classes:
        counts = predictions.confusion()
        draw, what = partial(confusion_figure, counts), "Confusion matrix"
        stem, table = file_stem("confusion", report.tables), _confusion_table(counts)
        said.append(_confusion_sentence(counts, table["recall"], predictions.threshold))
        if predictions.threshold is not None:
            said.append("The score above may differ, since each fold has a threshold of its own.")
        if len(counts) > MOST_CLASSES_NAMED:
            shown = _lowest_recalls(table.sort_values("recall"), f"{stem}.csv")
    else:
        stem, what = file_stem("outputs", report.tables), "Decoded against true values"
        table, errors = (_output_scores(curve, predictions, how) for how in ("mean", "sem"))
        shown = _outputs_overview(table, errors, f"{stem}.csv")
    if predictions.kind == "values":
        is_trace = predictions.in_time or _follow_each_other(predictions)
        is_small = not is_trace and len(table) == 1
        draw = partial(decoded_figure, predictions, _target(curve), is_trace)
        if is_trace and predictions.table["row"].nunique() > MOST_TRACED_ROWS:
            said.append(f"The trace shows the first {MOST_TRACED_ROWS} of them.")
        if len(table) > MOST_OUTPUTS_DRAWN:
            said.append(f"The first {MOST_OUTPUTS_DRAWN} of {len(table)} outputs are drawn.")
    figure = file_stem("predictions", report.figures)  # a sweep's own may have that name
    pictures = [Picture(draw, f"Plot. {what}", is_small)] if draw else []
    section = Section("Predictions", pictures=pictures, paragraphs=[" ".join(said)], table=shown)
    return replace(
        report,
        sections=[*report.sections, section],
        tables={**report.tables, stem: table},
        figures={**report.figures, **({figure: draw} if draw else {})},
        stills=[figure],
    )


def _origin(reporter: Reporter, predictions: Predictions) -> str:
    curve, point = reporter.curve, predictions.point
    where = " with all features and training rows"
    if point is not None:
        where = reporter.place(curve.x[point])
    rows = f"{predictions.table['row'].nunique():,} rows"
    if not curve.rows.trained:
        return f"The model predicted {rows}, with nothing failed."
    if curve.rows.in_sample:
        return f"The model{where} predicted the {rows} that it was trained on."
    if curve.rows.drawn_share is not None:
        rows += " of the first draw"
    said = f"each of {rows} was predicted by a model that was not trained on it."
    return capital(f"{where.strip()}, {said}" if where else said)


def _follow_each_other(predictions: Predictions) -> bool:
    """Return whether the first target changes smoothly from row to row, and is not just sorted."""
    truth = next(iter(predictions.pairs().values()))[0].astype(float)
    truth = truth[~predictions.table["row"].duplicated()]
    if truth.is_monotonic_increasing or truth.is_monotonic_decreasing:
        return False
    return bool((truth.diff() ** 2).mean() < 2 * (1 - SMOOTH) * truth.var())


def _target(curve: Curve) -> str:
    return curve.source.targets[0] if len(curve.source.targets) == 1 else "target"


def _confusion_table(counts: pd.DataFrame) -> pd.DataFrame:
    table = counts.add_prefix("as ").reset_index(names="class")
    table.insert(1, "recall", pd.Series(np.diag(counts)) / counts.sum(axis=1).to_numpy())
    return table


def _lowest_recalls(table: pd.DataFrame, file: str) -> TextTable:
    meaning, recalls = (
        "The share of its rows that were predicted rightly.",
        rounded(table["recall"], 0.1),
    )
    columns = [
        Column.of("class", "Those that are missed most come first.", table["class"], is_key=True),
        Column.of("recall", meaning, recalls, is_key=True, missing="none of its rows was tested"),
    ]
    return first_rows(columns, file)


def _outputs_overview(table: pd.DataFrame, errors: pd.DataFrame, file: str) -> TextTable:
    columns = [Column.of("output", "What was predicted.", table["output"], is_key=True)]
    for header in table.columns[1:]:
        meaning = _MEASURES[header.removesuffix(" (°)")]
        cells = rounded(table[header], 2 * errors[header].median())
        columns.append(Column.of(header, meaning, cells, is_key=len(columns) == 1))
    return first_rows(columns, file)


def _confusion_sentence(counts: pd.DataFrame, recalls: pd.Series, threshold: float | None) -> str:
    if len(counts) == 2 and recalls.notna().all():
        lead = "Counted" if threshold is None else f"At a threshold of {threshold:.4g}, and counted"
        return (
            f"{lead} over all these rows at once, the recall of class {counts.index[1]} is "
            f"{number(recalls[1])}, with {percent(1 - recalls[0])} false alarms."
        )
    errors = np.where(np.eye(*counts.shape), 0, counts)
    if not errors.any():
        return "All are right."
    true, taken = np.unravel_index(errors.argmax(), errors.shape)
    return (
        f"Recall is lowest for class {counts.index[recalls.idxmin()]}, at {number(recalls.min())}. "
        f"The commonest mistake is to take class {counts.index[true]} for {counts.columns[taken]}."
    )


def _output_scores(curve: Curve, predictions: Predictions, how: str) -> pd.DataFrame:
    """Return a row per output, with the folds' ``mean`` or its standard error, ``sem``."""
    weights, folds = predictions.weights, predictions.table["fold"]

    def by_fold(values: pd.Series) -> pd.Series:
        return (values * weights).groupby(folds).sum() / weights.groupby(folds).sum()

    def scores(truth: pd.Series, predicted: pd.Series) -> dict[str, pd.Series]:
        if predictions.kind == "classes":
            return {"accuracy": by_fold(truth == predicted)}
        truth = truth.astype(float)
        errors, r2, unit = predicted - truth, {}, ""
        if turn := predictions.turn:
            errors, unit = (errors * 360 / turn + 180) % 360 - 180, " (°)"
        elif curve.metric.measure == "r2":
            r2["R²"] = 1 - by_fold(errors**2) / by_fold((truth - folds.map(by_fold(truth))) ** 2)
        else:  # a fold's own spread may be next to nothing
            spread = weights @ (truth - np.average(truth, weights=weights)) ** 2
            r2["pooled R²"] = 1 - pd.Series([weights @ errors**2]) / spread
        return r2 | {
            f"mean absolute error{unit}": by_fold(errors.abs()),
            f"root mean squared error{unit}": by_fold(errors**2) ** 0.5,
        }

    return pd.DataFrame(
        {"output": name or _target(curve)} | {key: of.agg(how) for key, of in scores(*pair).items()}
        for name, pair in predictions.pairs().items()
    )
