"""Ordinary data are taken as people hold them."""

import datetime as dt
import io
import sys
import time
import tracemalloc
from dataclasses import dataclass

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import twosample as ts
from dask.diagnostics import Profiler
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from oracle import without_names
from twosample._call import progress
from twosample.kernels import Gaussian

METHODS = ["permutation", "sketch"]
X, Y = np.random.default_rng(0).normal([[[0, 0, 0]], [[0, 1, 0]]], size=(2, 60, 3))


def frame(z):
    return pd.DataFrame(z, columns=list("pqr"))


VECTORS = {
    "pandas, lists": lambda z: pd.DataFrame({"v": z[:, :2].tolist(), "w": z[:, 2]}),
    "pandas, arrays": lambda z: pd.DataFrame({"v": list(z[:, :2]), "w": z[:, 2]}),
    "Polars Array": lambda z: pl.DataFrame({"v": z[:, :2], "w": z[:, 2]}),
    "Polars List": lambda z: pl.DataFrame({"v": z[:, :2].tolist(), "w": z[:, 2]}),
    "Arrow": lambda z: pa.table(
        {"v": pa.FixedSizeListArray.from_arrays(z[:, :2].ravel(), 2), "w": z[:, 2]}
    ),
    "dict": lambda z: {"v": z[:, :2], "w": z[:, 2]},
    "records": lambda z: z.view([("v", float, 2), ("w", float)])[:, 0],
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", VECTORS)
def test_a_column_of_vectors_is_one_column(name, method):
    spread = ts.compare(X, Y, method=method, rng=0)
    result = ts.compare(VECTORS[name](X), VECTORS["dict"](Y), method=method, rng=0)
    assert result.kernels == spread.kernels
    assert result.columns == {"v": spread.columns[1], "w": spread.columns[2]}
    assert result.findings[0].columns == ("v",)


@pytest.mark.parametrize(
    "hold", [pd.Series, pl.Series, pa.array, lambda rows: pa.array(rows, pa.list_(pa.float64(), 3))]
)
def test_a_missing_vector_is_missing_cells(hold):
    rows, holed = [None, *X[1:].tolist()], np.r_[np.full((1, 3), np.nan), X[1:]]
    assert ts.compare(hold(rows), Y, rng=0).kernels == ts.compare(holed, Y, rng=0).kernels


TABLES = {
    "dict": lambda z: dict(zip("pqr", z.T, strict=True)),
    "dict of lists": lambda z: frame(z).to_dict("list"),
    "list of dicts": lambda z: frame(z).to_dict("records"),
    "record array": lambda z: frame(z).to_records(index=False),
    "stream": lambda z: pa.table(frame(z)).to_reader(max_chunksize=7),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", TABLES)
def test_tables_without_a_library(name, method):
    expected = ts.compare(frame(X), frame(Y), method=method, rng=0)
    assert ts.compare(TABLES[name](X), TABLES[name](Y), method=method, rng=0) == expected


def test_many_rows_of_text_in_any_library(rng):
    a, b = (rng.choice(["p", "q", None, "2024-03-01"], 12_000).tolist() for _ in "ab")
    expected = ts.compare(a, b, rng=0)
    for hold in (pl.Series, pd.Series, pa.array, pd.Categorical):
        assert ts.compare(hold(a), hold(b), rng=0) == expected


def test_a_stream_on_both_sides_is_read_once():
    stream = TABLES["stream"](X)
    assert ts.compare(stream, stream).sizes == (60, 60)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sparse", [scipy.sparse.csc_matrix, scipy.sparse.coo_array])
def test_sparse_matrices(sparse, method):
    x, y = X * (X > 0), Y * (Y > 0)
    assert ts.compare(sparse(x), y, method=method, rng=0) == ts.compare(x, y, method=method, rng=0)


def test_text_and_a_few_numbers_are_categories():
    mixed = ts.compare(["x", "y", 7] * 10, ["x", 8, 7] * 10, rng=0)
    text = ts.compare(["x", "y", "z"] * 10, ["x", "w", "z"] * 10, rng=0)
    assert without_names(mixed) == without_names(text)


def test_intervals_are_categories():
    a, b = (pd.cut(z[:, 1], [-9, 0, 1, 9]) for z in (X, Y))
    assert ts.compare(a, pa.array(b), rng=0) == ts.compare(a.astype(str), b.astype(str), rng=0)


def test_a_tuple_names_a_column_of_a_multiindex():
    names = pd.MultiIndex.from_tuples([("u", "p"), ("u", "q"), ("v", "r")])
    plain = [frame(z).assign(r=z[:, 2] > 0) for z in (X, Y)]
    nested = [table.set_axis(names, axis=1) for table in plain]
    for model in (
        lambda table, name: ts.Regression(table, name(1)),
        lambda table, name: ts.Sample(table, strata=name(2)),
        lambda table, name: ts.Sample(table, exclude=name(0)),
    ):
        expected = ts.compare(*(model(table, "pqr".__getitem__) for table in plain), rng=0)
        result = ts.compare(*(model(table, names.__getitem__) for table in nested), rng=0)
        assert result.kernels == expected.kernels


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("hold", [pd.DataFrame, pl.DataFrame, pa.table, "Dask"])
def test_any_name_is_only_a_name(hold, method):
    names = ["chunks", "column_names", "^a.*$", "*", "detach", "collect"]
    hold = (lambda t: dd.from_dict(t, npartitions=2)) if hold == "Dask" else hold
    a, b = (
        hold(
            {
                name: (z[:, 0] > 0).astype(str) if k % 2 == 0 else z[:, 1]
                for k, name in enumerate(names)
            }
        )
        for z in (X, Y)
    )
    assert list(ts.compare(a, b, method=method).columns) == names


@pytest.mark.parametrize("name", [r"$\oops{$", "half \ud800 a pair", "long" * 250_000], ids=len)
def test_any_name_is_printed_and_drawn(name):
    names = pd.Index(["p", name, "r"], dtype=object)
    a, b = (pd.DataFrame(z, columns=names) for z in (X, Y))
    figure = Figure()
    axes = iter(figure.subplots(3, 2, sharey="row")[:, 0])
    for result in (
        ts.compare(a, b),
        ts.compare(a, ts.CredalSet({name: a, "other": b})),
        ts.compare(*(ts.Regression(table.iloc[:, :2], "p") for table in (a, b))),
    ):
        assert len(str(result).encode()) < 3000
        assert len(result._repr_html_().encode()) < 100_000
        result.plot(next(axes))
    for ax in figure.axes:
        ax.tick_params(labelleft=True)
    figure.savefig(io.BytesIO())


def test_errors_are_short():
    wide = pd.DataFrame(np.zeros((2, 5000)))
    long = pd.DataFrame({"x" * 10**6: [1, np.inf]})
    for a, b, options in [
        (wide, wide.add_prefix("other"), {}),
        (long, long, {}),
        (long, long.astype(str), {}),
        (X, Y, {"method": "x" * 10**6}),
    ]:
        with pytest.raises((ValueError, TypeError)) as raised:
            ts.compare(a, b, **options)
        assert len(str(raised.value)) < 400


def test_an_event_that_only_rounding_puts_outside_is_on_the_edge():
    for points in (np.float32([0.1, 0.3]), np.float32([0.1, 0.3]).tolist(), [0.1, 0.1 + 0.2]):
        assert ts.PointProcess(points, window=(0, 0.3)).points[1] == 0.3
    with pytest.raises(ValueError, match="outside the window"):
        ts.PointProcess([1.7e9], window=(0, 1.7e9 - 1))


def test_events_and_windows_as_dates_and_times():
    hours = [np.round(24 * z[:, 1].clip(0, 3) / 3) for z in (X, Y)]
    expected = ts.compare(*(ts.PointProcess(h, window=(0, 24)) for h in hours), rng=0).pvalue
    start, day = pd.Timestamp("2024-03-01"), dt.timedelta(1)
    spans = [pd.to_timedelta(h, unit="h") for h in hours]
    for hold, window in [
        (lambda span: span, (0 * day, day)),
        (lambda span: start + span, (start, start + day)),
        (lambda span: pl.Series(start + span), (dt.date(2024, 3, 1), "2024-03-02")),
        (lambda span: (start + span).astype(str), np.array([start, start + day], "M8[ns]")),
    ]:
        result = ts.compare(*(ts.PointProcess(hold(s), window=window) for s in spans), rng=0)
        assert result.pvalue == expected
        result.plot(Figure().subplots()).figure.draw_without_rendering()
    trials = [[dt.time(9), dt.time(17)], [], [dt.time(12)]]
    days = ts.PointProcess.from_trials(trials, window=(dt.time(8), dt.time(18)))
    assert ts.compare(days, days).sizes == (3, 3)
    with pytest.raises(ValueError, match=r"2024-03-05.* outside the window \(2024-03-01"):
        ts.PointProcess(["2024-03-05"], window=(start, start + day))
    with pytest.raises(TypeError, match="holds dates, but its window holds numbers"):
        ts.PointProcess([start], window=(0, 1))


def test_subclasses_and_scalars_of_other_libraries():
    class Batch(ts.Sample):
        pass

    @dataclass(frozen=True)
    class Noted(Gaussian):
        note: str = ""

    class Tensor:
        def __array__(self, dtype=None, copy=None):
            return np.array(2.0, np.float32)

    expected = ts.compare(X, Y, kernels=Gaussian(2), rng=0)
    assert ts.compare(Batch(X), Y, kernels=Noted(Tensor(), "a note"), workers=-1, rng=0) == expected


def test_a_random_state_is_a_source_of_seeds():
    assert ts.compare(X, Y, rng=np.random.RandomState(0)).seed == 4943272570189973


def test_paired_is_true_or_false():
    with pytest.raises(TypeError, match="paired must be True or False, not 'no'"):
        ts.compare(X, Y, paired="no")


def test_one_long_text_does_not_widen_every_cell():
    rows = [["x" * 20000, 1.0]] + [["y", 2.0]] * 10000
    tracemalloc.start()
    ts.compare(rows, rows[:50], method="sketch", n_resamples=19)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 48e6


@pytest.mark.parametrize("stderr", [object(), None])
def test_no_bar_without_a_terminal(stderr, monkeypatch):
    def slow(a, b):
        time.sleep(0.15)
        return a @ b.T

    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", stderr)
    assert ts.compare(X, Y, kernels=[slow, slow]).reject


@pytest.mark.parametrize(
    "call",
    [
        lambda rows, **options: ts.compare(rows, rows[:9], **options),
        lambda rows, **options: ts.gram(rows, kernel=Gaussian(1), **options),
        lambda rows, **options: ts.witness(rows, rows, rows, **options),
    ],
)
def test_the_timeout_covers_reading(call):
    read = []

    class Slow(float):
        def __float__(self):
            read.append(time.sleep(0.01))
            return 1.0

    with pytest.raises(TimeoutError, match=r"its timeout of 0\.05s"):
        call(np.array([[Slow()] * 1000] * 10, object), timeout=0.05, workers=1)
    assert len(read) < 1000


@pytest.mark.filterwarnings("ignore")
def test_a_call_from_the_only_thread_of_a_cluster():
    def task():
        return ts.compare(da.from_array(X, 20), da.from_array(Y, 20), rng=0, timeout=30)

    cluster = LocalCluster(1, threads_per_worker=1, processes=False, dashboard_address=None)
    with cluster, Client(cluster) as client:
        assert client.submit(task).result() == ts.compare(X, Y, rng=0)


def test_dasks_profiler_sees_the_tasks():
    with Profiler() as profiler:
        ts.compare(da.from_array(X, 20), Y, method="sketch")
    assert len(profiler.results) >= 3


def test_too_many_columns_for_a_sketch_are_refused():
    rows = np.broadcast_to(0.0, (10_500, 4097))
    with pytest.raises(ValueError, match="4097 columns are past the limit of 4096"):
        ts.compare(rows, rows)


def test_the_least_pvalue_counts_mirror_splits():
    assert ts.compare([0, 1], [2, 3], kernels=Gaussian(1)).smallest_pvalue == pytest.approx(1 / 3)


def test_a_narrow_kernel_is_not_blamed_on_the_rows():
    summary = str(ts.compare(X, Y, kernels=Gaussian(1e-4)))
    assert "bandwidth is far too narrow" in summary
    assert "Too few" not in summary


# Each kind of column, from a whole number.
KINDS = [
    lambda n: n / 7,
    lambda n: n,
    lambda n: 2**60 + n,
    lambda n: n % 8 > 3 or n > 99,
    lambda n: f"level {n}",
    lambda n: dt.date(2020, 1, 1) + dt.timedelta(n),
    lambda n: dt.datetime(2020, 1, 1) + dt.timedelta(milliseconds=n),
    lambda n: f"{2000 + n}-03-01T12:00:00",
    lambda n: dt.timedelta(seconds=n),
]


def in_pandas(table):
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def in_dask(table):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(in_pandas(table), npartitions=3)


def encoded(table):
    return pa.table([column.dictionary_encode() for column in table.columns], table.schema.names)


FORMS = [
    in_pandas,
    lambda table: in_pandas(table).astype("category"),
    lambda table: pd.DataFrame(table.to_pydict(), dtype=object),
    lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    pl.from_arrow,
    lambda table: pl.from_arrow(table).cast({pl.String: pl.Categorical}),
    lambda table: table,
    encoded,
    in_dask,
    lambda table: in_dask(table).astype("category"),
    lambda table: table.to_pydict(),
]


@pytest.mark.parametrize("method", METHODS)
@settings(derandomize=True, deadline=None, max_examples=6, database=None)
@given(st.integers(0, 2**32))
def test_a_table_differs_from_itself_in_no_form_and_spoiled_in_every_form(method, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(80, 300)
    numbers = rng.integers(rng.integers(2, 40, len(KINDS)), size=(rows, len(KINDS)))
    missing = rng.random(numbers.shape) < rng.choice([0, 0.2], len(KINDS))
    missing[: rng.integers(20)] = True

    def held(numbers, form):
        order = rng.permutation(rows) if rng.random() < 0.7 else np.arange(rows)
        columns = {
            f"c{k}": [None if missing[row, k] else KINDS[k](int(numbers[row, k])) for row in order]
            for k in rng.permutation(len(KINDS))
        }
        return form(pa.table(columns))

    for form in FORMS:
        other, column = FORMS[rng.integers(len(FORMS))], rng.integers(len(KINDS))
        spoiled = numbers.copy()
        spoiled[:, column] += 100
        same, differing = (
            ts.compare(held(numbers, other), held(own, form), method=method, n_resamples=499, rng=0)
            for own in (numbers, spoiled)
        )
        assert same.pvalue > 0.5
        assert max(row.effect for row in same.columns.values()) < 1e-9
        assert differing.reject
        assert [name for name, row in differing.columns.items() if row.effect > 1e-9] == [
            f"c{column}"
        ]
