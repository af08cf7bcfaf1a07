"""`scaling=`, and kernels that carry theirs."""

import pickle
from dataclasses import replace

import numpy as np
import oracle
import pandas as pd
import pytest
import twosample as ts
from scipy.stats import rankdata
from twosample.kernels import Energy, Gaussian, Haar, Laplace, Linear, Opaque, Polynomial

SCALINGS = ["standardised", "ranks"]
KERNELS = [Gaussian(0.7), Gaussian([0.5, 2]), Laplace(0.4), Energy(), Linear(), Polynomial(2)]


def scaled(rows, scaling):
    if scaling == "ranks":
        return (rankdata(rows, axis=0) - 0.5) / len(rows) - 0.5
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


def table(rng, rows, shift=0.0):
    return pd.DataFrame(
        {
            "income": 1e5 * rng.normal(shift, size=rows),
            "age": np.where(rng.random(rows) < 0.2, np.nan, rng.integers(18, 80, rows)),
            "colour": rng.choice(["red", "green", "blue", None], rows),
            "day": np.datetime64("2026-01-01") + rng.integers(0, 90, rows).astype("m8[D]"),
        }
    )


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_statistics_are_those_of_the_scaled_columns(rng, kernel, scaling):
    rows = rng.normal(size=(50, 2)).round(1) * [1e6, 1e-3] + [0, 5]
    matrix = oracle.gram(kernel, scaled(rows, scaling))
    expected = pytest.approx(oracle.mmd2(matrix, range(20)), rel=1e-8)
    x, y = rows[:20], rows[20:]

    assert ts.compare(x, y, kernels=kernel, scaling=scaling, rng=0).statistic == expected
    assert ts.mmd(x, y, kernel=kernel, scaling=scaling).statistic == expected
    carried = replace(kernel, scaling=scaling)
    assert ts.gram(x, y, kernel=carried) == pytest.approx(matrix[:20, 20:], abs=1e-8)
    witness = matrix[:, :20].mean(axis=1) - matrix[:, 20:].mean(axis=1)
    assert ts.witness(x, y, rows, kernel=carried) == pytest.approx(witness, abs=1e-8)


def test_categories_are_equally_far_apart_under_every_kernel():
    """Three equal categories have indicators whose variances sum to 2/3, and are scaled to 1."""
    colours = {"colour": ["red", "green", "blue"] * 2}
    differ = 1 - np.tile(np.eye(3), (2, 2))
    squared = -ts.gram(colours, kernel=Energy(2, scaling="standardised"))
    assert squared == pytest.approx(3 * differ)
    products = ts.gram(colours, kernel=Linear(scaling="standardised"))
    assert 2 * (products.diagonal() - products) == pytest.approx(3 * differ)
    each = ts.gram(colours, kernel=Gaussian([2], scaling="standardised"))
    assert each == pytest.approx(np.exp(-3 * differ / 8))


@pytest.mark.parametrize("scaling", SCALINGS)
def test_names_and_units_play_no_part(rng, scaling):
    a, b = table(rng, 60), table(rng, 50, 0.5)

    def statistics(change):
        kernels = [Gaussian([1, 2, 3, 4]), Laplace("median"), Linear(), lambda u, v: (u @ v.T) ** 2]
        result = ts.compare(change(a), change(b), kernels=kernels, scaling=scaling, rng=0)
        return [row.statistic for row in result.kernels]

    def disguised(side):
        return side.assign(income=side.income / 1e9 + 3, colour=side.colour.str[::-1])

    assert statistics(disguised) == pytest.approx(statistics(lambda side: side), rel=1e-6)


def test_the_kernel_of_an_estimate_gives_the_same_estimate(rng):
    a, b = table(rng, 80), table(rng, 70, 1)
    estimate = ts.mmd(a, b)
    assert estimate.statistic > 0.01
    assert ts.mmd(a, b, kernel=estimate.kernel) == estimate
    assert ts.witness(a, b, a, kernel=estimate.kernel).tolist() == ts.witness(a, b, a).tolist()
    found = ts.compare(a, b, kernels=estimate.kernel, rng=0)
    assert found.statistic == pytest.approx(estimate.statistic, rel=1e-9)


def samples(rng):
    return [table(rng, 11), table(rng, 11)], {}


def uneven_strata(rng):
    rows = np.arange(11)
    return [ts.Sample(table(rng, 11), strata=rows % 3 > side) for side in (0, 1)], {}


def groups(rng):
    labels = [np.arange(40) // 2, 100 + np.arange(40) // 4]
    return [ts.Sample(table(rng, 40), groups=own) for own in labels], {}


def regressions(rng):
    sides = [ts.Regression(table(rng, 40).drop(columns="age"), "income") for _ in range(2)]
    return sides, {"method": "permutation"}


def processes(rng):
    return [ts.PointProcess(500 * rng.random(11), window=(0, 500)) for _ in range(2)], {}


def credal(rng):
    return [table(rng, 30), ts.CredalSet([table(rng, 30), table(rng, 30, 2)])], {}


@pytest.mark.parametrize(
    "problem",
    [samples, uneven_strata, groups, regressions, processes, credal],
    ids=["samples", "strata", "groups", "regressions", "processes", "credal"],
)
def test_the_kernels_of_a_result_give_the_same_statistics(rng, problem):
    """The rows are few or grouped, or the grids would be summed on rounded distances."""
    sides, options = problem(rng)
    result = pickle.loads(pickle.dumps(ts.compare(*sides, rng=0, **options)))
    rows = [row for row in result.kernels if not isinstance(row.kernel, Opaque)]
    assert any(row.kernel.scaling != "raw" for row in rows)
    again = ts.compare(*sides, kernels=[row.kernel for row in rows], rng=0, **options)
    assert [row.kernel for row in again.kernels] == [row.kernel for row in rows]
    expected = pytest.approx([row.statistic for row in rows], rel=1e-8)
    assert [row.statistic for row in again.kernels] == expected


def test_a_kernel_of_a_sketch_carries_its_scaling(rng):
    a, b = 1e4 * rng.normal(size=(2, 2000, 2)) + [[[0]], [[5e3]]]
    widest = ts.compare(a, b, method="sketch", rng=0).kernels[3]
    assert ts.mmd(a, b, kernel=widest.kernel).statistic == pytest.approx(widest.statistic, rel=0.02)


def test_kernels_in_one_list_may_have_other_scalings(rng):
    x, y = rng.lognormal(size=(2, 30, 2))
    kernels = [Gaussian(1), Gaussian(1, scaling="ranks"), Haar(2, scaling="standardised")]
    together = ts.compare(x, y, kernels=kernels, rng=0).kernels
    assert [row.scaling for row in together] == ["raw", "ranks", "standardised"]
    alone = [ts.compare(x, y, kernels=kernel, rng=0).statistic for kernel in kernels]
    assert [row.statistic for row in together] == alone


def test_equality_and_repr_show_what_a_kernel_means():
    assert Gaussian(1) == Gaussian(1, scaling="raw") != Gaussian(1, scaling="ranks")
    assert len({Gaussian(1), Gaussian(1, scaling="raw"), Laplace(1)}) == 2
    assert repr(Gaussian(1, scaling="raw")) == "Gaussian(bandwidth=1.0)"
    assert repr(Linear(scaling="ranks")) == "Linear(scaling='ranks')"


def test_an_estimate_names_the_columns_that_it_could_not_use(rng):
    a, b = ({"x": rng.normal(size=30), "id": [f"{s}{k}" for k in range(30)]} for s in "ab")
    assert ts.mmd(a, b).not_compared == ("id",)
    assert ts.compare(a, b, kernels=Energy(), scaling="ranks", rng=0).not_compared == ("id",)


X, Y = np.arange(8.0), np.arange(8.0) + 0.5
MIXED = [Gaussian(1), Gaussian(1, scaling="ranks")]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ts.mmd(X, Y, kernel=ts.mmd(X, Y).kernel, scaling="ranks"), "carries the scaling"),
        (
            lambda: ts.mmd(X, Y, kernel=ts.mmd(X, Y, scaling="raw").kernel, scaling="ranks"),
            'carries the scaling "raw"',
        ),
        (lambda: ts.compare(X, Y, scaling="ranks"), "scaling needs kernels"),
        (lambda: ts.compare(X, Y, scaling="ranks", method="sketch"), "scaling needs kernels"),
        (lambda: ts.compare(X, Y, kernels=Linear(), scaling="z"), '"raw", "standardised", "ranks"'),
        (lambda: Linear(scaling="rank"), '"raw", "standardised", "ranks"'),
        (lambda: ts.compare({"c": list("aab")}, {"c": list("abb")}, kernels=MIXED), "set scaling"),
        (lambda: ts.compare(X, ts.CredalSet([X, Y]), kernels=MIXED), "one scaling"),
        (lambda: ts.mmd(X, Y, kernel=Gaussian([1, 2]), scaling="ranks"), "2 entries"),
        (
            lambda: ts.compare(*(ts.Gram(np.eye(4), r) for r in ([0, 1], [2, 3])), scaling="raw"),
            "already a kernel",
        ),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()
