"""The sweep that settings name."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import create_model

from fdc_tracking.app.config.instantiate import TARGET, as_value
from fdc_tracking.app.config.parts import build_own
from fdc_tracking.app.config.pipelines import ESTIMATOR_STEP, PREPROCESS_STEPS
from fdc_tracking.app.config.settings import Settings
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.sweeps import SWEEPS, Sweep, Validation
from fdc_tracking.errors import ConfigError, did_you_mean
from fdc_tracking.sections import Choice, read_choice


def build_sweep(settings: Settings) -> Sweep:
    if TARGET in settings.sweep:
        sweep: Sweep = build_own(settings.sweep, "sweep", seed=settings.seed)
        return sweep
    keys = {name: _keys_of(sweep, settings.seed) for name, sweep in SWEEPS.items()}
    values = dict(read_choice("sweep", keys, settings.sweep))
    return SWEEPS[values.pop("name")](**values)


def _keys_of(sweep: Callable[..., Sweep], seed: int) -> type[Choice]:
    """Its arguments. It checks their values itself, and says better what it can take."""
    fields: dict[str, Any] = {
        name: (Any, seed if name == "seed" else ... if p.default is p.empty else p.default)
        for name, p in inspect.signature(sweep).parameters.items()
    }
    return create_model("Keys", __base__=Choice, **fields)


def aimed_at(sweep: Sweep, estimator: Estimator, model: Estimator) -> Sweep:
    """Users name the estimator's parameter, and ``model`` is the pipeline around it."""
    if not isinstance(sweep, Validation):
        return sweep
    param = str(sweep.param)
    if param.startswith("preprocess."):
        if model is estimator or model.steps[-2][0] not in PREPROCESS_STEPS:
            raise ConfigError(
                f"sweep.param={param} needs preprocess=pca, scale_pca or a preprocess._target_."
            )
        name, step = param.removeprefix("preprocess."), model.steps[-2][0]
    else:
        name, step = param.removeprefix("estimator."), ESTIMATOR_STEP
    owner = model if model is estimator else model[step]
    known = owner.get_params(deep=True)
    if name not in known:
        raise ConfigError(
            f"{type(owner).__name__} has no parameter {name!r}. {did_you_mean(name, known)}"
        )
    holder, _, leaf = name.rpartition("__")
    parameter = inspect.signature(type(known[holder] if holder else owner)).parameters.get(leaf)
    grid = sweep.grid
    if isinstance(grid, list):
        grid = [as_value(value, "sweep.grid", parameter and parameter.default) for value in grid]
    return replace(sweep, param=name if model is estimator else f"{step}__{name}", grid=grid)
