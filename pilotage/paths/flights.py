"""Journeys as the models see them: positions in metres against an index from 0 to 1."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from pilotage.paths.jitter import distance_flown
from pilotage.paths.resampling import resample


@dataclass(frozen=True, eq=False)
class Flights:
    """One animal's journeys from one start to one goal, in order of release.

    Attributes
    ----------
    t : tuple of (fix,) arrays
        Each flight's index, rising from 0 at the start to 1 at the goal.
    xy : tuple of (fix, 2) arrays
        Each flight's positions, in metres east and north on the site's plane.
    start, goal : (2,) arrays
        The ends of the beeline, on the same plane.
    releases : tuple of int
        Each flight's release number.
    site, animal : str
        Whose journeys they are.
    """

    t: tuple[np.ndarray, ...]
    xy: tuple[np.ndarray, ...]
    start: np.ndarray
    goal: np.ndarray
    releases: tuple[int, ...]
    site: str = ""
    animal: str = ""
    # Where `loops.direct_paths` keeps its work. Selections and copies share it.
    shortcuts: dict[bytes, Any] = field(default_factory=dict, compare=False, kw_only=True)

    def __len__(self) -> int:
        return len(self.releases)

    def __getitem__(self, which: int | slice | Iterable[int]) -> Self:
        """The flights at these positions in the order of release: ``flights[-5:]``."""
        chosen = np.atleast_1d(np.arange(len(self))[which])  # type: ignore[index]
        return replace(
            self,
            t=tuple(self.t[i] for i in chosen),
            xy=tuple(self.xy[i] for i in chosen),
            releases=tuple(self.releases[i] for i in chosen),
        )

    def __repr__(self) -> str:
        return (
            f"<Flights of {self.animal!r} at {self.site!r}: releases {list(self.releases)}, "
            f"{sum(map(len, self.t))} points, beeline {self.length:.4g} m>"
        )

    @property
    def length(self) -> float:
        """The length of the beeline in metres."""
        return float(np.hypot(*(self.goal - self.start)))

    def beeline(self, t: np.ndarray) -> np.ndarray:
        """The straight route s(t), shape (len(t), 2)."""
        return self.start + np.multiply.outer(t, self.goal - self.start)

    def at(self, t: np.ndarray) -> np.ndarray:
        """Every flight interpolated at the same indices, shape (flight, len(t), 2)."""
        return np.array(
            [resample(xy, np.asarray(t), own) for own, xy in zip(self.t, self.xy, strict=True)]
        )

    def resample(
        self, points: int | Literal["all"] = 100, index: Literal["distance", "time"] = "distance"
    ) -> Self:
        """Index the flights anew, and space their points evenly.

        Parameters
        ----------
        points : int or "all"
            The points in each flight; ``"all"`` keeps every fix.
        index : "distance" or "time"
            Index by the share of the distance flown, or keep the present index, which for the
            flights of `Tracks.flights` is the share of moving time.

        Returns
        -------
        Flights
        """
        flights = self
        if index == "distance":
            shares = (flown / flown[-1] for flown in map(distance_flown, self.xy))
            flights = replace(self, t=tuple(shares))
        if points == "all":
            return flights
        grid = np.linspace(0, 1, points)
        return replace(self, t=(grid,) * len(self), xy=tuple(flights.at(grid)))

    def stacked(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All fixes in order of index: t (fix,), flight from 0 (fix,) and positions (fix, 2)."""
        t = np.concatenate(self.t)
        flight = np.repeat(np.arange(len(self)), [len(own) for own in self.t])
        order = np.argsort(t, kind="stable")
        return t[order], flight[order], np.concatenate(self.xy)[order]
