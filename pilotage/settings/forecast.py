"""Settings: how journeys are forecast."""

from typing import Any, Literal

from pydantic import Field, model_validator

from pilotage.settings.base import Section

VariantName = Literal[
    "repertoire", "one_route", "no_recency", "no_others", "one_spread", "published"
]
WHOLE_MODEL: VariantName = "repertoire"
MOST_OWN, MOST_OTHERS = 6, 5
"""The room that the compiled model has for an animal's own flights, and for other animals'."""


class Normal(Section):
    """A normal prior on a coefficient."""

    mean: float = Field(ge=-20, le=20)
    """Its centre."""
    sd: float = Field(ge=0.001, le=10)
    """Its standard deviation."""


def _normal(mean: float, sd: float) -> Normal:
    return Normal(mean=mean, sd=sd)


class ForecastPriors(Section):
    """Priors of the repertoire model. Lengths are shares of the beeline; logs are natural."""

    recency: Normal = _normal(-0.5, 0.2)
    """The change in an own flight's log odds of being followed, for each flight since."""
    latest: Normal = _normal(-0.35, 0.3)
    """A further change for the very latest flight; negative where animals alternate."""
    wandering: Normal = _normal(-2.0, 0.7)
    """The change with the share of a flight's length that was spent on loops and wiggles."""
    surprise: Normal = _normal(-0.3, 0.3)
    """The same for its log distance from the flights before it."""
    analogue: Normal = _normal(-0.7, 0.3)
    """The same for the log distance between the flight before it and the latest flight."""
    others: Normal = _normal(-1.5, 0.5)
    """The log odds of following another animal's flight."""
    others_experience: Normal = _normal(-1.0, 0.4)
    """Their change with the log of the animal's experience."""
    others_distance: Normal = _normal(-2.0, 0.5)
    """Their change with that flight's log distance from the animal's latest."""
    exploring: Normal = _normal(-3.0, 0.5)
    """The log odds of following no earlier flight."""
    exploring_experience: Normal = _normal(-2.0, 0.7)
    """Their change with the log of the animal's experience."""
    restlessness: Normal = _normal(0.3, 0.3)
    """The change in both of those log odds with the animal's recent volatility."""
    copying: Normal = _normal(1.2, 1.0)
    """The logit of how far a flight moves from the habit to the flight that it follows."""
    spread: Normal = _normal(-3.5, 1.0)
    """The log scale of a flight's departure from there."""
    spread_volatility: Normal = _normal(0.7, 0.15)
    """Its change with the animal's recent volatility."""
    spread_experience: Normal = _normal(-0.5, 0.5)
    """Its change with the log of the animal's experience."""
    spread_novice: Normal = _normal(0.3, 1.0)
    """Its change for an animal with fewer than two flights, whose volatility is unknown."""
    exploring_spread: Normal = _normal(-1.7, 0.3)
    """The log scale of an exploring flight's departure from the beeline."""
    smoothness: Normal = _normal(1.0, 0.5)
    """The power by which those scales fall from one sine wave to the next."""
    tails: Normal = _normal(1.4, 0.7)
    """The log of the degrees of freedom, less 2, of those departures."""
    detail_spread: Normal = _normal(-4.5, 1.0)
    """The log scale of a flight's detail, on each axis."""
    detail_texture: Normal = _normal(0.5, 0.3)
    """Its change with the log roughness of recent flights."""
    detail_length: Normal = _normal(-2.3, 0.7)
    """The log of the share of the journey over which detail is correlated."""
    detail_noise: Normal = _normal(-2.0, 1.0)
    """The log of the detail's white noise, as a share of its scale."""
    detail_tails: Normal = _normal(1.1, 0.5)
    """The log of the detail's degrees of freedom, less 2."""

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, given: Any) -> Any:
        """A prior that names only its mean or its sd keeps the default of the other."""
        if not isinstance(given, dict):
            return given
        return {
            name: dict(cls.model_fields[name].default) | prior
            if name in cls.model_fields and isinstance(prior, dict)
            else prior
            for name, prior in given.items()
        }


class ForecastHistory(Section):
    """What the repertoire model takes from earlier flights. Lengths are shares of the beeline."""

    own_flights: int = Field(default=MOST_OWN, ge=2, le=MOST_OWN)
    """How many of its own latest flights an animal may follow."""
    other_flights: int = Field(default=MOST_OTHERS, ge=0, le=MOST_OTHERS)
    """How many of other animals' latest flights it may follow, the nearest first."""
    other_animals: int = Field(default=100, ge=1)
    """The most animals searched for those, so that the cost stays linear in the animals."""
    fitted_releases: int = Field(default=5, ge=1)
    """The latest releases that a fit learns from."""
    least_flights: int = Field(default=24, ge=1)
    """Earlier releases are added until a fit has this many flights."""
    most_flights: int = Field(default=200, ge=1)
    """The most flights that a fit learns from."""
    surprise_decay: float = Field(default=0.5, ge=0, le=1)
    """The weight that a flight keeps, with each later one, in the mean that surprise is from."""
    volatility_decay: float = Field(default=0.6, ge=0, le=1)
    """The same for its surprise in the animal's volatility."""
    detail_decay: float = Field(default=0.75, ge=0, le=1)
    """The same for its say in a new flight's detail."""
    detail_others: float = Field(default=0.3, ge=0, le=10)
    """The say of another animal's flight, where the animal's own latest has 1."""
    detail_exploring: float = Field(default=0.1, ge=0, le=10)
    """The say of the beeline."""
    detail_wandering: float = Field(default=2.0, ge=0, le=10)
    """The fall in a flight's log say with the share of its length spent on loops and wiggles."""
    detail_likeness: float = Field(default=0.02, ge=1e-6, le=10)
    """The distance between broad shapes at which a flight's say is halved."""
    detail_forgetting: float = Field(default=0.5, ge=0, le=1000)
    """The odds against sideways detail recurring, for an animal whose volatility is zero."""


class ForecastSettings(Section):
    """How journeys are forecast."""

    from_release: int | None = Field(None, ge=0, le=10**15)
    """Forecast every release from this one on, each from lower release numbers only. Default:
    each animal's next release."""
    forecast_draws: int = Field(200, ge=2, le=10_000)
    """Simulated journeys in each forecast."""
    forecast_model: VariantName = WHOLE_MODEL
    """The whole model, a variant that lacks one of its parts, or the route model of the paper."""
    forecast_priors: ForecastPriors = ForecastPriors()
    """Priors of the forecasting model."""
    forecast_history: ForecastHistory = ForecastHistory()
    """Which earlier flights the forecasting model uses, and how it weighs them."""

    @property
    def forecasts_by_route(self) -> bool:
        """Whether each animal is forecast alone, by the route model of its last two journeys."""
        return self.forecast_model == "published"
