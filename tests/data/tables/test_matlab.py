import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from tests.data.writers import CODE, FEATURES, SCORE, X, save_mat, score, trials

WORDS = np.array(["car", "face", "kiwi"])[CODE]


@pytest.fixture(params=["v7", "v7.3"])
def save(request, tmp_path):
    def save(**variables):
        save_mat(tmp_path / "a.mat", variables, request.param)
        return tmp_path / "a.mat"

    return save


def test_a_table_is_read_as_a_sheet_would_be(load, save):
    days = pd.date_range("2024-01-01", periods=90)
    frame = trials(day=days, trial=np.arange(90.0)).assign(label=pd.Categorical(WORDS))
    path = save(T=frame, rate=np.array([[1000.0]]), filters=np.ones((40, 40)))
    for data in (load(path), load(path, "T.label", features="T"), load(path, features="feat*")):
        assert (list(data.X), data.y.tolist(), score(data)) == (FEATURES, [*WORDS], SCORE)
    assert "Left out dates and times: 'day'." in load(path).notes


def test_of_two_tables_the_targets_own_has_the_features(load, save):
    data = load(save(monday=trials(values=-X), tuesday=trials()), "tuesday.label")
    assert_array_equal(data.X, X)


def test_a_table_may_describe_the_rows_of_a_matrix(load, save):
    data = load(save(counts=X, info=pd.DataFrame({"label": WORDS, "choice": CODE * 1.0})))
    assert_array_equal(data.X, X)


@pytest.mark.parametrize("kind", ["string", "categorical"])
def test_strings_and_categoricals_are_labels_with_missing_values(load, save, kind):
    labels = np.array([np.nan, *WORDS[1:]], dtype=np.dtypes.StringDType(na_object=np.nan))
    labels = labels if kind == "string" else pd.Categorical([None, *WORDS[1:]])
    assert load(save(X=X, label=labels), missing=[]).y.tolist() == [*WORDS[1:]]


def test_an_array_of_structs_has_a_trial_in_each(load, tmp_path):
    structs = np.array(list(zip(X, WORDS, strict=True)), dtype=[("counts", "O"), ("label", "O")])
    savemat(tmp_path / "a.mat", {"trials": structs})
    data = load(tmp_path / "a.mat", "trials.label")
    assert_array_equal(data.X, X)
    assert data.y.tolist() == [*WORDS]


def test_cells_of_unequal_size_are_refused_only_if_asked_for(load, refusal, tmp_path):
    spikes = np.array([np.ones(2 + code) for code in CODE], dtype=object)
    savemat(tmp_path / "a.mat", {"X": X, "label": CODE, "spikes": spikes})
    assert score(load(tmp_path / "a.mat")) == SCORE
    assert "cells of unequal size" in refusal(tmp_path / "a.mat", features="spikes")
