"""The words of the control that compares groups."""

from typing import Any

from pilotage.analyses.controls.groups import rate_tests
from pilotage.analyses.controls.record import ALPHA, FEW_ANIMALS, LEAST_ANIMALS, ControlResult
from pilotage.report.controls.phrases import LABELS, estimate
from pilotage.report.controls.record import Words
from pilotage.report.controls.trends import SLOPES
from pilotage.report.prose import listing, p_value
from pilotage.settings import Settings

_MOST_LISTED = 6


def groups(found: ControlResult, settings: Settings) -> Words:
    """How the groups differ, and who was left out of the comparison."""
    about, each = found.about, found.details
    by = about["by"]
    question = f"Does the rate of learning differ by {by}?"
    if not found.rows:
        counts = ", ".join(f"{name}: {n}" for name, n in about["sizes"].items())
        answer = (
            f"Too few animals to tell ({counts}): it takes two values of {by} with "
            f"{LEAST_ANIMALS} animals each, followed over the same releases."
        )
        return Words(question, answer)
    sentences = _differences(found)
    if about["left_out"]:
        sentences.append(f"Left out for want of animals: {listing(about['left_out'])}.")
    if about["unlabelled"]:
        sentences.append(f"Animals without a {by}, also left out: {about['unlabelled']}.")
    (first, last), adjusted = about["releases"], about["adjusted_for_site"]
    if by != "site" and each["site"].nunique() > 1 and not adjusted:
        sentences.append(f"A difference by {by} cannot be told from one between sites.")
    methods = (
        f"{SLOPES} Slopes and means over releases {first:.0f} to {last:.0f} were compared by {by} "
        f"({len(set(each['group']))} values, {each['animal'].nunique()} animals) in linear models"
        f"{' that also had a term for site' * adjusted}, with the animal as the unit and without "
        "assuming equal variances (cluster-robust CR2 standard errors with small-sample degrees "
        "of freedom). P-values were adjusted by Holm's method: overall tests over the measures, "
        "and pairwise tests within a measure. Intervals are 95% and not adjusted."
    )
    return Words(question, " ".join(sentences), methods)


def _differences(found: ControlResult) -> list[str]:
    def rows(start: str, measure: str | None = None) -> list[Any]:
        chosen = [row for row in found.rows if row["comparison"].startswith(start)]
        return [row for row in chosen if measure in (None, row["measure"])]

    def named(row: Any, start: str, p: str = "") -> str:
        return f"{row['comparison'].removeprefix(start)}, {estimate(row, True, p)}"

    def tests(chosen: list[Any]) -> str:
        return listing(f"{LABELS[r['measure']]} ({p_value(r['p_adjusted'])})" for r in chosen)

    rates = rate_tests(found.table).to_dict("records")
    if not rates:
        return ["Too few animals, for so many groups, to test them all at once."]
    clear = [row for row in rates if row["p_adjusted"] < ALPHA]
    sentences = [
        f"Yes, in {tests(clear)}, after adjusting for the {len(rates)} measures."
        if clear
        else f"Not shown: after adjustment, chance can explain the differences in {tests(rates)}."
    ]
    for row in clear or [r for r in rates if r["measure"] in ("route_gain_bits", "efficiency")]:
        label, means = LABELS[row["measure"]], rows("rate: in ", row["measure"])
        if len(means) <= _MOST_LISTED:
            sentences.append(
                f"Trend in {label}: {'; '.join(named(r, 'rate: in ') for r in means)}."
            )
        widest = max(rows("rate: of ", row["measure"]), key=lambda r: abs(r["estimate"]))
        sentences.append(f"The largest difference is {named(widest, 'rate: of ', 'p_adjusted')}.")
    if not clear:
        sentences.append("A difference within such an interval is not ruled out.")
    if (least := found.details.groupby("group")["animal"].nunique().min()) < FEW_ANIMALS:
        sentences.append(f"The smallest group has only {least} animals.")
    if levels := [row for row in rows("level: any") if row["p_adjusted"] < ALPHA]:
        sentences.append(f"Averaged over releases, they differ in {tests(levels)}.")
    else:
        sentences.append("Averaged over releases, no measure clearly differs.")
    return sentences
