"""What the user's pattern says of a file's name."""

import re
from collections.abc import Callable
from itertools import product
from pathlib import Path

import parse

from pilotage.data.fields.dates import is_date
from pilotage.data.io.files import stem
from pilotage.data.io.values import label, whole_number
from pilotage.errors import InputError


def name_reader(pattern: str | None) -> Callable[[str], dict[str, str] | None]:
    """A function from a path to the fields of the pattern, or to None if it does not fit."""
    if pattern is None:
        return lambda source: {}
    # Fields stay text whatever their format says, so that animal 007 is not 7.
    untyped = re.sub(r":0?\d*d}", ":Digits}", pattern)
    digits = parse.with_pattern(r"\d+")(lambda text: text)
    try:
        # A release of digits alone is tried first, which lets other fields hold the separator.
        forms = untyped.replace("{release}", "{release:Digits}"), untyped
        parsers = [parse.compile(form, extra_types={"Digits": digits}) for form in forms]
        parsers[0].parse("")
    except (ValueError, NotImplementedError, KeyError) as error:
        raise InputError(f"the pattern {pattern!r} cannot be used: {error}") from None
    if not parsers[0].named_fields:
        raise InputError(f"the pattern {pattern!r} has no field such as {{animal}} or {{release}}")

    def read(source: str) -> dict[str, str] | None:
        *folders, name = Path(source).absolute().parts[-1 - pattern.count("/") :]
        for text, parser in product((stem(name), name), parsers):
            if found := parser.parse("/".join([*folders, text])):
                fields = {key.lower(): label(str(value)) for key, value in found.named.items()}
                release = fields.get("release", "0")
                return fields if whole_number(release) is not None or is_date(release) else None
        return None

    return read
