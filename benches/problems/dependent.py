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


def uneven(rng):
    return rng.geometric(0.3, 15)


NULLS = {
    "5 subjects a side, 20 rows each": grouped([20] * 5, [20] * 5, spread=5),
    "groups of random sizes": grouped(uneven, uneven),
    "20 single rows against 20 groups of 10": grouped([1] * 20, [10] * 20, spread=0.3),
    "8 single rows against 30 groups of 10": grouped([1] * 8, [10] * 30, spread=0.3),
    "30 groups of 2 against 8 groups of 20": grouped([2] * 30, [20] * 8, spread=0.3),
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
    "regression, repeated measurements, shift 2": growth(shift=2),
    "regression, one input per subject, shift 2": growth(shift=2, per_subject_input=True),
}
