from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from fdc_tracking.errors import ConfigError
from fdc_tracking.plotting import plot_curve
from tests.analysis.curves import make_curve, power_law, unswept
from tests.plots.reading import legend, line

FOLDS = [-0.02, 0.02, -0.02, 0.02]
DRAWS = np.linspace(-0.05, 0.05, 11)  # the 10th percentile is -0.04


def test_dropping_curve_shows_means_spreads_and_answer(ax):
    curve = make_curve([1, 64], [0.31, 0.94], by_fold=FOLDS, by_draw=DRAWS)
    assert plot_curve(curve, ax, goal=0.675, title="Mine") is ax
    np.testing.assert_allclose(line(ax, "validation").get_xydata(), [[1, 0.31], [64, 0.94]])
    np.testing.assert_allclose(line(ax, "training").get_ydata(), [0.36, 0.99])
    edges = np.unique(ax.collections[0].get_paths()[0].vertices[:, 1].round(9))
    h = np.hypot(stats.t.ppf(0.95, 3) * stats.sem(FOLDS), stats.t.ppf(0.95, 10) * stats.sem(DRAWS))
    np.testing.assert_allclose(edges, [0.31 - h, 0.31 + h, 0.94 - h, 0.94 + h])
    heights = [np.round(drawn.get_ydata(), 9).tolist() for drawn in ax.get_lines()]
    assert [0.27, 0.9] in heights
    assert [0.35, 0.98] in heights
    assert line(ax, "baseline").get_ydata()[0] == 0.1
    assert line(ax, "safe: 43").get_xydata().tolist() == [[43, 0.675]]
    assert {"90% interval on new trials", "10th–90th percentile across subsets"} < set(legend(ax))
    # The band is 0.033 either way, and the goal lies at 37.5 on a slope of 0.01.
    assert "needed: 38 (90%: 35 to 41)" in legend(ax)
    assert (
        ax.texts[0].get_text()
        == "Plan on 43 of the 64 features to reach the goal of accuracy 0.675."
    )


def test_forecast_is_dashed_and_runs_on_to_the_goal(ax):
    plot_curve(power_law(), ax, goal=0.95)
    sizes, scores = line(ax, "forecast").get_data()
    assert (sizes[0], sizes[-1], line(ax, "forecast").get_linestyle()) == (64, 256, "--")
    np.testing.assert_allclose(scores, 1 - 0.8 / np.sqrt(sizes))


def test_no_signal_marks_no_answer(ax):
    plot_curve(make_curve([1, 2], [0.1, 0.1], by_fold=[0]), ax)
    assert legend(ax) == ["validation", "training", "baseline, 0.10"]
    assert "not shown to beat chance" in ax.texts[0].get_text()


@pytest.mark.parametrize(
    ("grid", "logx", "scale"),
    [
        (np.logspace(-10, 0, 10).tolist(), None, "log"),
        ([0.1, 1, 10], None, "log"),
        ([1, 2, 5, 10, 20, 50], None, "log"),
        ([0, 0.001, 0.01, 0.1, 1], None, "symlog"),
        (list(range(1, 26)), None, "linear"),
        (np.linspace(0.001, 1, 6).tolist(), None, "linear"),
        ([-1, 1, 10, 100], None, "linear"),
        ([1, 2, 3], True, "log"),
        ([0.1, 1, 10], False, "linear"),
    ],
)
def test_the_grid_chooses_the_scale(ax, grid, logx, scale):
    plot_curve(make_curve(grid, [0.8] * len(grid), kind="validation"), ax, logx=logx)
    assert (ax.get_xscale(), ax.get_xlabel()) == (scale, "C")


def test_numbers_are_sorted(ax):
    plot_curve(make_curve([3, 1, 2], [0.7, 0.5, 0.6], kind="validation"), ax)
    np.testing.assert_allclose(line(ax, "validation").get_xydata(), [[1, 0.5], [2, 0.6], [3, 0.7]])


def test_a_mixed_grid_is_categories_in_the_given_order(ax):
    grid = ["scale", 0.1, None, True, 1]
    plot_curve(make_curve(grid, [0.5, 0.6, 0.9, 0.7, 0.8], kind="validation"), ax, logx=True)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == [str(value) for value in grid]
    assert (ax.get_xscale(), line(ax, "validation").get_linestyle()) == ("linear", "None")
    np.testing.assert_allclose(line(ax, "best at C=None").get_xydata(), [[2, 0.9]])


def test_failed_points_are_marked(ax):
    by_fold = [[np.nan] * 3, [0, 0, np.nan], [0, 0, 0]]
    plot_curve(make_curve([1, 2, 3], [0.8] * 3, by_fold=by_fold, kind="validation"), ax)
    assert line(ax, "no score").get_xdata().tolist() == [1]
    assert line(ax, "some fits failed").get_xdata().tolist() == [2]
    assert ax.get_xlim()[0] < 1


@pytest.mark.parametrize("wild", [-1e6, -np.inf])
def test_a_wild_r2_does_not_flatten_the_rest(ax, wild):
    curve = make_curve([1, 2, 3, 4], [0.2, 0.5, wild, 0.7], scorer="r2", baseline=-0.01)
    low, high = plot_curve(curve, ax).get_ylim()
    assert -0.2 < low < -0.01
    assert 0.75 < high < 1
    assert legend(ax)[-1].startswith("below the axis")


def test_a_distant_baseline_does_not_squeeze_a_parameter_sweep(ax):
    plot_curve(make_curve([1, 2, 3], [0.9, 0.92, 0.91], kind="validation"), ax)
    assert ax.get_ylim()[0] > 0.85
    assert "baseline, 0.10 (off the axis)" in legend(ax)


def test_without_a_sweep_the_folds_are_shown(ax):
    plot_curve(unswept(0.8, by_fold=FOLDS), ax)
    np.testing.assert_allclose(line(ax, "validation").get_ydata(), [0.78, 0.82, 0.78, 0.82])
    assert line(ax, "mean").get_ydata()[0] == pytest.approx(0.8)
    assert ax.get_xlabel() == "Fold"


@pytest.mark.parametrize("build", [power_law, lambda **options: unswept(0.9, **options)])
def test_training_rows_are_never_called_validation(ax, build):
    plot_curve(build(by_fold=[0], in_sample=True), ax)
    assert "validation" not in legend(ax)
    assert ax.get_ylabel() == "Accuracy (training score)"


def test_another_scorer_is_drawn_and_an_error_is_positive(ax):
    errors = make_curve([1, 2], [-5, -2], scorer="neg_mean_absolute_error", baseline=-9)
    curve = make_curve([1, 2], [0.5, 0.8])
    both = replace(curve, scores={**curve.scores, **errors.scores})
    plot_curve(both, ax, scorer="neg_mean_absolute_error")
    assert line(ax, "validation").get_ydata().tolist() == [5, 2]
    assert ax.get_ylabel() == "Mean absolute error"
    with pytest.raises(ConfigError, match="Did you mean 'accuracy'"):
        plot_curve(both, ax, scorer="acuracy")


def test_the_legend_stays_inside_a_figure_that_makes_no_room():
    figure = Figure()
    ax = plot_curve(power_law(by_fold=FOLDS, by_draw=DRAWS), figure.subplots())
    figure.draw_without_rendering()
    for artist in (ax.get_legend(), ax.title, *ax.texts):
        assert figure.bbox.count_contains(artist.get_window_extent().corners()) == 4
