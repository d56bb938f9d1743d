import numpy as np
import pytest
from matplotlib.text import Text

import warpcluster as wc

Z = np.array([[0, 1, 1.0, 2]])
PICTURES = {
    "leaves": lambda names: wc.plot.dendrogram(Z, ids=names),
    "axes": lambda names: wc.plot.clusters([0, 1], np.eye(2), names=names),
    "legend": lambda names: wc.plot.clusters(names, np.eye(2), centers=np.eye(2)),
    "titles": lambda names: wc.plot.clusters(names, np.eye(2), split=True)[0],
    "bands": lambda names: wc.plot.silhouettes([0.1, 0.2], names),
}


def writing(ax):
    return " ".join(text.get_text() for text in ax.figure.findobj(Text))


@pytest.mark.parametrize("picture", PICTURES)
def test_text_is_drawn_as_written(picture):
    # As a formula, the first would raise when drawn. The default font lacks the last letter.
    names = [r"$\nothing^$", "_Київ \N{MATHEMATICAL SCRIPT CAPITAL A}"]
    written = writing(PICTURES[picture](names))
    assert all(name in written for name in names)


@pytest.mark.parametrize("picture", PICTURES)
def test_characters_that_no_font_has_give_one_warning(picture):
    with pytest.warns(UserWarning, match="No installed font has 2 of the characters") as caught:
        ax = PICTURES[picture](["\N{TANGUT COMPONENT-001}", "\N{TANGUT COMPONENT-002}"])
    assert len(caught) == 1
    assert r"\U00018801" in writing(ax)


def test_long_and_broken_lines_become_one_short_line():
    ax = wc.plot.dendrogram(Z, ids=["a\r\n\tb\0", f"start{'-' * 500}end"])
    first, second = (label.get_text() for label in ax.get_xticklabels())
    assert first == r"a b\x00"
    assert (second[:5], second[-3:], len(second)) == ("start", "end", 32)
