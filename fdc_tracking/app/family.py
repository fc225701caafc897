"""Runs that are reported together: the children of a parent run, or runs that are compared."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

from fdc_tracking.analysis.comparison import comparable_groups
from fdc_tracking.analysis.pooling import average
from fdc_tracking.app.config.settings import PlotSettings
from fdc_tracking.app.console import Console, said_by_jobs
from fdc_tracking.app.job import OpenRun, open_journal, open_run
from fdc_tracking.app.signals import INTERRUPTS, Reported, explain, is_resumable, mark_resumable
from fdc_tracking.choices import groups
from fdc_tracking.curve import Curve
from fdc_tracking.data.bundled import TARGETS
from fdc_tracking.data.settings import from_key
from fdc_tracking.errors import FdcError, StoreError
from fdc_tracking.report.comparisons import compare, report_comparison
from fdc_tracking.report.pools import Pool, report_pool
from fdc_tracking.report.report import Report
from fdc_tracking.tracking.connections import no_retries
from fdc_tracking.tracking.curves import read_curve
from fdc_tracking.tracking.families import (
    BY_TAG,
    COMMAND_TAG,
    UNMET_TAG,
    close_children,
    jobs_of,
    log_failures,
    runs_meant,
    with_unique_labels,
)
from fdc_tracking.tracking.runs import Destination, close_dead_runs
from fdc_tracking.tracking.store import Store, StoredRun
from fdc_tracking.tracking.ui import STANDING, save_view
from fdc_tracking.wording import listed, with_short_numbers

MOST_FAILURES_NAMED = 10

Conclusion = Callable[[OpenRun, Sequence[StoredRun], Sequence[StoredRun]], None]


@dataclass(frozen=True, eq=False)
class RunFamily:
    """Finished runs with their curves, both by label, and the jobs that failed beside them."""

    store: Store
    runs: Mapping[str, StoredRun]
    curves: Mapping[str, Curve]
    failed: Sequence[StoredRun] = ()

    @classmethod
    def read(
        cls, store: Store, runs: Sequence[StoredRun], failed: Sequence[StoredRun] = ()
    ) -> Self:
        labelled = with_unique_labels(runs)
        curves = {label: _curve_of(store, run) for label, run in labelled.items()}
        return cls(store, labelled, curves, failed)

    @property
    def run_ids(self) -> dict[str, str]:
        return {label: run.id for label, run in self.runs.items()}

    @property
    def causes(self) -> dict[str, str]:
        """Why each failed job did not finish."""
        jobs = with_unique_labels(self.failed).items()
        return {label: job.error or f"it is {job.status}." for label, job in jobs}

    def compared(self, goal: float | None, title: str, parent: StoredRun | None = None) -> Report:
        """Return the report of their comparison, with a part for each scorer and axis."""
        swept = _swept_values(parent, self.runs) if parent else {}
        first, *further = (compare(group, goal) for group in comparable_groups(self.curves))
        return report_comparison(first, title, self.run_ids, swept, self.causes, further)

    def pooled(self, mean: Pool, title: str | None, data: str) -> Report:
        """Return the report of their mean."""
        title = title or f"{mean.first.model.label} on {data}, by {mean.by}"
        return report_pool(mean, title, self.run_ids, self.causes)


def reported_curve(store: Store, run: StoredRun) -> Curve:
    """Return a run's curve with its bundled set, which earlier formats left to the params."""
    curve, name = read_curve(store, run), run.params.get("dataset.name")
    if curve.source.left_out is not None or name not in TARGETS:
        return curve
    return replace(curve, source=replace(curve.source, name=name, bundled=name))


def _curve_of(store: Store, run: StoredRun) -> Curve:
    """Return a run's curve. A job of a multirun may hold a pool, which then is one curve."""
    if BY_TAG not in run.tags:
        return reported_curve(store, run)
    members = RunFamily.read(store, sorted(runs_meant(store, run.id), key=attrgetter("name")))
    return average(members.curves, None, run.tags[BY_TAG]).as_curve()


def _swept_values(parent: StoredRun, jobs: Mapping[str, StoredRun]) -> dict[str, dict[str, str]]:
    """Return each job's value for each key of the parent. Keys that change together count once."""
    swept: dict[tuple[int, ...], tuple[str, dict[str, str]]] = {}
    for key in sorted(parent.params, key=lambda key: (key.count("."), key)):
        values = {label: job.params[key] for label, job in jobs.items() if key in job.params}
        pattern = tuple(map(list(values.values()).index, values.values()))
        short = dict(zip(values, with_short_numbers(list(values.values())), strict=True))
        swept.setdefault(pattern, (from_key(key), short))
    return dict(swept.values())


def record_comparison(
    record: OpenRun, family: RunFamily, report: Report, plot: PlotSettings, command: str
) -> None:
    """Record a comparison and its view.

    Its children get their standing as metrics. Other runs keep theirs, and get this one as tags.
    """
    writer, runs = record.writer, family.runs
    children = {label: run.id for label, run in runs.items() if run.parent_id == writer.id}
    record.conclude(report, plot, command, children)
    writer.log_tags({COMMAND_TAG: command})
    writer.log_choices(_choices_of(runs.values()))
    rankings = [[runs[label] for label in part.tables["ranking"]["run"]] for part in report.parts]
    curves = [charted_curve(family.store, ranked[0]) for ranked in rankings]
    cells = {} if len(children) == len(runs) else dict(chain(*map(_standings, report.parts)))
    save_view(writer, list(chain(*rankings)), curves, cells)


def _standings(report: Report) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each run's id and its cells in the ranking, with an error positive."""
    ranking = report.tables["ranking"].set_index("run_id")[list(STANDING)].astype(float)
    ranking["goal"] = report.curves[0].metric.shown(ranking["goal"])
    for run_id, row in ranking.iterrows():
        yield str(run_id), {str(name): f"{value:g}" for name, value in row.dropna().items()}


def data_of(runs: Iterable[StoredRun]) -> list[str]:
    return [run.params["dataset"] for run in runs if "dataset" in run.params]


def _choices_of(runs: Collection[StoredRun]) -> dict[str, str]:
    """Return each group's choice or, where the runs differ, their list."""
    found = {
        group: {run.params[group] for run in runs if group in run.params} for group in groups()
    }
    return {group: ",".join(sorted(names)) for group, names in found.items() if names}


def charted_curve(store: Store, run: StoredRun) -> Curve:
    """Return a curve with the axis of the run's metrics, which for a pool is its members'."""
    return read_curve(store, runs_meant(store, run.id)[0] if BY_TAG in run.tags else run)


@contextmanager
def parent_run(
    destination: Destination,
    console: Console,
    *,
    folder: Path,
    outputs: Path,
    name: str,
    params: Mapping[str, Any],
    resume: bool,
    conclude: Conclusion,
) -> Iterator[OpenRun]:
    """Keep a parent run open around its jobs, and then conclude from those that finished."""
    said_by_jobs.clear()
    with open_journal(folder, "parent") as journal:
        if resume and destination.parent_id is None:  # or else its own parent has
            close_dead_runs(destination.store, journal.dead_attempts())
            journal.inherit()
        with open_run(destination, journal, console, name=name, outputs=outputs) as record:
            record.writer.log_config(params)
            failure = None
            try:
                yield record
            except INTERRUPTS:
                with suppress(StoreError), no_retries():
                    close_children(record.writer, "KILLED", "interrupted.")
                raise
            except Exception as error:
                failure = error
            try:
                _conclude(record, failure, conclude, folder)
            except FdcError as error:
                if failure and is_resumable(failure):
                    mark_resumable(error)
                raise
    record.show_links(folder)


def _conclude(
    record: OpenRun, failure: Exception | None, conclude: Conclusion, folder: Path
) -> None:
    """Conclude from the jobs that finished, and then fail if any did not."""
    writer = record.writer
    if isinstance(failure, BrokenExecutor):
        failure = FdcError("a job's process died, perhaps for lack of memory. Add resume=true.")
    close_children(writer, "FAILED", explain(failure) if failure else "it never ended.")
    runs = jobs_of(writer.store, writer.id)
    finished = [run for run in runs if run.finished]
    failed = [run for run in runs if not run.finished]
    if finished:
        conclude(record, finished, failed)
    if unmet := [
        f"{run.name} ({run.tags[UNMET_TAG]})" for run in finished if UNMET_TAG in run.tags
    ]:
        record.unmet = listed(unmet, MOST_FAILURES_NAMED)
        writer.log_tags({UNMET_TAG: record.unmet})
    if not failed and failure is None:
        return
    if finished:
        record.show_links(folder)
    has_no_best = failed and not finished and type(failure) is ValueError  # as Optuna puts it
    if failure is not None and not (isinstance(failure, Reported) or has_no_best):
        raise failure
    if not failed:
        raise FdcError(f"a job failed before its run was made: {failure}")
    log_failures(writer, failed)
    names = listed([run.name for run in failed], MOST_FAILURES_NAMED, separator=", ")
    raise FdcError(f"{len(failed)} of {len(runs)} jobs failed: {names}.")
