"""The effect of a column of categories."""

import numpy as np
import pytest
import twosample as ts

FACE_VALUE = 8


def effect(a, b, groups=(None, None), strata=(None, None), **options):
    sides = (
        ts.Sample({"c": [f"c{code}" for code in codes]}, groups=group, strata=stratum)
        for codes, group, stratum in zip((a, b), groups, strata, strict=True)
    )
    return ts.compare(*sides, rng=0, n_resamples=99, **options).columns["c"].effect


def by_brute_force(a, b, clusters):
    codes = np.r_[a, b]
    codes = np.where(np.bincount(codes)[codes] == 1, -1, codes)
    shares = np.r_[np.full(len(a), 1 / len(a)), np.full(len(b), -1 / len(b))]
    cells, sizes = np.unique(codes, return_counts=True)
    is_common = sizes > np.sort(sizes)[-FACE_VALUE - 1]
    common = sum(abs(shares[codes == cell].sum()) for cell in cells[is_common])
    rare = 0
    for cell in cells[~is_common]:
        parts = np.bincount(clusters[codes == cell], shares[codes == cell])
        for own in np.flatnonzero(parts):
            others = np.delete(parts, own)
            if others.any():
                rare += parts[own] * np.clip(others.sum() / np.linalg.norm(others), -1, 1)
    return (common + max(rare, abs(shares[np.isin(codes, cells[~is_common])].sum()))) / 2


def test_it_matches_brute_force_whatever_the_names_and_order(rng):
    a, b = rng.integers(0, 60, 150), rng.integers(25, 80, 90)
    expected = by_brute_force(a, b, np.arange(240))
    assert effect(a, b) == pytest.approx(expected)
    names = rng.permutation(80)
    assert effect(names[rng.permutation(b)], names[a]) == pytest.approx(expected)
    pairs = np.tile(np.arange(90), 2)
    assert effect(a[:90], b, paired=True) == pytest.approx(by_brute_force(a[:90], b, pairs))


def test_a_sketch_agrees_with_the_rows(rng):
    a, b = rng.integers(0, 40, 900), rng.integers(10, 50, 600)
    assert effect(a, b, method="sketch") == pytest.approx(by_brute_force(a, b, np.arange(1500)))


@pytest.mark.parametrize("method", ["permutation", "sketch"])
def test_few_categories_have_the_plain_distance(rng, method):
    a, b = rng.integers(0, FACE_VALUE, 300), rng.integers(0, FACE_VALUE, 400)
    plain = np.abs(np.bincount(a) / 300 - np.bincount(b) / 400).sum() / 2
    assert effect(a, b, method=method) == pytest.approx(plain)


@pytest.mark.parametrize("method", ["permutation", "sketch"])
@pytest.mark.parametrize("sizes", [(1000, 1000), (300, 3000)])
def test_like_sides_are_near_zero(rng, sizes, method):
    assert effect(*(rng.integers(0, 700, size) for size in sizes), method=method) < 0.1


def test_like_sides_are_near_zero_under_any_design(rng):
    a, b = rng.integers(0, 400, (2, 600))
    assert effect(a, b, paired=True) < 0.1
    assert effect(a, b, strata=(np.arange(600) // 200, np.arange(600) // 250)) < 0.1
    groups = np.arange(2400).reshape(2, -1) // 2
    assert effect(a.repeat(2), b.repeat(2), groups=groups) < 0.1


@pytest.mark.parametrize("sizes", [(1500, 1500), (300, 3000)])
def test_many_categories_that_differ_are_near_the_truth(rng, sizes):
    a, b = rng.integers(0, 60, sizes[0]), rng.integers(30, 90, sizes[1])
    assert effect(a, b) == pytest.approx(0.5, abs=0.1)


def test_a_small_side_of_new_categories_is_wholly_apart(rng):
    assert effect(rng.integers(0, 5, 50), rng.integers(5, 400, 2000)) > 0.98
