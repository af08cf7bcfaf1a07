"""Samples against credal sets, and pairs of credal sets."""

import numpy as np
from twosample import CredalSet


def on_sphere(count, dimension, radius, seed):
    directions = np.random.default_rng(seed).normal(size=(count, dimension))
    return radius * directions / np.sqrt((directions**2).sum(axis=1, keepdims=True))


def gaussian(centre, spread=1):
    return lambda rng, n: rng.normal(centre, spread, (n, len(centre)))


def student(centre, freedom=3):
    return lambda rng, n: centre + rng.standard_t(freedom, (n, len(centre)))


def mixed(laws, weights):
    def draw(rng, n):
        counts = rng.multinomial(n, weights)
        return rng.permutation(
            np.vstack([law(rng, k) for law, k in zip(laws, counts, strict=True)])
        )

    return draw


def specification(law, laws, n, n_sources=None):
    return lambda rng: (law(rng, n), CredalSet([source(rng, n_sources or n) for source in laws]))


def in_hull(laws, weights, n, n_sources=None):
    return specification(mixed(laws, weights), laws, n, n_sources)


def two_sets(laws_a, laws_b, n, hypothesis="plausibility"):
    def draw(rng):
        a, b = (CredalSet([law(rng, n) for law in laws]) for laws in (laws_a, laws_b))
        return a, b, {"hypothesis": hypothesis}

    return draw


# Five Student sources that overlap, after Chau et al. (2025), and three distant Gaussian ones.
CENTRES, SHARES = on_sphere(5, 10, 1, 0), np.random.default_rng(1).dirichlet(np.ones(5))
STUDENTS = list(map(student, CENTRES))
DISTANT = list(map(gaussian, on_sphere(3, 2, 4, 3)))
INSIDE = mixed(DISTANT, [0.5, 0.3, 0.2])
OTHERS = on_sphere(3, 10, 2, 1)


def with_strays(rng, n):
    return INSIDE(rng, n) * np.where(rng.random((n, 1)) < 0.12, 0.3, 1)


def coin(chance):
    return lambda rng, n: 1.0 * (rng.random((n, 1)) < chance)


def constant(value):
    return lambda rng, n: np.full((n, 2), [value, 7])


def rarely_distant(centre):
    return mixed([gaussian(centre), gaussian([30, 30])], [0.97, 0.03])


def with_outliers(centre):
    return mixed([gaussian(centre), gaussian(centre, 1e6)], [0.97, 0.03])


WEIGHTS = {"interior": [0.5, 0.3, 0.2], "face": [0.6, 0.4, 0], "vertex": [1, 0, 0]}
TIGHT = gaussian([0, 0], 1e-3)


def new_category(count, share=0):
    """Three sources of eight categories. A ninth fills so many of the sample's rows, and this share
    of the first source, from which the sample is drawn."""

    def draw(rng):
        laws = np.c_[rng.dirichlet(np.ones(8), 3), [share, 0, 0]]
        sample, *sources = (rng.choice(9, 200, p=law / law.sum()) for law in laws[[0, 0, 1, 2]])
        sample[:count] = 8
        return sample.astype(str), CredalSet([source.astype(str) for source in sources])

    return draw


NULLS = {
    **{
        f"{name} sources, {place}, n = {n}": in_hull(laws, weights, n)
        for name, laws in {"distant": DISTANT, "overlapping": STUDENTS[:3]}.items()
        for place, weights in WEIGHTS.items()
        for n in (20, 50, 200)
    },
    "Student mixture, n = 200": in_hull(STUDENTS, SHARES, 200),
    "repeated sources": in_hull(DISTANT[:2] * 2, [0.5, 0.5, 0, 0], 50),
    "one source thrice": in_hull(DISTANT[:1] * 3, WEIGHTS["vertex"], 50),
    **{f"vertex, n = {n}": in_hull(DISTANT, WEIGHTS["vertex"], n) for n in (4, 6, 10)},
    "interior, n = 5": in_hull(DISTANT, WEIGHTS["interior"], 5),
    "interior, 5 rows against 100": in_hull(DISTANT, WEIGHTS["interior"], 5, 100),
    "vertex, 100 rows against 5": in_hull(DISTANT, WEIGHTS["vertex"], 100, 5),
    "vertex, 5 rows against 100": in_hull(DISTANT, WEIGHTS["vertex"], 5, 100),
    "constant sources and a constant column": in_hull([constant(0), constant(1)], [0.7, 0.3], 20),
    "coins, n = 6": in_hull([coin(0.3), coin(1)], [1, 0], 6),
    "hulls touch at a tight source": two_sets([TIGHT, DISTANT[0]], [TIGHT, DISTANT[1]], 50),
    **{
        f"{name}, {n} rows against {m}": in_hull(laws, [1, 0], n, m)
        for name, laws in {
            "rare category": [coin(0.03), coin(0.6)],
            "rare category in both sources": [coin(0.03), coin(0.03)],
            "rare cluster": [rarely_distant([0, 0]), gaussian([4, 0])],
        }.items()
        for n, m in [(200, 20), (200, 50), (20, 200), (200, 200)]
    },
    "rare cluster, face, 200 rows against 20": in_hull(
        [rarely_distant([0, 0]), rarely_distant([4, 0])], [0.5, 0.5], 200, 20
    ),
    **{
        f"{share:.0%} in a distant cluster, {n} rows against {m}": in_hull(
            [mixed([gaussian([0], 0.1), gaussian([30])], [1 - share, share]), gaussian([9])],
            [1, 0],
            n,
            m,
        )
        for share, n, m in [(0.1, 200, 10), (0.1, 40, 15), (0.05, 100, 40), (0.25, 100, 5)]
    },
    "a rare source, 30 rows against 200": in_hull(DISTANT, [0.94, 0.03, 0.03], 30, 200),
    "ten distant sources": in_hull(list(map(gaussian, 10 * np.eye(10))), [0.1] * 10, 30),
    "ten distant sources, vertex": in_hull(list(map(gaussian, 10 * np.eye(10))), np.eye(10)[0], 30),
    "Cauchy tails": in_hull([student(3 * centre, 1) for centre in np.eye(3)], [1, 0, 0], 50),
    "outliers at a million": in_hull(list(map(with_outliers, 3 * np.eye(3))), [1, 0, 0], 50),
    "d = 100": in_hull(list(map(gaussian, on_sphere(3, 100, 5, 0))), [1, 0, 0], 50),
    "d = 100, interior": in_hull(
        list(map(gaussian, on_sphere(3, 100, 5, 0))), WEIGHTS["interior"], 50
    ),
    "sets share two sources": two_sets(STUDENTS[:3], [student(OTHERS[0]), *STUDENTS[1:3]], 50),
    "a category that one source has": new_category(0, 0.04),
    "inclusion": two_sets([DISTANT[0], INSIDE], DISTANT, 50, "inclusion"),
    "equality": two_sets(DISTANT, DISTANT, 50, "equality"),
}
ALTERNATIVES = {
    "Gaussian mixture, Student sources, n = 50": specification(
        mixed(list(map(gaussian, CENTRES)), SHARES), STUDENTS, 50
    ),
    "12% from none of the distant sources, n = 200": specification(with_strays, DISTANT, 200),
    "sets share no source, n = 50": two_sets(STUDENTS[:3], list(map(gaussian, OTHERS)), 50),
    "10 of 200 rows in a category that no source has": new_category(10),
}
