"""The columns that name a row's site, animal and release, and the rows that share them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pilotage.data import limits
from pilotage.data.fields.columns import Roles
from pilotage.data.io.cells import distinct, label
from pilotage.data.io.tables import Table

_LABELS = ("site", "animal", "tag", "release", "track")
_FLAGS = ({"0", "1"}, {"true", "false"}, {"yes", "no"})


def group_rows(
    table: Table, roles: Roles, remarks: np.ndarray
) -> Iterator[tuple[np.ndarray | slice, dict[str, str], list[str]]]:
    """The rows with each set of labels, those labels, and the roles that vary in the table.

    `remarks` marks the rows that hold no fix, whose cells are not labels.
    """
    columns: dict[str, tuple[list[str], np.ndarray]] = {}
    for role in (*_LABELS, "group"):
        wanted = role in roles and not (role == "tag" and "animal" in columns)
        if wanted and (column := _coded(table.text(roles[role]), role, remarks)):
            columns[role] = column
    varying = [role for role in _LABELS if role in columns and len(columns[role][0]) > 1]
    blocks: Sequence[np.ndarray | slice] = [slice(None)]
    if varying:
        codes = np.array([columns[role][1] for role in varying])
        order = np.lexsort(codes[::-1])
        edges = np.flatnonzero(np.diff(codes[:, order]).any(axis=0)) + 1
        limits.check_count(f"journeys ({table.name})", len(edges) + 1, limits.JOURNEYS)
        blocks = sorted(np.split(order, edges), key=lambda rows: rows[0])
    for rows in blocks:
        labels = {role: values[codes[rows][0]] for role, (values, codes) in columns.items()}
        yield rows, labels, varying


def _coded(text: pa.Array, role: str, remarks: np.ndarray) -> tuple[list[str], np.ndarray] | None:
    """The labels in a column and which each row has; None if it only bears the name of a label."""
    # A label may be written once, at the head of its block of rows.
    text = pc.if_else(pc.or_(remarks, pc.equal(text, "")), None, text)
    text = pc.fill_null_backward(pc.fill_null_forward(text))
    if text.null_count:
        return None
    values, codes = distinct(text)
    if role in ("tag", "track") and len(values) > len(text) / 2:
        return None  # row numbers
    values, merged = distinct(pa.array(map(label, values)))
    codes = merged[codes]
    is_flag = set(map(str.lower, values)) in _FLAGS and np.count_nonzero(np.diff(codes)) > 1
    return None if role == "release" and is_flag else (values, codes)
