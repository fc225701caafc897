"""A saved model reproduces its score from the user's own file, or says what it needs."""

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fdc_tracking import NoSweep, compute_curve, load_dataset
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.tracking import log_curve

BINS = [f"n{unit}__t{ms}" for unit in range(3) for ms in (0, 50, 100, 150)]
UNITS = "units=(.*)__t(.*)"
ON_FILE = ["dataset=file", "dataset.target=label", "estimator=lda", "refit=true", "cv.folds=2"]
# The keys that only choose rows or name things, and those of recordings, which are no tables.
OTHER_KEYS = {
    "name",
    "path",
    "target",
    "noun",
    "seed",
    "pseudo_trials",
    "signal",
    "trials",
    "align",
    "events",
}

SAMPLES = ["rate=100", "bin=0.1", "features=[n0__t0,n1__t0]"]

# Each case: its dataset keys, and the column that the model asks for if it cannot take the file.
CASES = {
    "bin": ([UNITS, "bin=100"], None),
    "window": ([UNITS, "window=[50,150]"], None),
    "window and bin": ([UNITS, "window=[50,200]", "bin=150", "features=[n?__t50,site]"], None),
    "a code that sums reach": ([UNITS, "bin=100", "missing=[20,lost]"], None),
    "missing": (["missing=[-999,lost]", "max_gaps=0.2"], None),
    "roles": (
        ["exclude=[n0*]", "groups=run", "groups_from=(.*)_", "conditions=[n1__t0]"],
        None,
    ),
    "weights": (["weights=n1__t50", "estimator=logistic"], None),
    "where": (["where.site=north"], None),
    "circular": (["target=angle", "circular=degrees", "estimator=ridge"], None),
    "rows": ([UNITS, "bin=100", "path=[a.csv,b.csv]", "combine=rows"], None),
    "sheet": ([UNITS, "bin=100", "path=a.xlsx", "sheet=trials"], None),
    "text": (["path=a.txt", "format=csv", "encoding=[utf-16]"], None),
    "lags": (["lags=1"], "n0__t0__lag1"),
    "lags of sums": ([UNITS, "bin=100", "lags=1"], "n0__t50__lag1"),
    "pseudo": ([UNITS, "bin=100", "path=[a.csv,b.csv]", "combine=pseudo"], "a/n0__t50"),
    "names": (["path=bare.csv", "names=[first,second,label]"], "first"),
    "transpose": (["path=turned.csv", "transpose=true"], "n0__t50"),
    "measures": ([*SAMPLES, "measures=[mean,log_std]"], "n0__t0__mean"),
    "bands": ([*SAMPLES, "bands=[[10,40]]"], r"n0__t0__[^']+"),
    "one measure": ([*SAMPLES, "measures=log_std"], "n0__t0__log_std"),
    "axes": (["path=a.npz", "axes=[trials,units,bins]", "bin=2"], "counts_0_t1"),
}
READERS = {
    "rows": lambda: pd.concat(map(pd.read_csv, ["a.csv", "b.csv"]), ignore_index=True),
    "sheet": lambda: pd.read_excel("a.xlsx", "trials", engine="openpyxl"),
    "text": lambda: pd.read_csv("a.txt", encoding="utf-16"),
    "names": lambda: pd.read_csv("bare.csv"),
    "transpose": lambda: pd.read_csv("turned.csv"),
    "axes": lambda: pd.DataFrame(np.load("a.npz")["counts"].reshape(120, -1)),
}


def trials(seed):
    rng, label = np.random.default_rng(seed), np.tile([0, 1, 2], 40)
    rates = np.random.default_rng(0).uniform(7, 12, (3, len(BINS)))
    return pd.DataFrame(rng.poisson(rates[label]), columns=BINS).assign(
        site=rng.choice(["north", "south"], 120),
        run=[f"r{row // 30}_{row % 2}" for row in range(120)],
        label=np.array(["car", "face", "kiwi"])[label],
    )


def write_files(case):
    table = trials(1)
    if case == "missing":
        table = table.astype({"n0__t0": object})
        table.loc[::9, "n0__t0"], table.loc[1::9, "n1__t0"] = "lost", -999
    if case == "circular":
        table["angle"] = (30 * table["n0__t0"] + 7 * table["n1__t0"]) % 360
    if "rate=100" in CASES[case][0]:
        table = table.sort_values("label")
    table.to_csv("a.csv", index=False)
    trials(2).to_csv("b.csv", index=False)
    table.to_excel("a.xlsx", sheet_name="trials", index=False)
    table.to_csv("a.txt", index=False, encoding="utf-16")
    table[[*BINS[:2], "label"]].to_csv("bare.csv", index=False, header=False)
    table[[*BINS, "label"]].T.to_csv("turned.csv", header=False)
    np.savez("a.npz", counts=table[BINS].to_numpy().reshape(-1, 3, 4), label=np.tile([0, 1, 2], 40))


def test_every_dataset_key_has_a_case():
    tried = {word.split("=")[0].split(".")[0] for words, _ in CASES.values() for word in words}
    assert set(FileSettings.model_fields) - OTHER_KEYS - tried == set()


@pytest.mark.parametrize("case", CASES)
def test_it_reproduces_its_score_or_names_what_it_needs(case, finished, records):
    write_files(case)
    keys, needed = CASES[case]
    keys = [key if key.startswith("estimator") else f"dataset.{key}" for key in keys]
    given = {word.split("=")[0]: word for word in [*ON_FILE, "dataset.path=a.csv", *keys]}
    run = finished(*given.values(), "sweep=none")
    model = mlflow.pyfunc.load_model(str(records.file(run, "model")))
    rows = READERS[case]() if case in READERS else pd.read_csv("a.csv")
    if needed:
        with pytest.raises(mlflow.MlflowException, match=f"missing inputs [^.]*'{needed}'"):
            model.predict(rows)
        return
    rows = rows.query("site == 'north'") if case == "where" else rows
    if case == "circular":
        score = -np.abs((model.predict(rows) - rows["angle"] + 180) % 360 - 180).mean()
    else:
        weights = rows["n1__t50"] if case == "weights" else None
        score = np.average(model.predict(rows) == rows["label"], weights=weights)
    assert score == pytest.approx(run.data.metrics["refit_score"])


@pytest.mark.parametrize("sweep", ["forward", "rfe", "time"])
def test_chosen_bins_are_summed_in_either_flavor(sweep, finished, records):
    write_files("bin")
    binned = ["dataset.path=a.csv", f"dataset.{UNITS}", "dataset.bin=100", "holdout.path=b.csv"]
    run = finished(*ON_FILE, *binned, f"sweep={sweep}")
    for flavor in (mlflow.pyfunc, mlflow.sklearn):
        model = flavor.load_model(str(records.file(run, "model")))
        for file, score in (("a.csv", "refit_score"), ("b.csv", "holdout_score")):
            rows = pd.read_csv(file)
            hits = model.predict(rows) == rows["label"]
            assert hits.mean() == pytest.approx(run.data.metrics[score])
    with pytest.raises(ValueError, match=r"sums its own time bins, and needs the columns \['n"):
        model.predict(rows[BINS[::2]])


def test_a_model_from_python_sums_the_bins_too(folder, records, use_store):
    write_files("bin")
    data, rows = load_dataset("a.csv", target="label", units=UNITS[6:], bin=100), trials(1)
    curve = compute_curve(LinearDiscriminantAnalysis(), data.X, data.y, sweep=NoSweep(), refit=True)
    use_store(records.uri)
    model = mlflow.pyfunc.load_model(f"runs:/{log_curve(curve)}/model")
    sums = rows[BINS].to_numpy().reshape(120, -1, 2).sum(axis=2)
    expected = LinearDiscriminantAnalysis().fit(sums, rows["label"]).predict(sums)
    assert list(model.predict(rows)) == list(expected)
