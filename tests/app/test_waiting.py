"""What the command says of a long wait, and its budget, on a clock that only fits move."""

import shlex
import sys

import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_wine

from fdc_tracking.compute import meter

SLOW = ["estimator._target_=slow.Slow", "sweep.sizes=[3,6]", "cv.folds=2", "n_jobs=1"]
WINE = ["dataset=wine", *SLOW]


@pytest.fixture
def fits(own_module, monkeypatch):
    """The number of fits so far, each of which takes ten seconds."""
    source = """
        from sklearn.naive_bayes import GaussianNB

        FITS = []

        class Slow(GaussianNB):
            def fit(self, X, y):
                FITS.append(1)
                return super().fit(X, y)
        """
    own_module("slow", source)

    def count():
        return len(getattr(sys.modules.get("slow"), "FITS", ()))

    monkeypatch.setattr(meter, "clock", lambda: 10 * count())
    return count


def test_a_budgeted_run_records_its_draws_and_goes_on_from_them(fdc, finished, records, fits):
    outcome = fdc(*WINE, "max_minutes=4", "scoring=[accuracy,f1_macro]")
    cut = records.client.get_run(outcome.printed("Run"))
    draws, curve = records.curve(cut).n_draws, records.curve(cut)
    assert draws in (5, 6)  # of 40 seconds each
    assert "This will take about 4 minutes." in outcome.err
    assert f"The answer is from {draws} of 20 draws" in outcome.err
    page = records.file(cut, "report.html").read_text()
    assert f"from {draws} of 20 draws" in page
    assert f"sweep.draws={draws}" in page
    assert "max_minutes=" not in page
    config = yaml.safe_load(records.file(cut, "config.yaml").read_text())
    assert (config["sweep"]["draws"], config["max_minutes"]) == (draws, None)
    assert (cut.data.params["sweep.draws"], cut.data.params["max_minutes"]) == (str(draws), "null")

    more = finished(*WINE, "scoring=[accuracy,f1_macro]", "resume=true")
    assert fits() == records.curve(more).evaluation.refits + 2  # and the predictions, once
    table = records.curve(more).table()
    pd.testing.assert_frame_equal(
        table[table["draw"] < draws].reset_index(drop=True), curve.table()
    )
    records.assert_whole(records.client.get_run(cut.info.run_id))


@pytest.mark.stress
def test_the_rerun_and_the_resumed_run_equal_straight_ones(fdc, finished, records, fits):
    def table_of(*words):
        return records.curve(run := finished(*words)).points(), run

    command = [*WINE, "chance=permute", "chance.draws=5"]
    cut, run = table_of(*command, "max_minutes=7")
    rerun = f"--config-path {records.file(run, 'config.yaml')}"
    again, other = table_of(*shlex.split(rerun))
    pd.testing.assert_frame_equal(cut, again)
    assert run.data.tags["fdc.work"] == other.data.tags["fdc.work"]
    pd.testing.assert_frame_equal(table_of(*command, "resume=true")[0], table_of(*command)[0])


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["max_minutes=0"], "max_minutes is 0; it should be greater than 0"),
        (["max_minutes=soon"], "max_minutes is 'soon'; it should be a valid number"),
        (["max_minutes=5", "sweep=each", "dataset=iris"], "which sweep=each does not have"),
    ],
)
def test_a_budget_that_cannot_hold_is_refused(fdc, words, error):
    assert error in fdc(*words).error


@pytest.mark.stress
@pytest.mark.parametrize("words", [["by=part"], ["-m", "seed=0,1,2"]])
def test_several_jobs_are_told_of_as_a_whole(fdc, folder, fits, words):
    table = load_wine(as_frame=True).frame
    table.assign(part=table.index % 3).to_csv(folder / "wine.csv", index=False)
    data = ["dataset=file", "dataset.path=wine.csv", "dataset.target=target"]
    outcome = fdc(*words, *data, *SLOW, "max_minutes=4")
    assert outcome.code == 0, outcome.err
    assert 10 < 10 * fits() / 60 < 14
    assert (
        "Job 1 of 3 will take about 4 minutes. All will be done in about 12 minutes." in outcome.err
    )
    assert (
        "Job 3 of 3 will take about 4 minutes. All will be done in about 4 minutes." in outcome.err
    )
