import dataclasses
import inspect
import re
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.figure import Figure
from PIL import Image

import pilotage
from pilotage.report import prose
from pilotage.report.fits.figures import worst_first
from pilotage.report.maps import outlines
from pilotage.report.maps.underlay import visible
from pilotage.report.results import case_study
from pilotage.report.saving import save
from pilotage.report.style import literal


def test_the_papers_figures_are_saved_at_journal_size(results):
    folder = results.folder / "figures"
    assert [path.stem[6] for path in sorted(folder.glob("figure*.pdf"))] == list("12345")
    for path in folder.glob("*.png"):
        assert 40 < Image.open(path).width / 300 * 25.4 <= 175.1
        assert b"/Type3" not in path.with_suffix(".pdf").read_bytes()


def test_curves_begin_at_the_first_release_that_has_their_measure(results):
    measures = ["route_gain_bits", "nearest_neighbour_m", "efficiency"]
    gain, distance, efficiency = pilotage.plot.learning(results, measure=measures).axes
    assert [ax.lines[-1].get_xdata()[0] for ax in (gain, distance, efficiency)] == [3, 2, 1]
    medians = results.summary["nearest_neighbour_m_median"]
    np.testing.assert_allclose(distance.lines[-1].get_ydata()[-1], medians.iloc[-1], rtol=0.02)
    bare = pilotage.plot.learning(dataclasses.replace(results, controls={}), measure="efficiency")
    assert bare.axes[0].lines[-1].get_xdata()[0] == 3


def test_a_figure_draws_its_table_on_the_callers_axes(results):
    figure, style = Figure(), dict(mpl.rcParams)
    learning, counts, trace = figure.subplots(1, 3)
    assert pilotage.plot.learning(results, learning, measure="route_gain_bits") is figure
    medians = results.learning.groupby("release")["route_gain_bits"].median()
    np.testing.assert_allclose(learning.lines[-1].get_xydata(), medians.reset_index())
    assert "bits" in learning.get_ylabel()

    pilotage.plot.waypoint_counts(results, counts)
    bars = [(round(bar.get_center()[0]), bar.get_height()) for bar in counts.patches]
    assert (
        dict(bars)
        == results.routes.dropna(subset="route_bits")["n_waypoints"].value_counts().to_dict()
    )

    pilotage.plot.waypoint_evidence(results, trace, animal="../x")
    own = results.trace[results.trace["animal"] == "../x"]
    np.testing.assert_allclose(trace.lines[1].get_ydata(), own["log_bf"])
    assert dict(mpl.rcParams) == style


def test_an_animal_without_a_route_is_drawn_without_one(results):
    figure = pilotage.plot.route(results, animal="../x")
    assert [text.get_text() for text in figure.axes[0].get_legend().texts] == [
        "Journeys",
        "Start",
        "Goal",
    ]
    for animal in ("nobody", "lone01"):
        with pytest.raises(pilotage.InputError, match=animal):
            pilotage.plot.route(results, animal=animal)


def test_a_site_alone_chooses_its_strongest_route_and_never_another_sites(results):
    routes = pd.DataFrame({"site": list("abb"), "animal": list("xyz"), "route_bits": [9, 3, 7]})
    assert case_study(dataclasses.replace(results, routes=routes), site="b") == ("b", "z")
    with pytest.raises(pilotage.InputError, match="any animal at </i>moor"):
        pilotage.plot.route(results, site="</i>moor")


def test_a_name_in_place_of_axes_is_explained(results):
    with pytest.raises(pilotage.InputError, match="animal="):
        pilotage.plot.route(results, "../x")


def test_one_fit_is_drawn_without_a_name(results):
    fit = next(iter(results.fits("../x").values()))
    draws = (pilotage.plot.chains, pilotage.plot.route_priors, pilotage.plot.route_checks)
    assert [len(draw(fit).axes) for draw in draws] == [2, 5, 3]


def test_long_labels_keep_the_ends_that_tell_them_apart():
    there, back = (literal(f"walks-there-and-back at site{n}", 22) for n in (1, 2))
    assert there != back and len(there) == 22 and there.startswith("walks")


def test_near_sites_share_a_plane_and_far_ones_get_a_map_each(results):
    tracks = results.tracks
    (near,) = outlines.regions(tracks)
    start = outlines.move(tracks, outlines.ends(tracks)[near[1]][0], near[1], near[0])
    site = tracks.sites.set_index("site").loc[near[1]]
    expected = tracks.to_plane(near[0], site["start_longitude"], site["start_latitude"])
    np.testing.assert_allclose(start, expected, atol=0.01)

    far = dataclasses.replace(tracks, sites=tracks.sites.assign(goal_longitude=[0, 140]))
    figure = pilotage.plot.waypoints(dataclasses.replace(results, tracks=far))
    assert len(figure.axes) == 2
    assert all(np.ptp(ax.get_xlim()) < 20_000 for ax in figure.axes)


@pytest.mark.parametrize("longitude", [-1.32, 179.999])
def test_an_underlay_of_the_whole_world_is_clipped_to_the_map(moved, longitude):
    tracks, box = moved(longitude).tracks, np.array([[-1000, -1000], [1000, 1000]])
    land = {
        "world": shapely.box(-180, -80, 180, 80),
        "far": shapely.LineString([(80, 51.78), (100, 51.78)]),
    }
    underlay = pd.DataFrame({"name": list(land), "wkb": shapely.to_wkb(list(land.values()))})
    found = visible(underlay, tracks, "heath", box, 1000)
    assert {name for name, _, _ in found} == {"world"}
    area = sum(shapely.Polygon(outlines[0]).area for _, _, outlines in found)
    assert area == pytest.approx(2200**2, rel=0.01)


def test_a_figure_saves_to_the_same_bytes_each_time(results):
    first, second = save([lambda: pilotage.plot.route_evidence(results)] * 2)
    assert first == second


def test_every_figure_is_documented_and_takes_axes_second():
    reference = (Path(__file__).parents[2] / "docs/reports.md").read_text("utf-8")
    for name in pilotage.plot.__all__:
        draw = getattr(pilotage.plot, name)
        parameters = list(inspect.signature(draw).parameters)
        assert parameters[1] == "axes" and f"`{name}`" in reference
        described = draw.__doc__.partition("Parameters")[2]
        assert all(re.search(rf"\b{p}( :|,)", described) for p in parameters), name


def test_fits_are_listed_worst_first():
    rows = [
        ("fine", 1.001, 2000, 0, True),
        ("few draws", 1.001, 410, 0, True),
        ("stuck", np.nan, np.nan, 0, False),
        ("unmixed", 1.2, 900, 0, False),
        ("divergent", 1.001, 2000, 3, False),
    ]
    table = pd.DataFrame(rows, columns=["fit", "r_hat", "ess_bulk", "divergences", "converged"])
    assert list(worst_first(table)["fit"]) == ["divergent", "stuck", "unmixed", "few draws", "fine"]


def test_numbers_read_as_people_write_them():
    lengths = [prose.metres(m) for m in (0.034, 0.999, 381.6, 999, 10_400)]
    assert lengths == ["3.4 cm", "1 m", "380 m", "1 km", "10 km"]
    assert prose.number(-0.04, 1) == "0.0"
    assert prose.listing("abcdefgh", 2) == "a, b and 6 more"
