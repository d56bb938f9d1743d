"""Counts and lists as they are put in messages."""

from collections.abc import Sequence

_LONGEST_NAME = 60


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 or noun.endswith('series') else 's'}"


def shown(text: str) -> str:
    """Return a user's text fit for one line of a terminal."""
    if len(text) > _LONGEST_NAME:
        text = text[: _LONGEST_NAME - 3] + "..."
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text) or "(blank)"


def listed(names: Sequence[str], most: int = 12) -> str:
    if len(names) <= most:
        return ", ".join(map(shown, names))
    return f"{listed(names[: most - 2], most)}, ... {shown(names[-1])} ({len(names):,} in all)"
