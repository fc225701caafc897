import numpy as np
import pytest

from fdc_tracking.plots.families import draw_differences
from fdc_tracking.plotting import plot_comparison
from fdc_tracking.report.comparisons import compare, shared_axis
from tests.analysis.curves import make_curve, unswept
from tests.plots.reading import legend, line


def runs(count, name="run {}", **options):
    return {
        name.format(n): make_curve([1, 4], [0.5 - n / 400, 0.9 - n / 200], **options)
        for n in range(count)
    }


def test_six_runs_differ_in_colour_and_marker(ax):
    plot_comparison(compare(runs(6)), ax, title="Six")
    lines = [line(ax, f"run {n}") for n in range(6)]
    np.testing.assert_allclose(lines[4].get_xydata(), [[1, 0.49], [4, 0.88]])
    assert len({drawn.get_color() for drawn in lines}) == 6
    assert len({drawn.get_marker() for drawn in lines}) == 6
    assert legend(ax) == [*runs(6), "goal, 0.85", "baseline, 0.10"]
    assert ax.get_title() == "Six"


def test_a_hundred_long_names_leave_the_data_clear(ax):
    plot_comparison(compare(runs(100, "estimator.alpha=1 " * 20 + "seed={}")), ax)
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert len(ax.get_lines()) == 102
    assert legend(ax)[-3] == "93 other runs"
    assert legend(ax)[3].endswith("seed=3")
    assert not box.overlaps(ax.bbox)
    assert ax.figure.bbox.count_contains(box.corners()) == 4
    assert ax.bbox.width > ax.figure.bbox.width / 2


def test_differences_are_drawn_with_their_run(ax):
    comparison = compare(runs(3))
    draw_differences(ax, comparison, shared_axis(comparison.curves))
    np.testing.assert_allclose(line(ax, "run 2").get_xydata(), [[1, -0.005], [4, -0.01]])


def test_grids_share_their_categories(ax):
    a = make_curve([1, None], [0.9, 0.8], kind="validation")
    b = make_curve([2, 1], [0.7, 0.6], kind="validation")
    plot_comparison(compare({"a": a, "b": b}), ax)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["1", "None", "2"]
    assert line(ax, "b").get_xdata().round().tolist() == [0, 2]
    np.testing.assert_allclose(line(ax, "b").get_ydata(), [0.6, 0.7])


def test_runs_with_different_baselines_show_none(ax):
    plot_comparison(compare(runs(1) | runs(1, "other", baseline=0.3, data_digest="other")), ax)
    assert not any("baseline" in entry for entry in legend(ax))


@pytest.mark.parametrize("score", [-1e5, -np.inf])
def test_one_wild_run_does_not_flatten_the_others(ax, score):
    wild = make_curve([1, 4], [0.3, 0.4], by_fold=[[0] * 5, [score, 0, 0, 0, 0]], scorer="r2")
    plot_comparison(compare(runs(2, scorer="r2") | {"wild": wild}), ax)
    assert ax.get_ylim()[0] > -0.1


def test_unswept_runs_get_a_row_each_best_first(ax):
    folds = [-0.01, 0.01]
    curves = {"low": unswept(0.6, by_fold=folds), "high": unswept(0.8, by_fold=folds)}
    plot_comparison(compare(curves), ax)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["high", "low"]
    assert ax.yaxis_inverted()
    assert line(ax, "folds").get_xdata() == pytest.approx([0.79, 0.81, 0.59, 0.61])


def test_too_many_rows_are_cut_and_it_says_so(ax):
    plot_comparison(compare({str(n): unswept(0.9 - n / 100) for n in range(40)}), ax)
    assert (len(ax.get_yticks()), ax.get_ylabel()) == (25, "The best 25 of 40 runs")
