"""Writing a file so that it is either whole or as it was before."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` once the block ends without an error.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        # A pipe or a device must not be replaced, and for a folder this raises the right error.
        with open(path, "wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    # Beside the target, because a rename is atomic within one file system only.
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename == str(draft):
            raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if draft.exists():
            draft.unlink()
