"""Data, folds and scorers, checked against each other and against the estimator."""

from fdc_tracking.compute.problem.problem import Problem, make_problem
from fdc_tracking.compute.problem.split import DataSplit, make_split

__all__ = ["DataSplit", "Problem", "make_problem", "make_split"]
