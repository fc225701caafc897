"""What a job prints: what it read, and what it is doing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

import numpy as np

from fdc_tracking.app.config.study import Parts
from fdc_tracking.app.console import Console
from fdc_tracking.compute.arrays import column_names
from fdc_tracking.compute.estimators import describe
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.tasks import Journal
from fdc_tracking.compute.workers import Progress, progress_bar
from fdc_tracking.curve import Curve, Evaluation
from fdc_tracking.data import Dataset
from fdc_tracking.default_model import IMPUTE_STEP, count_missing
from fdc_tracking.wording import counted, quoted

LONG_SECONDS, MANY_REFITS = 3.0, 1000  # from which it matters that a curve has no shortcut


def study(console: Console, parts: Parts, study: Study) -> None:
    """Say what was read, and which model and sweep will run."""
    for sentence in (_what_was_read(parts, study), *data_notes(parts, study)):
        console.say_once(sentence)
    picked = f"  [auto chose {parts.pick.decoder}: {parts.pick.reason}]" if parts.pick else ""
    console.say(f"Model: {describe(study.problem.estimator).description}{picked}")
    plan, n_folds = study.plan, len(study.problem.folds)
    steps = [f"cv={getattr(parts.settings.cv, 'name', type(parts.cv).__name__)}"]
    if n_folds > 1:
        steps.append(counted(n_folds, "folds"))
    if plan.points_text:
        steps.append(plan.points_text)
    if plan.draws > 1:
        steps.append(counted(plan.draws, "draws"))
    if study.chance:
        steps.append(f"{study.chance.draws} times chance={study.chance.method}")
    if study.n_held_out:
        steps.append(f"{counted(study.n_held_out, 'rows')} held out")
    console.say(f"Sweep: {plan.kind}, {', '.join(steps)}.")


def tags(parts: Parts, study: Study) -> dict[str, str]:
    """Return the notes on the data and the pick of ``auto``, as tags."""
    facts = {
        "fdc.data_notes": " ".join(data_notes(parts, study)),
        "fdc.auto": parts.pick and f"{parts.pick.decoder}: {parts.pick.reason}",
    }
    return {key: value for key, value in facts.items() if value}


def resuming(console: Console, study: Study, journal: Journal) -> None:
    if done := journal.inherited(study.evaluator.name):
        tasks = len(study.work.tasks())
        console.say(f"Resuming: {len(done)} of {tasks} tasks are done.", even_if_brief=True)


@dataclass
class ProgressWatch:
    """Follows a curve's progress, and says why it is slow once it turns out to be."""

    console: Console
    study: Study
    bar: Progress | None
    started: float = field(default_factory=time.monotonic)
    has_said: bool = False

    def __call__(self, done: int, total: int) -> None:
        if self.bar:
            self.bar(done, total)
        self._say_why(self.study.declined, total)

    def ended(self, evaluation: Evaluation) -> None:
        self._say_why(evaluation.declined, evaluation.refits)

    def _say_why(self, declined: str | None, refits: int) -> None:
        is_long = refits >= MANY_REFITS or time.monotonic() - self.started > LONG_SECONDS
        if declined and is_long and not self.has_said:
            self.console.say_once(f"This is slow because cells are refitted: {declined}.")
            self.has_said = True


@contextmanager
def progress(console: Console, name: str, study: Study, *, bar: bool) -> Iterator[ProgressWatch]:
    with progress_bar(name, fleeting=True) if bar else nullcontext() as shown:
        yield ProgressWatch(console, study, shown)


def evaluation(console: Console, curve: Curve) -> None:
    """Log what computed the scores and what it warned of, and say the positive class."""
    facts = curve.evaluation
    declined = f" No shortcut: {facts.declined}" if facts.declined else ""
    console.log(f"Evaluator: {facts.evaluator}, with {facts.refits} refits.{declined}")
    traces = dict.fromkeys(failure.trace for failure in curve.failures if failure.trace)
    for detail in (*facts.warnings, *list(traces)[:3]):
        console.log(detail)
    if curve.rows.positive_label is not None:
        console.say(f"The positive class is {curve.rows.positive_label!r} (see positive_label).")


def _what_was_read(parts: Parts, study: Study) -> str:
    dataset, sample = parts.dataset, study.data
    X = study.problem.X  # with its names, which the final model's may have lost
    names = column_names(X) if X.ndim > 1 else ()
    facts = [f"{len(sample):,} rows", counted(len(names), "features")]
    if dataset.units is not None:
        facts[-1] += f" in {counted(len(set(dataset.units)), 'units')}"
    if sample.groups is not None:
        facts.append(counted(len(set(sample.groups.tolist())), "groups"))
    if dataset.path and dataset.target_names:
        facts.append(f"target {', '.join(map(repr, dataset.target_names))}")
    if (labels := class_labels(sample.y, study.problem.role)) is not None:
        facts.append(f"{len(np.unique(labels))} classes")
    if sample.angle:
        facts.append(f"an angle in {sample.angle.unit}")
    if sample.weights is not None:
        facts.append("weighted")
    return f"Read {dataset.name}: {', '.join(facts)}. Features: {quoted(names)}."


def data_notes(parts: Parts, study: Study) -> list[str]:
    notes = list(parts.dataset.notes)
    if isinstance(held := parts.holdout, Dataset):
        notes += [f"{held.name}: {note}" for note in held.notes]
    if IMPUTE_STEP in getattr(study.problem.estimator, "named_steps", ()):
        cells = counted(
            sum(count_missing(s.X) for s in (study.data, study.holdout_data) if s), "cells"
        )
        notes.append(f"Fills {cells} with the column's mean over each fold's training rows.")
    return notes
