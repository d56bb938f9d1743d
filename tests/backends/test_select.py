import numpy as np
import pytest

import warpcluster as wc
from warpcluster.backends import cuda, host
from warpcluster.backends.select import Placement


def test_the_data_decides_the_backend(target):
    names = {"numpy": "cpu", "cuda-emulated": "cuda", "cupy": "cuda"}
    assert target.backend().name == names.get(target.name, "portable")


def test_a_device_moves_the_work_and_not_the_result(target, rng):
    X = rng.random((4, 5))
    assert Placement("cpu").open(target.array(X)).name == "cpu"
    assert (
        target.host(wc.dtw_pdist(target.array(X), device="cpu")).tolist()
        == wc.dtw_pdist(X).tolist()
    )
    packed = wc.as_series(target.array(X), device="cpu")
    assert isinstance(packed.values, np.ndarray)
    assert target.host(wc.dtw_pdist(packed)).tolist() == wc.dtw_pdist(X).tolist()


@pytest.mark.only("cuda-emulated", "cupy")
def test_auto_takes_a_gpu_for_a_large_job_only(target, monkeypatch):
    monkeypatch.setattr("warpcluster.backends.select.find_spec", lambda name: True)
    assert [Placement("auto").open(np.ones(3), work).name for work in (1e6, 1e12)] == [
        "cpu",
        "cuda",
    ]
    monkeypatch.setattr(cuda, "why_unusable", lambda: "no driver")
    assert Placement("auto").open(np.ones(3), 1e12).name == "cpu"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "gpu"}, "device must be None, 'auto', 'cpu', 'cuda' or 'cuda:N'; got 'gpu'"),
        ({"backend": "numba"}, "backend must be one of"),
        ({"device": "cpu", "backend": "cuda"}, "backend='cuda' cannot run on device='cpu'"),
        ({"device": "cuda", "backend": "cpu"}, "backend='cpu' cannot run on device='cuda'"),
        ({"n_jobs": -2}, "n_jobs must be"),
        ({"memory": 0}, "memory must be"),
    ],
)
def test_bad_placements_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        wc.dtw_pdist(np.eye(3), **options)


def test_show_backends_names_each(capsys):
    wc.show_backends()
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == [
        "cpu",
        "cuda",
        "portable",
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"memory.max": "3000000000", "cpu.max": "50000 100000"},
        {
            "memory/memory.limit_in_bytes": "3000000000",
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
        },
    ],
    ids=["cgroup 2", "cgroup 1"],
)
def test_a_containers_limits_hold(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(host, "_CGROUP", tmp_path)
    monkeypatch.setattr(host, "_core_quota", host._core_quota.__wrapped__)
    assert 0 < host.free_host_memory() < 3e9
    assert host.usable_cores() == 1
