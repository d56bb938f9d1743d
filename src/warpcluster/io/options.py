"""The options that say how files are read."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from warpcluster.data.checks import check_choice, check_flag, check_integer
from warpcluster.io.choices import DATE_ORDERS, LAYOUTS, MISSING, PERIODS

#: Columns, by name or by position from 1: "lat,lon", ["lat", "lon"], 3 or the range "jan:dec".
type Selection = str | int | Sequence[str | int] | None

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """See `read_series`. Messages spell an option as `name=value`, which the commands reword."""

    layout: str | None = None
    id: Selection = None
    time: Selection = None
    values: Selection = None
    ignore: Selection = None
    truth: Selection = None
    weights: Selection = None
    latlon: bool = False
    missing: str | None = None
    min_length: int | None = None
    split: str | int | None = None
    header: bool | None = None
    skip: int = 0
    sep: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    na: str | Sequence[str] = ()
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        choices = {
            "layout": LAYOUTS,
            "missing": MISSING,
            "decimal": (".", ","),
            "date_order": DATE_ORDERS,
        }
        for name, allowed in choices.items():
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), allowed)
        check_integer("skip", self.skip, least=0)
        check_flag("latlon", self.latlon)
        if self.header is not None:
            check_flag("header", self.header)
        if self.min_length is not None:
            check_integer("min_length", self.min_length)
        if isinstance(self.split, str) and self.split not in PERIODS:
            raise ValueError(f"split= takes day, week or a number of steps; got {self.split!r}.")
        if self.split not in (None, *PERIODS):
            check_integer("split", self.split)
        if (sep := self.separator) is not None and (
            len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0'
        ):
            raise ValueError(f"sep= takes one character, tab or space; got {self.sep!r}.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise ValueError(f"encoding={self.encoding!r} is not a text encoding.") from None

    @property
    def separator(self) -> str | None:
        return None if self.sep is None else _SEPARATOR_NAMES.get(self.sep, self.sep)

    @property
    def gap_marks(self) -> list[str]:
        return [self.na] if isinstance(self.na, str) else [str(mark) for mark in self.na]

    def refuse(self, what: str, *names: str) -> None:
        """Raise if any of the named options is set, since it has no meaning for `what`."""
        for name in names:
            if getattr(self, name) != getattr(ReadOptions, name):
                raise ValueError(f"{name}= does not apply to {what}.")
