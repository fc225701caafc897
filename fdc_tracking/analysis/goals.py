"""What a scorer's name says about its scale, and the score to aim for on it."""

import math
import re

from fdc_tracking.curve import Curve
from fdc_tracking.errors import ConfigError

SHARE_OF_GAIN = 0.95
ROUNDING = 1e-12  # relative; the mean of equal scores can differ from them by this much

_EXPLAINED_SHARE = r"r2|explained_variance|d2_\w+"
_AT_MOST_ONE = re.compile(
    rf"({_EXPLAINED_SHARE}|(balanced_|matched_|top_k_)?accuracy|(average_)?precision|recall|f1"
    r"|fbeta|jaccard|roc_auc|matthews_corrcoef|cohen_kappa|(adjusted_)?rand|silhouette|v_measure"
    r"|(adjusted|normalized)_mutual_info|completeness|homogeneity|fowlkes_mallows)"
    r"(_(score|macro|micro|samples|weighted|ovr|ovo))*"
)


def is_error(scorer: str) -> bool:
    return scorer.startswith("neg_")


def is_explained_share(scorer: str) -> bool:
    """R² and its kin, which are 0 for the best constant."""
    return bool(re.fullmatch(rf"({_EXPLAINED_SHARE})(_score)?", scorer))


def ceiling_of(scorer: str) -> float | None:
    """The score of a perfect model, where the name tells."""
    if is_error(scorer):
        return 0.0
    return 1.0 if _AT_MOST_ONE.fullmatch(scorer) else None


def score_to_beat(curve: Curve) -> float | None:
    """The baseline, unless it is perfect. An R² below 0 explains nothing, whatever the dummy's."""
    baseline = curve.lead.baseline
    if baseline is None or baseline == ceiling_of(curve.scorer):
        return None
    return max(baseline, 0.0) if is_explained_share(curve.scorer) else baseline


def check_goal(scorer_name: str, goal: float | None) -> float | None:
    """The goal in the scorer's own sign: for an error, 5 and -5 both mean at most 5."""
    if goal is None:
        return None
    if not math.isfinite(goal):
        raise ConfigError(f"goal is {goal}, and must be a finite score of {scorer_name}.")
    if is_error(scorer_name):
        return 0.0 - abs(goal)
    ceiling = ceiling_of(scorer_name)
    if ceiling is not None and goal > ceiling:
        hint = f" Did you mean goal={goal / 100:g}?" if 2 <= goal <= 100 else ""
        raise ConfigError(f"goal is {goal:g}, but {scorer_name} is at most {ceiling:g}.{hint}")
    return float(goal)
