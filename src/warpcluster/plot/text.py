"""Users' own text in a picture: drawn as written, in a font that has its characters."""

import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams

_LONGEST = 32


class Lettering:
    """The text of one picture.

    Matplotlib warns of each character that its font lacks, and draws the same box for them all.
    Here any installed font may supply one; the rest are written as codes, with a single warning.
    """

    def __init__(self, texts: Iterable[Any]) -> None:
        families = list(rcParams["font.family"])
        missing = {char for text in texts for char in _one_line(text) if not char.isascii()}
        for family in [*families, *_installed_families()] if missing else []:
            if found := missing & _characters(family):
                missing -= found
                families += [] if family in families else [family]
            if not missing:
                break
        if missing:
            warnings.warn(
                f"No installed font has {len(missing)} of the characters in the labels, such as "
                f"{min(missing)!r}, so they are drawn as codes. Install a font that has them.",
                stacklevel=3,
            )
        self._codes = {ord(char): _code(char) for char in missing}
        #: The properties for a Matplotlib text. Without them a pair of $ would start a formula.
        self.style: dict[str, Any] = {"family": families, "parse_math": False, "usetex": False}

    def spell(self, text: Any) -> str:
        """Return `text` as it can be drawn. A long one loses its middle."""
        line, half = _one_line(text).translate(self._codes), _LONGEST // 2
        return line if len(line) <= _LONGEST else f"{line[:half]}…{line[1 - half :]}"


def _one_line(text: Any) -> str:
    line = " ".join(str(text).split())
    return "".join(char if char.isprintable() else _code(char) for char in line)


def _code(char: str) -> str:
    return char.encode("unicode_escape").decode()


def _installed_families() -> list[str]:
    fonts = font_manager.fontManager.ttflist
    names = {font.name for font in fonts if font.style == "normal" and font.weight == 400}
    # Last Resort claims every character, and draws a box for each.
    usable = [name for name in names if "LastResort" not in name.replace(" ", "")]
    return sorted(usable, key=lambda name: ("Sans" not in name, name))


@cache
def _characters_in(path: str) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(path).get_charmap()))


def _characters(family: str) -> frozenset[str]:
    return _characters_in(font_manager.findfont(font_manager.FontProperties(family=[family])))
