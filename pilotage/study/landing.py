"""Moving many files as one step: either every move is made, or all are undone.

The moves are listed in a journal before the first is made, and the journal is deleted after the
last. A journal that is found later therefore belongs to a process that was killed on the way.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

JOURNAL = ".pilotage/landing.json"

type Move = tuple[str, str]
"""A file's old and new names, relative to the folder."""


def land(folder: Path, moves: list[Move]) -> None:
    """Make the moves in order. If one fails, undo the others and raise its error."""
    write_whole(folder / JOURNAL, json.dumps(moves).encode())
    try:
        for source, target in moves:
            _move(folder / source, folder / target)
    except BaseException:
        undo(folder)
        raise
    (folder / JOURNAL).unlink()
    _remove_emptied(folder, (source for source, _ in moves))


def undo(folder: Path) -> None:
    """Take back the moves of an unfinished landing. If this is interrupted, it can be repeated."""
    if not (folder / JOURNAL).exists():
        return
    moves = json.loads((folder / JOURNAL).read_bytes())
    moves = [move for move in moves if all(is_inside(folder, name) for name in move)]
    for source, target in reversed(moves):
        if (folder / target).is_file() and not (folder / source).exists():
            _move(folder / target, folder / source)
    (folder / JOURNAL).unlink()
    _remove_emptied(folder, (target for _, target in moves))


def write_whole(path: Path, data: bytes) -> None:
    """Write a file in one step, which cannot leave half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.part")
    with unfinished.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def is_inside(folder: Path, name: str) -> bool:
    """Whether a name stays within the folder, once links are followed."""
    return (folder / name).resolve().is_relative_to(folder.resolve())


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _remove_emptied(folder: Path, names: Iterable[str]) -> None:
    parents = {parent for name in names for parent in Path(name).parents[:-1]}
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):
            (folder / parent).rmdir()
