"""Numba kernels for NumPy arrays, on SIMD lanes and threads."""

from warpcluster.backends.portable import PortableBackend


class CpuBackend(PortableBackend):
    name = "cpu"
