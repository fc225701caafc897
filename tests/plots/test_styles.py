import re
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from fdc_tracking import FdcError, compare, plot_comparison, plot_curve, plot_pool, pool
from fdc_tracking.analysis.comparison import grid_of
from fdc_tracking.plots.figures import heat_map_figure
from fdc_tracking.plots.style import PAPER, USUAL, Look, shortened
from fdc_tracking.report.comparisons import grid_sentence
from fdc_tracking.report.curves import report_curve, summarize
from tests.analysis.curves import make_curve, power_law, unswept
from tests.plots.reading import line
from tests.plots.test_files import svg_texts


def test_a_paper_figure_is_one_column_wide_with_no_title_and_editable_text(tmp_path):
    report = report_curve(summarize(power_law(), goal=0.8), "My title")
    report.save(tmp_path, Look(PAPER))
    texts, pdf = svg_texts(tmp_path / "curve.svg"), (tmp_path / "curve.pdf").read_bytes()
    assert {"Accuracy", "Number of features", "validation"} < set(texts)
    assert not [text for text in texts if "My title" in text or "reach" in text]
    points = float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1])
    assert points / 72 * 25.4 == pytest.approx(85, abs=0.5)
    assert (b"/FontFile2" in pdf, b"/Type3" in pdf) == (True, False)
    edges = imread(tmp_path / "curve.png")[:, [0, -1], :3]
    assert edges.min() == 1  # nothing is cut off


def test_the_measured_curve_fills_a_paper_figure():
    curve = power_law(by_fold=[-0.01, 0.01] * 3, by_draw=[-0.02, 0.02] * 5, baseline=-2)
    assert plot_curve(curve, goal=0.95).get_xlim()[1] > 256
    ax = plot_curve(curve, goal=0.95, style="paper")
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    assert min(63 / (right - left), 0.7 / (high - low)) > 0.7  # it goes from (1, 0.2) to (64, 0.9)
    (legend,) = ax.figure.legends
    assert legend.get_window_extent().height < 0.15 * ax.figure.bbox.height
    assert line(ax, "validation").get_linewidth() == max(each.get_linewidth() for each in ax.lines)


@pytest.mark.parametrize(
    ("style", "train", "of_one", "of_several"),
    [
        ("screen", None, True, False),
        ("screen", False, False, False),
        ("paper", None, False, False),
        ("paper", True, True, True),
    ],
)
@pytest.mark.parametrize("x", [[1, 2], [None]])
def test_training_scores_are_drawn_where_asked_for(style, train, of_one, of_several, x, ax):
    curve = make_curve(x, [0.7] * len(x), kind="dropping" if x[0] else "none")
    other = replace(curve, rows=replace(curve.rows, data_digest="other", folds_digest="other"))
    for plot, result, is_drawn in (
        (plot_curve, curve, of_one),
        (plot_comparison, compare([curve, other]), of_several),
        (plot_pool, pool([curve, other]), of_several),
    ):
        ax.clear()
        plot(result, ax, style=style, train=train)
        drawn = [each.get_xydata() for each in ax.lines if each.get_label() == "training"]
        assert bool(drawn) == is_drawn
        assert all(np.isclose(points, 0.75).any(axis=1).all() for points in drawn)


@pytest.mark.parametrize("pattern", ["{} monitoring station", "monitoring station {}"])
def test_names_that_are_cut_stay_apart(pattern):
    labels = shortened([pattern.format(f"Dongsi {side} side") for side in "NS"], 14)
    assert (len(set(labels)), max(map(len, labels))) == (2, 14)


def test_runs_on_paper_differ_by_more_than_their_colour():
    curves = {
        name: make_curve([1, 2], [0.3, top])
        for name, top in zip("abc", (0.9, 0.8, 0.7), strict=True)
    }
    ax = plot_comparison(compare(curves), style="paper")
    assert len({line(ax, name).get_marker() for name in curves}) == 3
    assert [line(ax, name).is_dashed() for name in curves] == [False, True, True]
    assert (ax.get_title(), ax.figure.get_figwidth()) == ("", PAPER.width)
    with pytest.raises(FdcError, match="Did you mean 'paper'"):
        plot_curve(curves["a"], style="papr")


def grid(scores, **options):
    """``scores`` is by C and gamma, as text."""
    curves = {" ".join(cell): unswept(score, **options) for cell, score in scores.items()}
    swept = {key: {run: run.split()[at] for run in curves} for at, key in enumerate(["C", "gamma"])}
    return grid_of(compare(curves), swept)


def test_a_heat_map_has_numbers_in_order_a_hole_for_a_failed_job_and_the_best_marked():
    found = grid({("10", "scale"): 0.6, ("10", "0.1"): 0.9, ("2", "scale"): 0.7})
    assert (found.rows, found.columns) == (("2", "10"), ("0.1", "scale"))
    assert found.scores == pytest.approx(np.array([[np.nan, 0.7], [0.9, 0.6]]), nan_ok=True)
    ax = heat_map_figure(found, "", "", USUAL).axes[0]
    (outline,) = ax.patches
    assert outline.get_center().tolist() == [0, 1]
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("C", "gamma")
    assert "C=10 with gamma=0.1: accuracy 0.90." in grid_sentence(found)


def test_cells_that_tie_are_all_marked():
    found = grid({("1", "1"): 0.9, ("1", "2"): 0.6, ("2", "1"): 0.7, ("2", "2"): 0.9})
    outlines = heat_map_figure(found, "", "", USUAL).axes[0].patches
    assert [outline.get_center().tolist() for outline in outlines] == [[0, 0], [1, 1]]
    assert "2 best cells that tie" in grid_sentence(found)


def test_the_best_error_is_the_smallest():
    scores = {("1", "1"): -5, ("1", "2"): -2, ("2", "1"): -7, ("2", "2"): -3}
    found = grid(scores, scorer="neg_mean_absolute_error", baseline=-9)
    ax = heat_map_figure(found, "", "", USUAL).axes[0]
    assert ax.collections[0].get_array().ravel().tolist() == [5, 2, 7, 3]
    assert [text.get_text() for text in ax.texts if "★" in text.get_text()] == ["★\n2.000"]


def test_one_key_that_varies_makes_no_heat_map():
    assert grid({("1", "1"): 0.5, ("1", "2"): 0.6}) is None
