"""Which of a curve's tasks run, given the journal and ``max_minutes``, and how long they take."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike

from fdc_tracking.compute.draws import ByDraw
from fdc_tracking.compute.meter import Mask, Meter, now, relative_costs, sampled
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.sweeps.plan import Plan
from fdc_tracking.compute.tasks import Evaluator, Journal, Key, Task, TaskResult
from fdc_tracking.compute.workers import Derivation, Workers, run_tasks

FEWEST_DRAWS = 3
ROUND_SHARE = 0.75  # of the draws that seem to fit into the budget, in case they are slower

Progress = Callable[[int, int], object]  # is told how many cells are done, and of how many
Watch = Callable[["Schedule"], object]  # is called as work moves, perhaps from another thread


class Schedule:
    """The work on one curve: its scores, then its predictions, then its follow-up."""

    def __init__(
        self,
        study: Study,
        workers: Workers,
        journal: Journal | None = None,
        progress: Progress | None = None,
        watch: Watch | None = None,
    ) -> None:
        self.study, self.meter = study, Meter([])
        self._workers, self._journal = workers, journal
        self._progress, self._watch = progress, watch
        self._done = dict(journal.results) if journal else {}
        for task in study.work.tasks() if self._done and study.plan.has_draws else ():
            keys = [study.work.key(task._replace(points=(point,))) for point in task.points]
            if len(keys) > 1 and all(key in self._done for key in keys):  # from a run of one draw
                parts = [self._done[key] for key in keys]
                self._done[study.work.key(task)] = TaskResult.of_parts(task, parts)
        self._started = now()
        self._cells = [0, 0]  # done, and in all
        self._due: Mask | None = None  # under a budget, the tasks that run whatever it is
        self._after: float | None = None  # once the scores are in, the seconds after this stage

    @property
    def spent(self) -> float:
        return now() - self._started

    @property
    def left(self) -> float:
        """The seconds until the curve is whole."""
        if self._after is not None:
            return self.meter.left() + self._after
        left = self.meter.left() + self._later()
        if self._due is None:
            return left
        return max(self.meter.left(self._due) + self._later(), min(left, self._budget_left))

    @property
    def is_scoring(self) -> bool:
        return self._after is None

    def afresh(self, shares: ArrayLike = 1) -> float:
        """Return the seconds of a run from the start, with only this share of each task."""
        meter, costs = self.meter, self.meter.costs * np.asarray(shares)
        n_folds = len(np.unique(meter.folds[costs > 0]))
        later = self._later() * min(1, n_folds / len(self.study.problem.folds))
        return meter.seconds(costs.sum(), int(np.sum(costs > 0)), n_folds) + later

    def scores(self, study: Study) -> tuple[Study, list[TaskResult]]:
        """Return the study with the draws that its budget allows, and its results."""
        self.study, source, derive = study, study.work, None
        if study.max_minutes and (draws := self._draws_in_budget()) < study.plan.draws:
            self.study, derive = study.with_draws(draws), partial(ByDraw.with_draws, draws=draws)
        work, self._due = self.study.work, None
        tasks = self._begin(work, work.key, self.study.plan)
        self._run(source, tasks, work.key, derive)
        return self.study, [replace(self._done[work.key(task)], task=task) for task in tasks]

    def predictions(self, derive: Derivation) -> list[TaskResult]:
        self._after = self._later(with_predictions=False)
        predictor = derive(self.study.work)

        def key(task: Task) -> Key:
            return predictor.name, task

        self._run(self.study.work, self._begin(predictor, key), key, derive)
        return [self._done[key(task)] for task in predictor.tasks()]

    def follow_up(self, evaluator: Evaluator) -> list[TaskResult]:
        """Return the results of further tasks, which are not kept in the journal."""
        self._after = 0
        return list(run_tasks(evaluator, self._begin(evaluator), self._workers, None, self.meter))

    def _begin(
        self,
        evaluator: Evaluator,
        key: Callable[[Task], Key] | None = None,
        plan: Plan | None = None,
    ) -> list[Task]:
        """Start a new meter, and return the tasks: fold by fold, in the order of a fair sample."""
        costs = _costs(evaluator.tasks(), plan)
        folds = [list(of_fold) for _, of_fold in groupby(costs, lambda task: task.fold)]
        tasks = [
            task
            for of_fold in sampled(folds, lambda tasks: costs[tasks[0]])
            for task in sampled(of_fold, lambda task: (task.draw, costs[task]))
        ]
        watch = self._watch and partial(self._watch, self)
        n_workers = effective_n_jobs(self._workers.n_jobs)
        self.meter = Meter(tasks, [costs[task] for task in tasks], n_workers, watch)
        self.meter.inherited[:] = [key is not None and key(task) in self._done for task in tasks]
        cells = np.array([len(task.points) for task in tasks])
        self._cells = [int(cells[self.meter.inherited].sum()), int(cells.sum())]
        self._count(0)
        return tasks

    def _run(
        self,
        source: Evaluator,
        tasks: Sequence[Task],
        key: Callable[[Task], Key],
        derive: Derivation | None = None,
    ) -> None:
        tasks = [task for task in tasks if key(task) not in self._done]
        for result in run_tasks(source, tasks, self._workers, derive, self.meter):
            name, task = key(result.task)
            self._done[name, task] = result = replace(result, task=task)
            if self._journal:
                self._journal.save(name, result)
            self._count(len(task.points))

    def _count(self, cells: int) -> None:
        self._cells[0] += cells
        if self._progress and self.is_scoring:
            self._progress(*self._cells)

    @property
    def _budget_left(self) -> float:
        return 60 * (self.study.max_minutes or 0) - self.spent

    def _draws_in_budget(self) -> int:
        """Run whole draws until the time is spent, and return how many there are.

        They run in few rounds, since each round repeats the work that a fold's tasks share.
        """
        work, most = self.study.work, self.study.plan.draws
        tasks = self._begin(work, work.key, self.study.plan)
        meter, draws = self.meter, self.meter.draws
        count = max(FEWEST_DRAWS, 1 + int(draws[~meter.inherited].min(initial=most)))
        while count < most:
            self._due = (draws < count) | (draws >= most)
            self._run(work, [task for task in tasks if task.draw < count], work.key)
            spare = self._budget_left - meter.left(draws >= most) - self._later()
            rest, first = meter.left(~self._due), meter.left(draws == count)
            if rest <= max(spare, 0):
                break
            if spare <= first / 2:
                return count
            fitting = (spare - first) / (rest - first) * (most - count - 1) if spare > first else 0
            count += 1 + int(ROUND_SHARE * fitting)
        return most

    def _later(self, *, with_predictions: bool = True) -> float:
        """Return a guess at the seconds that follow the scores, from the pace of these."""
        study, meter, n_folds = self.study, self.meter, len(self.study.problem.folds)
        fit, follow_up = study.plan.cell_costs.max(), study.plan.follow_up_cost
        # Beside a shortcut's cheap cells, a plain fit takes about as long as a fold's shared work.
        seconds = meter.seconds(fit, 1, 1) if study.has_final_model else 0.0
        if follow_up:
            seconds += meter.seconds(n_folds * follow_up, n_folds * int(follow_up + 1), n_folds)
        if with_predictions and not getattr(study.evaluator, "predicts", False):
            seconds += meter.seconds(n_folds * fit, n_folds, n_folds)
        return seconds


def _costs(tasks: Sequence[Task], plan: Plan | None) -> dict[Task, float]:
    if plan is None:
        return {task: len(task.points) for task in tasks}
    problem = plan.problem
    of_fold = relative_costs([*(len(fold.train) for fold in problem.folds), len(problem.data)])
    return {task: of_fold[task.fold] * plan.cell_costs[list(task.points)].sum() for task in tasks}
