"""However a table was saved, the command line reads the same values."""

import datetime as dt
import gzip
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import twosample as ts
from twosample._cli.errors import CommandError
from twosample._cli.files import grid, loader, spool
from twosample._cli.files.spellings import Hints

CLEAN = """\
city,day,price,count,paid,zip
Zürich,2024-01-31,1234.5,3,yes,01234
São Paulo,2024-02-01,0.25,,no,10001
Köln,2024-02-02,,1200,yes,00501
New York,2024-02-03,7.0,5,no,10001
"""
TYPED = {
    "city": ["Zürich", "São Paulo", "Köln", "New York"],
    "day": [dt.date(2024, 1, 31) + dt.timedelta(n) for n in range(4)],
    "price": [1234.5, 0.25, None, 7.0],
    "count": [3, None, 1200, 5],
    "paid": ["yes", "no", "yes", "no"],
    "zip": ["01234", "10001", "00501", "10001"],
}
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        if isinstance(content, dict):
            pq.write_table(pa.table(content), path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(tmp_path):
    """Each side, as a dict from a column's name to the kind and value of each cell."""

    def read(*sides, dates=None, decimal=None, sheet=None, exclude=(), **options):
        sides = [side if isinstance(side, list) else [side] for side in sides]
        own = loader.Loader(tmp_path, Hints(dates, decimal), sheet)
        return [cells(table) for table in own.load(sides, exclude=exclude, **options).tables]

    return read


def cells(table):
    return {key: table.column(k).labels() for k, key in enumerate(table.keys)}


def numbers(*values):
    return [None if value is None else ("numbers", value) for value in values]


LAYOUTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace(",", ";").replace("1234.5", "1.234,5").replace(".25", ",25")
    .replace("7.0", "7").replace("1200", "1.200"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Orders, by city\n\n" + CLEAN,
    "padded title": "Orders,,,,,\n" + CLEAN,
    "details": "Exported,2024-03-01\nBy,Ada\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "units": f"{HEADER}\n,,EUR,pieces,,\n{BODY.replace(',,no', ',NA,no')}",
    "total": CLEAN + "Total,,1241.75,1208,,\n",
    "last delimiter": CLEAN.replace("\n", ",\n"),
    "index": f",{HEADER}\n" + "".join(f"{n},{row}\n" for n, row in enumerate(BODY.splitlines())),
    "capitals": f"{HEADER.upper()}\n{BODY}",
    "NA": CLEAN.replace(",,", ",NA,"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_values_of_the_parquet_copy(layout, write, read):
    a, b = read(write("a.parquet", TYPED), write("b.csv", LAYOUTS[layout]))
    assert a == b
    assert b["price"] == numbers(1234.5, 0.25, None, 7)


def test_each_format_alone_gives_the_same_values(write, read, tmp_path):
    frame = pd.DataFrame(TYPED)
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True, date_format="iso")
    frame.set_axis([5, 3, 9, 1]).to_parquet(tmp_path / "index.parquet")
    write("a.CSV.gz", gzip.compress(CLEAN.encode()))
    expected = read(write("a.parquet", TYPED))
    for name in ["a.xlsx", "a.jsonl", "index.parquet", "a.CSV.gz"]:
        assert read(tmp_path / name) == expected


def test_a_workbook_as_people_lay_it_out(write, read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Orders")
    first, *rest = zip(*TYPED.values(), strict=True)
    for row in [["Orders"], [], list(TYPED), first, [], *rest]:
        sheet.append([None, *row])
    book.save(path := tmp_path / "a.xlsx")
    expected = read(write("a.parquet", TYPED))
    assert read(path) == expected

    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(CommandError, match="choose one with --sheet"):
        read(path)
    assert read(path, sheet="Orders") == expected


NOON = dt.datetime(2024, 1, 31, 12, 30)


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ([True, False], ["True", "FALSE"]),
        ([True, False], ["yes", "no"]),
        (["yes", "no"], ["yes", "no"]),
        (["true", "false"], ["true", "false"]),
        (["NA", "DE"], ["NA", "DE"]),
        ([None, "DE"], ["NA", "DE"]),
        (["007", "12"], ["007", "12"]),
        ([7, 12], ["007", "12"]),
        (["7", "12"], ["7", "12"]),
        ([2**60 + 1, -1], [str(2**60 + 1), "-1"]),
        ([Decimal("1.10"), Decimal("0.30")], ["1.1", "3e-1"]),
        ([1234.5, -2.0], ["1,234.5", "\u22122"]),
        ([None, None], ["", ""]),
        ([1.5, None], ["\uff11\uff0e\uff15", "#DIV/0!"]),
        ([[1.5, 2], [3, 4]], ["[1.5, 2]", "[3. 4.]"]),
        ([["x", "y"], []], ["[x, y]", "[]"]),
        ([dt.time(9, 5), dt.time(23, 0, 1)], ["9:05", "23:00:01"]),
        ([dt.timedelta(1, 5), dt.timedelta(0, -1)], ["1 days 00:00:05", "-1 days +23:59:59"]),
        *(
            ([NOON.date()] * 2, [day] * 2)
            for day in [
                "31/01/2024", "1/31/24", "31.01.2024", "2024/1/31", "31 Jan 2024", "31-JAN-24",
                "January 31, 2024", "20240131", "45322", "1706659200000",
            ]
        ),
        *(
            ([NOON] * 2, [time] * 2)
            for time in [
                "2024-01-31T12:30:00.000Z", "2024-01-31 07:00:00-05:30", "1/31/2024 12:30 PM",
                "Wed, 31 Jan 2024 12:30:00 GMT",
            ]
        ),
    ],
)  # fmt: skip
def test_a_spelling_equals_its_value(typed, spelled, write, read):
    copy = write("a.parquet", {"n": [1, 2], "x": typed})
    text = write("b.csv", "n,x\n" + "".join(f'{n},"{x}"\n' for n, x in enumerate(spelled, 1)))
    a, b = read(copy, text)
    assert a == b


@pytest.mark.parametrize(
    ("cell", "option", "way", "value"),
    [
        ("01/02/2024", "dates", "day-first", ("dates", (1706745600, 0))),
        ("01/02/2024", "dates", "month-first", ("dates", (1704153600, 0))),
        ("1,234", "decimal", "comma", ("numbers", 1.234)),
        ("1,234", "decimal", "point", ("numbers", 1234)),
    ],
)
def test_what_is_ambiguous_needs_an_option(cell, option, way, value, write, read):
    path = write("a.csv", f"n;x\n1;{cell}\n2;{cell}\n")
    with pytest.raises(CommandError, match=f"column 'x' of .*a.csv.*'{cell}'.*--{option} {way}"):
        read(path)
    assert read(path, **{option: way})[0]["x"] == [value] * 2
    assert read(path, exclude=["x"])[0]["x"] == [None] * 2
    assert read(path, labels="x")[0]["x"] == [("text", cell)] * 2


def test_points_that_may_mark_thousands(write, read):
    rows = "n;x\n" + "".join(f"{n};{n}.125\n" for n in range(1, 20))
    assert read(write("a.csv", rows))[0]["x"][:1] == numbers(1.125)
    with pytest.raises(CommandError, match="decimals or thousands"):
        read(write("b.csv", rows + "20;870\n"))


def test_the_files_of_a_side_may_differ_in_all_but_their_columns(write, read):
    files = [
        write("1.csv", "day,x,code\n01/02/2024,1,12\n01/02/2024,2,13\n"),
        write("2.csv", "code;x;day\n007;2,5;13/02/2024\n008;;13/02/2024\n"),
        write("3.csv", "day,x,code\n"),
        write("4.jsonl", '{"x": 4, "day": "2024-02-14"}\n'),
    ]
    [side] = read(files)
    assert side["x"] == numbers(1, 2, 2.5, None, 4)
    assert side["code"] == [*(("text", code) for code in ["12", "13", "007", "008"]), None]
    assert side["day"][0] == ("dates", (1706745600, 0))
    with pytest.raises(CommandError, match=r"5.csv lacks column\(s\) \['code'\]"):
        read([*files, write("5.csv", "day,x\n2024-02-15,1\n")])


def test_a_lone_column(write, read):
    assert read(write("a.csv", "x\n1,5\n\n2,25\n")) == [{"x": numbers(1.5, None, 2.25)}]
    assert read(write("b.csv", "1.5\n2\n")) == [{0: numbers(1.5, 2)}]


def test_a_table_of_text_keeps_its_first_row(write, read):
    [side] = read(write("a.csv", "Staff\nname,team\nAda,\n\nBo,red\nCy,blue\nDi,red\n"))
    assert [cell[1] for cell in side["name"]] == ["Ada", "Bo", "Cy", "Di"]


def test_records_become_columns(write, read):
    lines = '{"a": {"b": 1, "c": [1, 2]}, "d": true}\n{"a": {"b": 2, "c": [3, 4]}, "d": null}\n'
    typed = {"a": [{"b": 1, "c": [1, 2]}, {"b": 2, "c": [3, 4]}], "d": [True, None]}
    assert read(write("a.jsonl", lines)) == read(write("a.parquet", typed))


def test_an_array_takes_the_names_of_the_other_side(write, read, tmp_path):
    np.save(path := tmp_path / "a.npy", np.array([[1, 2], [3, 4]], ">f4"))
    a, b = read(path, write("b.csv", "x,y\n1,2\n3,4\n"))
    assert a == b == {"x": numbers(1, 3), "y": numbers(2, 4)}


def test_a_reference_says_what_text_is(write, read):
    path = write("a.csv", "zip,paid,n\n10001,yes,007\n10002,no,8\n")
    reference = ts.Reference({"zip": ["00501", "10001"], "paid": [True, False], "n": [1, 2]})
    [side] = read(path, reference=reference)
    assert side["zip"] == [("text", "10001"), ("text", "10002")]
    assert (side["paid"], side["n"]) == (numbers(1, 0), numbers(7, 8))


def test_pieces_on_disk_and_types_that_change_late(write, tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "PIECE_CELLS", 1)
    monkeypatch.setattr(spool, "_KEPT_BYTES", 0)
    monkeypatch.setattr(loader, "STEP_CELLS", 0)
    rows = "".join(f"{n},{n},{n},\n" for n in range(3000))
    path = write("a.csv", f"x,dirty,code,late\n{rows}0.5,oops,007,1\n")
    [table] = loader.Loader(tmp_path, Hints(), None).load([[path]], exclude=()).tables
    assert len(list(tmp_path.glob("*.arrow"))) == 3
    assert cells(table.take(np.array([3000, 1, 2000]))) == {
        "x": numbers(0.5, 1, 2000),
        "dirty": [("text", "oops"), *numbers(1, 2000)],
        "code": [("text", "007"), ("text", "1"), ("text", "2000")],
        "late": numbers(1, None, None),
    }
    assert cells(table) == cells(table.take(slice(None)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "it is empty"),
        ("a.csv", HEADER, "has no rows"),
        ("a.csv", CLEAN[:-15], "row 5 has 3 cell"),
        ("a.csv", CLEAN + '"Oslo,2024', "line 6 has a stray quote"),
        ("a.csv", "x,x\n1,2\n", "repeats the column name"),
        ("a.jsonl", '{"x": 1}\n{"x": ', "line 2 is not one JSON object"),
        ("a.json", "[1, 2]", "put one on each line"),
        ("a.parquet", CLEAN, "cannot read"),
        ("a.xlsx", CLEAN, "cannot read"),
        ("a.npy", CLEAN, "cannot read"),
        ("a.doc", CLEAN, "must end in .csv"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(name, content, cause, write, read):
    with pytest.raises(CommandError, match=cause) as error:
        read(write(name, content))
    assert name in str(error.value)
