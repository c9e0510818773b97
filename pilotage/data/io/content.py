"""Files as bytes, and bytes as text."""

import gzip
import hashlib
import io
import zipfile
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import chardet

from pilotage.data import limits
from pilotage.errors import InputError

_UNREADABLE = (OSError, EOFError, KeyError, RuntimeError, zlib.error, zipfile.BadZipFile)
_LETTERS_ALONE = bytes(32 if n in b"\0\t\n\r\x1a" or 32 <= n < 64 else n for n in range(256))


def load(path: Path) -> tuple[bytes, str]:
    """The content of a file, decompressed, and the SHA-256 of the file as it lies.

    A path may lead into a zip archive, as if that were a folder.
    """
    try:
        data = _stored(path)
        digest = hashlib.sha256(data).hexdigest()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.FILE_BYTES + 1)
            limits.check_size(str(path), len(data))
    except _UNREADABLE as error:
        raise InputError(
            f"{path}: cannot be read: {getattr(error, 'strerror', 0) or error}"
        ) from None
    return data, digest


def members(archive: Path) -> list[str]:
    """The names of the files in a zip archive; none if it is damaged."""
    with suppress(*_UNREADABLE), zipfile.ZipFile(archive) as opened:
        return [member.filename for member in opened.infolist() if not member.is_dir()]
    return []


def archive_of(path: Path) -> Path | None:
    """The zip archive into which a path leads."""
    if ".zip" not in str(path).lower():
        return None
    return next((folder for folder in path.parents if folder.is_file()), None)


def decode(name: str, data: bytes, encoding: str | None) -> tuple[str, str, bytes]:
    """Bytes as text without a logger's padding, their encoding, and the words that tell it."""
    words = _telling_words(data)
    if not (encoding := encoding or detected(words)):
        raise InputError(f"{name}: cannot be read: not text, a spreadsheet or Parquet")
    text = data.rstrip(b"\x1a").decode(encoding, errors="replace").removeprefix("\ufeff")
    return text.replace("\0", "") if b"\0" in data else text, encoding, words


@lru_cache(maxsize=1)
def detected(words: bytes) -> str | None:
    """The likeliest encoding of some words; None if they are not text."""
    # With the code pages of DOS and old Macs as rivals, one name in five is misread.
    return chardet.detect(words, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]


def _telling_words(data: bytes) -> bytes:
    """Each foreign word once. A name that stands on every row would drown the others."""
    if data[:200].count(0) > 80:  # two bytes a letter
        return data[:4000]
    words = () if data.isascii() else dict.fromkeys(data.translate(_LETTERS_ALONE).split())
    return b" ".join(word for word in words if not (word.isascii() and word.decode().isprintable()))


def _stored(path: Path) -> bytes:
    if (archive := archive_of(path)) is None:
        limits.check_size(str(path), path.stat().st_size)
        return path.read_bytes()
    opened = _opened(archive, archive.stat().st_mtime_ns)
    member = opened.getinfo(path.relative_to(archive).as_posix())
    limits.check_size(str(path), member.file_size)
    return opened.read(member)


@lru_cache(maxsize=1)
def _opened(archive: Path, changed: int) -> zipfile.ZipFile:
    """An archive in memory, so that its index is read once and no file stays open."""
    limits.check_size(str(archive), archive.stat().st_size)
    return zipfile.ZipFile(io.BytesIO(archive.read_bytes()))
