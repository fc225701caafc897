"""``fdc compare``, and the comparison that a multirun's parent holds."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fdc_tracking.analysis import comparable_groups, compare
from fdc_tracking.analysis.comparison import by_label
from fdc_tracking.app.config.names import parent_name
from fdc_tracking.app.config.parts import build_look
from fdc_tracking.app.config.settings import PlotSettings, TrackingSettings
from fdc_tracking.app.console import Console
from fdc_tracking.app.job import OpenRun, new_outputs, open_destination, open_journal, open_run
from fdc_tracking.app.pools import curves_of
from fdc_tracking.choices import groups
from fdc_tracking.curve import Curve
from fdc_tracking.data.settings import from_key
from fdc_tracking.errors import ConfigError, did_you_mean
from fdc_tracking.redaction import learn_secrets, redact
from fdc_tracking.report import ComparisonReport, Origin, report_comparison, save_comparisons
from fdc_tracking.sections import ConfigSection, read_section
from fdc_tracking.tracking.connections import resolve_uri
from fdc_tracking.tracking.curves import read_curve
from fdc_tracking.tracking.families import (
    BY_TAG,
    COMMAND_TAG,
    LEADER_TAG,
    earlier_first,
    runs_meant,
    with_unique_labels,
)
from fdc_tracking.tracking.keys import SCORER_TAG
from fdc_tracking.tracking.record import single_metrics
from fdc_tracking.tracking.store import Store, StoredRun
from fdc_tracking.tracking.views import save_view

COMPARE_KEYS = (
    "goal",
    "plot.style",
    "plot.title",
    "plot.logx",
    "tracking.uri",
    "tracking.experiment",
    "tracking.run_name",
)
_TOO_FEW = "fdc compare takes two or more runs, by id or name, or a multirun."


class _Goal(ConfigSection):
    goal: float | None = None


def compare_command(words: Sequence[str]) -> None:
    folder = Path.cwd()
    wanted, tracking, plot, goal = _read(words)
    learn_secrets(tracking.uri)
    store = Store(resolve_uri(tracking.uri, folder), create=False)
    runs = {run.id: run for word in wanted for run in runs_meant(store, word)}
    if len(runs) < 2:
        raise ConfigError(_TOO_FEW)
    labelled = with_unique_labels(earlier_first(runs.values()))
    # Before the run is made, so that curves which share no chart leave no trace.
    curves = by_label(curves_of(store, labelled))
    reports = comparison_reports(curves, labelled, goal, {})

    as_typed = ", ".join(with_unique_labels(list(runs.values())))
    name = tracking.run_name or parent_name("compare", data_of(runs.values()), as_typed)
    outputs = new_outputs(folder)
    destination = open_destination(tracking, folder)
    with (
        open_journal(folder, "compare") as journal,
        open_run(destination, journal, Console(), name=name, outputs=outputs) as record,
    ):
        record.writer.log_config({"runs": list(runs), "goal": goal})
        keys = [redact(word) for word in words if word.startswith(("goal=", "plot."))]
        command = shlex.join(["fdc", "compare", *runs, *keys])
        _record(
            record, reports, labelled, plot.title or record.name, plot, command, of_children=False
        )
    record.show_links(folder)


def log_comparison(
    record: OpenRun, runs: Sequence[StoredRun], goal: float | None, plot: PlotSettings, command: str
) -> None:
    store, labelled = record.writer.store, with_unique_labels(earlier_first(runs))
    parent = store.get(record.writer.id)
    swept = swept_values(parent, labelled) if parent else {}
    reports = comparison_reports(curves_of(store, labelled), labelled, goal, swept)
    title = plot.title or (parent.name if parent else record.name)
    _record(record, reports, labelled, title, plot, command, of_children=True)


def comparison_reports(
    curves: Mapping[str, Curve],
    runs: Mapping[str, StoredRun],
    goal: float | None,
    swept: Mapping[str, Mapping[str, str]],
) -> list[ComparisonReport]:
    """One for each scorer and axis."""
    ids = {label: run.id for label, run in runs.items()}
    groups = comparable_groups(curves)
    return [report_comparison(compare(group, goal), ids, goal, swept) for group in groups]


def swept_values(parent: StoredRun, jobs: Mapping[str, StoredRun]) -> dict[str, dict[str, str]]:
    """Each job's value for each key of the parent. Keys that change together count once."""
    swept: dict[tuple[int, ...], tuple[str, dict[str, str]]] = {}
    for key in sorted(parent.params, key=lambda key: (key.count("."), key)):
        values = {label: job.params[key] for label, job in jobs.items() if key in job.params}
        pattern = tuple(map(list(values.values()).index, values.values()))
        swept.setdefault(pattern, (from_key(key), values))
    return dict(swept.values())


def _record(
    record: OpenRun,
    reports: Sequence[ComparisonReport],
    runs: Mapping[str, StoredRun],
    title: str,
    plot: PlotSettings,
    command: str,
    *,
    of_children: bool,
) -> None:
    """A multirun's children get their own standing too. Other runs stay as they are."""
    writer, comparisons = record.writer, [report.comparison for report in reports]
    save_comparisons(reports, record.files, title, build_look(plot), Origin(command, writer.id))
    for report in reports:
        record.console.show(report.overview, report.sentences)
        for run_id, figures in report.figures_by_run.items() if of_children else ():
            replace(writer, id=run_id).log_metrics(single_metrics(figures))
    record.keep_files()
    writer.log_folder(record.files)
    writer.log_metrics(single_metrics(reports[0].figures))
    first = comparisons[0]
    scorer = first.curves[first.leader].scorer
    writer.log_tags({SCORER_TAG: scorer, LEADER_TAG: first.leader, COMMAND_TAG: command})
    writer.log_choices(_choices_of(runs.values()))
    writer.describe(*(block for each in reports for block in (each.sentences[0], each.overview)))
    ranked = [runs[label] for comparison in comparisons for label in comparison.ranking["run"]]
    curves = [charted_curve(writer.store, runs[each.leader]) for each in comparisons]
    save_view(writer, ranked, curves)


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


def _read(words: Sequence[str]) -> tuple[list[str], TrackingSettings, PlotSettings, float | None]:
    """A run's name may hold "=", as in ``C=10``, so only our own keys are settings."""
    wanted, sections = [], defaultdict[str, dict[str, str]](dict)
    for word in words:
        key, equals, value = word.partition("=")
        if equals and key in COMPARE_KEYS:
            section, _, name = key.rpartition(".")
            sections[section][name] = value
        elif equals and key.startswith(("tracking.", "plot.")):
            raise ConfigError(f"fdc compare has no key {key!r}. {did_you_mean(key, COMPARE_KEYS)}")
        else:
            wanted.append(word)
    if not wanted:
        raise ConfigError(_TOO_FEW)
    tracking = read_section(TrackingSettings, sections["tracking"], "tracking.")
    plot = read_section(PlotSettings, sections["plot"], "plot.")
    return wanted, tracking, plot, read_section(_Goal, sections[""]).goal
