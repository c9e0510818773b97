"""The report of `pilotage forecast`."""

from functools import partial
from typing import Any

import pandas as pd
import shapely

from pilotage.errors import InputError
from pilotage.report.fits.section import failure_table, fit_section
from pilotage.report.forecasts import wording
from pilotage.report.forecasts.figures import (
    DRAWS,
    MOST_PANELS,
    plot_forecast_scores,
    plot_forecasts,
    simulated,
)
from pilotage.report.maps.atlas import Atlas
from pilotage.report.origins import origin_lines
from pilotage.report.page import Block, Chapter, Plot, Table, Widget
from pilotage.report.results import ForecastTables, LoadFits, label
from pilotage.report.tracks.chapter import data_section

_MOST_PATHS, _FEWEST_DRAWS = 4000, 5


def forecast_chapter(
    results: ForecastTables, load_fits: LoadFits, underlay: pd.DataFrame
) -> Chapter:
    """The simulated journeys, their scores, the data and the diagnostics."""

    def find(row: dict[str, Any]) -> Any:
        try:
            return load_fits(row["release"], row["site"]).get(row["fit"])
        except InputError:
            return None

    sections: dict[str, list[Block]] = {
        "Map": [
            "The map shows a few simulations of each animal's latest forecast among the chosen "
            "releases. In a large study, only the last few forecasts are mapped.",
            Widget("map"),
        ],
        "Forecasts": _forecasts(results),
        "Data": data_section(results.tracks, underlay),
        "Diagnostics": [
            failure_table(results.failures),
            *fit_section("forecast_chains", results.diagnostics, find),
            Table("Parameters, with 90% intervals", results.parameters, "forecast_parameters.csv"),
        ],
    }
    return Chapter(
        "Forecasts",
        origin_lines(results.tracks),
        wording.findings(results),
        wording.cautions(results),
        sections,
        wording.methods(results),
        _map_data(results, underlay),
    )


def _forecasts(results: ForecastTables) -> list[Block]:
    paths = (
        f"The latest forecast of up to {MOST_PANELS} animals, as up to {DRAWS} simulated journeys "
        "from start (triangle) to goal (square)."
    )
    scores = (
        "How well the forecasts did, as means over animals. (a) The energy score of the whole "
        "path, where lower is better, beside that of taking the animal's last five journeys as the "
        "forecast. (b) How much of the real path lay within each interval; honest intervals sit on "
        "the dashed lines."
    )
    return [
        [Plot("forecasts", partial(plot_forecasts, results), paths)] * bool(len(results.forecast)),
        [Plot("forecast_scores", partial(plot_forecast_scores, results), scores)]
        * bool(len(results.scores)),
        Table("Each forecast's scores", results.scores, "forecast_scores.csv"),
        Table("Journeys that were not forecast", results.skipped, "forecast_skipped.csv", True),
    ]


def _map_data(results: ForecastTables, underlay: pd.DataFrame) -> dict[str, Any]:
    tracks, table = results.tracks, results.forecast
    atlas, beelines = Atlas(tracks, underlay), tracks.sites.set_index("site")["beeline_m"]
    animals = max(len(table[table["draw"] == table["draw"].min()].groupby(["site", "animal"])), 1)
    draws = min(DRAWS, max(_MOST_PATHS // animals, _FEWEST_DRAWS))
    for key, own in simulated(results, draws, max(_MOST_PATHS // (animals * draws), 1)).items():
        site, forecasts = key[0], []
        for release, xy in own.items():
            lines = shapely.simplify(
                shapely.linestrings(xy), beelines[site] / 500, preserve_topology=False
            )
            paths = [atlas.path(site, shapely.get_coordinates(line)) for line in lines]
            forecasts.append({"release": release, "draws": paths})
        new = {"site": site, "name": label(tracks, key), "journeys": []}
        atlas.animals.setdefault(key, new)["forecasts"] = forecasts
    return atlas.data()
