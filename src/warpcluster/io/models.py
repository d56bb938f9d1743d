"""Saving and loading fitted models, as one .npz file with no pickle in it."""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from warpcluster import __version__
from warpcluster.backends.host import free_host_memory
from warpcluster.data.arrays import HostArray
from warpcluster.io.atomic import atomic_write
from warpcluster.io.model_codec import Encoder, decode, is_model

FORMAT_VERSION = 1
#: The entry that describes the model. Its name is what marks a file as ours.
_MANIFEST = "warpcluster"


def save(
    model: Any, path: str | os.PathLike[str], *, metadata: dict[str, Any] | None = None
) -> None:
    """Write a fitted model to a file. An earlier file is replaced only once the new one is whole.

    Parameters
    ----------
    model
        An estimator of this package, a scikit-learn `Pipeline` of them, or the result of
        `kmeans_batch`.
    path : str or path
        Used exactly as given; the usual suffix is ".npz".
    metadata : dict, optional
        Strings, numbers, arrays, and lists and dicts of them, to keep with the model.
        `load_with_metadata` returns them.
    """
    if not is_model(model):
        raise TypeError(
            "model must be a warpcluster estimator, a Pipeline of them or the result of "
            f"kmeans_batch; got a {type(model).__module__}.{type(model).__name__}."
        )
    if not isinstance(metadata, dict | None):
        raise TypeError(f"metadata must be a dict; got a {type(metadata).__name__}.")
    encoder = Encoder()
    manifest = {
        "format": FORMAT_VERSION,
        "written_by": __version__,
        "model": encoder.encode(model, "model"),
        "metadata": encoder.encode(metadata or {}, "metadata"),
    }
    entries: dict[str, Any] = {_MANIFEST: np.array(json.dumps(manifest).encode()), **encoder.arrays}
    with atomic_write(path) as file:
        np.savez(file, **entries)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. No code from the file is run.

    Its arrays are NumPy's, wherever it was fitted, and a model that asked for a GPU gets
    ``device="auto"``, so that it works on any machine.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, or is in a newer format.
    """
    return load_with_metadata(path)[0]


def load_with_metadata(path: str | os.PathLike[str]) -> tuple[Any, dict[str, Any]]:
    """Return what `load` does, and the metadata that was saved with the model."""
    name = os.fspath(path)
    arrays = _read_arrays(name)
    with _reporting_damage(name):
        manifest = json.loads(arrays[_MANIFEST].item())
        newer = manifest["format"] > FORMAT_VERSION
    if newer:
        raise ValueError(
            f"{name} is in model format {manifest['format']}, but warpcluster {__version__} reads "
            f"formats up to {FORMAT_VERSION}. Upgrade warpcluster."
        )
    with _reporting_damage(name):
        model, metadata = decode(manifest["model"], arrays), decode(manifest["metadata"], arrays)
        if not is_model(model) or not isinstance(metadata, dict):
            raise ValueError("it holds no model")
    return model, metadata


def _read_arrays(name: str) -> dict[str, HostArray]:
    with open(name, "rb") as file:
        foreign = ValueError(f"{name} is not a model that warpcluster saved.")
        if file.read(2) != b"PK":  # how every zip archive begins, even a truncated one
            raise foreign
        with _reporting_damage(name):
            archive = zipfile.ZipFile(file)
        if f"{_MANIFEST}.npy" not in archive.namelist():
            raise foreign
        size, free = sum(entry.file_size for entry in archive.infolist()), free_host_memory()
        if size > free:
            raise ValueError(f"{name} holds {size:,} bytes, but only {free:,} are free.")
        arrays = {}
        with _reporting_damage(name):
            for entry in archive.namelist():
                with archive.open(entry) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    # The checksum is tested on reaching the end.
                    if member.read(1):
                        raise ValueError(f"{entry} is longer than its header says")
                arrays[entry.removesuffix(".npy")] = array
        return arrays


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the zip, array and JSON readers raise a dozen kinds between them
        detail = f"{type(error).__name__}: {error}"
        raise ValueError(f"{name} is truncated or damaged ({detail}).") from error
