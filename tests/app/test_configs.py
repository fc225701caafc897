"""The config groups, and users' own."""

import inspect
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from textwrap import dedent

import numpy as np
import pytest
import yaml
from hydra import compose, initialize_config_module
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from fdc_tracking.app.config.settings import read_settings
from fdc_tracking.app.config.study import build_estimator, build_sweep
from fdc_tracking.app.config.values import resolved
from fdc_tracking.app.hydra.arguments import read_arguments
from fdc_tracking.choices import groups
from fdc_tracking.tracking.record import ESTIMATOR_NAMES
from tests.harness import ROOT, run

CHOICES = [
    (group, file.stem)
    for group in groups()
    for file in sorted((ROOT / "conf" / group).glob("*.yaml"))
]
REQUIRED = {
    "file": ["dataset.path=a.csv"],
    "validation": ["sweep.param=C"],
    "across": ["cv.column=day"],
}


def settings_of(*typed):
    with initialize_config_module("fdc_tracking.conf", version_base="1.3"):
        return read_settings(resolved(compose("config", read_arguments(list(typed)).overrides)))


@pytest.mark.parametrize(("group", "choice"), CHOICES)
def test_every_choice_composes_into_typed_settings(group, choice):
    settings = settings_of(f"{group}={choice}", *REQUIRED.get(choice, []))
    if group not in ("estimator", "experiment"):
        assert dict(getattr(settings, group))["name"] == choice
    assert hasattr(build_sweep(settings), "plan")
    if settings.estimator["_target_"] != "auto":
        assert hasattr(build_estimator(settings.estimator, 0), "fit")


@pytest.mark.parametrize("choice", ESTIMATOR_NAMES.values())
def test_estimators_have_the_defaults_of_scikit_learn_and_the_seed(choice):
    estimator = build_estimator(settings_of(f"estimator={choice}", "seed=7").estimator, 7)
    expected = {
        name: p.default for name, p in inspect.signature(type(estimator)).parameters.items()
    }
    expected |= {"random_state": 7} if "random_state" in expected else {}
    expected |= {"logistic": {"max_iter": 1000}, "kmeans": {"n_init": 10}}.get(choice, {})
    assert estimator.get_params() == expected
    assert ESTIMATOR_NAMES[type(estimator).__name__] == choice


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("estimator=random_forest estimator.max_depth=None", None),
        ("estimator=logistic estimator.C=inf", np.inf),
        ("estimator=svc estimator.class_weight={0:1,1:5}", {0: 1, 1: 5}),
        ("estimator=svc estimator.tol=1e-2", 0.01),
        (
            "estimator._target_=sklearn.neural_network.MLPClassifier "
            "estimator.hidden_layer_sizes=[3,2]",
            (3, 2),
        ),
    ],
)
def test_a_value_reaches_the_estimator_in_its_type(typed, expected):
    name = typed.rpartition("estimator.")[2].partition("=")[0]
    value = getattr(build_estimator(settings_of(*typed.split()).estimator, 0), name)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    "name",
    [
        "NO2(GT)",
        "débit m³",
        "007",
        "1e3",
        "true",
        "${x}",
        r"\${x}",
        "=1+1",
        "a,b",
        "O'Brien",
        'a"b',
        "u[0]",
        "back\\",
    ],
)
def test_a_name_needs_no_quotes_but_the_shells(name):
    dataset = settings_of("dataset=file", f"dataset.path={name}", f"dataset.target={name}").dataset
    assert (dataset.path, dataset.target) == (name, (name,))


def test_a_list_of_names_needs_none_either():
    dataset = settings_of("dataset.features=[PT08*, Body Mass (g),f(a,b),'x,y',10]").dataset
    assert dataset.features == ("PT08*", "Body Mass (g)", "f(a,b)", "x,y", "10")


def test_a_users_folder_adds_to_the_groups(finished, folder):
    (folder / "mine" / "estimator").mkdir(parents=True)
    (folder / "mine" / "estimator" / "squeezed.yaml").write_text(
        dedent("""
            _target_: sklearn.pipeline.Pipeline
            steps:
              - [range, {_target_: sklearn.preprocessing.MinMaxScaler, feature_range: [0, 2]}]
              - [svc, {_target_: sklearn.svm.SVC, C: 0.1, gamma: 2}]
        """)
    )
    (folder / "mine" / "study.yaml").write_text(
        "defaults: [config, {override dataset: iris}, {override sweep: none}, _self_]\n"
        "cv: {folds: 3}"
    )
    run = finished("estimator=squeezed", "--config-dir", "mine", "--config-name=study")
    model = make_pipeline(MinMaxScaler((0, 2)), SVC(C=0.1, gamma=2))
    expected = cross_val_score(model, *load_iris(return_X_y=True), cv=3).mean()
    assert run.data.metrics["best_score"] == pytest.approx(expected)
    assert run.info.run_name == "squeezed-iris-cv"


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="hydra.main itself fails on Python 3.14")
def test_another_hydra_app_can_use_the_groups(tmp_path):
    (tmp_path / "app.yaml").write_text(
        "defaults: [{estimator: lda}, _self_]\nhydra: {searchpath: ['pkg://fdc_tracking.conf']}"
    )
    (tmp_path / "app.py").write_text(
        "import hydra\n"
        "hydra.main('.', 'app', '1.3')(lambda c: print(hydra.utils.instantiate(c.estimator)))()"
    )
    outcome = run([sys.executable, "app.py", "estimator=svc", "estimator.C=3"], tmp_path)
    assert outcome.out == "SVC(C=3, random_state=0)\n", outcome.err


def test_the_slurm_preset_composes(fdc):
    assert "SlurmLauncher" in fdc("hydra/launcher=slurm", "--cfg", "hydra").out


def test_the_projects_environment_has_the_packages_dependencies():
    package = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (
        yaml.safe_load((ROOT / "python_env.yaml").read_text())["dependencies"]
        == package["dependencies"]
    )


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [words for name, words in project["optional-dependencies"].items() if name != "dev"]
    declared = set(re.findall(r"[a-z][\w-]+", str([project["dependencies"], extras])))
    sources = "\n".join(file.read_text() for file in (ROOT / "fdc_tracking").rglob("*.py"))
    imported = set(re.findall(r"^ *(?:import |from (?=\S+ import ))(\w+)", sources, re.MULTILINE))
    ours = {"fdc_tracking", *(file.stem for file in (ROOT / "fdc_tracking").rglob("fdc_*.py"))}
    # pydantic pins its core, and imblearn is imported only for a sampler of its own.
    implied = {"pydantic_core", "imblearn"}
    providers = packages_distributions()
    for module in imported - sys.stdlib_module_names - ours - implied:
        assert {name.lower().replace("_", "-") for name in providers[module]} & declared, module


def test_the_shell_completes_choices_and_keys(fdc, monkeypatch):
    assert fdc("-sc", "install=bash").out.rstrip().endswith("hydra_bash_completion fdc")
    for line, offered in [("fdc estimator=sh", "estimator=shrunk_lda"), ("fdc cv.f", "cv.folds=")]:
        monkeypatch.setenv("COMP_LINE", line)
        assert fdc("-sc", "query=bash").out.split() == [offered]


def test_hydras_own_help_is_no_failure(fdc):
    assert fdc("--hydra-help").code == 0


def test_the_wheel_would_hold_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {file.parent for file in (ROOT / "fdc_tracking").rglob("*.py")}
    found = {".".join(folder.relative_to(ROOT).parts) for folder in folders}
    assert set(listed) == found | {"fdc_tracking.conf"}
