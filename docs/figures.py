"""Draw the figures of panels.md from simulated neurons: ``python docs/figures.py``."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from fdc_tracking import Dataset, TimeByTime, compare, compute_curve, plot_comparison, plot_curve


def time_by_time() -> Axes:
    """Thirty neurons whose code changes quickly after the stimulus, and holds from 400 ms."""
    rng, times = np.random.default_rng(0), np.arange(-200, 800, 50)
    y, stage = rng.permutation(160) % 2, np.minimum(times, 400)
    fields = np.exp(-(((stage - np.linspace(50, 400, 30)[:, None]) / 60) ** 2)) * (times > 0)
    signs = rng.choice([-1, 1], (30, 1)) * (2 * y[:, None, None] - 1)
    counts = rng.poisson(4 * np.exp(0.2 * signs * fields)).reshape(160, -1)
    columns = {"units": np.arange(30).repeat(len(times)), "times": np.tile(times, 30)}
    data = Dataset(counts, y, time_unit="ms", **columns)
    chance = {"name": "permute", "draws": 19}
    curve = compute_curve("lda", data, sweep=TimeByTime(), scoring="roc_auc", chance=chance)
    return plot_curve(curve, style="paper")


def position() -> Axes:
    """Forty place cells on a track of 200 cm."""
    rng = np.random.default_rng(0)
    places, fields = rng.uniform(0, 200, (1000, 1)), rng.uniform(0, 200, 40)
    counts = rng.poisson(0.1 + 3 * np.exp(-(((places - fields) / 10) ** 2)))
    data = Dataset(counts, places, noun="neurons")
    curves = {
        name: compute_curve(name, data, scoring="neg_median_absolute_error")
        for name in ("poisson_bayes", "ridge_cv")
    }
    return plot_comparison(compare(curves), style="paper")


if __name__ == "__main__":
    for draw in (time_by_time, position):
        draw().figure.savefig(Path(__file__).with_name(f"{draw.__name__}.png"), dpi=150)
