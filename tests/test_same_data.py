"""The same data, held differently, do not differ; and no way of holding them hides a difference."""

import datetime as dt
import io
import json
import uuid

import dask.array as da
import dask.dataframe as dd
import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import twosample as ts

METHODS = ["permutation", "sketch"]
RNG = np.random.default_rng(0)
# Few distinct values, so that every one of them would show if it were taken for another.
TABLE = pd.DataFrame(
    {
        "thirds": RNG.integers(4, size=200) / 3,
        "small": RNG.integers(1, 4, size=200) / 7e4,
        "large": RNG.integers(1, 4, size=200) * 1e5 / 7,
        "constant": np.pi,
    }
)
CHANCES = RNG.choice([0.1, 0.3, 0.999], size=(60, 2))
NOON = np.array(["2024-03-01 12:00:00.002"] * 50)
DAYS = pd.Series(pd.to_datetime(["2024-03-01", "2024-03-02"] * 20))
IDS = [uuid.UUID(int=k % 3) for k in range(30)]
CUT = pd.Series(pd.cut([0.5, 1.5, 2.5, np.nan] * 10, [0, 1, 2, 3]))
MASKED = np.ma.masked_equal(np.tile([[1, 2], [3, -99]], (20, 1)), -99)


def category(values):
    return pd.Series(values).astype("category")


def through_csv(frame):
    return pd.read_csv(io.StringIO(frame.to_csv(index=False)))


SAME = {
    "arithmetic": ([0.1 + 0.2] * 10, [0.3] * 10),
    "JSON": (TABLE, pd.read_json(io.StringIO(TABLE.to_json()))),
    "CSV": (TABLE, through_csv(TABLE)),
    "widened float32": (TABLE, TABLE.astype("float32").astype("float64")),
    "bfloat16": (CHANCES, CHANCES.astype(np.float32).astype(ml_dtypes.bfloat16)),
    "narrow whole numbers": (np.full(50, 1_700_000_001), np.full(50, 1_700_000_001, np.float32)),
    "large integers as floats": (np.full(50, 2**60 + 1), np.full(50, 2.0**60)),
    "units of time": (NOON.astype("M8[ns]"), NOON.astype("M8[us]")),
    "a coarser unit of time": (
        NOON.astype("M8[ns]") + np.timedelta64(1234, "ns"),
        NOON.astype("M8[ms]"),
    ),
    "dates as text": (NOON, NOON.astype("M8[ns]")),
    "zones in text": (["2024-03-01T13:00:00.002+01:00"] * 50, NOON.astype("M8[us]")),
    "distant dates": (
        [dt.date(9999, 12, 31), dt.date(1, 1, 1)] * 9,
        ["9999-12-31", "0001-01-01"] * 9,
    ),
    "blanks among dates": (["2024-03-01", ""] * 20, [dt.date(2024, 3, 1), None] * 20),
    "category of integers": (category([0, 1] * 20), [0, 1] * 20),
    "category of dates": (category(DAYS.dt.date), category(DAYS)),
    "category of bytes": (category([b"a", b"b"] * 20), category(["a", "b"] * 20)),
    "category of floats": (category(np.float32([0.1, 0.2] * 20)), category([0.1, 0.2] * 20)),
    "Arrow dictionary": (pa.array([0, 1] * 20).dictionary_encode(), [0, 1] * 20),
    "masked rows": (list(MASKED), MASKED),
    "mixed, saved": (pd.DataFrame({"c": ["x", "y", 7] * 10}), {"c": ["x", "y", "7"] * 10}),
    "UUIDs": (IDS, list(map(str, IDS))),
    "Arrow UUIDs": (pa.array([key.bytes for key in IDS], pa.uuid()), IDS),
    "intervals through Arrow": (CUT, pa.array(CUT)),
    "intervals through Polars": (CUT, pl.from_arrow(pa.array(CUT.astype("interval")).storage)),
    "intervals, saved": (CUT.to_frame("c"), through_csv(CUT.to_frame("c"))),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", SAME)
def test_the_same_data_do_not_differ(case, method):
    a, b = SAME[case]
    assert ts.compare(a, b, method=method, rng=0).pvalue == 1
    assert ts.compare(b, a, method=method, rng=0).pvalue == 1


def test_rounding_is_no_difference_in_any_model():
    copy, site = TABLE.astype("float32").astype("float64"), np.arange(200) // 7
    times = [ts.PointProcess(side.thirds, window=(0, 2)) for side in (TABLE, copy)]
    calls = [
        (TABLE, copy, {"paired": True}),
        (ts.Sample(TABLE[1:], strata=site[1:]), ts.Sample(copy, strata=site), {}),
        (ts.Regression(TABLE, "constant"), ts.Regression(copy, "constant"), {}),
        (ts.Regression(TABLE, "large"), ts.Regression(copy, "large"), {}),
        (TABLE, ts.CredalSet([copy, copy + 1]), {}),
        (*times, {}),
    ]
    assert all(ts.compare(a, b, rng=0, **options).pvalue > 0.5 for a, b, options in calls)
    assert ts.mmd(TABLE, copy).statistic <= 0
    assert ts.witness(TABLE, copy, copy) == pytest.approx(0, abs=1e-12)


def test_a_side_that_the_pilot_misses_is_rounded_too():
    assert ts.compare(np.full(500_000, 0.3), [0.1 + 0.2] * 20, rng=0).pvalue == 1


def test_numerals_are_text_in_a_category_as_in_a_plain_column():
    for hold in (list, category):
        with pytest.raises(TypeError, match=r"holds numbers in .* but text in"):
            ts.compare(hold([0, 1] * 20), hold(["0", "1"] * 20))


@pytest.mark.parametrize("what", ["groups", "strata"])
def test_dates_as_labels_match_across_libraries(what, rng):
    x, y = rng.normal(size=(2, 40))
    days = pd.date_range("2024-03-01", periods=10).repeat(4)
    codes, paired = np.arange(40) // 4, what == "groups"
    expected = ts.compare(*(ts.Sample(z, **{what: codes}) for z in (x, y)), paired=paired, rng=0)
    for labels in (pl.Series(days.date.tolist()), days.astype(str), days.tz_localize("UTC")):
        a, b = ts.Sample(x, **{what: pd.Series(days)}), ts.Sample(y, **{what: labels})
        assert ts.compare(a, b, paired=paired, rng=0) == expected


CURVE = pd.DataFrame({"x": np.arange(300.0), "y": np.sin(np.arange(300) / 30), "key": range(300)})


@pytest.mark.parametrize(
    "query",
    [
        lambda lazy: lazy.unique(),
        lambda lazy: lazy.group_by("key").mean(),
        lambda lazy: lazy.sort(pl.col("key").shuffle()),
        lambda lazy: lazy.join(lazy.select("key").unique(), on="key"),
    ],
)
def test_a_lazy_regression_equals_its_collected_self(query):
    lazy = query(pl.LazyFrame(CURVE)).drop("key")
    a, b = ts.Regression(lazy, "y"), ts.Regression(lazy.collect(), "y")
    assert ts.compare(a, b, rng=0).pvalue == 1


@pytest.mark.parametrize(
    "compare",
    [
        lambda lazy: ts.compare(ts.Regression(lazy, "y"), ts.Regression(CURVE, "y")),
        lambda lazy: ts.compare(ts.Sample(lazy, strata="key"), ts.Sample(CURVE, strata="key")),
        lambda lazy: ts.compare(lazy, CURVE),
        lambda lazy: ts.compare(CURVE, ts.CredalSet([lazy, CURVE])),
        lambda lazy: ts.witness(CURVE, lazy, lazy),
    ],
)
def test_a_query_runs_once(compare):
    runs = []

    def counted(rows):
        runs.append(len(rows))
        return rows

    compare(pl.LazyFrame(CURVE).map_batches(counted))
    compare(dd.from_pandas(CURVE, npartitions=1).map_partitions(counted, meta=CURVE[:0]))
    assert runs == [300, 300]


@pytest.mark.parametrize("lazy", [pl.LazyFrame(CURVE), dd.from_pandas(CURVE, npartitions=2)])
def test_rows_of_two_queries_are_not_matched(lazy):
    x, y = (lazy.select(k) if isinstance(lazy, pl.LazyFrame) else lazy[[k]] for k in "xy")
    for a, b, paired in [
        (ts.Regression(x, y), ts.Regression(CURVE[["x"]], CURVE.y), False),
        (ts.Sample(x, groups=y), CURVE[["x"]], False),
        (x, x, True),
    ]:
        with pytest.raises(ValueError, match="lazy query may give its rows in another order"):
            ts.compare(a, b, paired=paired)


def test_dask_arrays_given_apart_are_computed_together():
    shuffled = da.from_array(CURVE.to_numpy(), -1).map_blocks(np.random.default_rng().permutation)
    a, b = ts.Regression(shuffled[:, 0], shuffled[:, 1]), ts.Regression(CURVE.x, CURVE.y)
    assert ts.compare(a, b, rng=0).pvalue == 1


def test_a_stored_index_is_not_data(tmp_path):
    frame = pd.DataFrame({"x": np.arange(100) % 5}, pd.Index(np.arange(100) ** 2, name="id"))
    dd.from_pandas(frame.rename_axis(None), npartitions=2).to_parquet(tmp_path)
    for reader in (pq.read_table, pl.read_parquet):
        result = ts.compare(*map(reader, sorted(tmp_path.iterdir())), rng=0)
        assert (result.pvalue, list(result.columns)) == (1, ["x"])
    first, second = pa.table(frame[:50]), pa.table(frame[50:])
    assert list(ts.compare(first, second).columns) == ["x"]
    assert ts.compare(ts.Sample(first, groups="id"), second).pvalue == 1
    assert list(ts.compare(first, pl.from_arrow(second)).columns) == ["x", "id"]


@pytest.mark.parametrize(
    "grouped", [pd.DataFrame.groupby, lambda t, k: pl.DataFrame(t).group_by(k)]
)
def test_the_key_of_a_grouped_table_is_left_out(grouped, rng):
    frame = pd.DataFrame({"x": rng.normal(size=90), "source": np.repeat([1, 2, 3], 30)})
    sources = ts.CredalSet(grouped(frame, "source"))
    for sample in (frame[["x"]], frame.assign(source=9)):
        result = ts.compare(sample, sources, rng=0)
        assert result.pvalue > 0.5
        assert set(result.mixture_b) == {1, 2, 3}


def late_numbers(first):
    return pd.DataFrame({"c": pd.Series([None] * 100 + list(range(first, first + 200)), dtype="O")})


def iso_dates(year):
    return pd.date_range(str(year), periods=50).astype(str).tolist()


DIFFERENT = {
    "numbers after gaps": (late_numbers(0), late_numbers(1000)),
    "numbers before gaps": (late_numbers(0)[::-1], late_numbers(1000)[::-1]),
    "dates as text": (iso_dates(2020), iso_dates(2030)),
    "dates among text": (["n/a", *iso_dates(2020)], ["n/a", *iso_dates(2030)]),
    "numbers among text": (["n/a", *range(50)], ["n/a", *range(100, 150)]),
    "large integers": (np.full(50, 2**60), np.full(50, 2**60 + 1)),
    "large Python integers": ([2**70] * 50, [2**70 + 1] * 50),
    "large integers and gaps": (pl.Series([2**60, None] * 50), pa.array([2**60 + 1, None] * 50)),
    "large and small integers": [np.array([0, 2**63 + k] * 50, np.uint64) for k in (0, 1)],
    "Unix times": ([1.7e9] * 50, [1.7e9 + 1] * 50),
    "fractions of Unix times": ([1.7e9] * 50, [1.7e9 + 0.001] * 50),
    "nanoseconds": (NOON.astype("M8[ns]"), NOON.astype("M8[ns]") + np.timedelta64(1, "ns")),
    "midnight and noon": (NOON.astype("M8[us]").astype("M8[D]"), NOON.astype("M8[us]")),
    "tiny numbers": ([0.0] * 50, [1e-12] * 50),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", DIFFERENT)
def test_a_difference_is_not_hidden(case, method):
    assert ts.compare(*DIFFERENT[case], method=method, rng=0).pvalue < 0.01


def test_a_column_is_judged_by_rows_that_the_pilot_lacks():
    gaps = pd.DataFrame({"c": pd.Series([None] * 200_000, dtype="O")})
    result = ts.compare(gaps, late_numbers(0)[90:130], rng=0)
    assert (result.method, result.reject) == ("sketch", True)
    with pytest.raises(TypeError, match=r"holds numbers in .* but text in"):
        ts.compare(pd.concat([gaps, late_numbers(0)[-1:]]), {"c": ["a", "b"]})


def test_large_integers_give_what_small_ones_do(rng):
    x, y = rng.integers(50, size=(2, 40, 2))
    assert ts.compare(x + 2**62, y + 2**62, rng=0) == ts.compare(x, y, rng=0)
    with pytest.raises(ValueError, match="float64 cannot tell apart"):
        ts.compare(x + 2**62, y + 2**62, kernels=ts.kernels.Linear())


def with_names(rng, prefix):
    x, y = rng.normal(size=(2, 60))
    return pd.DataFrame({"x": x, "y": y, "name": [f"{prefix}{k}" for k in range(60)], "kind": "k"})


@pytest.mark.parametrize(
    "compare",
    [
        ts.compare,
        lambda a, b: ts.compare(a, b, method="sketch"),
        lambda a, b: ts.compare(a, b, paired=True),
        lambda a, b: ts.compare(ts.Regression(a, "y"), ts.Regression(b, "y")),
        lambda a, b: ts.compare(a, ts.CredalSet([b[:30], b[30:]])),
    ],
)
def test_a_column_that_is_not_compared_is_named(compare, rng):
    result = compare(with_names(rng, "a"), with_names(rng, "b"))
    assert result.not_compared == ("name",)
    assert "not compared, as too few values repeat: 'name'\n" in str(result)


def test_names_that_print_alike_stay_apart(rng):
    a, b = (pd.DataFrame(z, columns=[1, "1"]) for z in rng.normal(size=(2, 20, 2)))
    assert list(json.loads(json.dumps(ts.compare(a, b).to_dict()))["columns"]) == ["1", "'1'"]


def test_distances_are_not_taken_for_a_kernel():
    z = np.r_[0:10, 100:110]
    distances = abs(z[:, None] - z)

    def compare(matrix):
        return ts.compare(ts.Gram(matrix, range(10)), ts.Gram(matrix, range(10, 20)), rng=0)

    with pytest.raises(ValueError, match=r"looks like distances.*negate them"):
        compare(distances)
    assert compare(-distances).reject
    for width in (1, 30, 1e4):
        assert compare(np.exp(-distances / width) - np.eye(20)).reject


@pytest.mark.parametrize("kernel", [ts.kernels.Linear(), ts.kernels.Energy(2)])
def test_a_kernel_that_underflows_is_refused(kernel, rng):
    x = rng.normal(size=30) * 1e-200
    with pytest.raises(ValueError, match="too small for float64"):
        ts.compare(x, x + 3e-200, kernels=kernel)
    with pytest.raises(ValueError, match="too small for float64"):
        ts.mmd(x, x + 3e-200, kernel=kernel)


X, Y = CURVE[["x"]], CURVE.y
MATRIX, FIRST = pd.DataFrame(np.eye(300)), pd.Series(np.arange(300) < 100)


@pytest.mark.parametrize(
    "call",
    [
        lambda order: (ts.Regression(X, order(Y)), ts.Regression(X, Y), {}),
        lambda order: (ts.Sample(X, groups=order(CURVE.key // 5)), X, {}),
        lambda order: (ts.Sample(X, strata=order(FIRST)), ts.Sample(X, strata=FIRST), {}),
        lambda order: (ts.Gram(MATRIX, order(FIRST)), ts.Gram(MATRIX, ~FIRST), {}),
        lambda order: (X, order(X), {"paired": True}),
        lambda order: (ts.Regression(X, Y), ts.Regression(order(X), order(Y)), {"paired": True}),
        lambda order: ({"x": X.x, "y": order(Y)}, CURVE[["x", "y"]], {}),
    ],
)
def test_an_index_in_another_order_is_ambiguous(call):
    a, b, options = call(lambda rows: rows[::-1])
    with pytest.raises(ValueError, match="in another order"):
        ts.compare(a, b, **options)
    # Other labels altogether can only be meant by position.
    a, b, options = call(lambda rows: rows.set_axis(rows.index + 300))
    assert ts.compare(a, b, rng=0, **options).pvalue > 0.5
