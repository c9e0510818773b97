"""What a cue experiment found, and its methods, in plain sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from pilotage.analyses.cues.results import CLEAR, CueTables
from pilotage.analyses.cues.strategy import ALL, by_distance
from pilotage.report.cues.notes import RECONSTRUCTION
from pilotage.report.fits.wording import sampling_methods
from pilotage.report.prose import count, listing, probability

_VERDICTS = (
    (CLEAR, "{} is used"),
    (0.75, "The evidence leans towards a use of {}"),
    (0.25, "Whether {} is used is unsettled"),
    (1 - CLEAR, "The evidence leans against a use of {}"),
    (0.0, "The evidence is against a use of {}"),
)
_MEANINGS = {
    "EX": "position in the surroundings (extra-array)",
    "IN": "position within the array (intra-array)",
    "UF": "what is on a place (unique feature)",
}


def findings(results: CueTables) -> list[str]:
    """What was found, with its uncertainty."""
    parts = (_scope, _models, _cues, _majority, _differences, _animals)
    return [sentence for part in parts for sentence in part(results)]


def methods(results: CueTables) -> list[str]:
    """Paragraphs for a paper."""
    about, settings = results.about, results.settings
    priors = ", ".join(f"{cue} {sd:g}" for cue, sd in about["weight_prior_sd"].items())
    animals = (
        "Each animal had weights of its own, normally distributed about the typical ones with "
        f"half-normal standard deviations (scale {settings.animal_prior_sd:g}). "
    )
    groups = (
        f"The model with every cue was also fitted with separate weights for each {settings.by}, "
        "and their differences were taken draw by draw. "
    )
    model = (
        f"We analysed {_data(results)}, using the cue-combination model of Waisman et al. "
        "(2011), in which each place is chosen with its posterior probability."
        f"{_meanings(results)} Cue "
        "weights (log odds) had normal priors about zero, half-normal for distance cues, with "
        f"standard deviations {priors}. {animals if about['animals'] else ''}Every subset of the "
        f"cues was sampled. {groups * bool(settings.by)}"
        "Strict hierarchies, the majority rule and choosing the most probable "
        "place were fitted by quadrature, with a lapse rate of prior mean "
        f"{settings.lapse_prior_mean:g}. Models were compared at equal prior odds by their "
        "evidence, from bridge sampling (Meng and Wong 1996), and by leaving out one "
        f"{about['unit']} at a time (PSIS-LOO; Vehtari, Gelman and Gabry 2017). Intervals are "
        "central 95% credible intervals."
    )
    label = [RECONSTRUCTION] * results.reconstruction
    return [model, sampling_methods(settings, results.diagnostics), *label]


def _interval(row: Mapping[Any, Any], prefix: str = "", form: str = ".2f", unit: str = "") -> str:
    median, lower, upper = (format(row[prefix + k], form) for k in ("median", "lower", "upper"))
    return f"{median}{unit} (95% interval {lower} to {upper})"


def _data(results: CueTables) -> str:
    about, where = results.about, " and ".join(results.settings.where)
    choices = count(about["trials"], "reconstructed " * about["reconstruction"] + "choice")
    animals = f" by {about['animals']} animals" if about["animals"] else ""
    return (
        f"{choices}{animals} in {count(about['layouts'], 'layout')}{f' with {where}' * bool(where)}"
    )


def _scope(results: CueTables) -> Iterator[str]:
    pooled = "" if results.about["animals"] else ", each taken as independent of the others"
    yield f"The analysis covers {_data(results)}{pooled}.{_meanings(results)}"


def _meanings(results: CueTables) -> str:
    cues = results.about["weight_prior_sd"]
    known = [f"{cue} is {words}" for cue, words in _MEANINGS.items() if cue in cues]
    return f" {listing(known)}." * bool(known)


def ranked_models(results: CueTables) -> list[dict[Any, Any]]:
    """The models from the most probable down, with those that the design cannot separate merged."""
    rows, seen = [], set()
    for row in results.comparison.to_dict("records"):
        twins = row["same_as"].split("; ") if row["kind"] == "matching" and row["same_as"] else []
        if row["model"] not in seen:
            seen |= set(twins)
            name = " or ".join([row["model"], *twins])
            if row["kind"] == "rule":
                name = "the rule " + repr(name)
            elif row["model"] != "chance":
                name = "probability matching on " + name
            rows.append(row | {"name": name, "p": row["posterior_probability"] * (1 + len(twins))})
    return sorted(rows, key=lambda row: (-row["p"], -row["log_evidence"]))


def _models(results: CueTables) -> Iterator[str]:
    best, *rest = ranked_models(results)
    then = f", then {rest[0]['name']} ({probability(rest[0]['p'])})" if rest else ""
    yield f"The most probable model is {best['name']} (probability {probability(best['p'])}){then}."
    if best["kind"] == "rule":
        lapse = results.parameters.set_index("model").loc[best["model"]].to_dict()
        yield f"Under that rule, the share of random choices is {_interval(lapse)}."
        if best["same_as"]:
            yield f"These layouts cannot separate the rules in that class: {best['same_as']}."
    if rest:
        first, second = sorted([best, *rest], key=lambda row: -row["elpd"])[:2]
        yield (
            f"A left-out {results.about['unit']} is best predicted by {first['model']}, ahead of "
            f"{second['model']} by {first['elpd'] - second['elpd']:.1f} in elpd (standard error "
            f"{second['elpd_diff_se']:.1f})."
        )


def _cues(results: CueTables) -> Iterator[str]:
    weights = results.of_full_model(results.weights).to_dict("records")
    parameters = results.of_full_model(results.parameters).to_dict("records")
    for i, row in enumerate(results.cues.to_dict("records")):
        cue, p = row["cue"], row["probability_used"]
        if row["note"]:
            yield f"Whether {cue} is used is not known: {row['note']}."
            continue
        verdict = next(words for least, words in _VERDICTS if p >= least).format(cue)
        sentence = f"{verdict} (probability of use {probability(p)})."
        if row["kind"] != "joint" and cue not in idle_grids(results):
            weight, own = weights[i], parameters[i]
            form, unit = (",.0f", " cm²") if row["kind"] == "distance" else (".2f", "")
            form = ".2g" if own["lower"] < (10 if unit else 0.01) else form
            sentence += (
                f" Its weight is {_interval(weight, unit=' log odds')}, and {own['parameter']} is "
                f"{_interval(own, '', form, unit)}."
            )
            sentence += " Animals avoid the place that it marks." * (weight["upper"] < 0)
            if p >= CLEAR and weight["lower"] < 0 < weight["upper"] and results.about["animals"]:
                sentence += (
                    " The typical weight may be zero, yet a cue also counts as used if animals "
                    "differ in the weight that they give it."
                )
        yield sentence


def idle_grids(results: CueTables) -> list[str]:
    """Cues that are probably unused, although no weight in the full model can say so."""
    idle = results.cues.loc[results.cues["probability_used"] < 0.25, "cue"]
    return [cue for cue in idle if cue in results.about["uneven_grids"]]


def _majority(results: CueTables) -> Iterator[str]:
    table = results.majority.dropna(subset="probability")
    distance = results.about["majority_distance"]
    for p in table.loc[table["claim"] == ALL, "probability"]:
        at = f" at d = {distance:.0f} cm" if distance else ""
        yield (
            "The majority inequalities, under which no cue can outweigh the others together, hold "
            f"with probability {probability(p)}{at}."
        )
    if len(likely := (curve := by_distance(results))[curve > 0.5].index):
        end = f"{'at least ' if likely[-1] == curve.index[-1] else ''}{likely[-1]:.0f}"
        yield f"They are more likely than not to hold for d from {likely[0]:.0f} to {end} cm."
    if rows := table[table["test"] != ""].to_dict("records"):
        each = [f"{probability(row['probability'])} in {row['test']}" for row in rows[:8]]
        more = f" (and {len(rows) - 8} more in majority.csv)" if len(rows) > 8 else ""
        yield f"The majority place is likeliest with probability {', '.join(each)}{more}."


def _differences(results: CueTables) -> Iterator[str]:
    rows, by = results.differences.to_dict("records"), results.settings.by
    if len(rows) > 18:
        clear = [row for row in rows if row["lower"] > 0 or row["upper"] < 0]
        yield f"Of {len(rows)} differences by {by}, {len(clear)} have an interval without zero."
        rows = clear[:18]
    for row in rows:
        what = f"The weight of {row['cue']} in {by} {row['group']} minus that in {row['minus']} is"
        yield (
            f"{what} not known: {row['note']}."
            if row["note"]
            else f"{what} {_interval(row, form='+.2f', unit=' log odds')}; the probability that "
            f"it is positive is {probability(row['probability_positive'])}."
        )


def _animals(results: CueTables) -> Iterator[str]:
    if results.about["animals"]:
        rows = results.of_full_model(results.weights).dropna(subset="spread_median")
        each = [f"{_interval(row, 'spread_')} for {row['cue']}" for row in rows.to_dict("records")]
        if each:
            yield f"Among animals, the standard deviation of the weight is {', '.join(each)}."
