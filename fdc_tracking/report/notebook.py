"""What a notebook shows of a result: its sentence, its plot and its table."""

from dataclasses import replace

from fdc_tracking.analysis import Comparison, Pool, Summary
from fdc_tracking.curve import Curve
from fdc_tracking.report.comparisons import report_comparison
from fdc_tracking.report.curves import build_report, report_of
from fdc_tracking.report.page import as_fragment
from fdc_tracking.report.pools import report_pool

PICTURE = "png"  # which every viewer of notebooks shows


def as_html(result: Curve | Summary | Comparison | Pool) -> str:
    if isinstance(result, Comparison):
        return as_fragment(report_comparison(result, {}).opening(suffix=PICTURE))
    if isinstance(result, Pool):
        return as_fragment(report_pool(result, "", {}).opening(suffix=PICTURE))
    report = build_report(result) if isinstance(result, Curve) else report_of(result)
    table = report.planning if isinstance(result, Summary) else None
    opening = replace(report.opening(suffix=PICTURE), paragraphs=report.sentences[1:])
    return as_fragment(replace(opening, table=table or report.overview))
