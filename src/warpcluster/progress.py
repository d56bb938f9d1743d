"""The progress bar."""

import sys
import time
from types import TracebackType
from typing import Any, Self

from warpcluster.data.checks import check_flag

_DELAY_SECONDS = 2.0


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """A bar on standard error, as a context manager.

    `show=None` draws it after about two seconds, on a terminal or in a notebook only.
    """

    def __init__(self, show: bool | None, label: str, total: int | None = None, unit: str = "step"):
        self._wanted = _someone_is_watching() if show is None else check_flag("progress", show)
        self._due = time.monotonic() + (_DELAY_SECONDS if show is None else 0)
        self._options: dict[str, Any] = {
            "desc": label,
            "total": total,
            "unit": unit,
            "unit_scale": unit != "step",
        }
        self._done = 0
        self._bar: Any = None

    def advance(self, amount: int = 1, note: str | None = None) -> None:
        self._done += amount
        if self._bar is None and self._wanted and time.monotonic() >= self._due:
            from tqdm.auto import tqdm

            self._bar = tqdm(initial=self._done - amount, leave=False, **self._options)
        if self._bar is not None:
            if note is not None:
                self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(amount)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if self._bar is not None:
            self._bar.close()
