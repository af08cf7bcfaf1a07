"""Pairs of regressions."""

from functools import partial

import numpy as np
from twosample import Regression


def pair(curve, design_a, design_b, sizes=(50, 50), noise=(1, 1), extra=lambda x: 0):
    """Both sides follow `curve`, and the first has `extra` added. A design maps (rng, n) to x."""

    def draw(rng):
        xa, xb = design_a(rng, sizes[0]), design_b(rng, sizes[1])
        a, b = (
            curve(x) + (level(x) if callable(level) else level) * rng.normal(size=len(x))
            for x, level in zip((xa, xb), noise, strict=True)
        )
        return Regression(xa, a + extra(xa)), Regression(xb, b)

    return draw


def uniform(low=0, high=1):
    return lambda rng, n: rng.uniform(low, high, n)


def normal(columns, mean=0, spread=1):
    return lambda rng, n: rng.normal(mean, spread, (n, columns))


def lognormal(mean):
    return lambda rng, n: rng.lognormal(mean, 1, n)


def curves(bump=0, sizes=(60, 60), other_design=False, other_noise=False):
    """A sine with an offset, noise that grows with x, and a bump in the first curve."""
    return pair(
        lambda x: 5 + 2 * np.sin(2 * np.pi * x),
        uniform(),
        (lambda rng, n: rng.beta(3, 1.5, n)) if other_design else uniform(),
        sizes,
        [lambda x, k=k: k * (0.2 + 0.4 * x) for k in (1 + other_noise, 1)],
        lambda x: bump * np.exp(-(((x - 0.5) / 0.15) ** 2)),
    )


def rare_binary(rng):
    return tuple(Regression(rng.random(n), rng.random(n) < 0.08) for n in (15, 85))


def skewed_noise(rng):
    xa, xb = rng.random(25), rng.random(100)
    return Regression(xa, xa + 2 * (rng.exponential(size=25) - 1)), Regression(
        xb, xb + rng.normal(size=100)
    )


def step(x):
    return 3.0 * (x > 1)


def squares(x):
    return (x**2).sum(axis=1) / 3


def magnitudes(x):
    return abs(x).sum(axis=1) / 2


def unlike_terms(x):
    return x[:, 0] ** 2 / 2 - abs(x[:, 1]) + np.cos(2 * x[:, 2]) + x[:, 3]


def spreads_differ(curve, columns, **options):
    return pair(curve, normal(columns), normal(columns, spread=1.5), **options)


shifted = partial(pair, design_a=uniform(), design_b=uniform(0.3, 1.3))
SETTINGS = {
    "same design and noise": {},
    "other design": {"other_design": True},
    "30 + 120 rows, other noise": {"sizes": (30, 120), "other_noise": True},
    "30 + 120 rows, other design and noise": {
        "sizes": (30, 120),
        "other_design": True,
        "other_noise": True,
    },
}
NULLS = {
    **{f"sine, {name}": curves(**setting) for name, setting in SETTINGS.items()},
    "nearly noiseless line, shifted designs": shifted(lambda x: 3 * x, noise=(1e-3, 1e-3)),
    "nearly noiseless sine, shifted designs": shifted(lambda x: np.sin(6 * x), noise=(1e-3, 1e-3)),
    "noiseless exponential, shifted designs": shifted(np.exp, noise=(0, 0)),
    "step between disjoint designs": pair(step, uniform(), uniform(1, 2), noise=(0.2, 0.2)),
    "step between disjoint designs, 20 + 200 rows": pair(
        step, uniform(), uniform(1, 2), (20, 200), (0.05, 0.05)
    ),
    "step where designs just overlap": pair(
        step, uniform(0, 1.1), uniform(0.9, 2), noise=(0.2, 0.2)
    ),
    "step where one design ends": pair(step, uniform(), uniform(0, 2), noise=(0.2, 0.2)),
    "steep rise between disjoint designs": pair(
        lambda x: np.tanh(30 * (x - 1)), uniform(), uniform(1, 2), noise=(0.1, 0.1)
    ),
    "shifted lognormal inputs": pair(lambda x: x, lognormal(0), lognormal(1), noise=(0.3, 0.3)),
    "shifted lognormal inputs, root": pair(np.sqrt, lognormal(0), lognormal(1), noise=(0.1, 0.1)),
    "rare binary y, 15 + 85 rows": rare_binary,
    "8 rows with fivefold noise, 80 without": pair(np.sin, uniform(), uniform(), (8, 80), (5, 1)),
    "5 + 5 rows, shifted designs": shifted(np.exp, sizes=(5, 5), noise=(0.1, 0.3)),
    "skewed noise on the smaller side": skewed_noise,
    **{
        f"{curve.__name__}, {columns} inputs of spread 1 and 1.5": spreads_differ(curve, columns)
        for curve in (squares, magnitudes, unlike_terms)
        for columns in (5, 10)
    },
    "product of 2 of 3 shifted inputs": pair(
        lambda x: x[:, 0] * x[:, 1], normal(3), normal(3, 0.7)
    ),
    "norm of 5 inputs of spread 1 and 1.5, little noise": spreads_differ(
        lambda x: np.linalg.norm(x, axis=1), 5, noise=(0.1, 0.1)
    ),
    "linear in 20 shifted inputs": pair(lambda x: x.sum(axis=1) / 2, normal(20), normal(20, 0.3)),
}
ALTERNATIVES = {
    **{f"bump of 0.55, {name}": curves(0.55, **setting) for name, setting in SETTINGS.items()},
    "offset of 0.6": pair(np.sin, uniform(), uniform(), extra=lambda x: 0.6),
    "one slope of 5 differs by 0.8": pair(
        squares, normal(5), normal(5), extra=lambda x: 0.8 * x[:, 0]
    ),
}
