"""Made-up studies whose right reading is known, and a user who answers the reader's questions."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pilotage import InputError, Question, read_tracks
from tests.data.spellings import logged, path

FIRST_DAY = pd.Timestamp("2021-06-14 09:00:07")
FIXES, TICK = 40, 10


@dataclass
class Trip:
    animal: str
    release: int
    xy: np.ndarray
    began: pd.Timestamp
    tick: float = TICK
    extra: dict = field(default_factory=dict)

    @property
    def table(self):
        return logged(self.xy, self.began, tick=self.tick)

    @property
    def seconds(self):
        return np.arange(len(self.xy)) * self.tick

    @property
    def length(self):
        return np.hypot(*np.diff(self.xy, axis=0).T).sum()


def trips(animals=("anna", "bert"), releases=3, schedule="by turns", seed=0, **where):
    """Journeys on the same days an hour apart, ``together``, or one animal ``after`` another."""
    found = []
    for a, animal in enumerate(animals):
        for n in range(releases):
            days = n + a * releases * (schedule == "after")
            began = FIRST_DAY + pd.Timedelta(days=days, hours=a * (schedule == "by turns"))
            found.append(Trip(animal, n + 1, path([seed, a, n], FIXES, **where), began))
    return found


def one_table(study, **columns):
    """All journeys in one table, with columns that are functions of the trip, or constants."""
    return pd.concat(
        (
            t.table.assign(**{k: v(t) if callable(v) else v for k, v in columns.items()})
            for t in study
        ),
        ignore_index=True,
    )


def faults(tracks, study, timed=True, dated=True, names=lambda trip: trip.animal):
    """How a reading differs from the truth; empty if it is right."""
    found = tracks.journeys.query("status == 'ok'")
    if len(found) != len(study):
        return [f"{len(found)} usable journeys, not {len(study)}"]
    wrong = []
    for trip in study:
        own = found[(found["animal"] == names(trip)) & (found["release"] == trip.release)]
        own = own[np.isclose(own["length_m"], trip.length, rtol=2e-3)]
        if timed:
            own = own[np.isclose(own["duration_s"], trip.seconds[-1], rtol=1e-3)]
        if timed and dated:
            own = own[(own["start_time"] - trip.began).abs() <= pd.Timedelta("1s")]
        wrong += [f"no release {trip.release} of {trip.animal}"] * own.empty
    return wrong


def answered(read, depth=3, **options):
    """The reading or, if there is a question, every reading to which its answers lead."""
    try:
        yield read(**options)
    except Question as question:
        for answer in question.answers if depth else ():
            try:
                yield from answered(read, depth - 1, **options | answer.options)
            except InputError:
                continue


def readings(inputs, **options):
    return answered(lambda **given: read_tracks(inputs, **given), **options)
