"""The package as users install it, away from the checkout."""

import subprocess
import sys

import pytest

from tests.harness import QUICK, git_repository, run
from tests.report.reading import Page

pytestmark = pytest.mark.stress

UV = [sys.executable, "-m", "uv"]


def call(*command):
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return git_repository(tmp_path_factory.mktemp("repository"), "pyproject.toml", "README.md")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_writes_its_report(source, repository, folder):
    package, site = f"git+{repository.as_uri()}", folder / "site"
    if source == "wheel":
        call(*UV, "build", "--wheel", "--out-dir", folder / "dist", repository)
        (package,) = (folder / "dist").glob("*.whl")
    call(*UV, "pip", "install", "--python", sys.executable, "--no-deps", "--target", site, package)

    where = [sys.executable, "-c", "import fdc_tracking.conf as conf; print(conf.__file__)"]
    assert run(where, folder, PYTHONPATH=str(site)).out.startswith(str(site))
    outcome = run([site / "bin/fdc", *QUICK], folder, PYTHONPATH=str(site))
    assert outcome.code == 0, outcome.err
    page = Page(folder / outcome.printed("Report"))
    assert "from 4 features in 150 rows of scikit-learn's iris data" in page.sections["Methods"]
