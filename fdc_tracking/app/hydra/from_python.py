"""``run``: one job from a script, a notebook or the user's own Hydra app."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

from fdc_tracking.app.by import PoolResult, run_all
from fdc_tracking.app.console import Console
from fdc_tracking.app.hydra.configs import read_config
from fdc_tracking.app.hydra.defaults import with_defaults
from fdc_tracking.app.job import Job
from fdc_tracking.app.recording import new_outputs
from fdc_tracking.app.run import Result
from fdc_tracking.redaction import secrets_unprinted
from fdc_tracking.tracking.destination import Destination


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
        return run_all(job)
