"""What the readers return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, overload

from warpcluster.data.arrays import HostArray
from warpcluster.data.series import Series
from warpcluster.io.choices import LAYOUTS
from warpcluster.io.phrases import count


@dataclass(frozen=True)
class Numbered(Sequence[str]):
    """The ids of samples that have only a position. It takes no memory for each."""

    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return list(map(str, self.numbers[index]))
        return str(self.numbers[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


@dataclass(repr=False, eq=False)
class Dataset:
    """Samples read from files, with their names and an account of how they were read.

    Attributes
    ----------
    data : Series, or array of shape (n, features)
        Accepted by every function and estimator. `data[i]` is sample i.
    ids : sequence of n str
        As written in the file.
    columns : list of str
        The names of the channels, or of the features.
    truth : list of n str, or None
        Known labels: the `truth` column, or those of a UCR or .ts file.
    weights : array of shape (n,), or None
    layout : str
    notes : list of str
        What was used, left out or repaired. `print(dataset)` shows them.
    """

    data: Any
    ids: Sequence[str]
    columns: list[str]
    layout: str
    truth: list[str] | None = None
    weights: HostArray | None = None
    notes: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    formats: list[str] = field(default_factory=list)
    #: The names of the columns that served as "id", "time" and "values", where they had names.
    roles: dict[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_series(self) -> bool:
        return isinstance(self.data, Series)

    @property
    def size(self) -> str:
        if self.layout == "distances":
            return count(len(self), "sample")
        if not self.is_series:
            return f"{count(len(self), 'row')} of {count(self.data.shape[1], 'feature')}"
        least, most = int(self.data.lengths.min()), self.data.longest
        steps = count(most, "step") if least == most else f"{least:,} to {most:,} steps"
        return f"{count(len(self), 'series')} of {steps}, {count(self.data.channels, 'channel')}"

    def __repr__(self) -> str:
        return f"<Dataset: {self.size}>"

    def __str__(self) -> str:
        source = str(self.files[0]) if len(self.files) == 1 else count(len(self.files), "file")
        source = f" {source} ({'; '.join(self.formats[:4])})"
        layout = LAYOUTS.get(self.layout, self.layout)
        opening = f"Read{source} as {layout}" if self.files else f"Read {layout}"
        return "\n  ".join([f"{opening}: {self.size}.", *self.notes])
