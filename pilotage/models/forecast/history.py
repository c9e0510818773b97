"""The repertoire model's data: earlier flights that an animal may follow, and their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from pilotage.paths import shapes
from pilotage.paths.flights import Flights
from pilotage.settings.forecast import MOST_OTHERS, MOST_OWN, ForecastHistory

OPTIONS = MOST_OWN + MOST_OTHERS + 1
"""The places for an animal's own latest flights, for other animals' nearest, and for exploring."""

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

# Features are zero at these values, so another choice would only shift the means of the priors.
_TYPICAL_GAP, _TYPICAL_ROUGHNESS, _TYPICAL_FLIGHTS = 0.05, 0.005, 5
# Floors that keep logarithms finite where flights coincide or are perfectly smooth.
_LEAST_OWN_GAP, _LEAST_OTHERS_GAP, _LEAST_ROUGHNESS = 1e-3, 1e-2, 5e-6


class Options(NamedTuple):
    """One animal's options before one flight. Stacked, each array gains a first axis, flight.

    Attributes
    ----------
    shapes : (option, point, 2) the flights that it may follow; exploring follows the beeline.
    open : (option,) whether each place holds an option.
    habitual : (option,) which of them make up its habit.
    choice : (option, feature) the features of `CHOICE`.
    spread : (feature,) the features of `SPREAD`.
    texture : (axis,) the log roughness of those flights, along and across the beeline.
    familiarity : (option,) each one's say in the new flight's detail.
    memory : () how much of their sideways detail recurs: all of it, for a steady animal.
    likeness : () the distance between broad shapes at which an option's say is halved.
    """

    shapes: np.ndarray
    open: np.ndarray
    habitual: np.ndarray
    choice: np.ndarray
    spread: np.ndarray
    texture: np.ndarray
    familiarity: np.ndarray
    memory: np.ndarray
    likeness: np.ndarray

    def expected_detail(self, broad: np.ndarray) -> np.ndarray:
        """The detail (..., point, 2) of the options nearest to broad shapes (..., wave)."""
        gaps = np.sum((broad[..., None, :] - shapes.broad(self.shapes)) ** 2, axis=-1)
        weights = self.familiarity / (gaps + self.likeness**2)
        weights /= weights.sum(axis=-1, keepdims=True)
        return np.tensordot(weights, shapes.detail(self.shapes), 1) * np.array([1, self.memory])


class Lessons(NamedTuple):
    """The flights that a fit learns from, latest first, and the options before each."""

    options: list[Options]
    shapes: np.ndarray

    def residuals(self) -> np.ndarray:
        """Each flight's detail (flight, point, 2), less what its broad shape led one to expect."""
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

    def __init__(self, history: Sequence[Flights], settings: ForecastHistory) -> None:
        self._settings = settings
        paths = {f.animal: [shapes.whole_path(f, xy) for xy in f.xy] for f in history}
        self.weight = shapes.distance_weight(path for own in paths.values() for path in own)
        self._records = {f.animal: self._record(f.releases, paths[f.animal]) for f in history}
        self._latest = cache(self._latest_before)

    def options(self, animal: str, release: int) -> Options:
        """What an animal may follow at a release, from lower release numbers only."""
        own, settings = self._records.get(animal), self._settings
        flown = int(np.searchsorted(own.releases, release)) if own else 0
        experience = np.log((flown + 1) / _TYPICAL_FLIGHTS)
        followed, wandering = np.zeros((OPTIONS, shapes.POINTS, 2)), np.zeros(OPTIONS)
        habitual, borrowed = np.zeros((2, OPTIONS), bool)
        age, surprise, analogue, distance = np.zeros((4, OPTIONS))
        volatility = 0.0
        if own and flown:
            recent = np.arange(flown)[::-1][: settings.own_flights]
            n = len(recent)
            habitual[:n], age[:n] = True, np.arange(n)
            followed[:n], wandering[:n] = own.shapes[recent], own.wandering[recent]
            if known := np.count_nonzero(recent):
                weights = settings.volatility_decay ** age[:known]
                volatility = np.average(own.surprise[recent[:known]], weights=weights)
                surprise[:known] = own.surprise[recent[:known]] - volatility
                gaps = _log_gap(followed[0], followed[1:n])
                analogue[: n - 1] = gaps - gaps.mean()
            near, wandered, gaps = self._nearest(animal, release, followed[0])
            places = slice(MOST_OWN, MOST_OWN + len(near))
            borrowed[places], distance[places] = True, gaps
            followed[places], wandering[places] = near, wandered
        else:  # a newcomer flies as others first did
            first = [r for r in self._records.values() if r.releases[0] < release][: OPTIONS - 1]
            habitual[: len(first)] = True
            followed[: len(first)] = [record.shapes[0] for record in first]
        exploring = np.arange(OPTIONS) == OPTIONS - 1
        wandering = (wandering - wandering[habitual].min()) * ~exploring
        familiarity = settings.detail_decay**age * habitual + settings.detail_others * borrowed
        familiarity *= np.exp(-settings.detail_wandering * wandering)
        roughness = np.hypot(shapes.roughness(followed[habitual]), _LEAST_ROUGHNESS)
        texture = np.log(roughness / _TYPICAL_ROUGHNESS)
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
            texture=np.average(texture, axis=0, weights=familiarity[habitual]),
            familiarity=familiarity + settings.detail_exploring * exploring,
            memory=1 / (1 + settings.detail_forgetting * np.exp(volatility)),
            likeness=np.array(settings.detail_likeness),
        )

    def lessons(self) -> Lessons:
        """The flights to learn from.

        Animals change as they learn, so these are of the latest releases only. An animal's first
        flight has nothing of its own to be compared with.
        """
        settings = self._settings
        flights = sorted(
            (-int(release), animal, k)
            for animal, record in self._records.items()
            for k, release in enumerate(record.releases)
            if k
        )
        recent = sorted({flight[0] for flight in flights})[: settings.fitted_releases]
        in_recent = sum(flight[0] in recent for flight in flights)
        count = np.clip(in_recent, settings.least_flights, settings.most_flights)
        options = [self.options(animal, -release) for release, animal, _ in flights[:count]]
        flown = [self._records[animal].shapes[k] for _, animal, k in flights[:count]]
        return Lessons(options, np.reshape(flown, (-1, shapes.POINTS, 2)))

    def _record(self, releases: Sequence[int], paths: list[np.ndarray]) -> _Record:
        lined = np.array([shapes.shape_of(path, self.weight) for path in paths])
        wandering = np.array(list(map(shapes.wandering, paths, lined)))
        surprise, total, weight = np.zeros(len(lined)), np.zeros((shapes.POINTS, 2)), 0.0
        decay = self._settings.surprise_decay
        for k, (shape, trust) in enumerate(zip(lined, np.exp(-wandering), strict=True)):
            surprise[k] = _log_gap(shape, total / weight) if k else np.nan
            total, weight = decay * total + trust * shape, decay * weight + trust
        return _Record(np.array(releases), lined, wandering, surprise)

    def _latest_before(self, release: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The animal, shape and wandering of each animal's last flight before a release."""
        last = sorted(
            (-record.releases[k], animal, record.shapes[k], record.wandering[k])
            for animal, record in self._records.items()
            if (k := np.searchsorted(record.releases, release) - 1) >= 0
        )
        searched = last[: self._settings.other_animals]
        _, animals, lined, wandering = map(np.array, zip(*searched, strict=True))
        return animals, lined, wandering

    def _nearest(
        self, animal: str, release: int, shape: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The shape, wandering and log gap of the other animals' last flights nearest a shape."""
        animals, lined, wandering = self._latest(release)
        gaps = _log_gap(shape, lined, _LEAST_OTHERS_GAP)
        order = np.argsort(gaps, kind="stable")
        order = order[animals[order] != animal][: self._settings.other_flights]
        return lined[order], wandering[order], gaps[order]


def _log_gap(one: np.ndarray, other: np.ndarray, least: float = _LEAST_OWN_GAP) -> np.ndarray:
    return np.log(np.hypot(shapes.sideways_gap(one, other), least) / _TYPICAL_GAP)
