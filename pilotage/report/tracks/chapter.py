"""The report of `pilotage tracks`, and the section on data that other reports share."""

from functools import partial

import pandas as pd

from pilotage.data.tracks import Tracks
from pilotage.report.maps.atlas import Atlas
from pilotage.report.maps.figures import MOST_MAPS, plot_journeys
from pilotage.report.maps.outlines import regions
from pilotage.report.origins import origin_lines
from pilotage.report.page import Block, Chapter, Plot, Table, Widget
from pilotage.report.tracks import wording
from pilotage.settings import Settings


def track_chapter(tracks: Tracks, settings: Settings, underlay: pd.DataFrame) -> Chapter:
    """What was understood of the input."""
    return Chapter(
        "Journeys",
        origin_lines(tracks),
        wording.findings(tracks),
        wording.cautions(tracks),
        {"Map": [Widget("map")], "Data": data_section(tracks, underlay)},
        [wording.methods(tracks, settings)],
        Atlas(tracks, underlay).data(),
    )


def data_section(tracks: Tracks, underlay: pd.DataFrame) -> list[Block]:
    """Every exclusion and doubt, and a thumbnail of each journey."""
    gone, doubts = wording.excluded(tracks), wording.doubts(tracks)
    gone = gone.assign(source=wording.short_names(tracks, gone["source"]))
    gone = gone[["site", "animal", "release", "source", "reason"]]
    doubts = doubts.assign(file=wording.short_names(tracks, doubts["file"]))
    sites = tracks.sites if tracks.planar else tracks.sites.filter(regex="^(?!.*_[xy]$)")
    degrees = {name: sites[name].map("{:.5f}".format) for name in sites.filter(regex="itude$")}
    caption = f"Every usable journey after trimming, coloured by release.{far_sites(tracks)}"
    return [
        wording.trimming(tracks) + " No journey was excluded." * gone.empty,
        Table("Excluded journeys", gone, "journeys.csv", shown=True, most=None),
        Table("Other doubts about the files", doubts, "problems.csv", shown=True),
        Table("Sites", sites.assign(**degrees), "sites.csv"),
        Widget("thumbnails"),
        [Plot("journeys", partial(plot_journeys, tracks, underlay=underlay), caption)],
    ]


def far_sites(tracks: Tracks) -> str:
    """What a caption must add if the sites need more maps than a figure holds."""
    many = len(regions(tracks)) > MOST_MAPS
    return f" Only the {MOST_MAPS} regions with most journeys are shown." * many
