import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from fdc_tracking import Dropping, NoSweep, compute_curve, summarize
from fdc_tracking.analysis.significance import guessing_score


@pytest.mark.parametrize(
    ("scoring", "shares"),
    [
        ("f1", [0.8, 0.2]),
        ("precision", [0.3, 0.7]),
        ("recall", [0.8, 0.2]),
        ("f1_macro", [0.6, 0.3, 0.1]),
        ("jaccard_weighted", [0.6, 0.3, 0.1]),
    ],
)
def test_it_is_what_the_random_dummies_of_scikit_learn_score(scoring, shares):
    y = np.random.default_rng(0).choice(len(shares), 20_000, p=shares) + 1  # 1 is the positive
    X = np.zeros((len(y), 1))
    guessers = [DummyClassifier(strategy=s, random_state=1) for s in ("stratified", "uniform")]
    if scoring == "f1":  # flagging every row
        guessers.append(DummyClassifier(strategy="constant", constant=1))
    expected = max(cross_val_score(guesser, X, y, scoring=scoring).mean() for guesser in guessers)
    curve = compute_curve(DummyClassifier(), X, y, sweep=NoSweep(), scoring=scoring)
    assert guessing_score(curve) == pytest.approx(expected, abs=0.01)


def test_noise_has_no_signal_where_guessing_beats_the_dummy():
    X, y = np.random.default_rng(0).standard_normal((1000, 8)), np.arange(1000) % 4
    curve = compute_curve(GaussianNB(), X, y, sweep=Dropping(draws=3), scoring="f1_macro")
    assert curve.primary.mean().max() > curve.primary.baseline + 0.1
    assert "not shown to beat chance" in summarize(curve).sentence
    assert "0.25" in summarize(curve).sentence
