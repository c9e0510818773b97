"""The columns of a table of choices as codes, and what their values are like."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from pilotage.data.identity.evidence import joint, refines, size
from pilotage.data.io.tables import Table
from pilotage.data.io.values import as_numbers, distinct, listing
from pilotage.errors import Answer, by_columns

_MOST_KEYS = 12  # columns that are tried in pairs
_FEWEST_NUMBERED = 5  # for numbers from 1, each as often as the others, to be no coincidence


@dataclass(frozen=True, eq=False)
class Values:
    """A table's named columns, each as its different values and a code for each row."""

    table: Table

    @cached_property
    def _coded(self) -> dict[str, tuple[list[str], np.ndarray]]:
        return {head: distinct(self.table.text(head)) for head in self.table.names if head}

    @property
    def heads(self) -> list[str]:
        """The headers."""
        return list(self._coded)

    def of(self, head: str) -> list[str]:
        """The different values of a column."""
        return self._coded[head][0]

    def codes(self, *heads: str) -> np.ndarray:
        """A number from 0 for each row, the same where all these columns are."""
        return joint(*(self._coded[head][1].astype(np.int64) for head in heads))

    def numbers(self, head: str) -> np.ndarray:
        """A column as floats, NaN where it holds none."""
        return as_numbers(self.table.cells(head))

    def answer(self, role: str, head: str) -> Answer:
        """The answer that gives a column a role."""
        option = self.table.option(self.table.names.index(head))
        return by_columns(f"the column {head!r}: {listing(self.of(head), 4)}", **{role: option})

    def is_balanced(self, head: str, test: str) -> bool:
        """Whether, in each test, a column has its values equally often, as only a design has."""
        pairs = self.codes(test, head)
        return refines(self.codes(test), np.bincount(pairs)[pairs])

    def numbers_trials(self, head: str) -> bool:
        """Whether a column holds 1, 2, 3 and so on equally often, in whatever order."""
        numbers, uses = np.unique(self.numbers(head), return_counts=True)
        from_one = np.array_equal(numbers, np.arange(len(numbers)) + 1)
        return len(numbers) >= _FEWEST_NUMBERED and from_one and bool(np.ptp(uses) == 0)

    def is_tally(self, head: str, test: str, choice: str) -> bool:
        """Whether the rows fall into blocks that list a place once, with numbers that differ.

        Single trials would repeat the favourite place. Blocks with one total show it too.
        """
        rows, numbers = len(self.table), np.nan_to_num(self.numbers(head))
        others = [h for h in self.heads if h not in (head, test, choice)]
        others = [h for h in others if 1 < len(self.of(h)) < rows][:_MOST_KEYS]
        for key in [*(own for n in range(3) for own in combinations(others, n)), others]:
            blocks = self.codes(test, *key)
            further, repeats = rows - size(blocks), rows - size(joint(blocks, self.codes(choice)))
            if repeats > further / 10 or refines(blocks, self.codes(head)):
                continue
            if further >= rows / 5 or np.ptp(np.bincount(blocks, numbers)) == 0:
                return True
        return False
