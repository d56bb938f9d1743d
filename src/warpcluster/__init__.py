"""Fast clustering of time series and vectors, on a CPU or a CUDA GPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name is imported on first use, so that a program pays only for what it calls.
_HOMES = {
    "AgglomerativeClustering": "estimators.agglomerative",
    "DTWKMeans": "estimators.dtw_kmeans",
    "KMeans": "estimators.kmeans",
    "KMedoids": "estimators.kmedoids",
    "ZScore": "estimators.zscore",
    "as_series": "api.series",
    "cut": "api.linkage",
    "dba": "api.dba",
    "dtw": "api.dtw",
    "dtw_cdist": "api.dtw",
    "dtw_paired": "api.dtw",
    "dtw_path": "api.dtw",
    "dtw_pdist": "api.dtw",
    "kmeans_batch": "api.kmeans_batch",
    "kmeans_plusplus": "api.kmeans",
    "linkage": "api.linkage",
    "load": "io.models",
    "load_with_metadata": "io.models",
    "read_series": "io.read",
    "read_table": "io.read",
    "save": "io.models",
    "show_backends": "backends.report",
    "silhouette_samples": "api.silhouette",
    "silhouette_score": "api.silhouette",
    "sweep_k": "estimators.sweep",
    "zscore": "api.zscore",
}
_MODULES = ("datasets", "plot")

if TYPE_CHECKING:
    from warpcluster import datasets as datasets
    from warpcluster import plot as plot
    from warpcluster.api.dba import dba as dba
    from warpcluster.api.dtw import dtw as dtw
    from warpcluster.api.dtw import dtw_cdist as dtw_cdist
    from warpcluster.api.dtw import dtw_paired as dtw_paired
    from warpcluster.api.dtw import dtw_path as dtw_path
    from warpcluster.api.dtw import dtw_pdist as dtw_pdist
    from warpcluster.api.kmeans import kmeans_plusplus as kmeans_plusplus
    from warpcluster.api.kmeans_batch import kmeans_batch as kmeans_batch
    from warpcluster.api.linkage import cut as cut
    from warpcluster.api.linkage import linkage as linkage
    from warpcluster.api.series import as_series as as_series
    from warpcluster.api.silhouette import silhouette_samples as silhouette_samples
    from warpcluster.api.silhouette import silhouette_score as silhouette_score
    from warpcluster.api.zscore import zscore as zscore
    from warpcluster.backends.report import show_backends as show_backends
    from warpcluster.estimators.agglomerative import (
        AgglomerativeClustering as AgglomerativeClustering,
    )
    from warpcluster.estimators.dtw_kmeans import DTWKMeans as DTWKMeans
    from warpcluster.estimators.kmeans import KMeans as KMeans
    from warpcluster.estimators.kmedoids import KMedoids as KMedoids
    from warpcluster.estimators.sweep import sweep_k as sweep_k
    from warpcluster.estimators.zscore import ZScore as ZScore
    from warpcluster.io.models import load as load
    from warpcluster.io.models import load_with_metadata as load_with_metadata
    from warpcluster.io.models import save as save
    from warpcluster.io.read import read_series as read_series
    from warpcluster.io.read import read_table as read_table
else:
    __all__ = sorted([*_HOMES, *_MODULES])

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"{__name__}.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
