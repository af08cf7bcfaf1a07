"""Whatever the input, a call gives a sound result or a clear error: no panic, hang or NaN."""

import json

import numpy as np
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


def process(z, **options):
    return ts.PointProcess(z, window=[(-1e307, 1e307)] * z.shape[1], **options)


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
    lambda x, y: (process(x, exposure=1e-20), process(y), {}),
    lambda x, y: (process(x), process(y), {"hypothesis": "proportionality"}),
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
