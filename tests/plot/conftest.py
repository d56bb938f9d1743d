import pytest
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def render():
    """Draw every figure that a test made: some faults and warnings appear only then."""
    pyplot.switch_backend("agg")
    yield
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
    pyplot.close("all")
    for figure in figures:
        figure.draw_without_rendering()
