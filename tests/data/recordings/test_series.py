import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fdc_tracking.data import load_dataset
from tests.data.recorders import poisson_spikes, session

pynwb = pytest.importorskip("pynwb", reason="needs the extra nwb")

STEPS = np.random.default_rng(0).uniform(2, 6, 24)
STEPS[10] = 30  # which is no pause
CHANGES, ON = 1 + np.cumsum(STEPS), np.arange(24) % 2
KINDS = {
    "step": lambda **k: pynwb.TimeSeries(data=ON, unit="-", continuity="step", **k),
    "unstated": lambda **k: pynwb.TimeSeries(data=ON, unit="-", **k),
    "features": lambda **k: pynwb.misc.AbstractFeatureSeries(
        data=ON[:, None] * 1.0, features=["contrast"], feature_units=["-"], **k
    ),
    "marks": lambda name, timestamps: pynwb.misc.IntervalSeries(
        name=name, data=(2 * ON - 1).astype("int8"), timestamps=timestamps
    ),
}


def with_light(series):
    file = session(poisson_spikes(140))
    file.add_acquisition(series)
    return file


@pytest.mark.parametrize("kind", KINDS)
def test_a_value_that_persists_holds_until_the_next(save, kind):
    path = save(with_light(KINDS[kind](name="light", timestamps=CHANGES)))
    centres = np.arange(CHANGES[0], CHANGES[-1] - 0.1, 0.1) + 0.05
    expected = [ON[np.less_equal(CHANGES, centre)][-1] for centre in centres]
    assert_array_equal(load_dataset(path, target="light", bin=0.1).y, expected)


def test_instantaneous_events_have_no_value_between_them(refusal, save):
    licks = pynwb.TimeSeries(
        name="licks", data=STEPS, unit="-", timestamps=CHANGES, continuity="instantaneous"
    )
    assert "instantaneous" in refusal(save(with_light(licks)), "licks", bin=0.1)
