import pandas as pd
import pytest

from pilotage.data.io.tables import read_table
from pilotage.data.io.values import plain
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


@pytest.mark.parametrize("delimiter", ",;\t| ")
def test_other_delimiters_inside_cells_do_not_mislead(tmp_path, delimiter):
    note = "a;b" if delimiter == "," else "a, b"
    table = pd.DataFrame(
        {"id": ["1", "2", "3"], "size": "1.5" if delimiter == " " else "1,5", "note": note}
    )
    read = table_of(tmp_path, table.to_csv(sep=delimiter, index=False)).frame()
    assert read.to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_late_in_a_long_file(tmp_path, encoding):
    (tmp_path / "t.csv").write_text("id,n\n" + "Ann,1\n" * 90_000 + "Jörg,2\n", encoding=encoding)
    assert read_table(tmp_path / "t.csv").text("id")[-1].as_py() == "Jörg"


def test_plain():
    assert plain(" Länge (cm) ") == "lange_cm"
