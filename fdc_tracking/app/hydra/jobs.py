"""One job, from the ``fdc`` command or from ``run`` in Python."""

import os
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from fdc_tracking.app.by import PoolResult, run_by
from fdc_tracking.app.config.record import escaped, holds_names
from fdc_tracking.app.config.values import as_written, blank_secrets, read_config, resolved, under
from fdc_tracking.app.console import Console
from fdc_tracking.app.hydra.multirun import Multirun, job_name
from fdc_tracking.app.hydra.workarounds import Escape
from fdc_tracking.app.job import Job, new_outputs, open_destination
from fdc_tracking.app.run import Result, run_job
from fdc_tracking.app.signals import DiskFull, GoalMissed
from fdc_tracking.choices import groups, primary, read_choice_file
from fdc_tracking.errors import ConfigError
from fdc_tracking.progress import Turn, Whole
from fdc_tracking.redaction import secrets_unprinted
from fdc_tracking.tracking.runs import RUN_ID_VARIABLE, Destination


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
        result = _run(job)
        if result.unmet:
            raise GoalMissed(result.unmet)
        return result.best_score

    job.name = job_name(as_written(hydra.overrides.task), multirun.swept_keys)
    job.parent_name, job.jobs_at_once = multirun.run_name, multirun.jobs_at_once
    job.destination = Destination.for_job(multirun.uri, multirun.experiment_id, multirun.parent_id)
    job.deserves_run = True
    if multirun.jobs:
        job.turn = Turn(hydra.job.num, multirun.jobs)
        job.whole = _whole_of(multirun.parent_id, multirun.jobs_at_once)
    try:
        # This may be a launcher's process, whose output is kept.
        with secrets_unprinted(), job.failure_told():
            return _run(job).best_score
    except DiskFull as error:
        if "submitit" in hydra.launcher["_target_"]:
            raise  # its jobs are queued already, and may have other disks
        raise Escape(error) from None
    finally:
        blank_secrets(config)  # a launcher may save it with the job's result


@cache
def _whole_of(parent_id: str, jobs_at_once: int) -> Whole:
    return Whole(jobs_at_once)


def run(cfg: Mapping[Any, Any] | None = None) -> Result | PoolResult:
    """Compute one curve and record it, as the ``fdc`` command does.

    It logs into the active MLflow run if there is one, and leaves that run open.

    Parameters
    ----------
    cfg : DictConfig or dict, optional
        The command's settings. Whatever is left out has its default. A group takes the name of a
        choice, as in ``{"estimator": "svc"}``, or keys, as in ``{"sweep": {"draws": 5}}``, or both,
        as in ``{"estimator": {"name": "svc", "C": 10}}``.

    Returns
    -------
    Result
        With the ``curve``, its ``summary`` and MLflow's ``run_id``. Under ``by``, it has the
        ``pool`` of the children and the parent's ``run_id``.

    Examples
    --------
    >>> import fdc_tracking
    >>> result = fdc_tracking.run({"dataset": "iris", "estimator": "lda", "sweep": "none"})
    ... # doctest: +ELLIPSIS
    <BLANKLINE>
    ...
    >>> round(result.summary.best_score, 2)
    0.98
    """
    config, written = with_defaults({} if cfg is None else cfg)
    hydra = HydraConfig.get() if HydraConfig.initialized() else None
    if hydra and OmegaConf.is_missing(hydra.runtime, "output_dir"):
        hydra = None  # a config was only composed, and no app is running
    folder = Path(hydra.runtime.cwd) if hydra else Path.cwd()
    job = Job(
        folder=folder,
        outputs=Path(hydra.runtime.output_dir, "fdc") if hydra else new_outputs(folder),
        console=Console(),
        written=written,
        picked={"experiment": (cfg or {}).get("experiment")},
        read_config=partial(read_config, config, written),
        open_destination=lambda tracking: Destination.for_python(
            folder, uri=tracking.uri, experiment=tracking.experiment
        ),
    )
    with secrets_unprinted():
        return _run(job)


def with_defaults(cfg: Mapping[Any, Any]) -> tuple[DictConfig, dict[str, Any]]:
    """Return the whole config, and the user's part of it as it was written."""
    if not isinstance(cfg, Mapping):
        raise ConfigError(f"run takes a dict or a DictConfig, not a {type(cfg).__name__}.")
    if isinstance(cfg, DictConfig):  # it may refer to keys of the app's config around it
        if "hydra" in cfg:
            cfg = OmegaConf.masked_copy(cfg, [str(key) for key in cfg if key != "hydra"])
        given, written = _nested(escaped(resolved(cfg))), _nested(as_written(cfg))
    else:
        given = written = _nested(_plain(cfg, ""))
    config, preset = primary(), given.pop("experiment", None)
    del config["experiment"]
    for layer in (_preset(preset) if preset else {}, given):
        for key, value in layer.items():
            is_group = key in groups()
            config[key] = (
                _chosen(key, config[key], value) if is_group else _merged(config.get(key), value)
            )
    for group in groups().keys() & config.keys():
        config[group] = _chosen(group, config[group], {})
    return OmegaConf.create(config), written


def _preset(name: str) -> dict[str, Any]:
    preset = read_choice_file("experiment", name)
    if "hydra" in preset:
        raise ConfigError(f"the preset {name} is several jobs. Use: fdc experiment={name}")
    return preset


def _chosen(group: str, before: Any, given: Any) -> Any:
    """Return a group's keys: ``given`` over ``before``, each the name of a choice or keys."""
    given = {"name": given} if isinstance(given, str) else {} if given is None else given
    if not isinstance(given, dict):
        hint = f" For {given} folds, write {{'folds': {given}}}." if group == "cv" else ""
        raise ConfigError(f"{group} is {given!r}. Give the name of a choice, or keys.{hint}")
    if "_target_" in given:
        return given
    keys = dict(given)
    name = keys.pop("name", "file" if group == "dataset" and "path" in keys else None)
    base = name or before
    return _merged(read_choice_file(group, base) if isinstance(base, str) else base, keys)


def _merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: _merged(base.get(key), value) for key, value in over.items()}


def _nested(config: dict[str, Any]) -> dict[str, Any]:
    """Move each key such as ``sweep.draws`` into its section."""
    nested: dict[str, Any] = {}
    for key, value in sorted(config.items(), key=lambda item: "." in str(item[0])):
        ((section, value),) = under(str(key), value).items()
        before = nested.get(section)
        nested[section] = _merged({"name": before} if isinstance(before, str) else before, value)
    return nested


def _plain(value: Any, key: str) -> Any:
    """Return the value as a YAML file can hold it, since the recorded config has to run again."""
    if isinstance(value, Mapping):
        return {name: _plain(item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range) or OmegaConf.is_list(value):
        return [_plain(item, key) for item in value]
    if isinstance(value, str | os.PathLike):
        is_name = holds_names(key) and "${oc.env:" not in str(value)
        return escaped(os.fspath(value)) if is_name else os.fspath(value)
    if value is None or isinstance(value, int | float):
        return value
    raise ConfigError(
        f"{key} is a {type(value).__name__}, which a config cannot hold. Name its class as "
        "{'_target_': 'module.Class', ...}, or pass objects to compute_curve and log_curve."
    )


def _run(job: Job) -> Result | PoolResult:
    return run_job(job) if job.written.get("by") is None else run_by(job)
