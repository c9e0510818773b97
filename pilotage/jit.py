"""Compile kernels with Numba, cached until any of them is edited."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from pilotage.internals import numba_options

_OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy"}
_ROOT = Path(__file__).parent
_SOURCES = [_ROOT / "jit.py", _ROOT / "internals.py", *sorted(_ROOT.glob("models/matern/*.py"))]
DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


def versioned[F: Callable[..., Any]](function: F, digest: str = DIGEST) -> F:
    """Put a digest, by default of the kernel's files, into a function's name in the cache.

    Numba watches only the file that defines a function, not those of its callees.
    """
    function.__qualname__ += f"_{digest}"
    return function


def jit(function: Callable[..., Any]) -> Any:
    """Compile and cache a function, fusing multiplies with adds but keeping infinities and NaN."""
    options = _OPTIONS | numba_options(from_python=True)
    return numba.njit(cache=True, nogil=True, **options)(versioned(function))


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing into its callers, without reference counting."""
    options = _OPTIONS | numba_options(from_python=False, allocates=False)
    return numba.njit(forceinline=True, **options)(versioned(function))


def spliced(function: Callable[..., Any]) -> Any:
    """Paste a function into its one caller before compiling, so that it is optimised only once."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def callee(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls, and that is cached with its caller."""
    return numba.njit(**numba_options(from_python=False))(function)
