"""Reading layouts: their places, the training that each follows, and their cues."""

import numpy as np
import pandas as pd

from pilotage.data.cues import columns, headers
from pilotage.data.cues.design import Design
from pilotage.data.cues.support import Sheet
from pilotage.data.fields.headers import check_mapping
from pilotage.data.io.tables import Source, Table
from pilotage.data.io.values import distinct, listing, matches, plain
from pilotage.data.origins import length_phrase
from pilotage.errors import InputError
from pilotage.settings import resolve
from pilotage.settings.cues import CueSettings

MOST_LAYOUTS, MOST_PLACES = 500, 200

_OTHER = ("rewarded", "training", "ex_nearest", "note", "notes", "comment", "comments", "")
_LACKING = (
    "No place has the trained value of {!r} in {}, so that cue points nowhere there. If this was "
    "not intended, check its spelling."
)
_UNREAD = (
    "These columns of the layouts were not used: {}. To make one a cue, call it NAME_feature, or "
    "give NAME_x_cm and NAME_y_cm, or NAME_row and NAME_col."
)


def read_layouts(source: Source, settings: CueSettings | None = None) -> Design:
    """Read a table with one row for each place in each layout.

    Without `cues` in the settings, it keeps EX, IN, UF and every further cue that has columns.
    """
    settings = settings or resolve()
    mapping = check_mapping(settings.columns)
    table = columns.read(source, headers.known, "layouts", settings)
    test = columns.given(table, mapping, "test") or columns.require(table, columns.TEST)
    feeder = columns.given(table, mapping, "feeder") or columns.require(table, columns.FEEDER)
    if not len(table):
        raise InputError(f"{table.name}: there are no rows under the header")
    if not (found := headers.cue_columns(table, mapping)):
        raise columns.missing(table, "x_cm", "; were the layouts and the choices swapped?")
    names, layout = columns.labels(table, test)
    feeders, codes = columns.labels(table, feeder, fold=False)
    rows = pd.DataFrame({"layout": layout, "feeder": codes})
    table.refuse(feeder, rows.duplicated().to_numpy(), "appears twice in its layout")
    sizes, place = np.bincount(layout), rows.groupby("layout").cumcount().to_numpy()
    if len(names) > MOST_LAYOUTS or sizes.max() > MOST_PLACES:
        raise InputError(
            f"{table.name}: the limit is {MOST_LAYOUTS} layouts of {MOST_PLACES} places"
        )
    table.refuse(test, sizes[layout] < 2, "has only one place, so there is nothing to choose")

    link, rewarded = (
        columns.given(table, mapping, role, needed=True) or columns.find(table, [role])
        for role in ("training", "rewarded")
    )
    remembered = _remembered(table, (test, link, rewarded), names, layout)
    sheet = Sheet(table, layout, remembered, settings.length_unit)
    shape = (len(names), sizes.max())
    chosen, support, offset, drawn = [], [], [], np.zeros((*shape, 2))
    drawn[layout, place, 0] = place
    notes = []
    for name, kind in headers.wanted(table, found, settings.cues):
        cue, values, shift = getattr(sheet, kind)(name, found.get((name, kind), {}))
        chosen.append(cue)
        support.append(np.zeros(shape))
        offset.append(np.zeros(shape))
        best = pd.Series(values).groupby(layout).transform("max").to_numpy()
        support[-1][layout, place] = np.nan_to_num(values - best)
        offset[-1][layout, place] = shift
        if head := found.get((name, kind), {}).get("feature"):
            lacking = np.unique(layout[(best == 0) & ~matches(table.text(head), "^$")])
            if len(lacking):
                notes.append(_LACKING.format(head, listing([names[i] for i in lacking])))
    if {"x", "y"} <= found.get(("EX", "distance"), {}).keys():
        xy = sheet.positions(found["EX", "distance"])
        drawn[layout, place] = np.where(np.isnan(xy), drawn[layout, place], xy)

    read = {
        test,
        feeder,
        link,
        rewarded,
        *(head for parts in found.values() for head in parts.values()),
    }
    unread = [head for head in table.names if head not in read and plain(head) not in _OTHER]
    trained = () if sheet.remembered is None else np.unique(layout[sheet.remembered]).tolist()
    return Design(
        tuple(chosen),
        tuple(names),
        tuple(tuple(feeders[f] for f in codes[layout == i]) for i in range(len(names))),
        drawn,
        np.stack(support, axis=-1),
        np.stack(offset, axis=-1),
        training=tuple(names[i] for i in trained),
        notes=(*notes, *[_UNREAD.format(listing(unread))] * bool(unread)),
        source=table.name,
        sha256=table.sha256,
        origins=_origins(sheet, [cue.name for cue in chosen], found, read),
    )


def _origins(
    sheet: Sheet, cues: list[str], found: headers.Found, read: set[str | None]
) -> dict[str, str]:
    origins = {}
    for (name, _), parts in found.items():
        if name in cues:
            unit = f", {length_phrase(sheet.metres(parts['x']))}" if "x" in parts else ""
            origins[f"cue {name}"] = f"{listing(parts.values())} of the layouts{unit}"
        else:
            read = read - set(parts.values())
    unused = (head for head in sheet.table.names if head and head not in read)
    return origins | {"not used in the layouts": listing(unused, 20)}


def _remembered(
    table: Table, heads: tuple[str, str | None, str | None], names: list[str], layout: np.ndarray
) -> np.ndarray | None:
    """For each row, the row of the place where its animals were rewarded in training."""
    (test, link, rewarded), default = heads, columns.position("training", names)
    if link is None and default < 0:
        if rewarded:
            raise InputError(f"{table.name}: no layout in column {test!r} is called 'training'")
        return None
    rewarded = rewarded or columns.require(table, ["rewarded"])
    marked, trained = columns.flags(table, rewarded), np.full(len(table), default)
    if link:
        given, codes = distinct(table.text(link))
        trained = np.array([columns.position(name, names) for name in given])[codes]
        empty = matches(table.text(link), "^$")
        own = np.isin(layout, trained) | (default < 0) & np.isin(layout, layout[marked])
        trained = np.where(empty, np.where(own, layout, default), trained)
        table.refuse(link, trained < 0, "does not name a layout")
        first = np.unique(layout, return_index=True)[1][layout]
        table.refuse(link, trained != trained[first], "differs from the rest of its layout")
    remembered = np.zeros(len(table), int)
    for one in np.unique(trained):
        rows = np.flatnonzero(marked & (layout == one))
        if len(rows) != 1:
            line = table.lines[rows[1] if len(rows) else (layout == one).argmax()]
            raise InputError(
                f"{table.name}, line {line}: {rewarded} must be 1 for exactly one place of "
                f"the layout {names[one]!r}, and it is for {len(rows)}"
            )
        remembered[trained == one] = rows[0]
    return remembered
