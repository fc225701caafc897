"""The command that a report gives for running it again."""

import shlex
from pathlib import Path

import pytest
from hydra import compose, initialize_config_module

from fdc_tracking.app.config.record import NO_BEARING_ON_RESULTS, command_for
from fdc_tracking.app.config.values import as_yaml, from_yaml, read_config
from fdc_tracking.app.hydra.arguments import read_arguments
from fdc_tracking.choices import choices
from fdc_tracking.process import environment

FILE = ["dataset=file", "dataset.path=/data/my day [1].csv"]
TYPED = [
    [],
    ["estimator=svc", "estimator.C=10", "estimator.gamma=1e-05", "estimator.class_weight={0:2}"],
    ["estimator=shrunk_lda", "goal=0.8", "scoring=[accuracy,f1_macro]", "refit=true", "seed=1"],
    ["estimator._target_=sklearn.tree.DecisionTreeClassifier", "estimator.max_depth=null"],
    ["cv._target_=sklearn.model_selection.ShuffleSplit", "cv.n_splits=3", "cv.train_share=0.5"],
    ["sweep=validation", "sweep.param=gamma", "sweep.grid=[scale,0.1,inf,'1']", "select=scale"],
    ["scoring={mae:neg_mean_absolute_error}", "chance=shift", "chance.draws=5", "plot.title=a, b"],
    [*FILE, "dataset.target=NO2(GT)", "dataset.features=[007,${x},it's,a b]", "by=a,b"],
    [*FILE, "dataset.units=(.*)__t(\\d+)", "dataset.window=[-0.1,2]", "dataset.missing=[-200,NA]"],
    [*FILE, "dataset.where.Brain area=[CA1,1]", "dataset.where.x=null", "dataset.exclude=true"],
    ["sweep=forward", "sweep.costs={CO2 (ppm):40,light:5}", "sweep.fixed=[1]", "holdout.size=0.2"],
    [*FILE, "dataset.target=a\\", "dataset.exclude=[b\\\\,c\\d]", 'dataset.groups=e\\"f'],
    [*FILE, "dataset.where.site=left\\", "plot.title=\\${x}\\", "estimator.tag='a\\\\'"],
    ["cv=across", "cv.column=day 1", "cv.train=[01]", "positive_label=1"],
    *([f"experiment={name}"] for name in choices("experiment")),
]


def recorded(typed):
    arguments = read_arguments(typed)
    with (
        initialize_config_module("fdc_tracking.conf", version_base="1.3"),
        environment(arguments.secrets),
    ):
        config = read_config(compose("config", arguments.overrides)).for_the_record(Path())
    return {key: value for key, value in config.items() if key not in NO_BEARING_ON_RESULTS}


@pytest.mark.parametrize("typed", TYPED, ids=" ".join)
def test_the_command_composes_into_the_config_that_was_recorded(typed):
    config = recorded(typed)
    command = command_for(from_yaml(as_yaml(config)))
    assert command == command_for(config)
    assert recorded(shlex.split(command)[1:]) == config


def test_it_names_only_what_is_not_the_default():
    typed = ["dataset=wine", "estimator=svc", "estimator.C=10", "sweep=dropping", "goal=0.9"]
    assert command_for(recorded([*typed, "n_jobs=1"])) == " ".join(["fdc", *typed])


def test_it_keeps_the_reference_to_a_secret_and_never_the_secret(monkeypatch):
    monkeypatch.setenv("KEY", "hunter2hunter2")
    typed = ["estimator=lda", "estimator.api_key=${oc.env:KEY}", "estimator.password=sesame-street"]
    command = command_for(from_yaml(as_yaml(recorded(typed))))
    assert "estimator.api_key=${oc.env:KEY}" in command
    assert ("hunter2" in command, "sesame" in command) == (False, False)
