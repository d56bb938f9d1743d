"""CUDA kernels, launched through CuPy. Importing this package does not import CuPy."""

from warpcluster.backends.cuda.devices import describe_gpus, why_unusable
from warpcluster.backends.cuda.dtw import CudaDTW
from warpcluster.backends.cuda.linkage import CudaLinkage
from warpcluster.backends.cuda.vectors import CudaVectors
from warpcluster.backends.cuda.workspace import CupyWorkspace
from warpcluster.backends.portable import PortableBackend
from warpcluster.backends.protocol import Backend

__all__ = ["describe_gpus", "open_gpu", "why_unusable"]


class PortableOnCupy(CupyWorkspace, PortableBackend):
    """The array API code, on a GPU."""


class CudaBackend(CudaLinkage, CudaDTW, CudaVectors, PortableOnCupy):
    name = "cuda"
    cells_per_call = 1 << 37


def open_gpu(index: int | None, n_jobs: int, memory: int | None, *, portable: bool) -> Backend:
    """Return a backend on GPU `index`, or on the current one; raise RuntimeError if it cannot."""
    if reason := why_unusable(index):
        raise RuntimeError(f"Cannot compute on a GPU: {reason} Or pass device='cpu'.")
    return (PortableOnCupy if portable else CudaBackend)(index, n_jobs, memory)
