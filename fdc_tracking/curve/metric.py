"""What a scorer measures, and its name in words."""

import math
import re
from dataclasses import dataclass, replace
from typing import Self, TypeVar

_AVERAGES = {
    "macro": "macro",
    "micro": "micro",
    "weighted": "weighted",
    "samples": "by row",
    "ovr": "one against the rest",
    "ovo": "one against one",
    "ovr_weighted": "one against the rest, weighted",
    "ovo_weighted": "one against one, weighted",
}
_WORDS = {
    "r2": "R²",
    "d2": "D²",
    "f1": "F1",
    "roc": "ROC",
    "auc": "AUC",
    "brier": "Brier score",
    "corrcoef": "correlation",
    "info": "information",
    "jaccard": "Jaccard index",
    "rand": "Rand index",
    "top_k": "top-k",
    "v_measure": "V-measure",
    "cohen_kappa": "Cohen's kappa",
    "fowlkes_mallows": "Fowlkes-Mallows index",
    "matthews": "Matthews",
    "poisson": "Poisson",
}

Score = TypeVar("Score")  # a number, or an array of them

RECALL_AT_FPR = "recall_at_fpr"
IN_DEGREES = "_in_degrees"  # ends the measure of an error that is taken around a circle
_EXPLAINED_SHARE = r"(pooled_)?r2|explained_variance|d2_\w+"
_AT_MOST_ONE = re.compile(
    rf"({_EXPLAINED_SHARE}|(balanced_|matched_|top_k_)?accuracy|(average_)?precision|recall|f1"
    r"|recall_at_fpr|fbeta|jaccard|roc_auc|matthews_corrcoef|cohen_kappa|(adjusted_)?rand"
    r"|silhouette|v_measure"
    r"|(adjusted|normalized)_mutual_info|completeness|homogeneity|fowlkes_mallows)"
    r"(_(score|macro|micro|samples|weighted|ovr|ovo))*"
)
_AT_LEAST_MINUS_ONE = re.compile(r"matthews_corrcoef|cohen_kappa|silhouette|adjusted_")


def in_words(measure: str) -> str:
    """Return a scorer's name in words, without the "neg_" of an error."""
    pattern = rf"(?:neg_)?(.*?)(?:_score)?(?:_({'|'.join(_AVERAGES)}))?"
    match = re.fullmatch(pattern, measure, re.DOTALL)
    assert match is not None
    words = re.sub(rf"(?<![^_])({'|'.join(_WORDS)})(?![^_])", lambda w: _WORDS[w[0]], match[1])
    return words.replace("_", " ") + (f" ({_AVERAGES[match[2]]})" if match[2] else "")


@dataclass(frozen=True)
class Metric:
    """What a scorer measures. It is resolved once, and stored with the curve."""

    name: str  # as the user called it
    measure: str | None = None  # scikit-learn's name for it, where it is known
    ceiling: float | None = None  # the score of a perfect model
    is_error: bool = False  # an error with its sign turned, so that more is better
    positive_class: str | None = None  # as it is written, where the score depends on one
    max_fpr: float | None = None  # the share of false alarms that is allowed, where one is

    @classmethod
    def of(cls, name: str, measure: str) -> Self:
        if measure.startswith("neg_"):
            return cls(name, measure, ceiling=0.0, is_error=True)
        return cls(name, measure, ceiling=1.0 if _AT_MOST_ONE.fullmatch(measure) else None)

    @property
    def label(self) -> str:
        """Return what sentences and plots call it, such as "recall (class fault)"."""
        if self.positive_class is None:
            return self.words
        return f"{self.words} (class {self.positive_class})"

    @property
    def words(self) -> str:
        """Return the measure in words, unless the user has given it a name of their own."""
        measure = (self.measure or "").removesuffix(IN_DEGREES)
        if measure and self.name.removesuffix("_score") in (
            measure.removesuffix("_score"),
            "score",
        ):
            if self.max_fpr is not None:
                return f"recall at {100 * self.max_fpr:g}% false alarms"
            return in_words(measure)
        return self.name.removeprefix("neg_") if self.is_error else self.name

    def as_recall(self) -> Self:
        """Return a recall at a share of false alarms as the plain recall that it is."""
        return replace(self, name="recall", measure="recall", max_fpr=None)

    @property
    def unit(self) -> str:
        if not self.is_angular:
            return ""
        return "°²" if "neg_mean_sq" in self.scale else "°"

    def shown(self, score: Score) -> Score:
        """Return a score as people read it, with an error positive."""
        return 0.0 - score if self.is_error and score is not None else score  # type: ignore[operator, return-value]

    @property
    def is_explained_share(self) -> bool:
        """Whether it is R² or its kin, which are 0 for the best constant."""
        return bool(re.fullmatch(rf"({_EXPLAINED_SHARE})(_score)?", self.measure or ""))

    @property
    def floor(self) -> float:
        """The worst score that there can be."""
        if self.is_angular and self.is_error:
            return -(180.0 ** len(self.unit))
        if self.ceiling != 1 or self.is_explained_share or self.measure is None:
            return -math.inf
        return -1.0 if _AT_LEAST_MINUS_ONE.match(self.measure) else 0.0

    def interval(self, score: float, half_width: float) -> tuple[float, float]:
        """Return the ends of an interval, cut off where the scorer's range ends."""
        ceiling = math.inf if self.ceiling is None or score > self.ceiling else self.ceiling
        return max(score - half_width, min(self.floor, score)), min(score + half_width, ceiling)

    @property
    def is_angular(self) -> bool:
        return (self.measure or "").endswith(IN_DEGREES)

    @property
    def is_pooled(self) -> bool:
        """Whether it is measured against the spread of all folds' rows, not each fold's own."""
        return self.measure == "pooled_r2"

    @property
    def scale(self) -> str:
        """A name that is equal for scores that can be held against each other."""
        if self.max_fpr is not None:
            return f"{self.measure} with max_fpr={self.max_fpr:g}"
        return self.measure or self.name
