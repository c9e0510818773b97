"""The code that results depend on: Pilotage's source, and the versions of its libraries."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

LIBRARIES = ("pymc", "pytensor", "nutpie", "arviz-stats", "numba", "numpy", "scipy", "pandas")
_SOURCES = ("**/*.py", "report/assets/[!.]*")


def versions() -> dict[str, str]:
    """The versions of Python, Pilotage and its libraries."""
    packages = {name: version(name) for name in ("pilotage", *LIBRARIES)}
    return {"python": sys.version.split()[0]} | packages


@cache
def installation() -> dict[str, str]:
    """What must agree between two processes for the results of one to stand for the other's."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    source = source_hash(Path(__file__).parents[1])
    return versions() | {"python": python, "Pilotage's source": source[:16]}


def source_hash(package: Path) -> str:
    """The SHA-256 of a package's source, whichever line endings its checkout has."""
    files = [path for pattern in _SOURCES for path in package.glob(pattern) if path.is_file()]
    found = hashlib.sha256()
    for path in sorted(files, key=Path.as_posix):
        found.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return found.hexdigest()
