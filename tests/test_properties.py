"""Whatever the input, a call gives a sound result or a clear error: no panic, hang or NaN."""

import inspect
import json

import numpy as np
import pytest
import twosample as ts
from hypothesis import given, settings
from hypothesis import strategies as st
from twosample import kernels as k

KERNELS = [
    *[None] * 8,
    k.Gaussian(),
    k.Gaussian(1e-300),
    k.Laplace("median"),
    k.Laplace(),
    k.Matern(2.5, 1e300),
    k.InverseMultiquadric(),
    k.Energy(0.5),
    k.Linear(),
    k.Polynomial(3),
    k.Convolution("triangular", None),
    k.Haar(3),
    k.Fourier(2),
]
LAWS = [
    lambda rng, shape: rng.normal(size=shape),
    lambda rng, shape: rng.standard_cauchy(shape) ** 9,
    lambda rng, shape: rng.integers(2, size=shape),
    lambda rng, shape: rng.random(shape) < 0.02,
    lambda rng, shape: np.ones(shape, np.float32),
    lambda rng, shape: np.where(rng.random(shape) < 0.5, np.nan, 1.0),
    lambda rng, shape: rng.choice([0, 1, 1.7e308, -1.7e308, 5e-324], shape),
    lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-320, 300),
]


def processes(x, y, exposure=1):
    edge = 9 if (abs(np.r_[x, y]) < 9).all() else 1e307
    window = [(-edge, edge)] * x.shape[1]
    return ts.PointProcess(x, window=window, exposure=exposure), ts.PointProcess(y, window=window)


def trials(z):
    return ts.PointProcess.from_trials(np.array_split(z, 4), window=[(-9, 9)] * z.shape[1])


def grouped(z, first):
    return ts.Sample(z, groups=first + np.sqrt(np.arange(len(z))).astype(int))


def curve(z, **options):
    return ts.Regression(z, z[::-1, 0], **options)


MODELS = [
    lambda x, y: (x, y, {}),
    lambda x, y: (x, y, {"method": "sketch"}),
    lambda x, y: (x, x[::-1], {"paired": True}),
    lambda x, y: (grouped(x, 0), grouped(y, 99), {}),
    lambda x, y: (*(ts.Sample(z, strata=np.arange(len(z)) % 3) for z in (x, y)), {}),
    lambda x, y: (curve(x), curve(y), {}),
    lambda x, y: (curve(x), curve(y), {"method": "permutation"}),
    lambda x, y: (curve(x, groups=np.arange(len(x)) // 2), curve(y), {}),
    lambda x, y: (*processes(x, y, exposure=1e-20), {}),
    lambda x, y: (*processes(x, y), {"hypothesis": "proportionality"}),
    lambda x, y: (trials(x), trials(y), {}),
    lambda x, y: (x, ts.CredalSet([y, x, y]), {}),
    lambda x, y: (ts.CredalSet([x, y]), ts.CredalSet([y]), {"hypothesis": "equality"}),
    lambda x, y: (x, ts.CredalSet([y, y[::-1]]), {"method": "split"}),
]
pick = st.sampled_from
sizes = pick([0, 2, 3, 4, 5, 9, 30, 64, 150])


@settings(derandomize=True, deadline=None, max_examples=1500, database=None)
@given(
    st.integers(0, 2**32),
    st.tuples(sizes, sizes),
    pick([1, 2, 5]),
    pick([1, 7, 200]),
    pick([1e-9, 0.05, 0.999]),
)
def test_any_call_is_sound_or_refused(seed, rows, columns, n_resamples, alpha):
    rng = np.random.default_rng(seed)
    law, model, kernel = (
        options[rng.integers(len(options))] for options in (LAWS, MODELS, KERNELS)
    )
    x, y = (law(rng, (n, columns)) for n in rows)
    try:
        a, b, options = model(x, y)
        result = ts.compare(
            a, b, kernels=kernel, n_resamples=n_resamples, alpha=alpha, rng=0, timeout=20, **options
        )
        assert 0 < result.pvalue <= 1
        assert result.reject == (result.pvalue <= alpha)
        numbers = [
            result.to_dict(),
            ts.mmd(x, y, kernel=kernel).to_dict(),
            ts.witness(x, y, x, kernel=kernel).tolist(),
        ]
    except ValueError:
        numbers = [result.to_dict()] if "result" in locals() else []
    json.dumps(numbers, allow_nan=False)


ABSURD = [
    None,
    -1,
    0,
    1,
    2,
    0.5,
    1e-320,
    1e308,
    2**64,
    10**400,
    np.nan,
    np.inf,
    -np.inf,
    True,
    "x",
    b"",
    [],
    [1],
    [[0, 1]],
    {},
    1j,
    len,
]
X, Y = np.random.default_rng(0).random((2, 12, 1))
CALLS = [
    *(
        lambda v, name=name: ts.compare(X, Y, **{name: v})
        for name in inspect.getfullargspec(ts.compare).kwonlyargs
        if name not in ("timeout", "progress")
    ),
    lambda v: ts.compare(v, Y),
    lambda v: ts.compare(X, Y, kernels=k.Linear(), kernel_weights=[v]),
    lambda v: ts.compare(X, Y, kernels=lambda a, b: v),
    lambda v: ts.compare(ts.Sample(X, groups=v), Y),
    lambda v: ts.compare(ts.Sample(X, strata=v), Y),
    lambda v: ts.compare(ts.Sample(X, exclude=v), Y),
    lambda v: ts.compare(ts.Regression(X, v), ts.Regression(X, Y)),
    lambda v: ts.compare(ts.Gram(X @ X.T, v), ts.Gram(X @ X.T, [3, 4])),
    lambda v: ts.compare(ts.Gram(v, [0, 1]), ts.Gram(v, [2, 3])),
    lambda v: ts.compare(X, ts.CredalSet(v)),
    lambda v: ts.compare(X, ts.CredalSet([X, Y]), method=ts.methods.Split(v)),
    lambda v: ts.compare(*[ts.PointProcess(X, window=(0, 1), exposure=v)] * 2),
    lambda v: ts.compare(*[ts.PointProcess(X, window=(0, v))] * 2),
    lambda v: ts.compare(*[ts.PointProcess.from_trials(v, window=(0, 1))] * 2),
    *(
        lambda v, make=make: ts.compare(X, Y, kernels=make(v))
        for make in (k.Gaussian, k.Laplace, k.Matern, k.Energy, k.Polynomial, k.Haar, k.Fourier)
    ),
    lambda v: ts.compare(X, Y, kernels=k.Polynomial(2, v)),
    lambda v: ts.compare(X, Y, kernels=k.Fourier(1, (0, v))),
    lambda v: ts.compare(X, Y, kernels=k.Convolution("uniform", v)),
    lambda v: ts.mmd(X, Y, confidence_level=v),
    lambda v: ts.witness(X, Y, v),
    lambda v: ts.gram(v, kernel=k.Gaussian("median")),
    lambda v: ts.sample_poisson(v, (0, 1)).points,
    lambda v: ts.sample_poisson(np.sin, (0, 1), bound=v).points,
    lambda v: ts.sample_poisson(1, (0, 1), exposure=v, rng=0).points,
]


@pytest.mark.parametrize("call", CALLS, ids=range(len(CALLS)))
def test_an_absurd_argument_is_sound_or_refused(call):
    for value in ABSURD:
        try:
            found = call(value)
        except (ValueError, TypeError):
            continue
        assert 0 < getattr(found, "pvalue", 1) <= 1, value
        json.dumps(
            found.tolist() if isinstance(found, np.ndarray) else found.to_dict(), allow_nan=False
        )


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    st.integers(0, 2**32),
    pick(["?", "i1", "u2", ">i4", "u8", "f2", "f4", ">f8", "g", "O"]),
    pick(
        [
            np.asfortranarray,
            lambda z: np.repeat(z, 2, axis=1)[:, ::2],
            lambda z: z[::-1].copy()[::-1],
            np.ma.array,
        ]
    ),
    pick(MODELS),
)
def test_dtype_and_layout_change_nothing(seed, dtype, layout, model):
    x, y = np.random.default_rng(seed).integers(5, size=(2, 20, 2)).astype(dtype)

    def result(convert):
        a, b, options = model(convert(x), convert(y))
        return ts.compare(a, b, n_resamples=49, rng=0, **options)

    assert result(layout) == result(lambda z: z.astype(float))
