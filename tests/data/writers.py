"""One table saved in every format, each as its usual tools would save it."""

import warnings

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # it sets an option that pandas has deprecated
    import matio

CODE = np.tile([0, 1, 2], 30)
X = (np.random.default_rng(0).normal(size=(90, 4)) + CODE[:, None] * [0.3, 1.5, 0.3, 1.5]).round(4)
SCORE = 0.755556  # of LDA on X and CODE
FEATURES = [f"feature_{number}" for number in range(1, 5)]


def trials(labels=(0, 1, 2), values=X, **others):
    return pd.DataFrame(values, columns=FEATURES).assign(**others, label=np.array(labels)[CODE])


def score(data):
    return round(cross_val_score(LinearDiscriminantAnalysis(), data.X, data.y).mean(), 6)


def save_mat(path, variables, version="v7.3"):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        matio.save_to_mat(path, variables, version=version)


def _npz(frame, path):
    arrays = {name: column.to_numpy() for name, column in frame.items()}
    np.savez(path, **{k: a.astype(str) if a.dtype == object else a for k, a in arrays.items()})


def _arff(frame, path):
    def kind(column):
        return "numeric" if is_numeric_dtype(column) else "{" + ",".join(column.unique()) + "}"

    lines = [f"@attribute '{name}' {kind(column)}\n" for name, column in frame.items()]
    rows = frame.to_csv(index=False, header=False, na_rep="?", lineterminator="\n")
    path.write_text(f"@relation trials\n{''.join(lines)}@data\n{rows}")


def _libsvm(frame, path):
    """Its columns have no names, so any others follow the features as feature_5, ..."""
    values = frame.drop(columns="label").to_numpy(dtype=float).tolist()
    rows = (" ".join(f"{n}:{value!r}" for n, value in enumerate(row, 1)) for row in values)
    path.write_text("".join(f"{y} {row}\n" for y, row in zip(frame["label"], rows, strict=True)))


# By the name of the format: a suffix, and how to save a frame.
WRITERS = {
    "csv": (".csv", lambda frame, path: frame.to_csv(path, index=False)),
    "excel": (".xlsx", lambda frame, path: frame.to_excel(path, index=False)),
    "parquet": (".parquet", lambda frame, path: frame.to_parquet(path)),
    "npz": (".npz", _npz),
    "mat": (".mat", lambda frame, path: save_mat(path, {"trials": frame}, "v7")),
    "arff": (".arff", _arff),
    "libsvm": (".libsvm", _libsvm),
}
WITH_WORDS = [name for name in WRITERS if name != "libsvm"]


def saved(frame, format, folder):
    suffix, write = WRITERS[format]
    write(frame, folder / f"trials{suffix}")
    return folder / f"trials{suffix}"
