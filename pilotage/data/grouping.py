"""Sorting things into groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable


def grouped[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """The items that share each value of a key, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
