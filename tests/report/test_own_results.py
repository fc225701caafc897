"""A sweep's own tables and figures."""

from dataclasses import replace

import pandas as pd
import pytest

from fdc_tracking import Reporter, summarize
from fdc_tracking.report.curves import report_curve
from tests.analysis.curves import make_curve
from tests.report.reading import Page


@pytest.mark.parametrize("name", ["curve", "CURVE", "../up", "<b>bold</b>", "", "ü" * 300])
def test_any_name_stays_text_and_replaces_no_file(name, tmp_path):
    class Own(Reporter):
        def tables(self):
            return {name: pd.DataFrame({"=own": ["<i>"]})}

        def figures(self):
            return {name: lambda ax: ax.plot([1, 2])}

    curve = make_curve([1, 2], [0.8, 0.9])
    plain, own = tmp_path / "plain", tmp_path / "own"
    for folder, reporter in ((plain, Reporter), (own, Own)):
        report_curve(summarize(replace(curve, axis=replace(curve.axis, reporter=reporter)))).save(
            folder
        )
    added = {file.name.casefold() for file in own.iterdir()} - {
        file.name for file in plain.iterdir()
    }
    assert sorted(file.rpartition(".")[2] for file in added) == ["csv", "png", "svg"]
    assert (own / "curve.csv").read_text() == (plain / "curve.csv").read_text()
    assert (own / "curve.svg").read_text() == (plain / "curve.svg").read_text()
    assert sorted(tmp_path.iterdir()) == [own, plain]
    assert not {"b", "i"} & Page(own / "report.html").tags
