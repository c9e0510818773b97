import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pilotage
from pilotage.analyses.learning import information_gain, summarise_learning
from pilotage.analyses.prediction import hyperparameters
from pilotage.analyses.route import route_target
from pilotage.settings import resolve
from tests import oracle, smc
from tests.flights import HYPER, model_flights

AS_GIVEN = {"points": "all", "index": "time"}


def tempered_bits(flights, route=None):
    target = route_target(flights, resolve(), route)
    mu = target.data["prior_mu"]

    def log_likelihood(x):
        return (
            target.log_density(x)[0] + 0.5 * ((x - mu) ** 2).sum(axis=1) + 2.5 * np.log(2 * np.pi)
        )

    return smc.log_evidence(log_likelihood, mu, 1.0, np.random.default_rng(0)) / np.log(2)


def test_mig_and_route_gain_agree_with_tempering_from_the_prior():
    flights = model_flights()
    (row,) = pilotage.learning_curve(flights, **AS_GIVEN).to_dict("records")
    together = tempered_bits(flights)
    mig = together - tempered_bits(flights[:2]) - tempered_bits(flights[2])
    assert_allclose(row["mig_bits"], mig, atol=0.5)
    assert_allclose(row["route_gain_bits"], together - tempered_bits(flights, [0, 0, 1]), atol=0.5)
    assert row["converged"]
    assert max(row["mig_mcse"], row["route_gain_mcse"]) < 0.25


def test_flights_with_no_shared_route_earn_mig_but_no_route_gain():
    cases = [model_flights(seed=seed, route=np.arange(3)) for seed in range(7)]
    rows = pd.concat(pilotage.learning_curve(flights, **AS_GIVEN) for flights in cases)
    assert rows["mig_bits"].median() > 2
    assert rows["route_gain_bits"].median() < 1


def route_gains(**behaviour):
    study = pilotage.simulate_tracks(5, 3, pilotage.Behaviour(**behaviour), seed=3)
    everyone = pilotage.read_tracks(study.fixes).all_flights()
    return pd.concat(map(pilotage.learning_curve, everyone))["route_gain_bits"]


def test_circling_at_the_start_neither_hides_a_route_nor_passes_for_one():
    assert route_gains(circling=3).median() > 40
    assert abs(route_gains(turns=0, circling=2, habitual_circling=True).median()) < 3


def test_gps_jitter_does_not_hide_the_route_of_a_slow_walk():
    walk = {"beeline_m": 200, "speed_m_s": 1.2, "noise_m": 1.5, "circling": 0, "rests": 0}
    assert route_gains(uneven=0.5, **walk).median() > 15


def test_a_window_is_scored_on_the_flights_that_fit_route_fits():
    study = pilotage.simulate_tracks(1, 3, pilotage.Behaviour(circling=3))
    (flights,) = pilotage.read_tracks(study.fixes).all_flights()
    (scored,) = information_gain(flights, resolve()).fits.values()
    assert scored["observed_data"].dataset.equals(
        pilotage.fit_route(flights)["observed_data"].dataset
    )


def test_bits_do_not_depend_on_the_size_or_bearing_of_the_journey():
    flights = model_flights()
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]]) / 2000
    ends = {"start": flights.start @ turn, "goal": flights.goal @ turn}
    ant = dataclasses.replace(flights, xy=tuple(xy @ turn for xy in flights.xy), **ends)
    bits = [pilotage.learning_curve(f)[["mig_bits", "route_gain_bits"]] for f in (flights, ant)]
    assert_allclose(*bits, atol=0.5)


def test_flights_without_noise_give_finite_results():
    t = np.linspace(0, 1, 100)
    flights = model_flights(points=100)
    bowed = tuple(flights.beeline(t) + np.outer(np.sin(np.pi * t), [a, 0]) for a in (500, 520, 480))
    row = pilotage.learning_curve(dataclasses.replace(flights, xy=bowed), reruns=0).iloc[0]
    assert np.isfinite(row["mig_bits"])
    assert row["route_gain_bits"] > 5


def test_the_posterior_holds_the_true_hyperparameters():
    fit = pilotage.fit_route(model_flights(5, 80, unequal=True), **AS_GIVEN)
    logs = np.log(hyperparameters(fit, 1000))
    assert (np.abs(logs.mean(axis=0) - np.log(HYPER)) < 3.5 * logs.std(axis=0)).all()
    assert logs.std(axis=0).max() < 0.4


def test_route_and_new_flight_equal_equations_2_6_and_2_7_averaged_over_the_draws():
    flights, at = model_flights(unequal=True), np.array([0, 0.31, 0.5, 1])
    fit = pilotage.fit_route(flights, **AS_GIVEN)
    t, flight, xy = flights.stacked()
    hypers = hyperparameters(fit, 200)
    given = [oracle.route(at, t, flight, xy - flights.beeline(t), hyper) for hyper in hypers]
    means = np.array([mean for mean, _ in given]) + flights.beeline(at)
    variance = np.mean([np.diag(c) for _, c in given], axis=0) + means.var(axis=0).mean(axis=1)
    flight_sd = np.sqrt(variance + np.mean(hypers[:, 2] ** 2 + hypers[:, 4] ** 2))
    route = pilotage.habitual_route(fit, at)
    assert_allclose(route["route"], means.mean(axis=0), rtol=1e-8)
    assert_allclose(route["route_band"], 1.6448536 * np.sqrt(variance), rtol=1e-6)
    assert_allclose(route["flight_sd"], flight_sd, rtol=1e-8)
    white = (pilotage.predict_flight(fit, at, draws=800) - route["route"]) / route["flight_sd"]
    assert_allclose(white.mean("draw"), 0, atol=0.15)
    assert_allclose(white.std("draw"), 1, atol=0.12)


def test_one_flight_is_refused():
    with pytest.raises(pilotage.InputError, match="two or more"):
        pilotage.fit_route(model_flights()[0])


@pytest.mark.parametrize("name", ["fit_route", "route_model", "learning_curve", "find_waypoints"])
def test_a_whole_study_in_place_of_flights_is_told_how_to_choose_an_animal(name):
    with pytest.raises(pilotage.InputError, match=r"not DataFrame.*flights\(animal\)"):
        getattr(pilotage, name)(pilotage.simulate_tracks(1, 1).fixes)


def test_a_route_is_given_only_from_a_fit_and_between_the_start_and_the_goal():
    fit = pilotage.fit_route(model_flights(), **AS_GIVEN)
    assert pilotage.habitual_route(fit, 0.5).equals(pilotage.habitual_route(fit, [0.5]))
    for predict in (pilotage.habitual_route, pilotage.predict_flight):
        with pytest.raises(pilotage.InputError, match="between 0"):
            predict(fit, [0, 50, 100])
        with pytest.raises(pilotage.InputError, match="one fit"):
            predict({"name": fit})


def test_a_fit_that_would_take_hours_is_refused_at_once():
    many = model_flights(2, 100, unequal=True)[[0, 1] * 150]
    with pytest.raises(pilotage.InputError, match="many hours"):
        pilotage.fit_route(many, **AS_GIVEN)


def test_the_summary_is_the_quartiles_over_animals():
    names = ["mig_bits", "route_gain_bits", "nearest_neighbour_m", "efficiency"]
    learning = pd.DataFrame(dict.fromkeys(names, (1, 2, 3, 4, 50, 7)) | {"release": [3] * 5 + [4]})
    summary = summarise_learning(learning).set_index("release")
    assert list(
        summary.loc[3, ["n_animals", "mig_bits_q25", "mig_bits_median", "mig_bits_q75"]]
    ) == [5, 2, 3, 4]
