"""Arrays reach the right device, whole and in order."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.cuda.standin import gpu
from tests.cuda.standin.machine import RaceError, Stream
from warpcluster.backends.select import Placement

pytestmark = pytest.mark.only("cuda-emulated", "cupy")
emulated = pytest.mark.only("cuda-emulated")


def test_asarray_gives_contiguous_arrays_and_copies_only_if_it_must(target, rng):
    x = rng.random((6, 4))
    x.flags.writeable = False
    there = target.array(x)
    with target.backend() as backend:
        assert backend.asarray(there) is there
        for given in (x.T, np.asfortranarray(x.T), x.astype(np.longdouble).T, there.T):
            copy = backend.asarray(given)
            assert copy.flags.c_contiguous
            assert_array_equal(target.host(copy), x.T)


def test_prefetched_blocks_arrive_whole_while_others_are_in_use(target, rng):
    blocks = rng.random((6, 1000))
    with target.backend() as backend:
        total, coming = target.array(np.zeros(1000)), backend.prefetch(blocks[0])
        for block in blocks[1:]:
            here, coming = coming(), backend.prefetch(block)
            total = total + here
        assert_array_equal(target.host(total + coming()), sum(blocks))


@emulated
@pytest.mark.parametrize("forgetful", ["the work", "the copier"])
def test_the_standin_catches_a_missing_event(target, rng, monkeypatch, forgetful):
    work, wait_event = target.xp.cuda.get_current_stream(), Stream.wait_event

    def forget(stream, event):
        if (stream is work) != (forgetful == "the work"):
            wait_event(stream, event)

    monkeypatch.setattr(Stream, "wait_event", forget)
    with pytest.raises(RaceError):
        test_prefetched_blocks_arrive_whole_while_others_are_in_use(target, rng)


@emulated
def test_prefetching_never_waits_for_the_work_but_bounds_the_copies_under_way(target):
    with target.backend() as backend, gpu.watch():
        for _ in range(5):
            backend.prefetch(np.ones(4))
        assert (gpu.waits, gpu.event_waits) == (0, 3)


@emulated
def test_the_backend_makes_its_device_current(target):
    x = target.array([1.0])
    with Placement("cuda:1").open(x) as backend:
        assert (backend.asarray(x) + 1).device.id == 1
        with pytest.raises(ValueError, match="different from the current device"):
            x + 1
    assert (x + 1).device.id == 0


@emulated
def test_free_memory_and_the_budget_follow_the_device(target):
    with gpu.watch(free=1 << 20), target.backend() as backend:
        assert (backend.free_memory(), backend.budget) == (1 << 20, 1 << 19)
        held = backend.asarray(np.zeros(1 << 16))
        assert backend.free_memory() == (1 << 20) - held.nbytes
        with pytest.raises(MemoryError):
            backend.asarray(np.zeros(1 << 17))


@emulated
def test_an_injected_failure_comes_once(target):
    with gpu.watch(fail_after=1):
        x = target.array([1.0])
        with pytest.raises(MemoryError):
            x + 1
        assert float(x[0] + 1) == 2
        assert gpu.waits == 1


@emulated
@pytest.mark.parametrize(
    "mistake",
    [
        lambda xp, x: np.asarray(x),
        lambda xp, x: x + np.ones(2),
        lambda xp, x: np.ones(2) * x,
        lambda xp, x: xp.sum(np.ones(2)),
        lambda xp, x: xp.concat([x, np.ones(2)]),
        lambda xp, x: range(xp.argmin(x)),
    ],
)
def test_the_standin_keeps_host_and_device_apart(target, mistake):
    with pytest.raises(TypeError):
        mistake(target.xp, target.array([1.0, 2.0]))
