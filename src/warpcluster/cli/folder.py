"""The --out folder, which holds the whole of one run's results and never harms other files."""

import json
import os
import re
import shutil
import signal
import tempfile
import threading
import zlib
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from warpcluster.cli.flags import refuse
from warpcluster.io.order import natural_sorted
from warpcluster.io.phrases import count, listed

#: Lists the files of the last run, each with its checksum.
MANIFEST = ".warpcluster.json"
_RESULT = re.compile(
    r"(labels|labels_by_k|scores|centroids|centroid_\d+|linkage|history|history_labels"
    r"|history_centroids|distances|ids)\.csv|(clusters|dendrogram|history|elbow|silhouettes)\.png"
    r"|model\.npz|distances\.npy|summary\.txt"
)
#: What only the demo writes. Elsewhere, a file of this name is the user's.
DEMO_INPUT = "tracks.csv"


def open_folder(args: Namespace, inputs: Sequence[str]) -> "Folder | None":
    if args.out is None:
        refuse(args, "needs --out", "history", "no_plot")
        return None
    return Folder(Path(args.out), inputs, writes_input=args.command == "demo")


class Folder:
    """Checked before the work starts, so that no work is lost to a folder that cannot be used."""

    def __init__(self, path: Path, inputs: Sequence[str], *, writes_input: bool = False):
        self.path, self._writes_input = path, writes_input
        if path.suffix.lower() in (".csv", ".npy", ".npz", ".png", ".xlsx") and not path.is_dir():
            raise ValueError(f"--out takes a folder, not {path}. To save the table alone, use >.")
        home = next(place for place in (path, *path.absolute().parents) if place.exists())
        if not home.is_dir() or not os.access(home, os.W_OK | os.X_OK):
            raise ValueError(f"--out {path}: {home} is not a folder that can be written to.")
        earlier = [path / name for name in self._earlier_results()]
        for source in (Path(name) for name in inputs if os.path.exists(name)):
            if any(place.exists() and source.samefile(place) for place in (path, *earlier)):
                raise ValueError(f"--out {path} would overwrite or add to the input {source}.")

    def _earlier_results(self) -> list[str]:
        """Return the files that this run would replace, all of which an earlier run wrote."""
        if not self.path.is_dir():
            return []
        recorded = self._recorded()
        names = sorted(
            entry.name
            for entry in self.path.iterdir()
            if _RESULT.fullmatch(entry.name.lower())
            or (self._writes_input and entry.name.lower() == DEMO_INPUT)
        )
        for name in names:
            file = self.path / name
            if name not in recorded or not file.is_file() or recorded[name] != _checksum(file):
                why = "was changed since it was written" if name in recorded else "is not ours"
                raise ValueError(
                    f"{file} {why}, and would be replaced or taken for a result. Move it, or "
                    "choose another --out."
                )
        return names

    def _recorded(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    @contextmanager
    def writing(self, report: Callable[[str], None]) -> Iterator[Path]:
        """Give a draft folder, whose files replace the earlier results if the block succeeds.

        `report` is then called with a line about it.
        """
        created = [place for place in (self.path, *self.path.parents) if not place.exists()]
        with _on_signals(signal.default_int_handler):
            self.path.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=self.path))
            try:
                yield draft
                report(self._publish(draft))
            finally:
                shutil.rmtree(draft, ignore_errors=True)
                for place in created:
                    with suppress(OSError):
                        place.rmdir()

    def _publish(self, draft: Path) -> str:
        sums = {file.name: _checksum(file) for file in draft.iterdir()}
        earlier = self._earlier_results()
        kept = {name: value for name, value in self._recorded().items() if name == DEMO_INPUT}
        (draft / MANIFEST).write_text(json.dumps(kept | sums), "utf-8")
        with _on_signals(signal.SIG_IGN):
            for name in earlier:
                (self.path / name).unlink()
            for name in (MANIFEST, *sums):
                os.replace(draft / name, self.path / name)
        replaced = f", in place of {count(len(earlier), 'file')} of an earlier run" * bool(earlier)
        return f"Wrote to {self.path}{replaced}: {listed(natural_sorted(sums), 20)}"


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 22):
            total = zlib.crc32(piece, total)
    return total


@contextmanager
def _on_signals(handler: Any) -> Iterator[None]:
    stops = (signal.SIGINT, signal.SIGTERM)
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {stop: signal.signal(stop, handler) for stop in stops}
    try:
        yield
    finally:
        for stop, previous in before.items():
            signal.signal(stop, previous)
