import dataclasses
import sys

import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import twosample as ts
from reported import ATTRIBUTE, MARKUP, results

FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.Table}
each_library = pytest.mark.parametrize("library", FRAMES)


def rows(result, library):
    frame = nw.from_native(result.to_frame(library))
    return [tuple(None if pd.isna(cell) else cell for cell in row) for row in frame.rows()]


@each_library
def test_each_column_has_its_test_and_its_first_finding(library):
    result = results()["markup"]
    assert type(result.to_frame(sys.modules[library])) is FRAMES[library]
    tests = {key: dataclasses.astuple(row) for key, row in result.columns.items()}
    texts = {finding.kind: finding.text for finding in result.findings}
    assert rows(result, library) == [
        (MARKUP, *tests[MARKUP], True, "extremes", texts["extremes"]),
        (ATTRIBUTE, *tests[ATTRIBUTE], True, "category", texts["category"]),
        ("u", *tests["u"], False, "dependence", texts["dependence"]),
        ("v", *tests["v"], False, "dependence", texts["dependence"]),
    ]
    assert rows(results()["alike"], library)[0][3:] == (False, None, None)


def test_a_column_differs_if_a_finding_names_it_alone():
    result = results()["findings"]
    unmoved = dict.fromkeys(result.columns, ts.ColumnResult(1.0, 0.0))
    frame = dataclasses.replace(result, columns=unmoved).to_frame()
    assert frame.column[frame.differs].tolist() == ["air_time", "origin"]


@each_library
def test_without_columns_there_are_those_of_the_findings_or_none(library):
    full = results()["findings"]
    only_findings = dataclasses.replace(full, columns=None)
    expected = {(name, None, None, True) for name in full.columns}
    assert {row[:4] for row in rows(only_findings, library)} == expected
    empty = results()["old gram"]
    assert rows(empty, library) == []
    schemas = [nw.from_native(r.to_frame(library)).schema for r in (full, only_findings, empty)]
    assert schemas[0] == schemas[1] == schemas[2]


@each_library
@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ([3, 0], [3, 0]),
        ([1, "1"], ["1", "'1'"]),
        ([("a", 1), None, "\ud800"], ["('a', 1)", "None", "\\ud800"]),
        ([2**70], [str(2**70)]),
    ],
    ids=["integers", "alike as text", "mixed", "huge"],
)
def test_any_key_names_a_row(library, keys, names):
    columns = dict.fromkeys(keys, ts.ColumnResult(0.5, 0.1))
    result = dataclasses.replace(results()["alike"], columns=columns)
    assert [row[0] for row in rows(result, library)] == names


def test_an_unknown_or_absent_library_is_named(monkeypatch):
    result = results()["alike"]
    for library in ("excel", pytest, None):
        with pytest.raises(ValueError, match='library must be "pandas", "polars"'):
            result.to_frame(library)
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(ModuleNotFoundError, match="needs polars"):
        result.to_frame("polars")
