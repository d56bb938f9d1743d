"""Headers that name the steps of a series, such as 1990, 1991, ... or week_1, week_2, ..."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from warpcluster.io import times
from warpcluster.io.cells import Kind, folded, kind_of
from warpcluster.io.roles import Roles

_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
#: The shape of a name that is a date. Other shapes are in lower case, with 0 for each number.
_DATE = "DATE"
_TIME_WORDS = r"t|ts|time|step|frame|sec|min|h|hr|hour|day|w|wk|week|month|quarter|year|yr"


@dataclass(frozen=True)
class StepNames:
    columns: list[int]
    #: "dates" or "years", "time" for other names that speak of time, or "numbers".
    kind: str

    @property
    def dated(self) -> bool:
        return self.kind in ("dates", "years")


def find_step_names(roles: Roles) -> StepNames | None:
    """Return the columns whose names form one run, if most columns do."""
    sheet = roles.sheet
    if sheet.header is None:
        return None
    columns = [c for c in roles.values or roles.free() if sheet.header[c]]
    shapes = {c: _shape(sheet.header[c]) for c in columns}
    shape, size = Counter(shapes.values()).most_common(1)[0] if shapes else ("", 0)
    numeric = sum(roles.numbers.kind(c) is Kind.NUMBER for c in columns if shapes[c] != shape)
    if size < 2 or size <= numeric or not (shape == _DATE or "0" in shape):
        return None
    run = [c for c in columns if shapes[c] == shape]
    names = [sheet.header[c] for c in run]
    if shape == _DATE:
        return StepNames(
            run, "dates" if re.search(r"^[^:]*\d[^:]*[-/. ]|\d{4}", names[0]) else "time"
        )
    if all(1700 <= number <= 2200 and number.is_integer() for number in _numbers(names)):
        return StepNames(run, "years")
    speaks_of_time = re.fullmatch(rf"(.*[\W_])?({_TIME_WORDS})[\W_]*0", shape)
    # Beside a column of times, T1, T2, ... are more likely sensors than steps.
    sensors = shape.rstrip("0_ ") in ("t", "w") and bool(roles.likely_time)
    return StepNames(run, "time" if speaks_of_time and size > 4 and not sensors else "numbers")


def _shape(name: str) -> str:
    return _DATE if kind_of(name) is Kind.DATE else re.sub(_NUMBER, "0", folded(name))


def _numbers(names: list[str]) -> list[float]:
    return [float(re.findall(_NUMBER, folded(name))[0]) for name in names]


def in_order(
    roles: Roles, steps: StepNames, columns: list[int]
) -> tuple[list[int], times.Times | None]:
    """Return the columns of a run from first to last, and their times if the names give them."""
    names = [roles.sheet.names[column] for column in columns]
    if steps.kind == "dates":
        try:
            when = times.from_cells(pa.chunked_array([names]), roles.options.date_order)
        except times.BadTime as error:
            raise ValueError(f"{roles.sheet.source}, in the header: {error}") from None
    elif kind_of(names[0]) is Kind.DATE:
        return columns, None
    else:
        when = times.from_numbers(np.array(_numbers(names)))
    order = np.argsort(when.ticks, kind="stable")
    repeats = np.flatnonzero(np.diff(when.ticks[order]) == 0)
    if steps.dated and len(repeats):
        first, second = (names[order[repeats[0] + i]] for i in (0, 1))
        raise ValueError(
            f"{roles.sheet.source} has two columns for one time: {first!r} and {second!r}. Choose "
            "with values=."
        )
    # Numbers such as weeks may wrap around, so they are sorted only out of a known disorder.
    steps_down = np.diff(when.ticks) < 0
    known_order = steps_down.all() or not steps_down.any() or names == sorted(names)
    if not steps.dated and (len(repeats) or not known_order):
        return columns, None
    return [columns[i] for i in order], when.take(order)
