"""Figures that plain numpy and scikit-learn give for the public recordings."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fdc_tracking.data import load_dataset

DEFAULT = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis("lsqr", "auto"))


@pytest.mark.parametrize(("area", "error"), [("adn", 13.60), ("ca1", 77.09)])
def test_head_direction(real_data, area, error):
    pytest.importorskip("pynwb", reason="needs the extra nwb")
    data = load_dataset(
        real_data("A2929-200711.nwb"), target="ry", bin=0.2, where={"location": area}
    )
    parts = cross_val_predict(Ridge(), data.X, np.c_[np.sin(data.y), np.cos(data.y)], cv=KFold())
    misses = np.angle(np.exp(1j * (np.arctan2(*parts.T) - data.y)), deg=True)
    assert np.abs(misses).mean() == pytest.approx(error, abs=0.005)


def test_eeg_over_time(real_data):
    pytest.importorskip("mne", reason="needs the extra mne")
    data = load_dataset(real_data("subject04-epo.fif"), target="event", window=[0.34, 0.44])
    scores = {
        time: cross_val_score(
            DEFAULT, data.X.loc[:, data.times == time], data.y, scoring="roc_auc"
        ).mean()
        for time in set(data.times)
    }
    assert (max(scores, key=scores.get), scores[0.38]) == (0.38, pytest.approx(0.675, abs=5e-4))


def test_reaches_with_history(real_data):
    keys = {"target": ["vel_x", "vel_y"], "features": "u*", "groups": "trial"}
    data = load_dataset(real_data("reach.csv"), lags=2, **keys)
    scores = cross_val_score(Ridge(100), data.X, data.y, groups=data.groups, cv=GroupKFold())
    assert (len(data.y), scores.mean()) == (1322, pytest.approx(0.688484, abs=1e-6))


def test_sessions_one_by_one(real_data):
    keys = {"target": "object", "units": "(.*)__t(.*)", "window": [100, 250], "bin": 150}
    days = [load_dataset(file, **keys) for file in real_data("zd_sessions").iterdir()]
    scores = [cross_val_score(LinearDiscriminantAnalysis(), d.X.to_numpy(), d.y) for d in days]
    assert np.mean(scores) == pytest.approx(0.287438, abs=1e-6)


EMG = {"target": "gesture", "exclude": "cycle", "rate": 200, "bin": 0.5}
EEG = {"target": "event", "where": {"event": ["T1", "T2"]}, "window": [0.5, 3.5]}


@pytest.mark.parametrize(
    ("path", "keys", "across", "size", "accuracy"),
    [
        ("myo/*.csv.gz", EMG | {"combine": "rows"}, "file", (1566, 8), 0.726520),
        ("myo/Female1.csv.gz", EMG | {"conditions": "cycle"}, "cycle", (261, 8), 0.953846),
        (
            "motor_imagery/*.edf",
            EEG | {"bands": [[8, 13], [13, 30]], "combine": "rows"},
            "file",
            (45, 64),
            0.822222,
        ),
        ("zebrafish.nwb", {"target": "spot", "window": [0.5, 3.5]}, None, (45, 143), 0.911111),
    ],
)
def test_raw_signals(real_data, path, keys, across, size, accuracy):
    pytest.importorskip({"edf": "mne", "nwb": "pynwb"}.get(path[-3:], "numpy"))
    top, _, rest = path.partition("/")
    data = load_dataset(real_data(top) / rest, **keys)
    folds = {"cv": LeaveOneGroupOut(), "groups": data.conditions[across]} if across else {}
    assert (len(data.y), len(set(data.units))) == size
    assert cross_val_score(DEFAULT, data.X, data.y, **folds).mean() == pytest.approx(
        accuracy, abs=1e-6
    )


def test_sniffing_from_a_phy_folder(real_data):
    social, kinds = real_data("social"), ["facial sniffing", "anogenital sniffing"]
    trials = {"events": social / "behavior.csv", "align": "Start (s)", "window": [0, 0.5]}
    where = {"Subject": "subject", "Behavior": kinds}
    data = load_dataset(social / "phy", rate=20000, target="Behavior", where=where, **trials)
    assert (data.X.shape, data.X.to_numpy().sum()) == ((102, 27), 4958)
    assert cross_val_score(DEFAULT, data.X, data.y).mean() == pytest.approx(0.639048, abs=1e-6)
