"""What an animal has to go on before a flight: earlier flights to follow, and their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from pilotage.paths import shapes
from pilotage.paths.flights import Flights

OWN, OTHERS = 6, 5
"""How many of its own latest flights, and of other animals' nearest, an animal may follow."""
OPTIONS = OWN + OTHERS + 1
"""Those, and last, exploring."""

CHOICE = (
    "recency",
    "latest",
    "wandering",
    "surprise",
    "analogue",
    "others",
    "others_experience",
    "others_distance",
    "exploring",
    "exploring_experience",
    "restlessness",
)
SPREAD = ("spread", "spread_volatility", "spread_experience", "spread_novice")

_NEIGHBOURS = 100  # the most flights searched for the nearest, so that the cost stays linear
_LEAST_FLIGHTS, _RELEASES, _MOST_FLIGHTS = 24, 5, 200  # that a fit learns from
_TYPICAL_GAP, _TYPICAL_ROUGHNESS, _TYPICAL_FLIGHTS = 0.05, 0.005, 5  # where features are zero


class Options(NamedTuple):
    """One animal's options before one flight. Stacked, each array gains a first axis, flight.

    Attributes
    ----------
    shapes : (option, point) the flights that it may follow; exploring follows the beeline.
    open : (option,) whether each place holds an option.
    habitual : (option,) which of them make up its habit.
    choice : (option, feature) the features of `CHOICE`.
    spread : (feature,) the features of `SPREAD`.
    texture : (axis,) the log roughness of those flights, along and across the beeline.
    familiarity : (option,) each one's say in the new flight's detail.
    memory : () how much of their sideways detail recurs: all of it, for a steady animal.
    """

    shapes: np.ndarray
    open: np.ndarray
    habitual: np.ndarray
    choice: np.ndarray
    spread: np.ndarray
    texture: np.ndarray
    familiarity: np.ndarray
    memory: np.ndarray

    def expected_detail(self, broad: np.ndarray) -> np.ndarray:
        """The detail (..., point) of the options that are nearest to broad shapes (..., wave)."""
        gaps = np.sum((broad[..., None, :] - shapes.broad(self.shapes)) ** 2, axis=-1)
        weights = self.familiarity / (gaps + 0.02**2)
        mean = weights / weights.sum(axis=-1, keepdims=True) @ shapes.detail(self.shapes)
        return mean.real + 1j * self.memory * mean.imag


class Lessons(NamedTuple):
    """The flights that a fit learns from, latest first, and the options before each."""

    options: list[Options]
    shapes: np.ndarray

    def residuals(self) -> np.ndarray:
        """Each flight's detail (flight, point), less what its broad shape led one to expect."""
        pairs = zip(self.options, shapes.broad(self.shapes), strict=True)
        expected = [options.expected_detail(broad) for options, broad in pairs]
        return shapes.detail(self.shapes) - np.reshape(expected, self.shapes.shape)

    def envelope(self) -> np.ndarray:
        """The factor (point,) on the detail along the way."""
        return shapes.envelope(self.residuals())


@dataclass(frozen=True)
class _Record:
    """One animal's flights, in order of release."""

    releases: np.ndarray
    shapes: np.ndarray
    wandering: np.ndarray
    surprise: np.ndarray  # the log gap to the flights before; not known for the first


class Repertoire:
    """The flights so far at one site, lined up, from each animal's ``history`` of one or more."""

    def __init__(self, history: Sequence[Flights]) -> None:
        paths = {flights.animal: shapes.whole_paths(flights) for flights in history}
        self.weight = shapes.distance_weight(path for own in paths.values() for path in own)
        self._records = {f.animal: self._record(f.releases, paths[f.animal]) for f in history}
        self._latest = cache(self._latest_before)

    def options(self, animal: str, release: int) -> Options:
        """What an animal may follow at a release, from lower release numbers only."""
        own = self._records.get(animal)
        flown = int(np.searchsorted(own.releases, release)) if own else 0
        experience = np.log((flown + 1) / _TYPICAL_FLIGHTS)
        followed, wandering = np.zeros((OPTIONS, shapes.POINTS), complex), np.zeros(OPTIONS)
        habitual, borrowed = np.zeros((2, OPTIONS), bool)
        age, surprise, analogue, distance = np.zeros((4, OPTIONS))
        volatility = 0.0
        if own and flown:
            recent = np.arange(flown)[::-1][:OWN]
            n = len(recent)
            habitual[:n], age[:n] = True, np.arange(n)
            followed[:n], wandering[:n] = own.shapes[recent], own.wandering[recent]
            if known := np.count_nonzero(recent):
                volatility = np.average(own.surprise[recent[:known]], weights=0.6 ** age[:known])
                surprise[:known] = own.surprise[recent[:known]] - volatility
                gaps = _log_gap(followed[0], followed[1:n])
                analogue[: n - 1] = gaps - gaps.mean()
            near, wandered, gaps = self._nearest(animal, release, followed[0])
            places = slice(OWN, OWN + len(near))
            borrowed[places], distance[places] = True, gaps
            followed[places], wandering[places] = near, wandered
        else:  # a newcomer flies as others first did
            first = [r for r in self._records.values() if r.releases[0] < release][: OPTIONS - 1]
            habitual[: len(first)] = True
            followed[: len(first)] = [record.shapes[0] for record in first]
        exploring = np.arange(OPTIONS) == OPTIONS - 1
        wandering = (wandering - wandering[habitual].min()) * ~exploring
        familiarity = (0.75**age * habitual + 0.3 * borrowed) * np.exp(-2 * wandering)
        bends = np.diff(followed[habitual], 2).view(float).reshape(habitual.sum(), -1, 2)
        roughness = 0.5 * np.log(np.median(bends**2, axis=1) / _TYPICAL_ROUGHNESS**2 + 1e-6)
        choice = [
            *(age, (age == 0) & habitual & (flown > 0), wandering, surprise, analogue),
            *(borrowed, borrowed * experience, distance),
            *(exploring, exploring * experience, ~habitual * volatility),
        ]
        return Options(
            shapes=followed,
            open=habitual | borrowed | exploring,
            habitual=habitual,
            choice=np.column_stack(choice),
            spread=np.array([1, volatility, experience, flown < 2]),
            texture=np.average(roughness, axis=0, weights=familiarity[habitual]),
            familiarity=familiarity + 0.1 * exploring,
            memory=1 / (1 + np.exp(volatility) / 2),
        )

    def lessons(self) -> Lessons:
        """The flights to learn from.

        Animals change as they learn, so these are the last five releases only, or as many more as
        make 24 flights. An animal's first flight has nothing of its own to be compared with.
        """
        flights = sorted(
            (-int(release), animal, k)
            for animal, record in self._records.items()
            for k, release in enumerate(record.releases)
            if k
        )
        recent = sorted({flight[0] for flight in flights})[:_RELEASES]
        count = np.clip(sum(f[0] in recent for f in flights), _LEAST_FLIGHTS, _MOST_FLIGHTS)
        options = [self.options(animal, -release) for release, animal, _ in flights[:count]]
        flown = [self._records[animal].shapes[k] for _, animal, k in flights[:count]]
        return Lessons(options, np.reshape(flown, (-1, shapes.POINTS)))

    def _record(self, releases: Sequence[int], paths: list[np.ndarray]) -> _Record:
        lined = np.array([shapes.line_up(path, self.weight) for path in paths])
        wandering = np.array(list(map(shapes.wandering, paths, lined)))
        surprise, total, weight = np.zeros(len(lined)), np.zeros(shapes.POINTS, complex), 0.0
        for k, (shape, trust) in enumerate(zip(lined, np.exp(-wandering), strict=True)):
            surprise[k] = _log_gap(shape, total / weight) if k else np.nan
            total, weight = total / 2 + trust * shape, weight / 2 + trust
        return _Record(np.array(releases), lined, wandering, surprise)

    def _latest_before(self, release: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The animal, shape and wandering of each animal's last flight before a release."""
        last = sorted(
            (-record.releases[k], animal, record.shapes[k], record.wandering[k])
            for animal, record in self._records.items()
            if (k := np.searchsorted(record.releases, release) - 1) >= 0
        )
        _, animals, lined, wandering = map(np.array, zip(*last[:_NEIGHBOURS], strict=True))
        return animals, lined, wandering

    def _nearest(
        self, animal: str, release: int, shape: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The shape, wandering and log gap of the other animals' last flights nearest a shape."""
        animals, lined, wandering = self._latest(release)
        gaps = _log_gap(shape, lined, least=0.01)
        order = np.argsort(gaps, kind="stable")
        order = order[animals[order] != animal][:OTHERS]
        return lined[order], wandering[order], gaps[order]


def _log_gap(one: np.ndarray, other: np.ndarray, least: float = 1e-3) -> np.ndarray:
    """The log of the root-mean-square sideways distance between shapes."""
    return 0.5 * np.log((np.mean((one - other).imag ** 2, axis=-1) + least**2) / _TYPICAL_GAP**2)
