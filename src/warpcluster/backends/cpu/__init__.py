"""Numba kernels for NumPy arrays, on SIMD lanes and threads."""

from warpcluster.backends.cpu.dtw import CpuDTW
from warpcluster.backends.cpu.linkage import CpuLinkage
from warpcluster.backends.cpu.medoids import CpuMedoids
from warpcluster.backends.cpu.vectors import CpuVectors
from warpcluster.backends.portable import PortableBackend


class CpuBackend(CpuDTW, CpuVectors, CpuLinkage, CpuMedoids, PortableBackend):
    name = "cpu"
