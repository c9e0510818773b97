"""Finding track files, and what their names say."""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path

import parse

from pilotage.data.io.cells import label
from pilotage.errors import InputError

ENDINGS = {".csv", ".tsv", ".tab", ".txt", ".dat", ".log", ".gpx", ".gz"}
ENDINGS |= {".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq"}
_YEAR_FIRST = r"(?:19|20)\d\d\D?(?:0[1-9]|1[0-2])\D?(?:[0-2]\d|3[01])"
YEAR_LAST = r"(?<!\d)[0-3]?\d[-._ ][0-3]?\d[-._ ](?:19|20)\d\d"
DATE = rf"(?<!\d)({_YEAR_FIRST}|{YEAR_LAST})(\D?\d\d\D?\d\d(\D?\d\d)?)?(?!\d)"
_HIDDEN = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


def find_files(path: Path) -> Iterator[Path]:
    """The file itself, or those under a folder, without hidden files and folders of results."""
    if path.is_file():
        yield path
        return
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder")
    visited = set()
    for folder, folders, files in os.walk(path, onerror=_cannot_list, followlinks=True):
        real = Path(folder).resolve()
        is_result = {"run.json", "journeys.csv"} <= set(files) and real != path.resolve()
        if real in visited or is_result:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted((f for f in folders if not f.startswith(_HIDDEN)), key=natural)
        for name in sorted(files, key=natural):
            if not name.startswith(_HIDDEN) and not name.endswith("~"):
                yield Path(folder, name)


@lru_cache(maxsize=1024)
def natural(name: str) -> tuple[tuple[str | int, ...], str]:
    """A sorting key under which ``flight2`` precedes ``flight10``."""
    pieces = re.split(r"([0-9]{1,30})", name.casefold())
    return tuple(int(piece) if n % 2 else piece for n, piece in enumerate(pieces)), name


@lru_cache(maxsize=1024)
def stem(source: str) -> str:
    """A file's name without its ending, which may be double: ``.csv.gz``."""
    return re.sub(r"(?i)(\.[a-z][a-z0-9]{1,6})?(\.gz)?$", "", Path(source).name, count=1)


def shape(source: str) -> str:
    """A file's name without its numbers: the tracks of a study have few shapes."""
    return re.sub(r"\d+", "#", stem(source).casefold())


def series(source: str) -> str:
    """A file's name without its date and last number: one animal's files at a site share it."""
    return re.sub(r"\d+(?=\D*$)", "#", re.sub(DATE, "0", stem(source).casefold()))


def whole_number(label: str) -> int | None:
    """The release in a label such as ``07``, ``7.0`` or ``R7``."""
    found = re.fullmatch(r"(?:[^\W\d]+[ .#-]*)?([0-9]{1,15})(?:[.,]0+)?", label)
    return int(found[1]) if found else None


def name_reader(pattern: str | None) -> Callable[[str], dict[str, str] | None]:
    """A function from a path to the fields of the pattern, or to None if it does not fit."""
    if pattern is None:
        return lambda source: {}
    # Fields stay text whatever their format says, so that animal 007 is not 7.
    untyped = re.sub(r":0?\d*d}", ":Digits}", pattern)
    digits = parse.with_pattern(r"\d+")(lambda text: text)
    try:
        # A release of digits alone is tried first, which lets other fields hold the separator.
        forms = untyped.replace("{release}", "{release:Digits}"), untyped
        parsers = [parse.compile(form, extra_types={"Digits": digits}) for form in forms]
        parsers[0].parse("")
    except (ValueError, NotImplementedError, KeyError) as error:
        raise InputError(f"the pattern {pattern!r} cannot be used: {error}") from None
    if not parsers[0].named_fields:
        raise InputError(f"the pattern {pattern!r} has no field such as {{animal}} or {{release}}")

    def read(source: str) -> dict[str, str] | None:
        *folders, name = Path(source).absolute().parts[-1 - pattern.count("/") :]
        for text, parser in product((stem(name), name), parsers):
            if found := parser.parse("/".join([*folders, text])):
                fields = {key.lower(): label(str(value)) for key, value in found.named.items()}
                return fields if whole_number(fields.get("release", "0")) is not None else None
        return None

    return read


def _cannot_list(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot be listed: {error.strerror}")
