"""What one cell, or one column name, looks like."""

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum


class Kind(Enum):
    EMPTY = "empty"
    NUMBER = "numbers"
    DATE = "dates or times"
    TEXT = "text"


#: What people and programs write for a missing value, in lower case.
GAP_MARKS = frozenset(
    {
        *("", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "nat", "null", "none", "\\n", "?"),
        *(".", "..", "...", ":", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
        *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
    }
)
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b"
CLOCK = r"\d{1,2}:\d\d"
CURRENCY = "[$€£¥₹]"
UNIT = rf"(?:\s?(?:%|°[CF]?|{CURRENCY})|\s[^\W\d_][^\s,;]{{0,5}})"

_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:{WEEKDAY}[ ,.]*)?(?:"
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}(?:[-/]|\. ?)\d{1,2}(?:[-/]|\. ?)(?:\d{4}|\d\d)"
    r"|(?:1[89]|2[01])\d\d(?:[-/](?:0[1-9]|1[0-2])|[- ]?(?:q[1-4]|[mw]\d\d?))"
    r"|(?:0?[1-9]|1[0-2])[-/](?:1[89]|2[01])\d\d|q[1-4][- /]?\d{4}"
    r"|\d{4}年\d{1,2}月(?:\d{1,2}日)?|\d{8}(?=[T ]\d\d:)"
    rf"|(?:(?:{_DAY}|\d{{4}})[-/. ]*)?{MONTH}(?:[-/., ]+{_DAY})?(?:[-/., ]*(?:\d{{4}}|\d\d))?"
    rf")(?:[T, ]+{CLOCK}[\w:.,+\- ]*)?|{CLOCK}(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?",
    re.IGNORECASE,
)
_SIGN = "[-+\N{MINUS SIGN}]?"
_NUMBER = re.compile(
    rf"\(?{_SIGN}(?:{CURRENCY} ?)?{_SIGN}"
    r"(?:(?:\d+(?:[.,'\N{RIGHT SINGLE QUOTATION MARK}\s]\d{3}(?!\d))*(?:\.\d*|,\d+)?|[.,]\d+)"
    rf"(?:e[-+]?\d+)?|inf(?:inity)?)-?{UNIT}?\)?",
    re.IGNORECASE,
)
#: No number or date is this long, and the patterns should not be run over an essay.
_LONGEST = 80


def kind_of(cell: str | None) -> Kind:
    cell = (cell or "").strip()
    if cell.lower() in GAP_MARKS:
        return Kind.EMPTY
    if cell.lstrip("-").replace(".", "", 1).isdecimal():
        return Kind.NUMBER
    if len(cell) > _LONGEST:
        return Kind.TEXT
    if _DATE.fullmatch(cell):
        return Kind.DATE
    return Kind.NUMBER if _NUMBER.fullmatch(cell) else Kind.TEXT


def commonest(kinds: Sequence[Kind]) -> Kind:
    """Return the kind of a column from those of its cells. A tie goes to numbers."""
    kind = max((Kind.NUMBER, Kind.DATE, Kind.TEXT), key=kinds.count)
    return kind if kind in kinds else Kind.EMPTY


def folded(name: str) -> str:
    """Return the form in which column names are compared."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _words(name: str) -> str:
    """Return "StoreID (new)" as "store id"."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", folded(re.sub(r"(?<=.)[(\[].*", "", name))))


COORDINATES = ("latitude", "longitude")
_ROLES = {
    "id": r"(.* )?(id|uid|uuid|key|code|fips|zip|sku|idx)|id .*|(user|item|series|store)id|#|no|nr"
    r"|index|name|row( ?names?| number| num| no)?|unnamed 0|series|subject|.*番号",
    "time": r"(.* )?(date|datetime|timestamp|year)|(date|iso|utc|local|unix) time|t|ts|ds|yr|time"
    r"|time (s|ms|sec|utc|stamp|step|idx|index)|timestep|step|cycle|frame|epoch|period|quarter"
    r"|month|week|day|hour|年|日付|日時|時刻",
    "label": r"(.* )?(label|class|cluster)|labels|target|category|group|species",
    "latitude": r"(.* )?(lat|latitude)( deg| n)?|緯度|纬度",
    "longitude": r"(.* )?(lon|lng|longitude)( deg| e)?|long|経度|经度",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in reversed(_ROLES.items())))


def role_of(name: str) -> str | None:
    """Return what a column's name says it is: id, time, label, latitude or longitude."""
    match = _ROLE.fullmatch(_words(name)) if len(name) <= _LONGEST else None
    return match.lastgroup if match else None
