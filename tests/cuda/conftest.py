from pathlib import Path


def pytest_collection_modifyitems(items):
    """These tests are of the kernels and their launch, which the portable backend does not use."""
    here = Path(__file__).parent
    items[:] = [i for i in items if not (i.path.parent == here and "cupy-portable" in i.name)]
