"""Samples and regressions whose rows are not independent."""

import numpy as np
from twosample import Regression, Sample


def subjects(rng, sizes, first_label=0, spread=1, columns=2):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    effects = rng.normal(0, spread, (len(sizes), columns))[labels]
    return effects + rng.normal(size=effects.shape), labels + first_label


def grouped(sizes_a, sizes_b, shift=0, **options):
    """Each side's sizes are a list, or a function that draws one."""

    def draw(rng):
        (x, a), (y, b) = (
            subjects(rng, sizes(rng) if callable(sizes) else sizes, first, **options)
            for sizes, first in [(sizes_a, 0), (sizes_b, 1000)]
        )
        return Sample(x + shift, groups=a), Sample(y, groups=b)

    return draw


def stratified(shift=0):
    """The strata differ much, and the sides draw on them in opposite proportions."""

    def draw(rng):
        a, b = np.repeat([0, 1, 2], [40, 15, 5]), np.repeat([0, 1, 2], [5, 15, 40])
        x, y = (3 * s[:, None] + rng.normal(size=(60, 2)) for s in (a, b))
        return Sample(x + shift, strata=a), Sample(y, strata=b)

    return draw


def paired(shift=0, repeats=1):
    def draw(rng):
        labels = np.repeat(np.arange(25), repeats)
        base = rng.normal(0, 3, (25, 2))
        x, y = (
            (base + rng.normal(size=(25, 2)))[labels] + rng.normal(0, 0.1, (len(labels), 2))
            for _ in "ab"
        )
        return Sample(x + shift, groups=labels), Sample(y, groups=labels), {"paired": True}

    return draw


def growth(counts=(15, 25), shift=0, per_subject_input=False):
    """Subjects measured five times, each about a level of its own."""

    def side(rng, count, first, offset):
        noise, labels = subjects(rng, [5] * count, first, spread=2, columns=1)
        x = (
            rng.random(count)[labels - first]
            if per_subject_input
            else np.tile(np.arange(5) / 4, count)
        )
        return Regression(x, 5 * np.sin(2 * x) + noise[:, 0] + offset, groups=labels)

    return lambda rng: (side(rng, counts[0], 0, shift), side(rng, counts[1], 1000, 0))


def stratified_curves(rng):
    a, b, *_ = stratified()(rng)
    return tuple(Regression(x := rng.random(60), x + s.data[:, 0], strata=s.strata) for s in (a, b))


def visits(sizes_a, sizes_b, chance, spread=0, paired=False):
    """Rare events in groups, whose log odds have this spread."""

    def side(rng, sizes, first):
        labels = np.repeat(np.arange(len(sizes)), sizes)
        odds = chance * np.exp(rng.normal(0, spread, len(sizes)))[labels]
        return Sample(rng.random(len(labels)) < odds / (1 + odds), groups=labels + first)

    return lambda rng: (
        side(rng, sizes_a, 0),
        side(rng, sizes_b, 0 if paired else 1000),
        {"paired": paired},
    )


def user_tables(sizes_a, sizes_b, paired=False):
    """Rare flags, a long tail and many categories, beside columns that a group's rows share."""

    def side(rng, sizes, first):
        labels = np.repeat(np.arange(len(sizes)), sizes)
        own, rows = rng.normal(size=(2, len(sizes)))[:, labels], len(labels)
        columns = {f"flag {k}": rng.random(rows) < 0.04 for k in range(4)}
        columns["spent"] = rng.lognormal(0.3 * own[0], 1.5)
        columns["page"] = rng.integers(25, size=rows).astype(str)
        columns["town"] = rng.zipf(1.3, len(sizes)).astype(str)[labels]
        return Sample(columns | {"age": own[1]}, groups=labels + first)

    return lambda rng: (
        side(rng, sizes_a, 0),
        side(rng, sizes_b, 0 if paired else 1000),
        {"paired": paired},
    )


def reversed_by_mix(rng):
    """a is better in both strata, and worse overall, since it has more of the harder one."""

    def side(hard_rows, gain):
        hard = np.arange(300) < hard_rows
        good = rng.random(300) < np.where(hard, 0.4, 0.75) + gain
        return Sample(np.where(good, "good", "bad"), strata=hard)

    return side(220, 0.14), side(80, 0)


def steady_pairs(rng):
    before = rng.normal(0, 30, 25)
    return before, before + rng.normal(0.9, 1, 25), {"paired": True}


def wider_pairs(rng):
    """The differences are symmetric."""
    return rng.normal(size=60), rng.normal(0, 2, 60), {"paired": True}


def uneven(rng):
    return rng.geometric(0.3, 15)


NULLS = {
    "5 subjects a side, 20 rows each": grouped([20] * 5, [20] * 5, spread=5),
    "groups of random sizes": grouped(uneven, uneven),
    "20 single rows against 20 groups of 10": grouped([1] * 20, [10] * 20, spread=0.3),
    "8 single rows against 30 groups of 10": grouped([1] * 8, [10] * 30, spread=0.3),
    "30 groups of 2 against 8 groups of 20": grouped([2] * 30, [20] * 8, spread=0.3),
    "4 single rows against 40 groups of 10": grouped([1] * 4, [10] * 40, spread=0),
    "5 groups of 3 against 40 of 20": grouped([3] * 5, [20] * 40, spread=0.5),
    "15 groups of 2 against 50 of 10": grouped([2] * 15, [10] * 50, spread=0.6),
    "12 single rows against 12 groups of 15": grouped([1] * 12, [15] * 12, spread=0.4),
    "rare events, 25 groups of 2 against 50 of 10": visits([2] * 25, [10] * 50, 0.05),
    "rare events, 30 groups of 1 against 30 of 12": visits([1] * 30, [12] * 30, 0.05, 0.8),
    "rare events, 12 pairs of 1 and 15 rows": visits([1] * 12, [15] * 12, 0.1, paired=True),
    "the same, with effects of the groups": visits([1] * 12, [15] * 12, 0.1, 0.8, paired=True),
    "a table, 20 groups of 2 against 20 of 10": user_tables([2] * 20, [10] * 20),
    "a table, 40 groups of 1 against 15 of 12": user_tables([1] * 40, [12] * 15),
    "a table, 15 pairs of 1 and 12 rows": user_tables([1] * 15, [12] * 15, paired=True),
    "strata": stratified(),
    "pairs": paired(),
    "pairs of repeated measurements": paired(repeats=4),
    "regression, repeated measurements": growth(),
    "regression, one input per subject": growth(per_subject_input=True),
    "regression, strata": stratified_curves,
}
ALTERNATIVES = {
    "groups of random sizes, shift 1": grouped(uneven, uneven, 1),
    "strata, shift 0.6": stratified(0.6),
    "pairs, shift 0.8": paired(0.8),
    "pairs that differ little within": steady_pairs,
    "pairs, twice the spread": wider_pairs,
    "Simpson's paradox": reversed_by_mix,
    "regression, repeated measurements, shift 2": growth(shift=2),
    "regression, one input per subject, shift 2": growth(shift=2, per_subject_input=True),
}
