"""The flags that commands share.

A flag that was not given is None, so that the library's own default holds, and so that one which
does not apply can be refused.
"""

import math
import re
from argparse import ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from typing import Any

from warpcluster.io.choices import DATE_ORDERS, LAYOUTS, MISSING, PERIODS

INITS = ("k-means++", "random", "random-partition")
DTW_FLAGS = ("window", "cost", "latlon")
DBA_FLAGS = ("dba_init", "dba_max_iter", "average", "center_length")
PLACEMENT_FLAGS = ("device", "backend", "n_jobs", "memory")
_MOST_KS = 1000
_SWITCH: dict[str, Any] = {"action": "store_true", "default": None}


def whole(least: int, *words: str) -> Callable[[str], int | str]:
    def parse(text: str) -> int | str:
        if text in words:
            return text
        if not re.fullmatch(r"[0-9]{1,18}", text) or int(text) < least:
            wanted = " or ".join([*words, f"a whole number of at least {least}"])
            raise ArgumentTypeError(f"must be {wanted}; got {text!r}")
        return int(text)

    return parse


def nonnegative(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ArgumentTypeError(f"must be a number of at least 0; got {text!r}")
    return number


def _ks(text: str) -> list[int]:
    spans = [re.fullmatch(r"(\d{1,9})(?:(?:\.\.|-)(\d{1,9}))?", part) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span]
    if len(ranges) < len(spans) or not all(ks and ks[0] for ks in ranges):
        raise ArgumentTypeError(f"must be like 5, 2..10 or 2,4,8, from 1 up; got {text!r}")
    if sum(map(len, ranges)) > _MOST_KS:
        raise ArgumentTypeError(f"tries at most {_MOST_KS:,} numbers of clusters; got {text!r}")
    return sorted({k for ks in ranges for k in ks})


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", text.lower())
    if not match:
        raise ArgumentTypeError(f"must be a size such as 500MB or 2GiB; got {text!r}")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def _device(text: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", text):
        raise ArgumentTypeError(f"must be auto, cpu, cuda or cuda:N; got {text!r}")
    return text


def add_k(parser: Any, *, required: bool, default: str | None = None) -> None:
    parser.add_argument(
        *("-k", "--n-clusters"),
        dest="ks",
        type=_ks,
        metavar="K",
        required=required,
        default=default,
        help="the number of clusters; a range such as 2..10 picks one by silhouette",
    )


def add_out(parser: Any, *, pictures: bool = True) -> None:
    parser.add_argument("-o", "--out", metavar="DIR", help="write the results to this folder")
    if pictures:
        parser.add_argument("--no-plot", **_SWITCH, help="draw no pictures in --out")


def add_scores(parser: Any) -> None:
    add = parser.add_argument
    add("--seed", type=whole(0), metavar="N", help="default: 0")
    add("--silhouette", **_SWITCH, help="report and draw the silhouettes")
    add(
        "--silhouette-sample",
        type=whole(3),
        metavar="N",
        help="score N random samples (default: at most 3,000 series or 20,000 vectors)",
    )


def add_kmeans(parser: Any) -> None:
    add = parser.add_argument_group("k-means").add_argument
    add(
        "--init",
        metavar="HOW",
        help=f"{', '.join(INITS)} (default: the first), or centres: an earlier --out folder, a "
        "table, or a folder with a series a file",
    )
    add("--init-labels", metavar="FILE", help="start from a table of ids and their cluster")
    add("--n-init", type=whole(1, "auto"), metavar="N", help="restarts (default: 1 to 10 by size)")
    add("--max-iter", type=whole(1), metavar="N", help="the most updates")
    add("--tol", type=nonnegative, metavar="T", help="stop once inertia moves by this share")
    add("--history", **_SWITCH, help="save and draw every step in --out")
    add = parser.add_argument_group("averaging series, under DTW").add_argument
    add("--average", choices=("points", "series"), help="series is smoother (default: points)")
    add("--dba-init", choices=("previous", "longest"), help="where an update starts from")
    add("--dba-max-iter", type=whole(1), metavar="N", help="the most DBA steps in an update")
    add("--center-length", type=whole(1), metavar="N", help="the number of steps of each centre")


def add_distance(parser: Any, metrics: tuple[str, ...]) -> None:
    add = parser.add_argument_group("distance").add_argument
    add("--metric", choices=metrics, help="default: dtw for series, euclidean for a table's rows")
    add("--window", type=whole(0), metavar="R", help="DTW warps by at most R steps")
    add("--cost", choices=("sqeuclidean", "euclidean"), help="of a DTW step (default: the first)")
    add(
        "--latlon",
        action=BooleanOptionalAction,
        help="the values are latitude and longitude; distances are in km",
    )
    add(
        "--zscore",
        choices=("feature", "series"),
        help="standardise each column or channel, or each series by itself",
    )


def add_computing(parser: Any, scheduler: bool) -> None:
    add = parser.add_argument_group("computing").add_argument
    add("--device", type=_device, default="auto", help="auto (the default), cpu, cuda or cuda:N")
    add("--backend", choices=("portable", "cpu", "cuda"), help="default: the fastest")
    add("--n-jobs", type=whole(1), metavar="N", help="threads (default: every core)")
    add("--memory", type=_size, metavar="SIZE", help="a budget for working memory, such as 2GB")
    add("--progress", action=BooleanOptionalAction, help="default: on a terminal, if it is slow")
    if scheduler:
        add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def add_reading(parser: Any, *, truth: bool = True, weights: bool = False) -> None:
    add = parser.add_argument_group(
        "reading",
        "What is not given is worked out, and the summary says how. COLS is names or\n"
        "positions from 1, such as lat,lon or 2:13 or jan:dec.",
    ).add_argument
    columns: dict[str, Any] = {"metavar": "COLS", "action": "append"}
    add("--layout", choices=LAYOUTS, help="; ".join(f"{k}: {v}" for k, v in LAYOUTS.items()))
    add("--id", **columns, help="what names each series or row")
    add("--time", **columns, help="what orders the steps")
    add("--values", **columns, help="what to cluster on (default: every measurement)")
    add("--ignore", **columns, help="what to leave out")
    if truth:
        add("--truth", metavar="COL", help="known labels to compare with; label, for UCR and .ts")
    if weights:
        add("--weights", metavar="COL", help="each sample's weight")
    add("--missing", choices=MISSING, help="what to do about gaps (default: stop)")
    add("--split", type=whole(1, *PERIODS), metavar="day|week|N", help="cut series into pieces")
    add("--min-length", type=whole(1), metavar="N", help="leave out shorter series")
    add = parser.add_argument_group("reading, if a file leaves doubt").add_argument
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--skip", type=whole(0), metavar="N", help="rows above the table")
    add("--sep", metavar="CHAR", help="the separator of cells; or tab, or space")
    add("--decimal", choices=(".", ","), metavar=".|,", help="the decimal mark")
    add("--date-order", choices=DATE_ORDERS, help="how to read 01/02/03")
    add("--na", metavar="TEXT", action="append", help="one more way a gap is written: --na=-999")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1252 or shift_jis")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")


def given(args: Any, *names: str) -> dict[str, Any]:
    """Return the named flags that were given, as keywords."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def refuse(args: Any, reason: str, *names: str) -> None:
    for name, value in given(args, *names).items():
        raise ValueError(f"--{'no-' * (value is False)}{name.replace('_', '-')} {reason}.")
