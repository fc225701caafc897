"""What a curve knows of how it came about."""

from dataclasses import dataclass, field
from typing import Any

from fdc_tracking.curve.axis import XValue

DRIFTING = 1.5  # a value of Bartlett's factor


@dataclass(frozen=True)
class Model:
    """The estimator, as far as a reader of the curve needs to know it."""

    label: str
    description: str = ""
    unregularised: bool = False  # plain LDA or least squares, which collapse on wide data
    advice: str = ""  # on a model that may suit the data better than the default one


@dataclass(frozen=True)
class Order:
    """What the sequence of the rows shows. The defaults are those of independent rows."""

    drift: float = 1.0  # Bartlett's factor: so many rows tell as much as one independent row
    between_folds: float = 0.0  # the share of the target's variance that lies between folds
    shuffled: bool = False  # most validation rows have a neighbour among the training rows
    few_blocks: bool = False  # a class comes in fewer unbroken stretches than there are folds

    @property
    def drifts(self) -> bool:
        """Whether neighbouring rows are too alike to be mixed by folds."""
        return self.drift > DRIFTING


@dataclass(frozen=True)
class Rows:
    """The data and its folds. Equal digests let two curves be compared fold by fold."""

    data_digest: str
    folds_digest: str
    train_sizes: tuple[int, ...]
    valid_sizes: tuple[int, ...]
    in_sample: bool = False  # scored on the rows it was trained on
    positive_label: XValue = None
    class_counts: tuple[int, ...] = ()  # the positive class, where there is one, comes last
    target_digest: str = ""  # of the rows without their features; empty where it is unknown
    names_digest: str = ""  # of the columns' names, likewise
    grouped: bool = False
    order: Order = Order()
    tiny_values: bool = False  # and no step of the model scales them
    # By scorer, what each fold's own best constant scores, where that is the chance level.
    constants: dict[str, tuple[float, ...]] = field(default_factory=dict, hash=False)
    fold_names: tuple[str, ...] = ()  # what each is tested on, where that has a name
    train_share: float = 1.0  # of its rows that a fold trains on; the digest is of them all
    drawn_share: float | None = None  # of the real trials, where each draw takes its own
    pooled_by: str = ""  # such as "file", where each fold stands for a whole curve of its own
    pool_beats_chance: bool | None = None  # by the test across those curves
    commonest_share: float = 0.0  # the accuracy of always answering the best one class
    rows_per_label: float = 1.0  # above 1 where whole subjects or trials have one label each

    @property
    def trained(self) -> bool:
        """Whether any rows were trained on, which they were not for a model that came fitted."""
        return any(self.train_sizes)

    @property
    def has_training_scores(self) -> bool:
        """Whether there are training scores besides the curve's own."""
        return self.trained and not self.in_sample


@dataclass(frozen=True)
class Source:
    """The data and the folds in words, for a report. Curves of format version 1 have none."""

    name: str = ""
    n_rows: int = 0
    n_columns: int = 0
    n_units: int = 0  # none where each column stands alone
    noun: str = ""  # the user's word for the features or units
    targets: tuple[str, ...] = ()
    bins: str = ""  # such as "taken in 4 time bins of 0.1 s from 0 to 0.4 s"
    folds: str = ""  # such as "stratified 5-fold cross-validation"
    notes: tuple[str, ...] = ()  # on what was left out or filled in
    kept: tuple[str, ...] = ()  # such as "location is adn"
    steps: tuple[str, ...] = ()  # sentences on how the rows were made
    like_samples: bool = False  # the rows look like raw samples, which no window has gathered
    bundled: str = ""  # the name of the bundled set that it is, if any
    left_out: tuple[str, ...] | None = None  # on request; None where that was not recorded

    @property
    def is_named(self) -> bool:
        """Whether the data has a name, and not the stand-in of arrays from Python."""
        return self.name not in ("", "data", "the data")


@dataclass(frozen=True)
class Failure:
    """Cells of one point that have no score for the same reason."""

    point: int
    cause: str
    cells: int
    passing: bool = False  # such as a full disk, so that another try may succeed
    trace: str = field(default="", repr=False, compare=False)  # for the log; it is not stored


@dataclass(frozen=True)
class Evaluation:
    """How the scores were come by."""

    evaluator: str = "refit"
    declined: str | None = None  # why a shortcut did not serve, or did not serve every fold
    refits: int = 0  # cells whose scores came from a refit
    warnings: tuple[str, ...] = ()  # what the estimator and scorers warned of, once each
    omitted: tuple[str, ...] = ()  # sentences on what could not be measured after the scores
    draws_asked: int = 0  # where ``max_minutes`` left fewer


@dataclass(frozen=True)
class Final:
    """The selected point's model, fitted on every row that the sweep saw."""

    point: int
    holdout_score: float | None = None
    refit_score: float | None = None  # on its own training rows
    holdout_false_alarms: float | None = None  # their share, where the score is recall or precision
    refit_false_alarms: float | None = None
    holdout_p: float | None = None  # of the shift test
    # The fitted model, its training rows and their columns' names, none stored with the curve.
    estimator: Any = field(default=None, repr=False, compare=False)
    features: Any = field(default=None, repr=False, compare=False)
    feature_names: tuple[str, ...] = field(default=(), repr=False, compare=False)
