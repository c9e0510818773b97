"""Fits and the results made from them, in one netCDF file.

The first fit lies at the root, so ArviZ opens the file as it is. Writing a netCDF group costs as
much as a fit does, so further fits and results of the same shape are stacked under ``stacks/``,
and `load_fits` takes them apart again by the JSON in the attribute ``pilotage_index``.
"""

import io
import json
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from pilotage.errors import InputError
from pilotage.internals import NetCDF
from pilotage.settings.base import as_path

FORMAT = 1
_ROW = "stacked"


type Contents = tuple[dict[str, xr.DataTree], dict[str, xr.Dataset]]


def to_bytes(
    fits: Mapping[str, xr.DataTree], results: Mapping[str, xr.Dataset] | None = None
) -> bytes:
    """The contents of a file that holds these fits and results."""
    items = [
        *((name, "fit", fit.attrs, _groups(fit)) for name, fit in fits.items()),
        *((name, "result", {}, {"result": result}) for name, result in (results or {}).items()),
    ]
    stacks: dict[str, list[dict[str, xr.Dataset]]] = {"root": []}
    index = []
    for i, (name, kind, attrs, groups) in enumerate(items):
        layout = repr([(k, _layout(v)) for k, v in groups.items()]) if i or not fits else "root"
        stack = stacks.setdefault(layout, [])
        place = {"stack": list(stacks).index(layout), "row": len(stack)}
        index.append({"name": name, "kind": kind, "attrs": attrs, **place})
        stack.append(groups)
    nodes = {
        f"stacks/{number}/{group}" if number else group: (
            _stack([groups[group] for groups in stack]) if number else stack[0][group]
        )
        for number, stack in enumerate(stacks.values())
        for group in (stack[0] if stack else ())
    }
    listing = json.dumps(index, default=lambda number: number.item())
    attrs = {"pilotage_format": FORMAT, "pilotage_index": listing}
    nodes["/"] = xr.Dataset(attrs=(items[0][2] if items else {}) | attrs)
    buffer = io.BytesIO()
    with closing(NetCDF(buffer, "w")) as file:
        for path, dataset in nodes.items():
            file.write(path, dataset)
    return buffer.getvalue()


def read(source: str | Path | bytes, *, draws: bool = True) -> Contents:
    """The fits and results in a file or in its contents; without ``draws``, fits are only attrs."""
    label = "the stored fits" if isinstance(source, bytes) else source
    opened = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        with closing(NetCDF(opened)) as file:
            version = file.attrs().get("pilotage_format")
            if version is None:
                raise InputError(f"{label} was not written by Pilotage")
            if version > FORMAT:
                raise InputError(f"{label} has format {version}: upgrade Pilotage to read it")
            return _unpack(file, draws)
    except InputError:
        raise
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"cannot read {label}: {error}") from None


def _unpack(file: NetCDF, draws: bool) -> Contents:
    @cache
    def stack(number: int) -> dict[str, xr.Dataset]:
        parent = f"stacks/{number}" if number else ""
        names = [name for name in file.groups(parent) if name != "stacks"]
        return {name: file.read(f"{parent}/{name}") for name in names}

    fits, results = {}, {}
    for item in json.loads(file.attrs()["pilotage_index"]):
        groups = stack(item["stack"]) if draws or item["kind"] == "result" else {}
        row = {_ROW: item["row"]}
        groups = {name: part.isel(row, missing_dims="ignore") for name, part in groups.items()}
        if item["kind"] == "result":
            results[item["name"]] = groups["result"]
        else:
            root = xr.Dataset(attrs=item["attrs"])
            fits[item["name"]] = xr.DataTree.from_dict({"/": root, **groups})
    return fits, results


def _groups(tree: Any) -> dict[str, xr.Dataset]:
    return {name: node.to_dataset() for name, node in tree.children.items() if name != "stacks"}


def load_fits(path: str | Path) -> dict[str, xr.DataTree]:
    """Every fit in one netCDF file that a run saved.

    Parameters
    ----------
    path : a file under the results' ``fits/``.

    Returns
    -------
    dict of str to xarray.DataTree
        ArviZ trees by their names in diagnostics.csv.
    """
    return read(as_path(path, "path"))[0]


def _layout(dataset: xr.Dataset) -> list[Any]:
    variables = [
        (name, v.dims, v.shape, v.dtype.kind, v.attrs) for name, v in dataset.variables.items()
    ]
    return [variables, [c.values.tolist() for c in dataset.coords.values()], dataset.attrs]


def _stack(parts: list[xr.Dataset]) -> xr.Dataset:
    stacked = {
        name: (
            (_ROW, *variable.dims),
            np.stack([part.variables[name].values for part in parts]),
            variable.attrs,
        )
        for name, variable in parts[0].data_vars.items()
    }
    return xr.Dataset(stacked, parts[0].coords, parts[0].attrs)
