"""Units, as headers and the row beneath them write them."""

import re

from pilotage.data.io.values import words


def _spelled(sizes: dict[str, float]) -> dict[str, float]:
    return {word: size for spellings, size in sizes.items() for word in spellings.split()}


METRES = _spelled(
    {
        "um μm micron microns": 1e-6,
        "mm millimetre millimeter millimetres millimeters мм": 1e-3,
        "cm centimetre centimeter centimetres centimeters см": 1e-2,
        "m metre meter metres meters м": 1,
        "km kilometres kilometers км": 1e3,
        "in inch inches": 0.0254,
        "ft feet": 0.3048,
    }
)
SECONDS = _spelled(
    {
        "ns nsec nanos nanoseconds": 1e-9,
        "us μs usec micros microseconds": 1e-6,
        "ms msec msecs millis millisec millisecond milliseconds": 1e-3,
        "s sec secs sek second seconds": 1,
        "min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
    }
)
PIXELS = {"px", "pix", "pixel", "pixels"}
DEGREES = {"°", "deg", "degree", "degrees"}
_BRACKETED = re.compile(r"[(\[]\s*([^()\[\]]*?)\s*[)\]]\s*$")


def is_unit(cell: str) -> bool:
    """Whether a cell holds the unit of a coordinate or a time, and nothing else."""
    unit = unit_in(f"({cell.strip('()[] ')})")
    return unit in METRES or unit in SECONDS or unit in PIXELS or unit in DEGREES


def unit_in(header: str) -> str:
    """What stands where a header would have its unit: in brackets, among its words, or last."""
    if found := _BRACKETED.search(header):
        return "_".join(words(found[1])) or found[1]
    lengths = [word for word in words(header) if word in METRES and word not in ("in", "m")]
    return "".join((lengths or words(header))[-1:])
