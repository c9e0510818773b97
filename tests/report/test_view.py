"""`pilotage view`, against a tile server of our own on loopback."""

import functools
import http.client
import io
import math
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

import pilotage


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def tiles():
    """The address of green tiles, and the (z, x, y) of those that were asked for."""
    asked, tile = [], io.BytesIO()
    Image.new("RGB", (256, 256), (0, 200, 0)).save(tile, "png")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(tuple(map(int, self.path.split(".")[0].strip("/").split("/"))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(tile.getvalue())

    with running(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as address:
        yield address, asked


def test_the_map_loads_the_tiles_of_its_place(visit, results, tiles):
    address, asked = tiles
    options = {"tiles": address + "{z}/{x}/{y}.png?key=a&b", "tiles_credit": 'Our "own" <tiles>'}
    with running(pilotage.report_server(results.folder, **options)) as report:
        page = visit(report, address)
        expect(page.locator(".credit")).to_have_text('Our "own" <tiles>')
        page.wait_for_load_state("networkidle")
        corner = Image.open(io.BytesIO(page.locator(".map").screenshot())).getpixel((100, 5))
        assert corner[1] > corner[0] + 100
        page.uncheck("[name=Tiles]")
        expect(page.locator(".credit")).to_be_empty()
    z, latitude = asked[0][0], math.radians(51.78)
    x, y = (
        (180 - 1.32) / 360,
        (1 - math.log(math.tan(latitude) + 1 / math.cos(latitude)) / math.pi) / 2,
    )
    assert (z, int(x * 2**z), int(y * 2**z)) in asked
    assert 11 <= z <= 14 and len(asked) < 50
    assert address not in (results.folder / "report.html").read_text("utf-8")


def test_only_the_folders_own_files_are_served(results, tmp_path):
    folder = tmp_path / "out"
    (folder / ".pilotage").mkdir(parents=True)
    for name in ("report.html", "routes.csv"):
        shutil.copy(results.folder / name, folder)
    for private in (tmp_path / "notes.txt", folder / ".pilotage/written"):
        private.write_text("private")
    (folder / "link.txt").symlink_to(tmp_path / "notes.txt")
    server = pilotage.report_server(folder, tiles="none")

    def get(path, **headers):
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status, response.read()

    with running(server):
        assert server.server_address[0] == "127.0.0.1"
        assert get("/") == (200, (folder / "report.html").read_bytes())
        assert get("/routes.csv") == (200, (folder / "routes.csv").read_bytes())
        for path in (
            "/../notes.txt",
            "/%2e%2e/notes.txt",
            "/link.txt",
            "/.pilotage/written",
            "/%00",
        ):
            assert get(path)[0] == 404
        assert get("/", Host="elsewhere.example")[0] == 403
        with pytest.raises(pilotage.InputError, match="port"):
            pilotage.report_server(folder, tiles="none", port=server.server_port)


def test_the_command_serves_until_it_is_interrupted(results):
    command = [
        sys.executable,
        "-m",
        "pilotage",
        "view",
        results.folder,
        "--no-open",
        "--tiles=none",
    ]
    # Tests that run in the background would hand down a deafness to Ctrl-C.
    hear = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=hear) as process:
        try:
            port = int(re.search(r"127.0.0.1:(\d+)", process.stdout.readline())[1])
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("HEAD", "/")
            assert connection.getresponse().status == 200
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_a_tile_address_is_checked_and_never_saved(results):
    with pytest.raises(pilotage.InputError, match=r"\{z\}"):
        pilotage.report_server(results.folder, tiles="http://127.0.0.1/map.png")
    assert "tiles" not in (results.folder / "run.json").read_text("utf-8")
