"""GPX 1.0 and 1.1 as tables: one for each track, or for each route if there is no track."""

import re
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from pilotage.data.io.tables import Table
from pilotage.errors import InputError

_NAMES = ["latitude", "longitude", "timestamp"]
_ENDS_EARLY = {"no element found", "unclosed token", "partial character"}


def is_gpx(data: bytes) -> bool:
    """Whether the content of a file opens like GPX."""
    return bool(re.match(rb"(?s)\W*<.*?(?<=[<:])gpx[\s>]", data[:4000].replace(b"\0", b"")))


def parse_gpx(name: str, text: str) -> list[Table]:
    """The tracks of a document; its segments are joined. A file that is cut short is read."""
    reader = _Reader()
    body = text.lstrip()
    skipped = text[: len(text) - len(body)].count("\n")
    try:
        reader.parser.Parse(body, True)
    except expat.ExpatError as error:
        if (cause := expat.ErrorString(error.code)) not in _ENDS_EARLY:
            raise InputError(
                f"{name}, line {error.lineno + skipped}: broken XML: {cause}"
            ) from None
    paths = [points for points in reader.paths["trk"] if points]
    if not (paths := paths or [points for points in reader.paths["rte"] if points]):
        raise InputError(f"{name}: the GPX file holds no track")
    tables = []
    for number, points in enumerate(paths, 1):
        *cells, lines = zip(*points, strict=True)
        columns = [pa.array(column, pa.string()) for column in cells]
        tables.append(
            Table(_NAMES, columns, np.array(lines) + skipped, sheet=f"track {number}", name=name)
        )
    return tables


class _Reader:
    """Collects latitude, longitude, time and line for each point."""

    def __init__(self) -> None:
        self.paths: dict[str, list[list[tuple[str, str, str, int]]]] = {"trk": [], "rte": []}
        self.place, self.time, self.line = ("", ""), "", 0
        self.text: list[str] = []
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.open
        self.parser.EndElementHandler = self.close
        self.parser.CharacterDataHandler = self.text.append

    def open(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        self.text.clear()
        if tag in self.paths:
            self.paths[tag].append([])
        elif tag in ("trkpt", "rtept"):
            self.place = attributes.get("lat", ""), attributes.get("lon", "")
            self.time, self.line = "", self.parser.CurrentLineNumber

    def close(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "time":
            self.time = self.time or "".join(self.text)
        elif tag == "fix" and "".join(self.text).strip() == "none":
            self.place = "", ""
        elif tag in ("trkpt", "rtept") and (paths := self.paths[tag[:3]]):
            paths[-1].append((*self.place, self.time, self.line))
