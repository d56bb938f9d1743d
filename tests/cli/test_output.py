"""What is written: the tables, the --out folder, and how the program ends."""

import csv
import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import warpcluster as wc
from warpcluster.cli import main, pictures
from warpcluster.cli.terminal import as_flags

PROGRAM = [sys.executable, "-m", "warpcluster"]
COMMANDS = ["kmeans", "kmedoids", "linkage", "distances", "predict", "info", "demo"]


@pytest.fixture(autouse=True)
def same_package_in_child_processes(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(wc.__file__).parent.parent), prepend=os.pathsep)


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_text_stays_text_in_every_table(run, rng):
    ids = ["=1+1", "+1", "-1", "@A1", "a;=1", 'say "x", y', "two\nlines", "$5 $x^", "'=1+1"]
    with open("odd.csv", "w", newline="") as file:
        rows = zip(ids, *rng.normal(size=(2, 9)), strict=True)
        csv.writer(file).writerows([("id", "=x", "@y"), *rows])
    expected = ["'" + name if name[0] in "=+-@'" else name for name in ids]
    found = run("kmeans odd.csv -k 2..3 --history --no-plot --out a")
    assert list(found.table.id) == expected
    assert '\n"a;=1",' in found.out
    run("linkage odd.csv -k 2 --out b")
    for folder, form in (("c", "square"), ("d", "pairs"), ("e", "npy")):
        run(f"distances odd.csv --format {form} --out {folder}")
    cells = set()
    for path in Path().glob("?/*.csv"):
        with path.open(newline="") as file:
            cells.update(cell for row in csv.reader(file) for cell in row)
    assert {"'=x", "'@y", *expected} < cells
    assert not {"=x", "@y", *ids[:4]} & cells
    run("kmeans odd.csv --init-labels b/labels.csv -k 2")


def test_a_second_run_replaces_all_of_the_first_and_nothing_else(run, tracks):
    run("kmeans tracks.csv -k 4 --history --no-plot --out result")
    Path("result/notes.txt").write_text("mine")
    assert "in place of 10 files" in run("kmeans tracks.csv -k 2 --no-plot --out result").err
    assert sorted(path.name for path in Path("result").iterdir()) == [
        *(".warpcluster.json", "centroid_0.csv", "centroid_1.csv", "labels.csv", "model.npz"),
        *("notes.txt", "summary.txt"),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("kmeans tracks.csv -k 2 --out mine", "labels.csv is not ours"),
        ("kmeans tracks.csv -k 2 --out edited", "centroid_0.csv was changed"),
        ("kmeans result/labels.csv -k 2 --out result", "would overwrite"),
        ("kmeans tracks.csv -k 2 --init result --out result", "would overwrite"),
        ("predict result tracks.csv --out result", "would overwrite"),
        ("kmeans series -k 1 --out series", "add to the input"),
        ("demo --out .", "tracks.csv is not ours"),
        ("kmeans tracks.csv -k 2 --out tracks.csv", "takes a folder"),
        ("kmeans tracks.csv -k 2 --out tracks.csv/x", "not a folder"),
    ],
)
def test_a_folder_that_would_lose_or_mix_files_is_refused(run, tracks, line, message):
    for folder in ("result", "edited"):
        run(f"kmeans tracks.csv -k 2 --no-plot --out {folder}")
    for name in ("mine/labels.csv", "edited/centroid_0.csv", "series/a.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("x\n1.5\n")
    before = snapshot()
    assert message in run(line, status=1).err
    assert snapshot() == before


@pytest.mark.parametrize("folder", ["result", "new/deep"])
def test_a_failure_while_writing_leaves_everything_as_it_was(run, tracks, monkeypatch, folder):
    run("kmeans tracks.csv -k 2 --no-plot --out result")
    before = snapshot()

    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pictures, "draw", full)
    assert "No space left" in run(f"kmeans tracks.csv -k 3 --out {folder}", status=1).err
    monkeypatch.setattr(pictures, "draw", lambda *args: signal.raise_signal(signal.SIGTERM))
    assert main(["kmeans", "tracks.csv", "-k", "3", "--out", folder]) == 130
    assert snapshot() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example(run, command):
    assert f"examples:\n  warpcluster {command}" in run(f"{command} --help").out


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--version"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == f"warpcluster {wc.__version__}\n"
    assert "warpcluster.cli.parser" in done.stderr
    assert "numpy" not in done.stderr


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")
@pytest.mark.parametrize("command", ["kmeans", "kmedoids"])
def test_a_process_puts_off_scikit_learns_imports_and_gives_the_same_results(run, points, command):
    for line in (
        f"{command} points.csv -k 2..3 --zscore feature --truth kind --out result",
        "predict result points.csv",
    ):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *PROGRAM[1:], *line.split()],
            capture_output=True,
            text=True,
            check=True,
        )
        assert done.stdout == run(line).out
        assert "sklearn.utils" in done.stderr
        assert "scipy.stats" not in done.stderr


def test_a_closed_pipe_is_no_error(tmp_path, rng):
    np.save(tmp_path / "x.npy", rng.normal(size=(300, 2)))
    line = [*PROGRAM, "distances", tmp_path / "x.npy"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"id,0,1,")
        process.stdout.close()
        assert process.stderr.read().endswith(b"Distance: euclidean.\n")
    assert process.returncode == 141


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_ends_the_process_with_no_traceback(tmp_path):
    line = [*PROGRAM, "kmeans", "-", "-k", "2", "--out", tmp_path / "result"]
    options = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(line, **options) as process:
        # More than a pipe holds, so this returns only once the program is reading.
        process.stdin.write(b"1.5,2\n" * 100_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGINT
    assert not (tmp_path / "result").exists()


def test_standard_input():
    done = subprocess.run(
        [*PROGRAM, "info", "-"],
        input="x,y\n1.5,2\n3,1\n",
        capture_output=True,
        text=True,
        check=True,
    )
    assert "2 rows of 2 features" in done.stdout


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Give missing='drop' or min_length=2.", "Give --missing drop or --min-length 2."),
        ("Give header=True or header=False.", "Give --header or --no-header."),
        ("Give id='store name', or sep=.", "Give --id 'store name', or --sep."),
        ("n_clusters=5 is more; sample_size must be 6", "-k 5 is more; --sample-size must be 6"),
        ("in/id=3/a.csv: 'time=4' is odd", "in/id=3/a.csv: 'time=4' is odd"),
    ],
)
def test_keywords_become_flags(message, expected):
    assert as_flags(message) == expected
