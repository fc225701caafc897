import io
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib import pyplot
from matplotlib.image import imread

from fdc_tracking.plotting import plot_comparison, plot_curve
from fdc_tracking.report.comparisons import compare, report_comparison
from fdc_tracking.report.curves import report_curve, summarize
from tests.analysis.curves import make_curve, power_law, unswept
from tests.plots.reading import legend

NAMES = ["_hidden", r"$\nope^$", "${x}", "<b>&amp;", "温度", "ताप"]


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iterfind(".//{*}text")]


def test_a_panel_per_scorer_and_no_trace_left(tmp_path):
    style, figures = dict(matplotlib.rcParams), pyplot.get_fignums()
    curve = replace(power_law(), scores={**power_law().scores, **power_law(scorer="f1").scores})
    report_curve(summarize(curve, goal=0.8)).save(tmp_path)
    texts = svg_texts(tmp_path / "curve.svg")
    assert {"Accuracy", "F1", "goal, 0.8"} < set(texts)
    assert imread(tmp_path / "curve.png").std() > 0
    assert (dict(matplotlib.rcParams), pyplot.get_fignums()) == (style, figures)


@pytest.mark.parametrize("build", [power_law, lambda: unswept(0.9)])
def test_names_of_runs_stay_text(tmp_path, build):
    comparison = compare({name: build() for name in NAMES})
    report_comparison(comparison, "$1 or $2\x1b").save(tmp_path)
    assert {*NAMES, "$1 or $2", "Difference from leader"} < set(svg_texts(tmp_path / "curve.svg"))


def test_names_stay_text_on_a_users_own_axes(ax):
    curve = make_curve(NAMES, [0.9, *[0.5] * 5], kind="validation", scorer=NAMES[1])
    plot_curve(replace(curve, axis=replace(curve.axis, name=NAMES[1])), ax, title=" ".join(NAMES))
    ax.figure.savefig(io.BytesIO(), format="png")  # bad mathtext or a missing glyph would raise
    assert [tick.get_text() for tick in ax.get_xticklabels()] == NAMES
    assert rf"best at {NAMES[1]}=_hidden" in legend(ax)


@pytest.mark.parametrize("others", [{}, {"b": power_law(folds_digest="other")}])
def test_nothing_paired_means_no_panel_of_differences(tmp_path, others):
    report_comparison(compare({"a": power_law(), **others})).save(tmp_path)
    texts = svg_texts(tmp_path / "curve.svg")
    assert "a" in texts
    assert "Difference from leader" not in texts


def test_without_axes_each_call_opens_its_own_pyplot_figure():
    figures = [plot_curve(power_law()).figure, plot_comparison(compare([power_law()])).figure]
    assert [figure.number for figure in figures] == pyplot.get_fignums()[-2:]
    for figure in figures:
        pyplot.close(figure)


def test_saving_never_loads_pyplot(tmp_path, pytestconfig):
    script = (
        "import pathlib, sys; from fdc_tracking.report.curves import report_curve, summarize;"
        "from tests.analysis.curves import unswept;"
        "report_curve(summarize(unswept(0.9))).save(pathlib.Path(sys.argv[1]));"
        "print('matplotlib.pyplot' in sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path]
    assert subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True) == "False\n"
