"""Lengths, headings and rotations of vectors on the plane, as arrays of shape (..., 2)."""

import numpy as np


def norm(vectors: np.ndarray) -> np.ndarray:
    """The length (...) of each vector."""
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def heading(vectors: np.ndarray) -> np.ndarray:
    """The direction (...) of each vector, in radians anticlockwise from the first axis."""
    return np.arctan2(vectors[..., 1], vectors[..., 0])


def rotate(vectors: np.ndarray, angle: np.ndarray | float) -> np.ndarray:
    """Vectors turned anticlockwise by an angle (...) in radians."""
    x, y = vectors[..., 0], vectors[..., 1]
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([cos * x - sin * y, sin * x + cos * y], axis=-1)
