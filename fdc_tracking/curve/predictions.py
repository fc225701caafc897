"""What the model made of each row that it was tested on."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from fdc_tracking.curve.axis import XValue

PredictionKind = Literal["classes", "values", "clusters"]


@dataclass(frozen=True, eq=False)
class Predictions:
    """Out-of-fold predictions. :meth:`Curve.predictions` describes the table."""

    table: pd.DataFrame = field(repr=False)
    kind: PredictionKind
    point: int | None  # None where no point has the final model's features and rows
    outputs: tuple[str, ...] = ()  # the targets' names, where there are several
    classes: tuple[XValue, ...] = ()  # of one target; of two, the positive one comes last
    turn: float | None = None  # a whole circle, where the target is an angle
    in_time: bool = False  # the rows follow each other
    threshold: float | None = None  # the score from which a row counts as positive

    @property
    def weights(self) -> pd.Series:
        return self.table.get("weight", pd.Series(1, self.table.index))

    def pairs(self) -> dict[str, tuple[pd.Series, pd.Series]]:
        """Return each output's truth and prediction. A single one has no name."""
        endings = {name: f"_{name}" for name in self.outputs} or {"": ""}
        return {
            name: (self.table[f"truth{ending}"], self.table[f"prediction{ending}"])
            for name, ending in endings.items()
        }

    def confusion(self) -> pd.DataFrame:
        """Return the (weighted) count of rows by true and predicted class, at any threshold."""
        classes = pd.Index(self.classes)
        truth, predicted = map(classes.get_indexer, self.pairs()[""])
        if self.threshold is not None:
            predicted = (self.table["score"] >= self.threshold).to_numpy(int)
        # The last column takes any prediction that is no class.
        counts = np.zeros((len(classes), len(classes) + 1), self.weights.dtype)
        np.add.at(counts, (truth, predicted), self.weights)
        table = pd.DataFrame(counts, classes, [*classes, "(other)"])
        return table if counts[:, -1].any() else table.iloc[:, :-1]
