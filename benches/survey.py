"""Every model, method, kernel and function beside plain NumPy. Usage: survey.py [PATTERN]

Each case takes two samples x and y, uniform on the unit cube, and the same rows pooled in float32
as z. It has the same name in rust/twosample/benches/timer.rs, unless it exists only in Python.
"""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
import plain
import twosample as ts
from harness import duration, ratio, row, rust_seconds, seconds, table
from plain import RESAMPLES, gaussians, permuted, squared
from twosample import kernels as k

ROWS, COLUMNS = (30, 300, 3000), (2, 64)
# Rows in a group or a trial.
UNIT = 5


@dataclass
class Case:
    ours: Callable | None
    """From x and y to the call that is timed, or `None` if only Rust has it."""
    numpy: Callable
    """Timed on z."""
    in_rust: bool = True
    factor: int = 1
    """On the number of rows."""


def compared(sides=lambda x, y: (x, y), **options):
    return lambda x, y: partial(
        ts.compare, *sides(x, y), n_resamples=RESAMPLES, rng=0, progress=False, **options
    )


def each(make):
    return lambda x, y: (make(x), make(y))


def kernel(ours, matrix):
    """`ours` makes the kernel from the number of columns."""
    return Case(
        lambda x, y: compared(kernels=ours(x.shape[1]))(x, y), lambda z: permuted([matrix(z)])
    )


def family(count, **options):
    return lambda z: permuted(gaussians(squared(z), count), **options)


def default(marks=plain.shuffles):
    return lambda z: (family(16, marks=marks)(z), plain.column_tests(z, marks))


def in_pairs(z):
    kernels = plain.in_pairs(gaussians(squared(z), 16))
    return permuted(kernels, plain.tosses), plain.column_tests(z, plain.tosses, size=2)


def in_units(count):
    return lambda z: permuted(plain.in_units(gaussians(squared(z), count), UNIT))


def groups(x, y):
    labels = np.arange(len(x)) // UNIT
    return ts.Sample(x, groups=labels), ts.Sample(y, groups=labels + len(x))


def frame(x):
    return pd.DataFrame(x).assign(kind=(x[:, 0] * 5).astype(int).astype(str))


@cache
def stored_frames(*shape):
    return [frame(x) for x in np.split(np.random.default_rng(0).random(shape), 2)]


def of_frames(z):
    return default()(pd.get_dummies(pd.concat(stored_frames(*z.shape))).to_numpy(np.float32))


def gaussian_matrix(z):
    return next(gaussians(squared(z)))


@cache
def stored_matrix(rows):
    return gaussian_matrix(np.random.default_rng(0).random((rows, 2)))


def precomputed(x, y):
    matrix = stored_matrix(len(x) + len(y))
    return ts.Gram(matrix, slice(len(x))), ts.Gram(matrix, slice(len(x), None))


def response(x):
    """A curve of the first input, and noise from the last digits of the second."""
    return np.sin(6 * x[:, 0]) + x[:, 1] * 1e4 % 1


def cube(x):
    return [(0, 1)] * x.shape[1]


def hull(x):
    return ts.CredalSet(np.split(x, 3))


def credal(hypothesis, method):
    sides = (lambda x, y: (x, hull(y))) if hypothesis == "specification" else each(hull)
    questions = {"inclusion": 3, "equality": 6}.get(hypothesis, 1)
    numpy = partial(plain.credal, questions=questions, profile=method == "profile")
    return Case(compared(sides, hypothesis=hypothesis, method=method), numpy)


def sample_poisson(x, _):
    return partial(ts.sample_poisson, lambda t: len(x) * t[:, 0], cube(x), bound=len(x), rng=0)


regression = each(lambda x: ts.Regression(x, response(x)))
process = each(lambda x: ts.PointProcess(x, window=cube(x)))
trials = each(lambda x: ts.PointProcess.from_trials(np.split(x, len(x) // UNIT), window=cube(x)))
strata = each(lambda x: ts.Sample(x, strata=np.arange(len(x)) % 3))

CASES = {
    "samples": Case(compared(), default()),
    "data frames": Case(compared(each(frame)), of_frames, in_rust=False),
    "groups": Case(compared(groups), lambda z: (in_units(16)(z), plain.column_tests(z, size=UNIT))),
    "strata": Case(compared(strata), default(partial(plain.shuffles, strata=3))),
    "pairs": Case(compared(paired=True), in_pairs),
    "sketch": Case(compared(method="sketch"), plain.sketch, factor=100),
    "precomputed": Case(
        compared(precomputed), lambda z: permuted([stored_matrix(len(z)).astype(np.float32)])
    ),
    "regression, wild": Case(compared(regression), lambda z: plain.wild(z, response(z))),
    "regression, permutation": Case(
        compared(regression, method="permutation"),
        lambda z: plain.permuted_residuals(z, response(z)),
    ),
    "processes, equality": Case(compared(process), family(8, marks=plain.tosses)),
    "processes, proportionality": Case(compared(process, hypothesis="proportionality"), default()),
    "processes, trials": Case(compared(trials), in_units(8)),
    **{
        f"{hypothesis}, {method}": credal(hypothesis, method)
        for hypothesis in ("specification", "inclusion", "equality", "plausibility")
        for method in ("profile", "split")
    },
    "Gaussian": kernel(lambda d: k.Gaussian(d**0.5), gaussian_matrix),
    "Gaussian, median": kernel(lambda _: k.Gaussian("median"), plain.at_median),
    "Gaussian, grid": Case(compared(kernels=k.Gaussian()), family(8)),
    "Laplace": kernel(k.Laplace, plain.laplace),
    "Matern": kernel(lambda d: k.Matern(2.5, d**0.5), plain.matern),
    "InverseMultiquadric": kernel(
        lambda _: k.InverseMultiquadric(1), lambda z: 1 / np.sqrt(1 + squared(z))
    ),
    "Energy": kernel(lambda _: k.Energy(), lambda z: -np.sqrt(squared(z))),
    "Linear": Case(compared(kernels=k.Linear()), plain.of_features),
    "Polynomial": kernel(lambda _: k.Polynomial(2), lambda z: np.square(1 + z @ z.T)),
    "Convolution": kernel(lambda _: k.Convolution("epanechnikov", 1), plain.epanechnikov),
    "Haar": Case(compared(kernels=k.Haar(2, (0, 1))), plain.haar),
    "Fourier": Case(compared(kernels=k.Fourier(2, (0, 4))), plain.fourier),
    "callable": kernel(lambda _: lambda a, b: np.square(a @ b.T), lambda z: np.square(z @ z.T)),
    "gram": Case(
        lambda x, y: partial(ts.gram, x, y, kernel=k.Gaussian(1)),
        lambda z: np.exp(squared(*np.split(z.astype(float), 2)) / -2),
    ),
    "mmd": Case(lambda x, y: partial(ts.mmd, x, y), plain.mmd),
    "witness": Case(lambda x, y: partial(ts.witness, x, y, x), plain.witness),
    "sample_poisson": Case(
        sample_poisson,
        lambda z: plain.poisson(lambda t: len(z) / 2 * t[:, 0], len(z) / 2, z.shape[1]),
        in_rust=False,
        factor=10,
    ),
    "permutation_quantile": Case(None, lambda z: np.quantile(z[: len(z) // 2, 0], 0.95), factor=10),
    "u_alpha": Case(None, lambda z: plain.u_alpha(z[: len(z) // 2].T), factor=10),
    "align": Case(None, lambda z: plain.align(z[: len(z) // 2].T @ z[: len(z) // 2])),
}


def cell(name, case, rows, columns):
    x, y = np.random.default_rng(rows).random((2, rows * case.factor, columns))
    calls = [partial(case.numpy, np.concatenate([x, y], dtype=np.float32))]
    base, *python = seconds(*calls, *([case.ours(x, y)] if case.ours else []), rounds=1)
    rust = [rust_seconds(name, x, y)] if case.in_rust else []
    ratios = (ratio(base, *time) if time else "–" for time in (python, rust))
    return f"{duration((python + rust)[0])}, {', '.join(ratios)}"


if __name__ == "__main__":
    print("Our time, then the speed-up over NumPy through Python, and through Rust")
    for columns in COLUMNS:
        table(f"d = {columns}", *(f"{rows:,} + {rows:,} rows" for rows in ROWS))
        for name, case in CASES.items():
            if re.search("".join(sys.argv[1:]), name):
                title = name if case.factor == 1 else f"{name} ({case.factor}× the rows)"
                row(title, *(cell(name, case, rows, columns) for rows in ROWS))
