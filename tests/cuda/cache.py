"""Build products on disk, named by a hash of all that went into them."""

import hashlib
import os
import threading
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "build" / "cuda-tests"


def cached(inputs, suffix, build):
    """Return the file that `build(path)` writes for `inputs`, building it only if it is missing."""
    path = FOLDER / (hashlib.sha256(repr(inputs).encode()).hexdigest()[:24] + suffix)
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        draft = path.with_stem(f"{path.stem}-{os.getpid()}-{threading.get_ident()}")
        build(draft)
        draft.replace(path)
    return path
