"""The unit of parallel work, progress and resuming."""

from fdc_tracking.compute.tasks.faults import Fault
from fdc_tracking.compute.tasks.task import Cell, Evaluator, Task, TaskResult, TaskScorer

__all__ = ["Cell", "Evaluator", "Fault", "Task", "TaskResult", "TaskScorer"]
