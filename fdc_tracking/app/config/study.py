"""From settings to a study that is ready to be computed."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fdc_tracking.analysis import check_goal
from fdc_tracking.app.config.estimators import Pick, build_estimator, is_auto, pick_decoder
from fdc_tracking.app.config.instantiate import TARGET, targets_in
from fdc_tracking.app.config.parts import build_cv, build_scoring, load_data
from fdc_tracking.app.config.pipelines import build_pipeline, needs_column_names
from fdc_tracking.app.config.settings import Settings
from fdc_tracking.app.config.sweeps import aimed_at, build_sweep
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.problem.folds import Holdout
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.sweeps import Sweep
from fdc_tracking.compute.tasks.fingerprint import fingerprint
from fdc_tracking.data import Dataset

_NO_BEARING_ON_RESULTS = {"resume", "n_jobs", "tracking", "dask"}


@dataclass(frozen=True, eq=False)
class Parts:
    """What settings name, each sound by itself."""

    settings: Settings  # with the estimator that ``auto`` stands for
    dataset: Dataset
    estimator: Estimator
    pick: Pick | None  # where ``auto`` chose it
    sweep: Sweep
    cv: Any
    scoring: dict[str, Any] | None


def build_parts(settings: Settings, folder: Path) -> Parts:
    """The data comes as late as it can, so that a typo need not wait for a large file."""
    sweep, cv, scoring = build_sweep(settings), build_cv(settings), build_scoring(settings)
    if not is_auto(settings.estimator):
        estimator = build_estimator(settings.estimator, settings.seed)
        return Parts(settings, load_data(settings, folder), estimator, None, sweep, cv, scoring)
    dataset = load_data(settings, folder)
    pick = pick_decoder(dataset, n_folds=getattr(settings.cv, "folds", 1))
    section = settings.estimator | {TARGET: pick.target}
    settings = settings.model_copy(update={"estimator": section})
    estimator = build_estimator(section, settings.seed)
    return Parts(settings, dataset, estimator, pick, sweep, cv, scoring)


def build_study(parts: Parts) -> Study:
    settings, size = parts.settings, parts.settings.holdout.size
    model = build_pipeline(parts.estimator, settings, parts.dataset)
    study = prepare(
        model,
        parts.dataset,
        aimed_at(parts.sweep, parts.estimator, model),
        cv=parts.cv,
        scoring=parts.scoring,
        positive_label=settings.positive_label,
        holdout=None if size is None else Holdout(size, settings.holdout.shuffle, settings.seed),
        refit=settings.refit,
        shortcuts=settings.shortcuts,
    )
    check_goal(study.problem.scorers[0].metric, settings.goal)
    is_bundled = parts.dataset.path is None and not isinstance(settings.dataset, dict)
    if is_bundled and study.has_final_model and not needs_column_names(model):
        # People know a bundled set as an array, and a file by its header.
        return replace(study, sample=replace(study.sample, X=np.asarray(study.sample.X)))
    return study


def work_of(parts: Parts, study: Study) -> str:
    """The fingerprint of a job: its study, and the settings and code that led to it."""
    settings = parts.settings.model_dump(exclude=_NO_BEARING_ON_RESULTS)
    code = list(targets_in(settings))
    if not isinstance(parts.settings.dataset, dict):
        settings["dataset"].pop("path", None)  # the values count, wherever their file lies
    return fingerprint(study, settings, code, parts.dataset.name.encode())
