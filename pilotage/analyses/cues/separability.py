"""What a design can tell apart, whatever the animals choose."""

from itertools import combinations

import numpy as np

from pilotage.data.cues.design import Design, Model

TOLERANCE = 0.02
"""Differences between cues below this share of their variation are taken for measuring error."""


def nested_models(design: Design) -> list[Model]:
    """Every subset of the cues, from chance to the full model."""
    sizes = range(len(design.cues) + 1)
    return [model for size in sizes for model in combinations(design.full, size)]


def without(model: Model, *cues: int) -> Model:
    """The model less some cues."""
    return tuple(cue for cue in model if cue not in cues)


class Separability:
    """The ranks of a design's nested models: how many weights the choices can determine."""

    def __init__(self, design: Design) -> None:
        present = design.present[..., None]
        mean = design.support.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True)
        contrasts = (design.support - mean)[design.present]
        varies = np.abs(contrasts).max(axis=0) > TOLERANCE
        contrasts = contrasts * varies / np.where(varies, np.linalg.norm(contrasts, axis=0), 1)
        self.design = design
        self.rank = {
            model: int(np.linalg.matrix_rank(contrasts[:, model], TOLERANCE)) if model else 0
            for model in nested_models(design)
        }

    def separable(self, cue: int, model: Model) -> bool:
        """Whether the model's other cues cannot stand in for this one."""
        return self.rank[model] > self.rank[without(model, cue)]

    def equivalents(self, model: Model) -> list[Model]:
        """The models, this one among them, whose weights can give the same choices."""
        return [
            other
            for other, rank in self.rank.items()
            if rank == self.rank[model] == self.rank[tuple(sorted({*model, *other}))]
        ]

    def tangle(self, cue: int) -> Model:
        """This cue and those that cannot be told from it; empty if it is separable."""
        return tuple(
            sorted(
                {
                    other
                    for model, rank in self.rank.items()
                    if cue in model and all(self.rank[without(model, c)] == rank for c in model)
                    if rank == len(model) - 1
                    for other in model
                }
            )
        )

    def named_tangle(self, cue: int) -> tuple[str, ...]:
        """The names of the cues in `tangle`, this one's first."""
        ordered = sorted(self.tangle(cue), key=lambda other: other != cue)
        return tuple(self.design.cues[other].name for other in ordered)
