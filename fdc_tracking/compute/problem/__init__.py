"""Data, folds and scorers, checked against each other and against the estimator."""

from fdc_tracking.compute.problem.problem import Problem, make_problem
from fdc_tracking.compute.problem.sample import Sample, make_sample

__all__ = ["Problem", "Sample", "make_problem", "make_sample"]
