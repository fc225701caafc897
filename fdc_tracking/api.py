"""The engine as one call, for Python."""

import os
import sys
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning

from fdc_tracking.analysis.answer import Selection
from fdc_tracking.compute.arrays import as_matrix, column_names, is_numeric
from fdc_tracking.compute.draws import PermutationTest
from fdc_tracking.compute.engine import evaluate, prepare
from fdc_tracking.compute.estimators import Estimator, name_of
from fdc_tracking.compute.fingerprint import fingerprint
from fdc_tracking.compute.problem.folds import Holdout
from fdc_tracking.compute.problem.scorers import MAX_FPR
from fdc_tracking.compute.schedule import Progress
from fdc_tracking.compute.sweeps import Dropping, Sweep
from fdc_tracking.compute.tasks import Journal
from fdc_tracking.compute.workers import Workers
from fdc_tracking.curve import Curve, XValue
from fdc_tracking.data import Dataset
from fdc_tracking.default_model import AUTO, advice_for, named_model
from fdc_tracking.errors import ConfigError
from fdc_tracking.progress import Display
from fdc_tracking.report.caveats import budget_notes, convergence_notes, failure_notes


def compute_curve(
    estimator: Estimator | str,
    X: Any,
    y: Any = None,
    *,
    sweep: Sweep | None = None,
    cv: Any = 5,
    groups: Any = None,
    scoring: Any = None,
    positive_label: Any = None,
    max_fpr: float = MAX_FPR,
    chance: str | Mapping[str, Any] | None = None,
    train_share: float = 1,
    seed: int = 0,
    holdout: float | Mapping[str, Any] | Dataset | None = None,
    refit: bool = False,
    select: XValue = "auto",
    goal: float | None = None,
    params: Mapping[str, Any] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | Progress = False,
    max_minutes: float | None = None,
    n_jobs: int | None = None,
    pre_dispatch: int | str = "2 * n_jobs",
    shortcuts: bool = True,
) -> Curve:
    """Cross-validate an estimator at every point of a sweep.

    Parameters
    ----------
    estimator : str or estimator
        ``"auto"`` or another of the command's ``estimator`` choices, which gets the command's
        encoding, imputation and scaling. A classifier, regressor or clusterer is taken as it is.
    X : array-like, sparse matrix or Dataset
        The features. A :class:`Dataset` brings its target, groups, weights and units too.
    y : array-like, optional
        The target.
    sweep : sweep, default=Dropping()
        What differs from point to point.
    cv : int, str, splitter, Across or iterable of splits, default=5
        The folds. A text is one of the command's ``cv`` choices, and brings its checks.
    groups : array-like, optional
        A label per row. No group lands on both sides of a split.
    scoring : str, callable, list or dict, optional
        The first scorer is the primary one. By default it is the estimator's own.
    positive_label : optional
        The class that ``f1``, ``precision`` and the like are about. It reaches a result of
        ``make_scorer`` too, unless that sets ``pos_label``.
    max_fpr : float, default=0.05
        The share of false alarms that ``scoring="recall_at_fpr"`` allows. The final model then
        gets the threshold that gives it on the out-of-fold scores.
    chance : {"permute", "shift"} or dict, optional
        Repeat the sweep with the target shuffled or shifted, for a chance band and a p-value.
        ``{"name": "permute", "draws": 1000}`` sets how often; the default is 100.
    train_share : float, default=1
        Train on this share of each fold's training rows.
    seed : int, default=0
        Of the shuffles, of that share and of an estimator given by name. A sweep has its own.
    holdout : int, float, dict or Dataset, optional
        The latest rows to keep out of the sweep, as a count or a fraction. The selected point is
        scored on them once. ``{"size": 0.2, "shuffle": True, "seed": 0}`` draws them at random.
        A :class:`Dataset` is other rows, whose columns are matched by name.
    refit : bool, default=False
        Fit the selected point on all rows that are not held out, as ``curve.final.estimator``.
    select, goal : optional
        Which point that is, as for :func:`summarize`. The curve keeps both for its answers.
    params : dict, optional
        Passed to ``fit``. A value with an entry for each row is cut to the training rows.
        They do not weight the score; a dataset's ``weights`` do.
    checkpoint : path, optional
        A folder for finished tasks. The same call goes on from there, with more draws too.
        Delete it when you are done.
    progress : bool or callable, default=False
        Show a bar and how long it will take, or call ``progress(done, total)`` as cells end.
    max_minutes : float, optional
        Stop at a whole draw once this time is spent, and after three at the least. The curve is
        that of a sweep with ``curve.n_draws`` draws.
    n_jobs : int, optional
        The most cores to use; by default all. The scores do not depend on it.
    pre_dispatch : int or str
        As in joblib.
    shortcuts : bool, default=True
        False refits every cell, which gives the same scores more slowly.

    Returns
    -------
    Curve

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fdc_tracking import Dropping, compute_curve, load_dataset
    >>> curve = compute_curve(GaussianNB(), load_dataset("iris"), sweep=Dropping([2, 4]))
    >>> curve.x, round(float(curve.points()["valid_mean"].iloc[-1]), 4)
    ((2, 4), 0.9533)
    >>> compute_curve("auto", load_dataset("iris"), sweep=Dropping([4])).model.label
    'shrunk_lda'
    """
    workers = Workers(-1 if n_jobs is None else n_jobs, pre_dispatch)
    dataset, sweep, held_out = _as_dataset(X, y, groups), sweep or Dropping(), _as_holdout(holdout)
    advice = advice_for(dataset) if isinstance(estimator, str) and estimator == AUTO else ""
    if isinstance(estimator, str):
        dataset = _with_text_by_name(dataset)
        held_out = _with_text_by_name(held_out) if isinstance(held_out, Dataset) else held_out
        label, estimator, sweep = named_model(
            estimator, dataset, sweep, cv=cv, scoring=scoring, holdout=held_out, seed=seed
        )
    else:
        label = name_of(estimator)
    study = prepare(
        estimator,
        dataset,
        sweep,
        cv=cv,
        train_share=train_share,
        seed=seed,
        chance=_as_chance(chance, seed),
        scoring=scoring,
        positive_label=positive_label,
        max_fpr=max_fpr,
        holdout=held_out,
        refit=refit,
        selector=Selection(select, goal),
        params=params,
        shortcuts=shortcuts,
        max_minutes=max_minutes,
    )
    with ExitStack() as stack:
        journal, watch = None, None
        if checkpoint is not None:
            journal = stack.enter_context(Journal(Path(checkpoint), fingerprint(study)))
            journal.inherit()
        if progress and not callable(progress):
            display = stack.enter_context(Display(label, lambda text: print(text, file=sys.stderr)))
            watch = partial(display.watch, dataset=dataset, in_python=True)
        curve = evaluate(study, workers, journal, progress if callable(progress) else None, watch)
    if note := next(budget_notes(curve), None):  # its advice is for the command
        warnings.warn(f"{note} For more, raise max_minutes.", stacklevel=2)
    if curve.failures:
        warnings.warn("\n".join(failure_notes(curve)), FitFailedWarning, stacklevel=2)
    if note := " ".join(convergence_notes(curve)):
        warnings.warn(note, ConvergenceWarning, stacklevel=2)
    return replace(curve, model=replace(curve.model, label=label, advice=advice))


def _as_dataset(X: Any, y: Any, groups: Any) -> Dataset:
    if not isinstance(X, Dataset):
        return Dataset(X, y, name="the data", groups=groups)
    for name, given, held in (("y", y, X.y), ("groups", groups, X.groups)):
        if given is not None and held is not None:
            raise ConfigError(f"{X.name} already has its {name}. Pass the dataset without {name}.")
    return replace(X, y=X.y if y is None else y, groups=X.groups if groups is None else groups)


def _with_text_by_name(dataset: Dataset) -> Dataset:
    """Return the dataset as a frame with named columns if it holds text, for the encoder."""
    X = as_matrix(dataset.X)
    if X.ndim != 2 or is_numeric(X):
        return dataset
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X.tolist())  # which gives each column a type of its own
    return replace(dataset, X=X.set_axis(column_names(X), axis=1))


def _as_chance(chance: Any, seed: int) -> PermutationTest | None:
    keys = dict(chance) if isinstance(chance, Mapping) else {"name": chance}
    if keys.keys() - {"draws"} != {"name"}:
        raise ConfigError(f"chance is {keys}. It takes name, and may take draws.")
    method = keys.pop("name")
    return None if method in (None, "none") else PermutationTest(method, **keys, seed=seed)


def _as_holdout(holdout: Any) -> Holdout | Dataset | None:
    if holdout is None or isinstance(holdout, Dataset):
        return holdout
    if not isinstance(holdout, Mapping):
        return Holdout(holdout)
    if "size" not in holdout or holdout.keys() - {field.name for field in fields(Holdout)}:
        raise ConfigError(
            f"holdout is {dict(holdout)}. It takes size, and may take shuffle and seed."
        )
    return Holdout(**holdout)
