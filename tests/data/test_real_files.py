"""Public files as they are, against reference scores from plain scikit-learn."""

from collections import Counter

import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

AIR = {"features": ("PT08*", "T", "RH", "AH"), "missing": (-200,)}
REACH = {"features": ("u*",), "groups": "trial"}
PENGUINS = {"features": ("Culmen*", "Flipper*", "Body*")}
ENGINES = {"features": [f"column_{number}" for number in range(3, 27)], "groups": "column_1"}
SHRUNK_LDA = LDA(solver="lsqr", shrinkage=0.5)


@pytest.mark.parametrize(
    ("name", "target", "settings", "model", "shape", "score"),
    [
        ("zd_it_objects.csv", "object", {}, LDA(), (399, 132), 0.849241),
        ("zd_it_objects_4bins.csv", "object", {}, SHRUNK_LDA, (399, 528), 0.864494),
        ("reach.csv", ("vel_x", "vel_y"), REACH, Ridge(100), (1640, 174), 0.572620),
        ("pm10_germany.csv", "DETH026", {}, Ridge(), (1822, 34), 0.829632),
        ("AirQualityUCI.csv", "NO2(GT)", AIR, Ridge(), (7715, 8), 0.458339),
        ("AirQualityUCI.xlsx", "NO2(GT)", AIR, Ridge(), (7715, 8), 0.458886),
        ("penguins_raw.csv", "Species", PENGUINS, LDA(), (344, 4), 0.982523),
        ("train_FD001.txt", "column_2", ENGINES, Ridge(), (18380, 24), 0.526381),
        ("train_FD001.txt", "column_2", {"groups": "column_1"}, Ridge(), (18380, 24), 0.526381),
        ("eeg_eye_state.arff", "eyeDetection", {}, LDA(), (14980, 14), 0.436382),
        ("occupancy/datatraining.txt", "Occupancy", {}, LDA(), (8143, 5), 0.958129),
    ],
)
def test_reference_scores(load, real_data, name, target, settings, model, shape, score):
    data = load(real_data(name), target, classes=isinstance(model, LDA), **settings)
    cv = 5 if data.groups is None else GroupKFold(5)
    pipeline = make_pipeline(SimpleImputer(), model)
    scores = cross_val_score(pipeline, data.X, data.y, groups=data.groups, cv=cv)
    assert data.X.shape == shape
    assert scores.mean() == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize("target", ["NO2(GT)", ()])
def test_air_quality_stops_at_its_undeclared_code(refusal, real_data, target):
    message = refusal(real_data("AirQualityUCI.csv"), target, features=("PT08.S1*",), classes=False)
    assert "dataset.missing=[-200]" in message


def test_bins_of_a_neuron_are_one_unit(load, real_data):
    data = load(real_data("zd_it_objects_4bins.csv"), "object", units="(.*)__t")
    assert list(Counter(data.units).values()) == [4] * 132


def test_penguins_lose_the_counter_that_restarts_with_each_species(load, real_data):
    data = load(real_data("penguins_raw.csv"), "Species")
    assert data.X.shape == (344, 6)
    assert "Left out row counters: 'Sample Number'." in data.notes


@pytest.mark.parametrize(
    ("name", "target", "shape"),
    [
        ("gasoline.csv", "octane", (60, 401)),
        ("parkinsons_updrs.data", "total_UPDRS", (5875, 21)),
        ("occupancy/datatest.txt", "Occupancy", (2665, 5)),
    ],
)
def test_spectra_and_drifting_sensors_are_all_kept(load, real_data, name, target, shape):
    assert load(real_data(name), target, classes=False).X.shape == shape


def test_electrodes_keep_their_names(load, real_data):
    assert list(load(real_data("eeg_eye_state.arff"), "eyeDetection").X)[:2] == ["AF3", "F7"]


@pytest.mark.parametrize("version", ["v7", "v73"])
def test_tables_as_matlab_wrote_them(load, real_data, version):
    path = real_data(f"matlab/test_tables_{version}.mat")
    numeric = load(path, "table_numeric.Var2", classes=False)
    assert numeric.X.to_dict("list") == {"table_numeric.Var1": [1.1, 2.2, 3.3]}
    assert numeric.y.tolist() == [4.4, 5.5, 6.6]
    assert load(path, "Duration", features="X", classes=False).y[0] == 30
    assert load(path, "cat_unordered", features="table_var_names").y.tolist() == [
        "cold",
        "hot",
        "warm",
    ]
    assert load(path, "table_strings.Var1", features="Y").y[0] == "apple"


def test_strings_and_times_as_matlab_wrote_them(load, refusal, real_data):
    words = load(real_data("matlab/test_string_v7.mat"), (), features="string_array")
    assert words.X.iloc[0].tolist() == ["Apple", "Banana", "Cherry"]
    times = real_data("matlab/test_time_v7.mat")
    assert load(times, (), features="dur_array").X.to_numpy().tolist() == [
        [10, 20, 30],
        [40, 50, 60],
    ]
    assert load(times, (), features="dt_vector").X.iloc[0, 0].startswith("2025-04-01")
    assert "a single value" in refusal(times, "dt_basic")
