"""Random streams that depend on what is computed, never on where or in what order."""

import hashlib
import json

import numpy as np


def stream(seed: int, *labels: str | int) -> np.random.Generator:
    """The generator for one named piece of work."""
    digest = hashlib.sha256(json.dumps([str(label) for label in labels]).encode()).digest()
    return np.random.default_rng([seed, int.from_bytes(digest)])
