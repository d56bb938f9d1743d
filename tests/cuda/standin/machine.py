"""The pretend GPUs: devices, memory, streams and the count of waits.

Work is done at once, but its order is tracked as CUDA defines it. Touching memory that another
stream used, with no event between the two, raises `RaceError`.
"""

import threading
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Gpu:
    """What tests may read and set, inside `with gpu.watch():`."""

    #: Times that the host waited for computing to finish: `get`, `float`, `bool`, a mask, ...
    waits: int = 0
    #: Times that the host waited for one event, as streaming does to bound its pinned memory.
    event_waits: int = 0
    launches: int = 0
    #: Bytes copied from the host.
    uploaded: int = 0
    #: The bytes of the device. An allocation beyond them raises OutOfMemoryError.
    size: int = 1 << 30
    #: The bytes in use now, and the most there have been.
    used: int = 0
    peak: int = 0
    #: If set, that many allocations succeed and the next raises OutOfMemoryError, once.
    fail_after: int | None = None

    @contextmanager
    def watch(self, *, free=None, fail_after=None):
        """Start the counts from 0, with `free` bytes left on the device; lift the limits after."""
        self.__init__(used=self.used, peak=self.used, fail_after=fail_after)
        if free is not None:
            self.size = self.used + free
        try:
            yield self
        finally:
            self.size, self.fail_after = Gpu.size, None


class OutOfMemoryError(MemoryError):
    pass


class RaceError(RuntimeError):
    pass


class _Current(threading.local):
    def __init__(self):
        self.devices, self.streams = [0], []


DEVICES = 2
gpu, _current = Gpu(), _Current()


def current_device():
    return _current.devices[-1]


class Device:
    __hash__ = None

    def __init__(self, device=None):
        self.id = current_device() if device is None else int(device)

    def __int__(self):
        return self.id

    def __eq__(self, other):
        return isinstance(other, Device) and self.id == other.id

    def __repr__(self):
        return f"<CUDA Device {self.id}>"

    def __enter__(self):
        if not 0 <= self.id < DEVICES:
            raise RuntimeError("cudaErrorInvalidDevice: invalid device ordinal")
        _current.devices.append(self.id)
        return self

    def __exit__(self, *error):
        _current.devices.pop()

    def synchronize(self):
        gpu.waits += 1

    @property
    def attributes(self):
        return {"MultiProcessorCount": 2}

    @property
    def mem_info(self):
        return max(gpu.size - gpu.used, 0), gpu.size


class Event:
    def __init__(self, clock):
        self.clock = clock

    def synchronize(self):
        gpu.event_waits += 1


class Stream:
    """`clock` holds, for each stream, the last of its steps that this one is sure to follow."""

    def __init__(self, non_blocking=False):
        self.ptr, self.device_id = id(self), current_device()
        self.clock, self.freed = {self: 0}, {}

    def __enter__(self):
        if self.device_id != current_device():
            raise RuntimeError("The stream was created on another device than the current one")
        _current.streams.append(self)
        return self

    def __exit__(self, *error):
        _current.streams.pop()

    def record(self):
        return Event(dict(self.clock))

    def wait_event(self, event):
        _merge(self.clock, event.clock)

    def synchronize(self):
        gpu.waits += 1

    def _follow(self, uses, what):
        if any(self.clock.get(other, 0) < step for other, step in list(uses.items())):
            raise RaceError(f"{what} that another stream may still be using")


def _merge(clock, other):
    for stream, step in list(other.items()):
        clock[stream] = max(clock.get(stream, 0), step)


_null_stream = Stream()


def get_current_stream():
    return _current.streams[-1] if _current.streams else _null_stream


class Allocation:
    """Device memory, which goes back to the pool of the stream that allocated it, as in CuPy."""

    size = 0

    def __init__(self, size):
        self.device_id, self.stream, self.uses = current_device(), get_current_stream(), {}
        size = -(-size // 512) * 512
        injected = gpu.fail_after == 0
        if gpu.fail_after is not None:
            gpu.fail_after = gpu.fail_after - 1 if gpu.fail_after else None
        if injected or gpu.used + size > gpu.size:
            raise OutOfMemoryError(
                f"Out of memory allocating {size:,} bytes (allocated so far: {gpu.used:,} bytes)."
            )
        self.stream._follow(self.stream.freed, "The pool may hand out memory")
        self.size = size
        gpu.used += size
        gpu.peak = max(gpu.peak, gpu.used)
        self.touch()

    def touch(self, any_device=False):
        """Note that work on the current stream uses this memory."""
        if self.device_id != current_device() and not any_device:
            raise ValueError(
                f"The device where the array resides ({self.device_id}) is different from the "
                f"current device ({current_device()})."
            )
        stream = get_current_stream()
        stream._follow(self.uses, "Work was queued on an array")
        self.uses[stream] = stream.clock[stream] = stream.clock[stream] + 1

    def __del__(self, gpu=gpu, merge=_merge):
        gpu.used -= self.size
        merge(self.stream.freed, self.uses)


class MemoryPool:
    def free_bytes(self):
        return 0

    def used_bytes(self):
        return gpu.used

    def get_limit(self):
        return 0
