"""Short tasks on a pool of threads.

Numba's own `parallel=True` aborts under concurrent callers, or kills forked children, and blocks
Ctrl-C. Here the calling thread works too, so it sees Ctrl-C after any task, and callers that share
the pool never wait for each other.
"""

import math
import os
import threading
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, islice
from queue import SimpleQueue

_LEAST_TASK, _GREATEST_TASK = 1.5e5, 1e7  # nanoseconds
#: A shorter job is done before a second thread has woken and fetched the data.
_LEAST_JOB = 3e5


class _Job[Task]:
    def __init__(self, work: Callable[[Task], object], tasks: Iterable[Task]) -> None:
        self._work, self._tasks = work, iter(tasks)
        self._lock = threading.Lock()
        self._helping: list[threading.Lock] = []
        self._error: BaseException | None = None

    def _drain(self) -> None:
        try:
            while True:
                with self._lock:
                    taken = list(islice(self._tasks, 1))
                if not taken:
                    return
                self._work(taken[0])
        except BaseException:
            self._tasks = iter(())
            raise

    def help(self) -> None:
        busy = threading.Lock()
        with busy:
            self._helping.append(busy)
            try:
                self._drain()
            except BaseException as error:
                self._error = error

    def wait_for_deputy(self) -> None:
        deputy = threading.Thread(target=self.help, name="warpcluster", daemon=True)
        deputy.start()
        try:
            deputy.join()
        finally:
            self._tasks = iter(())

    def lead(self) -> None:
        self._drain()
        for busy in self._helping:
            with busy:
                pass
        if self._error is not None:
            raise self._error


class _Pool:
    def __init__(self) -> None:
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._size = 0

    def _serve(self) -> None:
        while True:
            self._calls.get()()

    def enlist(self, call: Callable[[], None], helpers: int) -> None:
        while self._size < helpers:
            self._size += 1
            # Daemons, so that an interrupted program exits without waiting for a kernel.
            threading.Thread(target=self._serve, name="warpcluster", daemon=True).start()
        for _ in range(helpers):
            self._calls.put(call)


@cache
def _pool(process: int) -> _Pool:
    """Return the pool of a process: a forked child has none of its parent's threads."""
    return _Pool()


def run[Task](
    work: Callable[[Task], object], tasks: Iterable[Task], n_jobs: int, *, long: bool = False
) -> None:
    """Call `work` on each task, in no fixed order, on up to `n_jobs` threads.

    If a task may be `long`, the calling thread only waits, and so still sees Ctrl-C at once.
    """
    if type(tasks) is list and len(tasks) == 1 and not long:
        work(tasks[0])
        return
    tasks = iter(tasks)
    first = list(islice(tasks, n_jobs))
    if len(first) < 2 and not long:
        for task in chain(first, tasks):
            work(task)
        return
    job = _Job(work, chain(first, tasks))
    _pool(os.getpid()).enlist(job.help, len(first) - 1)
    if long:
        job.wait_for_deputy()
    job.lead()


def task_size(nanoseconds: float, n_jobs: int) -> float:
    """Return how long each task of a job should take: long beside the cost of handing it over,
    yet short enough to balance the threads and to answer Ctrl-C."""
    if nanoseconds <= _LEAST_JOB:
        return _GREATEST_TASK
    return min(max(nanoseconds / (4 * n_jobs if n_jobs > 1 else 1), _LEAST_TASK), _GREATEST_TASK)


def shares(count: int, nanoseconds_each: float, n_jobs: int, multiple: int = 1) -> list[slice]:
    """Cut `range(count)` into tasks, at multiples of `multiple`."""
    if 0 < count * nanoseconds_each <= _LEAST_JOB:
        return [slice(0, count)]
    tasks = math.ceil(count * nanoseconds_each / task_size(count * nanoseconds_each, n_jobs))
    size = multiple * max(1, math.ceil(count / max(tasks, 1) / multiple))
    return [slice(at, min(at + size, count)) for at in range(0, count, size)]
