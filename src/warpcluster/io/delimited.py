"""Text files of separated cells: CSV, TSV and columns set apart by spaces."""

import csv
import io
import re
from itertools import islice
from mmap import mmap

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from warpcluster.data.slicing import slices
from warpcluster.io.casts import is_utf8
from warpcluster.io.cells import Kind, kind_of
from warpcluster.io.framing import HEAD_COLUMNS, HEAD_ROWS, Frame, build_sheet, find_frame
from warpcluster.io.limits import MOST_COLUMNS, check_count
from warpcluster.io.options import ReadOptions
from warpcluster.io.sheet import Cells, Sheet, text_columns

type Bytes = bytes | mmap

#: What spreadsheets save. A table has too little text to tell the rarer encodings apart.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949"),
)
#: In order of preference.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_BLOCK_BYTES = 1 << 20
_DETECTED_BYTES = 1 << 22


def decode(data: Bytes, source: str, encoding: str | None) -> tuple[Bytes, str]:
    """Return a file's text as UTF-8, and words for the encoding that it was in."""
    given = encoding is not None
    encoding = (
        encoding
        or chardet.detect(
            data[:_DETECTED_BYTES], max_bytes=_DETECTED_BYTES, include_encodings=_ENCODINGS
        )["encoding"]
    )
    if encoding is None:
        raise ValueError(f"{source} does not look like text. If it is, give its encoding=.")
    if encoding == "ascii" and not given:
        encoding = "utf-8"
    sure = given or encoding.lower().startswith("utf")
    form = f"{encoding} text" if sure else f"{encoding} text, a guess that encoding= overrides"
    if encoding == "utf-8" and len(data) > _DETECTED_BYTES and data[0] < 128 and is_utf8(data):
        return data, form
    try:
        return str(data, encoding).removeprefix("\N{BOM}").encode(), form
    except UnicodeError as error:
        raise ValueError(
            f"{source} is not {encoding} text ({error}). Give its encoding=, such as cp1252."
        ) from None


def read_delimited(data: Bytes, source: str, options: ReadOptions) -> Sheet:
    data, form = decode(data, source, options.encoding)
    head = _first_lines(data, options.skip + HEAD_ROWS)
    sep = options.separator or _find_separator(head[options.skip :], options.decimal)
    if sep == " ":
        data = b"\n".join(b" ".join(line.split()) for line in data[:].splitlines())
        head = _first_lines(data, len(head))
    reader = csv.reader(head, delimiter=sep, skipinitialspace=True)
    rows: list[list[str]] = []
    lines_before = [0]
    try:
        for row in reader:
            rows.append([] if not rows and sep.join(row) == f"sep={sep}" else row)
            lines_before.append(reader.line_num)
    except csv.Error as error:
        raise ValueError(f"{source}, row {len(rows) + 1}: {error}. Is sep= right?") from None
    check_count(max(map(len, rows), default=0), MOST_COLUMNS, "columns", source)
    _name_row_names(rows, head, sep)
    frame = find_frame(rows, options)
    start = len("".join(head[: lines_before[frame.start]]).encode())
    width = max(map(len, rows[frame.start :]), default=0)
    columns = None
    if len(head) == options.skip + HEAD_ROWS or len(data) > 1 << 14:
        columns = _split_regular(data, start, sep, width, max(map(len, head), default=0))
    sheet = build_sheet(frame, columns or _split_any(data[start:], sep, frame, source), source)
    sheet.separators = {sep}
    apart = f", separated by {_SEPARATORS.get(sep, repr(sep))}" * (len(sheet.columns) > 1)
    sheet.formats = [form + apart]
    return sheet


def _lines(data: Bytes) -> io.TextIOWrapper:
    stream = io.BytesIO(data) if isinstance(data, bytes) else pa.BufferReader(data)
    return io.TextIOWrapper(stream, "utf-8", newline="")


def _first_lines(data: Bytes, count: int) -> list[str]:
    return list(islice(_lines(data), count))


def _find_separator(lines: list[str], decimal: str | None) -> str:
    """Return the separator that leaves the most numbers and dates whole."""
    lines = [line[:2000].strip("\r\n") for line in lines if line.strip()]
    body = lines[len(lines) // 2 :][-8:]
    found = [sep for sep in _SEPARATORS if any(sep in line.strip(" ") for line in body)]
    if found == [","] and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in body):
        # One column of numbers with decimal commas, or two columns of whole numbers?
        titled = "," not in lines[0] and not any(re.search(",.*[^\\d]$", line) for line in lines)
        if titled or decimal == "," or any(re.search(r",0\d", line) for line in lines):
            return ";"
    if len(found) < 2 and found != [" "]:
        return found[0] if found else ","

    def score(sep: str) -> int:
        rows = csv.reader(body, delimiter=sep, skipinitialspace=True)
        cells = [cell.strip() for row in rows for cell in row[:HEAD_COLUMNS]]
        kinds = [kind_of(cell) for cell in cells]
        return sum(
            len(cell) + 1
            for cell, kind in zip(cells, kinds, strict=True)
            if kind in (Kind.NUMBER, Kind.DATE)
        )

    if found == [" "]:
        # A space can also stand within the one cell of a row, as in "12 kg".
        return "," if all(re.fullmatch(r"\s*\S+ [^\d\s]+", line) for line in body) else " "
    return max(found, key=score)


def _name_row_names(rows: list[list[str]], lines: list[str], sep: str) -> None:
    """Give the column of row names the blank header cell that R's `write.table` leaves out."""
    if len(rows) > 1 and rows[0] and {len(row) for row in rows[1:]} == {len(rows[0]) + 1}:
        quoted = all(line.startswith('"') for line in lines[:2])
        tabbed = sep == "\t" and len(rows[0]) > 1
        named = all(kind_of(cell) is Kind.TEXT for cell in rows[0][:HEAD_COLUMNS])
        if (quoted or tabbed) and named and any(row[-1] for row in rows[1:]):
            rows[0].insert(0, "")


def _split_regular(data: Bytes, start: int, sep: str, width: int, line: int) -> list[Cells] | None:
    """Split rows of `width` cells on several threads; None if the rows are not all like that."""
    quoted = data.find(b'"', start) >= 0
    if not width or (quoted and _has_odd_quotes(data, start, sep)):
        return None
    names = [str(column) for column in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data).slice(start)),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=min(max(_BLOCK_BYTES, 1000 * line), 1 << 29)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=sep, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _has_odd_quotes(data: Bytes, start: int, sep: str) -> bool:
    """PyArrow would let an open quote swallow rows, and keep one that follows a space."""
    codes = np.frombuffer(data, np.uint8, offset=start)
    quotes = sum(np.count_nonzero(codes[some] == ord('"')) for some in slices(len(codes), 1 << 20))
    return bool(quotes % 2) or data.find(f'{sep} "'.encode(), start, start + _BLOCK_BYTES) >= 0


def _split_any(data: bytes, sep: str, frame: Frame, source: str) -> list[Cells]:
    strict = data.count(b'"') % 2 == 1
    reader = csv.reader(_lines(data), delimiter=sep, skipinitialspace=True, strict=strict)
    done = [0]

    def rows() -> object:
        yield [""] * len(frame.header or ())
        for row in reader:
            done[0] += 1
            yield row

    try:
        return [cells.slice(1) for cells in text_columns(rows())]
    except csv.Error as error:
        raise ValueError(
            f"{source}, row {frame.start + done[0] + 1} has a quote that is never closed, or a "
            f"cell that never ends ({error})."
        ) from None
