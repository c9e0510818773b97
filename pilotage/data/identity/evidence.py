"""What times, places and numbers say about a way of dividing journeys among animals."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from pilotage.data.io.values import folded
from pilotage.data.journeys import Journey

type Division = np.ndarray
"""A number from 0 for each journey, in order of first appearance, the same for the same animal."""


def divide(names: Iterable[str]) -> Division:
    """The division that names make, however they are typed."""
    codes, different = pd.factorize(np.array(list(names), object))
    return pd.factorize(np.array([folded(name) for name in different], object))[0][codes]


def joint(*divisions: Division) -> Division:
    """The division in which journeys are together only if they are in all of these."""
    key = divisions[0]
    for other in divisions[1:]:
        key = pd.factorize(key * (other.max() + 1) + other)[0]
    return key


def size(division: Division) -> int:
    """The number of animals."""
    return int(division.max()) + 1


def refines(fine: Division, coarse: Division) -> bool:
    """Whether each class of the first lies within one of the second."""
    return size(joint(fine, coarse)) == size(fine)


class Evidence:
    """The journeys of a study, as a test of divisions."""

    def __init__(self, journeys: Sequence[Journey]) -> None:
        self.journeys = journeys
        self.together = np.zeros(len(journeys), int)
        self.sites = divide(journey.site for journey in journeys)
        self.files = divide(journey.source for journey in journeys)
        self.began = np.array([journey.began for journey in journeys])
        self.ended = np.array([journey.ended for journey in journeys])

    def groups(self, division: Division) -> bool:
        """Whether it has several animals, and one of them makes several journeys."""
        return 1 < size(division) < len(division)

    def follows_sites(self, division: Division) -> bool:
        """Whether it could be no more than a name for the sites."""
        return refines(self.sites, division)

    def crowded(self) -> bool:
        """Whether two tracks run at once, usable or not, so that there must be two animals."""
        lasted = [np.fmax.reduce(journey.seconds, initial=0) for journey in self.journeys]
        return self.overlaps(self.together, np.fmin(self.ended, self.began + lasted))

    def overlaps(self, division: Division, ended: np.ndarray | None = None) -> bool:
        """Whether it puts an animal on two journeys at once."""
        ended = self.ended if ended is None else ended
        timed = np.flatnonzero(ended > self.began)
        rows = timed[np.lexsort((self.began[timed], division[timed]))]
        same = np.diff(division[rows]) == 0
        return bool((same & (self.began[rows[1:]] < ended[rows[:-1]])).any())

    def interleaves(self, division: Division, within: Division | None = None) -> bool | None:
        """Whether its classes take turns in time, as animals do and phases do not.

        It is None without dates. With `within`, only turns inside its classes count.
        """
        within = self.together if within is None else within
        dated = np.flatnonzero(~np.isnan(self.began))
        if 2 * len(dated) <= len(division):
            return None
        both = joint(within, division)[dated[np.lexsort((self.began[dated], within[dated]))]]
        return bool(np.count_nonzero(np.diff(both)) + 1 > len(np.unique(both)))
