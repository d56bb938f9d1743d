"""Cutting a range into pieces."""

from collections.abc import Iterator


def slices(stop: int, size: int, start: int = 0) -> Iterator[slice]:
    """Cover `start:stop` with slices of `size`, or of 1 if that is less. None passes `stop`."""
    size = max(size, 1)
    return (slice(at, min(at + size, stop)) for at in range(start, stop, size))
