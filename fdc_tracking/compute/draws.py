"""Tasks whose data differs by draw: pseudo-populations, and the shuffles of a chance band."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

from fdc_tracking.compute.chance import Chance
from fdc_tracking.compute.problem import Problem
from fdc_tracking.compute.sweeps import Plan
from fdc_tracking.compute.tasks import Evaluator, Task, TaskResult, TaskScorer


class PlanEvaluator(Evaluator, Protocol):
    def on(self, problem: Problem) -> Self:
        """For other values in the same rows, columns and folds."""


@dataclass(frozen=True, eq=False)
class ByDraw:
    """Gives each draw its own data. The draws of ``chance`` are numbered on from the plan's."""

    evaluator: PlanEvaluator
    plan: Plan
    chance: Chance | None = None

    @property
    def name(self) -> str:
        return self.evaluator.name

    @property
    def least_task_seconds(self) -> float:
        return self.evaluator.least_task_seconds

    def tasks(self) -> list[Task]:
        plan, points = self.plan, tuple(range(len(self.plan.x)))
        shuffles = range(plan.draws, plan.draws + (self.chance.draws if self.chance else 0))
        folds = range(len(plan.problem.folds))
        extra = [Task(fold, draw, points) for fold in folds for draw in shuffles]
        return sorted([*self.evaluator.tasks(), *extra], key=lambda task: task.fold)

    def for_fold(self, fold: int) -> TaskScorer:
        plan = self.plan
        shared = None if plan.problem.pseudo else self.evaluator.for_fold(fold)

        def score(task: Task) -> TaskResult:
            if shared and task.draw < plan.draws:
                return shared(task)
            problem = plan.problem.drawn(task.draw)
            if self.chance and task.draw >= plan.draws:
                problem = self.chance.applied(problem, task.draw - plan.draws)
            own = task._replace(draw=task.draw % plan.draws)
            result = self.evaluator.on(problem).for_fold(fold)(own)
            return replace(result, task=task, tables=result.tables if own == task else {})

        return score
