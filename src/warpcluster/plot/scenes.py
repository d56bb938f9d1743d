"""Data laid out for drawing: vectors as points, series as curves, tracks as lines on a map.

A scene holds a sample of the data, and one or more views of it. It paints a view on one panel.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator

from warpcluster.data.arrays import HostArray, Indices, namespace, take, to_host
from warpcluster.data.series import Series, pack
from warpcluster.data.sphere import check_degrees
from warpcluster.data.vectors import check_vectors

#: More than this in one panel adds time, but nothing that the eye can see.
_MOST_POINTS, _MOST_LINES, _MOST_STEPS = 20_000, 600, 2000
#: The points or steps in all the panels of a picture.
_MOST_IN_ALL = 300_000


class View(NamedTuple):
    x_name: str
    y_name: str
    #: For each sample, a point of shape (2,) or a line of shape (steps, 2).
    shapes: Any


class Scene(ABC):
    """The samples `rows` of checked data. `columns` maps the columns to show to their names."""

    #: What the samples are called, and the inches that suit one panel.
    noun: str
    size = (6.4, 4.8)
    views: list[View]
    #: How much longer a unit of y is drawn than a unit of x, if that is fixed.
    _aspect: float | None = None

    @abstractmethod
    def __init__(self, X: Any, rows: Indices, columns: dict[int, str]) -> None: ...

    @staticmethod
    def read(X: Any, name: str) -> tuple[Any, int, int]:
        """Check data or centres; return them, their number, and their columns or channels."""
        packed = pack(X, name)
        return packed, len(packed), packed.channels

    @staticmethod
    def capacity(X: Any, panels: int) -> int:
        """Return how many samples are worth drawing on each of some panels."""
        steps = min(X.mean_length, _MOST_STEPS)
        return max(1, min(_MOST_LINES, _MOST_IN_ALL // (panels * steps)))

    @abstractmethod
    def place(self, X: Any, view: int) -> Any:
        """Return the shapes of checked samples or centres in one view."""

    def frame(self, ax: Axes, view: int) -> None:
        """Set up a panel, with limits that hold the whole sample, whichever part it shows."""
        ax.update_datalim(self._corners(view))
        ax.autoscale_view()
        if self._aspect is not None:
            ax.set_aspect(self._aspect, adjustable="datalim")

    def _corners(self, view: int) -> HostArray:
        points = _vertices(self.views[view].shapes)
        return np.array([points.min(axis=0), points.max(axis=0)])

    def _fix_aspect(self, aspect: float) -> None:
        """Fix the ratio of the units, and give a new panel roughly the shape of the data."""
        width, height = np.ptp(self._corners(0), axis=0)
        shape = math.sqrt(np.clip(aspect * height / width, 0.45, 1.1) if width else 1)
        self._aspect, self.size = aspect, (6 / shape, 6 * shape)

    def paint_members(self, ax: Axes, shapes: Any, colors: HostArray, faint: bool) -> None:
        alpha = min(0.75, max(0.1, (2.5 if faint else 7) / math.sqrt(len(shapes) or 1)))
        ax.add_collection(LineCollection(shapes, colors=colors, alpha=alpha, linewidths=0.8))
        if lone := [index for index, line in enumerate(shapes) if len(line) == 1]:
            x, y = _vertices([shapes[index] for index in lone]).T
            ax.scatter(x, y, s=8, color=colors[lone])

    def paint_centers(self, ax: Axes, shapes: Any, colors: HostArray) -> HostArray:
        """Draw centres, and return the point at which to number each."""
        width = float(np.clip(0.9 * ax.bbox.height / ax.figure.dpi, 1.1, 2.2))
        halo = [withStroke(linewidth=1.6 * width, foreground="white")]
        ax.add_collection(
            LineCollection(
                shapes, colors=colors * 0.8, linewidths=width, path_effects=halo, zorder=3
            )
        )
        return np.array([line[-1] for line in shapes])


class Points(Scene):
    """Vectors in a plane: as they are if they have two columns, else along their widest axes."""

    noun = "points"

    def __init__(self, X: Any, rows: Indices, columns: dict[int, str]) -> None:
        self._columns, names = list(columns), list(columns.values())
        self._mean, self._axes = np.zeros(len(names)), np.eye(len(names), 2)
        sample = take(X, rows)
        if len(names) > 2:
            names = self._find_axes(to_host(sample)[:, self._columns].astype(np.float64))
        points = self.place(sample, 0)
        if len(names) == 1:  # spread out, or all would lie on one line
            points[:, 1] = np.random.default_rng(0).uniform(-1, 1, len(points))
        self.views = [View(names[0], names[1] if len(names) > 1 else "", points)]
        width, height = np.ptp(points, axis=0)
        if len(names) > 1 and width / 4 < height < width * 4:  # so that what is near looks near
            self._fix_aspect(1)

    def _find_axes(self, sample: HostArray) -> list[str]:
        from sklearn.utils.extmath import randomized_svd

        self._mean = sample.mean(axis=0)
        sample = (sample - self._mean) / (np.ptp(sample, axis=0).max() or 1)
        _, spreads, axes = randomized_svd(sample, 2, n_iter=3, random_state=0)
        self._axes[:, : len(axes)] = axes.T
        shares = np.append(spreads, 0) ** 2 / (np.vdot(sample, sample) or 1)
        return [f"principal axis {i + 1} ({shares[i]:.0%} of variance)" for i in range(2)]

    @staticmethod
    def read(X: Any, name: str) -> tuple[Any, int, int]:
        array = check_vectors(X, name)[0]
        return array, *array.shape

    @staticmethod
    def capacity(X: Any, panels: int) -> int:
        return min(_MOST_POINTS, _MOST_IN_ALL // (4 * panels), max(500, 4_000_000 // X.shape[1]))

    def place(self, X: Any, view: int) -> HostArray:
        return (to_host(X)[:, self._columns] - self._mean) @ self._axes

    def frame(self, ax: Axes, view: int) -> None:
        super().frame(ax, view)
        if len(self._columns) == 1:
            ax.set_yticks([])

    def paint_members(self, ax: Axes, shapes: Any, colors: HostArray, faint: bool) -> None:
        size = min(20, max(2, 400 / math.sqrt(len(shapes) or 1)))
        x, y = shapes.T
        ax.scatter(x, y, s=size, color=colors, alpha=0.7, linewidths=0, rasterized=size < 6)

    def paint_centers(self, ax: Axes, shapes: Any, colors: HostArray) -> HostArray:
        x, y = shapes.T
        ax.scatter(x, y, s=30, color=colors * 0.8, edgecolors="black", zorder=3)
        return shapes


class Curves(Scene):
    """Series over time, with a view for each channel."""

    noun, size = "series", (8.0, 4.2)

    def __init__(self, X: Series, rows: Indices, columns: dict[int, str]) -> None:
        self._columns, sample = list(columns), _on_host(X[rows])
        self.views = [
            View("step", name, self.place(sample, view))
            for view, name in enumerate(columns.values())
        ]

    def place(self, X: Series, view: int) -> list[HostArray]:
        return [_curve(series[:, self._columns[view]]) for series in _on_host(X)]

    def frame(self, ax: Axes, view: int) -> None:
        super().frame(ax, view)
        ax.locator_params(axis="x", integer=True)


class Tracks(Scene):
    """Latitude and longitude as a map, on which no track is torn at the date line."""

    noun = "tracks"

    def __init__(self, X: Series, rows: Indices, columns: dict[int, str]) -> None:
        if len(columns) != 2:
            raise ValueError(
                f"Tracks need 2 channels, latitude then longitude, but X has {len(columns)}. "
                "Pick them with columns=."
            )
        self._columns, sample = list(columns), _on_host(X[rows])
        check_degrees(X.with_values(_pick(X.values, self._columns)), "X")
        # The map's edge goes in the widest gap between the tracks.
        middles = np.sort([line[:, 0].mean() % 360 for line in self._unwrapped(sample)])
        gaps = np.diff(middles, append=middles[0] + 360)
        self._west = middles[gaps.argmax()] + gaps.max() / 2 - 360
        self.views = [View("longitude", "latitude", self.place(sample, 0))]
        latitude = min(abs(self._corners(0)[:, 1].mean()), 75)
        self._fix_aspect(1 / math.cos(math.radians(latitude)))

    def _unwrapped(self, X: Series) -> list[HostArray]:
        lines = [track[:, self._columns[::-1]].astype(np.float64) for track in _on_host(X)]
        for line in lines:
            line[:, 0] = np.unwrap(line[:, 0], period=360)
        return lines

    def place(self, X: Series, view: int) -> list[HostArray]:
        lines = []
        for line in self._unwrapped(X):
            line[:, 0] -= (line[:, 0].mean() - self._west) // 360 * 360
            lines.append(
                line[np.linspace(0, len(line) - 1, min(len(line), _MOST_STEPS), dtype=int)]
            )
        return lines

    def frame(self, ax: Axes, view: int) -> None:
        super().frame(ax, view)
        ax.xaxis.set_major_formatter(
            FuncFormatter(lambda x, _: _degrees(180 - (180 - x) % 360, "EW"))
        )
        ax.yaxis.set_major_formatter(
            FuncFormatter(lambda y, _: _degrees(y, "NS") * int(abs(y) <= 90))
        )
        for axis in ax.xaxis, ax.yaxis:
            axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 3, 5, 6, 10]))
        ax.grid(color="0.92", linewidth=0.6)
        ax.set_axisbelow(True)


SCENES: dict[str, type[Scene]] = {"vectors": Points, "series": Curves, "tracks": Tracks}


def _vertices(shapes: Any) -> HostArray:
    return shapes if isinstance(shapes, np.ndarray) else np.concatenate(shapes)


def _on_host(X: Series) -> Series:
    return X.with_values(to_host(X.values))


def _pick(values: Any, columns: list[int]) -> Any:
    if columns == list(range(values.shape[1])):
        return values
    return namespace(values).stack([values[:, column] for column in columns], axis=1)


def _curve(values: HostArray) -> HostArray:
    """Return a line through `values`. A long one keeps each stretch's extremes, so spikes stay."""
    steps = np.arange(len(values))
    if len(values) > _MOST_STEPS:
        width = math.ceil(2 * len(values) / _MOST_STEPS)
        stretches = np.pad(values, (0, -len(values) % width), "edge").reshape(-1, width)
        extremes = steps[::width] + np.stack([stretches.argmin(1), stretches.argmax(1)])
        steps = np.union1d(extremes, steps[[0, -1]])
    return np.column_stack([steps, values[steps]])


def _degrees(angle: float, sides: str) -> str:
    angle = round(angle, 7)
    return f"{abs(angle):.10g}°{'' if angle % 180 == 0 else sides[int(angle < 0)]}"
