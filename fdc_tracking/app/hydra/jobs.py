"""One job of the ``fdc`` command, from the config that Hydra composed."""

import os
from functools import partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from fdc_tracking.app.console import Console
from fdc_tracking.app.hydra.configs import as_written, blank_secrets, read_config
from fdc_tracking.app.hydra.multirun import Multirun
from fdc_tracking.app.hydra.overrides import job_name
from fdc_tracking.app.job import Job
from fdc_tracking.app.process.endings import INTERRUPTS, Reported, explain
from fdc_tracking.app.recording import open_destination
from fdc_tracking.app.run import run_job
from fdc_tracking.redaction import secrets_unprinted
from fdc_tracking.tracking.destination import RUN_ID_VARIABLE, Destination


def run_hydra_job(config: DictConfig) -> float:
    hydra, multirun = HydraConfig.get(), Multirun.current()
    job = Job(
        folder=Path(hydra.runtime.cwd),
        outputs=Path(hydra.runtime.output_dir),
        console=Console(brief=multirun is not None),
        written=as_written(config),
        read_config=partial(read_config, config),
        open_destination=partial(open_destination, folder=Path(hydra.runtime.cwd)),
        estimator_choice=hydra.runtime.choices.get("estimator"),
        deserves_run=RUN_ID_VARIABLE in os.environ,
    )
    if multirun is None:
        return run_job(job).summary.best_score

    job.name = job_name(as_written(hydra.overrides.task), multirun.swept_keys)
    job.parent_name, job.jobs_at_once = multirun.run_name, multirun.jobs_at_once
    job.destination = Destination.for_job(multirun.uri, multirun.experiment_id, multirun.parent_id)
    job.deserves_run = True
    try:
        with secrets_unprinted():  # this may be a launcher's process, whose output is kept
            return run_job(job).summary.best_score
    except INTERRUPTS:
        raise
    except BaseException as error:
        # Hydra goes on with the other jobs, and would show only the first failure, at the end.
        job.console.say(f"error: {job.name or 'job'}: {explain(error)}", even_if_brief=True)
        reported = Reported.of(error)
    finally:
        blank_secrets(config)  # a launcher may save it with the job's result
    raise reported
