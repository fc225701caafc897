import pytest
from matplotlib.figure import Figure


@pytest.fixture
def ax():
    return Figure((9, 4.4), layout="constrained").subplots()
