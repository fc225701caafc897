"""``fdc compare``, and the comparison that a multirun's parent holds."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from fdc_tracking.analysis import Comparison, comparable_groups, compare
from fdc_tracking.app.config.choices import groups
from fdc_tracking.app.config.names import parent_name
from fdc_tracking.app.config.settings import Tracking
from fdc_tracking.app.console import Console
from fdc_tracking.app.pools import read_pool
from fdc_tracking.app.recording import (
    Recording,
    new_outputs,
    open_destination,
    open_journal,
    recording,
)
from fdc_tracking.curve import Curve
from fdc_tracking.errors import ConfigError, did_you_mean
from fdc_tracking.redaction import learn_secrets
from fdc_tracking.report import ComparisonReport, report_comparison
from fdc_tracking.report.tables import TextTable
from fdc_tracking.sections import Section, read_section
from fdc_tracking.tracking.contents import SCORER_TAG, single_metrics
from fdc_tracking.tracking.curves import read_curve
from fdc_tracking.tracking.families import BY_TAG, runs_meant, with_unique_labels
from fdc_tracking.tracking.ordering import earlier_first
from fdc_tracking.tracking.store import Store, resolve_uri
from fdc_tracking.tracking.stored_run import StoredRun
from fdc_tracking.tracking.views import save_view

_KEYS = ("goal", "tracking.uri", "tracking.experiment", "tracking.run_name")
_TOO_FEW = "fdc compare takes two or more runs, by id or name, or a multirun."


class _Goal(Section):
    goal: float | None = None


def compare_command(words: Sequence[str]) -> None:
    folder = Path.cwd()
    wanted, tracking, goal = _read(words)
    learn_secrets(tracking.uri)
    store = Store(resolve_uri(tracking.uri, folder), create=False)
    runs = {run.id: run for word in wanted for run in runs_meant(store, word)}
    if len(runs) < 2:
        raise ConfigError(_TOO_FEW)
    labelled = with_unique_labels(earlier_first(runs.values()))
    # Before the run is made, so that curves which share no chart leave no trace.
    comparison = compare({label: _curve_of(store, run) for label, run in labelled.items()}, goal)

    as_typed = ", ".join(with_unique_labels(list(runs.values())))
    name = tracking.run_name or parent_name("compare", data_of(runs.values()), as_typed)
    outputs = new_outputs(folder)
    destination = open_destination(tracking, folder)
    with (
        open_journal(folder, "compare") as journal,
        recording(destination, journal, Console(), name=name, outputs=outputs) as record,
    ):
        record.writer.log_config({"runs": list(runs), "goal": goal})
        _record(record, [comparison], labelled, of_children=False)
    record.show_links(folder)


def log_comparison(record: Recording, runs: Sequence[StoredRun], goal: float | None) -> None:
    """A comparison for each scorer and axis."""
    labelled = with_unique_labels(earlier_first(runs))
    curves = {label: _curve_of(record.writer.store, run) for label, run in labelled.items()}
    comparisons = [compare(group, goal) for group in comparable_groups(curves)]
    _record(record, comparisons, labelled, of_children=True)


def _record(
    record: Recording,
    comparisons: list[Comparison],
    runs: dict[str, StoredRun],
    *,
    of_children: bool,
) -> None:
    """A multirun's children get their own standing too. Other runs stay as they are."""
    writer = record.writer
    ids = {label: run.id for label, run in runs.items()}
    reports = [report_comparison(comparison, ids) for comparison in comparisons]
    for number, report in enumerate(reports, start=1):
        report.save(record.files, f"_{number}" if number > 1 else "")
        record.console.show(report.overview, report.sentences)
        for run_id, figures in report.figures_by_run.items() if of_children else ():
            replace(writer, id=run_id).log_metrics(single_metrics(figures))
    record.keep_files()
    writer.log_folder(record.files)
    writer.log_metrics(single_metrics(reports[0].figures))
    first = comparisons[0]
    writer.log_tags({SCORER_TAG: first.curves[first.leader].scorer, "fdc.leader": first.leader})
    writer.log_choices(_choices_of(runs.values()))
    writer.describe(*(block for report in reports for block in _description(report)))
    ranked = [runs[label] for comparison in comparisons for label in comparison.ranking["run"]]
    curves = [charted_curve(writer.store, runs[each.leader]) for each in comparisons]
    save_view(writer, ranked, curves)


def _description(report: ComparisonReport) -> tuple[str, TextTable]:
    """A word in each row stands for the sentence on that run."""
    table, verdicts = report.overview, report.comparison.ranking["verdict"]
    rows = tuple((*row, verdict) for row, verdict in zip(table.rows, verdicts, strict=False))
    return report.sentences[0], replace(table, header=(*table.header, "verdict"), rows=rows)


def data_of(runs: Iterable[StoredRun]) -> list[str]:
    return [run.params["dataset"] for run in runs if "dataset" in run.params]


def _choices_of(runs: Collection[StoredRun]) -> dict[str, str]:
    """Each group's choice or, where the runs differ, their list."""
    found = {
        group: {run.params[group] for run in runs if group in run.params} for group in groups()
    }
    return {group: ",".join(sorted(names)) for group, names in found.items() if names}


def charted_curve(store: Store, run: StoredRun) -> Curve:
    """One with the axis of the run's metrics, which for a pool is that of its members."""
    return read_curve(store, runs_meant(store, run.id)[0] if BY_TAG in run.tags else run)


def _curve_of(store: Store, run: StoredRun) -> Curve:
    """A job of a multirun may be the parent of a pool."""
    if BY_TAG not in run.tags:
        return read_curve(store, run)
    members = sorted(runs_meant(store, run.id), key=lambda member: member.name)
    return read_pool(store, members, run.tags[BY_TAG]).as_curve()


def _read(words: Sequence[str]) -> tuple[list[str], Tracking, float | None]:
    """A run's name may hold "=", as in ``C=10``, so only our own keys are settings."""
    wanted, values = [], {}
    for word in words:
        key, equals, value = word.partition("=")
        if equals and key in _KEYS:
            values[key.removeprefix("tracking.")] = value
        elif equals and key.startswith("tracking."):
            raise ConfigError(f"fdc compare has no key {key!r}. {did_you_mean(key, _KEYS)}")
        else:
            wanted.append(word)
    if not wanted:
        raise ConfigError(_TOO_FEW)
    goal = read_section(_Goal, {"goal": values.pop("goal", None)}).goal
    return wanted, read_section(Tracking, values, "tracking."), goal
