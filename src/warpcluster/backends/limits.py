"""Refusing a job that cannot fit, before the work starts."""

from warpcluster.backends.protocol.workspace import Workspace

#: Anything this small is taken to fit, since asking a system costs more than a small call.
_SMALL_BYTES = 1 << 24


def format_bytes(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def check_fits(backend: Workspace, nbytes: float, what: str, advice: str) -> None:
    """Raise MemoryError if the device has no room for `what`. `advice` says what to do instead."""
    if nbytes > _SMALL_BYTES and nbytes > (free := backend.free_memory()):
        raise MemoryError(
            f"{what} would take {format_bytes(nbytes)}, but {format_bytes(free)} is free. {advice}"
        )
