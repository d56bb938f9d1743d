"""Measuring what NumPy allocates."""

import tracemalloc
from contextlib import contextmanager
from types import SimpleNamespace


@contextmanager
def peak_memory():
    """Yield an object whose `bytes` is, afterwards, the most that the block held at once."""
    peak = SimpleNamespace()
    tracemalloc.start()
    try:
        yield peak
        peak.bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def peak_bytes(call):
    call()  # compiling takes memory too
    with peak_memory() as peak:
        call()
    return peak.bytes
