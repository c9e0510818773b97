"""The commands that work on a finished folder of results."""

import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import pilotage
from pilotage.cli.options import settings_options
from pilotage.settings.report import DrawingSettings, ViewSettings

_folder = click.argument("folder", type=Path, metavar="DIR")


@click.command()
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


@click.command()
@_folder
@settings_options(DrawingSettings)
def report(folder: Path, **options: Any) -> None:
    """Draw the report and figures of saved results again, without fitting."""
    click.echo(f"Report: {pilotage.rebuild_report(folder, **options)}")


COMMANDS = {"view": view, "report": report}
