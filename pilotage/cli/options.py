"""Command-line options, made from the settings so that each is declared once."""

import inspect
import typing
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

import click

from pilotage.settings.base import Section


def settings_options(
    *sections: type[Section], without: Container[str] = ()
) -> Callable[[Any], Any]:
    """Add ``--config`` and an option for each plain field. Values go to the settings as text."""

    def decorate(command: Any) -> Any:
        for section in reversed(sections):
            for name, field in reversed(section.model_fields.items()):
                nested = inspect.isclass(field.annotation) and issubclass(field.annotation, Section)
                if not nested and name not in without:
                    command = _option(name, field)(command)
        text = "A TOML file of settings, priors included. Options override it."
        return click.option("--config", type=Path, metavar="FILE.toml", help=text)(command)

    return decorate


def _option(name: str, field: Any) -> Callable[[Any], Any]:
    flag, text = "--" + name.replace("_", "-"), " ".join((field.description or "").split())
    if field.annotation is bool:
        return click.option(f"{flag}/--no-{flag[2:]}", default=None, help=text)
    if field.default not in (None, ()) and not field.default_factory:
        text += f"  [default: {field.default}]"
    repeated = typing.get_origin(field.annotation) is tuple and ... in typing.get_args(
        field.annotation
    )
    return click.option(
        flag,
        metavar=_METAVARS.get(name) or _metavar(field.annotation),
        multiple=repeated,
        callback=lambda _, __, value: None if value == () else value,
        help=text,
    )


_METAVARS = {
    "start": "LAT,LON",
    "goal": "LAT,LON",
    "where": "COLUMN=VALUE",
    "columns": "ROLE=COLUMN,...",
    "length_unit": "UNIT|METRES",
    "by": "COLUMN",
    "scheduler": "ADDRESS",
}


def _metavar(kind: Any) -> str:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Literal:
        return "|".join(map(str, arguments))
    if origin is typing.Annotated:
        return _metavar(arguments[0])
    if origin in (typing.Union, type(int | None)):
        return "|".join(dict.fromkeys(_metavar(a) for a in arguments if a is not type(None)))
    return {int: "N", float: "NUMBER", Path: "FILE"}.get(kind, "TEXT")
