"""Computing one curve and recording it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from joblib import cpu_count

from fdc_tracking.analysis import Summary, summarize
from fdc_tracking.app import report
from fdc_tracking.app.computing import compute
from fdc_tracking.app.configs import as_yaml
from fdc_tracking.app.console import Console
from fdc_tracking.app.experiment import Experiment
from fdc_tracking.app.journal import Journal
from fdc_tracking.app.recording import Recording, recording, show_run
from fdc_tracking.app.settings import Settings
from fdc_tracking.compute.arrays import digest, take_rows
from fdc_tracking.compute.final import fit_final
from fdc_tracking.curve import Curve
from fdc_tracking.tracking.contents import write_curve_files
from fdc_tracking.tracking.curves import read_curve
from fdc_tracking.tracking.destination import Destination
from fdc_tracking.tracking.families import hand_to_parent
from fdc_tracking.tracking.links import save_view
from fdc_tracking.tracking.logging_curves import record_curve
from fdc_tracking.tracking.resuming import WORK_TAG, close_dead_runs, finished_run
from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.stored_run import StoredRun


@dataclass(frozen=True)
class Run:
    settings: Settings
    config: dict[str, Any]  # as it may be recorded
    experiment: Experiment
    work: str  # the fingerprint
    name: str
    label: str  # of the estimator
    jobs_at_once: int  # on this machine
    destination: Destination
    folder: Path  # where the command was started
    outputs: Path
    console: Console

    def run(self) -> float:
        """Returns ``best_score``."""
        report.announce(self.console, self.settings, self.experiment)
        destination = self.destination
        with Journal(self.folder, self.work) as journal:
            curve, done = None, {}
            if self.settings.resume:
                if destination.parent_id is None:  # or else the parent has
                    close_dead_runs(destination.store, journal.dead_attempts())
                done = journal.inherit()
                if earlier := finished_run(destination.store, destination.experiment_id, self.work):
                    curve = read_curve(destination.store, earlier)
                    if destination.adopted_id is None:  # an adopted run must not end empty
                        journal.discard()
                        return self._reuse(curve, earlier)
            with recording(
                destination, journal, self.console, name=self.name, outputs=self.outputs
            ) as record:
                self._record_setup(record)
                curve = curve or compute(
                    self.experiment,
                    done,
                    journal,
                    self.console,
                    n_jobs=self._n_jobs(),
                    dask_address=self.settings.dask.address,
                    bar=self.name if self.jobs_at_once == 1 else None,
                )
                summary = self._record_results(record, curve)
        record.show_links(self.folder)
        return summary.best_score

    def _n_jobs(self) -> int:
        """Jobs that run side by side share the cores, unless the user has given a number."""
        wanted = self.settings.n_jobs
        if wanted > 0 or self.jobs_at_once == 1 or self.settings.dask.address:
            return wanted
        return max(1, int(cpu_count()) // self.jobs_at_once)

    def _record_setup(self, record: Recording) -> None:
        dataset, writer = self.experiment.dataset, record.writer
        (record.files / "config.yaml").write_text(as_yaml(self.config), encoding="utf-8")
        writer.log_config(self.config)
        writer.log_input(dataset.name, digest(dataset.X, dataset.y), dataset.path)
        notes = {"fdc.data_notes": " ".join(dataset.notes)} if dataset.notes else {}
        writer.log_tags({WORK_TAG: self.work, **notes})

    def _record_results(self, record: Recording, curve: Curve) -> Summary:
        curve = replace(curve, model=replace(curve.model, label=self.label))
        goal = self.settings.goal
        curve.save(record.files)  # before anything else can fail
        summary = self._with_final_model(record, curve, summarize(curve, goal))
        title = f"{self.label} on {self.experiment.dataset.name}"
        write_curve_files(record.files, curve, summary, goal=goal, title=title)
        report.conclude(self.console, self.name, curve, summary)
        record.keep_files()
        record_curve(record.writer, curve, summary, record.files)
        if self.destination.parent_id is None:
            save_view(record.writer, self.name, [record.writer.id], [curve])
        return summary

    def _with_final_model(self, record: Recording, curve: Curve, summary: Summary) -> Summary:
        experiment, holdout = self.experiment, self.experiment.holdout
        if holdout is None and not self.settings.refit:
            return summary
        final = fit_final(experiment.plan, curve, experiment.X, experiment.y, holdout)
        summary = replace(summary, holdout_score=final.holdout_score)
        if not self.settings.refit:
            return summary
        from fdc_tracking.tracking.models import log_model  # a slow import

        seen = take_rows(experiment.X, holdout.train) if holdout else experiment.X
        log_model(record.writer, final.model, seen)
        self.console.say(f"The final model is runs:/{record.writer.id}/model")
        return replace(summary, refit_score=final.train_score)

    def _reuse(self, curve: Curve, run: StoredRun) -> float:
        destination = self.destination
        self.console.say(f"{self.name} is already finished, as run {run.id}.", even_if_brief=True)
        if destination.parent_id:
            hand_to_parent(destination.store, destination.parent_id, run, self.name)
        summary = summarize(curve, self.settings.goal)
        report.conclude(self.console, self.name, curve, summary)
        writer = RunWriter(destination.store, run.id, destination.experiment_id)
        if destination.parent_id is None:
            save_view(writer, self.name, [run.id], [curve])
        show_run(writer, self.console, self.folder)
        return summary.best_score
