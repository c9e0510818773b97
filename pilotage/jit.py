"""Compile kernels with Numba, cached until any of them is edited."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

_OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = [Path(__file__), *sorted(Path(__file__).parent.glob("models/matern/*.py"))]
DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


def versioned[F: Callable[..., Any]](function: F) -> F:
    """Put the digest of the kernel's files into the name under which a function is cached.

    Numba watches only the file that defines a function, not those of its callees.
    """
    function.__qualname__ += f"_{DIGEST}"
    return function


def jit(function: Callable[..., Any]) -> Any:
    """Compile and cache a function, fusing multiplies with adds but keeping infinities and NaN."""
    return numba.njit(cache=True, nogil=True, **_OPTIONS)(versioned(function))


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing into its callers, without reference counting."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(**options)(versioned(function))


def spliced(function: Callable[..., Any]) -> Any:
    """Paste a function into its one caller before compiling, so that it is optimised only once."""
    return numba.njit(inline="always", **_OPTIONS)(function)
