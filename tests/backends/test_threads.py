import _thread
import threading

import pytest

from warpcluster.backends.cpu import threads


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize(("count", "n_jobs"), [(0, 2), (1, 2), (50, 1), (50, 4)])
def test_each_task_runs_once(count, n_jobs, long):
    done = []
    threads.run(done.append, range(count), n_jobs, long=long)
    assert sorted(done) == list(range(count))


def test_an_error_on_a_helper_reaches_the_caller():
    caller, both = threading.current_thread(), threading.Barrier(2, timeout=60)

    def work(task):
        both.wait()
        if threading.current_thread() is not caller:
            raise MemoryError("from a helper")

    with pytest.raises(MemoryError, match="from a helper"):
        threads.run(work, range(2), 2)


def test_an_interrupt_leaves_the_remaining_tasks():
    done = []

    def work(task):
        if task == 3:
            _thread.interrupt_main()
        done.append(task)

    with pytest.raises(KeyboardInterrupt):
        threads.run(work, range(10**7), 2)
    assert len(done) < 10**6


@pytest.mark.parametrize(("count", "each"), [(0, 1), (1, 1e9), (1000, 1), (1000, 1e4), (10**6, 50)])
def test_shares_cover_the_range_in_whole_multiples(count, each):
    shares = threads.shares(count, each, 3, multiple=16)
    assert [i for share in shares for i in range(count)[share]] == list(range(count))
    assert all(share.start % 16 == 0 for share in shares)
