"""Made-up journeys, and the many ways in which a file can spell them."""

import gzip
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pyproj import Proj

HOME = (51.78, -1.32)
NOON = "2021-05-14 12:00:00"


def path(seed=0, fixes=240, start=(-2000.0, 3000.0), goal=(0.0, 0.0)):
    """Metres east and north of a wavy journey, shape (fix, 2)."""
    rng = np.random.default_rng(seed)
    share = np.linspace(0, 1, fixes)[:, None]
    beeline = np.subtract(goal, start)
    waves = np.sin(np.pi * share * [1, 2, 3]) @ rng.normal(0, 0.06, (3, 1))
    return start + share * beeline + waves * beeline[::-1] * [1, -1]


def stay(place, fixes, jitter=2.0, seed=0):
    return place + np.random.default_rng(seed).normal(0, jitter, (fixes, 2))


def logged(xy, began=NOON, home=HOME, tick=1.0):
    """The table that a logger would write."""
    longitude, latitude = Proj(proj="aeqd", lat_0=home[0], lon_0=home[1])(*xy.T, inverse=True)
    times = pd.Timestamp(began) + pd.to_timedelta(np.arange(len(xy)) * tick, unit="s")
    return pd.DataFrame(
        {"timestamp": times, "latitude": latitude.round(7), "longitude": longitude.round(7)}
    )


def flight(seed=0, day=0, **where):
    return logged(path(seed, **where), pd.Timestamp(NOON) + pd.Timedelta(days=day))


def save(folder, files, **options):
    """Write tables under their names, and give the folder back."""
    for name, table in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(folder / name, index=False, **options)
    return folder


def releases(tracks):
    """Each file's name and its (animal, release)."""
    rows = tracks.journeys.itertuples()
    return {row.source.rpartition("/")[2]: (row.animal, row.release) for row in rows}


def assert_same_flights(tracks, expected, metres=1e-3):
    for got, wanted in zip(tracks.all_flights(), expected.all_flights(), strict=True):
        assert got.releases == wanted.releases
        for own, other in zip(got.xy, wanted.xy, strict=True):
            np.testing.assert_allclose(own, other, atol=metres, rtol=0)
        for own, other in zip(got.t, wanted.t, strict=True):
            np.testing.assert_allclose(own, other, atol=1e-5)


def _formats(**formats):
    return lambda times: {name: times.dt.strftime(form) for name, form in formats.items()}


def _in_zone(zone, form):
    return lambda t: {"timestamp": t.dt.tz_localize("UTC").dt.tz_convert(zone).dt.strftime(form)}


def _since_1970(times):
    return (times - pd.Timestamp("1970-01-01")).dt.total_seconds()


TIMES = {
    "iso": _formats(timestamp="%Y-%m-%d %H:%M:%S"),
    "zulu": _formats(time="%Y-%m-%dT%H:%M:%SZ"),
    "two columns": _formats(Date="%Y/%m/%d", Time="%H:%M:%S"),
    "day first": _formats(date="%d/%m/%Y", time="%H:%M:%S"),
    "month first": _formats(datetime="%m/%d/%y %I:%M:%S %p"),
    "dotted": _formats(Datum="%d.%m.%Y", Zeit="%H.%M.%S"),
    "month name": _formats(timestamp="%d-%b-%Y %H:%M:%S"),
    "asctime": _formats(timestamp="%a %b %d %H:%M:%S UTC %Y"),
    "compact": _formats(timestamp="%Y%m%dT%H%M%S"),
    "digits": _formats(date="%Y%m%d", time="%H%M%S"),
    "six columns": _formats(Year="%Y", Month="%m", Day="%d", Hour="%H", Minute="%M", Second="%S"),
    "no date": _formats(time="%H:%M:%S"),
    "offsets": _in_zone("Europe/London", "%Y-%m-%dT%H:%M:%S%z"),
    "offsets, day first": _in_zone("America/St_Johns", "%d/%m/%Y %H:%M:%S %z"),
    "zone names": _in_zone("Europe/Berlin", "%Y-%m-%d %H:%M:%S %Z"),
    "local time": _in_zone("Europe/London", "%Y-%m-%d %H:%M:%S"),
    "some fractions": lambda t: {"time": t.astype(str) + np.resize(["", ".000", ".0"], len(t))},
    "unix": lambda t: {"timestamp": _since_1970(t).map("{:.0f}".format)},
    "unix ms": lambda t: {"time": (_since_1970(t) * 1000).map("{:.0f}".format)},
    "spreadsheet days": lambda t: {"datetime": (_since_1970(t) / 86400 + 25569).map(repr)},
    "elapsed": lambda t: {"t": (t - t.iloc[0]).dt.total_seconds().map(repr)},
}


def _digits(values):
    return values.map("{:.7f}".format)


def _side(values, letters):
    return np.where(values < 0, letters[1], letters[0])


def _sexagesimal(values, letters):
    def spell(v):
        minutes, seconds = divmod(round(v * 3600, 5), 60)
        return f"{minutes // 60:.0f}°{minutes % 60:.0f}'{seconds:.5f}\""

    return values.abs().map(spell) + _side(values, letters)


PLACES = {
    "signed": lambda lat, lon: {"Latitude": _digits(lat), "Longitude": _digits(lon)},
    "short": lambda lat, lon: {"lng": _digits(lon), "lat": _digits(lat)},
    "units": lambda lat, lon: {"Lat (°)": _digits(lat), "Long. (deg)": _digits(lon)},
    "hemisphere columns": lambda lat, lon: {
        "latitude": _digits(lat.abs()),
        "N/S": _side(lat, "NS"),
        "longitude": _digits(lon.abs()),
        "E/W": _side(lon, "EW"),
    },
    "hemisphere letters": lambda lat, lon: {
        "LATITUDE N/S": _digits(lat.abs()) + _side(lat, "NS"),
        "LONGITUDE E/W": _digits(lon.abs()) + _side(lon, "EW"),
    },
    "0 to 360": lambda lat, lon: {"lat": _digits(lat), "lon": _digits(lon % 360)},
    "sexagesimal": lambda lat, lon: {
        "lat": _sexagesimal(lat, "NS"),
        "lon": _sexagesimal(lon, "EW"),
    },
}


@dataclass(frozen=True)
class Spelling:
    time: str = "iso"
    place: str = "signed"
    delimiter: str = ","
    decimal_comma: bool = False
    case: str = "strip"
    padding: str = ""
    ending: str = "\n"
    encoding: str = "utf-8"
    flaws: frozenset = frozenset()

    def but(self, *flaws):
        return replace(self, flaws=self.flaws | set(flaws))

    def write(self, table, file, seed=0):
        rng = np.random.default_rng(seed)
        places = PLACES[self.place](table.latitude, table.longitude)
        cells = pd.DataFrame(TIMES[self.time](table.timestamp) | places | {"note": "é"})
        if self.decimal_comma and self.delimiter != ",":
            cells[list(places)] = cells[list(places)].map(lambda cell: cell.replace(".", ","))
        if "no fix" in self.flaws:
            blank = cells.iloc[[0, 40, 41, 90]].copy()
            blank[list(places)] = np.array([["0"], ["0"], ["999"], [""]]).repeat(len(places), 1)
            cells = pd.concat([blank, cells]).sort_index(kind="stable")
        rows = [self._line(row) for row in cells.to_numpy()]
        header = self._line(getattr(name, self.case)() for name in cells.columns)
        if "duplicated" in self.flaws:
            rows = [row for n, row in enumerate(rows) for _ in range(1 + (n % 7 == 0))]
        if "shuffled" in self.flaws:
            rows = list(rng.permutation(rows))
        if "newest first" in self.flaws:
            rows.reverse()
        if "header again" in self.flaws:
            rows.insert(len(rows) // 2, header)
        if "empty rows" in self.flaws:
            rows[20:20] = ["", self.delimiter * 3, " "]
        titles = ["Homing study, 2021", self._line(["Bird", "Site", "Date"]), self._line("ab1"), ""]
        lines = [*titles * ("titles" in self.flaws), header, *rows]
        text = self.ending.join(lines) + self.ending * ("no last newline" not in self.flaws)
        if "cut short" in self.flaws:
            text = self.ending.join([*lines, rows[-1][: rng.integers(1, len(rows[-1]) - 2)]])
        data = text.encode(self.encoding)
        file.write_bytes(gzip.compress(data) if "gzipped" in self.flaws else data)
        return file

    def _line(self, cells):
        quoted = ('"' + c.replace('"', '""') + '"' if "quoted" in self.flaws else c for c in cells)
        return (self.delimiter + self.padding).join(quoted)


FLAWS = ["no fix", "duplicated", "shuffled", "newest first", "header again", "empty rows"]
FLAWS += ["titles", "no last newline", "cut short", "gzipped", "quoted"]
