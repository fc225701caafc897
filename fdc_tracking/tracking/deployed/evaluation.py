"""From the arguments of ``mlflow.models.evaluate`` to a curve in the active run."""

import json
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import mlflow
import numpy as np
import pandas as pd
from mlflow.models.evaluation import EvaluationDataset, EvaluationResult, artifacts
from PIL import Image

from fdc_tracking.api import compute_curve
from fdc_tracking.compute.arrays import column_names
from fdc_tracking.curve.storage import write_curve_files
from fdc_tracking.errors import ConfigError
from fdc_tracking.report.curves import report_curve, summarize
from fdc_tracking.report.report import Report
from fdc_tracking.sections import ConfigSection, Count, Seed, read_section
from fdc_tracking.tracking.deployed.outage import (
    ROUNDED,
    Columns,
    DeployedClassifier,
    DeployedOutage,
    DeployedRegressor,
    as_untrained,
    refuse_probability_scorers,
)
from fdc_tracking.tracking.record import record_report, single_metrics
from fdc_tracking.tracking.runs import Destination, RunWriter
from fdc_tracking.wording import quoted

MODEL_TYPES = {"classifier": DeployedClassifier, "regressor": DeployedRegressor}
FAILED_VALUES = "failed_values"
MOST_NAMED = 5


class EvaluatorSettings(ConfigSection):
    failed_value: Any = None  # one for all columns, or some by name; None is the mean
    sizes: Any = "auto"
    draws: Count = 20
    max_minutes: Any = None
    seed: Seed = 0
    scoring: Any = None
    positive_label: Any = None
    goal: float | None = None
    units: Any = None  # a pattern, a label for each column, or some by name


def read_settings(config: Mapping[str, Any]) -> EvaluatorSettings:
    for key in config:
        if key not in EvaluatorSettings.model_fields:
            raise ConfigError(
                f"the fdc evaluator has no key {key!r}. "
                f"Its evaluator_config takes {', '.join(EvaluatorSettings.model_fields)}."
            )
    return read_section(EvaluatorSettings, config, "evaluator_config.")


def evaluate_outage(
    pyfunc: Any,
    model_type: str | None,
    dataset: EvaluationDataset,
    config: Mapping[str, Any],
    output: str | None,
) -> EvaluationResult:
    if model_type not in MODEL_TYPES:
        raise ConfigError(
            f"the fdc evaluator needs model_type 'classifier' or 'regressor', not {model_type!r}."
        )
    if pyfunc is None:
        raise ConfigError("the fdc evaluator changes the features, so it needs the model itself.")
    settings = read_settings(config)
    refuse_probability_scorers(settings.scoring)
    destination = Destination.for_python(Path.cwd())  # first, since it refuses a run with a curve

    takes_array = isinstance(dataset.features_data, np.ndarray)
    table = pd.DataFrame(
        dataset.features_data, columns=dataset.feature_names if takes_array else None
    )
    schema = pyfunc.metadata.get_input_schema() if hasattr(pyfunc, "metadata") else None
    columns = Columns.of(table, schema, by_name=not takes_array)
    failed, sources = columns.failed(settings.failed_value)
    model = MODEL_TYPES[model_type](pyfunc, takes_array, output)
    units = columns.units(settings.units)
    curve = compute_curve(
        model,
        columns.X,
        dataset.labels_data,
        sweep=DeployedOutage(settings.sizes, settings.draws, settings.seed, units, failed=failed),
        cv="none",
        scoring=settings.scoring,
        positive_label=settings.positive_label,
        goal=settings.goal,
        max_minutes=settings.max_minutes,
        n_jobs=1,  # a loaded model may not survive the trip to a worker
        shortcuts=False,
    )
    values = pd.Series([column.iloc[0] for _, column in failed.items()], dtype=object)
    record = pd.DataFrame({"feature": column_names(failed), "value": values, "source": sources})
    notes = tuple(_notes(columns, record))
    for note in notes:
        warnings.warn(note, stacklevel=1)
    targets = (str(dataset.targets_name),) if dataset.targets_name else ()
    source = replace(curve.source, notes=notes, targets=targets)
    curve = replace(as_untrained(curve, model.label), source=source)
    report = report_curve(summarize(curve, settings.goal))
    report = replace(report, tables={**report.tables, FAILED_VALUES: record})
    return _record(destination.start(model.label), report, notes)


def _notes(columns: Columns, record: pd.DataFrame) -> Iterator[str]:
    names = column_names(columns.table)
    if unused := [name for at, name in enumerate(names) if at not in columns.types]:
        some = quoted(unused, MOST_NAMED)
        yield f"Left out, since the model's signature does not take them: {some}."
    if rounded := record["feature"][record["source"] == ROUNDED].tolist():
        some = quoted(rounded, MOST_NAMED)
        yield (
            f"The model's signature takes no fractions for {some}, so a failed one reads "
            f"as its rounded mean. {FAILED_VALUES}.csv has the values. "
            "Set evaluator_config.failed_value for others."
        )


def _record(writer: RunWriter, report: Report, notes: tuple[str, ...]) -> EvaluationResult:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_curve_files(report.curves[0], folder)
        writer.log_versions()
        record_report(writer, report, folder)
        if notes:
            writer.log_tags({"fdc.data_notes": " ".join(notes)})
        with Image.open(folder / "curve.png") as image:
            plot = image.copy()
        summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    uri = mlflow.get_artifact_uri
    files = {
        "curve_plot": artifacts.ImageEvaluationArtifact(uri("curve.png"), plot),
        "summary": artifacts.JsonEvaluationArtifact(uri("summary.json"), summary),
        **{
            stem: artifacts.CsvEvaluationArtifact(uri(f"{stem}.csv"), table)
            for stem, table in report.tables.items()
        },
    }
    points = single_metrics(report.metrics)
    metrics = {key: value for key, value, _ in points if np.isfinite(value) and key != "goal"}
    return EvaluationResult(metrics, files, writer.id)
