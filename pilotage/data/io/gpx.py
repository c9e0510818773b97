"""GPX 1.0 and 1.1 as tables: one for each track, else for each route, else its timed waypoints."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from pilotage.data.io.tables import Table
from pilotage.errors import InputError

GPX_NAMES = ["latitude", "longitude", "timestamp", "name"]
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
    found = {kind: [path for path in own if path.points] for kind, own in reader.paths.items()}
    if not (paths := found["trk"] or found["rte"] or found["wpt"]):
        raise InputError(f"{name}: the GPX file holds no track, and no waypoints with times")
    tables = []
    for number, path in enumerate(paths, 1):
        *cells, lines = zip(*path.points, strict=True)
        names = [path.name] * len(lines) if path.name else cells[3]
        columns = [pa.array(column, pa.string()) for column in (*cells[:3], names)]
        tables.append(
            Table(GPX_NAMES, columns, np.array(lines) + skipped, sheet=f"track {number}", name=name)
        )
    return tables


@dataclass
class _Path:
    """A name, and each point's latitude, longitude, time, name and line."""

    name: str = ""
    points: list[tuple[str, str, str, str, int]] = field(default_factory=list)


class _Reader:
    """Collects the tracks, routes and timed waypoints."""

    def __init__(self) -> None:
        self.paths: dict[str, list[_Path]] = {"trk": [], "rte": [], "wpt": [_Path()]}
        self.place, self.time, self.name, self.line = ("", ""), "", "", 0
        self.text: list[str] = []
        self.within: list[str] = [""]
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.open
        self.parser.EndElementHandler = self.close
        self.parser.CharacterDataHandler = self.text.append

    def open(self, tag: str, attributes: dict[str, str]) -> None:
        self.within.append(tag := tag.rpartition(":")[2])
        self.text.clear()
        if tag in ("trk", "rte"):
            self.paths[tag].append(_Path())
        elif tag in ("trkpt", "rtept", "wpt"):
            self.place = attributes.get("lat", ""), attributes.get("lon", "")
            self.time, self.name, self.line = "", "", self.parser.CurrentLineNumber

    def close(self, _: str) -> None:
        tag, parent, text = self.within.pop(), self.within[-1], "".join(self.text).strip()
        if tag == "time":
            self.time = self.time or text
        elif tag == "name" and parent in ("trk", "rte"):
            self.paths[parent][-1].name = text
        elif tag == "name" and parent == "wpt":
            self.name = text
        elif tag == "fix" and text == "none":
            self.place = "", ""
        elif tag in ("trkpt", "rtept") or (tag == "wpt" and self.time):
            for path in self.paths[tag[:3]][-1:]:
                path.points.append((*self.place, self.time, self.name, self.line))
