import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

from tests.harness import FDC, start, stop, wait_for
from tests.reference import assert_cells_equal_plain_fits


class Study:
    """A sweep of 12 tasks, two fits each, on a user's own file and estimator."""

    FITS, FITS_PER_TASK = 24 + 3, 2  # one more in each fold, for the predictions

    def __init__(self, folder):
        self.folder = folder
        self.started = []
        self.wine = load_wine(as_frame=True)
        self.wine.frame.to_csv(folder / "wine.csv", index=False)
        shutil.copy(Path(__file__).with_name("watched.py"), folder)
        self.command = [
            *FDC,
            *("dataset=file", "dataset.path=wine.csv", "dataset.target=target"),
            *("estimator._target_=watched.Watched", f"estimator.folder='{folder}'"),
            *("sweep.sizes=[5,8]", "sweep.draws=4", "cv.folds=3", "n_jobs=1"),
        ]

    def start(self, *arguments, **environment):
        self.started.append(start([*self.command, *arguments], self.folder, **environment))
        return self.started[-1]

    def start_held(self, after_fits, *arguments):
        """Returns once the next fit has begun, and waits for ``release``."""
        (self.folder / "gate").write_text(str(after_fits))
        process = self.start(*arguments)
        wait_for(lambda: len(self.fits()) > after_fits or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        return process

    def release(self):
        (self.folder / "gate").unlink()

    def fits(self):
        """The process id of every fit so far."""
        log = self.folder / "fits"
        return [int(pid) for pid in log.read_text().split()] if log.exists() else []

    def assert_right(self, records, run):
        records.assert_whole(run)
        X, y = np.asarray(self.wine.data), np.asarray(self.wine.target)
        splits = StratifiedKFold(3).split(X, y)
        assert_cells_equal_plain_fits(records.curve(run), GaussianNB(), X, y, splits)


@pytest.fixture
def study(folder):
    study = Study(folder)
    yield study
    for process in study.started:
        stop(process)
        process.stdout.close()
        process.stderr.close()
