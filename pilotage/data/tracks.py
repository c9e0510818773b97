"""Reading a study's tracks: files in, cleaned and numbered journeys out."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilotage.data.assembly import assemble
from pilotage.data.fields.headers import check_mapping
from pilotage.data.geometry import Plane, from_axes
from pilotage.data.problems import refusal
from pilotage.data.reading import Inputs, read_inputs
from pilotage.data.tabulating import COLUMNS, tabulate
from pilotage.errors import InputError, keeping
from pilotage.paths.flights import Flights
from pilotage.settings import Config, Settings, resolve
from pilotage.settings.tracks import TrackSettings


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """The journeys of a study, as plain tables.

    Attributes
    ----------
    journeys : DataFrame
        One row for each journey found: the table journeys.csv. `n_read` is `n_fixes` (those
        kept) plus the ``dropped_`` columns.
    fixes : DataFrame
        Every fix read: its `journey` (a row of `journeys`), `seconds` since departure, `t` (the
        share of moving time, for kept fixes), `x` and `y` in metres on the site's plane, and its
        `fate`: ``kept`` or why it was dropped.
    sites : DataFrame
        Each site's start and goal, its beeline in metres, and whether they were given or inferred.
    problems : DataFrame
        The `file`, `line` and `cause` of everything that was excluded, ignored or doubtful.
    inputs : DataFrame
        Each `file` and its `sha256`.
    origins : DataFrame
        `what` was read (animal, site, order, time, position, ...), and its `source` in words.
    settings : Settings
        Those with which the tracks were read.
    """

    journeys: pd.DataFrame
    fixes: pd.DataFrame
    sites: pd.DataFrame
    problems: pd.DataFrame
    inputs: pd.DataFrame
    origins: pd.DataFrame = field(default_factory=partial(pd.DataFrame, columns=["what", "source"]))
    settings: Settings = field(default_factory=resolve)

    def __repr__(self) -> str:
        usable = self.journeys[self.journeys["status"] == "ok"]
        return (
            f"<Tracks: {len(usable)} usable journeys of {len(self.journeys)}; "
            f"animals: {usable['animal'].nunique()}; sites: {', '.join(self.sites['site'])}; "
            f"{usable['n_fixes'].sum():,} of {len(self.fixes):,} fixes kept; "
            f"problems: {len(self.problems)}>"
        )

    @property
    def planar(self) -> bool:
        """Whether the input was x and y rather than longitude and latitude."""
        return "goal_longitude" not in self.sites

    @property
    def attributes(self) -> list[str]:
        """The columns of `journeys` that came from the user, such as ``group``."""
        return [name for name in self.journeys if name not in COLUMNS]

    def flights(self, animal: str, site: str | None = None) -> Flights:
        """One animal's usable journeys at a site, which may be left out if it has only one."""
        keys = [(name, str(animal)) for name in (self._sites if site is None else [site])]
        found = [key for key in keys if key in self._usable]
        if len(found) > 1:
            raise InputError(f"{animal} has several sites; choose from {[key[0] for key in found]}")
        if not found:
            where = "" if site is None else f" at {site!r}"
            known = ", ".join(f"{name} at {place}" for place, name in list(self._usable)[:30])
            raise InputError(f"no usable journey of {animal!r}{where}; there are {known}")
        return self._flights(*found[0])

    def all_flights(self) -> list[Flights]:
        """The usable journeys of each animal at each site."""
        return [self._flights(site, animal) for site, animal in self._usable]

    def coordinates(self, site: str, xy: ArrayLike) -> dict[str, np.ndarray]:
        """Plane positions (..., 2) as output columns: longitude and latitude, or x and y."""
        plane = np.asarray(xy, float)
        if self.planar:
            return {"x": plane[..., 0], "y": plane[..., 1]}
        longitude, latitude = self._plane(site).restore(plane)
        return {"longitude": longitude, "latitude": latitude}

    def to_plane(self, site: str, longitude: ArrayLike, latitude: ArrayLike) -> np.ndarray:
        """The inverse of `coordinates`, shape (..., 2); planar x and y pass through."""
        east, north = np.asarray(longitude, float), np.asarray(latitude, float)
        xy = from_axes(east, north) if self.planar else self._plane(site).project(east, north)
        return np.ascontiguousarray(xy)

    def _site(self, site: str) -> dict[Hashable, Any]:
        if site not in self._sites:
            raise InputError(f"no site {site!r}; there are {', '.join(self.sites['site'])}")
        return self._sites[site]

    def _plane(self, site: str) -> Plane:
        row = self._site(site)
        return Plane(*((row[f"{e}_latitude"], row[f"{e}_longitude"]) for e in ("start", "goal")))

    @cached_property
    def _sites(self) -> dict[str, dict[Hashable, Any]]:
        return {row["site"]: row for row in self.sites.to_dict("records")}

    @cached_property
    def _usable(self) -> dict[tuple[str, str], list[tuple[int, slice]]]:
        """For each site and animal, every release number in order, with its rows of `fixes`."""
        usable, journey = self.journeys[self.journeys["status"] == "ok"], self.fixes["journey"]
        numbers = usable.index.to_numpy(journey.dtype)
        spans = map(slice, journey.searchsorted(numbers), journey.searchsorted(numbers, "right"))
        found = defaultdict(list)
        rows = usable[["site", "animal", "release"]].itertuples(index=False)
        for (site, animal, release), span in zip(rows, spans, strict=True):
            found[site, animal].append((int(release), span))
        return {key: sorted(own) for key, own in found.items()}

    def _flights(self, site: str, animal: str) -> Flights:
        releases, spans = zip(*self._usable[site, animal], strict=True)
        t, x, y = (self.fixes[name].to_numpy() for name in "txy")
        kept = [span.start + np.flatnonzero(~np.isnan(t[span])) for span in spans]
        row = self._site(site)
        return Flights(
            t=tuple(t[rows] for rows in kept),
            xy=tuple(np.column_stack([x[rows], y[rows]]) for rows in kept),
            start=np.array([row["start_x"], row["start_y"]], float),
            goal=np.array([row["goal_x"], row["goal_y"]], float),
            releases=releases,
            site=site,
            animal=animal,
        )


def read_tracks(inputs: Inputs, *, config: Config = None, **options: Any) -> Tracks:
    """Read, clean and trim the journeys of a study.

    Parameters
    ----------
    inputs : path, DataFrame, or a list of them
        Track files, folders (searched recursively), or an edited journeys.csv.
    config : Settings or path, optional
        A TOML file of settings, or a `Settings`.
    **options
        Settings by name, such as ``pattern``, ``goal`` and ``sites``.

    Returns
    -------
    Tracks
        Every journey that was found, usable or excluded, with its fixes and its site.

    Raises
    ------
    InputError
        If no journey is usable, or the order of releases is in doubt. It lists every problem.
    Question
        A kind of `InputError`, if the files can be read in more than one way. It gives the
        keyword that chooses each.
    """
    settings = resolve(config, **options)
    own = Settings(**settings.model_dump(include=set(TrackSettings.model_fields)))
    settings = own.model_copy(update={"columns": check_mapping(own.columns)})
    with keeping(settings.columns):
        reading = read_inputs(inputs, settings)
        study = assemble(reading, settings)
    problems = reading.problems + study.problems
    if any(problem.fatal for problem in problems):
        raise refusal("the journeys cannot be put in order", problems)
    if all(journey.reason for journey in study.journeys):
        raise refusal("no usable journey was found", problems)
    journeys, fixes, sites, listed, hashes = tabulate(study, problems, reading.hashes)
    kept = [name for name in journeys if name not in COLUMNS]
    return Tracks(
        journeys, fixes, sites, listed, hashes, reading.origins.table(study.origins, kept), own
    )
