"""Which features tell something alone, and which the others cannot replace."""

import numpy as np
import pandas as pd

from fdc_tracking.analysis.goals import SCORE_TOLERANCE, SHARE_OF_GAIN, score_to_beat
from fdc_tracking.analysis.margins import HalfWidths
from fdc_tracking.analysis.significance import (
    LEVEL,
    ChanceLevel,
    beats_chance,
    fold_variance,
    margin,
    reuse_variance,
)
from fdc_tracking.curve import Curve
from fdc_tracking.curve.axis import each_names


def each_table(curve: Curve) -> pd.DataFrame:
    """A row per feature, the best alone first. The margins are those of 90% intervals."""
    names, by_fold, baseline = each_names(curve.x), curve.primary.by_fold(), score_to_beat(curve)
    alone, without, every = np.split(by_fold, [len(names), 2 * len(names)])
    losses = every - without
    cells = curve.primary.valid[-1] - curve.primary.valid[len(names) : -1]
    variances = [
        fold_variance(loss, curve.rows, reuse_variance(of_loss, curve.rows))
        for loss, of_loss in zip(losses, cells, strict=True)
    ]
    table = pd.DataFrame(
        {
            "name": names,
            "alone": alone.mean(axis=1),
            "alone_margin": HalfWidths.on_new_trials(curve).interval[: len(names)],
            "without": without.mean(axis=1),
            "loss": np.where(
                np.isclose(without.mean(axis=1), every.mean(), SCORE_TOLERANCE, 0),
                0,
                losses.mean(axis=1),
            ),
            "loss_margin": [margin(variance, curve.n_folds - 1, LEVEL) for variance in variances],
        }
    )
    if baseline is not None:
        chance = ChanceLevel.of(curve, baseline)
        table["informative"] = [beats_chance(curve, chance, point) for point in range(len(names))]
        least = np.fmax(table["loss_margin"], (1 - SHARE_OF_GAIN) * (every.mean() - baseline))
        has_signal = beats_chance(curve, chance, len(curve.x) - 1)
        table["irreplaceable"] = (table["loss"] > least) & has_signal
    return table.sort_values("alone", ascending=False, kind="stable")
