"""What is loaded depends neither on the features' unit nor on how the classes are spelt."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.data.writers import SCORE, WITH_WORDS, WRITERS, X, saved, score, trials

POWERS = range(-15, 16)


@pytest.mark.parametrize("power", POWERS)
def test_lda_scores_the_same_in_any_unit(load, tmp_path, power):
    format = list(WRITERS)[power % len(WRITERS)]
    assert score(load(saved(trials(values=X * 10.0**power), format, tmp_path))) == SCORE


def sensors(rng):
    n = rng.choice([12, 40, 150])
    return pd.DataFrame(
        {
            "noise": rng.normal(size=n).round(rng.integers(1, 6)),
            "counts": rng.poisson(rng.choice([0.5, 20]), n),
            "sorted": np.sort(rng.gamma(2, size=n)),
            "drift": 2e5 + np.cumsum(rng.normal(size=n)),
            "signs": rng.choice([-1e6, 0, 1e6], n),
            "levels": rng.choice([-3, 1, 2], n),
            "clock": 0.3 + 2.5 * np.arange(n),
        }
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_same_rows_and_columns_are_kept_in_any_unit(load, seed):
    rng = np.random.default_rng(seed)
    frame, header, totals = sensors(rng), bool(seed % 2), seed % 3 == 0
    whole = pd.concat([frame, frame.sum().to_frame().T]) if totals else frame
    for power in POWERS:
        data = load((whole * 10.0**power).to_csv(index=False, header=header), None)
        assert_allclose(data.X, frame.drop(columns="clock") * 10.0**power, rtol=1e-14)


@pytest.mark.parametrize("power", [-15, -7, 0, 9])
def test_a_header_of_wavelengths_is_found_in_any_unit(load, power):
    names = np.arange(400, 410, 2) * 10.0**power
    spectra = pd.DataFrame(np.random.default_rng(0).random((8, 5)), columns=names)
    assert len(load(spectra.to_csv(index=False), None).X) == 8


@pytest.mark.parametrize("seed", range(12))
def test_lda_scores_the_same_however_the_classes_are_spelt(load, tmp_path, seed):
    spellings = ["1", "01", "1.0", "1.10", "1.1", "1e0", "TRUE", "None", "NA", "inf", "-", "100%"]
    labels = sorted(np.random.default_rng(seed).choice(spellings, 3, replace=False))
    data = load(saved(trials(labels), WITH_WORDS[seed % len(WITH_WORDS)], tmp_path), missing=[])
    assert (data.y[:3].tolist(), score(data)) == (labels, SCORE)
