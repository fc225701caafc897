"""Scorers' names as people say them."""

import re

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


def in_words(measure: str) -> str:
    """Without the "neg_" of an error, which people are shown as a positive number."""
    pattern = rf"(?:neg_)?(.*?)(?:_score)?(?:_({'|'.join(_AVERAGES)}))?"
    match = re.fullmatch(pattern, measure, re.DOTALL)
    assert match is not None
    words = re.sub(rf"(?<![^_])({'|'.join(_WORDS)})(?![^_])", lambda w: _WORDS[w[0]], match[1])
    return words.replace("_", " ") + (f" ({_AVERAGES[match[2]]})" if match[2] else "")
