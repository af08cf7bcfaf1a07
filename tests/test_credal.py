import json
import pickle

import numpy as np
import oracle
import pytest
import twosample as ts
from problems import credal as problems
from scipy import stats
from simulation import false_alarms, rejections
from twosample import CredalSet
from twosample import kernels as k

both_methods = pytest.mark.parametrize("method", ["profile", "split"])


def around(centre, rng, rows=300):
    return rng.normal(centre, 1, (rows, 2))


@both_methods
@pytest.mark.parametrize(
    "kernels", [None, k.Energy(), k.Linear(), [k.Laplace("median"), k.Haar(2)]]
)
def test_weights_are_recovered_for_named_sources_of_any_size(method, kernels, rng):
    sources = {
        "low": around([0, 0], rng, 500),
        ("a", 1): around([8, 0], rng, 150),
        7: around([0, 8], rng),
    }
    x = np.vstack([around([0, 0], rng, 280), around([8, 0], rng, 120)])
    result = ts.compare(x, CredalSet(sources), method=method, kernels=kernels, rng=0)
    assert (result.hypothesis, result.method, result.mixture_a) == ("specification", method, {0: 1})
    assert result.mixture_b == pytest.approx({"low": 0.7, ("a", 1): 0.3, 7: 0}, abs=0.08)
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.dumps(result.to_dict(), allow_nan=False)


def test_the_profile_statistic_is_the_unbiased_mmd_between_the_fitted_mixtures(rng):
    sources = [around(centre, rng, rows) for centre, rows in [(0, 9), (1, 140), (2, 30), (-1, 7)]]
    kernel = k.Gaussian(1.5)
    result = ts.compare(
        CredalSet(sources[:2]), CredalSet(sources[2:]), hypothesis="plausibility", kernels=kernel
    )
    weights = np.r_[list(result.mixture_a.values()), -np.array(list(result.mixture_b.values()))]

    def product(a, b):
        matrix = oracle.gram(kernel, a, b)
        return matrix[~np.eye(len(a), dtype=bool)].mean() if a is b else matrix.mean()

    products = [[product(a, b) for b in sources] for a in sources]
    assert result.statistic == pytest.approx(weights @ products @ weights, abs=1e-12)


@both_methods
def test_inclusion_and_equality_name_the_source_outside(method, rng):
    narrow = CredalSet({"left": around(0, rng), "right": around(3, rng)})
    wide = CredalSet({"left": around(0, rng), "right": around(3, rng), "far": around(20, rng)})

    def compare(a, b, hypothesis):
        return ts.compare(a, b, hypothesis=hypothesis, method=method, alpha=0.01, rng=0)

    assert not compare(narrow, wide, "inclusion").reject
    assert not compare(wide, narrow, "plausibility").reject
    for result, parts, side in [
        (compare(wide, narrow, "inclusion"), 3, "a"),
        (compare(narrow, wide, "equality"), 5, "b"),
    ]:
        assert [part.reject for part in result.parts] == [False] * (parts - 1) + [True]
        assert result.pvalue == parts * result.parts[-1].pvalue <= 0.01
        assert getattr(result.parts[-1], f"mixture_{side}") == {"far": 1}
        assert f"outside    source 'far' of {side}" in str(result)


def test_resamples_grow_with_the_bonferroni_correction(rng):
    a, b = (CredalSet([around(centre, rng, 30) for _ in range(6)]) for centre in (0, 9))
    result = ts.compare(a, b, hypothesis="equality", alpha=0.002, rng=0)
    assert result.reject
    assert result.n_resamples > 12 / 0.002


def test_single_sources_get_the_exact_test():
    result = ts.compare([0, 1, 2, 3], CredalSet([[10, 11, 12, 13]]), kernels=k.Gaussian(1))
    assert (result.pvalue, result.method, result.mixture_b) == (2 / 70, "permutation", {0: 1})


@both_methods
def test_constant_sources(method):
    zeros, ones = np.zeros(200), np.ones(200)
    assert ts.compare(zeros, CredalSet([zeros, zeros]), method=method).pvalue == 1
    assert ts.compare(zeros + 0.5, CredalSet([zeros, ones]), method=method, rng=0).reject


@both_methods
def test_units_workers_and_sides_change_nothing(method, rng):
    x, *sources = rng.normal(size=(4, 200, 2))
    plain = ts.compare(x, CredalSet(sources), method=method, rng=0, workers=1)
    assert ts.compare(x, CredalSet(sources), method=method, rng=0, workers=3) == plain
    x, *sources = np.multiply([x, *sources], [1e6, 1e-3]) + 5
    assert ts.compare(x, CredalSet(sources), method=method, rng=0).pvalue == pytest.approx(
        plain.pvalue, abs=0.01
    )
    assert ts.compare(CredalSet(sources), x, method=method, rng=0).mixture_b == {0: 1}


@pytest.mark.parametrize(
    "null",
    [
        "overlapping sources, vertex, n = 50",
        "distant sources, face, n = 20",
        "repeated sources",
        "vertex, n = 4",
        "hulls touch at a tight source",
        "25% in a distant cluster, 100 rows against 5",
        "rare category in both sources, 200 rows against 20",
    ],
)
def test_level(null):
    oracle.assert_level(false_alarms(problems.NULLS[null], n_resamples=499))


def test_level_of_the_split_test():
    problem = problems.NULLS["distant sources, interior, n = 200"]
    # The level holds only in the limit, and docs/calibration.md measures 0.065 on this null.
    oracle.assert_level(false_alarms(problem, method="split", n_resamples=199), level=0.065)


def test_power():
    problem = problems.ALTERNATIVES["Gaussian mixture, Student sources, n = 50"]
    assert rejections(problem, 200, n_resamples=499) >= oracle.fewest_rejections(200, 0.9)


X = np.arange(12.0).reshape(6, 2)
PAIR = CredalSet([X, X + 1])


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (X, CredalSet([]), {}, "credal set b is empty; give it"),
        (X, CredalSet({"big": X, "tiny": X[:3]}), {}, "source 'tiny' of b has 3 row.*at least 4"),
        (X, CredalSet([X, X[:, 0]]), {}, "source 1 of b has 1"),
        (X, CredalSet([X, X + np.inf]), {}, "source 1 of b has an infinite value at row 0"),
        (X, CredalSet([X] * 300), {}, "301 sources .* past the limit"),
        (X, PAIR, {"kernels": k.Convolution("uniform", 1)}, "indefinite; use"),
        (X, PAIR, {"kernels": lambda a, b: -a @ b.T}, "indefinite; use"),
        (X, PAIR, {"hypothesis": "inclusion"}, 'use hypothesis "specification"'),
        (X, PAIR, {"method": "wild"}, 'method "profile" or "split"'),
        (X, PAIR, {"method": ts.methods.Split(1)}, "exponent must lie between"),
        (X, PAIR, {"n_resamples": np.inf}, "cannot be enumerated"),
        (PAIR, PAIR, {}, "need a hypothesis.*inclusion.*equality.*plausibility"),
    ],
)
def test_bad_input(a, b, options, message):
    with pytest.raises(ValueError, match=message):
        ts.compare(a, b, **options)


def test_a_category_that_no_source_has_is_found(rng):
    sample, sources = problems.new_category(12)(rng)
    result = ts.compare(sample, sources, rng=0)
    assert result.reject
    # At the least, it is as rare as 12 rows of 400 that all fall in one half.
    assert result.kernels[result.driver].statistic < -np.log(
        2 * stats.hypergeom.pmf(12, 400, 12, 200)
    )


def test_a_category_that_one_source_has_is_no_evidence(rng):
    sample, sources = problems.new_category(12)(rng)
    assert ts.compare(sample, ts.CredalSet([*sources.sources.values(), sample]), rng=0).pvalue > 0.5
