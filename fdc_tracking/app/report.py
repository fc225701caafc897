"""The words and tables that a run prints."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fdc_tracking.analysis import Comparison, Summary
from fdc_tracking.analysis.wording import x_text
from fdc_tracking.app.console import Console
from fdc_tracking.app.experiment import Experiment
from fdc_tracking.app.settings import Settings
from fdc_tracking.compute.engine import convergence_notes, failure_notes
from fdc_tracking.compute.estimators import describe
from fdc_tracking.compute.targets import class_labels
from fdc_tracking.curve import Curve
from fdc_tracking.data.table import counted

MOST_TABLE_ROWS = 16


def announce(console: Console, settings: Settings, experiment: Experiment) -> None:
    """What was read, and what will be done with it."""
    dataset, plan = experiment.dataset, experiment.plan
    rows, columns = dataset.X.shape
    facts = [f"{rows:,} rows", counted(columns, "feature")]
    if dataset.units:
        facts[-1] += f" in {counted(len(set(dataset.units)), 'unit')}"
    if dataset.groups is not None:
        facts.append(counted(len(set(dataset.groups.tolist())), "group"))
    if dataset.path and dataset.target_names:
        facts.append(f"target {', '.join(map(repr, dataset.target_names))}")
    if (labels := class_labels(experiment.y, plan.problem.role)) is not None:
        facts.append(f"{len(np.unique(labels))} classes")
    for sentence in (f"Read {dataset.name}: {', '.join(facts)}.", *dataset.notes):
        console.say_once(sentence)

    console.say(f"Model: {describe(plan.problem.estimator).description}")
    steps = [f"cv={settings.cv.name}"]
    if len(plan.problem.folds) > 1:
        steps.append(counted(len(plan.problem.folds), "fold"))
    if plan.kind != "none":
        steps.append(f"{counted(len(plan.x), 'value')} of {plan.x_name}")
    if plan.draws > 1:
        steps.append(counted(plan.draws, "draw"))
    if experiment.holdout:
        steps.append(f"{counted(len(experiment.holdout.valid), 'row')} held out")
    console.say(f"Sweep: {plan.kind}, {', '.join(steps)}.")


def conclude(console: Console, name: str, curve: Curve, summary: Summary) -> None:
    evaluation = curve.evaluation
    declined = f" No shortcut: {evaluation.declined}" if evaluation.declined else ""
    console.log(f"Evaluator: {evaluation.evaluator}, with {evaluation.refits} refits.{declined}")
    for warning in evaluation.warnings:
        console.log(warning)
    for note in (*failure_notes(curve), *convergence_notes(curve)):
        console.say(f"{name}: {note}" if console.brief else note, even_if_brief=True)
    if curve.rows.positive_label is not None:
        console.say(f"The positive class is {curve.rows.positive_label!r} (see positive_label).")

    console.result(f"\n{_fold_table(curve) if curve.kind == 'none' else _curve_table(curve)}\n")
    for sentence in (summary.sentence, *summary.notes):
        console.result(sentence)
    if summary.holdout_score is not None:
        console.result(f"On the held-out rows, {curve.scorer} is {_cell(summary.holdout_score)}.")
    if summary.refit_score is not None:
        console.result(f"The final model's training score is {_cell(summary.refit_score)}.")
    console.result("")
    if console.brief:
        lead = "" if summary.sentence.startswith(f"{name} ") else f"{name}: "
        console.say(lead + summary.sentence, even_if_brief=True)


def show_comparison(console: Console, comparison: Comparison) -> None:
    wanted = ["run", "best_score", "best_x", "goal", "needed"]
    ranking = comparison.ranking
    shown = ranking[wanted].dropna(axis=1, how="all")
    rows = shown.astype(object).head(MOST_TABLE_ROWS).to_numpy().tolist()
    console.result(f"\n{_table(list(shown.columns), rows)}")
    if len(ranking) > MOST_TABLE_ROWS:
        console.result(f"... and {len(ranking) - MOST_TABLE_ROWS} more in ranking.csv")
    console.result("\n" + "\n".join(comparison.verdicts) + "\n")


def _curve_table(curve: Curve) -> str:
    points, scorer = curve.points(), curve.scorer
    columns: dict[str, Sequence[Any]] = {curve.x_name: [x_text(value) for value in curve.x]}
    columns[f"training {scorer}" if curve.rows.in_sample else scorer] = list(points["valid_mean"])
    if curve.n_folds > 1:
        columns["± folds"] = list(points["valid_std"])
    if curve.n_draws > 1:
        spans = zip(points["valid_p10"], points["valid_p90"], strict=True)
        columns["10-90% of draws"] = [f"{_cell(low)} to {_cell(high)}" for low, high in spans]
    if not curve.rows.in_sample:
        columns["train"] = list(points["train_mean"])
    for other, scores in list(curve.scores.items())[1:]:
        columns[other] = list(scores.mean())
    cells = curve.n_folds * curve.n_draws
    if (points["cells"] < cells).any():
        columns["cells scored"] = [f"{count} of {cells}" for count in points["cells"]]
    spread = np.linspace(0, len(curve.x) - 1, min(len(curve.x), MOST_TABLE_ROWS)).round()
    shown = sorted({*spread.astype(int), curve.lead.best_point()})
    return _table(list(columns), [[column[at] for column in columns.values()] for at in shown])


def _fold_table(curve: Curve) -> str:
    scores, in_sample = curve.scores.values(), curve.rows.in_sample
    columns: dict[str, Sequence[Any]] = {"scorer": list(curve.scores)}
    columns["training score" if in_sample else "mean"] = [each.mean()[0] for each in scores]
    if curve.n_folds > 1:
        columns["± folds"] = [each.std()[0] for each in scores]
    if not in_sample:
        columns["train"] = [each.mean("train")[0] for each in scores]
    columns["baseline"] = [each.baseline for each in scores]
    return _table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def _table(header: list[str], rows: list[list[Any]]) -> str:
    lines = [header, *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True))
        for line in lines
    )


def _cell(value: Any) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.4f}" if value == 0 or 0.001 <= abs(value) < 1e5 else f"{value:.3g}"
    return "-" if str(value) in ("nan", "None", "<NA>") and type(value) is not str else str(value)
