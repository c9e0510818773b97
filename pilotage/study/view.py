"""A folder of results, served on loopback so that its maps can load background tiles."""

import html
import io
import json
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pilotage.errors import InputError
from pilotage.settings import Config, resolve
from pilotage.settings.report import ViewSettings
from pilotage.study.folder import settled

_NO_TILES, _NO_NETWORK = b'<meta name="tiles" content="">', b"img-src data:"


def report_server(
    folder: str | Path, *, config: Config = None, **options: Any
) -> ThreadingHTTPServer:
    """A server for a folder's report, bound to 127.0.0.1. Call ``serve_forever`` on it.

    The tiles' address goes into the page as it is served, and never into the file.

    Parameters
    ----------
    folder : the ``out`` of a finished run.
    config : a TOML file of settings, or a `Settings`.
    **options : ``tiles``, ``tiles_credit`` and ``port``.

    Returns
    -------
    http.server.ThreadingHTTPServer
        The server, whose ``server_port`` says where it listens.
    """
    settings, root = resolve(config, **options), settled(folder).resolve()
    root = root.parent if root.name == "report.html" else root
    if not (root / "report.html").is_file():
        raise InputError(f"{folder} holds no report.html: run an analysis, or pilotage report")
    try:
        return ThreadingHTTPServer(("127.0.0.1", settings.port), partial(_Handler, root, settings))
    except OSError as error:
        raise InputError(f"cannot use port {settings.port}: {error.strerror}") from None


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, root: Path, settings: ViewSettings, *connection: Any) -> None:
        self._root, self._settings = root, settings
        super().__init__(*connection, directory=root)

    def send_head(self) -> Any:
        # A page elsewhere could point a name of its own at this address, and so read the tracks.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        try:
            path = Path(self.translate_path(self.path)).resolve()
            path = (path / "report.html").resolve() if path == self._root else path
            hidden = any(part.startswith(".") for part in path.relative_to(self._root).parts)
            if hidden or not path.is_file():
                raise FileNotFoundError(path)
        except (ValueError, OSError):
            return self.send_error(HTTPStatus.NOT_FOUND)
        if path.name != "report.html":
            return super().send_head()
        page = _with_tiles(path.read_bytes(), self._settings)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        return io.BytesIO(page)

    def log_message(self, *_: Any) -> None:
        """Say nothing of each request."""


def _with_tiles(page: bytes, settings: ViewSettings) -> bytes:
    if not settings.tiles:
        return page
    address = urlsplit(settings.tiles)
    host = address.hostname or ""
    usual = "© OpenStreetMap contributors" if host.endswith("openstreetmap.org") else f"© {host}"
    tiles = json.dumps({"address": settings.tiles, "credit": settings.tiles_credit or usual})
    filled = _NO_TILES.replace(b'""', f'"{html.escape(tiles)}"'.encode())
    allowed = _NO_NETWORK + f" {address.scheme}:".encode()
    return page.replace(_NO_NETWORK, allowed, 1).replace(_NO_TILES, filled, 1)
