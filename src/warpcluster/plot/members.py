"""Samples coloured by cluster, with their centres: as a fit left them, and step by step."""

import math
from itertools import islice, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from warpcluster.data.arrays import HostArray, Indices
from warpcluster.data.checks import check_flag
from warpcluster.data.forms import is_listed
from warpcluster.plot.groups import Groups
from warpcluster.plot.panels import Panels
from warpcluster.plot.scenes import Curves, Points, Scene
from warpcluster.plot.subject import Subject, final_step
from warpcluster.plot.text import Lettering

_MOST_PANELS, _MOST_NUMBERED, _MOST_IN_LEGEND = 64, 100, 20
#: More clusters of series than this cannot be told apart in one panel.
_MOST_OVERLAID = 8
_DEFAULT_STEPS, _DEFAULT_CHANNELS = 8, 4


def clusters(
    model: Any,
    X: Any,
    *,
    centers: Any = None,
    kind: str | None = None,
    names: Any = None,
    columns: Any = None,
    split: bool | None = None,
    ax: Any = None,
) -> Any:
    """Draw samples coloured by cluster, with the centres on top.

    Of many samples a share is drawn, from every cluster, and the picture says how many.

    Parameters
    ----------
    model : fitted estimator or Pipeline, or labels of shape (n,)
    X : vectors or series
        The data that was clustered. For other data, pass its labels and `centers` instead.
    centers : array or list of series, optional
        In the units of `X`. By default the model's, if it has any. Those of a `Pipeline` are
        brought back to these units; where that is not defined, `X` is drawn scaled.
    kind : {"vectors", "series", "tracks"}, optional
        A scatter, on the two principal axes if there are more than two columns; curves over time
        with a panel for each of up to 64 channels; or latitude against unwrapped longitude.
        By default it follows the model and the shape of `X`: "tracks" for ``latlon=True``.
    names : list of str, optional
        The names of the columns or channels; by default, a DataFrame's own.
    columns : list of int or str, optional
        The columns or channels to draw.
    split : bool, optional
        Give each cluster a panel. By default, for 9 to 64 clusters of series with one channel.
    ax : Axes, or a list with one for each panel, optional

    Returns
    -------
    Axes, or an array of them if there are several panels
    """
    last = final_step(model)
    labels = getattr(last, "labels_", last)
    if is_listed(labels) or np.ndim(labels) != 1:
        raise TypeError("The first argument must be a fitted model or its labels; X comes second.")
    if centers is None:
        centers = getattr(last, "cluster_centers_", None)
    else:
        model = last  # given centres are in the units of X already
    subject = Subject.of(model, X, [centers], kind, names, columns)
    centers, n_centers = subject.centers[0] or (None, None)
    groups = Groups.of(labels, subject.n_samples, n_centers)
    views = _count_views(subject, _MOST_PANELS)
    if split is None:
        crowded = subject.scene_type is Curves and _MOST_OVERLAID < len(groups) <= _MOST_PANELS
        split = crowded and views == 1 and not isinstance(ax, Axes)
    parts = list(range(len(groups))) if check_flag("split", split) else [None]
    painter = _Painter(subject, groups, views, len(parts), ax, split)
    for index, (view, only) in enumerate(product(range(views), parts)):
        panel = painter.paint(index, view, groups, centers, only)
        if only is not None and view == 0:
            painter.title(panel, f"{painter.names[only]} ({groups.sizes[only]:,})")
    if not split:
        painter.legend(groups)
    return painter.panels.result


def history(
    model: Any,
    X: Any,
    *,
    steps: Any = None,
    kind: str | None = None,
    names: Any = None,
    columns: Any = None,
    ax: Any = None,
) -> Any:
    """Draw steps of a k-means fit side by side, each with its labels and centres.

    Parameters
    ----------
    model : KMeans, DTWKMeans or a Pipeline that ends with one
        Fitted with ``keep_history=True``.
    X : vectors or series
        The data that it was fitted on.
    steps : list of int, optional
        0 is the start and -1 the end. By default up to 8, most of them early, when most changes.
    kind, names, columns
        As for `clusters`. Series get a row of panels for each channel: by default the first 4.
    ax : Axes, or a list with one for each panel, optional

    Returns
    -------
    Axes, or an array of them if there are several panels
    """
    record = getattr(final_step(model), "history_", None)
    if record is None:
        raise ValueError("The model has no history: fit a k-means with keep_history=True.")
    steps = _choose_steps(steps, len(record.inertia))
    listed = isinstance(record.centers, list)
    centers = [record.centers[t] if listed else record.centers[t, ...] for t in steps]
    subject = Subject.of(model, X, centers, kind, names, columns)
    n_centers = subject.centers[0][1]
    groups = [Groups.of(record.labels[t, :], subject.n_samples, n_centers) for t in steps]
    views = _count_views(subject, _DEFAULT_CHANNELS if columns is None else _MOST_PANELS)
    painter = _Painter(subject, groups[-1], views, len(steps), ax, split=False)
    for index, (view, at) in enumerate(product(range(views), range(len(steps)))):
        panel = painter.paint(index, view, groups[at], subject.centers[at][0])
        if view == 0:
            inertia = float(record.inertia[steps[at]])
            figure = f"{inertia:,.0f}" if 1e3 <= inertia < 1e7 else f"{inertia:.4g}"
            painter.title(panel, f"step {steps[at]}: inertia {figure}")
    return painter.panels.result


def _choose_steps(steps: Any, count: int) -> list[int]:
    if steps is None:
        spread = np.geomspace(1, count, _DEFAULT_STEPS).round().astype(int) - 1
        return np.maximum(spread, np.arange(_DEFAULT_STEPS))[:count].clip(max=count - 1).tolist()
    chosen = np.asarray(steps)
    if chosen.ndim != 1 or chosen.dtype.kind not in "iu" or not chosen.size:
        raise ValueError(f"steps must be a list of integers, such as [0, 1, -1]; got {steps!r}.")
    if chosen.min() < -count or chosen.max() >= count:
        raise ValueError(f"The history holds steps 0 to {count - 1}; got steps={steps!r}.")
    return (chosen % count).tolist()


def _count_views(subject: Subject, most: int) -> int:
    return min(len(subject.columns), most) if subject.scene_type is Curves else 1


class _Painter:
    """A grid of panels, with `parts` of them for each view of one sample of the data."""

    def __init__(
        self, subject: Subject, groups: Groups, views: int, parts: int, ax: Any, split: bool
    ) -> None:
        scene_type, count, columns = subject.scene_type, views * parts, subject.columns
        if count > _MOST_PANELS:
            raise ValueError(f"This would take {count} panels, but the most is {_MOST_PANELS}.")
        if scene_type is Curves:
            columns = dict(islice(columns.items(), views))
        named = scene_type is Curves or len(columns) <= 2
        shown = groups.names[:_MOST_NUMBERED]
        self._lettering = Lettering([*shown, *(columns.values() if named else [])])
        self.names = [self._lettering.spell(name) for name in shown]
        self._rows: Indices = groups.sample(
            scene_type.capacity(subject.X, views if split else count)
        )
        spelt = {index: self._lettering.spell(name) for index, name in columns.items()}
        self._scene: Scene = scene_type(subject.X, self._rows, spelt)
        self._views, self._parts = views, parts
        self.panels = Panels(ax, count, *_layout(self._scene.size, views, parts))
        remarks = []
        if len(self._rows) < subject.n_samples:
            remarks.append(f"{len(self._rows):,} of {subject.n_samples:,} {scene_type.noun}")
        if len(columns) < len(subject.columns):
            remarks.append(f"{len(columns)} of {len(subject.columns)} channels")
        if remarks:
            self.panels.caption(f"{' and '.join(remarks)} shown")

    def paint(
        self, index: int, view: int, groups: Groups, centers: Any, only: int | None = None
    ) -> Axes:
        """Fill a panel with every cluster, or with `only` one."""
        ax, scene, codes = self.panels.axes[index], self._scene, groups.codes[self._rows]
        shapes, clusters = scene.views[view].shapes, np.arange(len(groups))
        if only is not None:
            members, clusters = np.flatnonzero(codes == only), clusters[[only]]
            shapes = shapes[members] if isinstance(scene, Points) else [shapes[i] for i in members]
            codes = codes[members]
        scene.paint_members(ax, shapes, groups.colors[codes], faint=centers is not None)
        if centers is not None:
            placed = scene.place(centers, view)
            # Panels of one cluster each must still have the same limits.
            ax.update_datalim(np.vstack(placed))
            placed = placed if only is None else placed[only : only + 1]
            ends = scene.paint_centers(ax, placed, groups.colors[clusters])
            # Curves end side by side, so a legend serves them better while there is one.
            fewest = _MOST_IN_LEGEND + 1 if isinstance(scene, Curves) else 1
            if only is None and self._views == 1 and fewest <= len(groups) <= _MOST_NUMBERED:
                self._number(ax, ends, groups.colors)
        scene.frame(ax, view)
        self._label(index, view)
        return ax

    def title(self, ax: Axes, text: str) -> None:
        size = "small" if len(self.panels.axes) > 12 else "medium"
        ax.set_title(text, loc="left", fontsize=size, **self._lettering.style)

    def legend(self, groups: Groups) -> None:
        if len(groups) <= _MOST_IN_LEGEND:
            keys = [Line2D([], [], color=color, linewidth=4, label=" ") for color in groups.colors]
            legend = self.panels.legend(keys, title="cluster (size)", handlelength=1)
            for text, name, size in zip(legend.get_texts(), self.names, groups.sizes, strict=True):
                text.set(text=f"{name} ({size:,})", **self._lettering.style)

    def _number(self, ax: Axes, points: HostArray, colors: HostArray) -> None:
        style = dict(self._lettering.style)
        style |= {"ha": "center", "va": "center_baseline", "in_layout": False}
        style |= {
            "zorder": 4,
            "fontsize": 8 if len(points) <= _MOST_IN_LEGEND else 7,
            "color": "white",
        }
        for (x, y), name, color in zip(points, self.names, colors, strict=True):
            if len(name) <= 3:  # a longer name is left to the legend
                badge = {"boxstyle": "circle,pad=0.25", "facecolor": color * 0.8, "edgecolor": "w"}
                ax.text(x, y, name, bbox=badge, **style)

    def _label(self, index: int, view: int) -> None:
        """Name the axes, once for panels that have theirs in common."""
        ax, (x_name, y_name, _) = self.panels.axes[index], self._scene.views[view]
        style = dict(self._lettering.style)
        style["fontsize"] = "medium" if self._views == 1 else "small"
        if self.panels.is_lowest(index):
            ax.set_xlabel(x_name, **style)
        else:
            ax.tick_params(labelbottom=False)
        if self.panels.is_leftmost(index) or self._parts == 1:
            ax.set_ylabel(y_name, **style)
        else:
            ax.tick_params(labelleft=False)


def _layout(size: tuple[float, float], views: int, parts: int) -> tuple[tuple[float, float], int]:
    """Return the size of a panel and the number in a row."""
    if parts == 1:
        across = math.ceil(math.sqrt(views / 4))
        return (size if views == 1 else (size[0] / math.sqrt(across), 1.9)), across
    rows = views if views > 1 else round(math.sqrt(parts / 1.5))
    across = parts if views > 1 else math.ceil(parts / rows)
    return (size[0] / 2.2, size[1] / 1.9), across
