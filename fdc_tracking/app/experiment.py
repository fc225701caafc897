"""From settings to a plan that is ready to be computed."""

import inspect
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fdc_tracking.analysis import check_goal
from fdc_tracking.app.instantiate import as_value
from fdc_tracking.app.pipelines import ESTIMATOR_STEP, PCA_STEP, build_pipeline, needs_column_names
from fdc_tracking.app.settings import Components, DrawnSizes, Grid, Settings, Steps
from fdc_tracking.compute import sweeps
from fdc_tracking.compute.engine import evaluator_for
from fdc_tracking.compute.estimators import Estimator, role_of, steps_of
from fdc_tracking.compute.folds import Fold, Scheme, split_once
from fdc_tracking.compute.problem import make_problem
from fdc_tracking.compute.targets import Target, as_target, class_labels
from fdc_tracking.compute.tasks import Evaluator
from fdc_tracking.data import Dataset, read_dataset
from fdc_tracking.errors import ConfigError, did_you_mean


@dataclass(frozen=True, eq=False)
class Experiment:
    dataset: Dataset
    X: Any  # all rows, as the model takes them
    y: Target
    holdout: Fold | None
    plan: sweeps.Plan
    evaluator: Evaluator
    declined: str | None


def load_data(settings: Settings, estimator: Estimator, folder: Path) -> Dataset:
    dataset = read_dataset(settings.dataset, folder)
    return replace(dataset, y=dataset.target(as_classes=role_of(estimator) != "regressor"))


def lay_out(settings: Settings, estimator: Estimator, dataset: Dataset) -> Experiment:
    """Everything that can be refused is refused here, before any fit."""
    model = build_pipeline(estimator, settings.preprocess, dataset)
    role, n_rows = role_of(estimator), len(dataset.X)
    y = as_target(dataset.y, role, n_rows, type(steps_of(estimator)[-1]).__name__)
    holdout = _holdout(settings, n_rows, class_labels(y, role), dataset.groups)
    rows = holdout.train if holdout else slice(None)
    problem = make_problem(
        model,
        dataset.X.iloc[rows],
        None if y is None else y[rows],
        cv=Scheme(**settings.cv.model_dump(), seed=settings.seed),
        groups=None if dataset.groups is None else dataset.groups[rows],
        scoring=list(settings.scoring) or None,
        positive_label=settings.positive_label,
        name=dataset.name,
    )
    if settings.goal is not None:
        check_goal(problem.scorers[0].name, settings.goal)
    if settings.refit and not hasattr(model, "predict"):
        raise ConfigError("refit=true logs a model that predicts, which this estimator cannot.")
    plan = _sweep(settings, estimator, model, dataset).plan(problem)
    # People know a bundled set as an array, and a file by its header.
    X = dataset.X if dataset.path or needs_column_names(model) else dataset.X.to_numpy()
    return Experiment(
        dataset, X, y, holdout, plan, *evaluator_for(plan, shortcuts=settings.shortcuts)
    )


def _holdout(settings: Settings, n_rows: int, labels: Target, groups: Target) -> Fold | None:
    size, shuffle = settings.holdout.size, settings.holdout.shuffle
    if size is None:
        return None
    split = split_once(
        n_rows, labels, groups, size=size, shuffle=shuffle, seed=settings.seed, key="holdout"
    )
    return Fold(np.sort(split.train), np.sort(split.valid))  # or the folds would be shuffled too


def _sweep(
    settings: Settings, estimator: Estimator, model: Estimator, dataset: Dataset
) -> sweeps.Sweep:
    choice = settings.sweep
    if isinstance(choice, Grid):
        return _validation(choice, settings, estimator, model)
    if isinstance(choice, Steps):
        return sweeps.Elimination(choice.step, dataset.units)
    if not isinstance(choice, DrawnSizes):
        return sweeps.NoSweep()
    if choice.name == "learning":
        return sweeps.Learning(choice.sizes, choice.draws, settings.seed)
    subsets = sweeps.Dropping if choice.name == "dropping" else sweeps.Outage
    return subsets(choice.sizes, choice.draws, settings.seed, dataset.units)


def _validation(
    choice: Grid, settings: Settings, estimator: Estimator, model: Estimator
) -> sweeps.Validation:
    if choice.param.startswith("preprocess."):
        if not isinstance(settings.preprocess, Components):
            raise ConfigError(f"sweep.param={choice.param} needs preprocess=pca or scale_pca.")
        name, owner, step = choice.param.removeprefix("preprocess."), model[PCA_STEP], PCA_STEP
    else:
        name, owner, step = choice.param.removeprefix("estimator."), estimator, ESTIMATOR_STEP
    known = owner.get_params(deep=True)
    if name not in known:
        raise ConfigError(
            f"{type(owner).__name__} has no parameter {name!r}. {did_you_mean(name, known)}"
        )
    holder, _, leaf = name.rpartition("__")
    parameter = inspect.signature(type(known[holder] if holder else owner)).parameters.get(leaf)
    default = parameter.default if parameter else None

    if (choice.grid is None) == (choice.logspace is None):
        raise ConfigError(
            "sweep=validation needs either 'sweep.grid=[0.1,1,10]' or "
            "'sweep.logspace=[start,stop,count]', and not both."
        )
    grid = [as_value(value, "sweep.grid", default) for value in choice.grid or ()]
    if choice.logspace:
        grid = np.logspace(*choice.logspace).tolist()
        if type(default) is int:
            grid = sorted({round(value) for value in grid})
    return sweeps.Validation(name if model is owner else f"{step}__{name}", grid)
