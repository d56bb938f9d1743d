"""Where input comes from: paths, folders, workbooks, Parquet files and DataFrames."""

import mmap
import os
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from warpcluster.io import limits
from warpcluster.io.delimited import Bytes, read_delimited
from warpcluster.io.framing import HEAD_ROWS, build_sheet, find_frame
from warpcluster.io.options import ReadOptions
from warpcluster.io.order import natural_order
from warpcluster.io.phrases import count, listed
from warpcluster.io.sheet import Cells, Sheet, text_columns

TEXT_OPTIONS = ("sep", "encoding")
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat", ".data"), "text"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".npy", ".npz"), "array"),
    ".ts": "ts",
}
_MAPPED_BYTES = 1 << 22
_COMPRESSED = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_NOT_DATA = re.compile(r"\.|~\$|(readme|licen[cs]e)(\.|$)", re.IGNORECASE)


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def format_of(path: Path) -> str:
    return _FORMATS.get(_unpacked(path).suffix.lower(), "text")


def list_files(paths: Any) -> tuple[list[Path], list[str]]:
    """Return the files that some paths and folders name, and notes on any that were passed over."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not all(isinstance(path, str | os.PathLike) for path in given):
        raise TypeError("Give a path, a list of paths or a pandas DataFrame.")
    files, notes = [], []
    for path in map(Path, given):
        if not path.is_dir():
            # Windows shells leave wildcards to the program.
            wild = "*" in path.name and not path.exists()
            files += (wild and _by_name(path.parent.glob(path.name))) or [path]
            continue
        entries = [entry for entry in path.iterdir() if not _NOT_DATA.match(entry.name)]
        found = {e for e in entries if _unpacked(e).suffix.lower() in _FORMATS and e.is_file()}
        if not found:
            raise ValueError(f"The folder {path} holds no data files ({', '.join(_FORMATS)}).")
        if others := sorted(entry.name for entry in entries if entry not in found):
            notes.append(f"Passed over in {path}: {listed(others, 6)}")
        files += _by_name(found)
    if not files:
        raise ValueError("No files were given.")
    limits.check_count(len(files), limits.MOST_FILES, "files", "The input")
    seen: dict[Any, Path] = {}
    size = 0
    for path in files:
        if str(path) != "-":
            status = path.stat()
            size += status.st_size * (path.suffix.lower() != ".npy")
            if seen.setdefault(os.path.abspath(path), path) is not path:
                raise ValueError(f"{path} is given twice.")
    limits.check_bytes(size, str(files[0]) if len(files) == 1 else "the input")
    return files, notes


def _by_name(paths: Iterable[Path]) -> list[Path]:
    found = list(paths)
    return [found[i] for i in natural_order([_printable(path.name) for path in found])]


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def names_of(files: list[Path]) -> list[str]:
    """Name each file as briefly as keeps the names distinct."""
    stems = [_printable(_unpacked(path).stem) for path in files]
    for names in (stems, [f"{p.parent.name}/{stem}" for p, stem in zip(files, stems, strict=True)]):
        if len(set(names)) == len(files):
            return names
    return [str(path) for path in files]


def read_bytes(path: Path) -> Bytes:
    """Read a file, a compressed file or, for "-", standard input, up to the limit on size."""
    codec = _COMPRESSED.get(path.suffix.lower())
    if codec is None and path.is_file() and str(path) != "-":
        with path.open("rb") as file:
            large = os.fstat(file.fileno()).st_size > _MAPPED_BYTES
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
    pieces, size = [], 0
    with open(
        sys.stdin.fileno() if str(path) == "-" else path, "rb", closefd=str(path) != "-"
    ) as f:
        stream = pa.CompressedInputStream(f, codec) if codec else f
        with blamed_on(path, f"{codec or 'text'} file"):
            while piece := stream.read(1 << 24):
                pieces.append(piece)
                size += len(piece)
                limits.check_bytes(size, str(path))
    return b"".join(pieces)


@contextmanager
def blamed_on(path: Path, what: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into an error that names the file."""
    try:
        yield
    except (OSError, EOFError, zipfile.BadZipFile, pa.ArrowException, *errors) as error:
        if isinstance(error, MemoryError) or getattr(error, "filename", None):
            raise
        raise ValueError(f"{path} is not a readable {what}: {error}") from None


def check_unpacked_size(archive: zipfile.ZipFile, path: Path) -> None:
    limits.check_bytes(sum(entry.file_size for entry in archive.infolist()), str(path))


def read_sheet(path: Path, options: ReadOptions) -> Sheet:
    form = format_of(path)
    if form == "workbook":
        return _read_workbook(path, options)
    options.refuse(f"{path}, which is no workbook", "sheet")
    if form == "parquet":
        return _read_parquet(path, options)
    return read_delimited(
        read_bytes(path), "standard input" if str(path) == "-" else str(path), options
    )


def _read_workbook(path: Path, options: ReadOptions) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    options.refuse("a workbook", *TEXT_OPTIONS)
    with blamed_on(path, "workbook", CalamineError):
        _check_workbook_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if options.sheet is not None:
            names = [name for name in names if name.casefold() == options.sheet.casefold()]
            if not names:
                raise ValueError(
                    f"{path} has no sheet={options.sheet!r}; it has {listed(book.sheet_names)}."
                )
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        grids = {name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items()}
    # A cover sheet or a sheet of notes has text, but no table of numbers.
    tables = [name for name in names if _numeric_rows(grids[name]) > 1] or names[:1]
    if len(tables) > 1:
        raise ValueError(
            f"{path} has {count(len(tables), 'sheet')} of numbers ({listed(tables)}); choose one "
            "with sheet=."
        )
    rows = [[_as_text(cell) for cell in row] for row in grids[tables[0]]]
    frame = find_frame(rows[: options.skip + HEAD_ROWS], options)
    sheet = build_sheet(frame, text_columns(iter(rows[frame.start :])), str(path))
    sheet.formats = [f"workbook, sheet {tables[0]!r}"]
    return sheet


def _check_workbook_size(path: Path) -> None:
    """The reader allocates a sheet's whole rectangle, even for one stray cell in a far corner."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_unpacked_size(archive, path)
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                width = sum((c - 64) * 26**i for i, c in enumerate(reversed(corner[1])))
                cells = width * int(corner[2])
                limits.check_count(cells, limits.MOST_WORKBOOK_CELLS, "cells", str(path))


def _numeric_rows(grid: list[list[Any]]) -> int:
    return sum(any(isinstance(cell, int | float) for cell in row) for row in grid[:HEAD_ROWS])


def _as_text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _read_parquet(path: Path, options: ReadOptions) -> Sheet:
    import pyarrow.parquet

    with blamed_on(path, "Parquet file"), pyarrow.parquet.ParquetFile(path) as file:
        limits.check_bytes(8 * file.metadata.num_rows * file.metadata.num_columns, str(path))
        frame = file.read().to_pandas(integer_object_nulls=True)
    sheet = from_dataframe(frame, options, str(path))
    sheet.formats = ["Parquet"]
    return sheet


def is_dataframe(source: Any) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def from_dataframe(frame: Any, options: ReadOptions, source: str = "the DataFrame") -> Sheet:
    """An index that is more than a count of the rows becomes the first columns."""
    import pandas as pd

    options.refuse(source, *TEXT_OPTIONS, "header", "skip", "sheet")
    if frame.empty:
        raise ValueError(f"{source} has no rows of numbers.")
    index = frame.index
    counts = index.name is None and index.equals(pd.RangeIndex(len(index)))
    levels = [] if counts else [index.get_level_values(i) for i in range(index.nlevels)]
    header = ["" if level.name is None else str(level.name) for level in levels]
    header += [
        " ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    columns = [_typed_cells(column) for column in (*levels, *(c for _, c in frame.items()))]
    rows = np.arange(1, len(frame) + 1)
    header = [name.strip() for name in header]
    return Sheet(header, columns, rows, [source], np.array([0, len(rows)]), {","})


def _typed_cells(column: Any) -> Cells:
    kind = column.dtype.kind
    if kind == "m":
        column = column / np.timedelta64(1, "s")
    elif kind == "b":
        column = column.astype("float64")
    elif kind not in "fiuM":
        return pa.chunked_array([pa.array(column.astype("string"), from_pandas=True)]).cast(
            pa.string()
        )
    cells = pa.array(column, from_pandas=True)
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
