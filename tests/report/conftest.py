import dataclasses
import json
import os
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import pilotage

SCRIPT = "<script>document.title='ran'</script>"
NAMES = {"bird01": SCRIPT, "bird02": "=1+1 $x^$"}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def fixes():
    """Two animals with routes and one without; at a second site, one with a single journey.

    The first journey of the third animal never arrives.
    """
    turning = pilotage.Behaviour(waypoints=((0.3, 0.25), (0.7, -0.2)), interval_s=3)
    straight = pilotage.Behaviour(turns=0, interval_s=3)
    with_routes = pilotage.simulate_tracks(2, 4, turning).fixes
    without = pilotage.simulate_tracks(1, 4, straight, seed=1).fixes.assign(animal="../x")
    without = without[(without["release"] > 1) | (without.groupby("release").cumcount() < 30)]
    alone = pilotage.simulate_tracks(
        1, 1, turning, seed=2, site="</i>moor", bearing=60, prefix="lone"
    )
    return pd.concat([with_routes, without, alone.fixes]).replace({"animal": NAMES})


@pytest.fixture(scope="session")
def underlay(tmp_path_factory):
    """A wood with a clearing, a road and a mast, near the simulated goal."""
    wood = [[-1.37, 51.78], [-1.35, 51.78], [-1.35, 51.79], [-1.37, 51.79], [-1.37, 51.78]]
    clearing = [[-1.365, 51.783], [-1.355, 51.783], [-1.36, 51.787], [-1.365, 51.783]]
    shapes = {
        "wood": {"type": "Polygon", "coordinates": [wood, clearing]},
        "</script>road": {"type": "LineString", "coordinates": [[-2, 51.81], [0, 51.79]]},
        "mast": {"type": "Point", "coordinates": [-1.31, 51.81]},
    }
    features = [
        {"type": "Feature", "properties": {"name": n}, "geometry": g} for n, g in shapes.items()
    ]
    path = tmp_path_factory.mktemp("underlay") / "land.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.fixture(scope="session")
def results(fixes, underlay, tmp_path_factory):
    """A real, small run with its report. Tests must leave its folder as it is."""
    out = tmp_path_factory.mktemp("study") / "out"
    return pilotage.analyse_routes(fixes, out=out, underlay=underlay, jobs=1, progress=False)


@pytest.fixture
def moved(results):
    """The results with every goal at another longitude, or else as planar data."""

    def move(longitude=None):
        sites, degrees = results.tracks.sites, "^(?!.*itude$)"
        if longitude is not None:
            tracks = dataclasses.replace(
                results.tracks, sites=sites.assign(goal_longitude=longitude)
            )
            return dataclasses.replace(results, tracks=tracks)
        tracks = dataclasses.replace(results.tracks, sites=sites.filter(regex=degrees))
        waypoints = results.waypoints.filter(regex=degrees)
        return dataclasses.replace(results, tracks=tracks, waypoints=waypoints)

    return move


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        reason = "Chromium is not on the PATH"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    with sync_playwright() as playwright:
        args = ["--disable-gpu", "--disable-quic", *QUIET]
        yield playwright.chromium.launch(executable_path=program, args=args)


@pytest.fixture
def visit(browser):
    """Opens a page. It must raise no error, and ask for nothing but the addresses allowed."""
    context, errors = browser.new_context(viewport={"width": 1150, "height": 900}), []

    def open_page(address, *allowed):
        def check(route):
            if route.request.url.startswith((address, *allowed)):
                return route.continue_()
            errors.append(f"asked for {route.request.url}")
            return route.abort()

        page = context.new_page()
        page.route("**/*", check)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda said: said.type in ("error", "warning") and errors.append(said))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not errors
