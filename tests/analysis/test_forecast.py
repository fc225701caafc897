import numpy as np
import pytest

from fdc_tracking.curve import Model
from fdc_tracking.report.curves import summarize
from tests.analysis.curves import make_curve, power_law

SIZES = np.array([1, 2, 4, 8, 16, 24, 32, 48, 64])
PLAIN = Model("LDA", unregularised=True)


def test_a_power_law_is_continued_exactly():
    summary = summarize(power_law())
    assert summary.forecast_score == pytest.approx(1 - 0.8 / np.sqrt(128))
    assert summary.forecast_needed is None
    assert "128 features would give accuracy 0.93" in summary.notes[0]


def test_an_error_shrinks_towards_zero():
    curve = make_curve(SIZES.tolist(), -8 / SIZES, scorer="neg_mean_squared_error", baseline=-10)
    assert summarize(curve).forecast_score == pytest.approx(-8 / 128)


def test_the_top_octave_alone_counts():
    gap = np.where(SIZES < 32, 6.4 / SIZES, 0.2 * np.sqrt(32 / SIZES)).clip(max=0.8)
    summary = summarize(make_curve(SIZES.tolist(), 1 - gap))
    assert summary.forecast_score == pytest.approx(0.9)


@pytest.mark.parametrize(("goal", "size"), [(0.92, 100), (0.93, 131), (0.95, 256), (0.951, None)])
def test_a_goal_is_forecast_up_to_four_times_the_size(goal, size):
    summary = summarize(power_law(), goal)  # (0.8 / (1 - goal))²
    assert (summary.needed, summary.forecast_needed) == (None, size)
    assert "is not reached" in summary.sentence
    assert ("out of sight" in summary.notes[0]) == (size is None)


@pytest.mark.parametrize(
    ("curve", "reason"),
    [
        (make_curve(SIZES.tolist(), 0.9 - np.abs(SIZES - 24) / 100), "falls"),
        (make_curve(SIZES.tolist(), 0.9 - np.abs(SIZES - 24) / 5000), "falls"),
        (power_law([8, 32, 64]), "too few sizes"),
        (power_law(scorer="mutual_info_score"), "no known ceiling"),
        (make_curve(SIZES.tolist(), (SIZES / 30).clip(max=1)), "already perfect"),
        (make_curve(SIZES.tolist(), [*SIZES[:-1] / 64, np.nan]), "fits fail"),
        (power_law(model=PLAIN, rows=315), "collapses"),  # 128 columns, 252 training rows
        (power_law(model=PLAIN, columns_per_unit=4), "collapses"),  # 512 and 800
    ],
)
def test_no_forecast_says_why(curve, reason):
    summary = summarize(curve)
    assert (summary.forecast_score, summary.forecast_error) == (None, None)
    assert any(note.startswith("No forecast") and reason in note for note in summary.notes)


def test_a_goal_beyond_the_collapse_is_not_promised():
    summary = summarize(power_law(model=PLAIN, rows=320), goal=0.93)  # 131 columns, 256 rows
    assert summary.forecast_score == pytest.approx(1 - 0.8 / np.sqrt(128))
    assert summary.forecast_needed is None
    assert "out of sight: an unregularised model collapses" in summary.notes[0]
    assert "shrinkage" in summary.advice[0]


@pytest.mark.parametrize("kind", ["outage", "rfe", "learning"])
def test_only_dropping_curves_are_forecast(kind):
    assert summarize(power_law(kind=kind)).forecast_score is None
