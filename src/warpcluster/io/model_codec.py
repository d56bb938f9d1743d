"""Models as JSON and plain arrays, and back. docs/saving.md describes the format.

A JSON object stands for whatever JSON lacks, and its "type" says what. Only the classes that are
listed here are ever built.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from warpcluster.data.arrays import HostArray, adopt, is_array, is_dask, to_host
from warpcluster.data.series import Series

#: The name in a file, and the module and class that it stands for. The names must never change.
_MODELS = {
    "AgglomerativeClustering": ("estimators.agglomerative", "AgglomerativeClustering"),
    "DTWKMeans": ("estimators.dtw_kmeans", "DTWKMeans"),
    "KMeans": ("estimators.kmeans", "KMeans"),
    "KMedoids": ("estimators.kmedoids", "KMedoids"),
    "ZScore": ("estimators.zscore", "ZScore"),
    "KMeansBatch": ("api.kmeans_batch", "KMeansBatch"),
}
_CLASSES = _MODELS | {"History": ("algorithms.history", "History")}
_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


def is_model(value: Any) -> bool:
    return type(value) is Pipeline or _name_of(value) in _MODELS


class Encoder:
    """Turns values into JSON, and gathers the arrays that the JSON refers to."""

    def __init__(self) -> None:
        self.arrays: dict[str, HostArray] = {}

    def encode(self, value: Any, where: str) -> Any:
        """Return the JSON for `value`. `where` names it in messages."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list | Series):
            return self._list(list(value), where)
        if isinstance(value, tuple):
            return {"type": "tuple", "items": self._list(list(value), where)}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"type": "dict", "items": self._members(value, where)}
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return {"type": "objects", "items": self._list(value.tolist(), where)}
        if is_array(value) or hasattr(value, "__array__"):
            return {"type": "array", "entry": self._store(_on_host(value))}
        if type(value) is Pipeline:
            steps = [[name, self.encode(step, f"step {name!r}")] for name, step in value.steps]
            return {"type": "Pipeline", "steps": steps}
        if name := _name_of(value):
            return {"type": name, **self._object(value, name)}
        if node := self._random(value, where):
            return node
        kind = type(value)
        raise TypeError(f"Cannot save {where}: it is a {kind.__module__}.{kind.__name__}.")

    def _store(self, array: HostArray) -> str:
        entry = f"array_{len(self.arrays)}"
        self.arrays[entry] = array
        return entry

    def _members(self, members: Mapping[str, Any], where: str) -> dict[str, Any]:
        return {key: self.encode(value, f"{where}.{key}") for key, value in members.items()}

    def _list(self, items: list[Any], where: str) -> Any:
        if items and all(is_array(item) and item.ndim for item in items):
            items = [_on_host(item) for item in items]
            # An entry for each of many small arrays would be slow.
            if len({(a.dtype, a.shape[1:]) for a in items}) == 1 and not items[0].dtype.hasobject:
                entry, lengths = self._store(np.concatenate(items)), [len(a) for a in items]
                return {"type": "arrays", "entry": entry, "lengths": lengths}
        return [self.encode(item, f"{where}[{index}]") for index, item in enumerate(items)]

    def _object(self, value: Any, name: str) -> dict[str, Any]:
        if is_dataclass(value):
            params = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"params": self._members(_with_device_named(params), name)}
        check_is_fitted(value, msg="This %(name)s is not fitted yet; call fit before saving it.")
        fitted = {key: item for key, item in vars(value).items() if _is_fitted_name(key)}
        return {
            "params": self._members(_with_device_named(value.get_params(deep=False)), name),
            "fitted": self._members(fitted, name),
            "output": getattr(value, "_sklearn_output_config", {}).get("transform"),
        }

    def _random(self, value: Any, where: str) -> dict[str, Any] | None:
        if isinstance(value, np.random.Generator):
            return {"type": "Generator", "bits": self.encode(value.bit_generator, where)}
        if isinstance(value, np.random.RandomState):
            state = self._members(value.get_state(legacy=False), where)
            return {"type": "RandomState", "state": state}
        if isinstance(value, np.random.SeedSequence):
            return {"type": "SeedSequence", "state": self._members(value.state, where)}
        if type(value) in _BIT_GENERATORS.values():
            seed, state = self.encode(value.seed_seq, where), self._members(value.state, where)
            return {"type": "BitGenerator", "seed": seed, "state": state}
        return None


def decode(node: Any, arrays: Mapping[str, HostArray]) -> Any:
    """Return the value that `Encoder.encode` described."""

    def members(key: str) -> dict[str, Any]:
        return {name: decode(item, arrays) for name, item in node[key].items()}

    if isinstance(node, list):
        return [decode(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "tuple":
            return tuple(decode(node["items"], arrays))
        case "dict":
            return members("items")
        case "objects":
            return np.fromiter(decode(node["items"], arrays), object)
        case "array":
            return arrays[node["entry"]]
        case "arrays":
            return np.split(arrays[node["entry"]], np.cumsum(node["lengths"])[:-1])
        case "Pipeline":
            return Pipeline([(name, decode(step, arrays)) for name, step in node["steps"]])
        case "Generator":
            return np.random.Generator(decode(node["bits"], arrays))
        case "RandomState":
            state = members("state")
            legacy = np.random.RandomState(_BIT_GENERATORS[state["bit_generator"]]())
            legacy.set_state(state)
            return legacy
        case "SeedSequence":
            return np.random.SeedSequence(**members("state"))
        case "BitGenerator":
            state = members("state")
            bits = _BIT_GENERATORS[state["bit_generator"]](decode(node["seed"], arrays))
            bits.state = state
            return bits
        case name if name in _CLASSES:
            module, attribute = _CLASSES[name]
            kind = getattr(import_module(f"warpcluster.{module}"), attribute)
            value = kind(**_for_any_machine(members("params")))
            if isinstance(value, BaseEstimator):
                _restore(value, members("fitted"), node["output"])
            return value
    raise ValueError(f"{node['type']!r} is not a type that a model may hold")


def _restore(estimator: Any, fitted: dict[str, Any], output: str | None) -> None:
    if not fitted or not all(map(_is_fitted_name, fitted)):
        raise ValueError(f"{sorted(fitted)} are not the attributes of a fitted model")
    vars(estimator).update(fitted)
    if output is not None:
        estimator.set_output(transform=output)


def _name_of(value: Any) -> str | None:
    home = type(value).__module__.removeprefix("warpcluster."), type(value).__name__
    return next((name for name, known in _CLASSES.items() if known == home), None)


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _on_host(array: Any) -> HostArray:
    array = array.compute() if is_dask(array) else array
    return np.asarray(array) if isinstance(array, np.ndarray) else to_host(adopt(array))


def _with_device_named(params: dict[str, Any]) -> dict[str, Any]:
    """Replace a device object, such as PyTorch's, by its name."""
    return params if params.get("device") is None else params | {"device": str(params["device"])}


def _for_any_machine(params: dict[str, Any]) -> dict[str, Any]:
    """Turn a demand for a GPU into a wish, as this machine may have none, or fewer."""
    if str(params.get("device")).startswith("cuda"):
        params["device"] = "auto"
    if params.get("backend") == "cuda":
        params |= {"device": "auto", "backend": None}
    return params
