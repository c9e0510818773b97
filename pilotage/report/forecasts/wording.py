"""A run of forecasts in plain sentences."""

from collections.abc import Iterator

from pilotage.report.fits.wording import failure_cautions, fit_cautions, sampling_methods
from pilotage.report.prose import count, figures
from pilotage.report.results import ForecastTables
from pilotage.report.tracks import wording as track_wording

_FEW = 10


def findings(results: ForecastTables) -> list[str]:
    """What was forecast, and how well."""
    made = results.forecast[["site", "animal", "release"]].drop_duplicates()
    found = [
        f"Journeys forecast: {len(made)}, each by {results.settings.forecast_draws} simulations. "
        f"Animals: {made['animal'].nunique()}."
    ]
    if results.scores.empty:
        found.append(
            "None has a real journey to be scored against. To test the forecasts on journeys "
            "already made, give --from-release."
        )
    for site, rows in results.scores.groupby("site", sort=False):
        found.append(
            f"At {site}, the {count(len(rows), 'journey')} that followed lay within the central "
            f"90% of the forecasts for {rows['cover90'].mean():.0%} of the way, and within the "
            f"central 50% for {rows['cover50'].mean():.0%}."
        )
        if len(both := rows.dropna(subset="last_five_m")):
            ours, rival = (figures(both[name].mean(), 3) for name in ("energy_m", "last_five_m"))
            found.append(
                f"At {site}, the mean energy score (lower is better) was {ours} m, against "
                f"{rival} m for each animal's last five journeys taken as its forecast."
            )
    return found


def cautions(results: ForecastTables) -> list[str]:
    """Anything that should stop a reader from trusting the forecasts."""
    return [
        *failure_cautions(results.failures),
        *fit_cautions(results.diagnostics),
        *track_wording.cautions(results.tracks),
        *_limits(results),
    ]


def _limits(results: ForecastTables) -> Iterator[str]:
    settings, cover = results.settings, results.scores["cover90"]
    if len(track_wording.excluded(results.tracks)):
        yield "A forecast takes for granted that the animal arrives."
    for reason, n in results.skipped["reason"].value_counts().items():
        yield f"Journeys not forecast because {reason}: {n}."
    fitted = results.parameters.drop_duplicates(["site", "release"])
    if thin := int((fitted["flights"] < _FEW).sum()):
        yield (
            f"Releases forecast from under {_FEW} repeated journeys: {thin} of {len(fitted)}. "
            "These lean on the priors, which by default describe homing pigeons."
        )
    changed = (settings.index, settings.points) != ("distance", 100)
    if changed and not settings.forecasts_by_route:
        yield "index and points had no effect: this model lines journeys up by progress."
    if len(cover) >= _FEW and abs(cover.mean() - 0.9) > max(0.05, 2 * cover.sem()):
        kind = "narrow" if cover.mean() < 0.9 else "wide"
        yield f"The forecasts were too {kind}: 90% intervals held {cover.mean():.0%}."


def methods(results: ForecastTables) -> list[str]:
    """Paragraphs for a paper."""
    settings = results.settings
    points = (
        "kept at every fix, indexed"
        if settings.points == "all"
        else f"resampled to {settings.points} points"
    )
    model = (
        "the Gaussian-process model of Mann et al. (2011), fitted to the animal's two previous "
        f"journeys, each {points} by share of {settings.index}"
        if settings.forecasts_by_route
        else f"Pilotage's repertoire model (variant '{settings.forecast_model}'), where a journey "
        "follows one of the animal's earlier journeys, another animal's or none, with a "
        "heavy-tailed departure and Matérn 3/2 detail pinned at both ends. It was fitted anew for "
        "each release, to journeys at the same site with lower release numbers"
    )
    scored = (
        " Forecasts were scored against the journeys that followed by the energy score of the "
        "whole path (Gneiting and Raftery 2007) and the coverage of sideways intervals."
    )
    return [
        track_wording.methods(results.tracks, settings),
        f"Each journey was forecast by {settings.forecast_draws} simulations from {model}. The "
        f"start and goal were taken as known.{scored * bool(len(results.scores))}",
        *([sampling_methods(settings, results.diagnostics)] if len(results.diagnostics) else []),
    ]
