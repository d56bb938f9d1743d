"""The package as a whole: its names, its weight at import, and its layers."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import warpcluster as wc

ROOT = Path(wc.__file__).parent
# From the bottom up; a module imports from its own layer and those before it.
LAYERS = [
    {"data"},
    {"progress"},
    {"backends"},
    {"blocks"},
    {"algorithms"},
    {"api"},
    {"estimators"},
    {"datasets", "io", "plot"},
    {"cli", "__init__", "__main__"},
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def loaded_by(code):
    report = "import sys; print(*{name.partition('.')[0] for name in sys.modules})"
    return set(
        subprocess.check_output([sys.executable, "-c", f"{code}; {report}"], text=True).split()
    )


def test_the_public_names():
    names = """AgglomerativeClustering DTWKMeans KMeans KMedoids ZScore as_series cut datasets dba
        dtw dtw_cdist dtw_paired dtw_path dtw_pdist kmeans_batch kmeans_plusplus linkage load
        load_with_metadata plot read_series read_table save show_backends silhouette_samples
        silhouette_score sweep_k zscore"""
    assert wc.__all__ == names.split()
    assert all(getattr(wc, name).__doc__ for name in wc.__all__)
    with pytest.raises(AttributeError, match="no attribute 'kmeans'"):
        _ = wc.kmeans


def test_heavy_libraries_load_on_first_use():
    heavy = {"numba", "sklearn", "scipy", "pandas", "matplotlib", "tqdm", "cupy", "dask"}
    assert not loaded_by("import warpcluster") & heavy
    assert loaded_by("import warpcluster as wc; wc.dtw([1], [2])") & heavy <= {"numba", "scipy"}


def test_kernels_on_disk_run_without_numbas_registries():
    code = """if True:
        import sys, numpy as np, warpcluster as wc
        X = np.random.default_rng(0).normal(size=(300, 20))
        for kind in (wc.KMeans, wc.DTWKMeans, wc.KMedoids):
            print(kind(3, random_state=0).fit(X).inertia_)
        print([wc.linkage(X, method).sum() for method in ("single", "average", "ward")])
        print(wc.silhouette_score(X, np.arange(300) % 3), "numba.np.linalg" in sys.modules)
    """
    first, second = (subprocess.check_output([sys.executable, "-c", code]).split() for _ in "12")
    assert second == [*first[:-1], b"False"]


def test_imports_point_downward():
    height = {name: at for at, layer in enumerate(LAYERS) for name in layer}
    for path in ROOT.rglob("*.py"):
        layer = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for name in imports(path):
            package, inner, *rest = f"{name}.".split(".")
            if package == "warpcluster":
                assert height.get(inner, 0) <= height[layer], f"{path} imports {name}"
            if layer == "algorithms":
                assert package not in ("numba", "cupy", "sklearn"), f"{path} imports {name}"
                assert not {"cpu", "cuda", "portable"} & set(rest[:1]), f"{path} imports {name}"
