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
