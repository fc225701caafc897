"""What the tables say of their columns, and how many digits they show."""

import numpy as np
import pytest

from fdc_tracking import compare, summarize
from fdc_tracking.report.comparisons import report_comparison
from fdc_tracking.report.curves import report_curve
from tests.analysis.curves import make_curve, power_law


def columns(table):
    return {column.header: column for column in table.columns}


@pytest.mark.parametrize(
    ("scorer", "score", "spread", "text"),
    [
        ("r2", 0.79123, 0.05, "0.79"),
        ("r2", 0.79123, 0.005, "0.791"),
        ("r2", 0.99812, 0.05, "0.998"),
        ("neg_mean_absolute_error", -44.3217, 5, "44"),
        ("neg_mean_absolute_error", -44.3217, 0.05, "44.32"),
    ],
)
def test_a_score_has_the_digits_of_its_standard_error_and_its_file_has_all(
    scorer, score, spread, text
):
    by_fold = np.array([-1, 1] * 3) * spread  # a standard error of 0.45 times the spread
    curve = make_curve([1], [score], by_fold=by_fold, scorer=scorer, kind="validation")
    report = report_curve(summarize(curve))
    assert report.overview.rows[0][1] == text
    assert report.tables["curve"]["valid_mean"][0] == pytest.approx(score, abs=1e-12)


def test_marks_are_explained_in_the_columns_that_have_them():
    spread = {"by_fold": [-0.01, 0.01] * 3}
    low = make_curve([1, 64], [0.2, 0.5], **spread)
    curves = {"a": power_law(**spread), "b": power_law(**spread), "low": low}
    marked = columns(report_comparison(compare(curves, 0.8)).overview)
    assert (marked["rank"].cells, marked["features needed"].cells[2]) == (("1=", "1=", "3"), "-")
    assert "marked with =" in marked["rank"].explanation
    assert (
        "dash means that no measured size is shown to reach"
        in marked["features needed"].explanation
    )
    assert "Worse: " in marked["verdict"].explanation
    del curves["b"]
    plain = report_comparison(compare(curves, 0.4)).overview
    assert not [note for note in plain.notes if "=" in note or "dash" in note]
