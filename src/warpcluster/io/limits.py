"""How much input the readers take. Anything larger is refused before it is parsed."""

from warpcluster.backends.host import free_host_memory

MOST_FILES = 1_000_000
MOST_COLUMNS = 1_000_000
MOST_BYTES = 16 << 30
MOST_WORKBOOK_CELLS = 100_000_000
#: Parsed cells, the numbers made from them and the bytes themselves are all held at once.
_MEMORY_PER_BYTE = 3
#: Asking the system for its free memory takes longer than reading this much.
_ALWAYS_FITS = 16 << 20


def check_bytes(size: int, name: str) -> None:
    """Refuse input that unpacks to `size` bytes, if that is past the limit or cannot fit."""
    if size <= _ALWAYS_FITS:
        return
    advice = "Save the numbers as .npy, which is read from disk piece by piece."
    if size > MOST_BYTES:
        raise ValueError(
            f"{name} holds {size / 2**30:.1f} GiB; the limit is {MOST_BYTES >> 30} GiB. {advice}"
        )
    if size * _MEMORY_PER_BYTE > (free := free_host_memory()):
        raise ValueError(
            f"Reading {name} needs about {size * _MEMORY_PER_BYTE / 2**30:.1f} GiB of memory, "
            f"but {free / 2**30:.1f} GiB is free. {advice}"
        )


def check_count(count: int, most: int, what: str, name: str) -> None:
    if count > most:
        raise ValueError(f"{name} has {count:,} {what}; the limit is {most:,}.")
