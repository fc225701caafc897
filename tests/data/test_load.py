import doctest
import inspect
import subprocess
import sys

import pytest
import yaml

from fdc_tracking.data import dataset, load, load_dataset
from fdc_tracking.data.settings import DATASETS, FileSettings
from tests.harness import ROOT


@pytest.mark.parametrize("module", [dataset, load])
def test_the_docstrings_examples_hold(module):
    results = doctest.testmod(module)
    assert results.attempted
    assert not results.failed


def test_python_takes_and_explains_every_key():
    keys = FileSettings.model_fields.keys() - {"name"}
    assert inspect.signature(load_dataset).parameters.keys() - {"simulation"} == keys
    assert [key for key in keys if f"\n{key} : " not in inspect.getdoc(load_dataset)] == []


@pytest.mark.parametrize("name", DATASETS)
def test_a_config_shows_every_key_with_its_default(name):
    shown = yaml.safe_load((ROOT / "conf" / "dataset" / f"{name}.yaml").read_text())
    given = {key: shown[key] for key in ("name", "path") if key in shown}
    set_by_the_job = {"conditions", "seed"} if name == "file" else {"conditions"}
    assert shown.keys() == DATASETS[name].model_fields.keys() - set_by_the_job
    assert DATASETS[name](**shown) == DATASETS[name](**given)


def test_checking_a_config_waits_for_no_large_library():
    program = "import sys, fdc_tracking.data; print({'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
