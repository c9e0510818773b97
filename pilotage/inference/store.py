"""Fits and the results made from them, in one netCDF file.

The first fit lies at the root, so ArviZ opens the file as it is. Writing a netCDF group costs as
much as a fit does, so further fits of the same shape are stacked along a ``fit`` dimension under
``stacks/``, and `load_fits` takes them apart again. Other results lie under ``results/``.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from pilotage.errors import InputError

FORMAT = 1


def pack(
    fits: Mapping[str, xr.DataTree], results: Mapping[str, xr.Dataset] | None = None
) -> xr.DataTree:
    """The tree that is written to a file."""
    stacks = defaultdict(list)
    for i, (name, fit) in enumerate(fits.items()):
        layout = [(node.path, _layout(node.dataset)) for node in fit.descendants]
        stacks[repr(layout) if i else ""].append(name)
    nodes: dict[str, xr.Dataset] = {f"results/{k}": v for k, v in (results or {}).items()}
    index: dict[str, Any] = dict.fromkeys(fits)
    for number, names in enumerate(stacks.values()):
        for node in fits[names[0]].descendants:
            parts = [fits[name][node.path].to_dataset() for name in names]  # type: ignore[union-attr]
            nodes[f"stacks/{number}{node.path}" if number else node.path] = (
                _stack(parts) if number else parts[0]
            )
        for row, name in enumerate(names):
            index[name] = {"stack": number, "row": row, "attrs": fits[name].attrs}
    first = next(iter(fits.values())).attrs if fits else {}
    fit_index = json.dumps(index, default=lambda number: number.item())
    nodes["/"] = xr.Dataset(attrs=first | {"pilotage_format": FORMAT, "pilotage_fits": fit_index})
    return xr.DataTree.from_dict(nodes)


def unpack(tree: xr.DataTree) -> tuple[dict[str, xr.DataTree], dict[str, xr.Dataset]]:
    """The fits and results that `pack` was given."""
    fits = {}
    for name, entry in json.loads(tree.attrs["pilotage_fits"]).items():
        if entry["stack"]:
            stack = tree[f"stacks/{entry['stack']}"].children
            groups = {k: node.to_dataset().isel(fit=entry["row"]) for k, node in stack.items()}
        else:
            own = {k: node for k, node in tree.children.items() if k not in ("stacks", "results")}
            groups = {k: node.to_dataset() for k, node in own.items()}
        fits[name] = xr.DataTree.from_dict({"/": xr.Dataset(attrs=entry["attrs"]), **groups})
    results = tree["results"].children if "results" in tree.children else {}
    return fits, {name: node.to_dataset() for name, node in results.items()}


def to_bytes(
    fits: Mapping[str, xr.DataTree], results: Mapping[str, xr.Dataset] | None = None
) -> bytes:
    """The contents of the file."""
    return bytes(pack(fits, results).to_netcdf(engine="h5netcdf"))


def read(source: str | Path | bytes) -> tuple[dict[str, xr.DataTree], dict[str, xr.Dataset]]:
    """The fits and results in a file or in its contents."""
    label = "the stored fits" if isinstance(source, bytes) else source
    try:
        with xr.open_datatree(source, engine="h5netcdf") as tree:
            version = tree.attrs.get("pilotage_format")
            if version is None:
                raise InputError(f"{label} was not written by Pilotage")
            if version > FORMAT:
                raise InputError(f"{label} has format {version}: upgrade Pilotage to read it")
            return unpack(tree.load())
    except OSError as error:
        raise InputError(f"cannot read {label}: {error}") from None


def load_fits(path: str | Path) -> dict[str, xr.DataTree]:
    """Every fit in a file such as ``fits/*.nc``, as ArviZ trees under their names in diagnostics.csv."""
    return read(path)[0]


def _layout(dataset: xr.Dataset) -> list[Any]:
    variables = [(name, v.dims, v.shape) for name, v in dataset.variables.items()]
    return [variables, [c.values.tolist() for c in dataset.coords.values()], dataset.attrs]


def _stack(parts: list[xr.Dataset]) -> xr.Dataset:
    stacked = {
        name: (("fit", *variable.dims), np.stack([part.variables[name].values for part in parts]))
        for name, variable in parts[0].data_vars.items()
    }
    return xr.Dataset(stacked, parts[0].coords, parts[0].attrs)
