"""Settings: the cue model and the trials that it is fitted to."""

from typing import Any

from pydantic import Field, PositiveFloat, field_validator

from pilotage.settings.grouping import GroupSettings
from pilotage.settings.tables import TableSettings


class CueSettings(GroupSettings, TableSettings):
    """The cue model and the trials that it is fitted to."""

    where: tuple[str, ...] = ()
    """Keep the trials with COLUMN=VALUE; also !=, <, <=, > and >=. Repeat it for several."""
    cues: tuple[str, ...] = ()
    """The cues to fit, such as EX,IN. Default: EX, IN, UF and every further cue in the layouts."""
    pool_animals: bool = True
    """Give named animals partially pooled weights of their own."""
    cue_prior_sd: float = Field(2.5, ge=0.01, le=100)
    """Prior standard deviation of each cue's weight, in log odds."""
    cue_priors: dict[str, PositiveFloat] = Field(default_factory=dict)
    """Prior standard deviations for single cues, such as EX=4,IN=1."""
    animal_prior_sd: float = Field(1.0, ge=0.01, le=100)
    """Scale of the half-normal prior on how much animals differ, in log odds."""
    lapse_prior_mean: float = Field(0.25, ge=0.01, le=0.5)
    """Prior mean of the share of trials on which a rival rule chooses at random."""
    majority_distance: PositiveFloat | None = None
    """The distance d of the majority inequalities, in cm. Default: from the layouts."""

    @field_validator("where", mode="before")
    @classmethod
    def _one_condition(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str) else given

    @field_validator("cues", mode="before")
    @classmethod
    def _list_cues(cls, given: Any) -> Any:
        if isinstance(given, str | list | tuple):
            text = given if isinstance(given, str) else ",".join(map(str, given))
            return [name.strip() for name in text.split(",") if name.strip()]
        return given

    @field_validator("cue_priors", mode="before")
    @classmethod
    def _list_priors(cls, given: Any) -> Any:
        if isinstance(given, str):
            pairs = (item.partition("=") for item in given.split(","))
            return {name.strip(): value.strip() for name, _, value in pairs}
        return given
