"""What each cue says about each place, and the choices made among those places."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from scipy.special import expit, logit

from pilotage.errors import InputError

type Kind = Literal["distance", "grid", "feature"]
type Model = tuple[int, ...]
"""The cues that a nested model uses, as positions in `Design.cues`."""


@dataclass(frozen=True)
class Cue:
    """One source of evidence about the remembered place.

    Attributes
    ----------
    kind : the likelihood: ``distance`` as for EX, ``grid`` as for IN or ``feature`` as for UF.
    unit : float
        For a distance cue, the squared distance (cm²) that costs one weight. Otherwise the number
        of wrong values that memory could hold: features but one, or cells of an axis but one.
    """

    name: str
    kind: Kind
    unit: float

    @property
    def parameter(self) -> str:
        """The name of the paper's parameter: ``sigma2``, ``eps_in``, ``eps_uf`` and the like."""
        if self.kind == "distance":
            return "sigma2" if self.name == "EX" else f"sigma2_{self.name.lower()}"
        return f"eps_{self.name.lower()}"

    def to_parameter(self, weight: np.ndarray) -> np.ndarray:
        """The variance (cm²) or error rate that a weight in log odds stands for."""
        if self.kind != "distance":
            return expit(np.log(self.unit) - weight)
        with np.errstate(divide="ignore"):
            return self.unit / (2 * np.maximum(weight, 0.0))

    def to_weight(self, parameter: float) -> float:
        """The weight in log odds that a variance (cm²) or error rate stands for."""
        if self.kind == "distance" and parameter > 0:
            return self.unit / (2 * parameter)
        if self.kind != "distance" and 0 < parameter < 1:
            return float(np.log(self.unit) - logit(parameter))
        allowed = "above 0" if self.kind == "distance" else "between 0 and 1"
        raise InputError(f"{self.parameter} must be {allowed}, not {parameter}")


@dataclass(frozen=True, eq=False)
class Design:
    """The layouts of an experiment. Arrays are padded to the largest number of places.

    The log likelihood of a place (equation 3) is, up to a constant, the sum over the cues in use
    of ``weight * support + offset``.

    Attributes
    ----------
    positions : (layout, place, 2) array
        For drawing, in cm from the remembered place where the layouts give positions.
    support : (layout, place, cue) array
        Minus the squared distance in `Cue.unit`, minus the mismatched axes, or the feature match;
        shifted so that each cue's favourite place has zero.
    offset : (layout, place, cue) array
        Zero, except on a grid whose two axes have different numbers of cells.
    training : the layouts in which the animals were trained.
    notes : doubts about the table, as sentences.
    origins : where each cue was read from, in words.
    """

    cues: tuple[Cue, ...]
    layouts: tuple[str, ...]
    places: tuple[tuple[str, ...], ...]
    positions: np.ndarray
    support: np.ndarray
    offset: np.ndarray
    training: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    source: str = ""
    sha256: str = ""
    origins: dict[str, str] = field(default_factory=dict)

    @property
    def all_places(self) -> list[str]:
        """The names of the places of all layouts, each once."""
        return list(dict.fromkeys(place for own in self.places for place in own))

    @property
    def present(self) -> np.ndarray:
        """Which entries (layout, place) are places rather than padding."""
        return np.arange(self.support.shape[1]) < np.array([[len(p)] for p in self.places])

    @property
    def positive(self) -> np.ndarray:
        """Which cues cannot have a negative weight, because it is one over a variance."""
        return np.array([cue.kind == "distance" for cue in self.cues])

    @property
    def uneven(self) -> np.ndarray:
        """Which cues are grids with unequal sides, which no single error rate switches off."""
        return (np.abs(self.offset) > 1e-9).any(axis=(0, 1))

    @property
    def full(self) -> Model:
        """The model that uses every cue."""
        return tuple(range(len(self.cues)))

    def name(self, model: Iterable[int], between: str = "+") -> str:
        """A model's name, such as ``EX+IN``."""
        return between.join(self.cues[cue].name for cue in model) or "chance"

    def find(self, name: str) -> int:
        """The position of a cue that the user has named."""
        known = [cue.name.casefold() for cue in self.cues]
        if name.strip().casefold() not in known:
            raise InputError(
                f"{self.source} has no cue {name!r}, only {self.name(self.full, ', ')}"
            )
        return known.index(name.strip().casefold())

    def take(self, layouts: np.ndarray) -> Self:
        """The layouts at these positions alone."""
        return replace(
            self,
            layouts=tuple(self.layouts[i] for i in layouts),
            places=tuple(self.places[i] for i in layouts),
            positions=self.positions[layouts],
            support=self.support[layouts],
            offset=self.offset[layouts],
        )


@dataclass(frozen=True, eq=False)
class Trials:
    """Choices, counted in blocks: the trials of one animal in one group and one layout.

    Attributes
    ----------
    counts : (block, place) array
    layout, animal, group : (block,) arrays
        Positions in ``design.layouts``, `animals` and `groups`; zero where those are empty.
    """

    design: Design
    counts: np.ndarray
    layout: np.ndarray
    animal: np.ndarray
    group: np.ndarray
    animals: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()

    def totals(self, blocks: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The choices (layout, place) in all blocks, or in some."""
        totals = np.zeros(self.design.support.shape[:2])
        np.add.at(totals, self.layout[blocks], self.counts[blocks])
        return totals

    def ungrouped(self) -> Self:
        """The same trials without their groups."""
        keys = np.column_stack([self.layout, self.animal])
        keys, block = np.unique(keys, axis=0, return_inverse=True)
        counts = np.zeros((len(keys), self.counts.shape[1]))
        np.add.at(counts, block, self.counts)
        layout, animal = keys.T
        return type(self)(self.design, counts, layout, animal, 0 * layout, self.animals)

    def take(self, blocks: np.ndarray) -> Self:
        """Some of the blocks."""
        arrays = ("counts", "layout", "animal", "group")
        return replace(self, **{name: getattr(self, name)[blocks] for name in arrays})
