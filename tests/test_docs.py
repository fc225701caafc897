"""The manual's examples run, in order, in one folder per page."""

import re
import shlex

import mlflow
import pytest
from matplotlib import pyplot

from tests.harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text())]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, fdc, records, folder, monkeypatch, request):
    monkeypatch.setenv(
        "MLFLOW_EXPERIMENT_ID", records.client.create_experiment("docs", str(folder))
    )
    mlflow.set_tracking_uri(records.uri)
    request.addfinalizer(lambda: (mlflow.set_tracking_uri(None), pyplot.close("all")))
    names = {}
    for language, text in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
            continue
        for line in text.replace("\\\n", " ").splitlines():
            if line.startswith("$ "):
                program, *arguments = shlex.split(line[2:], comments=True)
                assert program == "fdc"
                outcome = fdc(*arguments)
                assert outcome.code == 0, f"{line}\n{outcome.err}"
            else:
                assert line in outcome.out + outcome.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]+)', page.read_text()):
        assert (page.parent / link).exists(), link


def test_every_preset_is_listed():
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/presets.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(file.stem for file in (ROOT / "conf/experiment").iterdir())
