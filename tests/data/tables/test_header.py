import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.data.writers import CODE, FEATURES, SCORE, X, score, trials

BODY = trials(("car", "face", "kiwi")).to_csv(index=False, header=False)
PARTS = ["nose_x", "nose_y", "tail_x", "tail_y"]
HEADERS = {
    "repeated": ("nose,nose,tail,tail,label\nx,y,x,y,\n", PARTS),
    "label below": ("nose,nose,tail,tail,\nx,y,x,y,label\n", PARTS),
    "label twice": ("nose,nose,tail,tail,label\nx,y,x,y,label\n", PARTS),
    "label under a group": ("nose,nose,tail,tail,trial\nx,y,x,y,label\n", PARTS),
    "merged": ("nose,,tail,,label\nx,y,x,y,\n", PARTS),
    "merged, label below": ("nose,,tail,,\nx,y,x,y,label\n", PARTS),
    "under a title": ("Session 4,monkey B\nnose,nose,tail,tail,label\nx,y,x,y,\n", PARTS),
    "above units": ("nose,nose,tail,tail,label\nx,y,x,y,\nmm,mm,px,px,\n", PARTS),
    "saved again": ("nose,nose,tail,tail,label\nx,y,x,y,Unnamed: 4_level_1\n", PARTS),
    "one scorer": ("net,net,net,net,\nnose,nose,tail,tail,\nx,y,x,y,label\n", PARTS),
    "one scorer, label above": ("net,net,net,net,label\nnose,nose,tail,tail,\nx,y,x,y,\n", PARTS),
    "three rows": (
        "m1,m1,m2,m2,label\nnose,nose,nose,nose,\nx,y,x,y,\n",
        ["m1_nose_x", "m1_nose_y", "m2_nose_x", "m2_nose_y"],
    ),
    "three merged rows": (
        "m1,,m2,,\nnose,,nose,,\nx,y,x,y,label\n",
        ["m1_nose_x", "m1_nose_y", "m2_nose_x", "m2_nose_y"],
    ),
    "time bins": ("a,a,b,b,label\n100,200,100,200,\n", ["a_100", "a_200", "b_100", "b_200"]),
    "numbered units": ("1,1,2,2,\nx,y,x,y,label\n", ["1_x", "1_y", "2_x", "2_y"]),
    "one pair": ("nose,,speed,size,label\nx,y,,,\n", ["nose_x", "nose_y", "speed", "size"]),
    "distinct as it is": ("Neural,Neural,Eye,Eye,\na,b,c,d,label\n", ["a", "b", "c", "d"]),
}


@pytest.mark.parametrize("target", ["label", None])
@pytest.mark.parametrize("form", HEADERS)
def test_the_rows_of_a_header_are_joined(load, form, target):
    header, names = HEADERS[form]
    data = load(header + BODY, target)
    assert list(data.X) == names
    assert_allclose(data.X, X, rtol=1e-15)


def test_a_joined_name_can_be_the_target(load):
    data = load(HEADERS["merged"][0] + BODY, "tail_y", classes=False)
    assert_allclose(data.y, X[:, 3], rtol=1e-15)
    assert data.notes[0] == "Joined rows 1 to 2 into one header."


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_deeplabcuts_layout_as_pandas_saves_it(load, tmp_path, name):
    levels = [["net"], ["nose", "tail"], ["x", "y"]]
    columns = pd.MultiIndex.from_product(levels, names=["scorer", "bodyparts", "coords"])
    frame = pd.DataFrame(X, columns=columns)
    frame["label", "", ""] = CODE
    (frame.to_csv if name == "a.csv" else frame.to_excel)(tmp_path / name)
    data = load(tmp_path / name)
    assert list(data.X) == PARTS
    assert_allclose(data.X, X, rtol=1e-15)
    np.testing.assert_array_equal(data.y, CODE)


def test_a_row_of_data_is_not_taken_to_tell_repeated_names_apart(refusal):
    assert "both called" in refusal("a,a,b,b,label\n0,1,0,1,car\n4,2,7,1,face\n3,3,1,2,car\n")


def test_a_first_row_of_missing_values_with_a_remark_is_data(load):
    data = load("x,y,label,\nNA,NA,a,bad trial\n2.5,9,b,\n4,1,a,\n")
    assert (list(data.X), len(data.X)) == (["x", "y"], 3)


SAVERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "no header.csv": lambda frame, path: frame.to_csv(path, header=False),
    "spaces.txt": lambda frame, path: frame.to_csv(path, sep=" ", index_label="name"),
    "named.csv": lambda frame, path: frame.add_prefix("trial_").to_csv(path, index_label="unit"),
    "a.xlsx": lambda frame, path: frame.to_excel(path),
    "a.parquet": lambda frame, path: frame.astype(str).add_prefix("t").to_parquet(path),
}


@pytest.mark.parametrize("labels", [("car", "face", "kiwi"), (0, 1, 2)])
@pytest.mark.parametrize(
    "order", [[*FEATURES, "label"], ["label", *FEATURES]], ids=["last", "first"]
)
@pytest.mark.parametrize("name", SAVERS)
def test_the_refusal_offers_the_setting_that_reads_it(load, refusal, tmp_path, name, order, labels):
    SAVERS[name](trials(labels)[order].astype(object).T, tmp_path / name)
    assert "dataset.transpose=true" in refusal(tmp_path / name)
    data = load(tmp_path / name, transpose=True)
    assert (list(data.X), data.y[:3].tolist(), score(data)) == (FEATURES, list(labels), SCORE)


def test_it_is_offered_when_the_labels_come_after_many_features(refusal):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 300))).add_prefix("u")
    assert "dataset.transpose=true" in refusal(frame.assign(label=["a", "b"] * 4).T.to_csv())


def test_a_fault_is_placed_as_the_editor_shows_it(refusal):
    rows = "a,1.5,2.5,oops,0.5\nb,4,2,7,1\nlabel,x,y,x,y\n"
    assert "column 4, row 'a': 'oops'" in refusal(rows, transpose=True)
    assert "row 2 has 4 cells where 5" in refusal(rows.replace("4,2", "4"), transpose=True)


def test_transposing_a_plain_table_is_refused(refusal):
    assert "Remove dataset.transpose" in refusal(trials().to_csv(index=False), transpose=True)
