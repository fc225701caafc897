"""One Hydra job: from a composed config to a recorded run."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from fdc_tracking.app.configs import as_typed, for_the_record, resolved
from fdc_tracking.app.console import Console
from fdc_tracking.app.endings import Reported, explain, is_resumable, mark_resumable
from fdc_tracking.app.experiment import lay_out, load_data
from fdc_tracking.app.fingerprint import fingerprint
from fdc_tracking.app.journal import Journal
from fdc_tracking.app.multirun import Multirun
from fdc_tracking.app.names import estimator_name, run_name
from fdc_tracking.app.overrides import job_name
from fdc_tracking.app.pipelines import build_estimator
from fdc_tracking.app.recording import open_destination, recording
from fdc_tracking.app.runner import Run
from fdc_tracking.app.settings import Tracking, read_section, read_settings
from fdc_tracking.errors import FdcError, StoreError, cause_of
from fdc_tracking.redaction import redact_config
from fdc_tracking.tracking.destination import RUN_ID_VARIABLE, Destination


@dataclass
class _Job:
    """What is known of a job so far, which is all that a refused one can be recorded with."""

    folder: Path
    outputs: Path
    console: Console
    name: str
    multirun: Multirun | None
    config: dict[str, Any]
    destination: Destination | None = None


def run_job(config: DictConfig) -> float:
    hydra = HydraConfig.get()
    multirun = Multirun.current()
    name = job_name(as_typed(hydra.overrides.task), multirun.swept_keys) if multirun else ""
    job = _Job(
        folder=Path(hydra.runtime.cwd),
        outputs=Path(hydra.runtime.output_dir),
        console=Console(brief=multirun is not None),
        name=name,
        multirun=multirun,
        config=as_typed(config),
    )
    if str(job.folder) not in sys.path:
        sys.path.append(str(job.folder))  # where a user's own estimator lives
    try:
        with _warnings_logged(job.console):
            return _prepare(job, config, hydra.runtime.choices.get("estimator")).run()
    except Exception as error:
        if multirun is None:
            raise
        # Hydra goes on with the other jobs, and would show only the first failure, at the end.
        job.console.say(f"error: {job.name or 'job'}: {explain(error)}", even_if_brief=True)
        reported = Reported(explain(error))
        if is_resumable(error):
            mark_resumable(reported)
        raise reported from None


def _prepare(job: _Job, config: DictConfig, estimator_choice: str | None) -> Run:
    # A typo deserves no run, unless the run or its parent is already there.
    deserves_run = job.multirun is not None or RUN_ID_VARIABLE in os.environ
    try:
        job.config = resolved(config)
        settings = read_settings(job.config)
        estimator = build_estimator(settings)
        label = estimator_name(settings, estimator_choice)
        own_name = job.multirun and settings.tracking.run_name != job.multirun.run_name
        if own_name or not job.name:
            job.name = run_name(settings, label)
        destination = _destination(job)
        dataset = load_data(settings, estimator, job.folder)
        deserves_run = True
        experiment = lay_out(settings, estimator, dataset)
    except Exception as error:
        if deserves_run and not isinstance(error, StoreError):
            _record_refusal(job, error)
        raise
    return Run(
        settings=settings,
        config=for_the_record(job.config, job.folder),
        experiment=experiment,
        work=fingerprint(job.config, experiment),
        name=job.name,
        label=label,
        jobs_at_once=job.multirun.jobs_at_once if job.multirun else 1,
        destination=destination,
        folder=job.folder,
        outputs=job.outputs,
        console=job.console,
    )


def _destination(job: _Job) -> Destination:
    if job.destination is None and job.multirun:
        multirun = job.multirun
        job.destination = Destination.for_job(
            multirun.uri, multirun.experiment_id, multirun.parent_id
        )
    elif job.destination is None:
        tracking = read_section(Tracking, job.config.get("tracking", {}), "tracking.")
        job.destination = open_destination(tracking, job.folder)
    return job.destination


def _record_refusal(job: _Job, error: Exception) -> None:
    try:
        destination = _destination(job)
    except FdcError:
        return  # the first error is the one to show
    name = job.name or "refused"
    with (
        Journal(job.folder, "refused") as journal,
        recording(destination, journal, job.console, name=name, outputs=job.outputs) as record,
    ):
        record.writer.log_config(redact_config(job.config))
        raise error


@contextmanager
def _warnings_logged(console: Console) -> Iterator[None]:
    """Libraries' warnings go to ``run.log`` alone."""
    with warnings.catch_warnings(action="default"):
        warnings.showwarning = lambda message, *_, **__: console.log(cause_of(message))
        yield
