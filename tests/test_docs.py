"""The manual's examples run, in order, in one folder per page and with nothing set."""

import re
import runpy
import shlex
import sys
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from PIL import Image
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from fdc_tracking import TimeByTime, compute_curve, load_dataset, plot_curve
from tests.data.recorders import session, with_trials, written
from tests.harness import ROOT, run
from tests.reader import python_in
from tests.report.reading import Page
from tests.test_docstrings import PUBLIC

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
RECORDING = re.compile(r"""[="]recordings/([\w+.-]+)""")
WITH_EXAMPLES = [
    pytest.param(page, marks=() if page.parent == ROOT else pytest.mark.stress)
    for page in PAGES
    if EXAMPLE.search(page.read_text())
]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    runpy.run_path(ROOT / "docs/simulate.py")["write_all"](folder)
    return folder


@pytest.fixture(scope="module")
def figures():
    return runpy.run_path(ROOT / "docs/figures.py")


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
def test_examples_run_and_print_what_is_shown(page, fdc, folder, real_data, request):
    link_recordings(page, folder, real_data)
    if "simulated/" in page.read_text():
        (folder / "simulated").symlink_to(request.getfixturevalue("simulated"))
    with python_in(folder, request.config.getini("filterwarnings")) as execute:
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


def test_each_picture_has_one_command_and_is_small(figures):
    pictures = {file.name: file.stat().st_size for file in (ROOT / "docs/figures").iterdir()}
    commands = figures["commands"]()
    assert commands.keys() == pictures.keys()
    assert max(pictures.values()) < 80_000
    assert commands_of(ROOT / "docs/gallery.md") == [
        commands[name]
        for name in re.findall(r"\(figures/(.*)\)", (ROOT / "docs/gallery.md").read_text())
    ]
    for page in ("panels.md", "signals.md"):  # so these run when the pictures are drawn
        assert all(command in commands.values() for command in commands_of(ROOT / "docs" / page))


@pytest.mark.stress
def test_the_gallerys_commands_draw_its_pictures(figures, folder, simulated):
    (folder / "simulated").symlink_to(simulated)
    for picture, arguments in figures["commands"]().items():
        figures["draw"](picture, [*arguments, "n_jobs=1"], folder)
        with Image.open(folder / picture) as image:
            assert 400 < image.width < 1200
            assert len(image.getcolors()) > 20


@pytest.mark.stress
def test_the_simulated_day_outlines_no_model_of_noise(simulated, ax):
    day = load_dataset(simulated / "day1.csv", target="object", units="(.*)__t(.*)")
    chance = {"name": "permute", "draws": 19}
    curve = compute_curve(
        "nearest_centroid", day, sweep=TimeByTime(step=100), chance=chance, n_jobs=1
    )
    (outline,) = (c for c in plot_curve(curve, ax).collections if isinstance(c, LineCollection))
    assert np.array(outline.get_segments())[..., 1].min() > 0  # the stimulus comes at time zero


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(PUBLIC)


@pytest.mark.stress
def test_the_site_shows_the_docstrings_and_needs_no_other_host(tmp_path):
    outcome = run([sys.executable, "-m", "mkdocs", "build", "--strict", "-d", str(tmp_path)], ROOT)
    assert outcome.code == 0, outcome.err
    reference = unescape(re.sub(r"<[^>]*>", "", (tmp_path / "reference.html").read_text()))
    for name, thing in PUBLIC.items():
        assert max(re.findall(r"[\w ,]+", thing.__doc__.splitlines()[0]), key=len) in reference, (
            name
        )
    assert not re.search(r":(attr|class|data|func|meth|mod|obj):", reference)
    for page in tmp_path.glob("*.html"):
        assert not re.search(r'<(script|link|img)[^>]*="(https?:)?//', page.read_text()), page.name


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
