"""Time ``sweep=time_by_time`` against MNE: ``python -m benchmarks.time_by_time``."""

from functools import partial

import mne
import numpy as np
from mne.decoding import GeneralizingEstimator, cross_val_multiscore
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.speed_timing import timed
from benchmarks.workloads import REAL_DATA
from fdc_tracking import Dataset, TimeByTime, compute_curve
from fdc_tracking.decoders import shrunk_lda

TURNS = 3
CASES = [
    ("shrunk_lda", shrunk_lda(), "roc_auc"),
    ("logistic", LogisticRegression(), "balanced_accuracy"),
]


def epochs() -> tuple[str, np.ndarray, np.ndarray]:
    """Real epochs if they are beside the checkout, and otherwise noise of their shape."""
    if (path := REAL_DATA / "subject04-epo.fif").exists():
        read = mne.read_epochs(path)
        return path.name, read.get_data(), read.events[:, 2]
    return "noise", np.random.default_rng(0).standard_normal((200, 32, 60)), np.arange(200) % 2


def main() -> None:
    mne.set_log_level("ERROR")
    name, X, y = epochs()
    units, times = np.indices(X.shape[1:]).reshape(2, -1)
    data, folds = Dataset(X.reshape(len(X), -1), y, units=units, times=times), StratifiedKFold()
    print("| Model | Scorer | Data | Ours | MNE | Ratio | Difference |")
    print("|---|---|---|--:|--:|--:|--:|")
    for label, estimator, scorer in CASES:
        model = make_pipeline(StandardScaler(), estimator)
        options = {"sweep": TimeByTime(), "cv": folds, "scoring": scorer, "n_jobs": 1}
        of_mne, ours, theirs = GeneralizingEstimator(model, scorer), 0.0, 0.0
        for _ in range(TURNS):  # in turns, since the machine's speed varies
            seconds, curve = timed(partial(compute_curve, model, data, **options))
            ours += seconds / TURNS
            seconds, matrices = timed(partial(cross_val_multiscore, of_mne, X, y, cv=folds))
            theirs += seconds / TURNS
        off = np.abs(curve.tables["time_by_time"]["score"] - matrices.mean(axis=0).ravel()).max()
        figures = f"{ours:.1f} s | {theirs:.1f} s | {theirs / ours:.1f}× | {off:.0e}"
        print(f"| {label} | {scorer} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
