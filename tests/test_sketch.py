import os
import signal
import time
import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import oracle
import pandas as pd
import pyarrow as pa
import pytest
import twosample as ts
from distributed import Client, LocalCluster
from problems import large as problems
from problems import samples
from problems.effects import true_mmd2
from scipy.stats import rankdata
from simulation import false_alarms, rejections

X, Y = np.random.default_rng(0).normal([[[0, 0, 0]], [[0, 0.1, 0]]], size=(2, 15_001, 3))


def frames():
    kinds = np.array(["p", "q", None, "r"], object)
    return [
        pd.DataFrame(
            {
                "x": z[:, 0],
                "y": np.where(z[:, 2] > 2, np.nan, z[:, 1]),
                "kind": kinds[np.arange(len(z)) % n],
                "row": range(len(z)),
            }
        )
        for z, n in [(X, 3), (Y, 4)]
    ]


def test_large_samples_are_sketched_by_default_and_name_their_columns():
    result = ts.compare(X, Y, rng=0, alpha=0.01)
    assert (result.method, result.reject, result.sizes) == ("sketch", True, (15_001, 15_001))
    assert [k for k, row in result.columns.items() if row.pvalue <= 0.01] == [1]
    assert ts.compare(X[:50], Y[:50]).method == "permutation"
    assert ts.compare(X, Y, rng=0, alpha=0.01, workers=1) == result


@pytest.mark.parametrize("sizes", [(30_000, 30_000), (200_000, 3000)])
def test_the_statistic_estimates_the_mmd(sizes, rng):
    x, y = rng.normal(size=sizes[0]), rng.normal(0.5, size=sizes[1])
    for row in ts.compare(x, y, rng=0).kernels[1:4]:
        bandwidth = row.kernel.bandwidth * np.r_[x, y].std()
        assert row.statistic == pytest.approx(true_mmd2(0.5, 1, bandwidth), rel=0.25)


def assert_statistics_match(x, y, chosen):
    """Compares the `chosen` of the sketch's 8 kernels with the unbiased MMD² over all pairs."""
    z = oracle.rows(np.concatenate([x, y]))
    seen = {"standardised": z / z.std(axis=0), "ranks": rankdata(z, axis=0) / len(z)}
    _, distinct, codes = np.unique(z, axis=0, return_index=True, return_inverse=True)
    counts = [np.bincount(side, minlength=len(distinct)) for side in np.split(codes, [len(x)])]
    members = ts.compare(x, y, method="sketch", n_resamples=9, rng=0).kernels
    for member in (members[index] for index in chosen):
        matrix = oracle.gram(member.kernel, seen[member.scaling][distinct])
        # Leaving out each block's product with itself costs up to one part in 128.
        assert member.statistic == pytest.approx(oracle.mmd2_of_counts(matrix, *counts), rel=0.01)


@pytest.mark.parametrize("sizes", [(200, 300), (512, 512), (1700, 301), (301, 1700)])
def test_every_statistic_matches_brute_force_when_the_landmarks_cover_the_rows(sizes, rng):
    x, y = rng.binomial(2, 0.3, (sizes[0], 2)), rng.binomial(2, 0.7, (sizes[1], 2))
    assert_statistics_match(x, y, range(8))


@pytest.mark.parametrize("sizes", [(200, 300), (700, 301)])
def test_wide_gaussian_statistics_match_brute_force_on_continuous_rows(sizes, rng):
    x, y = rng.normal(size=(sizes[0], 2)), rng.normal(1.5, size=(sizes[1], 2))
    assert_statistics_match(x * [1, 50], y * [1, 50], [2, 3])


@pytest.mark.parametrize(
    ("sizes", "chances"), [((30_000, 30_001), (0.3, 0.7)), ((200_000, 3000), (0.5, 0.9))]
)
def test_every_statistic_matches_brute_force_beyond_the_pilot(sizes, chances, rng):
    # Half of the pooled rows are 1, so the pilot's deviation is almost exactly that of all rows.
    x, y = (rng.binomial(1, chance, size) for size, chance in zip(sizes, chances, strict=True))
    assert_statistics_match(x, y, range(8))


def test_a_change_in_dependence_alone_is_found(rng):
    # The 45 correlations each move by 1.9 standard errors, which the kernels alone seldom see.
    problem = samples.correlated(0.06, sizes=(2000, 2000))
    assert rejections(problem, 40, method="sketch", n_resamples=399) >= 32
    result = ts.compare(*samples.correlated(0.1, sizes=(12_000, 12_000))(rng), rng=0)
    assert result.kernels[result.driver].kernel == ts.kernels.Opaque("Dependence()")


def test_every_row_counts():
    x, y = np.zeros(30_011), np.zeros(257)
    for row in (0, 100, 256):
        assert ts.compare(x, np.where(np.arange(257) == row, 1, y), rng=0).columns[
            0
        ].effect == pytest.approx(1 / 257)


def test_a_small_batch_against_a_large_reference(rng):
    assert ts.compare(
        rng.normal(size=(300_000, 3)), rng.normal([0, 0, 0.3], size=(500, 3)), rng=0
    ).reject


def test_a_mapped_float32_file_is_not_copied(tmp_path, rng):
    mapped = np.lib.format.open_memmap(tmp_path / "rows.npy", "w+", np.float32, (2_000_000, 4))
    mapped[:] = rng.random(mapped.shape, np.float32)
    tracemalloc.start()
    ts.compare(mapped, mapped[:1000].astype(float), rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes


@pytest.mark.parametrize("null", problems.NULLS)
def test_level(null):
    oracle.assert_level(false_alarms(problems.NULLS[null], method="sketch", n_resamples=199))


def test_uneven_partitions_give_the_result_of_the_whole():
    a, b = da.from_array(X, ((1, 0, 9000, 6000), 2)), da.from_array(Y, (4000, 3))
    assert ts.compare(a, b, rng=0) == ts.compare(a, Y, rng=0) == ts.compare(X, Y, rng=0)
    assert ts.compare(a[:99], b[:50], rng=0) == ts.compare(X[:99], Y[:50], rng=0)
    assert ts.compare(a[:, 0][a[:, 1] > -2], b[:, 0], rng=0) == ts.compare(
        X[X[:, 1] > -2, 0], Y[:, 0], rng=0
    )


def test_data_frames():
    a, b = frames()
    whole = ts.compare(ts.Sample(a, exclude="row"), b, rng=0, alpha=0.01)
    assert [name for name, row in whole.columns.items() if row.pvalue <= 0.01] == ["y", "kind"]
    lazy_a, lazy_b = (
        dd.from_pandas(a, npartitions=3),
        dd.from_pandas(b.iloc[:, ::-1], npartitions=7),
    )
    assert ts.compare(ts.Sample(lazy_a, exclude="row"), lazy_b, rng=0, alpha=0.01) == whole


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_survives_the_loss_of_a_worker(tmp_path):
    def die_once(block, block_id=None):
        # The first read of this partition is for the pilot, and the second for the sketch.
        if block_id == (2, 0):
            with open(tmp_path / "reads", "a") as reads:
                reads.write("x")
            if (tmp_path / "reads").read_text() == "xx":
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    a = da.from_array(X, (3000, 3)).map_blocks(die_once, meta=X[:0])
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster):
        result = ts.compare(a, da.from_array(Y, (5000, 3)), rng=0, timeout=120)
    # The sketch's read is repeated, and two more are for the findings.
    assert (tmp_path / "reads").read_text() == "xxxxx"
    assert result == ts.compare(X, Y, rng=0)


def test_a_timeout_stops_dask():
    endless = da.random.default_rng(0).random((10**8, 2), chunks=(10**5, 2))
    with pytest.raises(TimeoutError):
        ts.compare(endless, endless, timeout=0.5)


def test_a_timeout_stops_the_gathering_for_a_full_test():
    slow = da.from_array(X[:400], (1, 3)).map_blocks(
        lambda rows: time.sleep(0.1) or rows, meta=X[:0]
    )
    with pytest.raises(TimeoutError):
        ts.compare(slow, Y[:50], timeout=0.3)


def test_a_delayed_array_is_gathered():
    assert ts.compare(dask.delayed(X), Y, rng=0) == ts.compare(X, Y, rng=0)


def test_many_points_get_haar_kernels(rng):
    a, b = (ts.PointProcess(rng.random(n), window=(0, 1)) for n in (60_000, 63_000))
    result = ts.compare(a, b, n_resamples=999, rng=0)
    assert result.reject
    assert {type(row.kernel) for row in result.kernels[:-1]} == {ts.kernels.Haar}


MANY = np.zeros(60_000)


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (
            X,
            np.where(np.arange(15_001)[:, None] == 12_345, np.inf, Y),
            {},
            r"\(b\) has an inf.* row 12345",
        ),
        (X, Y[:, :2], {}, "has 3 column.* has 2"),
        (X, Y, {"method": "sketch", "kernels": ts.kernels.Linear()}, "only the default kernels"),
        (ts.Sample(X, groups=range(15_001)), Y, {"method": "sketch"}, "needs independent rows"),
        (MANY, MANY, {"paired": True}, 'set method "permutation"'),
        (MANY, ts.CredalSet([MANY, MANY]), {}, 'set method "profile"'),
        (da.zeros((40_000, 3, 1)), Y, {}, "one or two dimensions, not 3"),
        (da.zeros(10**9), MANY, {"method": "permutation"}, "past the limit"),
    ],
)
def test_bad_input(a, b, options, message):
    with pytest.raises(ValueError, match=message):
        ts.compare(a, b, **options)


def test_arrow_string_views_are_sketched():
    texts = [[f"{k % count}" for k in range(150)] for count in (2, 5)]
    views, plain = (
        [pa.table({"c": pa.array(side, kind)}) for side in texts]
        for kind in (pa.string_view(), pa.string())
    )
    assert ts.compare(*views, method="sketch", rng=0) == ts.compare(*plain, method="sketch", rng=0)


def test_the_effect_of_many_new_categories():
    a, b = ([f"{side}{k % 100}" for k in range(10_001)] for side in "ab")
    assert ts.compare(a, b, rng=0).columns[0].effect > 0.95


def test_a_category_that_the_pilot_misses_is_found_among_rare_ones(rng):
    users = rng.integers(20_000, size=300_000).astype(str)
    for seed in range(5):
        assert ts.compare(users, ["bot"] * 40, rng=seed).pvalue < 0.001


@pytest.mark.parametrize("values", [2000, None], ids=["rare categories", "identifiers"])
def test_level_when_most_categories_are_rare(values):
    def problem(rng):
        codes = rng.integers(values, size=5100) if values else np.arange(5100) + rng.integers(10**9)
        return np.split(codes.astype(str), [5000])

    oracle.assert_level(false_alarms(problem, method="sketch", n_resamples=199))


def test_float32_objects_on_a_side_outside_the_pilot_set_the_precision(rng):
    a, b = rng.integers(1, 6, 500_000) / 10, np.float32(rng.integers(1, 6, 20) / 10)
    for seed in range(3):
        assert ts.compare(a, np.array(list(b), object), rng=seed) == ts.compare(a, b, rng=seed)
