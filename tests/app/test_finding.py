"""What makes a result easy to find: its params, its name, its view and ``fdc ui``."""

import socket

import pytest

from fdc_tracking.app.config.record import LONGEST_NAME, choice_params, parent_name
from fdc_tracking.app.hydra.multirun import job_name
from fdc_tracking.data.settings import as_key
from fdc_tracking.wording import with_short_numbers


@pytest.mark.parametrize(
    ("group", "section", "picked", "choice"),
    [
        ("dataset", {"name": "wine"}, "wine", "wine"),
        ("dataset", {"name": "file", "path": "/lab/trials.csv"}, "file", "trials.csv"),
        ("dataset", {"name": "file", "path": "/lab/day1/*.nwb"}, "file", "day1/*.nwb"),
        ("dataset", {"name": "file", "path": ["x/a.csv", "b.csv"]}, None, "a.csv, b.csv"),
        ("dataset", {"name": "file", "path": "*", "where": {"file": "a.csv"}}, None, "a.csv"),
        ("dataset", {"name": "file", "path": "a.csv"}, "ours", "ours"),
        ("estimator", {"_target_": "sklearn.svm.SVC"}, "lda", "svc"),
        ("estimator", {"_target_": "auto"}, "auto", "auto"),
        ("estimator", {"_target_": "mine.Net"}, "auto", "Net"),
        ("cv", {"name": "auto", "_target_": "mine.Blocks"}, "auto", "Blocks"),
        ("experiment", None, "iris_knn", "iris_knn"),
    ],
)
def test_a_choice_is_named_as_users_know_it(group, section, picked, choice):
    assert choice_params({group: section}, {group: picked}) == {group: choice}


def test_a_name_says_its_data_once_however_long_it_is():
    assert parent_name("multirun", ["iris", "iris"], "cv=a,b") == "multirun on iris: cv=a,b"
    swept = "dataset=iris,wine"
    assert parent_name("multirun", ["wine", "iris"], swept) == f"multirun {swept}"
    long = parent_name("multirun", ["iris"], "seed=" + "1," * 500)
    assert (len(long), long[:16]) == (LONGEST_NAME, "multirun on iris")


def test_a_job_is_named_after_an_odd_column_as_it_is_spelled():
    key = f"dataset.where.{as_key('brain area')}"
    assert job_name([f"{key}=V1"], [key]) == "brain area=V1"


def test_a_drawn_number_is_rounded_in_a_name_and_a_typed_one_is_not():
    overrides = ["estimator.C=0.032286212596520945", "estimator.tol=0.123456"]
    assert job_name(overrides, ["estimator.C", "estimator.tol"]) == "C=0.03229 tol=0.123456"


def test_numbers_are_rounded_in_a_list_and_no_further_than_keeps_names_apart():
    assert job_name(["dataset.window=[0.1,0.30000000000000004]"], ["dataset.window"]) == (
        "window=[0.1, 0.3]"
    )
    doses = ["dose=0.30000000000000004", "dose=0.3000123456789", "dose=123456.123456789"]
    assert with_short_numbers(doses) == ["dose=0.3", "dose=0.30001", "dose=123456"]


def test_ui_without_a_store_makes_none(fdc, folder):
    assert "there is no store" in fdc("ui", "tracking.uri=other.db").error
    assert not (folder / "other.db").exists()


def test_ui_refuses_a_port_that_is_taken_or_is_none(fdc):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} cannot be used" in fdc("ui", f"port={port}").error
    for words in (["--port"], ["port=70000"], ["--port=x"]):
        assert "Give a number" in fdc("ui", *words).error
