import dataclasses

import pandas as pd

from pilotage.report.controls.record import Control
from pilotage.report.references import cited
from pilotage.report.routes.methods import methods
from pilotage.settings import resolve


def test_findings_state_the_tables_and_do_not_take_mig_for_a_route(results):
    text = str(results)
    assert "found for 2 of 3 animals" in text
    assert f"{results.routes['route_bits'].max():.1f} bits" in text
    assert "None was found for ../x at heath" in text
    assert "MIG above zero does not show a route" in text
    assert "Caution: 1 of 13 journeys was excluded" in text
    assert "two usable journeys: lone01" in text


def test_doubtful_computations_come_first_among_the_cautions(results):
    assert not any("converge" in text or "check failed" in text for text in results.cautions())
    doubtful = dataclasses.replace(
        results,
        diagnostics=results.diagnostics.assign(converged=results.diagnostics.index > 0),
        routes=results.routes.assign(reliable=False),
        learning=results.learning.assign(mig_mcse=0.6),
    )
    fits, routes, learning = doubtful.cautions()[:3]
    assert fits.startswith("1 of") and results.diagnostics["fit"][0] in fits
    assert "../x" in routes
    assert "Monte Carlo error" in learning


def test_methods_follow_the_settings(results):
    options = {
        "last_flights": 7,
        "draws": 123,
        "seed": 45,
        "arrival_radius": 375,
        "published": True,
    }
    settings = resolve(route_priors={"noise": {"median": 2.25, "sd": 0.5}}, **options)
    paragraphs = methods(dataclasses.replace(results, settings=settings))
    text = " ".join(paragraphs)
    for phrase in (
        "last 7",
        "123 draws",
        "seed 45",
        "375 m",
        "2.25 m (0.5)",
        "moving time",
        "over the prior",
    ):
        assert phrase in text
    assert "turns" not in text and "turns" in " ".join(methods(results))
    assert {work.split()[0] for work in cited(paragraphs)} >= {"Mann", "Hoffman", "Meng"}
    assert not any(work.startswith("Waisman") for work in cited(paragraphs))


def test_results_give_their_methods_and_every_fit(results):
    assert results.methods().split("\n\n") == methods(results)
    assert set(results.fits()) == set(results.diagnostics["fit"]) > set(results.fits("../x"))


def test_the_notebook_summary_escapes_names(results):
    summary = results._repr_html_()
    assert "&lt;script&gt;" in summary and "<script" not in summary


def test_findings_say_which_way_unnamed_sites_run(results):
    assert "journeys run from" not in str(results)
    names = {"site": {"heath": "site1", "</i>moor": "site2"}}
    tracks = dataclasses.replace(results.tracks, sites=results.tracks.sites.replace(names))
    text = " ".join(dataclasses.replace(results, tracks=tracks).findings())
    assert "At site1, journeys run from 51.8" in text and "At site2, journeys run" in text


def test_one_walker_at_two_sites_is_not_called_several_animals(results):
    learning = results.learning.assign(site=results.learning["animal"], animal="walker")
    walker = dataclasses.replace(
        results, learning=learning, routes=results.routes.assign(n_waypoints=7)
    )
    text = " ".join(walker.findings())
    assert "quartiles over sites" in text and "Routes have 7 waypoints each;" in text


def test_animals_at_several_sites_are_counted_as_pairs(results):
    twice = dataclasses.replace(results, routes=results.routes.assign(animal="bird"))
    assert "quartiles over animals" in str(results)
    assert "quartiles over pairs of animal and site" in str(twice)


def test_a_comparison_of_groups_keeps_the_differences_that_it_cannot_rule_out(results):
    answer = "Not shown. Trend in A: 1 (95% CI 0 to 2). The largest difference is 3."
    controls = {"groups": Control("groups", "Do they differ?", "unclear", answer)}
    assert dataclasses.replace(results, controls=controls).findings()[-1].endswith(answer)


def test_negative_mig_is_explained(results):
    for bits in (-50, 50):
        own = dataclasses.replace(results, learning=results.learning.assign(mig_bits=bits))
        assert ("MIG below zero" in " ".join(own.findings())) == (bits < 0)


def test_one_animal_that_sways_a_mean_trend_is_named(results):
    for last, named in ((-70, True), (-4, False)):
        slopes = {"animal": list("abcdefghi"), "slope": [1, -1, 2, -2, 0, 3, 1, -1, last]}
        details = pd.DataFrame(slopes).assign(site="heath", measure="route_gain_bits")
        controls = {"learning": Control("learning", "", "yes", "", details=details)}
        text = " ".join(dataclasses.replace(results, controls=controls).cautions())
        assert ("The trend of i at heath in route gain" in text) == named


def test_stability_from_two_journeys_is_doubted(results):
    assert "little to resample" not in str(results)
    pairs = dataclasses.replace(results, routes=results.routes.assign(n_journeys=2))
    assert "little to resample" in " ".join(pairs.cautions())


def test_the_caution_on_resolution_needs_a_learning_curve(results):
    fine = dataclasses.replace(results, settings=resolve(points="all"))
    assert "MIG and route gain use every fix" in " ".join(fine.cautions())
    assert "MIG" not in " ".join(dataclasses.replace(fine, learning=fine.learning[:0]).cautions())


def test_a_lone_doubt_is_not_called_another(results):
    tracks = dataclasses.replace(
        results.tracks,
        journeys=results.tracks.journeys.query("status == 'ok'"),
        problems=pd.DataFrame({"file": [""], "line": [None], "cause": ["names were guessed"]}),
    )
    assert "raised 1 doubt" in " ".join(dataclasses.replace(results, tracks=tracks).cautions())


def test_a_question_that_was_asked_is_answered_even_with_too_few_animals(results):
    controls = {"groups": Control("groups", "Do they differ?", "too few", "Too few to tell.")}
    for asked in ({}, {"by": "sex"}, {"controls": "groups,own_past"}):
        own = dataclasses.replace(results, controls=controls, settings=resolve(**asked))
        assert ("Too few to tell." in " ".join(own.findings())) == bool(asked)


def test_an_excluded_journey_is_told_from_the_others_in_its_file(results):
    (part,) = results.tracks.journeys.query("status != 'ok'")["part"]
    assert f"was excluded: {part} of " in str(results)


def test_each_part_of_the_published_method_is_worded_on_its_own(results):
    def text(**options):
        changed = dataclasses.replace(results, settings=resolve(**options))
        return f"{changed} {changed.methods()}"

    assert "This is the published method" in text(published=True)
    unmerged = text(waypoint_method="information", merge_waypoints=False)
    assert "each pick of a cluster" in unmerged and "were merged" not in unmerged
    assert "Animals without a route were given none" in unmerged
    everyone = text(withhold_waypoints=False)
    assert "even for animals without a route" in everyone and "For every animal" in everyone
    assert "published method" not in unmerged + everyone
