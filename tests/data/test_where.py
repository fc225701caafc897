import numpy as np
import pytest

from fdc_tracking.data import load_dataset
from fdc_tracking.data.load import values_of
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.errors import DataError

TEXT = """n,label,dose,code,area
5,a,1,007,V10
3,b,1.0,7,V2
8,a,10,007,V2
1,b,2.5,1.10,
9,a,2.5,1.1,V10
"""


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"dose": 1}, [5, 3]),
        ({"dose": ["2.50", 10.0]}, [8, 1, 9]),
        ({"code": "007"}, [5, 8]),
        ({"code": "1.10"}, [1]),
        ({"AREA": "v2", "label": "a"}, [8]),
    ],
)
def test_rows_with_the_values_are_kept_and_the_column_is_no_feature(load, where, kept):
    data = load(TEXT, where=where, features="*")
    assert data.X["n"].tolist() == kept
    assert not where.keys() & set(data.X)


def test_each_value_keeps_its_own_rows(load):
    settings = FileSettings(name="file", path=str(load(TEXT).path), target="label")
    assert values_of(settings, "dose") == ["1", "2.5", "10"]
    assert values_of(settings, "area") == ["V2", "V10"]
    sizes = [len(load(TEXT, where={"code": value}).y) for value in values_of(settings, "code")]
    assert sizes == [1, 1, 2, 1]
    assert values_of(settings.model_copy(update={"where": {"label": ("b",)}}), "area") == ["V2"]
    with pytest.raises(DataError, match="Choose from 'n', 'label'"):
        values_of(settings, "rig")


def test_what_matches_nothing_is_refused(refusal):
    assert "is 'V2', 'V10'" in refusal(TEXT, where={"area": ["V2", "V3"]})
    assert "together" in refusal(TEXT, where={"area": "V10", "label": "b"})


def test_a_bundled_set_takes_where():
    assert np.bincount(load_dataset("iris", where={"target": [0, 2]}).y).tolist() == [50, 0, 50]


def test_a_condition_is_no_feature_unless_named(load):
    data = load(TEXT, conditions=["Dose", "area"], groups="area", exclude="code")
    assert data.conditions.to_dict("list") == {
        "Dose": ["1", "1.0", "10", "2.5"],
        "area": ["V10", "V2", "V2", "V10"],
    }
    assert (list(data.X), data.notes[0]) == (["n"], "Left out 1 row without 'area'.")
    assert list(load(TEXT, conditions="dose", features=["n", "dose"]).X) == ["n", "dose"]


def test_a_range_holds_its_start_and_not_its_end_or_a_code(load, refusal):
    assert load(TEXT, where={"dose": {"min": 2.5}}).X["n"].tolist() == [8, 1, 9]
    data = load(TEXT, where={"dose": "{min:1, max:10}"}, missing=1)
    assert (data.y.tolist(), data.kept) == (["b", "a"], ("dose is at least 1 and under 10",))
    assert "from 1 to 10" in refusal(TEXT, where={"dose": {"max": 1}})
