"""Answers from stored curves: how many are needed, what more would buy, which model is better."""

from fdc_tracking.analysis.comparison import Comparison, comparable_groups, compare
from fdc_tracking.analysis.goals import check_goal
from fdc_tracking.analysis.pooling import Pool, pool
from fdc_tracking.analysis.summary import Summary, summarize

__all__ = [
    "Comparison",
    "Pool",
    "Summary",
    "check_goal",
    "comparable_groups",
    "compare",
    "pool",
    "summarize",
]
