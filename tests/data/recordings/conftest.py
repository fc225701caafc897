import pytest

from tests.data.recorders import written


@pytest.fixture
def save(tmp_path):
    """Write an NWB file."""
    pytest.importorskip("pynwb", reason="needs the extra nwb")
    return lambda file, name="day.nwb": written(file, tmp_path / name)


@pytest.fixture
def mne():
    module = pytest.importorskip("mne", reason="needs the extra mne")
    with module.use_log_level("error"):
        yield module
