"""The order of names that people expect: "s2" before "s10"."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from warpcluster.data.arrays import Indices

_DIGITS = 20


def natural_order(names: Sequence[str]) -> Indices:
    """Return the indices that sort some names, with their numbers compared by value."""
    texts = keys = pa.array(names, pa.string())
    if pc.all(pc.ascii_is_decimal(texts)).as_py():
        keys = pc.utf8_lpad(texts, _DIGITS, "0")
    elif len(pc.unique(pc.binary_length(texts))) > 1:
        keys = pc.replace_substring_regex(texts, r"[0-9]+", "0" * _DIGITS + r"\0")
        keys = pc.replace_substring_regex(keys, rf"0*([0-9]{{{_DIGITS}}})", r"\1")
    both = pa.table({"key": keys, "text": texts})
    return pc.sort_indices(both, [("key", "ascending"), ("text", "ascending")]).to_numpy()


def natural_sorted(names: Iterable[str]) -> list[str]:
    given = list(names)
    return [given[index] for index in natural_order(given).tolist()]
