import gzip

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

import fdc_tracking

DAYS = ["dataset=file", "dataset.path=days/*.csv", "dataset.target=object"]
QUICK = [*DAYS, "estimator=gaussian_nb", "sweep=none"]


@pytest.fixture
def days(folder):
    """Each file's table. Their neurons share names and nothing else."""
    rng, tables = np.random.default_rng(0), {}
    (folder / "days").mkdir()
    for name, width in (("day2", 2), ("day10", 3)):
        classes = np.tile(["car", "face"], 30)
        table = pd.DataFrame(rng.normal(size=(60, width)) + (classes == "car")[:, None])
        table = table.add_prefix("n").assign(object=classes, side=np.repeat([7, 8], 30))
        table.to_csv(folder / "days" / f"{name}.csv", index=False)
        tables[name] = table
    return tables


def plain(table):
    return cross_val_score(GaussianNB(), table.filter(regex="^n"), table["object"]).mean()


def test_each_file_is_a_child_and_the_parent_holds_their_mean(days, fdc, finished, records):
    parent = finished(*QUICK, "dataset.exclude=side", "by=file")
    children = records.children(parent)
    scores = {name: run.data.metrics["best_score"] for name, run in children.items()}
    assert scores == pytest.approx({name: plain(table) for name, table in days.items()})
    assert parent.data.metrics["mean_score"] == pytest.approx(np.mean(list(scores.values())))
    assert parent.info.run_name == "gaussian_nb-days-cv by file"
    assert pd.read_csv(records.file(parent, "members.csv"))["run"].tolist() == ["day2", "day10"]
    assert {"curve.png", "config.yaml"} <= records.artifacts(parent)

    again = finished("--config-path", records.file(children["day10"], "config.yaml"))
    assert again.data.metrics["best_score"] == scores["day10"]
    resumed = fdc(*QUICK, "dataset.exclude=side", "by=file", "resume=true")
    assert resumed.err.count("is already finished") == 2
    assert "The mean of 2 files" in resumed.out


def test_a_column_of_trials_is_split_and_is_no_feature(days, records):
    dataset = {"path": "days/day2.csv", "target": "object"}
    result = fdc_tracking.run(
        {"dataset": dataset, "estimator": "gaussian_nb", "sweep": "none", "by": "side"}
    )
    members = result.pool.members.set_index("run")["score"].to_dict()
    sides = days["day2"].groupby("side")
    assert members == pytest.approx({f"side={side}": plain(table) for side, table in sides})
    assert len(records.children(records.client.get_run(result.run_id))) == 2


def test_a_file_that_fails_is_named_and_the_others_are_pooled(days, folder, fdc, records):
    days["day2"].head(4).to_csv(folder / "days" / "day1.csv", index=False)
    outcome = fdc(*QUICK, "by=file")
    assert outcome.code == 1
    assert outcome.err.endswith("error: 1 of 3 jobs failed: day1.\n")
    assert "The mean of 2 files" in outcome.out
    assert records.statuses() == ["FAILED", "FAILED", "FINISHED", "FINISHED"]


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (["by=file", "dataset.target=objct"], "no column 'objct'"),
        (["by=sid", "dataset.path=days/day2.csv"], "'side'"),
        (["by=file", "dataset.where.sid=7"], "'side'"),
        (["by=file", "dataset.where.side=70"], "'70'"),
        ([], "by=file"),
    ],
)
def test_a_slip_is_told_once_and_makes_no_run(days, fdc, records, slip, message):
    assert message in fdc(*QUICK, *slip).error
    assert records.runs() == []


@pytest.mark.stress
def test_a_multirun_compares_the_means(days, finished, records):
    parent = finished("-m", *DAYS, "sweep=none", "by=file", "estimator=gaussian_nb,lda")
    ranking = pd.read_csv(records.file(parent, "ranking.csv")).set_index("run")
    for name, pooled in records.children(parent).items():
        assert len(records.children(pooled)) == 2
        assert ranking.loc[name, "best_score"] == pytest.approx(pooled.data.metrics["mean_score"])


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("day3.csv", lambda text: text),
        ("day3.csv", lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")),
        ("day3.csv.gz", gzip.compress),
    ],
    ids=["as it is", "by a spreadsheet", "packed"],
)
def test_a_copy_is_refused_unless_it_is_left_out(days, folder, fdc, records, name, saved):
    (folder / "days" / name).write_bytes(saved((folder / "days/day2.csv").read_bytes()))
    command = [*QUICK, "dataset.path=days/*", "by=file"]
    assert f"{name} is a copy of day2.csv" in fdc(*command).error
    assert records.runs() == []
    if name.endswith(".gz"):
        assert "The mean of 2 files" in fdc(*command, "dataset.where.file=[day3,day10]").out


def test_a_copy_in_another_format_gives_no_mean(days, folder, fdc, records):
    pd.read_csv(folder / "days/day2.csv").round(3).to_csv(folder / "days/day2.csv", index=False)
    pd.read_csv(folder / "days/day2.csv").to_excel(folder / "days/day3.xlsx", index=False)
    assert "day3 has the same data as day2" in fdc(*QUICK, "dataset.path=days/*", "by=file").error
    assert "mean_score" not in records.runs()[0].data.metrics


@pytest.mark.parametrize("text", ["", "n0,object\n1,car\n2,face\n"], ids=["empty", "no column"])
@pytest.mark.stress
def test_a_bad_file_fails_alone_under_where(days, folder, fdc, records, text):
    (folder / "days/day1.csv").write_text(text)
    days["day2"].assign(side=9).to_csv(folder / "days/day5.csv", index=False)
    days["day2"].assign(side=6).to_csv(folder / "days/day6.csv", index=False)
    outcome = fdc(*QUICK, "by=file", "dataset.where.side=[7,9]")
    assert outcome.err.endswith("error: 1 of 4 jobs failed: day1.\n")
    children = records.children(records.runs()[0])
    assert "day1.csv" in children.pop("day1").data.tags["fdc.error"]
    expected = {name: plain(table[table["side"] == 7]) for name, table in days.items()}
    scores = {name: run.data.metrics["best_score"] for name, run in children.items()}
    assert scores == pytest.approx(expected | {"day5": plain(days["day2"])})
