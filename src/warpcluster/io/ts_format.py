"""The .ts format of the UEA archive, aeon and sktime.

After `@data`, each line is one series: channels set apart by colons, steps by commas, and the
label last.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from warpcluster.data.arrays import HostArray
from warpcluster.data.series import Series
from warpcluster.io.arrays import channel_names
from warpcluster.io.dataset import Dataset, Numbered
from warpcluster.io.delimited import decode
from warpcluster.io.options import ReadOptions
from warpcluster.io.phrases import shown
from warpcluster.io.repair import Draft
from warpcluster.io.sources import names_of, read_bytes


def read_ts(files: Sequence[Path], options: ReadOptions) -> Draft:
    options.refuse(
        "a .ts file",
        *("layout", "id", "time", "values", "ignore", "weights", "header", "skip", "sep"),
        *("decimal", "date_order", "na", "sheet"),
    )
    arrays, labels, places, ids, formats = [], [], [], [], set()
    for path, name in zip(files, names_of(list(files)), strict=True):
        data, form = decode(read_bytes(path), str(path), options.encoding)
        formats.add(form)
        for count, (line, array, label) in enumerate(parse(str(data, "utf-8"), str(path)), 1):
            places.append(f"{path}, row {line}")
            arrays.append(array)
            labels.append(label)
            ids.append(f"{name}:{count}")
            if array.shape[1] != arrays[0].shape[1]:
                raise ValueError(
                    f"{places[-1]} has {array.shape[1]} channel(s), but {places[0]} has "
                    f"{arrays[0].shape[1]}."
                )
    series = Series.join(arrays)
    truth = None if None in labels else [str(label) for label in labels]
    if options.truth is not None and (truth is None or options.truth != "label"):
        known = "no labels" if truth is None else "only truth='label'"
        raise ValueError(f"{files[0]} has {known}; got truth={options.truth!r}.")
    dataset = Dataset(
        series,
        ids if len(files) > 1 else Numbered(range(1, len(ids) + 1)),
        channel_names(series),
        "the .ts format",
        truth,
        notes=["The ids number the series of a file from 1."],
        formats=sorted(formats),
    )

    def place(step: int, channel: int) -> str:
        which, position = series.locate(step)
        return f"{places[which]}, channel {channel + 1}, step {position + 1}"

    return Draft(dataset, place)


def parse(text: str, source: str) -> list[tuple[int, HostArray, str | None]]:
    """Return each series' line number, its values (length, channels) and its label."""
    tags: dict[str, bool] = {}
    found = []
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip()
        place = f"{source}, row {number}"
        if not line or line.startswith(("#", "%")):
            continue
        if "@data" not in tags:
            if not line.startswith("@"):
                raise ValueError(f"{place}: expected a line that starts with @, such as @data.")
            tag, *words = line.lower().split()
            tags[tag] = words[:1] == ["true"]
            continue
        if tags.get("@timestamps"):
            raise ValueError(f"{source} has time stamps; save it as a long table instead.")
        fields = line.split(":")
        label = (
            fields.pop().strip() if tags.get("@classlabel") or tags.get("@targetlabel") else None
        )
        found.append((number, _channels(fields, place), label))
    if not found:
        raise ValueError(f"{source} has no series after a line @data.")
    return found


def _channels(fields: list[str], place: str) -> HostArray:
    channels = [field.replace("?", "nan").split(",") for field in fields]
    if len({len(channel) for channel in channels}) != 1:
        lengths = ", ".join(str(len(channel)) for channel in channels[:20]) or "none"
        raise ValueError(f"{place}: the channels must be of one length; got {lengths}.")
    try:
        values = np.array(channels, dtype=np.float64).T
    except ValueError as error:
        raise ValueError(f"{place}: {shown(str(error))}.") from None
    filled = np.flatnonzero(~np.isnan(values).all(axis=1))
    return values[: filled[-1] + 1 if len(filled) else 1]
