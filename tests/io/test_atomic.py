import os
import stat

import pytest

from warpcluster.io.atomic import atomic_write


def test_the_file_changes_only_when_the_block_ends(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with atomic_write(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, error):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(error), atomic_write(path) as file:  # noqa: PT012
        file.write(b"half")
        raise error
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_errors_name_the_path_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing.out"):
        atomic_write(tmp_path / "missing" / "out").__enter__()
    with pytest.raises(IsADirectoryError, match=tmp_path.name):
        atomic_write(tmp_path).__enter__()


def test_permissions_are_the_usual_ones_or_those_of_the_old_file(tmp_path):
    plain, new, private = (tmp_path / name for name in ("plain", "new", "private"))
    plain.touch()
    private.touch(0o600)
    for path in new, private:
        with atomic_write(path) as file:
            file.write(b"x")
    assert new.stat().st_mode == plain.stat().st_mode
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_links_and_pipes_are_written_through(tmp_path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to("real")
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        for path in link, pipe:
            with atomic_write(path) as file:
                file.write(b"x")
        assert reader.read() == (tmp_path / "real").read_bytes() == b"x"
    assert link.is_symlink()
    assert pipe.is_fifo()
