from dataclasses import replace

import pytest

from fdc_tracking.data import load_dataset
from fdc_tracking.errors import DataError


@pytest.fixture
def load(tmp_path):
    """Load a path, or text or bytes as a file. Keywords are those of the config."""

    def load(content, target="label", *, name="trials.csv", classes=True, **settings):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        data = load_dataset(path, target=target, **settings)
        return data if classes is None else replace(data, y=data.target(as_classes=classes))

    return load


@pytest.fixture
def refusal(load):
    """The one line with which loading is refused."""

    def refusal(*args, **settings):
        with pytest.raises(DataError) as caught:
            load(*args, **settings)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal
