from html import unescape

import nbformat
import pytest
from nbclient import NotebookClient

from fdc_tracking import compare, pool, summarize
from tests.analysis.curves import power_law

CELLS = [
    """
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from fdc_tracking import compare, compute_curve, load_dataset, summarize
data = load_dataset("spikes", n_neurons=16, noun="neurons")
curve = compute_curve(GaussianNB(), data)
curve""",
    "summarize(curve, goal=0.4)",
    "compare([curve, compute_curve(MultinomialNB(), data)])",
]


def test_each_result_displays_as_its_sentence_plot_and_table_and_names_stay_text():
    curves = {"<b>x</b>": power_law(), "y": power_law(by_fold=(0, 0, 0, 0, -0.1))}
    summary, comparison, pooled = summarize(curves["y"], 0.8), compare(curves), pool(curves)
    for result, sentence in (
        (curves["y"], summarize(curves["y"]).sentence),
        (summary, summary.sentence),
        (comparison, comparison.verdicts[-1].partition(",")[0]),
        (pooled, pooled.sentences[0]),
    ):
        html = result._repr_html_()
        assert sentence in unescape(html)
        assert (html.count('<img src="data:image/png'), html.count("<table>")) == (1, 1)
        assert "<b>" not in html


@pytest.mark.stress
def test_a_real_notebook_shows_each_once(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.write(notebook, tmp_path / "shown.ipynb")
    for cell, words in zip(
        notebook.cells, ["16 neurons", "goal of accuracy 0.4", "NB"], strict=True
    ):
        (output,) = cell.outputs
        html = output["data"]["text/html"]
        assert all(part in html for part in (words, "<img", "<table>"))
