"""Finished work is reused if, and only if, it is the same work."""

import errno
import importlib
import os
import sys
from importlib import metadata
from importlib.metadata import packages_distributions
from textwrap import dedent

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dataset, Dropping, compute_curve
from fdc_tracking.compute import arrays
from tests.reference import assert_cells_equal_plain_fits

X, Y = load_iris(return_X_y=True)
PREDICTIONS = 3  # a fit for each fold
ALL_FITS = 3 * 2 + PREDICTIONS


class Counted(GaussianNB):
    fits = 0
    fault = None  # the number of a fit, and what it raises

    def __init__(self, setting=None):
        super().__init__()
        self.setting = setting

    def fit(self, X, y):
        Counted.fits += 1
        if Counted.fault and Counted.fault[0] == Counted.fits:
            raise Counted.fault[1]
        return super().fit(X, y)


@pytest.fixture(scope="module")
def providers():
    """Which distribution provides each module. It is read once, since that is slow."""
    return metadata.packages_distributions()


@pytest.fixture
def fits(tmp_path, monkeypatch, providers):
    """How many fits a call makes, with one checkpoint folder for all calls."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(metadata, "packages_distributions", lambda: providers)
    before = set(sys.modules)

    def count(model, X=X, fault=None, **options):
        Counted.fits, Counted.fault = 0, fault
        options = {"sweep": Dropping([2], draws=2, seed=1), "cv": 3, **options}
        count.curve = compute_curve(model, X, Y, checkpoint="saved", n_jobs=1, **options)
        return Counted.fits

    yield count
    for name in {"mine", "helper"} & (set(sys.modules) - before):
        del sys.modules[name]


def test_an_interrupted_call_goes_on_where_it_was(fits):
    with pytest.raises(KeyboardInterrupt):
        fits(Counted(), fault=(5, KeyboardInterrupt()))
    assert fits(Counted()) == 2 + PREDICTIONS
    assert_cells_equal_plain_fits(fits.curve, GaussianNB(), X, Y, StratifiedKFold(3).split(X, Y))


@pytest.mark.parametrize(
    "fault",
    [
        OSError(errno.ENOSPC, "No space left on device"),
        OSError(errno.EMFILE, "Too many open files"),
        ConnectionResetError("the server has gone"),
        RuntimeError("CUDA error"),
        ValueError("All the fits failed: OSError: [Errno 28]"),
    ],
)
def test_a_transient_fault_is_tried_again(fits, fault):
    with pytest.warns(FitFailedWarning):
        fits(Counted(), fault=(2, fault))
    assert fits(Counted()) == 1
    assert not fits.curve.failures


def test_a_fault_of_the_data_is_not(fits):
    for expected in (ALL_FITS, 0):
        with pytest.warns(FitFailedWarning, match="singular"):
            assert fits(Counted(), fault=(2, ValueError("singular"))) == expected


def scaled(factor):
    return lambda model, X, y: factor * model.score(X, y)


def f_beta(beta):
    return make_scorer(fbeta_score, beta=beta, average="macro")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"X": X + np.eye(150, 4)}),
        ({"X": X.round()}, {"X": X.round().astype(np.float32)}),
        ({}, {"cv": StratifiedKFold(3, shuffle=True, random_state=0)}),
        ({}, {"sweep": Dropping([2], draws=2, seed=3)}),
        ({}, {"model": Counted(setting=1)}),
        ({"model": Counted(np.zeros(5000))}, {"model": Counted(np.eye(1, 5000, 2500)[0])}),
        ({"scoring": scaled(1)}, {"scoring": scaled(2)}),
        ({"scoring": f_beta(1)}, {"scoring": f_beta(2)}),
    ],
)
def test_other_work_reuses_nothing(fits, first, second):
    first, second = ({"model": Counted(), **options} for options in (first, second))
    assert [fits(**first), fits(**first), fits(**second)] == [ALL_FITS, 0, ALL_FITS]


@pytest.mark.parametrize("named", ["weights/w.txt", "weights"])
def test_a_file_that_a_setting_names_counts(fits, tmp_path, named):
    file = tmp_path / "weights" / "w.txt"
    file.parent.mkdir()
    file.write_text("1")
    model = Counted(setting={"path": named})
    assert [fits(model), fits(model)] == [ALL_FITS, 0]
    file.write_text("2")
    os.utime(file, (0, 0))
    assert fits(model) == ALL_FITS


MODULE = dedent(f"""
    import sys
    class Mine(sys.modules[{__name__!r}].Counted):
        def predict(self, X):
            import helper
            return super().predict(X)
""")


def load_mine():
    sys.modules.pop("mine", None)
    importlib.invalidate_caches()
    return importlib.import_module("mine").Mine()


def test_old_code_is_not_filed_under_a_newer_source(fits, tmp_path):
    (tmp_path / "helper.py").touch()
    (tmp_path / "mine.py").write_text(MODULE + "LIMIT = 1\n")
    old = load_mine()
    fits(old, cv=2)
    (tmp_path / "mine.py").write_text(MODULE + "LIMIT = 2\n")
    assert fits(old) == ALL_FITS
    assert [fits(load_mine()), fits(load_mine())] == [ALL_FITS, 0]


def test_an_upgrade_of_what_the_users_code_imports_counts(fits, tmp_path, monkeypatch):
    monkeypatch.setattr(metadata, "packages_distributions", packages_distributions)

    def install(name, version, requires=""):
        (tmp_path / f"{name}.dist-info").mkdir(exist_ok=True)
        text = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}"
        (tmp_path / f"{name}.dist-info" / "METADATA").write_text(text)

    (tmp_path / "helper.py").touch()
    (tmp_path / "mine.py").write_text(MODULE)
    install("helper", "1.0", "Requires-Dist: deeper>=1\n")
    install("deeper", "1.0")
    model = load_mine()
    assert [fits(model), fits(model)] == [ALL_FITS, 0]
    install("unrelated", "1.0")
    assert fits(model) == 0
    install("deeper", "1.1")
    assert fits(model) == ALL_FITS
    install("helper", "2.0", "Requires-Dist: deeper>=1\n")
    assert fits(model) == ALL_FITS


def test_code_without_a_file_counts_with_the_values_that_it_reads(fits):
    def defined_in_a_cell(factor):
        names = {"__name__": "__cell__"}
        exec(f"FACTOR = {factor}\ndef score(m, X, y): return FACTOR * m.score(X, y)", names)
        return names["score"]

    counts = [fits(Counted(), scoring=defined_in_a_cell(factor)) for factor in (1, 1, 2)]
    assert counts == [ALL_FITS, 0, ALL_FITS]


def test_the_features_are_read_once_for_all_digests(tmp_path, monkeypatch):
    shapes, as_bytes = [], arrays._as_bytes
    monkeypatch.setattr(
        arrays, "_as_bytes", lambda part: shapes.append(part.shape) or as_bytes(part)
    )
    data = Dataset(X, Y, weights=np.arange(150.0))
    compute_curve(GaussianNB(), data, sweep=Dropping([2], 1), checkpoint=tmp_path)
    assert shapes.count(X.shape) == 1


def test_a_bar_shows_the_progress(capsys):
    compute_curve(GaussianNB(), X, Y, progress=True)
    assert "100%" in capsys.readouterr().err
