"""Arrays of any library: taking them in, moving them, and handing results back."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from operator import attrgetter
from typing import Any

import array_api_compat as compat
import numpy as np
from numpy.typing import NDArray

#: An array of any array API library, on any device.
type Array = Any
#: NumPy arrays, which are always on the host.
type HostArray = NDArray[Any]
type Indices = NDArray[np.int64]

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_NUMPY = (np.ndarray, np.generic)
_DLPACK_CPU, _DLPACK_CUDA = 1, 2


def namespace(x: Array) -> Any:
    """Return the array API namespace of `x`."""
    # NumPy 2 follows the standard itself, and is quicker to import and call than its wrapper.
    return np if isinstance(x, np.ndarray) else compat.array_namespace(x)


def on_own_gpu[Function: Callable[..., Any]](function: Function) -> Function:
    """Run `function` on the GPU of its first CuPy argument, since CuPy computes on the current one.

    That argument may also be a list of arrays, or have one as its `values`. Whatever computes on
    a user's array, rather than on a backend's, needs this.
    """

    @wraps(function)
    def placed(*args: Any, **kwargs: Any) -> Any:
        for x in args if "cupy" in sys.modules else ():
            x = x[0] if isinstance(x, list) and x else getattr(x, "__dict__", {}).get("values", x)
            if compat.is_cupy_array(x):
                with x.device:
                    return function(*args, **kwargs)
        return function(*args, **kwargs)

    return placed  # type: ignore[return-value]


def is_array(x: Any) -> bool:
    return isinstance(x, np.ndarray) or compat.is_array_api_obj(x)


def is_dask(x: Any) -> bool:
    return hasattr(x, "__dask_graph__")


def is_mapped(x: Any) -> bool:
    """Tell whether `x` is a view of a memory-mapped file."""
    while isinstance(x, np.ndarray):
        if isinstance(x, np.memmap):
            return True
        x = x.base
    return False


def adopt(x: Any, name: str = "X") -> Array:
    """Return `x` as an array of real numbers that a backend can read, copying only if it must.

    Lists and DataFrames become NumPy arrays. PyTorch and JAX arrays on a CPU or CUDA device
    become NumPy or CuPy views. Any other array API array stays as it is.
    """
    if isinstance(x, _NUMPY) or not is_array(x):
        return _adopt_on_host(x, name)
    if is_dask(x):
        raise TypeError(f"{name} cannot be a Dask array here; call its .compute() first.")
    xp = namespace(x)
    if compat.is_torch_array(x):
        x = x.detach()
    if xp.isdtype(x.dtype, "complex floating"):
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if not (compat.is_torch_array(x) or compat.is_jax_array(x)):
        return x
    if working_dtype(x) == FLOAT32 and x.dtype != xp.float32:
        x = xp.astype(x, xp.float32)  # NumPy and CuPy cannot view bfloat16
    kind = x.__dlpack_device__()[0]
    if kind == _DLPACK_CUDA:
        import cupy

        return cupy.from_dlpack(x)
    return np.from_dlpack(x) if kind == _DLPACK_CPU else x


def _adopt_on_host(x: Any, name: str) -> HostArray:
    if type(x) is np.ndarray and x.dtype.kind in "fiub":
        return x
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(x):
        raise TypeError(f"{name} is sparse, but dense data is required; call its .toarray().")
    if is_dask(x):
        raise TypeError(f"{name} cannot be a Dask collection here; call its .compute() first.")
    if isinstance(x, np.ma.MaskedArray):
        x = np.ma.filled(cast(x, working_dtype(x)), np.nan)
    try:
        array = np.asarray(x)
        if array.dtype == object:
            # pandas has missing values of its own.
            array = (
                x.to_numpy(np.float64, na_value=np.nan)
                if hasattr(x, "isna")
                else array.astype(np.float64)
            )
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} is not an array of numbers: {_culprit(x, error)}") from None
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold numbers, but its dtype is {array.dtype}.")
    return array


def _culprit(x: Any, error: Exception) -> str:
    columns = x.dtypes.items() if hasattr(x, "columns") and hasattr(x.dtypes, "items") else ()
    if text := [column for column, dtype in columns if dtype.kind not in "fiub"]:
        return f"column {text[0]!r} is not numeric ({error})."
    if "inhomogeneous" in str(error):
        return (
            "its rows differ in length. Series of different lengths go to DTWKMeans, dtw_cdist, "
            "dtw_paired or metric='dtw'."
        )
    return str(error)


def working_dtype(x: Array) -> np.dtype[Any]:
    """Return the precision that `x` is computed in: float32 for narrow floats, else float64."""
    if isinstance(x, np.ndarray):
        return FLOAT32 if x.dtype.kind == "f" and x.dtype.itemsize <= 4 else FLOAT64
    xp = namespace(x)
    narrow = xp.isdtype(x.dtype, "real floating") and xp.finfo(x.dtype).bits <= 32
    return FLOAT32 if narrow else FLOAT64


@on_own_gpu
def cast(x: Array, dtype: np.dtype[Any]) -> Array:
    """Convert `x`, of any library, to the counterpart of a NumPy dtype; no copy if it has it."""
    if isinstance(x, np.ndarray):
        return x.astype(dtype, copy=False)
    xp = namespace(x)
    return xp.astype(x, getattr(xp, dtype.name), copy=False)


def to_host(x: Array) -> HostArray:
    """Return `x` as a NumPy array. For data on a GPU this waits for the device."""
    if isinstance(x, _NUMPY):
        return np.asarray(x)
    if compat.is_cupy_array(x):
        return x.get()
    if compat.is_torch_array(x):
        return x.detach().cpu().numpy()
    return np.from_dlpack(x, device="cpu")


def move(x: Array, xp: Any, device: Any) -> Array:
    """Return `x` as an array of library `xp` on `device`; no copy if it is there already."""
    if xp is np:
        return to_host(x)
    if namespace(x) is xp:
        return x if compat.device(x) == device else compat.to_device(x, device)
    if compat.is_cupy_array(x) and (compat.is_torch_namespace(xp) or compat.is_jax_namespace(xp)):
        return compat.to_device(xp.from_dlpack(x), device)
    host = to_host(x)
    return xp.asarray(host if host.flags.writeable else host.copy(), device=device)


def beside(x: Array, other: Array) -> Array:
    """Return `x` in the library of `other`, and on its device."""
    return move(x, namespace(other), compat.device(other))


@on_own_gpu
def take(x: Array, indices: Indices, axis: int = 0) -> Array:
    """Return the parts of `x` at indices that are on the host."""
    return namespace(x).take(x, beside(indices, x), axis=axis)


@on_own_gpu
def concat(arrays: list[Array]) -> Array:
    return namespace(arrays[0]).concat(arrays)


@on_own_gpu
def reshape(x: Array, shape: tuple[int, ...]) -> Array:
    return namespace(x).reshape(x, shape)


def adopt_all(items: Sequence[Any], name: str) -> list[Array]:
    """`adopt` each item, and bring all to one library and one dtype, ready to be joined."""
    plain = set(map(type, items)) == {np.ndarray} and len(set(map(attrgetter("dtype"), items))) == 1
    if plain and items[0].dtype.kind in "fiub":
        return list(items)
    arrays = [adopt(item, f"{name}[{at}]") for at, item in enumerate(items)]
    if len(set(map(type, arrays))) > 1:
        arrays = [beside(array, arrays[0]) for array in arrays]
    if len({array.dtype for array in arrays}) > 1:
        dtype = np.result_type(*{working_dtype(array) for array in arrays})
        arrays = [cast(array, dtype) for array in arrays]
    return arrays


@dataclass(frozen=True)
class Origin:
    """The array library and the device that an input came from, where results go back to."""

    xp: Any = None  # None stands for NumPy, so that an origin on the host can be pickled
    device: Any = None

    @classmethod
    def of(cls, x: Any) -> "Origin":
        if isinstance(x, _NUMPY) or not is_array(x) or is_dask(x):
            return cls()
        return cls(namespace(x), compat.device(x))

    def restore(self, x: Array) -> Array:
        return move(x, self.xp or np, self.device)
