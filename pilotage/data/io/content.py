"""Files as bytes, and bytes as text."""

import gzip
import hashlib
import io
import zlib
from pathlib import Path

import chardet

from pilotage.data import limits
from pilotage.errors import InputError

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def load(path: Path) -> tuple[bytes, str]:
    """The content of a file, decompressed, and the SHA-256 of the file as it lies."""
    try:
        limits.check_size(str(path), path.stat().st_size)
        data = path.read_bytes()
        digest = hashlib.sha256(data).hexdigest()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.FILE_BYTES + 1)
            limits.check_size(str(path), len(data))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path}: cannot be read: {getattr(error, 'strerror', 0) or error}"
        ) from None
    return data, digest


def decode(name: str, data: bytes) -> str:
    """Bytes as text, without the zeros or Ctrl-Z with which a logger fills up a block."""
    padded = b"\0" in data
    data = (data.replace(b"\0" * 4, b"") if padded else data).rstrip(b"\x1a")
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    if not found["encoding"]:
        raise InputError(f"{name}: cannot be read: not text, a spreadsheet or Parquet")
    text = data.decode(found["encoding"], errors="replace")
    return text.replace("\0", "") if padded else text
