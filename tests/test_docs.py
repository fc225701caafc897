"""The manual's examples run, in order, in one folder per page and with nothing set."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from tests.data.recorders import session, with_trials, written
from tests.harness import ROOT, run
from tests.reader import python_in
from tests.report.reading import Page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
RECORDING = re.compile(r"""[="]recordings/([\w+.-]+)""")
WITH_EXAMPLES = [
    pytest.param(page, marks=() if page.parent == ROOT else pytest.mark.stress)
    for page in PAGES
    if EXAMPLE.search(page.read_text())
]


def link_recordings(page, folder, real_data):
    (folder / "recordings").mkdir()
    for name in set(RECORDING.findall(page.read_text())):
        (folder / "recordings" / name).symlink_to(real_data(name))


def type_in(fdc, console):
    for line in console.replace("\\\n", " ").splitlines():
        if line.startswith("$ "):
            program, *arguments = shlex.split(line[2:], comments=True)
            assert program == "fdc"
            outcome = fdc(*arguments)
            assert outcome.code == 0, f"{line}\n{outcome.err}"
        else:
            assert line in outcome.out + outcome.err


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, fdc, folder, real_data, pytestconfig):
    link_recordings(page, folder, real_data)
    with python_in(folder, pytestconfig.getini("filterwarnings")) as execute:
        for language, text in EXAMPLE.findall(page.read_text()):
            if language == "python":
                execute(text)
            else:
                type_in(fdc, text)


def commands_of(page):
    blocks = re.findall(r"^```sh\nfdc (.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [shlex.split(block.replace("\\\n", " ")) for block in blocks]


def test_the_readmes_commands_for_your_own_files_run(finished, records, folder):
    load_iris(as_frame=True).frame.rename(columns={"target": "object"}).to_csv("trials.csv")
    written(with_trials(session()), folder / "session.nwb")
    table, recording = (finished(*command) for command in commands_of(ROOT / "README.md"))
    assert records.curve(table).x == (1, 2, 3, 4)
    assert (records.curve(recording).x, "curve.pdf" in records.artifacts(recording)) == (
        (1, 2, 3),
        True,
    )


@pytest.mark.stress
def test_the_slower_panels_run(finished, records, folder, real_data):
    page = ROOT / "docs/panels.md"
    link_recordings(page, folder, real_data)
    commands = commands_of(page)
    assert len(commands) == page.read_text().count("```sh") > 0
    for command in commands:
        panel = finished(*command, "n_jobs=1")
        assert records.artifacts(panel) >= {"curve.png", "curve.svg", "curve.csv"}


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^a-z0-9_ -]", "", text.lower()).replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_every_preset_is_listed():
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/presets.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(file.stem for file in (ROOT / "conf/experiment").iterdir())


@pytest.mark.stress
@pytest.mark.skipif(sys.version_info >= (3, 14), reason="hydra.main itself fails on Python 3.14")
def test_the_hydra_app_of_the_manual_runs(records, folder):
    section = (ROOT / "docs/extending.md").read_text().partition("## Your own Hydra app")[2]
    exec(EXAMPLE.search(section)[2], {"Path": Path})
    _, *arguments = shlex.split(re.search(r"^python app\.py.*", section, re.MULTILINE)[0])
    outcome = run([sys.executable, *arguments, "hydra.job.chdir=true"], folder)
    assert outcome.code == 0, outcome.err
    assert [each.data.params["estimator.C"] for each in records.runs()] == ["0.1", "10"]
    for each in records.runs():
        records.assert_whole(each)


def test_the_sweep_of_the_manual_is_plotted_logged_and_resumed(finished, records, own_module):
    example = EXAMPLE.search((ROOT / "docs/extending.md").read_text())[2]
    own_module("noise", example.split("'''")[1])
    command = ["dataset=iris", "estimator=gaussian_nb", "sweep._target_=noise.Noise", "resume=true"]
    first = finished(*command, "sweep.levels=[0,4]")
    records.assert_whole(first)
    clean, noisy = records.history(first, "accuracy_by_noise/valid_mean").values()
    assert clean == pytest.approx(cross_val_score(GaussianNB(), *load_iris(return_X_y=True)).mean())
    assert (noisy < 0.6, records.curve(first).n_draws) == (True, 5)
    assert finished(*command, "sweep.levels=[0,4]").info.run_id == first.info.run_id


def test_the_manuals_reporter_shows_its_table_and_figure(
    fdc, finished, records, own_module, folder
):
    section = (ROOT / "docs/extending.md").read_text().partition("## A table and a figure")[2]
    own_module("recalls", EXAMPLE.search(section)[2].split('"""')[1])
    command = [
        "dataset=wine",
        "estimator=knn",
        "preprocess=none",
        "sweep._target_=recalls.Rounding",
    ]
    done = finished(*command, "chance=permute", "chance.draws=3")

    X, y = load_wine(return_X_y=True)
    recalls = [
        recall_score(y[test], model.predict(X[test].round(0)), average=None)
        for train, test in StratifiedKFold().split(X, y)
        for model in [KNeighborsClassifier().fit(X[train].round(0), y[train])]
    ]
    table = pd.read_csv(records.file(done, "recall_by_class.csv"), index_col="decimals")
    assert table.loc[0].to_numpy() == pytest.approx(np.mean(recalls, axis=0))
    page = Page(records.file(done, "report.html"))
    assert f"{table.loc[0].iloc[0]:.3f}" in page.sections["Recall by class"]
    assert "Recall by chance" in page.sections
    assert any(b">Recall<" in picture for picture in page.pictures)
    assert set(records.curve(done).shuffled_tables["recalls"]["shuffle"]) == {0, 1, 2}

    (folder / "recalls.py").unlink()
    del sys.modules["recalls"]
    again = Page(folder / fdc("report", done.info.run_id).printed("Report"))
    assert records.file(done, "recall_by_class.svg").read_bytes() in again.pictures
    assert {"Recalls", "Recalls by chance"} <= set(again.sections)


def test_the_architecture_names_files_that_exist():
    named = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 14
    for name in named:
        assert (ROOT / "fdc_tracking" / name).exists() or (ROOT / name).exists(), name


@pytest.mark.stress
def test_the_figures_of_the_manual_are_drawn_and_outline_no_model_of_noise():
    script = runpy.run_path(ROOT / "docs/figures.py")
    assert "neurons" in script["position"]().get_xlabel()
    drawn = script["time_by_time"]().collections
    (outline,) = (each for each in drawn if isinstance(each, LineCollection))
    assert np.array(outline.get_segments())[..., 1].min() > 0  # the stimulus comes at time zero
