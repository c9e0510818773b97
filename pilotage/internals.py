"""Every use of a library's private or undocumented names. Read it when upgrading one.

Each library is imported where it is used, so this file loads whatever versions are installed.
"""

import dataclasses
import hashlib
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any, Self

import numpy as np

TESTED = {"nutpie": "0.16.11", "pytensor": "3.4.1"}
"""The versions with which `_compile_cached` is known to do what nutpie's own compiler does."""

_LOGP = """
def entry(size, point, gradient, value, data):
    if size != {size}:
        return -1
    table = carray(data, {words}, np.intp)
    try:
        density, slopes = inner(carray(point, {size}), {shared})
    except Exception:
        return 1
    value[0] = density.item()
    status = 0 if np.isfinite(value[0]) else 4
    for i in range({size}):
        gradient[i] = slopes[i]
        if not np.isfinite(slopes[i]):
            status = 3
    return status
"""
_EXPAND = """
def entry(size, expanded, point, out, data):
    if size != {size} or expanded != {expanded}:
        return -1
    table = carray(data, {words}, np.intp)
    try:
        (values,) = inner(carray(point, {size}), {shared})
    except Exception:
        return -2
    if len(values) != {expanded}:
        return -2
    for i in range({expanded}):
        out[i] = values[i]
    return 0
"""


@dataclasses.dataclass(frozen=True)
class Compiled:
    """What Pilotage needs of nutpie's compiled ``model``, beyond handing it to the sampler."""

    model: Any

    def with_data(self, data: Mapping[str, np.ndarray]) -> Self:
        """The same machine code on other `pymc.Data`, of which it may use only some."""
        used = {variable.name for variable in self.model.shared_var_keys}
        return type(self)(self.model.with_data(**{k: data[k] for k in data.keys() & used}))

    def starting_at(self, start: Callable[[int], np.ndarray]) -> Any:
        """The model for `nutpie.sample`, with each chain starting at ``start(its seed)``."""
        return dataclasses.replace(self.model, initial_point_func=start)

    def addresses(self) -> tuple[int, int]:
        """Where the C function for the log density lies, and the data that it is called with."""
        return self.model.compiled_logp_func.address, self.model.user_data.ctypes.data

    def initial_point(self) -> np.ndarray:
        """PyMC's initial point, for the data that the PyMC model now holds."""
        return self.model.initial_point_func(0)

    def variables(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Every variable (point, ...), for the data that the PyMC model now holds."""
        rows = np.array([self.model.expand_func(point)[0] for point in points])
        return {
            name: rows[:, where].reshape(len(rows), *shape)
            for name, where, shape in zip(*self.model.shape_info, strict=True)
        }


def arrow_batches(raw_trace: Any) -> tuple[list[Any], list[Any]]:
    """Each chain's draws and statistics, which nutpie would take longer to make a tree of."""
    return raw_trace.get_arrow_trace()


def compile_model(model: Any) -> Compiled:
    """Compile a PyMC model so that its data can be swapped."""
    import nutpie
    import pytensor

    # With fast maths, fresh and cached code round differently, and a seed would give two answers.
    with pytensor.config.change_flags(numba__fastmath=False):
        if all(version(library) == tested for library, tested in TESTED.items()):
            return Compiled(_compile_cached(model))
        return Compiled(nutpie.compile_pymc_model(model, freeze_model=False, jitter_rvs=set()))


def _compile_cached(model: Any) -> Any:
    """What `nutpie.compile_pymc_model` returns, seconds sooner in every process but the first.

    PyTensor caches a model's functions, but nutpie wraps them for its sampler anew in each
    process. The wrappers here have the same signatures and go into PyTensor's cache.
    """
    from numba import types
    from nutpie import compile_pymc as nutpie
    from pymc.initial_point import make_initial_point_fn

    initial = make_initial_point_fn(
        model=model,
        default_strategy="support_point",
        jitter_rvs=set(),
        return_transformed=True,
    )
    size, expanded, logp, expand, initial, shapes, transformed = nutpie._make_functions(
        model,
        mode="NUMBA",
        compute_grad=True,
        join_expanded=True,
        pymc_initial_point_fn=nutpie._wrap_with_lock(initial),
        var_names=None,
    )
    shared = dict.fromkeys([*logp.get_shared(), *expand.get_shared()])
    keys = {variable: f"shared{i}" for i, variable in enumerate(shared)}
    values = {key: np.array(variable.get_value(), order="C") for variable, key in keys.items()}
    record = nutpie.make_user_data(keys, values)
    floats = types.CPointer(types.float64)

    def wrap(template: str, function: Any, *arguments: Any) -> Any:
        arrays = [_array(record.dtype, keys[v], values[keys[v]]) for v in function.get_shared()]
        sizes = {"size": size, "expanded": expanded, "words": record.nbytes // 8}
        source = template.format(shared=", ".join(arrays), **sizes)
        return _cfunc(source, function.vm.jit_fn, types.int64(*arguments, types.voidptr))

    dims, coords = nutpie._prepare_dims_and_coords(model, shapes, transformed)
    return nutpie.CompiledPyMCModel(
        _n_dim=size,
        dims=dims,
        _coords=coords,
        _shapes={name: tuple(shape) for name, _, shape in zip(*shapes, strict=True)},
        compiled_logp_func=wrap(_LOGP, logp, types.uint64, floats, floats, floats),
        compiled_expand_func=wrap(_EXPAND, expand, types.uint64, types.uint64, floats, floats),
        initial_point_func=initial,
        shared_data=values,
        shared_var_keys=keys,
        user_data=record,
        n_expanded=expanded,
        shape_info=shapes,
        logp_func=logp,
        expand_func=expand,
        reparameterized_names=transformed,
    )


def _array(record: Any, key: str, value: np.ndarray) -> str:
    """Source that views one `pymc.Data` array, through nutpie's table of addresses and shapes."""
    parts = record["shared"].fields
    address, shape = ((parts[p][1] + parts[p][0].fields[key][1]) // 8 for p in ("data", "shape"))
    sizes = "".join(f"table[{shape + axis}], " for axis in range(value.ndim))
    return f"carray(pointer(table[{address}]), ({sizes}), np.{value.dtype.type.__name__})"


def _cfunc(source: str, inner: Any, signature: Any) -> Any:
    """Compile a wrapper, cached under its source and the key that PyTensor gave the function."""
    import numba
    from nutpie.compile_pymc import address_as_void_pointer
    from pytensor.link.numba.cache import CACHED_SRC_FUNCTIONS, compile_numba_function_src

    key = CACHED_SRC_FUNCTIONS.get(inner.py_func)
    # Cached code imports the module that made it, so a copy from another module must not match.
    key = key and hashlib.sha256((key + source + __name__).encode()).hexdigest()
    names = {"inner": inner, "np": np, "carray": numba.carray, "__name__": __name__}
    names["pointer"] = address_as_void_pointer
    entry = compile_numba_function_src(source, "entry", names, cache_key=key)
    return numba.cfunc(signature, cache=key is not None)(entry)


def register_op(op_type: type, build: Callable[[Any], Any], digest: str) -> None:
    """Make ``build(op)`` an Op's Numba function, cached for as long as ``digest`` stays."""
    from pytensor.link.numba.dispatch import basic, numba_funcify

    if register := getattr(basic, "register_funcify_default_op_cache_key", None):
        register(op_type)(lambda op, **_: (build(op), int(digest, 16)))
    else:
        numba_funcify.register(op_type)(lambda op, **_: build(op))


def register_draw(variable_type: type, draw: Any, digest: str) -> None:
    """Give a random variable a Numba function. Without one, PyTensor draws in Python."""
    try:
        from pytensor.link.numba.dispatch.random import numba_core_rv_funcify
    except ImportError:
        return
    numba_core_rv_funcify.register(variable_type)(lambda *_: (draw, int(digest, 16)))


def numba_options(*, from_python: bool, allocates: bool = True) -> dict[str, bool]:
    """Options that leave out unused wrappers and reference counts, if this Numba has them."""
    options = {"no_cfunc_wrapper": True, "no_cpython_wrapper": not from_python}
    if not allocates:
        options["_nrt"] = False
    try:
        from numba.core.cpu import CPUTargetOptions
    except ImportError:
        return {}
    return {name: value for name, value in options.items() if hasattr(CPUTargetOptions, name)}


def array_data(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """The pointer to an array's first element, inside a Numba intrinsic."""
    return context.make_array(array_type)(context, builder, array).data


class NetCDF:
    """A netCDF file that stays open while many of its groups are read or written.

    The public functions of xarray open it anew for each group that is read. With a Dask client in
    the process, they also ask its scheduler to lock a buffer that is written.
    """

    def __init__(self, source: Any, mode: str = "r") -> None:
        from xarray.backends import H5NetCDFStore
        from xarray.backends.locks import HDF5_LOCK

        self._file = H5NetCDFStore.open(source, mode, lock=HDF5_LOCK)

    def attrs(self) -> Mapping[str, Any]:
        """The attributes of the root."""
        return self._file.get_attrs()

    def groups(self, path: str) -> list[str]:
        """The names of the groups directly under a path."""
        return list(self._group(path).ds.groups)

    def read(self, path: str) -> Any:
        """One group, as a Dataset in memory."""
        import xarray as xr

        return xr.open_dataset(self._group(path)).load()

    def write(self, path: str, dataset: Any) -> None:
        """Store a Dataset as one group."""
        dataset.dump_to_store(self._group(path))

    def close(self) -> None:
        """Finish with the file."""
        self._file.close()

    def _group(self, path: str) -> Any:
        return self._file.get_child_store(path.strip("/")) if path.strip("/") else self._file
