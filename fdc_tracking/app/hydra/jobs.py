"""One job of the ``fdc`` command, from the config that Hydra composed."""

import os
from functools import partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from fdc_tracking.app.by import run_all
from fdc_tracking.app.console import Console
from fdc_tracking.app.hydra.configs import as_written, blank_secrets, read_config
from fdc_tracking.app.hydra.multirun import Multirun
from fdc_tracking.app.hydra.overrides import job_name
from fdc_tracking.app.hydra.workarounds import Escape
from fdc_tracking.app.job import Job
from fdc_tracking.app.process.endings import DiskFull
from fdc_tracking.app.recording import open_destination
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
        picked=dict(hydra.runtime.choices),
        deserves_run=RUN_ID_VARIABLE in os.environ,
    )
    if multirun is None:
        return run_all(job).best_score

    job.name = job_name(as_written(hydra.overrides.task), multirun.swept_keys)
    job.parent_name, job.jobs_at_once = multirun.run_name, multirun.jobs_at_once
    job.destination = Destination.for_job(multirun.uri, multirun.experiment_id, multirun.parent_id)
    job.deserves_run = True
    try:
        # This may be a launcher's process, whose output is kept.
        with secrets_unprinted(), job.failure_told():
            return run_all(job).best_score
    except DiskFull as error:
        if "submitit" in hydra.launcher["_target_"]:
            raise  # its jobs are queued already, and may have other disks
        raise Escape(error) from None
    finally:
        blank_secrets(config)  # a launcher may save it with the job's result
