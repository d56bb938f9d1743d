"""NumPy's own files. One .npy file is memory-mapped, so that it may be larger than the memory."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from warpcluster.data.arrays import HostArray, working_dtype
from warpcluster.data.series import Series
from warpcluster.io import limits
from warpcluster.io.dataset import Dataset, Numbered
from warpcluster.io.options import ReadOptions
from warpcluster.io.phrases import listed
from warpcluster.io.repair import Draft, unpadded
from warpcluster.io.sources import blamed_on, check_unpacked_size, names_of


def read_arrays(files: Sequence[Path], options: ReadOptions, *, series: bool | None) -> Draft:
    """`series` says whether a 2-D array is a series a row; None takes it for a table."""
    options.refuse(
        "NumPy's files",
        *("time", "ignore", "header", "skip", "sep", "decimal", "date_order", "na", "encoding"),
        "sheet",
    )
    if options.layout in ("long", "ucr"):
        raise ValueError(f"layout={options.layout!r} does not apply to NumPy's files.")
    if len(files) > 1 or files[0].suffix.lower() == ".npy":
        options.refuse("arrays outside one .npz file", "id", "values", "truth", "weights")
    if len(files) > 1:
        limits.check_bytes(sum(path.stat().st_size for path in files), "the input")
        arrays = [_only(load(path, mapped=False), path) for path in files]
        if options.layout in (None, "files") and arrays[0].ndim < 3 and series is not False:
            return _each_a_series(arrays, names_of(list(files)), [str(path) for path in files])
        for path, array in zip(files, arrays, strict=True):
            if array.shape[1:] != arrays[0].shape[1:]:
                raise ValueError(f"{path} has shape {array.shape}; {files[0]}, {arrays[0].shape}.")
        return _from_array(np.concatenate(arrays), "The arrays", options, series)
    path = files[0]
    named = load(path, mapped=True)
    extras = {
        option: _take(named, getattr(options, option), option, path)
        for option in ("values", "id", "truth", "weights")
        if getattr(options, option) is not None
    }
    grids = [name for name, array in named.items() if array.ndim > 1]
    if "values" in extras or len(named) == 1:
        array = extras["values"] if "values" in extras else _only(named, path)
        draft = _from_array(_numeric(array, str(path)), str(path), options, series)
    elif named and (options.layout == "files" or all(re.fullmatch(r"arr_\d+", n) for n in named)):
        places = [f"{path}, array {name!r}" for name in named]
        arrays = [_numeric(a, place) for a, place in zip(named.values(), places, strict=True)]
        draft = _each_a_series(arrays, list(named), places)
    elif len(grids) == 1:
        draft = _from_array(_numeric(named.pop(grids[0]), str(path)), str(path), options, series)
        draft.dataset.notes.append(f"Values: {grids[0]}. Left out: {listed(list(named))}.")
    else:
        raise ValueError(
            f"{path} holds the arrays {listed(list(named))}. Choose one with values=, or give "
            "layout='files' if each is a series."
        )
    _attach(draft.dataset, extras, path)
    return draft


def load(path: Path, *, mapped: bool) -> dict[str, HostArray]:
    """Return a file's arrays by name. Pickled objects are refused, as they can run code."""
    with blamed_on(path, "NumPy file", ValueError, SyntaxError, TokenError, zlib.error):
        if path.suffix.lower() == ".npy":
            if mapped:
                return {path.stem: np.lib.format.open_memmap(path, mode="r")}
            with path.open("rb") as file:
                return {path.stem: np.lib.format.read_array(file, allow_pickle=False)}
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(archive, path)
        with np.load(path, allow_pickle=False) as arrays:
            return {name: np.asarray(arrays[name]) for name in arrays.files}


def _only(named: dict[str, HostArray], path: Path) -> HostArray:
    if len(named) != 1:
        raise ValueError(f"{path} must hold one array; it has {listed(list(named))}.")
    return _numeric(next(iter(named.values())), str(path))


def _take(named: dict[str, HostArray], name: Any, option: str, path: Path) -> HostArray:
    if not isinstance(name, str) or name not in named:
        raise ValueError(f"{path} has no array {name!r}, for {option}=; it has {listed([*named])}.")
    return named.pop(name)


def _numeric(array: HostArray, source: str) -> HostArray:
    if array.dtype.kind not in "fiub" or not 1 <= array.ndim <= 3 or not array.size:
        raise ValueError(
            f"{source} must hold real numbers in 1 to 3 dimensions; it holds {array.dtype} of "
            f"shape {array.shape}."
        )
    return array


def _from_array(array: HostArray, source: str, options: ReadOptions, series: bool | None) -> Draft:
    layout, shape = options.layout, array.shape
    if layout is None:
        one = (array.ndim == 1 and (series or options.split)) or (
            array.ndim == 2 and options.latlon
        )
        layout = (
            "files" if one else "rows" if series or array.ndim == 3 or options.split else "table"
        )
    if array.ndim == 3 and layout != "rows":
        raise ValueError(f"{source} has shape {shape}, so layout={layout!r} does not apply.")
    if layout == "files":
        return _each_a_series([array], [Path(source).stem], [source])
    array = array.reshape(-1, 1) if array.ndim == 1 else array
    array = array.T if layout == "columns" else array
    meanings = {"table": ["samples", "features"], "columns": ["steps", "series"]}
    axes = meanings.get(layout, ["series", "steps", "channels"])[: len(shape)]
    notes = [f"The shape {shape} is taken as {', '.join(axes)}. The ids count from 0."]
    dataset = Dataset(array, Numbered(range(len(array))), [], layout, notes=notes)
    dataset.formats = [f"{array.dtype} array"]
    if layout == "table":
        dataset.columns = [f"column_{column + 1}" for column in range(array.shape[1])]
        return Draft(dataset, lambda row, column: f"{source}, index [{row}, {column}]")
    locate = unpadded(dataset, array if array.ndim == 3 else array[:, :, None])
    dataset.columns = channel_names(dataset.data)
    return Draft(dataset, lambda step, c: f"{source}, step {locate(step)[1]}, channel {c}")


def _each_a_series(arrays: list[HostArray], ids: list[str], places: list[str]) -> Draft:
    for array, source in zip(arrays, places, strict=True):
        if array.ndim > 2 or array[0].size != arrays[0][0].size:
            raise ValueError(
                f"{source} has shape {array.shape}, and {places[0]} has {arrays[0].shape}; series "
                "must all be (length,) or (length, channels), with the same channels."
            )
    series = Series.join([a.reshape(len(a), -1).astype(working_dtype(a)) for a in arrays])
    dataset = Dataset(series, ids, channel_names(series), "files", formats=["NumPy arrays"])

    def place(step: int, channel: int) -> str:
        which, position = series.locate(step)
        return f"{places[which]}, index [{position}, {channel}]"

    return Draft(dataset, place)


def channel_names(series: Series) -> list[str]:
    return (
        ["value"] if series.channels == 1 else [f"channel_{c + 1}" for c in range(series.channels)]
    )


def _attach(dataset: Dataset, extras: dict[str, HostArray], path: Path) -> None:
    for option, array in extras.items():
        if option != "values" and array.shape != (len(dataset),):
            raise ValueError(
                f"{path}: the array for {option}= has shape {array.shape}, but there are "
                f"{len(dataset)} samples."
            )
    if "id" in extras:
        dataset.ids = extras["id"].astype(str).tolist()
    if "truth" in extras:
        dataset.truth = extras["truth"].astype(str).tolist()
    if "weights" in extras:
        dataset.weights = _numeric(extras["weights"], str(path)).astype(np.float64)
