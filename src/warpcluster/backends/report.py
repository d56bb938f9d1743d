"""What this machine can run."""

from warpcluster.backends import cuda
from warpcluster.backends.host import free_host_memory, usable_cores
from warpcluster.backends.limits import format_bytes


def show_backends() -> None:
    """Print each backend, and what it runs on here or why it cannot."""
    import numba
    import numpy

    from warpcluster.backends.cpu.simd import REGISTER_BYTES

    problem = cuda.why_unusable()
    print(
        f"cpu       Numba {numba.__version__}, {usable_cores()} thread(s), "
        f"{8 * REGISTER_BYTES}-bit SIMD, {format_bytes(free_host_memory())} free",
        f"cuda      {f'not usable: {problem}' if problem else '; '.join(cuda.describe_gpus())}",
        f"portable  any array API library, such as NumPy {numpy.__version__}",
        sep="\n",
    )
