"""Reading series and tables from the files that people have."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from warpcluster.io.arrays import read_arrays
from warpcluster.io.by_row import read_rows
from warpcluster.io.by_step import read_columns, read_long
from warpcluster.io.dataset import Dataset
from warpcluster.io.guess import find_ids, guess_layout
from warpcluster.io.options import ReadOptions, Selection
from warpcluster.io.phrases import listed
from warpcluster.io.repair import Draft, finish
from warpcluster.io.roles import Roles
from warpcluster.io.sheet import Sheet, stack
from warpcluster.io.sources import (
    format_of,
    from_dataframe,
    is_dataframe,
    list_files,
    names_of,
    read_sheet,
)
from warpcluster.io.ts_format import read_ts

_UCR_NAME = re.compile(r".*_(TRAIN|TEST)(\.(tsv|txt|TSV|TXT))?")


def read_series(
    paths: Any,
    *,
    layout: str | None = None,
    id: Selection = None,
    time: Selection = None,
    values: Selection = None,
    missing: str | None = None,
    split: str | int | None = None,
    min_length: int | None = None,
    **options: Any,
) -> Dataset:
    """Read time series from files, a folder or a DataFrame.

    Columns are given by name (in any case), by position from 1, or as a range "first:last".
    Whatever is not given is worked out from the data; printing the result says how.

    Parameters
    ----------
    paths : path, list of paths, or pandas.DataFrame
        CSV, TSV, xlsx, Parquet, UCR, .ts, .npy or .npz files, or folders of them.
    layout : {"long", "files", "rows", "columns", "ucr"}, optional
        A step a row with ids; a series a file; a series a row; a series a column; or a label
        and a series a row.
    id : columns, optional
        What names each series. The series of a long table are sorted by it.
    time : columns, optional
        What orders the steps. With `id` and no `time`, steps keep the order of the rows.
    values : columns, optional
        The channels. By default, every column of numbers that is no id, time or label.
    missing : {"interpolate", "drop"}, optional
        Fill gaps linearly in time, holding the ends; or drop a series' own incomplete steps.
        By default a gap is an error.
    split : "day", "week" or int, optional
        Cut each series into calendar days, weeks from Monday, or runs of this many steps.
    min_length : int, optional
        Leave out series with fewer steps.
    **options
        `latlon=True` takes the latitude and longitude columns as the values, in that order.
        The rest are as for `read_table`.

    Returns
    -------
    Dataset
        `.data` holds n series, each of shape (length, channels), and `.ids` their names.
    """
    if layout == "table":
        raise ValueError("layout='table' holds no series; use read_table, or layout='rows'.")
    given = ReadOptions(
        layout, id, time, values, missing=missing, split=split, min_length=min_length, **options
    )
    return read(paths, given, series=True)


def read_table(
    path: Any,
    *,
    id: Selection = None,
    values: Selection = None,
    ignore: Selection = None,
    truth: Selection = None,
    weights: Selection = None,
    missing: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    sep: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    na: str | Sequence[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read a table with a sample a row, leaving out its ids, labels and dates.

    Parameters
    ----------
    path : path, list of paths, or pandas.DataFrame
        Several files are put one under another.
    id, values, ignore : columns, optional
        What names the rows, the features, and columns to leave out. See `read_series`.
    truth, weights : column, optional
        Known labels and sample weights, returned as `.truth` and `.weights`.
    missing : "drop", optional
        Leave out rows with gaps, which are otherwise an error.
    header : bool, optional
        Whether the table starts with a row of names.
    skip : int
        Rows above the table. Titles are passed over without it.
    sep, decimal, encoding : str, optional
        The separator of cells, the decimal mark, and the encoding of a text file.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read a date such as 01/02/03.
    na : str or list of str
        More ways in which a gap is written, such as "-999".
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Dataset
        `.data` has shape (n, features), `.ids` names its rows and `.columns` its features.
    """
    options = ReadOptions(
        *("table", id, None, values, ignore, truth, weights),
        missing=missing,
        header=header,
        skip=skip,
        sep=sep,
        decimal=decimal,
        date_order=date_order,
        na=na,
        encoding=encoding,
        sheet=sheet,
    )
    return read(path, options, series=False)


def read(
    source: Any,
    options: ReadOptions,
    *,
    series: bool | None = None,
    like: Mapping[str, Any] | None = None,
) -> Dataset:
    """Read series or a table, whichever `source` holds. `series=True` makes rows into series.

    `like` has the layout and the roles of an earlier data set, to read this one as that was.
    """
    if is_dataframe(source):
        sheet = from_dataframe(source, options)
        return finish(_lay_out(sheet, ["1"], options, series, like), options)
    files, notes = list_files(source)
    forms = {format_of(path): path for path in files}
    if len(forms) > 1 and {"array", "ts"} & set(forms):
        first, second, *_ = forms.values()
        raise ValueError(f"{first} and {second} are of different kinds; read them separately.")
    if "array" in forms:
        draft = read_arrays(files, options, series=series)
    elif "ts" in forms:
        draft = read_ts(files, replace(options, layout=None) if series is False else options)
    else:
        draft = _read_sheets(files, options, series, like)
    draft.dataset.files = files
    draft.dataset.notes[:0] = notes
    dataset = finish(draft, options)
    if series is False and dataset.is_series:
        raise ValueError(f"{files[0]} holds series; use read_series.")
    return dataset


def _read_sheets(
    files: list[Path], options: ReadOptions, series: bool | None, like: Mapping[str, Any] | None
) -> Draft:
    if options.layout == "ucr" and options.header is None:
        options = replace(options, header=False)
    sheets = [read_sheet(path, options) for path in files]
    ucr = all(_UCR_NAME.fullmatch(path.name) for path in files) and sheets[0].header is None
    if ucr and options.layout is None:
        options = replace(options, layout="ucr")
    elif ucr and options.ignore is None and options.values is None:
        options = replace(options, truth=1)
    one_line_each = all(len(sheet) == 1 and sheet.header is None for sheet in sheets)
    if options.layout is None and one_line_each and len(sheets) > 1:
        options = replace(options, layout="rows")
    if options.layout == "columns" and len(sheets) > 1 and sheets[0].header is None:
        raise ValueError("With no header, layout='columns' takes one file.")
    sheet = stack(sheets, ragged=options.layout in ("rows", "ucr"))
    if sheet.doubtful_row and not ucr:
        raise ValueError(
            f"The first row of {sheet.source} ({sheet.doubtful_row}) could be a header or data. "
            "Give header=True or header=False."
        )
    return _lay_out(sheet, names_of(files), options, series, like)


def _lay_out(
    sheet: Sheet,
    file_names: list[str],
    options: ReadOptions,
    series: bool | None,
    like: Mapping[str, Any] | None,
) -> Draft:
    if options.truth == "label" and sheet.header is None:
        options = replace(options, truth=1)
    if like is not None:
        options = _read_alike(sheet, options, like)
    roles = Roles(sheet, options)
    layout = options.layout or guess_layout(roles)
    if layout == "table" and series:
        layout = "files" if len(sheet.columns) == 1 else "rows"
    if layout == "long" and not roles.id and not find_ids(roles, roles.time or roles.likely_time):
        raise ValueError(f"Name the column that tells the series of {sheet.source} apart with id=.")
    if layout in ("long", "files"):
        draft = read_long(roles, layout, file_names)
    else:
        draft = read_columns(roles) if layout == "columns" else read_rows(roles, layout, file_names)
    dataset = draft.dataset
    dataset.notes[:0] = [*sheet.notes, *roles.notes]
    dataset.formats, dataset.roles = sheet.formats, roles.as_names()
    return draft


def _read_alike(sheet: Sheet, options: ReadOptions, like: Mapping[str, Any]) -> ReadOptions:
    """Fill in the options that were not given from an earlier reading, as far as they apply."""
    layout, roles = like["layout"], like["roles"]
    # In these layouts the values are steps or series, and new data has its own.
    across = {layout, options.layout} & {"rows", "columns", "ucr"}
    pinned = None if across else roles.get("values")
    if pinned and sheet.header is not None and options.values is None:
        if absent := [name for name in pinned if not sheet.has(name)]:
            raise ValueError(
                f"{sheet.source} has no column {absent[0]!r}, which the model was fitted on. Give "
                f"values= the columns that stand for {listed(pinned)}."
            )
        options = replace(options, values=pinned)
    if options.layout is not None and options.layout != layout:
        return options
    wanted = [role for role in ("id", "time") if role in roles and getattr(options, role) is None]
    found = {role: roles[role] for role in wanted if all(map(sheet.has, roles[role]))}
    options = replace(options, **found)
    if options.layout is not None:
        return options
    if layout in ("long", "files"):
        is_long = options.id is not None or guess_layout(Roles(sheet, options)) == "long"
        return replace(options, layout="long" if is_long else "files")
    # A label column must never be assumed, and rows with no names may have been an array's.
    repeats = layout in ("table", "columns") or (layout == "rows" and "id" in found)
    return replace(options, layout=layout) if repeats else options
