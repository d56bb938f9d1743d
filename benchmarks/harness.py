"""Timing one piece of work on both sides, and laying the results out as a table."""

import math
import os
import signal
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean

#: A call is repeated until it has had this long, and the best time counts.
SECONDS_EACH = 0.6
#: Idle BLAS and OpenMP threads spin for about this long, and would slow whatever is timed next.
SETTLE_SECONDS = 0.15
#: If both sides take less than this many seconds, each gets so many more turns.
QUICK_SECONDS, MORE_TURNS = 2, 2


class Unavailable(Exception):
    """A suite cannot run on this machine; the message says what it lacks."""


def data_dir():
    if "WARPCLUSTER_DATA" not in os.environ:
        raise Unavailable("set WARPCLUSTER_DATA to the folder of the reference data")
    return Path(os.environ["WARPCLUSTER_DATA"])


def require(*modules):
    if missing := [name for name in modules if find_spec(name) is None]:
        raise Unavailable(f"needs {', '.join(missing)}")


def best_time(call):
    """Return the best time of `call`, and its answer. A first call that compiles does not count,
    unless it is so slow that it is the only one: warm such a call up on a small input."""
    time.sleep(SETTLE_SECONDS)
    times, spent = [], 0
    while spent < SECONDS_EACH and not (times and times[-1] > 5):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
        spent += times[-1] * (len(times) > 1)
    return min(times), answer


def in_turns(calls, times):
    """Improve on the first `times` of quick calls, in turns, so that a shared host's slow spells
    fall on all alike."""
    for _ in range(MORE_TURNS if max(times) < QUICK_SECONDS else 0):
        times = [min(best, best_time(call)[0]) for call, best in zip(calls, times, strict=True)]
    return times


class Outrun(BaseException):
    """A peer has taken too long to be the fastest."""


@contextmanager
def deadline(seconds):
    def expire(*_):
        raise Outrun

    if seconds == math.inf or not hasattr(signal, "setitimer"):
        yield
        return
    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def rounded(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{rounded(seconds * scale)} {unit}"


@dataclass
class Row:
    """One line of the table. `figure` is held to `target`: as a floor, or as a ceiling."""

    work: str
    figure: float
    target: float | None = None
    ours: str = ""
    against: str = ""
    unit: str = "x"
    ceiling: bool = False

    @property
    def missed(self):
        if self.target is None:
            return False
        return bool(self.figure > self.target if self.ceiling else self.figure < self.target)

    def markdown(self):
        bound = "≤" if self.ceiling else "≥"
        target = "" if self.target is None else f"{bound} {self.target:g}{self.unit}"
        cells = self.work, self.ours, self.against, rounded(self.figure) + self.unit, target
        return f"| {' | '.join(cells)}{' **missed**' * self.missed} |"


@dataclass
class Race:
    """The same work done by us and by each peer.

    `agree(ours, theirs)` must raise if the answers differ. `units(answer)` divides a time, for
    work that is compared step by step. Peers named in `reported` are shown, but set no target.
    A peer is stopped once it has taken twice as long as an earlier one, and 2 s more.
    """

    work: str
    ours: Callable
    peers: dict[str, Callable]
    agree: Callable
    target: float | None = None
    units: Callable = field(default=lambda answer: 1)
    reported: tuple[str, ...] = ()

    def run(self):
        self.ours()
        seconds, answer = best_time(self.ours)
        times, units, quickest = {}, {}, math.inf
        for name, call in self.peers.items():
            with (
                suppress(Outrun),
                deadline(math.inf if name in self.reported else 2 * quickest + 2),
            ):
                times[name], theirs = best_time(call)
            if name in times:
                self.agree(answer, theirs)
                units[name] = self.units(theirs)
                quickest = quickest if name in self.reported else min(quickest, times[name])
        rivals = [name for name in times if name not in self.reported]
        fastest = min(rivals, key=lambda name: times[name] / units[name])
        seconds, times[fastest] = in_turns(
            (self.ours, self.peers[fastest]), (seconds, times[fastest])
        )
        seconds /= self.units(answer)
        times = {name: times[name] / units[name] for name in times}
        shown = [name for name in (fastest, *self.reported) if name in times]
        against = "; ".join(f"{name} {duration(times[name])}" for name in shown)
        return Row(self.work, times[fastest] / seconds, self.target, duration(seconds), against)


def mean_row(work, rows, target):
    """The geometric mean of some rows' figures."""
    return Row(f"{work}: geometric mean", geometric_mean(row.figure for row in rows), target)


HEADER = "| Work | warpcluster | Against | Result | Target |\n|---|---|---|---|---|"
