"""What every reader of tables must do. A new format needs a line in ``writers.WRITERS``."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fdc_tracking.data.formats import FORMATS
from tests.data.writers import CODE, FEATURES, SCORE, WITH_WORDS, X, saved, score, trials

TABLES = [name for name, format in FORMATS.items() if not format.is_recording]
every_format = pytest.mark.parametrize("format", TABLES)
with_words = pytest.mark.parametrize("format", WITH_WORDS)


@pytest.fixture
def save(format, tmp_path):
    return lambda frame: saved(frame, format, tmp_path)


@every_format
def test_a_table_comes_back_whole_and_the_file_is_untouched(load, save):
    path = save(trials())
    before = path.read_bytes()
    data = load(path)
    assert list(data.X) == FEATURES
    assert_allclose(data.X, X, rtol=1e-15)
    assert_array_equal(data.y, CODE, strict=True)
    assert (data.name, data.path, data.target_names, data.notes) == (
        path.name,
        path,
        ("label",),
        (),
    )
    assert path.read_bytes() == before


@every_format
def test_the_format_can_be_named_where_the_suffix_misleads(load, save, format):
    path = save(trials())
    assert score(load(path.rename(path.with_suffix(".json")), format=format)) == SCORE


@every_format
def test_a_file_of_another_format_is_refused_by_name(refusal, format):
    assert "trials.dat" in refusal(bytes(range(256)) * 20, name="trials.dat", format=format)


@every_format
def test_a_misspelt_target_is_refused_with_the_nearest_name(refusal, save):
    assert "Did you mean 'label'" in refusal(save(trials()), "lable")


@every_format
@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_narrow_numbers_are_widened(load, save, dtype):
    values = (X * 8).round().astype(dtype)
    frame = trials(values=values, w=np.abs(values[:, 0])).astype({"label": dtype})
    data = load(save(frame), features=FEATURES, classes=False)
    assert_array_equal(data.X.to_numpy(), values.astype(float), strict=True)
    assert data.y.dtype == np.float64


@every_format
@pytest.mark.parametrize("labels", [("1.1", "1.10", "1.2"), ("01", "1", "2"), ("10", "1e1", "2")])
def test_a_class_is_the_text_that_was_written(load, save, labels):
    path = save(trials(labels))
    data = load(path)
    assert (data.y[:3].tolist(), score(data)) == (list(labels), SCORE)
    assert load(path, classes=False).y[:3].tolist() == [float(label) for label in labels]


@with_words
def test_a_group_is_the_text_that_was_written(load, save):
    sessions = np.repeat(["1.1", "1.10", "01", "1", "007"], 18)
    assert load(save(trials(session=sessions)), groups="session").groups.tolist() == [*sessions]


@with_words
def test_a_class_called_na_stops_the_run_until_it_is_settled(load, refusal, save):
    path = save(trials(("DA", "NA", "ACh")))
    assert "dataset.missing=['NA'] to leave those rows out, or dataset.missing=[]" in refusal(path)
    assert score(load(path, missing=[])) == SCORE
    assert len(load(path, missing="NA").y) == 60


@every_format
def test_a_clock_is_left_out_and_named(load, save):
    data = load(save(trials(feature_5=0.3 + 2.5 * np.arange(90))))
    assert list(data.X) == FEATURES
    assert "like a clock: 'feature_5'" in data.notes[0]


@every_format
def test_a_column_of_mostly_missing_values_is_left_out_unless_named(load, save):
    path = save(trials(feature_5=np.r_[X[:5, 0], [np.nan] * 85]))
    data = load(path)
    assert score(data) == SCORE
    assert "too many missing values: 'feature_5'" in data.notes[0]
    assert (
        "85 missing values in 450 cells" in load(path, features=[*FEATURES, "feature_5"]).notes[0]
    )


@every_format
def test_weights_are_no_feature(load, save):
    weights = np.random.default_rng(1).integers(0, 5, 90).astype(np.float32) / 4
    data = load(save(trials(feature_5=weights)), weights="feature_5")
    assert list(data.X) == FEATURES
    assert_array_equal(data.weights, weights.astype(float), strict=True)


@with_words
def test_a_group_per_row_stops_until_the_subject_is_found(load, refusal, save):
    names = [f"S{subject:02}_{take}" for subject in range(1, 11) for take in range(1, 10)]
    path = save(trials(name=names))
    assert "dataset.groups_from='(.*)_' makes 10 groups" in refusal(path, groups="name")
    groups = load(path, groups="name", groups_from="(.*)_").groups
    assert groups.tolist() == [name[:3] for name in names]


@every_format
def test_tesla_are_as_good_as_any_unit(load, save):
    data = load(save(trials(values=X * 1e-13)))
    assert (len(data.X), score(data)) == (90, SCORE)


@pytest.mark.parametrize(("name", "library"), [("day.nwb", "pynwb"), ("day-epo.fif", "mne")])
def test_a_missing_extra_names_what_to_install(refusal, monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    assert refusal(b"data", name=name).endswith(f"pip install {library}")
