"""A device array that is no NumPy array, and refuses what CuPy refuses or gets silently wrong."""

import operator
from types import SimpleNamespace

import numpy as np

from tests.cuda.standin.machine import Allocation, Device, current_device, gpu


class ndarray:
    # NumPy's operators then defer to ours, which refuse a host operand.
    __array_ufunc__ = None
    __hash__ = None

    def __init__(self, values, memory=None):
        if values.dtype.kind not in "biufc" or values.dtype == np.longdouble:
            raise ValueError(f"Unsupported dtype {values.dtype}")
        self._values, self._memory = values, memory or Allocation(values.nbytes)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Use `.get()`.")

    @property
    def device(self):
        return Device(self._memory.device_id)

    @property
    def data(self):
        return SimpleNamespace(ptr=self._values.ctypes.data, device_id=self._memory.device_id)

    @property
    def flags(self):
        flags = self._values.flags
        return SimpleNamespace(c_contiguous=flags.c_contiguous, f_contiguous=flags.f_contiguous)

    @property
    def shape(self):
        return self._values.shape

    @shape.setter
    def shape(self, shape):
        self._values = np.reshape(self._values, shape, copy=False)

    def get(self):
        self._memory.touch(any_device=True)
        gpu.waits += 1
        return np.array(self._values, order="C")

    def __len__(self):
        return len(self._values)

    def __iter__(self):
        return (self[i] for i in range(len(self)))

    def __repr__(self):
        return repr(self.get())

    def __format__(self, spec):
        return format(self.get(), spec)

    def __reduce__(self):
        return array, (self.get(),)

    def __getitem__(self, key):
        return compute(operator.getitem, self, _index(key))

    def __setitem__(self, key, value):
        self._memory.touch()
        compute(operator.setitem, self, _index(key), value)


def _index(key):
    """Indices may come from the host. A mask waits, since the size of the result depends on it."""
    parts = []
    for part in key if isinstance(key, tuple) else (key,):
        part = asarray(part) if isinstance(part, list | np.ndarray) else part
        gpu.waits += isinstance(part, ndarray) and part.dtype == bool
        parts.append(part)
    # With an ellipsis NumPy gives a view of one element, as CuPy does, and not a scalar.
    return tuple(parts) if any(part is ... for part in parts) else (*parts, ...)


def _unwrap(value, operands):
    if isinstance(value, ndarray):
        operands.append(value)
        return value._values
    if isinstance(value, np.ndarray):
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    if type(value) in (list, tuple):
        return type(value)(_unwrap(item, operands) for item in value)
    return value


def _root(values):
    while isinstance(values.base, np.ndarray):
        values = values.base
    return values


def _wrap(result, operands):
    if isinstance(result, list | tuple):
        return tuple(_wrap(item, operands) for item in result)
    if not isinstance(result, np.ndarray | np.generic):
        return result
    values = np.asarray(result)
    for operand in operands:
        if _root(values) is _root(operand._values):
            return operand if values is operand._values else ndarray(values, operand._memory)
    for operand in operands:
        operand._memory.touch()
    return ndarray(values)


def compute(function, *args, **kwargs):
    """Apply a NumPy function to device arrays. A GPU gives no floating-point warnings."""
    operands = []
    args = _unwrap(args, operands)
    kwargs = {name: _unwrap(value, operands) for name, value in kwargs.items()}
    with np.errstate(all="ignore"):
        return _wrap(function(*args, **kwargs), operands)


def asarray(a, dtype=None, order=None):
    if isinstance(a, ndarray) and a.device.id == current_device():
        return compute(np.asarray, a, dtype, order)
    return array(a, dtype, order=order)


def array(obj, dtype=None, copy=True, order="K"):
    if isinstance(obj, ndarray):
        if not copy and obj.device.id == current_device():
            return asarray(obj, dtype, order)
        obj._memory.touch(any_device=True)
        return ndarray(np.array(obj._values, dtype, order=order))
    if isinstance(obj, list | tuple) and obj and all(isinstance(x, ndarray) for x in obj):
        return compute(np.array, obj, dtype)
    values = np.array(obj, dtype, order=order)
    gpu.uploaded += values.nbytes
    return ndarray(values.astype(values.dtype.newbyteorder("="), copy=False))


def empty(shape, dtype=float, order="C"):
    """Fresh memory holds NaN or a huge number, so that reading it shows."""
    memory = Allocation(int(np.prod(shape)) * np.dtype(dtype).itemsize)
    kind = np.dtype(dtype).kind
    rubbish = np.iinfo(dtype).max - 2 if kind in "iu" else np.nan
    return ndarray(np.full(shape, rubbish, dtype, order), memory)


def empty_like(prototype, dtype=None):
    return empty(prototype.shape, dtype or prototype.dtype)


def _method(name):
    def method(self, *args, **kwargs):
        if name.startswith("__i") or name == "fill":
            self._memory.touch()
        return compute(getattr(np.ndarray, name), self, *args, **kwargs)

    return method


def _on_the_host(name):
    return lambda self: getattr(self.get(), name)()


_ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor lshift rshift"
_OPERATORS = [side + name for name in _ARITHMETIC.split() for side in ("", "r", "i")]
_OPERATORS += ["matmul", "rmatmul", "neg", "pos", "abs", "invert"]
_OPERATORS += ["eq", "ne", "lt", "le", "gt", "ge"]
_METHODS = "all any argmax argmin astype copy fill max mean min ravel reshape squeeze sum view"
for _name in [f"__{name}__" for name in _OPERATORS] + _METHODS.split():
    setattr(ndarray, _name, _method(_name))
# There is no `__index__`: CuPy has none.
for _name in ("__bool__", "__int__", "__float__", "item", "tolist"):
    setattr(ndarray, _name, _on_the_host(_name))
for _name in ("dtype", "ndim", "size", "nbytes", "itemsize", "strides", "T", "mT"):
    _get = operator.attrgetter(_name)
    _is_view = _name.endswith("T")
    setattr(
        ndarray,
        _name,
        property(lambda x, get=_get, view=_is_view: compute(get, x) if view else get(x._values)),
    )
