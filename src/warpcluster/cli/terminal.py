"""Standard error: the summary, warnings and errors, with options spelt as flags."""

import re
import shlex
import sys
from contextlib import suppress

#: The library's keywords whose flags have other names.
_RENAMED = {
    "n_clusters": "-k",
    "random_state": "--seed",
    "keep_history": "--history",
    "sample_weight": "--weights",
    "distance_threshold": "--height",
}
_SAME = (
    "layout|id|time|values|ignore|truth|weights|latlon|missing|min_length|split|header|skip|sep|"
    "decimal|date_order|na|encoding|sheet|metric|window|cost|init|n_init|max_iter|tol|dba_init|"
    "dba_max_iter|average|center_length|sample_size|device|backend|n_jobs|memory"
)
_KEYWORD = re.compile(
    rf"(?<![^\s(])({_SAME}|{'|'.join(_RENAMED)})"
    r"""(?:=('[^']*'|"[^"]*"|\w+(?:\.\d+)?)?(?=[\s.,;:)]|$)|(?= must ))"""
)


def as_flags(message: str) -> str:
    """Return "Give missing='drop'" as "Give --missing drop"."""

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        spelt = _RENAMED.get(name, f"--{name.replace('_', '-')}")
        if value in (None, "True", "False"):
            return spelt.replace("--", "--no-") if value == "False" else spelt
        return f"{spelt} {shlex.quote(value if value[0].isalnum() else value[1:-1])}"

    return _KEYWORD.sub(flag, message)


class Terminal:
    """Collects the summary. A terminal sees it at once; a log, only if the command succeeds."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._shown = 0

    def say(self, text: str) -> None:
        self.lines.append(as_flags(text))
        if sys.stderr is not None and sys.stderr.isatty():
            self.flush()

    def warn(self, text: str) -> None:
        if as_flags(line := f"Warning: {text}") not in self.lines:
            self.say(line)

    def flush(self) -> None:
        for line in self.lines[self._shown :]:
            self._print(line)
        self._shown = len(self.lines)

    def fail(self, error: Exception) -> None:
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.filename}: " * bool(error.filename) + f"{error.strerror}."
        elif isinstance(error, MemoryError):
            cause = str(error) or "There is not enough memory."
        elif isinstance(error, ValueError | RuntimeError | ImportError | OSError):
            cause = str(error)
        else:
            cause = f"{type(error).__name__}: {error} (WARPCLUSTER_TRACEBACK=1 shows where)"
        self._print(f"warpcluster: error: {' '.join(as_flags(cause).splitlines())}")

    def _print(self, line: str) -> None:
        with suppress(OSError):
            if sys.stderr is not None:
                print(line, file=sys.stderr, flush=True)
