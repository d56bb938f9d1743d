"""What a picture of clusters shows: a model's data and centres, checked and in the same units."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from warpcluster.data.arrays import adopt
from warpcluster.data.checks import check_choice
from warpcluster.data.forms import count_axes, is_listed
from warpcluster.data.vectors import unit_rows
from warpcluster.plot.scenes import SCENES, Points, Scene


def final_step(model: Any) -> Any:
    """Return the estimator that a `Pipeline` ends with, once it is known to be fitted."""
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    if hasattr(last, "fit") and not hasattr(last, "labels_"):
        raise ValueError(f"This {type(last).__name__} has no clusters to draw; call fit first.")
    return last


@dataclass(frozen=True)
class Subject:
    scene_type: type[Scene]
    X: Any
    n_samples: int
    #: The columns or channels to show, and their names.
    columns: dict[int, Any]
    #: Sets of centres, each with its size, or None where there are none.
    centers: list[Any]

    @classmethod
    def of(
        cls, model: Any, X: Any, centers: list[Any], kind: str | None, names: Any, columns: Any
    ) -> "Subject":
        """`centers` holds sets of centres as the last step of `model` has them, or Nones."""
        last = final_step(model)
        kind = check_choice("kind", kind or _infer_kind(last, X, centers[0]), SCENES)
        scene_type = SCENES[kind]
        if names is None and scene_type is Points:
            names = getattr(X, "columns", None)
        if last is not model and len(model.steps) > 1:
            projected = scene_type is Points and np.shape(X)[-1] > 2 and columns is None
            X, centers = _in_common_units(model[:-1], X, centers, keep_scaled=projected)
        if scene_type is Points and getattr(last, "metric", None) == "cosine":
            X, *centers = (c if c is None else unit_rows(adopt(c)) for c in (X, *centers))
        X, n_samples, width = scene_type.read(X, "X")
        checked = [c if c is None else scene_type.read(c, "centers") for c in centers]
        for found in (c[2] for c in checked if c is not None and c[2] != width):
            raise ValueError(f"The centres have {found} columns or channels, but X has {width}.")
        default = "column {}" if scene_type is Points else "channel {}" if width > 1 else "value"
        names = [default.format(i) for i in range(width)] if names is None else list(names)
        chosen = {index: names[index] for index in _choose(columns, names, width)}
        return cls(scene_type, X, n_samples, chosen, [c and c[:2] for c in checked])


def _infer_kind(model: Any, X: Any, centers: Any) -> str:
    if getattr(model, "latlon", False):
        return "tracks"
    by_dtw = getattr(model, "metric", None) == "dtw"
    series_centers = is_listed(centers) and np.ndim(centers[0]) == 2
    return "series" if by_dtw or series_centers or count_axes(X) > 2 else "vectors"


def _in_common_units(
    scaler: Any, X: Any, centers: list[Any], keep_scaled: bool
) -> tuple[Any, list[Any]]:
    """Bring centres back to the units of `X` where that is defined; else scale `X` as they are.

    A projection is made of the scaled data, or the column of the largest unit would fill it.
    """
    if not keep_scaled and all(getattr(step, "per", None) != "series" for step in scaler):
        try:
            return X, [c if c is None else scaler.inverse_transform(c) for c in centers]
        except (AttributeError, ValueError):  # no inverse, or none for centres of this shape
            pass
    return scaler.transform(X), centers


def _choose(columns: Any, names: list[Any], width: int) -> list[int]:
    if len(names) != width:
        raise ValueError(f"There are {len(names)} names, but X has {width} columns or channels.")
    if columns is None:
        return list(range(width))
    wanted: list[Any] = [columns] if np.isscalar(columns) else list(columns)
    chosen = [names.index(c) if isinstance(c, str) and c in names else c for c in wanted]
    if not chosen or not all(isinstance(c, int | np.integer) and 0 <= c < width for c in chosen):
        raise ValueError(
            f"columns must list names, or positions from 0 to {width - 1}; got {columns!r}."
        )
    return chosen
