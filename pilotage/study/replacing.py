"""Which files new results replace, and where each of them goes, so that no one's work is lost."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from pilotage.data.io.files import RESULT_FILES, WRITTEN
from pilotage.study.landing import Move, is_inside

RUN = "run.json"
NEW = ".pilotage/new"
"""The draft of the next results."""
OLD = ".pilotage/old"
"""What is deleted once the draft has landed."""
CACHE = ".pilotage/cache"
"""Finished work that is not part of the present results."""
KEYS = ".pilotage/keys"
"""What each entry of the cache was made from, and the hashes of its files."""

_FITS = re.compile(r"cues\.nc|.*_[0-9a-f]{8}\.nc")


def next_list(folder: Path, command: str, new: Mapping[str, str]) -> bytes:
    """The contents of `WRITTEN` once the new files, given with their hashes, have landed."""
    staying = {} if RUN in new else _written(folder)
    lines = [(writer, *file) for file, writer in staying.items() if file[1] not in new]
    lines += [(command, sha256, name) for name, sha256 in new.items()]
    return "\n".join(map("\t".join, sorted(lines))).encode()


def plan_moves(folder: Path, command: str, new: Mapping[str, str], has_run: bool) -> list[Move]:
    """The moves that land the new files, which replace all earlier results if run.json is one.

    Every old file goes before a new one comes. run.json is the first to go and the last to come.
    """
    written, earlier = _written(folder), set()
    if RUN in new:
        earlier = {name for _, name in written}
        earlier |= _unlisted(folder, RUN in earlier) if has_run else set()
    going, coming = [], set(new)
    for name in sorted(earlier | coming, key=lambda name: (name != RUN, name)):
        sha256 = file_hash(folder / name) if is_inside(folder, name) else ""
        if not sha256:
            continue
        writer, same = written.get((sha256, name)), sha256 == new.get(name)
        reusable = writer is not None and name.startswith(("fits/", KEYS))
        if same and name != RUN:
            coming.remove(name)
        elif reusable and name not in new and not (folder / CACHE / name).exists():
            going.append((name, f"{CACHE}/{name}"))
        elif same or reusable or writer == command or name.startswith(".pilotage/"):
            going.append((name, f"{OLD}/{name}"))
        else:
            aside = Path("replaced", name).with_stem(f"{Path(name).stem}-{sha256[:8]}")
            going.append((name, aside.as_posix()))
    in_order = sorted(coming, key=lambda name: (name == RUN, name))
    return going + [(f"{NEW}/{name}", name) for name in in_order]


def file_hash(path: Path) -> str:
    """A file's SHA-256, or an empty string if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _written(folder: Path) -> dict[tuple[str, str], str]:
    """The command that wrote each file of the present results, by the file's hash and name."""
    path = folder / WRITTEN
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    rows = [line.split("\t", 2) for line in lines if line.count("\t") >= 2]
    return {(sha256, name): command for command, sha256, name in rows}


def _unlisted(folder: Path, has_list: bool) -> set[str]:
    """Earlier results by their names. A list may lack the fits, and a copy may lack the list."""
    paths = [path for path in folder.glob("fits/**/*.nc") if _FITS.fullmatch(path.name)]
    if not has_list:
        tables = list(folder.glob("tables/**/*.parquet"))
        paths += [*tables, *folder.glob("figures/*"), *(folder / name for name in RESULT_FILES)]
        paths += [folder / t.relative_to(folder / "tables").with_suffix(".csv") for t in tables]
    return {path.relative_to(folder).as_posix() for path in paths}
