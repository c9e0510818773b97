"""Numbers and lists as they are written in sentences."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd


def number(value: float, digits: int = 0) -> str:
    """A number to so many decimals, which never reads as minus zero."""
    rounded = round(float(value), digits) + 0.0
    return f"{rounded:,.{digits}f}"


def figures(value: float, digits: int = 2) -> str:
    """A number to so many significant figures, without an exponent."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def metres(value: float, digits: int = 2) -> str:
    """A length to so many significant figures, in the unit that suits it."""
    size, unit = (1000, "km") if value >= 995 else (1, "m") if value >= 0.995 else (0.01, "cm")
    return f"{figures(value / size, digits)} {unit}"


def seconds(value: float) -> str:
    """A duration to two significant figures, in the unit that suits it."""
    size, unit = (3600, "h") if value >= 5400 else (60, "min") if value >= 90 else (1, "s")
    return f"{figures(value / size)} {unit}"


def count(n: int, noun: str, plural: str | None = None) -> str:
    """So many of a thing: 1 journey, 2 journeys."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(names: Iterable[object], most: int = 6) -> str:
    """Names as a phrase, cut short after ``most``."""
    items = [str(name) for name in names]
    if len(items) > most + 1:
        items[most:] = [f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def span(values: pd.Series, spell: Callable[[float], str] = "{:.0f}".format) -> str:
    """The range of some numbers, which are whole unless ``spell`` says how to write them."""
    return " to ".join(dict.fromkeys(map(spell, (values.min(), values.max()))))


def p_value(p: float) -> str:
    """A p-value as journals print it."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def probability(value: float) -> str:
    """A probability to two decimals that never claims certainty."""
    return "above 0.99" if value > 0.99 else "below 0.01" if value < 0.01 else f"{value:.2f}"


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph."""
    return re.split(r"(?<=\.) (?=[A-Z])", text)
