"""Which GPUs there are, and why none can be used."""

import os
from functools import cache

_INSTALL = (
    "pip install 'warpcluster[cuda13]', or 'warpcluster[cuda12]' if nvidia-smi shows CUDA 12."
)


def why_unusable(index: int | None = None) -> str | None:
    """Return why GPU `index`, or the current one, cannot be used and what to do; None if it can."""
    try:
        import cupy
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return f"CuPy is not installed. To get it: {_INSTALL}"
        return f"CuPy does not load ({_gist(error)}). To get one that fits: {_INSTALL}"
    runtime = cupy.cuda.runtime
    try:
        count = runtime.getDeviceCount()
    except RuntimeError as error:
        return _why_no_devices(error, runtime.driverGetVersion())
    if index is not None and index >= count:
        return f"there is no cuda:{index}; the {count} GPU(s) here are numbered from 0."
    try:
        cupy.cuda.nvrtc.getVersion()
    except (ImportError, OSError, RuntimeError) as error:
        return f"NVRTC, which compiles the kernels, is missing ({_gist(error)}). Try: {_INSTALL}"
    try:
        _run_a_kernel(cupy.cuda.Device(index).id, os.getpid())
    except Exception as error:  # CuPy's compile and driver errors share no narrower base
        return f"a trial kernel failed ({_gist(error)}). If CUDA is incomplete: {_INSTALL}"
    return None


def describe_gpus() -> list[str]:
    """Return a line for each GPU, or no lines if `why_unusable` has a reason."""
    if why_unusable():
        return []
    from cupy.cuda import runtime

    return [
        f"cuda:{index}: {gpu['name'].decode()}, {gpu['totalGlobalMem'] / 2**30:.0f} GiB, "
        f"compute capability {gpu['major']}.{gpu['minor']}"
        for index, gpu in enumerate(
            map(runtime.getDeviceProperties, range(runtime.getDeviceCount()))
        )
    ]


def _why_no_devices(error: RuntimeError, driver: int) -> str:
    if not driver:
        return "no NVIDIA driver was found. Install one, or give this container access to it."
    if "cudaErrorInsufficientDriver" in str(error):
        return (
            f"the NVIDIA driver supports CUDA {driver // 1000}.{driver % 1000 // 10}, which is "
            f"too old for this CuPy. Update the driver, or remove CuPy and: {_INSTALL}"
        )
    if "cudaErrorNoDevice" in str(error):
        return "the NVIDIA driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES."
    return (
        f"CUDA does not start ({_gist(error)}). Check nvidia-smi; and note that a forked process "
        "cannot use a GPU once its parent has."
    )


@cache
def _run_a_kernel(index: int, process: int) -> None:
    """Find missing headers or a GPU too old for this CUDA, once: a failure is not cached."""
    import cupy

    with cupy.cuda.Device(index):
        cupy.arange(1)


def _gist(error: Exception) -> str:
    """CuPy frames some messages in rows of "=", and follows the first line with a page more."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip("= ")]
    return " ".join(lines[:3]) or type(error).__name__
