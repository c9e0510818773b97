import pandas as pd
import pytest

from pilotage.data.cells import plain
from pilotage.data.tables import read_table
from pilotage.errors import InputError


def table_of(tmp_path, text, known=None):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return read_table(tmp_path / "t.csv", known)


@pytest.mark.parametrize("known", [None, {"id", "size", "note"}.__contains__])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_text_stays_text_and_rows_keep_their_lines(tmp_path, ending, known):
    lines = [
        "Trials;;",
        "",
        "id;size;note",
        "007;1,5;",
        ";;",
        'NA;2;"a',
        'b"',
        "ID;size;note",
        "7;3",
    ]
    table = table_of(tmp_path, ending.join(lines), known)
    assert table.frame()["id"].to_dict() == {4: "007", 6: "NA", 9: "7"}
    assert table.numbers("size").tolist() == [1.5, 2, 3]


@pytest.mark.parametrize(
    "cells",
    [
        ("1234.5", "-2"),
        ("1234,5", "\N{MINUS SIGN}2"),
        ("1,234.5", "-2.0"),
        ("1.234,5", "-2,0"),
        ("1\N{NO-BREAK SPACE}234,5", " -2 "),
        ("1'234.5", "'-2"),
        ("+1.2345E3", "-2."),
    ],
)
def test_numbers(cells):
    assert read_table(pd.DataFrame({"n": cells})).numbers("n", strict=True).tolist() == [1234.5, -2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,n\nx,1\n\ny,two\n", "line 4: n 'two' is not a number"),
        ('a,n\nx,1\ny,"1,234"\n', "line 3: n '1,234' could hold a decimal mark or a thousands"),
        ("a;n\nx;980\ny;1.020\n", "line 3: n '1.020' could hold a decimal mark or a thousands"),
        ("a,n\nx,1\ny,2,5\nz,3\n", "line 3: more cells than the 2"),
        ('a,n\nx,1\n"y,2\nz,3\n', "line 3: a cell never ends"),
        (" \n", "is empty"),
    ],
)
def test_messages(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        table_of(tmp_path, text).numbers("n", strict=True)


def test_plain():
    assert plain(" Länge (cm) ") == "lange_cm"
