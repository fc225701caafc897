from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from fdc_tracking.errors import ConfigError
from tests.data.writers import save_mat

CUBE = np.random.default_rng(0).poisson(20, (6, 3, 2))
X = CUBE[:, :, 0]
Y = np.array([1, 2, 1, 2, 1, 2])
WORDS = ["car", "face"] * 3


@pytest.fixture(params=["npz", "mat", "v73.mat"])
def save(request, tmp_path):
    def save(**variables):
        path = tmp_path / f"trials.{request.param}"
        if request.param == "npz":
            np.savez_compressed(path, **variables)
        elif request.param == "mat":
            savemat(path, variables, do_compression=True)
        else:
            cells = {key: np.array(value, dtype=object) for key, value in variables.items()}
            save_mat(
                path,
                {
                    k: cells[k] if isinstance(v, list) else np.asarray(v)
                    for k, v in variables.items()
                },
            )
        return path

    return save


def test_variables_are_named_as_columns_are(load, save):
    path = save(X=X, other=X + 1, label=WORDS, day=Y + 4, rate=1000)
    data = load(path, features=("X",), groups="day")
    assert_array_equal(data.X, X)
    assert data.y.tolist() == WORDS
    assert_array_equal(data.groups, Y + 4, strict=True)
    assert data.units is None


def test_trials_by_units_by_bins_become_columns_grouped_by_unit(load, save):
    data = load(save(spikes=CUBE, label=Y))
    units = np.array(data.units)
    assert len(set(data.units)) == 3
    for index, unit in enumerate(dict.fromkeys(data.units)):
        assert_array_equal(data.X.loc[:, units == unit], CUBE[:, index, :])


def test_the_one_matrix_is_the_default_and_two_need_a_choice(load, refusal, save):
    data = load(save(X=X, label=Y, choice=Y))
    assert_array_equal(data.X, X)
    assert "left out 'choice'" in data.notes[0]
    path = save(X=X, label=Y, one_hot=np.eye(2)[Y - 1])
    assert "Choose with dataset.features" in refusal(path)
    assert_array_equal(load(path, exclude=("one_hot",)).X, X)


def test_a_matrix_with_trials_as_columns_is_transposed(load, save):
    data = load(save(X=X.T, label=Y))
    assert_array_equal(data.X, X)
    assert "Transposed 'X'" in data.notes[0]


def test_a_matrix_can_be_the_target(load, save):
    velocity = np.column_stack([Y / 4, -Y / 8])
    assert_array_equal(load(save(X=X, v=velocity), "v", classes=False).y, velocity)


def test_arrays_that_do_not_fit_are_refused(refusal, save):
    assert "'X' is 5 × 3, but there are 6 trials" in refusal(save(X=X[:5], label=Y))
    assert "'X' is 2 × 3 × 5, but there are 6" in refusal(save(X=CUBE[:5].T, label=Y))
    assert "trials × units × bins" in refusal(save(X=np.ones((6, 2, 2, 2)), label=Y), features="X")
    assert "no variable 'label'. Did you mean 'labels'" in refusal(save(X=X, labels=Y))


def test_single_columns_and_units_can_be_named(load, tmp_path):
    np.savez(tmp_path / "a.npz", data=np.column_stack([X, Y]))
    data = load(tmp_path / "a.npz", "data_3", exclude=("data_0",))
    assert_array_equal(data.X, X[:, 1:])
    assert_array_equal(data.y, Y)
    np.savez(tmp_path / "a.npz", s=CUBE, label=Y)
    assert load(tmp_path / "a.npz", exclude=("s_1",)).units == ("s_0", "s_0", "s_2", "s_2")


class Trap:
    """Unpickling this makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_pickles_are_never_loaded(load, refusal, tmp_path):
    np.savez(tmp_path / "a.npz", X=X, label=Y, trap=np.array([Trap(tmp_path / "sprung")] * 6))
    assert_array_equal(load(tmp_path / "a.npz").X, X)
    assert "pickled" in refusal(tmp_path / "a.npz", "trap")
    assert not (tmp_path / "sprung").exists()


def test_matlab_structs_cells_and_sparse_matrices(load, tmp_path):
    session = {"counts": sparse.csc_array(X * 1.0), "label": np.array(WORDS, dtype=object)}
    savemat(tmp_path / "a.mat", {"session": session})
    data = load(tmp_path / "a.mat", "session.label")
    assert_array_equal(data.X, X)
    assert data.y.tolist() == WORDS
    assert data.X.columns[0] == "session.counts_1"


def test_an_empty_matlab_cell_is_a_missing_value(load, tmp_path):
    savemat(tmp_path / "a.mat", {"X": X, "label": np.array(["", *WORDS[1:]], dtype=object)})
    assert load(tmp_path / "a.mat").y.tolist() == WORDS[1:]


@pytest.mark.parametrize("order", [*permutations(range(3))], ids=str)
def test_axes_may_come_in_any_order(load, save, order):
    axes = [("trials", "units", "bins")[axis] for axis in order]
    path = save(X=CUBE.transpose(order), label=Y)
    stated, found = load(path, axes=axes), load(path)
    assert_array_equal(stated.X, CUBE.reshape(6, -1))
    assert len(set(stated.units)) == 3
    assert f"as {' × '.join(axes)}." in stated.notes[0]
    assert_array_equal(load(path, (), axes=axes, exclude="label").X, stated.X)
    # Unless it is told, it takes the units to come before the bins.
    taken = CUBE if axes.index("units") < axes.index("bins") else CUBE.swapaxes(1, 2)
    assert_array_equal(found.X, taken.reshape(6, -1))
    assert "dataset.axes" in found.notes[0]


def test_two_axes_as_long_as_the_target_need_a_choice(load, refusal, save):
    cube = np.random.default_rng(1).poisson(20, (6, 2, 6))
    path = save(X=cube, label=Y)
    assert "dataset.axes=[trials,units,bins]" in refusal(path)
    data = load(path, axes=["units", "bins", "trials"])
    assert_array_equal(data.X, cube.transpose(2, 0, 1).reshape(6, -1))


def test_a_square_matrix_is_transposed_when_asked(load, save):
    square = np.random.default_rng(1).poisson(20, (6, 6))
    path = save(X=square, label=Y)
    assert_array_equal(load(path).X, square)
    assert "dataset.transpose=true" in load(path).notes[0]
    assert_array_equal(load(path, transpose=True).X, square.T)
    assert_array_equal(load(path, axes=["units", "trials"]).X, square.T)


def test_axes_that_do_not_fit_are_refused(load, refusal, save):
    path = save(X=CUBE, label=Y)
    assert "Check dataset.axes" in refusal(path, axes=["units", "bins", "trials"])
    assert "an array with 2 axes" in refusal(path, axes=["units", "trials"])
    with pytest.raises(ConfigError, match="give trials, units and any bins"):
        load(path, axes=["units", "units", "trials"])
