"""From settings to a study that is ready to be computed."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fdc_tracking.analysis.selection import Selection
from fdc_tracking.app.config.command import NO_BEARING_ON_RESULTS
from fdc_tracking.app.config.estimators import Pick, build_estimator, is_auto, pick_decoder
from fdc_tracking.app.config.instantiate import TARGET, targets_in
from fdc_tracking.app.config.parts import (
    build_chance,
    build_cv,
    build_holdout,
    build_scoring,
    load_data,
)
from fdc_tracking.app.config.pipelines import build_pipeline, count_gaps, needs_column_names
from fdc_tracking.app.config.settings import Settings
from fdc_tracking.app.config.sweeps import aimed_at, build_sweep
from fdc_tracking.compute.engine import prepare
from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.problem import Sample
from fdc_tracking.compute.problem.folds import Holdout
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.sweeps import Sweep, Time
from fdc_tracking.compute.tasks.fingerprint import fingerprint
from fdc_tracking.data import Dataset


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
    gaps_to_come = isinstance(held, Dataset) and count_gaps(held.X) > 0
    model = build_pipeline(parts.estimator, settings, parts.dataset, gaps_to_come=gaps_to_come)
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
        return replace(study, sample=_bare(study.sample), held=study.held and _bare(study.held))
    return study


def _bare(sample: Sample) -> Sample:
    return replace(sample, X=np.asarray(sample.X))


def work_of(parts: Parts, study: Study) -> str:
    """The fingerprint of a job: its study, and the settings and code that led to it."""
    settings = parts.settings.model_dump(exclude={*NO_BEARING_ON_RESULTS, "plot"})
    code = list(targets_in(settings))
    del settings["holdout"]["path"]
    if not isinstance(parts.settings.dataset, dict):
        settings["dataset"].pop("path", None)  # the values count, wherever their file lies
    return fingerprint(study, settings, code, parts.dataset.name.encode())
