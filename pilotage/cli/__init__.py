"""The ``pilotage`` command. Each subcommand imports what it needs only once it runs."""

import atexit
import gc
import io
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import pilotage
from pilotage.cli.options import settings_options
from pilotage.errors import InputError, Question
from pilotage.settings.base import as_path
from pilotage.settings.controls import ControlSettings
from pilotage.settings.cues import CueSettings
from pilotage.settings.forecast import ForecastSettings
from pilotage.settings.report import DrawingSettings, ReportSettings, ViewSettings
from pilotage.settings.routes import RouteSettings
from pilotage.settings.run import RunSettings
from pilotage.settings.sampling import SamplingSettings
from pilotage.settings.tracks import TrackSettings
from pilotage.settings.waypoints import WaypointSettings

_COMMON = (ReportSettings, SamplingSettings, RunSettings)
_EFFORT = ("chains", "tune", "draws", "reruns", "evidence_tolerance", "evidence_climbs")
_inputs = click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
_folder = click.argument("folder", type=Path, metavar="DIR")
_out = click.option(
    "--out", required=True, type=Path, metavar="DIR", help="Folder for the results."
)


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Turns errors into messages: status 2 for bad input, and 1 for anything else."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Question as question:
            raise _BadInput(question.for_command()) from None
        except InputError as error:
            raise _BadInput(str(error)) from None
        except (OSError, KeyboardInterrupt) as error:
            cause = str(error) or "interrupted"
            raise click.ClickException(f"{cause}. The same command resumes the run.") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pilotage")
def main() -> None:
    """Bayesian models of how animals find their way: routes, waypoints and cues."""
    # Searching the libraries' objects for cycles, at import and again at exit, takes a second.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected, it may have no code for a name
        sys.stdout.reconfigure(errors="backslashreplace")


@main.command()
@click.option("--out", default="pilotage-demo", type=Path, metavar="DIR", show_default=True)
@settings_options(SamplingSettings, RunSettings)
def demo(out: Path, **options: Any) -> None:
    """Run both analyses on built-in examples, and write a report."""
    from pilotage.study import demo

    routes, cues = demo.demo(out, **options)
    _open_with(routes.tracks)
    _open_with(cues.about["origins"])
    _tell(out, demo.NOTE, routes, cues)


@main.command()
@_inputs
@_out
@settings_options(TrackSettings, RouteSettings, *_COMMON, without=("case_study", *_EFFORT))
def tracks(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Read, clean and trim journeys, without fitting.

    INPUT is files or folders, which are searched recursively.
    """
    from pilotage.report.tracks.wording import summary

    _tell(out, summary(pilotage.check_tracks(_read(inputs, options), out=out, **options)))


@main.command()
@_inputs
@_out
@settings_options(TrackSettings, RouteSettings, WaypointSettings, ControlSettings, *_COMMON)
def routes(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Find habitual routes, learning curves and waypoints.

    INPUT is files or folders, which are searched recursively.
    """
    _tell(out, pilotage.analyse_routes(_read(inputs, options), out=out, **options))


@main.command()
@_inputs
@_out
@settings_options(ForecastSettings, TrackSettings, RouteSettings, *_COMMON, without=["case_study"])
def forecast(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Simulate each animal's next journey.

    INPUT is files or folders, which are searched recursively.
    """
    _tell(out, pilotage.forecast_routes(_read(inputs, options), out=out, **options))


@main.command()
@click.argument("choices", type=Path)
@click.option("--layouts", required=True, type=Path, metavar="FILE", help="The test layouts.")
@_out
@settings_options(CueSettings, *_COMMON, without=DrawingSettings.model_fields)
def cues(choices: Path, layouts: Path, out: Path, **options: Any) -> None:
    """Fit and compare models of cue combination.

    CHOICES is a table with a row a trial, or rows of counts.
    """
    results = pilotage.analyse_cues(choices, layouts, out=out, **options)
    _open_with(results.about["origins"])
    _tell(out, results)


@main.command()
@_folder
@click.option("--open/--no-open", "browse", default=True, help="Open the report in a browser.")
@settings_options(ViewSettings)
def view(folder: Path, browse: bool, **options: Any) -> None:
    """Serve a report to this computer alone, with background tiles under its maps.

    The tiles' server learns which area you look at, but gets none of your data.
    """
    with pilotage.report_server(folder, **options) as server, suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{server.server_port}/"
        click.echo(f"Serving {folder} at {address} until Ctrl-C")
        if browse:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()


@main.command()
@_folder
@settings_options(DrawingSettings)
def report(folder: Path, **options: Any) -> None:
    """Draw the report and figures of saved results again, without fitting."""
    click.echo(f"Report: {pilotage.rebuild_report(folder, **options)}")


def _read(inputs: tuple[Path, ...], options: dict[str, Any]) -> "pilotage.Tracks":
    """Read the tracks, and say how before anything is fitted."""
    tracks = pilotage.read_tracks(list(inputs), **options)
    _open_with(tracks)
    return tracks


def _open_with(origins: Any) -> None:
    from pilotage.report.origins import origin_lines

    click.echo("\n  ".join(["What was read", *origin_lines(origins)]) + "\n")


def _tell(out: Path, *results: Any) -> None:
    """Print the findings, and end with status 1 if any work failed."""
    report = as_path(out, "out") / "report.html"
    click.echo("\n\n".join([*map(str, results), f"Results: {report if report.exists() else out}"]))
    for own in results:
        if len(getattr(own, "failures", ())):
            raise click.ClickException(f"some work failed: see {own.folder / 'failures.csv'}")
