"""A user's own estimator, which notes each fit and can be held at one."""

import os
import time
from pathlib import Path

from sklearn.naive_bayes import GaussianNB


class Watched(GaussianNB):
    def __init__(self, folder=".", seconds=0.0, priors=None, var_smoothing=1e-9):
        super().__init__(priors=priors, var_smoothing=var_smoothing)
        self.folder = folder
        self.seconds = seconds

    def __setstate__(self, state):
        """It travels with the data, so this is how often the data arrives."""
        super().__setstate__(state)
        with Path(self.folder, "arrivals").open("a") as log:
            log.write(f"{os.getpid()}\n")

    def fit(self, X, y):
        fits, gate = Path(self.folder, "fits"), Path(self.folder, "gate")
        with fits.open("a") as log:
            log.write(f"{os.getpid()}\n")
        number = len(fits.read_text().split())
        while gate.exists() and number > int(gate.read_text() or 0):
            time.sleep(0.01)
        time.sleep(self.seconds)
        return super().fit(X, y)
