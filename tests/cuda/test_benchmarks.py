"""The GPU benchmark runs to its end and its answers agree. Its times here mean nothing."""

import pytest

from benchmarks import harness
from benchmarks.suites import gpu, gpu_wide


@pytest.mark.only("cuda-emulated")
def test_the_gpu_suite_at_toy_sizes(target, monkeypatch):
    monkeypatch.setattr(harness, "SECONDS_EACH", 1e-9)
    monkeypatch.setattr(harness, "SETTLE_SECONDS", 0)
    for name, size in {
        "DTW_CELLS": 1e5,
        "DTW_LENGTHS": [40],
        "LLOYD_SHAPES": [(1000, 2, 16)],
        "LLOYD_STEPS": (1, 4),
        "SERIES_SHAPE": (30, 8),
        "LINKAGE_SHAPE": (60, 4),
        "CEILING_SIDE": 8,
    }.items():
        monkeypatch.setattr(gpu, name, size)
    assert len([row.markdown() for row in gpu.rows(0)]) == 12


@pytest.mark.only("cuda-emulated")
def test_the_wide_gpu_suite_at_toy_sizes(target, monkeypatch):
    monkeypatch.setattr(gpu_wide, "SCALE", 1e-4)
    for _, call, agree in gpu_wide.cases(0):
        agree(call(device="cuda"), call(device="cpu"))
