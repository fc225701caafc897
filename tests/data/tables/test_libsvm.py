import bz2

import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

from tests.data.writers import CODE, SCORE, X, score

ROWS = "# made by hand\n+1 1:0.5 3:1.25\n\n-1 2:4 # a note\n1 3:-2e-1\n-1\n"


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("name", ["a.libsvm", "a.txt", "a.scale", "a.t", "a9a"])
def test_it_is_known_under_any_name_and_has_its_own_target(load, tmp_path, name, zero_based):
    dump_svmlight_file(X, CODE, str(tmp_path / name), zero_based=zero_based, comment="trials")
    data = load(tmp_path / name, None)
    assert (score(data), data.target_names) == (SCORE, ("label",))
    assert data.X.columns[0] == f"feature_{0 if zero_based else 1}"


def test_what_a_row_omits_is_zero(load):
    data = load(bz2.compress(ROWS.encode()), name="a.svm.bz2")
    assert_array_equal(data.X, [[0.5, 0, 1.25], [0, 4, 0], [0, 0, -0.2], [0, 0, 0]])
    assert data.y.tolist() == [1, -1, 1, -1]


def test_the_target_can_be_excluded(load):
    assert load(ROWS, None, name="a.svm", exclude="label").y is None


def test_query_ids_can_be_the_groups_and_are_never_a_feature(load):
    rows = "1 qid:7 1:0.5\n2 qid:7 1:1.5\n1 qid:3 1:0.25\n"
    assert list(load(rows, name="a.dat").X) == ["feature_1"]
    assert load(rows, name="a.dat", groups="qid").groups.tolist() == [7, 7, 3]


@pytest.mark.parametrize("row", ["1 2:", "1 3:1 2:1", "1,2 1:1", "1 2 3", "1 -4:1"])
def test_a_bad_row_is_refused_with_its_number(refusal, row):
    assert "row 7 is not libsvm" in refusal(f"{ROWS}{row}\n1 1:1\n", name="a.svm")


def test_an_unknown_format_is_refused_with_the_nearest(refusal):
    assert "Did you mean 'libsvm'" in refusal(ROWS, format="libsvn")
