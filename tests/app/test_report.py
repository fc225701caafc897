"""``report.html``, and ``fdc report``."""

import hashlib
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fdc_tracking.app.commands import KEYS
from tests.data.recorders import SPIKES, session, with_series, written
from tests.harness import QUICK
from tests.plots.test_files import svg_texts
from tests.report.reading import Page

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def trials(folder):
    rng, classes = np.random.default_rng(0), np.tile(["car", "face"], 30)
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=[SCRIPT, "b", "c"])
    table[SCRIPT] += 4 * (classes == "car")
    table.assign(object=classes, **{"<i>note": "seen"}).to_csv(folder / "my day.csv", index=False)
    return ["dataset=file", "dataset.path=my day.csv", "dataset.target=object", "estimator=lda"]


def state_of(folder):
    files = [folder / "mlflow.db", *folder.glob("ml*/**/*.*")]
    return {file: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def test_the_page_of_a_run_holds_all_that_is_handed_on(trials, finished, records):
    run = finished(*trials, "sweep=forward", "cv.folds=3", "dataset.noun=neurons", "goal=0.9")
    page = Page(records.file(run, "report.html"))
    assert records.summary(run)["sentence"] in page.sections[""]
    assert page.sections["Which neurons to keep"].count(SCRIPT) == 2
    assert "neurons needed" in page.sections["How many neurons each goal needs"]
    assert "'<i>note'" in page.sections["What was left out of the data"]
    for words in ("object (2 classes) from 3 neurons in 60 rows", "stratified 3-fold", "forward"):
        assert words in page.sections["Methods"]
    assert not page.tags & {"script", "i", "link", "a"}
    assert b"Number of neurons" in page.pictures[0]

    again = finished(*shlex.split(page.command)[1:])
    assert again.data.params == run.data.params
    assert again.data.tags["fdc.work"] == run.data.tags["fdc.work"]


def test_the_page_says_which_data_was_kept_and_how_its_rows_were_made(finished, records, folder):
    file = session([*SPIKES, SPIKES[0] / 2], area=["v1", "v1", "it", "it"], depth=[1, 2, 1, 1])
    written(with_series(file, np.sin(np.arange(400.0)), rate=10.0), folder / "day.nwb")
    data = ["dataset=file", "dataset.path=day.nwb", "dataset.target=speed", "dataset.bin=0.5"]
    parent = finished(*data, "dataset.lags=2", "dataset.where.depth=1", "by=area", "sweep=none")
    whole, child = (
        Page(records.file(run, "report.html")).sections
        for run in (parent, records.children(parent)["area=it"])
    )
    for words in ("where depth is 1 and area is it", "counts of 0.5 s", "2 previous rows"):
        assert words in child["Methods"]
    left_out = whole["What was left out of the data"]
    assert ("only the data where depth is 1." in left_out, "area is" in left_out) == (True, False)


def test_a_stored_run_is_answered_again_with_no_fit_and_no_change(
    finished, fdc, folder, monkeypatch
):
    asked = finished(*QUICK, "goal=0.97").data
    run = finished(*QUICK, "goal=0.7", "tracking.run_name=C=1")
    before = state_of(folder)
    monkeypatch.delattr(LinearDiscriminantAnalysis, "fit")

    same = fdc("report", run.info.run_id)
    assert run.data.tags["mlflow.note.content"].replace("\n\n", "\n") in same.out
    keys = ["goal=0.97", "plot.style=paper", "dataset.noun=petals", "out=for print"]
    assert fdc("report", "C=1", *keys).printed("Report") == "for print/report.html"
    summary = json.loads((folder / "for print/summary.json").read_text())
    assert summary["needed"] == asked.metrics["needed"] > run.data.metrics["needed"]
    assert "Number of petals" in svg_texts(folder / "for print/curve.svg")
    assert (folder / "for print/curve.pdf").exists()
    assert "training" not in svg_texts(folder / "for print/curve.svg")
    fdc("report", "C=1", "plot.style=paper", "plot.train=true", "out=trained")
    assert "training" in svg_texts(folder / "trained/curve.svg")
    rerun = shlex.split(Page(folder / "for print/report.html").command)
    assert (rerun[-3:], "goal=0.7" in rerun) == (keys[:3], False)
    assert state_of(folder) == before

    (folder / "mine").mkdir()
    (folder / "mine/curve.png").write_text("mine")
    for words, message in [
        (["C=1", "out=mine"], "already has a curve.png"),
        (["C=1", f"out={run.info.artifact_uri.removeprefix('file://')}"], "a run's own files"),
        (["C=1", "gol=1"], "Did you mean 'goal'"),
        (["C=1", "goal=95"], "Did you mean goal=0.95"),
        (["C=1", "plot.style=print"], "'screen' or 'paper'"),
        (["C=2"], "has no run 'C=2'"),
        ([], "takes one run"),
    ]:
        assert message in fdc("report", *words).error


def test_two_swept_keys_give_the_parent_a_heat_map_and_a_page(finished, fdc, records, folder):
    command = ["-m", "dataset=iris", "sweep=none", "estimator=svc", "cv.folds=2"]
    command += ["estimator.C=10,0.01", "estimator.gamma=100,0.1"]
    parent = finished(*command)
    cells = pd.read_csv(records.file(parent, "heatmap.csv"))
    for child in records.children(parent).values():
        at = [float(child.data.params[key]) for key in ("estimator.C", "estimator.gamma")]
        (score,) = cells[(cells.iloc[:, :2] == at).all(axis=1)]["best_score"]
        assert score == pytest.approx(child.data.metrics["best_score"])
    texts = svg_texts(records.file(parent, "heatmap.svg"))
    assert f"{cells['best_score'].max():.2f}" == texts[texts.index("★") + 1]
    page = Page(records.file(parent, "report.html"))
    assert (page.command, len(page.pictures)) == (shlex.join(["fdc", *command]), 2)

    again = Page(folder / fdc("report", parent.info.run_id).printed("Report"))
    assert again.sections == page.sections


def test_a_share_of_the_trials_is_held_against_a_share_of_the_neurons(finished, records):
    spikes = [
        "dataset=spikes",
        "dataset.noun=neurons",
        "sweep.sizes=[32,64]",
        "estimator=poisson_nb",
    ]
    parent = finished("-m", *spikes, "cv.train_share=0.5,1")
    verdict = records.summary(parent)["verdicts"][0]
    assert verdict.startswith("More neurons would buy more than more trials")
    whole = records.curve(records.children(parent)["train_share=1"])
    assert f"becomes {whole.primary.mean()[0]:.2f} with half the neurons" in verdict


@pytest.fixture
def noise(folder):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.normal(size=(90, 4))).add_prefix("n").assign(y=np.tile([0, 1, 2], 30))
    table.to_csv(folder / "noise.csv", index=False)
    return ["dataset=file", "dataset.path=noise.csv", "dataset.target=y", "sweep.draws=2"]


def test_a_family_on_noise_has_no_leader_and_tells_of_its_failed_job(fdc, records, noise, folder):
    models = "estimator=lda,gaussian_nb,multinomial_nb"  # the last takes no negative values
    outcome = fdc("-m", *noise, models, "tracking.run_name=all")
    assert "1 of 3 jobs failed" in outcome.err
    parent = records.runs()[0]
    compared = fdc("compare", "all").printed("Run")
    pages = [records.file(run, "report.html") for run in (parent, records.client.get_run(compared))]
    pages += [folder / fdc("report", run).printed("Report") for run in ("all", compared)]
    for page in map(Page, pages):
        assert "No run is shown to beat chance" in page.sections[""]
        assert "The job multinomial_nb failed" in page.sections["Warnings"]
        assert not re.search(r"\blead(s|er)\b", page.text + str(page.pictures) + outcome.out)
    assert records.summary(parent)["leader"] is None
    assert "failed" in parent.data.tags["mlflow.note.content"]


def test_a_family_names_the_member_that_a_warning_is_about(finished, records):
    parent = finished("-m", *QUICK, "estimator=logistic", "estimator.max_iter=1,1000")
    warnings = Page(records.file(parent, "report.html")).sections["Warnings"]
    assert "max_iter=1: Some fits did not converge" in warnings
    assert "max_iter=1000" not in warnings


def test_a_pool_tells_of_its_failed_file(fdc, records, noise, folder):
    table = pd.read_csv(folder / "noise.csv")
    (folder / "days").mkdir()
    for name, rows in {"a": table[:45], "b": table[45:], "c": table[:2]}.items():
        rows.to_csv(folder / f"days/{name}.csv", index=False)
    assert fdc(*noise, "dataset.path=days/*.csv", "by=file").code == 1
    page = Page(records.file(records.runs()[0], "report.html"))
    assert "The job c failed" in page.sections["Warnings"]


@pytest.mark.parametrize("command", KEYS)
def test_each_command_has_a_help_of_its_own_with_all_its_keys(fdc, command):
    text = fdc(command, "--help").out
    assert re.findall(r"usage: fdc (\w+)", text) == [command]
    assert "estimator=" not in text
    for key in KEYS[command]:
        assert key.rpartition(".")[2] in text
