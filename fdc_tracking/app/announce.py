"""What a job prints: what it read, and what it is doing."""

import numpy as np

from fdc_tracking.app.config.study import Parts
from fdc_tracking.app.console import Console
from fdc_tracking.compute.arrays import column_names
from fdc_tracking.compute.estimators import describe
from fdc_tracking.compute.problem.targets import class_labels
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.tasks import Journal
from fdc_tracking.curve import Curve
from fdc_tracking.data import Dataset
from fdc_tracking.default_model import IMPUTE_STEP, count_missing
from fdc_tracking.wording import counted, quoted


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
    tasks = study.work.tasks() if journal.results else []
    if done := sum(study.work.key(task) in journal.results for task in tasks):
        console.say(f"Resuming: {done} of {len(tasks)} tasks are done.", even_if_brief=True)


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
