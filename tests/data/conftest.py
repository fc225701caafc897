import pytest

from fdc_tracking.data import DataFile, Selection, load_dataset
from fdc_tracking.errors import DataError


@pytest.fixture
def load(tmp_path):
    """Load a path, or text or bytes as a file. Keywords are those of the config."""

    def load(content, target="label", *, name="trials.csv", classes=True, **settings):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        reading = {k: settings.pop(k) for k in ("sheet", "missing", "encoding") if k in settings}
        target = (target,) if isinstance(target, str) else target
        return load_dataset(
            DataFile(path, **reading), Selection(target, **settings), classes=classes
        )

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
