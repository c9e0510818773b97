"""Libraries' private names stay in one file, and other versions of them give the same answers."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import nutpie
import pytest

from pilotage import internals
from pilotage.inference.evidence import integrate
from pilotage.inference.nuts import sample
from pilotage.inference.target import target
from pilotage.models.route import build_route_model, route_data
from pilotage.settings import resolve
from tests.flights import model_flights

SOURCE = Path(internals.__file__).parent
INNER_MODULES = re.compile(
    r"numba\.(core|cpython|np)\b|nutpie\.(?!sample$|compile_pymc_model$)|pymc\.initial_point"
    r"|pytensor\.link|xarray\.(backends|core)"
)
# These have no underscore, but their libraries do not document them.
UNDOCUMENTED = {
    *("compiled_logp_func", "expand_func", "initial_point_func", "reparameterized_names"),
    *("shape_info", "shared_var_keys", "user_data", "get_arrow_trace", "jit_fn", "make_array"),
    *("backends", "dump_to_store", "get_child_store"),
    *("_nrt", "no_cfunc_wrapper", "no_cpython_wrapper"),
}
DOCUMENTED = {"_asdict", "_exit", "_fields", "_make", "_replace"}  # by Python itself


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def defined_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            yield getattr(node, "attr", None) or getattr(node, "id", None)


def private_names(tree, allowed):
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names) | ast.ImportFrom(names=names):
                for alias in names:
                    path = ".".join(filter(None, [getattr(node, "module", None), alias.name]))
                    inner = INNER_MODULES.match(path) or any(map(is_private, path.split(".")))
                    if inner and not path.startswith("pilotage."):
                        yield path
            case ast.Attribute(attr=name) if is_private(name) and name not in allowed:
                yield name
            case ast.Attribute(attr=name) | ast.keyword(arg=name) | ast.Constant(value=name):
                if name in UNDOCUMENTED:
                    yield name


def test_only_one_file_uses_private_names_of_libraries():
    trees = {path: ast.parse(path.read_bytes()) for path in SOURCE.rglob("*.py")}
    allowed = DOCUMENTED.union(*map(defined_names, trees.values()))
    found = {path: set(private_names(tree, allowed)) for path, tree in trees.items()}
    kept_there = found.pop(SOURCE / "internals.py")
    assert {"_make_functions", "_nrt", "nutpie.compile_pymc", "user_data"} <= kept_there
    assert {path: names for path, names in found.items() if names} == {}


def test_that_file_loads_whatever_the_libraries_hold():
    libraries = ["numba", "nutpie", "pymc", "pytensor", "xarray"]
    code = f"import sys; sys.modules |= dict.fromkeys({libraries}); import pilotage.internals"
    assert subprocess.run([sys.executable, "-c", code], cwd=SOURCE.parent).returncode == 0


@pytest.mark.slow
def test_other_versions_take_nutpies_compiler_and_give_the_same_draws(monkeypatch):
    settings = resolve()
    first, second = (route_data(model_flights(n), settings.route_priors) for n in (2, 3))
    usual = target(build_route_model, second)

    compiled, compile_pymc_model = [], nutpie.compile_pymc_model

    def watched(model, **options):
        compiled.append(model)
        return compile_pymc_model(model, **options)

    def build_anew(data):
        return build_route_model(data)

    monkeypatch.setattr(nutpie, "compile_pymc_model", watched)
    monkeypatch.setitem(internals.TESTED, "nutpie", "another")
    target(build_anew, first)
    public = target(build_anew, second)
    assert compiled == [public.model]

    fit = sample(public, "fit", settings)
    assert fit.identical(sample(usual, "fit", settings))
    one, other = (integrate(each, np.random.default_rng(0), settings) for each in (usual, public))
    assert one.log_evidence == other.log_evidence
    assert one.log_evidence == pytest.approx(fit.attrs["log_evidence"], abs=0.3)
    np.testing.assert_equal(public.constrain(one.points[:3]), usual.constrain(one.points[:3]))
