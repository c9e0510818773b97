"""Before the experiment: simulating choices, and the chance of detecting each cue."""

from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pilotage.analyses.cues.planning import detection_table
from pilotage.data.cues import columns
from pilotage.data.cues.choices import MOST_ANIMALS
from pilotage.data.cues.design import Design, Model
from pilotage.data.cues.layouts import read_layouts
from pilotage.data.io.values import listing
from pilotage.errors import InputError
from pilotage.inference.seeds import stream
from pilotage.models.cues import rules
from pilotage.models.cues.priors import Priors
from pilotage.report.cues.notes import with_notes
from pilotage.settings import Config, resolve
from pilotage.simulation.choices import choose, matching_shares, rule_shares

type Allocation = int | Mapping[str, int]

_MOST_ROWS, _MOST_CELLS = 5_000_000, 50_000_000


def simulate_choices(
    layouts: str | Path | pd.DataFrame,
    trials: Allocation,
    weights: Mapping[str, float] | None = None,
    *,
    rule: str | None = None,
    lapse: float = 0.1,
    animals: int | Sequence[str] | None = None,
    spread: float = 0.5,
    config: Config = None,
    **options: Any,
) -> pd.DataFrame:
    """Simulate an experiment, with one row for each trial as `analyse_cues` reads it.

    Parameters
    ----------
    layouts : path or DataFrame
    trials : int or mapping
        Trials in each test layout, for each animal if there are any; or a number for each layout.
    weights : mapping
        Log odds by cue, ``{"EX": 1.6}``, or the paper's parameters, ``{"sigma2": 240}``. A cue
        that is left out is unused.
    rule : str, optional
        In place of probability matching: a hierarchy such as ``"EX>IN>UF"``, ``"majority"``, or
        ``"most probable place"`` with ``weights``.
    lapse : the share of trials on which an animal that follows a rule chooses at random.
    animals : how many, or their names.
    spread : the standard deviation among animals of each weight, or of the log odds of lapsing.
    config : a TOML file of settings, or a `Settings`.
    **options : any setting, such as ``seed`` or ``cues``.

    Returns
    -------
    DataFrame
        The columns ``test`` and ``feeder``, after ``animal`` if there are animals.
    """
    settings = resolve(config, **options)
    design, each = _allocate(read_layouts(layouts, settings), trials)
    names, rng = _names(animals), stream(settings.seed, "simulated choices")
    count, spread = max(len(names), 1), _number("spread", spread) * bool(names)
    if count * each.sum() > _MOST_ROWS:
        raise InputError(f"more than the limit of {_MOST_ROWS:,} simulated trials")
    if rule is None:
        model, typical = _weights(design, weights)
        shares = matching_shares(design, model, np.tile(typical, (count, 1)), spread, rng)
    else:
        lapses = np.full(count, _number("lapse", lapse, most=1))
        shares = rule_shares(design, _pattern(design, rule, weights), lapses, spread, rng)
    counts = choose(each, shares, rng)
    animal, layout, place = np.repeat(np.nonzero(counts), counts[counts > 0], axis=1)
    feeders = np.zeros(design.present.shape, object)
    feeders[design.present] = [name for places in design.places for name in places]
    table = {"animal": np.array(names)[animal]} if names else {}
    table |= {"test": np.array(design.layouts)[layout], "feeder": feeders[layout, place]}
    order = np.lexsort([rng.random(len(animal)), animal])
    return pd.DataFrame(table, dtype="str").iloc[order].reset_index(drop=True)


def plan_cues(
    layouts: str | Path | pd.DataFrame,
    trials: Allocation | Sequence[Allocation],
    weights: Mapping[str, float] | None = None,
    *,
    animals: int | Sequence[str] | None = None,
    spread: float = 0.5,
    experiments: int = 500,
    config: Config = None,
    **options: Any,
) -> pd.DataFrame:
    """The chance of detecting each cue, from simulated experiments.

    Parameters
    ----------
    layouts, trials, weights, animals, spread : as for `simulate_choices`.
        ``trials`` may be a list of plans to compare. Without ``weights``, each experiment draws
        its own from the prior.
    experiments : how many to simulate for each plan.
    config : a TOML file of settings, or a `Settings`.
    **options : any setting, such as ``seed`` or ``cue_prior_sd``.

    Returns
    -------
    DataFrame
        A row for each plan and cue. ``detection`` is the chance that `analyse_cues` will give the
        cue a probability of use above 0.95, and ``significant`` that its likelihood-ratio test will
        have p < 0.05. ``note`` says if the layouts cannot separate the cue, however many trials
        there are.
    """
    settings = resolve(config, **options)
    candidate, names = read_layouts(layouts, settings), _names(animals)
    count, spread = max(len(names), 1), _number("spread", spread) * bool(names)
    experiments, tables = int(_number("experiments", experiments, least=10, whole=True)), []
    if experiments * count * candidate.present.size > _MOST_CELLS:
        raise InputError("too many experiments, animals and places at once: lower experiments")
    plans: Any = [trials] if isinstance(trials, Real | Mapping | str) else trials
    for plan in plans:
        design, each = _allocate(candidate, plan)
        priors, rng = Priors.of(design, settings), stream(settings.seed, "planning")
        model = design.full
        typical = priors.weights_at(rng.normal(size=(experiments, len(model))))
        if weights is not None:
            model, typical[:] = _weights(design, weights)
        shares = matching_shares(design, model, np.tile(typical, (count, 1)), spread, rng)
        counts = choose(each, shares, rng).reshape(count, experiments, *design.present.shape)
        table = detection_table(design, np.moveaxis(counts, 1, -1).astype(float, order="C"), priors)
        table.insert(0, "trials", str(dict(plan)) if isinstance(plan, Mapping) else plan)
        table.insert(1, "total_trials", int(count * each.sum()))
        table.insert(3, "weight", np.nan if weights is None else typical[0])
        tables.append(with_notes(table))
    if not tables:
        raise InputError("trials is empty")
    return pd.concat(tables, ignore_index=True)


def _number(
    name: str, value: Any, least: float = 0, most: float = 1e8, whole: bool = False
) -> float:
    if not isinstance(value, Real) or not least <= float(value) <= most or (whole and value % 1):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {kind} from {least:,.0f} to {most:,.0f}, not {value!r}")
    return float(value)


def _names(animals: int | Sequence[str] | None) -> list[str]:
    if isinstance(animals, Real | str):
        count = int(_number("animals", animals, 1, MOST_ANIMALS, whole=True))
        return [f"animal {i + 1}" for i in range(count)]
    names = [] if animals is None else list(map(str, animals))  # type: ignore[arg-type]
    if len(set(names)) < len(names):
        raise InputError("two animals have the same name")
    return names


def _allocate(design: Design, trials: Any) -> tuple[Design, np.ndarray]:
    """The layouts that get trials, and how many each gets."""
    if not isinstance(trials, Mapping):
        trials = {name: trials for name in design.layouts if name not in design.training}
    each = np.zeros(len(design.layouts), int)
    for name, count in trials.items():
        if (layout := columns.position(str(name), design.layouts)) < 0:
            known = listing(design.layouts)
            raise InputError(f"{design.source} has no layout {name!r}, only {known}")
        each[layout] = _number("trials", count, whole=True)
    if not each.any():
        raise InputError("no test layout has any trials")
    return design.take(np.flatnonzero(each)), each[each > 0]


def _weights(design: Design, given: Mapping[str, float] | None) -> tuple[Model, np.ndarray]:
    """The cues in use, and the weight of every cue."""
    if not isinstance(given, Mapping):
        raise InputError("give weights, such as {'EX': 1.5, 'IN': 0.8}, or a rule")
    weights, parameters = np.full(len(design.cues), np.nan), [c.parameter for c in design.cues]
    for name, value in given.items():
        if (cue := columns.position(name, parameters)) >= 0:
            value = design.cues[cue].to_weight(_number(name, value, most=np.inf))
        else:
            cue = design.find(name)
            value = _number(
                f"the weight of {name}", value, 0 if design.positive[cue] else -100, 100
            )
        if not np.isnan(weights[cue]):
            raise InputError(f"the weight of {design.cues[cue].name} is given twice")
        weights[cue] = value
    weights = np.nan_to_num(weights)
    return tuple(np.flatnonzero(weights).tolist()), weights


def _pattern(design: Design, rule: str, weights: Mapping[str, float] | None) -> np.ndarray:
    if rule.strip().casefold() == rules.MOST_PROBABLE:
        model, typical = _weights(design, weights)
        return rules.most_probable(design, model, typical[None, list(model)])[0]
    if weights is not None:
        raise InputError(f"the rule {rule!r} takes no weights")
    name = rule.split(" = ")[0].strip().removeprefix("hierarchy ")
    if name.casefold() == rules.MAJORITY:
        return rules.majority(design)
    try:
        return rules.hierarchy(design, tuple(design.find(cue) for cue in name.split(">")))
    except InputError:
        order = design.name(design.full, ">")
        known = listing([order, rules.MAJORITY, rules.MOST_PROBABLE])
        raise InputError(f"unknown rule {rule!r}; rules are written like {known}") from None
