"""pyproject.toml declares what the package imports, and nothing else."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
# ArviZ's extra writes the netCDF files, and users open their fits with it; zoneinfo reads tzdata.
INDIRECT = {"arviz", "tzdata"}


def name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_modules():
    for path in (ROOT / "pilotage").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


def test_the_declared_dependencies_are_the_imported_ones():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {*project["dependencies"], *project["optional-dependencies"]["cluster"]}
    modules = set(imported_modules()) - sys.stdlib_module_names - {"pilotage"}
    providers = packages_distributions()
    imported = {name(providers.get(module, [module])[0]) for module in modules}
    assert imported == set(map(name, declared)) - INDIRECT
