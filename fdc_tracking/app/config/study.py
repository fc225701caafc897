"""From settings to a study that is ready to be computed."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import create_model

from fdc_tracking.analysis.answer import Selection
from fdc_tracking.app.config.parts import (
    as_value,
    build_chance,
    build_cv,
    build_holdout,
    build_own,
    build_scoring,
    instantiate,
    load_data,
    locate,
    targets_in,
)
from fdc_tracking.app.config.record import NO_BEARING_ON_RESULTS
from fdc_tracking.app.config.settings import PcaSettings, Settings
from fdc_tracking.choices import TARGET
from fdc_tracking.compute.arrays import as_matrix, column_labels
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.estimators import Estimator, role_of
from fdc_tracking.compute.fingerprint import fingerprint
from fdc_tracking.compute.problem import DataSplit
from fdc_tracking.compute.problem.folds import Holdout
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.sweeps import SWEEPS, Sweep, Validation
from fdc_tracking.data import Dataset
from fdc_tracking.default_model import (
    AUTO,
    OWN_STEP,
    PCA_STEP,
    Pick,
    Step,
    aimed_at,
    build_pipeline,
    check_parameter,
    is_decoder,
    needs_column_names,
    needs_scaling,
    pick_decoder,
    seeded,
)
from fdc_tracking.errors import ConfigError
from fdc_tracking.pca import SelectivePCA, column_positions
from fdc_tracking.sections import Choice, read_choice


@dataclass(frozen=True, eq=False)
class Parts:
    """The objects that settings name, before they are checked against each other."""

    settings: Settings  # with the estimator that ``auto`` stands for
    dataset: Dataset
    holdout: Holdout | Dataset | None
    estimator: Estimator
    pick: Pick | None  # where ``auto`` chose it
    sweep: Sweep
    cv: Any
    scoring: dict[str, Any] | None


def build_parts(settings: Settings, folder: Path) -> Parts:
    """Build what the settings name. The data comes late, so that a typo need not wait for it."""
    sweep, cv, scoring = build_sweep(settings), build_cv(settings), build_scoring(settings)
    estimator, pick = None, None
    if settings.estimator.get(TARGET) != AUTO:
        estimator = build_estimator(settings.estimator, settings.seed)
    dataset = load_data(settings, folder)
    if estimator is None:
        pick = pick_decoder(dataset, cv, sweep, scoring, settings.estimator)
        section = settings.estimator | {TARGET: pick.target}
        settings = settings.model_copy(update={"estimator": section})
        estimator = build_estimator(section, settings.seed)
    holdout = build_holdout(settings, dataset, folder)
    return Parts(settings, dataset, holdout, estimator, pick, sweep, cv, scoring)


def build_study(parts: Parts) -> Study:
    settings, holdout = parts.settings, parts.holdout
    model = build_pipeline(
        parts.estimator,
        parts.dataset,
        holdout,
        scale=_is_scaled(parts),
        preprocess=_preprocessing(settings, parts.dataset),
    )
    study = prepare(
        model,
        parts.dataset,
        _with_python_values(aimed_at(parts.sweep, parts.estimator, model), model),
        cv=parts.cv,
        train_share=dict(settings.cv).get("train_share", 1),
        seed=settings.seed,
        chance=build_chance(settings),
        scoring=parts.scoring,
        positive_label=settings.positive_label,
        max_fpr=settings.max_fpr,
        holdout=holdout,
        refit=settings.refit,
        selector=Selection(settings.select, settings.goal),
        shortcuts=settings.shortcuts,
        max_minutes=settings.max_minutes,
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
    """Return the fingerprint of a job: its study, and the settings and code that led to it."""
    settings = parts.settings.model_dump(exclude={*NO_BEARING_ON_RESULTS, "plot", "max_minutes"})
    if study.plan.has_draws:  # the study leaves them out too
        settings["sweep"].pop("draws", None)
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
    """Return a sweep's arguments as a section's keys. The sweep checks their values itself."""
    fields: dict[str, Any] = {
        name: (Any, seed if name == "seed" else ... if p.default is p.empty else p.default)
        for name, p in inspect.signature(sweep).parameters.items()
    }
    return create_model("Keys", __base__=Choice, **fields)


def _with_python_values(sweep: Sweep, model: Estimator) -> Sweep:
    """Return the sweep with its grid read as a config's value for that parameter would be."""
    if not (isinstance(sweep, Validation) and isinstance(sweep.grid, list)):
        return sweep
    holder, _, leaf = sweep.param.rpartition("__")
    owner = model.get_params(deep=True)[holder] if holder else model
    parameter = inspect.signature(type(owner)).parameters.get(leaf)
    default = parameter and parameter.default
    return replace(sweep, grid=[as_value(value, "sweep.grid", default) for value in sweep.grid])


def build_estimator(section: Mapping[str, Any], seed: int) -> Estimator:
    if is_decoder(section.get(TARGET)):  # it takes the parameters of the class that it makes
        estimator = locate(section[TARGET], f"estimator.{TARGET}")()
        given = {key: value for key, value in section.items() if key != TARGET}
        for name in given:
            check_parameter(estimator, name)
        estimator.set_params(**as_value(given, "estimator"))
    else:
        estimator = instantiate(section, "estimator")
    role_of(estimator)
    return seeded(estimator, seed)


def _is_scaled(parts: Parts) -> bool:
    choice = getattr(parts.settings.preprocess, "name", None)
    if choice == AUTO:
        return needs_scaling(parts.estimator, parts.settings.estimator[TARGET], parts.dataset)
    return choice in ("scale", "scale_pca")


def _preprocessing(settings: Settings, dataset: Dataset) -> list[Step]:
    """Return the step that ``preprocess`` puts just before the estimator, if any."""
    choice = settings.preprocess
    if isinstance(choice, dict):
        step = build_own(choice, "preprocess")
        transforms = hasattr(step, "transform") or hasattr(step, "fit_resample")
        if not (transforms and hasattr(step, "__sklearn_tags__")):
            raise ConfigError(
                f"preprocess is {type(step).__name__}, which is no scikit-learn transformer. "
                "Your own class needs fit and transform, TransformerMixin and BaseEstimator."
            )
        return [(OWN_STEP, seeded(step, settings.seed))]
    if not isinstance(choice, PcaSettings):
        return []
    cols = None
    if choice.cols is not None:  # as names, since an encoder moves the columns
        names = column_labels(as_matrix(dataset.X))
        cols = [names[position] for position in column_positions(choice.cols, names)]
    pca = SelectivePCA(cols, choice.n_components, choice.whiten, choice.weight, as_df=False)
    return [(PCA_STEP, pca)]
