import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

from pilotage.errors import InputError
from pilotage.inference import store
from pilotage.inference.diagnostics import diagnostics_table
from pilotage.inference.evidence import integrate
from pilotage.inference.nuts import sample
from pilotage.inference.target import target
from pilotage.inference.tasks import CORES
from pilotage.settings import resolve


def build(data):
    """Two normal means, or with ``neck`` set, a funnel that NUTS cannot get through."""
    with pm.Model(coords={"part": ["a", "b"]}) as model:
        y, neck = pm.Data("y", data["y"]), pm.Data("neck", data["neck"])
        mean = pm.Normal("mean", 0, 2, dims="part")
        pm.Normal(
            "seen", mean[1] + (1 - neck) * mean[0], pm.math.exp(3 * neck * mean[0]), observed=y
        )
    return model


def posterior(y, neck=0.0):
    return target(build, {"y": np.array(y, float), "neck": np.array(neck)})


def exact(y):
    return stats.multivariate_normal(np.zeros(len(y)), 8 + np.eye(len(y))).logpdf(y)


@pytest.mark.parametrize("y", [[1.0], [3.0, 2.5, 4.0, 3.1]])
def test_one_compiled_model_gives_each_data_set_its_posterior_and_evidence(y):
    fit = sample(posterior(y), "fit", resolve())
    assert fit.attrs["converged"]
    assert_allclose(fit["posterior"]["mean"].mean(), 4 * sum(y) / (8 * len(y) + 1), atol=0.05)
    assert list(fit["posterior"]["part"]) == ["a", "b"]
    assert_allclose(fit.attrs["r_hat"], az.rhat(fit)["mean"].max())
    assert_allclose(fit.attrs["ess_bulk"], az.ess(fit)["mean"].min())
    assert abs(fit.attrs["log_evidence"] - exact(y)) < 4 * fit.attrs["log_evidence_mcse"] < 0.1


def test_the_stated_errors_are_the_real_ones():
    y, rng = [3.0, 2.5], np.random.default_rng(0)
    fits = [sample(posterior(y), "fit", resolve(seed=seed)).attrs for seed in range(40)]
    bridged = [(fit["log_evidence"] - exact(y)) / fit["log_evidence_mcse"] for fit in fits]
    integrals = [integrate(posterior(y), rng, resolve()) for _ in fits]
    weighted = [(z.log_evidence - exact(y)) / z.mcse for z in integrals]
    for scores in (bridged, weighted):
        assert abs(np.mean(scores)) < 0.6
        assert 0.6 < np.std(scores) < 1.5


@pytest.mark.parametrize(("tolerance", "reached"), [(0.01, True), (0.0001, False)])
def test_an_integral_is_precise_only_within_its_tolerance(tolerance, reached):
    settings = resolve(evidence_tolerance=tolerance)
    integral = integrate(posterior([1.0]), np.random.default_rng(0), settings)
    assert integral.pareto_k < 0.5
    assert (integral.mcse <= tolerance) == integral.precise == reached


def test_a_seed_gives_the_same_draws_on_any_number_of_cores():
    fits = []
    for cores in (1, 4):
        token = CORES.set(cores)
        fits.append(sample(posterior([1.0]), "fit", resolve(seed=5)))
        CORES.reset(token)
    assert fits[0].identical(fits[1])
    assert not fits[0].equals(sample(posterior([1.0]), "fit", resolve(seed=6)))


def test_a_short_run_is_repeated_until_it_converges():
    fit = sample(posterior([1.0]), "fit", resolve(draws=40, reruns=6))
    assert fit.attrs["attempts"] > 1
    assert fit.attrs["converged"]
    assert fit["posterior"].sizes["draw"] == 20 * 2 ** fit.attrs["attempts"]


@pytest.fixture(scope="module")
def divergent():
    return sample(posterior([0.0], neck=1.0), "funnel", resolve(reruns=1))


def test_a_fit_that_still_misses_is_flagged(divergent):
    (row,) = diagnostics_table({"funnel": divergent}).to_dict("records")
    assert (row["converged"], row["attempts"]) == (False, 2)
    assert row["divergences"] == divergent["sample_stats"]["diverging"].sum() > 0


def test_fits_and_results_come_back_whole(divergent, tmp_path):
    fits = {"funnel": divergent} | {
        f"a/{i}": sample(posterior([i]), f"a/{i}", resolve()) for i in range(3)
    }
    results = {
        "one": xr.Dataset({"bits": 1.5, "yes": True, "model": "é"}),
        "two": xr.Dataset({"bits": 2.5, "yes": False, "model": "longer"}),
        "none": xr.Dataset({"t": ("rank", np.empty(0))}, {"rank": np.arange(0)}),
    }
    path = tmp_path / "fits.nc"
    path.write_bytes(store.to_bytes(fits, results))
    loaded_fits, loaded_results = store.read(path)
    assert [*loaded_fits, *loaded_results] == [*fits, *results]
    assert all(loaded_fits[name].identical(fit) for name, fit in fits.items())
    assert all(loaded_results[name].identical(result) for name, result in results.items())
    assert az.summary(az.from_netcdf(path)).equals(az.summary(divergent))


@pytest.mark.parametrize(
    ("attrs", "message"), [({}, "not written by Pilotage"), ({"pilotage_format": 99}, "upgrade")]
)
def test_other_files_are_refused(attrs, message, tmp_path):
    xr.Dataset(attrs=attrs).to_netcdf(tmp_path / "other.nc")
    with pytest.raises(InputError, match=message):
        store.load_fits(tmp_path / "other.nc")
