"""Settings and priors of the route model."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat

from pilotage.settings.base import Section


class LogNormal(Section):
    """A log-normal prior on a positive quantity."""

    median: PositiveFloat | None = None
    """The median, in the quantity's own unit. Left out, it scales with the journey."""
    sd: float = Field(default=1.0, ge=0.01, le=10)
    """The standard deviation of the natural logarithm: 1 spans a factor of 7 either way (95%)."""


class RoutePriors(Section):
    """Priors on the five hyperparameters of the route model."""

    route_scale: LogNormal = LogNormal()
    """How far the habitual route strays from the beeline (lambda_h), in metres."""
    route_length: LogNormal = LogNormal()
    """The share of the journey over which the route is correlated (sigma_h)."""
    flight_scale: LogNormal = LogNormal()
    """How far a flight strays from the route (lambda), in metres."""
    flight_length: LogNormal = LogNormal()
    """The share of the journey over which a flight's deviation is correlated (sigma)."""
    noise: LogNormal = LogNormal()
    """The error of a fix (eta), in metres."""

    def resolved(self, beeline: float) -> Self:
        """These priors with every median filled in, for a beeline of this many metres.

        The noise's default is the paper's 5 m on a 5 km flight.
        """
        defaults = (beeline / 16, 0.25, beeline / 25, 0.15, beeline / 1000)
        filled = {
            name: LogNormal(median=prior.median or default, sd=prior.sd)
            for (name, prior), default in zip(self, defaults, strict=True)
        }
        return type(self)(**filled)


class RouteSettings(Section):
    """How flights are presented to the route model, and its priors."""

    points: Annotated[int, Field(ge=10, le=100_000)] | Literal["all"] = 100
    """Points to which each flight is resampled, or 'all' for every fix."""
    index: Literal["distance", "time"] = "distance"
    """Whether flights are lined up by the share of the distance flown or of the time taken."""
    published: bool = False
    """Use the method of Mann et al. (2011): time index, 100 points, waypoints as picked."""
    route_priors: RoutePriors = RoutePriors()
    """Priors of the route model."""
    evidence_tolerance: float = Field(0.08, gt=0)
    """The largest Monte Carlo error, in nats, of an evidence found by importance sampling."""
    evidence_climbs: int = Field(12, ge=2, le=1000)
    """Searches for the posterior's modes, from scattered starts, before importance sampling."""
