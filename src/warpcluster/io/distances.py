"""Distances that were computed earlier: a square table, or an array in SciPy's condensed order."""

from dataclasses import replace
from typing import Any

from warpcluster.data.matrices import samples_in
from warpcluster.io.arrays import load
from warpcluster.io.dataset import Dataset, Numbered
from warpcluster.io.options import ReadOptions
from warpcluster.io.phrases import count
from warpcluster.io.repair import Draft, finish
from warpcluster.io.roles import Roles
from warpcluster.io.sources import list_files, read_sheet


def read_distances(paths: Any, options: ReadOptions) -> Dataset:
    """In a square table, a header and a first column of ids are optional."""
    options.refuse(
        "metric='precomputed'",
        *("layout", "id", "time", "values", "ignore", "truth", "weights", "missing", "split"),
        *("min_length", "date_order", "na"),
    )
    files, _ = list_files(paths)
    if len(files) > 1 or files[0].suffix.lower() in (".npz", ".ts"):
        raise ValueError("metric='precomputed' takes one file: a square table, or a .npy array.")
    if files[0].suffix.lower() == ".npy":
        (matrix,) = load(files[0], mapped=True).values()
        if matrix.ndim not in (1, 2):
            raise ValueError(f"{files[0]} has shape {matrix.shape}, so it holds no distances.")
        dataset = Dataset(matrix, Numbered(range(samples_in(matrix))), [], "distances")
        return replace(dataset, files=files, formats=["array"], notes=["The ids count from 0."])
    sheet = read_sheet(files[0], options)
    roles, n = Roles(sheet, options), len(sheet)
    named = len(sheet.columns) - n
    if named not in (0, 1):
        raise ValueError(
            f"{files[0]} has {count(n, 'row')} and {count(len(sheet.columns), 'column')}, so it "
            "is no square table of distances."
        )
    ids = roles.texts([0]).tolist() if named else sheet.names
    matrix = roles.matrix(range(named, n + named))
    dataset = Dataset(matrix, ids, [], "distances", None, None, sheet.notes, files, sheet.formats)
    return finish(Draft(dataset, lambda row, column: sheet.place(row, column + named)), options)
