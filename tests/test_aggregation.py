import numpy as np
import oracle
import pytest
import twosample as ts
from hypothesis import given, settings
from hypothesis import strategies as st
from twosample import kernels as k

KERNELS = [k.Gaussian(1.5), k.Laplace(3), k.Linear(), k.Haar(1, (0, 6))]
values = st.lists(st.integers(0, 6), min_size=2, max_size=5)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    values,
    values,
    st.lists(st.integers(1, 6), min_size=4, max_size=4),
    st.sampled_from([0.05, 0.1, 0.3]),
)
def test_aggregation_matches_exact_fractions(x, y, weights, alpha):
    matrices = [oracle.gram(kernel, x + y) for kernel in KERNELS]
    table = [oracle.enumerated(matrix, len(x)) for matrix in matrices]
    pvalue, u_alpha, each = oracle.aggregate(table, [m.max() for m in matrices], weights, alpha)

    result = ts.compare(x, y, kernels=KERNELS, kernel_weights=weights, alpha=alpha)
    assert result.pvalue == float(pvalue)
    assert result.u_alpha == pytest.approx(float(u_alpha), rel=1e-12)
    assert [row.pvalue for row in result.kernels] == [float(p) for p in each]
    assert result.reject == (result.pvalue <= alpha) == any(row.reject for row in result.kernels)
    for row, null, p, weight in zip(result.kernels, table, each, weights, strict=True):
        level = u_alpha * weight / sum(weights)
        assert row.reject == (p <= level) == (row.statistic > row.critical_value)
        assert row.critical_value == pytest.approx(
            np.sort(null)[::-1][int(level * len(null))], abs=1e-12
        )


@pytest.mark.parametrize("seed", range(8))
def test_float32_sums_give_the_float64_pvalue_on_tied_data(seed):
    # On 0/1 data these kernels are summed in float32, and the linear one, which orders the
    # resamples in the same way, in float64.
    z = np.random.default_rng(seed).random(900) < 0.3
    kernels = [k.Gaussian(1), k.Energy(), k.Laplace(30)]
    exact = ts.compare(z[:400], z[400:], kernels=k.Linear(), rng=seed).pvalue
    result = ts.compare(z[:400], z[400:], kernels=kernels, rng=seed)
    assert {result.pvalue, *(row.pvalue for row in result.kernels)} == {exact}


def test_default_resamples_can_reach_a_small_alpha(rng):
    result = ts.compare(rng.normal(size=40), rng.normal(3, size=40), alpha=1e-3, rng=0)
    assert result.reject


def test_enumeration_starts_when_the_splits_are_no_more_than_the_resamples():
    x, y = [0, 1, 2, 3], [2, 3, 4, 5]
    counts = {n: ts.compare(x, y, n_resamples=n) for n in (69, 70, np.inf)}
    assert [(r.enumerated, r.n_resamples) for r in counts.values()] == [
        (False, 69),
        (True, 70),
        (True, 70),
    ]
