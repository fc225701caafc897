"""From settings to a study that is ready to be computed."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import create_model

from fdc_tracking.analysis.selection import Selection
from fdc_tracking.app.config.estimators import (
    ESTIMATOR_STEP,
    PREPROCESS_STEPS,
    Pick,
    build_estimator,
    build_pipeline,
    count_missing,
    is_auto,
    needs_column_names,
    pick_decoder,
)
from fdc_tracking.app.config.parts import (
    TARGET,
    as_value,
    build_chance,
    build_cv,
    build_holdout,
    build_own,
    build_scoring,
    load_data,
    targets_in,
)
from fdc_tracking.app.config.record import NO_BEARING_ON_RESULTS
from fdc_tracking.app.config.settings import Settings
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.fingerprint import fingerprint
from fdc_tracking.compute.problem import DataSplit
from fdc_tracking.compute.problem.folds import Holdout
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.sweeps import SWEEPS, Sweep, Time, Validation
from fdc_tracking.data import Dataset
from fdc_tracking.errors import ConfigError, did_you_mean
from fdc_tracking.sections import Choice, read_choice


@dataclass(frozen=True, eq=False)
class Parts:
    """What settings name, each sound by itself."""

    settings: Settings  # with the estimator that ``auto`` stands for
    dataset: Dataset
    holdout: Holdout | Dataset | None
    estimator: Estimator
    pick: Pick | None  # where ``auto`` chose it
    sweep: Sweep
    cv: Any
    scoring: dict[str, Any] | None


def build_parts(settings: Settings, folder: Path) -> Parts:
    """The data comes as late as it can, so that a typo need not wait for a large file."""
    sweep, cv, scoring = build_sweep(settings), build_cv(settings), build_scoring(settings)
    estimator, pick = None, None
    if not is_auto(settings.estimator):
        estimator = build_estimator(settings.estimator, settings.seed)
    dataset = load_data(settings, folder)
    if estimator is None:
        n_folds = getattr(settings.cv, "folds", 1)
        by_bin, scorers = isinstance(sweep, Time), (scoring or {}).values()
        pick = pick_decoder(dataset, n_folds, one_bin_at_a_time=by_bin, scorers=scorers)
        section = settings.estimator | {TARGET: pick.target}
        settings = settings.model_copy(update={"estimator": section})
        estimator = build_estimator(section, settings.seed)
    holdout = build_holdout(settings, dataset, folder)
    return Parts(settings, dataset, holdout, estimator, pick, sweep, cv, scoring)


def build_study(parts: Parts) -> Study:
    settings, held = parts.settings, parts.holdout
    missing_in_holdout = isinstance(held, Dataset) and count_missing(held.X) > 0
    model = build_pipeline(
        parts.estimator, settings, parts.dataset, missing_in_holdout=missing_in_holdout
    )
    study = prepare(
        model,
        parts.dataset,
        aimed_at(parts.sweep, parts.estimator, model),
        cv=parts.cv,
        train_share=dict(settings.cv).get("train_share", 1),
        seed=settings.seed,
        chance=build_chance(settings),
        scoring=parts.scoring,
        positive_label=settings.positive_label,
        holdout=held,
        refit=settings.refit,
        selector=Selection(settings.select, settings.goal),
        shortcuts=settings.shortcuts,
    )
    is_bundled = parts.dataset.path is None and not isinstance(settings.dataset, dict)
    if is_bundled and study.has_final_model and not needs_column_names(model):
        # People know a bundled set as an array, and a file by its header.
        return replace(
            study,
            data=_bare(study.data),
            holdout_data=study.holdout_data and _bare(study.holdout_data),
        )
    return study


def _bare(sample: DataSplit) -> DataSplit:
    return replace(sample, X=np.asarray(sample.X))


def work_of(parts: Parts, study: Study) -> str:
    """The fingerprint of a job: its study, and the settings and code that led to it."""
    settings = parts.settings.model_dump(exclude={*NO_BEARING_ON_RESULTS, "plot"})
    code = list(targets_in(settings))
    del settings["holdout"]["path"]
    if not isinstance(parts.settings.dataset, dict):
        settings["dataset"].pop("path", None)  # the values count, wherever their file lies
    return fingerprint(study, settings, code, parts.dataset.name.encode())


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
