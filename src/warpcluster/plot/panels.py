"""The axes that a picture is drawn on."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

#: The most inches that a new figure's panels take, across and down.
_WIDEST, _TALLEST = 18.0, 14.0


class Panels:
    """The caller's axes, or a grid of `count` panels on a new figure.

    `size` is the width and height of a panel in inches; a large grid shrinks it.
    """

    def __init__(self, ax: Any, count: int, size: tuple[float, float], columns: int = 1) -> None:
        self.is_new, self.columns = ax is None, columns
        given = _new_axes(count, size, columns) if ax is None else np.ravel(ax).tolist()
        if not all(isinstance(each, Axes) for each in given):
            raise TypeError(f"ax must be Matplotlib axes, or a list of them; got {ax!r}.")
        if len(given) != count:
            raise ValueError(f"This picture has {count} panel(s), but ax holds {len(given)}.")
        self.axes: list[Axes] = given

    @property
    def result(self) -> Any:
        return self.axes[0] if len(self.axes) == 1 else np.array(self.axes, dtype=object)

    def is_leftmost(self, index: int) -> bool:
        return not self.is_new or index % self.columns == 0

    def is_lowest(self, index: int) -> bool:
        return not self.is_new or index + self.columns >= len(self.axes)

    def caption(self, text: str) -> None:
        """Write a remark on the whole picture."""
        style: dict[str, Any] = {"fontsize": "small", "color": "0.35"}
        if self.is_new and len(self.axes) > 1:
            self.axes[0].figure.suptitle(text, **style)
        else:
            self.axes[0].set_title(text, loc="right", **style)

    def legend(self, handles: list[Any], **options: Any) -> Any:
        """Put a legend to the right of the panels, where it hides nothing."""
        options |= {"handles": handles, "frameon": False, "fontsize": "small", "alignment": "left"}
        if self.is_new and len(self.axes) > 1:
            return self.axes[0].figure.legend(loc="outside right center", **options)
        return self.axes[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), **options)


def explain(ax: Axes, line: Any, meaning: str) -> None:
    """Say above a panel what a line in it marks."""
    ax.legend(
        [line], [meaning], loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0
    )


def _new_axes(count: int, size: tuple[float, float], columns: int) -> list[Axes]:
    from matplotlib import pyplot  # slow to import, and of no use to one who brings axes

    rows = math.ceil(count / columns)
    width, height = min(size[0] * columns, _WIDEST), min(size[1] * rows, _TALLEST)
    figure = pyplot.figure(figsize=(width + 1.5, height + 0.7), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[index]) for index in range(count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        if count > 12:
            each.tick_params(labelsize="x-small")
            each.locator_params(nbins=3)
    return axes
