"""Columns of cells as text or as numbers, however the numbers were spelled."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}([{}]\d{{3}})+$"


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A header in lower case, without accents, its words joined by ``_``: ``x_cm``."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    return "_".join(re.findall(r"[^\W_]+", letters.casefold()))


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """The words of a header, as `plain` gives them, but also parted at capitals: ``TimeMs``."""
    return tuple(filter(None, plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).split("_")))


def label(text: str) -> str:
    """An identifier as written, but for differences that cannot be seen."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def folded(name: str) -> str:
    """A name without what typing varies: letter case, spaces, Unicode form, a last full stop."""
    spaced = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", spaced).rstrip(". ") or name


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names or cells for a message."""
    shown = [repr(name[:40]) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def whole_number(text: str) -> int | None:
    """The number in a label such as ``07``, ``7.0`` or ``R7``."""
    found = re.fullmatch(r"(?:[^\W\d]+[ .#-]*)?([0-9]{1,15})(?:[.,]0+)?", text)
    return int(found[1]) if found else None


def unescaped(cell: str) -> str:
    """A cell without the apostrophe that keeps a spreadsheet from taking it for a formula."""
    return re.sub(r"^'(?='*\s*[-=+@])", "", cell)


def as_text(cells: pa.Array) -> pa.Array:
    """The cells as trimmed text, empty where they hold nothing."""
    return pc.utf8_trim_whitespace(_filled(cells))


def as_ascii(cells: pa.Array) -> pa.Array:
    """Like `as_text` at half the cost, but leaving unusual spaces."""
    return pc.ascii_trim_whitespace(_filled(cells))


def _filled(cells: pa.Array) -> pa.Array:
    text = cells if cells.type == pa.string() else cells.cast(pa.string())
    return text.fill_null("") if text.null_count else text


def as_numbers(cells: pa.Array) -> np.ndarray:
    """The cells as floats, NaN where they hold no finite number."""
    if not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        cells = as_ascii(cells)
    try:
        numbers = cells.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        cells = _with_decimal_points(as_text(cells))
        numbers = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, None).cast("float64")
    values = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells the regular expression is found in, whatever their letter case."""
    return pc.match_substring_regex(text, pattern, ignore_case=True).to_numpy(zero_copy_only=False)


def distinct(cells: pa.Array) -> tuple[list[str], np.ndarray]:
    """The different values as text, in order of first appearance, and which each cell holds."""
    coded = cells.dictionary_encode(null_encoding="encode")
    return _filled(coded.dictionary).to_pylist(), coded.indices.to_numpy()


def counts_rows(values: np.ndarray) -> bool:
    """Whether numbers run 1, 2, 3, though they may start again or skip where rows were deleted."""
    return len(values) > 2 and bool(np.mean(np.diff(values) == 1) >= 0.6)


def could_be_thousands(text: pa.Array, delimiter: str) -> np.ndarray:
    """The cells such as ``1,234``, if no other cell shows what the mark means.

    A point is in doubt only beside whole hundreds, and so is a comma that is not the delimiter.
    """
    doubtful = matches(text, r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")
    if not doubtful.any() or (matches(text, r"\d[.,]\d") & ~doubtful).any():
        return np.zeros(len(text), bool)
    if matches(text, r"^[-+]?\d{3}$").any():
        return doubtful
    return doubtful & matches(text, ",") & (delimiter == ",")


def _with_decimal_points(text: pa.Array) -> pa.Array:
    text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\N{MINUS SIGN}", "-")
    text = pc.replace_substring_regex(text, r"^'|[\p{Zs}'\x{2019}](\d{3})", r"\1")
    comma, point = matches(text, r"\d,\d"), matches(text, r"\d\.\d")
    grouping = ""
    if (comma & point).any():
        grouping = "," if matches(text, r",.*\.")[comma & point].all() else "."
    elif (comma.any() and point.any()) or matches(text, r"[.,]\d{3}[.,]").any():
        marks = [(mark, has) for mark, has in ((",", comma), (".", point)) if has.any()]
        grouping = next((m for m, has in marks if matches(text, _GROUPED.format(m))[has].all()), "")
    if grouping:
        text = pc.replace_substring(text, grouping, "")
    return pc.replace_substring(text, ",", ".")
