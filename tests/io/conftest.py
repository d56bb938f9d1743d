import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a text file in a fresh working folder, and return its name."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return name

    return write
