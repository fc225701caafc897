"""A paper's panels from public recordings. The figures are from plain numpy and scikit-learn."""

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

from fdc_tracking import load_dataset

BINS = ["target=object", "units=(.*)__t(.*)", "window=[100,250]", "bin=150"]
PSEUDO = ["dataset.combine=pseudo", "dataset.pseudo_trials=20", "cv.folds=20"]
PSEUDO += ["estimator=max_correlation", "sweep.sizes=[8,32,132]"]


def file(path, *keys):
    return ["dataset=file", f"dataset.path={path}", *(f"dataset.{key}" for key in keys)]


def score(run):
    return run.data.metrics["best_score"]


@pytest.fixture
def mouse(real_data):
    pytest.importorskip("pynwb", reason="needs the extra nwb")
    return real_data("A2929-200711.nwb")


@pytest.mark.parametrize(("area", "error"), [("adn", 13.60), ("ca1", 77.09)])
def test_head_direction_from_one_area(finished, mouse, area, error):
    data = file(mouse, "target=ry", "bin=0.2", f"where.location={area}")
    run = finished(*data, "estimator=ridge", "cv=kfold", "sweep=none")
    assert score(run) == pytest.approx(-error, abs=0.005)


@pytest.mark.stress
def test_each_area_is_a_child_and_a_continuous_recording_keeps_its_blocks(finished, records, mouse):
    data = file(mouse, "target=ry", "bin=0.2")
    children = records.children(finished(*data, "estimator=ridge", "sweep=none", "by=location"))
    assert {name: score(run) for name, run in children.items()} == pytest.approx(
        {"location=adn": -13.60, "location=ca1": -77.09}, abs=0.005
    )


@pytest.mark.stress
def test_head_direction_beats_its_shifts_and_the_logged_model_gives_radians(
    finished, records, mouse, request
):
    data = file(mouse, "target=ry", "bin=0.2", "where.location=adn")
    run = finished(*data, "estimator=ridge", "sweep.draws=2", "chance=shift", "refit=true")
    assert run.data.metrics["p_value"] == pytest.approx(1 / 101)
    mlflow.set_tracking_uri(records.uri)
    request.addfinalizer(lambda: mlflow.set_tracking_uri(None))
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    rows = load_dataset(mouse, target="ry", bin=0.2, where={"location": "adn"})
    misses = np.angle(np.exp(1j * (model.predict(rows.X) - rows.y)), deg=True)
    assert np.abs(misses).mean() < 13.60  # on its own training rows


def test_the_peak_of_the_whole_eeg_time_course(finished, records, real_data):
    pytest.importorskip("mne", reason="needs the extra mne")
    data = file(real_data("subject04-epo.fif"), "target=event")
    run = finished(*data, "sweep=time", "scoring=roc_auc")
    assert (score(run), run.data.metrics["best_x"]) == pytest.approx((0.675, 0.38))
    assert records.curve(run).x == pytest.approx(np.arange(-0.2, 0.99, 0.02))


def test_reaches_with_history(finished, real_data):
    keys = ["target=[vel_x,vel_y]", "features=u*", "groups=trial", "lags=2"]
    model = ["estimator=ridge", "estimator.alpha=100"]
    run = finished(*file(real_data("reach.csv"), *keys), *model, "sweep=none")
    assert score(run) == pytest.approx(0.688484, abs=1e-6)


@pytest.mark.parametrize(
    ("keys", "cv", "rows", "expected"),
    [
        (["trials=trials", "groups=id", "lags=3"], "auto", "660", 0.583762),
        (["trials=epochs", "where.tags=run", "where.speed={min:25}"], "kfold", "932", 0.343897),
    ],
)
def test_position_on_a_track(fdc, records, real_data, keys, cv, rows, expected):
    pytest.importorskip("pynwb", reason="needs the extra nwb")
    data = file(real_data("linear_track.nwb"), "target=x", "bin=0.25", *keys)
    assert f"{rows} rows" in fdc(*data, f"cv={cv}", "sweep=none").err
    assert score(records.runs()[0]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.stress
def test_the_mean_over_sessions(finished, records, real_data):
    data = file(real_data("zd_sessions") / "*.csv", *BINS)
    parent = finished(*data, "estimator=lda", "by=file", "sweep=none")
    assert parent.data.metrics["mean_score"] == pytest.approx(0.287438, abs=1e-6)
    assert len(records.children(parent)) == 21


@pytest.mark.stress
def test_a_pseudo_population_gains_with_its_neurons(finished, records, real_data):
    data = file(real_data("zd_sessions") / "*.csv", *BINS)
    # One subset's score scatters by 0.06, so a mean within 0.02 takes this many.
    run = finished(*data, *PSEUDO, "sweep.draws=80")
    assert records.curve(run).primary.mean() == pytest.approx([0.30, 0.54, 0.82], abs=0.02)


@pytest.mark.stress
def test_with_labels_shuffled_inside_each_file_it_stays_at_chance(fdc, records, folder, real_data):
    rng = np.random.default_rng(0)
    for path in sorted(real_data("zd_sessions").glob("*.csv")):
        table = pd.read_csv(path)
        table.assign(object=rng.permutation(table["object"])).to_csv(path.name, index=False)
    data = file(folder / "session_*.csv", *BINS)
    outcome = fdc(*data, *PSEUDO)
    assert "not shown to beat chance" in outcome.out
    (run,) = records.runs()
    assert records.curve(run).primary.mean() == pytest.approx([1 / 7] * 3, abs=0.03)


def test_objects_are_told_apart_at_another_position(finished, real_data):
    across = ["cv=across", "cv.column=position", "cv.train=[upper]", "cv.test=[lower]"]
    run = finished(*file(real_data("zd_it_objects.csv"), "target=object"), *across, "sweep=none")
    assert score(run) == pytest.approx(0.789474, abs=1e-6)


@pytest.mark.stress
def test_the_chance_band_of_seven_objects(finished, real_data):
    data = file(real_data("zd_it_objects.csv"), "target=object")
    figures = finished(*data, "estimator=lda", "chance=permute", "sweep.sizes=[132]").data.metrics
    assert (figures["chance_low"], figures["chance_high"]) == pytest.approx((0.10, 0.16), abs=0.01)
    assert figures["p_value"] == pytest.approx(1 / 101)
