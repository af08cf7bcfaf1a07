"""A fitted reference. The long runs, on real batches, are in benches/production.py."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
import twosample as ts
from problems import faults
from simulation import count

FILES = Path(__file__).parent / "files"


def day(rng, rows=200):
    """Each day has its own delays, and its own favourite shop."""
    orders = faults.orders(rng, rows)
    orders.loc[: rows // 5, "shop"] = f"shop {rng.integers(30)}"
    return orders.assign(delay=orders.delay + rng.normal())


def history(rng, days=39):
    return pd.concat([day(rng).assign(date=k) for k in range(days)], ignore_index=True)


@pytest.fixture(scope="module")
def daily():
    return ts.Reference(history(np.random.default_rng(1)), batches="date", rng=0)


@pytest.fixture(scope="module")
def pooled():
    return ts.Reference(faults.orders(np.random.default_rng(1), 600), rng=0)


def test_level_without_batches():
    def rejects(rng):
        reference = ts.Reference(rng.exponential(size=(60, 2)), rng=rng)
        return ts.compare(reference, rng.exponential(size=(20, 2)), n_resamples=99, rng=rng).reject

    assert count(rejects, 400) <= oracle.most_rejections(400)


def test_level_with_batches_that_all_differ():
    def rejects(rng):
        levels = rng.normal(size=(21, 1, 2))
        rows = rng.normal(levels, size=(21, 40, 2))
        reference = ts.Reference(np.vstack(rows[1:]), batches=np.repeat(range(20), 40), rng=rng)
        return ts.compare(reference, rows[0]).reject

    assert count(rejects, 600) <= oracle.most_rejections(600)


def test_the_pvalue_is_the_rank_of_the_score(daily, rng):
    result = ts.compare(daily, day(rng))
    assert len(result.null_distribution) == 40
    assert result.pvalue == pytest.approx(np.mean(result.null_distribution >= result.score))
    assert result.moved is None


FAULTS = {
    "missing": ("rating", lambda _: np.nan),
    "category": ("shop", lambda _: "test"),
    "value": ("rating", lambda _: 0.25),
    "extremes": ("weight", lambda cells: 1000 * cells),
    "dependence": ("weight", lambda cells: cells.to_numpy()[::-1]),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_finding_is_the_fault_and_not_how_any_day_differs(kind, daily, rng):
    (column, values), today = FAULTS[kind], day(rng)
    today.loc[100:179, column] = values(today.loc[100:179, column])
    first = ts.compare(daily, today, rng=0).findings[0]
    assert (first.kind, column in first.columns) == (kind, True)
    assert first.rows(today).mean() == first.share_b


def test_too_few_batches_are_said_plainly(rng):
    reference = ts.Reference(history(rng, 9), batches="date")
    result = ts.compare(reference, day(rng).assign(rating=9))
    assert (result.reject, result.smallest_pvalue) == (False, pytest.approx(0.1))
    assert "Too few batches to tell: the test cannot reject" in result.summary


@pytest.mark.parametrize("name", ["daily", "pooled"])
def test_the_score_has_no_ceiling(name, request, rng):
    reference, today = request.getfixturevalue(name), faults.orders(rng, 200)
    shifted = (today.assign(rating=today.rating + by) for by in (0, 2, 1e2, 1e9, 1e90))
    scores = [ts.compare(reference, batch, rng=0).score for batch in shifted]
    assert np.isfinite(scores).all()
    assert scores == sorted(scores)
    assert scores[-1] > scores[-2] > scores[1] > scores[0]


SCHEMA_FAULTS = {
    "'rating' is absent.": lambda rows: rows.drop(columns="rating"),
    "'note' is new.": lambda rows: rows.assign(note="none"),
    "'rating' holds text, where it held numbers.": lambda rows: rows.assign(rating="good"),
    "'rating' is infinite in 1% of rows.": lambda rows: rows.assign(
        rating=rows.rating.mask(rows.index < 2, np.inf)
    ),
}


@pytest.mark.parametrize("text", SCHEMA_FAULTS)
@pytest.mark.parametrize("name", ["daily", "pooled"])
def test_a_fault_of_the_schema_is_certain_and_the_rest_is_still_compared(name, text, request, rng):
    today = faults.orders(rng, 200)
    today.loc[100:, "items"] = np.nan
    result = ts.compare(request.getfixturevalue(name), SCHEMA_FAULTS[text](today), rng=0)
    assert (result.reject, result.pvalue) == (True, math.ulp(0))
    first, second, *_ = result.findings
    assert (first.kind, first.text, first.columns) == ("schema", text, (text.split("'")[1],))
    assert (second.kind, second.columns) == ("missing", ("items",))
    assert text.split("'")[1] in result.to_html()


def test_a_batch_in_another_form_gives_the_same_result(rng):
    def table(rows):
        when = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 9999, rows), unit="h")
        extras = {
            "at": when,
            "id": rng.permutation(rows),
            "vector": list(rng.normal(size=(rows, 3))),
        }
        return faults.orders(rng, rows).assign(**extras)

    reference, today = ts.Reference(table(400), exclude="id", rng=0), table(100)
    expected = ts.compare(reference, today, rng=0)
    assert all(finding.kind != "schema" for finding in expected.findings)
    forms = [
        today.drop(columns="id"),
        today[today.columns[::-1]],
        today.astype({"items": int, "shop": "category", "at": "datetime64[s]"}),
        pl.from_pandas(today),
        today.to_dict("records"),
    ]
    assert all(ts.compare(reference, form, rng=0) == expected for form in forms)


def test_dask_and_memory_give_one_reference(rng, monkeypatch):
    monkeypatch.setattr("twosample._reading.pieces.STEP_CELLS", 1000)
    rows, today = history(rng, 25), day(rng)
    lazy = ts.Reference(dd.from_pandas(rows, npartitions=4), batches="date", rng=0)
    assert pickle.dumps(lazy) == pickle.dumps(
        ts.Reference(rows, batches=rows.date, exclude="date", rng=0)
    )
    assert ts.compare(lazy, dd.from_pandas(today, npartitions=3), rng=0) == ts.compare(
        lazy, today, rng=0
    )


def test_a_large_reference_keeps_a_draw_that_fits_a_small_file(rng, tmp_path):
    notes = [f"{k:0500}" for k in range(60_000)]
    reference = ts.Reference({"size": np.arange(60_000.0), "note": notes}, rng=0)
    reference.save(tmp_path / "usual")
    assert (tmp_path / "usual").stat().st_size < 20e6
    # The draw reaches over all the rows, which were sorted.
    batch = {"size": np.arange(100, 60_000, 200.0), "note": notes[100::200]}
    assert ts.compare(reference, batch, rng=0).columns["size"].effect < 0.05


def test_threads_share_a_reference(daily, rng):
    batches = [day(rng) for _ in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda batch: ts.compare(daily, batch, rng=0), batches))
    assert together == [ts.compare(daily, batch, rng=0) for batch in batches]


def test_saving_and_pickling_change_nothing(daily, rng, tmp_path):
    (path := tmp_path / "usual").write_text("the last one")
    daily.save(path)
    today = day(rng).assign(rating=np.nan)
    copies = [ts.Reference.load(path), pickle.loads(pickle.dumps(daily))]
    assert all(ts.compare(own, today, rng=0) == ts.compare(daily, today, rng=0) for own in copies)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda _: b"", "cut short"),
        (lambda whole: whole[:20], "cut short"),
        (lambda whole: whole[:-1], "cut short"),
        (lambda whole: whole + b"\n", "damaged"),
        (lambda whole: whole[:99] + bytes([whole[99] ^ 1]) + whole[100:], "damaged"),
        (lambda whole: whole[:12] + b"\2" + whole[13:], "newer format version 2"),
        (pickle.dumps, "not a saved reference"),
        (lambda _: (FILES / "monitor-1.twosample").read_bytes(), "holds a monitor"),
    ],
)
def test_a_bad_file_gets_a_clear_error(spoil, error, tmp_path):
    (tmp_path / "bad").write_bytes(spoil((FILES / "reference-1.twosample").read_bytes()))
    with pytest.raises(ValueError, match=error):
        ts.Reference.load(tmp_path / "bad")


def test_a_path_that_fails_gets_the_systems_error(pooled, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        ts.Reference.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError):
        pooled.save(tmp_path / "absent" / "usual")


def stored_rows(rows):
    """The rows of the files of version 1."""
    at = np.datetime64("2026-01-01") + (np.arange(rows) % 10).astype("m8[h]")
    size = [None if row % 10 == 3 else row * 37 % 101 / 4 for row in range(rows)]
    return {"size": size, "colour": ["red", "grün"] * (rows // 2), "at": at}


def test_files_of_version_1_open():
    reference = ts.Reference.load(FILES / "reference-1.twosample")
    assert repr(reference) == "Reference(200 rows, 3 columns, 20 batches)"
    assert reference.columns == {"size": "numbers", "colour": "text", "at": "dates"}
    assert not ts.compare(reference, stored_rows(10) | {"day": [0] * 10}).reject
    assert ts.compare(reference, stored_rows(10) | {"colour": ["blue"] * 10}).reject

    monitor = ts.Monitor.load(FILES / "monitor-1.twosample")
    assert repr(monitor) == "Monitor(run_length=1000, after 10 rows)"
    assert 10 <= monitor.update(stored_rows(10) | {"colour": ["blue"] * 10})[0].row < 20


def test_findings_that_were_pickled_with_version_1_still_pick_their_rows():
    result, batch = pickle.loads((FILES / "findings-1.pickle").read_bytes())
    assert len(result.findings) >= 3
    assert all(own.rows(batch).mean() == own.share_b for own in result.findings)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda own: ts.compare(own, [[1] * 5]), "at least 2"),
        (lambda own: ts.compare(day(np.random.default_rng(0)), own), "must be the first side"),
        (lambda own: ts.compare(own, day(np.random.default_rng(0)), tolerance=0.1), "batches"),
        (lambda own: ts.compare(own, day(np.random.default_rng(0)), n_resamples=9), "no kernels"),
        (lambda _: ts.Reference([1, np.inf, 3]), "infinite"),
        (lambda _: ts.Reference([1, 2, 3], batches=[1, 2]), "3 rows, but batches has 2"),
        (lambda _: ts.Reference({"x": [1, 2, 3]}, batches="day"), "day"),
        (lambda _: ts.Reference(ts.Sample([1, 2, 3], serial=True)), "independent rows"),
        (lambda _: ts.Reference(range(6000), batches=range(6000)), "limit is 5000"),
    ],
)
def test_bad_calls(call, error, daily):
    with pytest.raises((ValueError, TypeError), match=error):
        call(daily)


def test_a_batch_is_not_unusual_for_its_size_alone():
    def rejects(rng):
        reference = ts.Reference(rng.normal(size=1950), batches=np.arange(1950) // 50, rng=rng)
        return ts.compare(reference, rng.normal(size=2000), rng=rng).reject

    assert count(rejects, 60) <= oracle.most_rejections(60)


def test_a_category_is_new_only_if_no_kept_row_has_it():
    reference = ts.Reference(np.array(["a", "b"] * 50_000 + ["rare"] * 3), rng=0)
    first = ts.compare(reference, ["a", "b"] * 90 + ["rare"] * 20, rng=0).findings[0]
    assert first.text == "Column 0 is 'rare' in 10% of rows, up from 0.003%."


def test_a_column_without_values_has_no_type(rng):
    reference = ts.Reference({"x": rng.normal(size=300), "note": [None] * 300}, rng=0)
    batch = {"x": rng.normal(size=100), "note": ["late"] + [None] * 99}
    assert all(own.kind != "schema" for own in ts.compare(reference, batch, rng=0).findings)


@pytest.mark.parametrize("keys", [[2019, 2020], list(pd.date_range("2020", periods=2))])
def test_columns_are_matched_by_names_of_any_type(keys, rng):
    reference = ts.Reference(pd.DataFrame(rng.normal(size=(200, 2)), columns=keys), rng=0)
    batch = pd.DataFrame(rng.normal([0, 3], size=(100, 2)), columns=keys)
    first = ts.compare(reference, batch, rng=0).findings[0]
    assert (first.columns, first.rows(batch).mean()) == ((keys[1],), first.share_b)
    assert ts.compare(reference, batch.rename(columns={keys[0]: 7})).findings[0].kind == "schema"
