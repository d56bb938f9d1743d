"""The one place that picks a device and a backend."""

import math
import re
from dataclasses import dataclass
from importlib.util import find_spec
from numbers import Real
from typing import Any

import array_api_compat as compat
import numpy as np

from warpcluster.backends.host import usable_cores
from warpcluster.backends.protocol import Backend
from warpcluster.data.arrays import Array, namespace
from warpcluster.data.checks import check_choice, check_integer
from warpcluster.data.dtw_options import DTWOptions

BACKENDS = ("portable", "cpu", "cuda")
#: `device="auto"` leaves a smaller job on the CPU, which does this much in the second or so that
#: it takes to start CUDA.
GPU_WORTHY_WORK = 2e10


@dataclass(frozen=True)
class Placement:
    """The options that say where a call computes, and with how much."""

    device: str | None = None
    backend: str | None = None
    n_jobs: int | None = None
    memory: int | None = None

    def __post_init__(self) -> None:
        if self.device is not None and not re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(self.device)):
            raise ValueError(
                f"device must be None, 'auto', 'cpu', 'cuda' or 'cuda:N'; got {self.device!r}."
            )
        if self.backend is not None:
            check_choice("backend", self.backend, BACKENDS)
        if self.n_jobs not in (None, -1):
            check_integer("n_jobs", self.n_jobs)
        if self.memory is not None:
            # Such as memory=2e9.
            whole = (
                isinstance(self.memory, Real) and self.memory % 1 == 0 and self.memory is not True
            )
            check_integer("memory", int(self.memory) if whole else self.memory)

    def open(self, data: Array, work: float = 0) -> Backend:
        """Return the backend for a job on `data`, which is an array from `adopt`.

        `work` is the job's rough count of differences to take; only `device="auto"` reads it.
        """
        n_jobs = usable_cores() if self.n_jobs in (None, -1) else int(self.n_jobs or 1)
        limits = n_jobs, None if self.memory is None else int(self.memory)
        device = self._device(data, work)
        if device is not None and device.startswith("cuda"):
            from warpcluster.backends import cuda

            self._check_backend("cuda", device)
            index = int(device[5:]) if ":" in device else None
            return cuda.open_gpu(index, *limits, portable=self.backend == "portable")
        if device == "cpu" and self.backend != "portable":
            from warpcluster.backends.cpu import CpuBackend

            self._check_backend("cpu", device)
            return CpuBackend(np, "cpu", *limits)
        from warpcluster.backends.portable import PortableBackend

        xp, where = (np, "cpu") if device == "cpu" else (namespace(data), compat.device(data))
        return PortableBackend(xp, where, *limits)

    def _device(self, data: Any, work: float) -> str | None:
        """Return "cpu", "cuda" or "cuda:N", or None for where some other library has the data."""
        on_gpu = compat.is_cupy_array(data)
        if self.device not in (None, "auto"):
            stays = on_gpu and str(self.device) == "cuda"
            return f"cuda:{data.device.id}" if stays else str(self.device)
        if on_gpu and self.backend != "cpu":
            return f"cuda:{data.device.id}"
        if self.backend in ("cpu", "cuda"):
            return self.backend
        if not isinstance(data, np.ndarray):
            return None
        if self.device == "auto" and work >= GPU_WORTHY_WORK and find_spec("cupy"):
            from warpcluster.backends import cuda

            return "cpu" if cuda.why_unusable() else "cuda"
        return "cpu"

    def _check_backend(self, native: str, device: str) -> None:
        if self.backend not in (None, "portable", native):
            raise ValueError(f"backend={self.backend!r} cannot run on device={device!r}.")


def small_pair_shortcut(a: Array, b: Array, options: DTWOptions) -> float:
    """Return the distance of a small pair in NumPy without opening a backend, or else NaN."""
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        from warpcluster.backends.cpu.dtw import small_pair_distance

        return small_pair_distance(a, b, options)
    return math.nan
