"""Recordings, chosen trials and several files, from the command line."""

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from tests.data.recorders import ONSETS, counted_in, session, with_trials, written

PLAIN = ("dataset=file", "estimator=gaussian_nb", "sweep=none")
ODD = "Dose [mg.kg] é"


def day(number):
    rng, label = np.random.default_rng(number), np.tile([0, 1], 30)
    counts = pd.DataFrame(rng.poisson(5 + label[:, None], size=(60, 3)), columns=list("abc"))
    return counts.assign(label=label, **{ODD: np.repeat(["007", "7", "a b"], 20)})


def score(run):
    return run.data.metrics["best_score"]


def test_names_stay_text_and_the_recorded_config_runs_from_elsewhere(
    finished, records, folder, monkeypatch
):
    (launch := folder / "mouse [1]").mkdir()
    for number in (1, 2, 3):
        day(number).to_csv(launch / f"day {number}.csv", index=False)
    monkeypatch.chdir(launch)
    first = finished(
        *PLAIN,
        "dataset.path=[day [12].csv,day 3.csv]",
        "dataset.target=label",
        "dataset.combine=rows",
        f"dataset.where.{ODD}=[007,a b]",
        f"tracking.uri={records.uri}",
    )
    rows = pd.concat(map(day, (1, 2, 3))).query(f"`{ODD}` != '7'")
    expected = cross_val_score(GaussianNB(), rows[list("abc")], rows["label"]).mean()
    assert score(first) == pytest.approx(expected)

    monkeypatch.chdir(folder)
    config = records.client.download_artifacts(first.info.run_id, "config.yaml", str(folder))
    recorded = yaml.safe_load((folder / "config.yaml").read_text(encoding="utf-8"))
    assert recorded["dataset"]["where"] == {ODD: ["007", "a b"]}
    assert score(finished("--config-path", config)) == pytest.approx(expected)


def test_a_second_nwb_file_is_a_holdout(finished, folder):
    pytest.importorskip("pynwb", reason="needs the extra nwb")
    others = [np.sort(np.random.default_rng(unit + 5).uniform(0, 40, 800)) for unit in range(3)]
    written(with_trials(session(area=list("aab"))), folder / "one.nwb")
    written(with_trials(session(others, area=list("aab"))), folder / "two.nwb")
    keys = ["path=one.nwb", "target=side", "window=[0,1]", "bin=0.5", "where.area=a"]
    run = finished(*PLAIN, *(f"dataset.{key}" for key in keys), "holdout.path=two.nwb")

    def counts(**spikes):
        return np.hstack([counted_in(ONSETS + start, 0.5, **spikes)[:, :2] for start in (0, 0.5)])

    expected = GaussianNB().fit(counts(), [0, 1] * 6).score(counts(spikes=others), [0, 1] * 6)
    assert run.data.metrics["holdout_score"] == pytest.approx(expected)


def test_the_human_units_score_as_with_plain_counting(finished, real_data):
    pytest.importorskip("pynwb", reason="needs the extra nwb")
    path = real_data("sub-4_ses-4_ecephys+image.nwb")
    keys = [f"path={path}", "target=stimCategory", "align=boundary1_time", "window=[0.2,0.5]"]
    run = finished("dataset=file", "sweep=none", *(f"dataset.{key}" for key in keys))
    assert score(run) == pytest.approx(0.455556, abs=1e-6)
