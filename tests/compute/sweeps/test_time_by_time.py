from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, get_scorer, make_scorer
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fdc_tracking import (
    Across,
    Dataset,
    FdcError,
    PoissonNB,
    Time,
    TimeByTime,
    compute_curve,
    load_dataset,
    plot_curve,
    plot_pool,
    pool,
    summarize,
)
from fdc_tracking.curve.storage import read_curve_files, write_curve_files
from fdc_tracking.decoders import shrunk_lda
from fdc_tracking.report.curves import report_curve, reporter_of
from tests.report.reading import Page

TIMES = [-50, 0, 50, 100, 150, 200]
FOLDS = StratifiedKFold(3)
STABLE = {1: (0, 3), 2: (0, 4), 3: (0, 3), 5: (2, 3)}  # by bin: the first unit that tells, its gain


def recording(code=STABLE, seed=0):
    """(trial, unit, bin) counts, in which two units of four tell the class in some bins."""
    y, rates = np.tile([0, 1], 60), np.full((120, 4, 6), 4.0)
    for at, (unit, gain) in code.items():
        rates[:, unit : unit + 2, at] += gain * y[:, None]
    counts = np.random.default_rng(seed).poisson(rates).astype(float)
    units, times = np.repeat(list("abcd"), 6), np.tile(TIMES, 4)
    return counts, Dataset(counts.reshape(120, -1), y, units=units, times=times, time_unit="ms")


def plain_matrix(model, counts, y, scorer="accuracy", splits=None):
    score, times = get_scorer(scorer), range(counts.shape[2])
    by_fold = [
        [[score(fitted, counts[test, :, at], y[test]) for at in times] for fitted in models]
        for train, test in splits or FOLDS.split(y, y)
        for models in [[clone(model).fit(counts[train, :, at], y[train]) for at in times]]
    ]
    return np.mean(by_fold, axis=0)


def matrix(table, column="score"):
    return table.pivot(index="train_time", columns="test_time", values=column).to_numpy()


def curve_of(data, model=None, **options):
    options = {"sweep": TimeByTime(), "cv": FOLDS, "n_jobs": 1} | options
    return compute_curve(model or GaussianNB(), data, **options)


def less_its_mean(X):
    return X - X.mean(axis=0)


@pytest.mark.parametrize(
    ("model", "scorer"),
    [
        (make_pipeline(StandardScaler(), shrunk_lda()), "roc_auc"),
        (PoissonNB(), "roc_auc"),
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), "balanced_accuracy"),
        (GaussianNB(), "neg_log_loss"),
        (GaussianNB(), make_scorer(f1_score)),
        (GaussianNB(), "precision"),
        (Ridge(), "r2"),
        (Ridge(), "neg_median_absolute_error"),
        (make_pipeline(FunctionTransformer(less_its_mean), LogisticRegression()), "accuracy"),
    ],
)
def test_each_cell_is_a_plain_fit_at_one_time_scored_at_another(model, scorer):
    counts, data = recording()
    curve = curve_of(data, model, scoring=scorer)
    table = curve.tables["time_by_time"]
    assert list(table.columns) == ["train_time", "test_time", "score"]
    np.testing.assert_allclose(matrix(table), plain_matrix(model, counts, data.y, scorer))
    diagonal = curve_of(data, model, scoring=scorer, sweep=Time()).primary
    np.testing.assert_allclose(curve.primary.valid, diagonal.valid)


def test_it_fits_once_for_each_training_time_and_fold():
    class Counting(GaussianNB):
        fits = 0

        def fit(self, X, y):
            Counting.fits += 1
            return super().fit(X, y)

    curve_of(recording()[1], Counting())
    assert Counting.fits == 3 * (len(TIMES) + 1)  # and once for each fold's predictions


@pytest.mark.parametrize("width", [None, 100])
def test_units_are_matched_by_name_whatever_the_order_of_the_columns(width):
    counts, data = recording()
    order = np.random.default_rng(0).permutation(24)
    X = pd.DataFrame(data.X).add_prefix("column ").iloc[:, order]
    mixed = replace(data, X=X, units=data.units[order], times=data.times[order])
    curve = curve_of(mixed, PoissonNB(), sweep=TimeByTime(width, step=100))
    windows = counts[:, :, ::2] + (counts[:, :, 1::2] if width else 0)
    expected = plain_matrix(PoissonNB(), windows, data.y)
    np.testing.assert_allclose(matrix(curve.tables["time_by_time"]), expected)


def test_sparse_data_without_units_is_matched_by_position_across_conditions():
    counts, data = recording()
    day = np.arange(120) // 60
    data = replace(data, X=sparse.csr_array(data.X), units=None, conditions={"day": day})
    curve = curve_of(data, PoissonNB(), cv=Across("day"))
    splits = [(day != each, day == each) for each in (0, 1)]
    expected = plain_matrix(PoissonNB(), counts, data.y, splits=splits)
    np.testing.assert_allclose(matrix(curve.tables["time_by_time"]), expected)


def test_a_unit_that_some_time_lacks_is_named():
    data = recording()[1]
    data = replace(data, X=data.X[:, :-1], units=data.units[:-1], times=data.times[:-1])
    with pytest.raises(FdcError, match="lacks a column of 'd' at time 200"):
        curve_of(data)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_a_time_that_the_model_refuses_costs_only_its_row_and_column(ax):
    counts, data = recording()
    data.X[:, 0] = -1
    curve = curve_of(data, PoissonNB())
    found = matrix(curve.tables["time_by_time"])
    assert np.isnan([found[0], found[:, 0]]).all()
    np.testing.assert_allclose(found[1:, 1:], plain_matrix(PoissonNB(), counts[:, :, 1:], data.y))
    assert plot_curve(curve, ax).collections[0].get_array().mask.sum() == 11


def test_a_pseudo_population_averages_its_draws(tmp_path):
    for day in range(2):
        data = recording(seed=day)[1]
        names = [f"{unit}{day}__t{time}" for unit, time in zip(data.units, data.times, strict=True)]
        table = pd.DataFrame(data.X, columns=names).assign(object=data.y)
        table.to_csv(tmp_path / f"{day}.csv", index=False)
    data = load_dataset(tmp_path / "*.csv", target="object", units="(.*)__t(.*)", combine="pseudo")
    curve, y = curve_of(data, PoissonNB(), sweep=TimeByTime(step=150)), np.asarray(data.y)
    draws = (np.reshape(np.asarray(data.pseudo.draw(at)), (len(y), 8, 6)) for at in range(10))
    expected = np.mean([plain_matrix(PoissonNB(), draw[:, :, ::3], y) for draw in draws], axis=0)
    np.testing.assert_allclose(matrix(curve.tables["time_by_time"]), expected)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (STABLE, "keeps working for 100 ms, from 0 to 100 ms."),
        (
            {1: (0, 7), 2: (0, 4), 4: (0, 4)},
            "for 50 ms, from 0 to 50 ms, and works again at 150 ms.",
        ),
        ({1: (0, 5), 2: (2, 4)}, "is not shown to work at any other time."),
    ],
)
def test_the_sentence_says_for_how_long_the_best_decoder_works(code, said):
    assert summarize(curve_of(recording(code)[1], scoring="roc_auc")).notes[0].endswith(said)


def test_the_heat_map_has_training_time_upward_and_chance_in_the_middle(ax):
    counts, data = recording()
    plot_curve(curve_of(data), ax)
    (cells,) = ax.collections
    np.testing.assert_allclose(cells.get_array(), plain_matrix(GaussianNB(), counts, data.y))
    assert (ax.get_ylabel(), ax.get_ylim()) == ("Training time (ms)", (-75, 225))
    assert (cells.norm(0.5), ax.get_legend()) == (0.5, None)
    assert [line.get_label() for line in ax.lines] == ["time zero"] * 2


@pytest.mark.parametrize("method", ["permute", pytest.param("shift", marks=pytest.mark.stress)])
def test_cells_that_beat_the_best_of_the_shuffles_are_outlined(method, ax, tmp_path):
    data = recording({0: (0, 6), 2: (0, 6), 4: (0, -3.5)})[1]  # the last code is the reverse
    order = np.random.default_rng(0).permutation(120)  # a shift must not line the classes up again
    data = replace(data, X=data.X[order], y=data.y[order])
    options = {"sweep": TimeByTime(step=100), "chance": {"name": method, "draws": 19}}
    write_curve_files(curve_of(data, cv=2, scoring="roc_auc", **options), tmp_path)
    curve = read_curve_files(tmp_path)
    assert reporter_of(curve).clear.tolist() == [[1, 1, 0], [1, 1, 0], [0, 0, 1]]
    best = curve.shuffled_tables["best_cell"]["score"]
    of_diagonal = curve.primary.shuffles.scores.max(axis=0)
    assert (best >= of_diagonal - 1e-12).all()
    assert best.mean() > of_diagonal.mean()
    (outline,) = (c for c in plot_curve(curve, ax).collections if isinstance(c, LineCollection))
    ends = np.array(outline.get_segments())
    assert (len(ends), set(ends.ravel())) == (12, {-100, 0, 100, 200})
    assert "Of the 9 pairs of times, 5 beat chance" in " ".join(summarize(curve).notes)


def test_each_scorer_has_its_own_matrix(ax):
    counts, data = recording()
    curve = curve_of(data, scoring=["accuracy", "neg_log_loss"])
    loss = plain_matrix(GaussianNB(), counts, data.y, "neg_log_loss")
    table = report_curve(summarize(curve)).tables["time_by_time"]
    np.testing.assert_allclose(matrix(table, "neg_log_loss/score"), loss)
    (cells,) = plot_curve(curve, ax, scorer="neg_log_loss").collections
    np.testing.assert_allclose(cells.get_array(), -loss)


def test_a_pool_shows_the_mean_matrix(ax):
    days = [recording(seed=day) for day in range(2)]
    expected = np.mean([plain_matrix(GaussianNB(), c, data.y) for c, data in days], axis=0)
    (cells,) = plot_pool(pool([curve_of(data) for _, data in days]), ax).collections
    np.testing.assert_allclose(cells.get_array(), expected)


@pytest.mark.stress
@pytest.mark.parametrize("by", ["file", "side"])
def test_the_command_saves_the_matrix_and_reports_it_again(by, fdc, finished, records, folder):
    for day in range(2):
        data = recording(seed=day)[1]
        names = [f"{unit}__t{time}" for unit, time in zip(data.units, data.times, strict=True)]
        table = pd.DataFrame(data.X, columns=names).assign(y=data.y, side=np.arange(120) // 60)
        table.to_csv(f"day{day}.csv", index=False)
    path = "day*.csv" if by == "file" else "day0.csv"
    keys = [f"dataset.path={path}", "dataset.target=y", "dataset.units='(.*)__t(.*)'", f"by={by}"]
    keys += ["dataset.exclude=[side]"] if by == "file" else []
    parent = finished("dataset=file", *keys, "sweep=time_by_time", "plot.style=paper")
    children = [run for run in records.runs() if run.info.run_id != parent.info.run_id]
    mean, *each = (
        matrix(pd.read_csv(records.file(run, "time_by_time.csv"))) for run in (parent, *children)
    )
    np.testing.assert_allclose(mean, np.mean(each, axis=0))
    for run in (parent, children[0]):
        assert "curve.pdf" in records.artifacts(run)
        again = Page(folder / fdc("report", run.info.run_id).printed("Report"))
        assert again.pictures == Page(records.file(run, "report.html")).pictures
        assert b"Training time" in again.pictures[0]
    assert "keeps working" in fdc("report", children[0].info.run_id).out


@pytest.mark.stress
def test_the_matrix_of_real_epochs_equals_that_of_mne(real_data):
    from mne.decoding import GeneralizingEstimator, cross_val_multiscore

    data = load_dataset(real_data("subject04-epo.fif"), target="event")
    curve = compute_curve("auto", data, sweep=TimeByTime(), scoring="roc_auc", n_jobs=1)
    table = curve.tables["time_by_time"]
    scores = table.set_index(["train_time", "test_time"])["score"]
    assert [scores[0.38, 0.36], scores[0.36, 0.38]] == pytest.approx([0.6635, 0.6775])
    assert scores.mean() == pytest.approx(0.494819, abs=1e-6)
    epochs, part = data.X.to_numpy().reshape(200, 32, 60), slice(24, 34)
    model = make_pipeline(StandardScaler(), shrunk_lda())
    theirs = GeneralizingEstimator(model, scoring="roc_auc", verbose=False)
    expected = cross_val_multiscore(theirs, epochs[:, :, part], data.y, cv=5, verbose=False)
    np.testing.assert_allclose(matrix(table)[part, part], expected.mean(axis=0), atol=1e-12)
