"""All that is said and shown of a curve or a comparison, worked out once."""

from fdc_tracking.report.comparisons import ComparisonReport, report_comparison, save_comparisons
from fdc_tracking.report.curves import Report, build_report
from fdc_tracking.report.page import Origin
from fdc_tracking.report.pools import PoolReport, report_pool

__all__ = [
    "ComparisonReport",
    "Origin",
    "PoolReport",
    "Report",
    "build_report",
    "report_comparison",
    "report_pool",
    "save_comparisons",
]
