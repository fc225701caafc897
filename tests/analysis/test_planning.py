import numpy as np
import pandas as pd
import pytest

from fdc_tracking.report.curves import report_curve, summarize
from tests.analysis.curves import make_curve, power_law, unswept

ERROR = {"scorer": "neg_mean_absolute_error"}
SPREAD = {"by_fold": [-0.01, 0, 0.01], "by_draw": np.linspace(-0.02, 0.02, 10)}


@pytest.mark.parametrize(
    ("scores", "options", "goals"),
    [
        ([0.2, 0.93], {}, [0.65, 0.7, 0.75, 0.8, 0.85, 0.9]),
        ([0.82, 0.95], {}, [0.8, 0.85, 0.9, 0.95]),
        ([0.962, 0.987], {"baseline": 0.5}, [0.95, 0.965, 0.97, 0.975, 0.98, 0.985]),
        ([0.97, 0.97], {}, [0.95]),
        ([-70, -44], {"baseline": -75, **ERROR}, [-54, -52, -50, -48, -46, -44]),
        ([-900, -0.7], {"baseline": -1000, **ERROR}, [-1.8, -1.6, -1.4, -1.2, -1, -0.8]),
        ([-np.inf, 0.52], {"baseline": -1, "scorer": "r2"}, [0.25, 0.3, 0.35, 0.4, 0.45, 0.5]),
    ],
)
def test_goals_are_round_and_within_reach(scores, options, goals):
    assert [
        need.goal for need in summarize(make_curve([1, 9], scores, **options)).planning
    ] == goals


@pytest.mark.parametrize("kind", ["dropping", "outage", "rfe"])
def test_each_row_is_the_answer_for_its_goal(kind, tmp_path):
    curve = power_law(kind=kind, **SPREAD)
    report_curve(summarize(curve)).save(tmp_path)
    table = pd.read_csv(tmp_path / "planning.csv")
    assert table["needed"].tolist() == [6, 8, 12, 16, 29, 64]  # near (0.8 / (1 - goal))²
    for row in table.astype(object).where(table.notna(), None).to_dict("records"):
        summary = summarize(curve, row["goal"])
        if kind == "outage":
            for failing, needed in (("may_fail", "needed"), ("may_fail_safe", "needed_safe")):
                assert row.pop(failing) == (row[needed] and curve.x[-1] - row[needed])
        assert row == {name: getattr(summary, name) for name in row}


def test_the_short_form_leaves_out_what_is_unknown():
    assert report_curve(summarize(power_law(by_fold=[0]))).planning.header == (
        "goal for accuracy",
        "features needed",
    )
    assert report_curve(summarize(power_law(**SPREAD))).planning.rows[-1][:4] == (
        "0.9",
        "64",
        "47 or more",
        "-",
    )


def test_other_sweeps_and_curves_without_signal_plan_nothing():
    assert "planning" not in report_curve(summarize(unswept(0.9))).tables
    report = report_curve(summarize(make_curve([1, 2], [0.1, 0.1])))
    assert (report.planning, len(report.tables["planning"])) == (None, 0)
