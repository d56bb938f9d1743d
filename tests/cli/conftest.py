import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from warpcluster.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def table(self):
        table = pd.read_csv(io.StringIO(self.out), dtype=object, keep_default_na=False)
        numeric = [name for name in table if not name.startswith("id")]
        return table.astype({name: int if name == "cluster" else float for name in numeric})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a fresh working folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, status=0):
        capsys.readouterr()
        found = Run(main([*line.split(), *map(str, more)]), *capsys.readouterr())
        assert found.status == status, found.err
        if status:
            assert (found.out, found.err.count("\n")) == ("", 1), found.err
        return found

    return run


@pytest.fixture
def tracks(tmp_path, rng):
    """Write tracks.csv, a long table of three families, and return its series."""
    series, frames = [], []
    for i in range(18):
        along = np.linspace(0, 1, rng.integers(6, 15))[:, None]
        series.append([10, 130] + along * [[20, 5], [2, -25], [15, 30]][i % 3])
        series[-1] += rng.normal(0, 0.5, series[-1].shape)
        frame = pd.DataFrame(series[-1], columns=["lat", "lon"])
        time = pd.date_range("2020-01-20", periods=len(frame))
        frames.append(frame.assign(storm=f"s{i}", time=time, kind="abc"[i % 3], w=1 + i % 4))
    pd.concat(frames)[["storm", "time", "lat", "lon", "kind", "w"]].to_csv(
        tmp_path / "tracks.csv", index=False
    )
    return series


@pytest.fixture
def points(tmp_path, rng):
    """Write points.csv, a plain table of three clouds, and return its features."""
    X = rng.normal(size=(30, 3)) + np.tile([[0, 0, 9], [9, 0, 0], [0, 9, 0]], (10, 1))
    frame = pd.DataFrame(X, columns=["x", "y", "z"], index=[f"p{i}" for i in range(30)])
    frame.assign(kind=list("abc") * 10).to_csv(tmp_path / "points.csv", index_label="name")
    return X
