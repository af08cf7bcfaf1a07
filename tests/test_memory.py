"""Oversized requests and leaks. Each check runs this file in a process of its own."""

import gc
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import twosample as ts
from twosample.kernels import Fourier, Gaussian, Linear

X, Y = np.random.default_rng(0).random((2, 20, 2))


def huge(rows, columns=1, dtype=float):
    """An array that takes no memory."""
    return np.broadcast_to(np.ones(1, dtype), (rows, columns))


def process(points):
    return ts.PointProcess(points, window=(0, 2))


OVERSIZED = [
    lambda: ts.compare(huge(10**9, 2), X, method="permutation"),
    lambda: ts.compare(huge(4 * 10**8), X[:, 0], kernels=Gaussian(1)),
    lambda: ts.compare(huge(4 * 10**8, 1, np.float32), X[:, 0], kernels=Gaussian(1)),
    lambda: ts.compare(huge(2 * 10**8), huge(2 * 10**8), kernels=Linear()),
    lambda: ts.compare(huge(2 * 10**8), huge(2 * 10**8), kernels=Linear(), paired=True),
    lambda: ts.compare(huge(499_000), huge(2000), kernels=Gaussian("median")),
    lambda: ts.compare(huge(10**10, 2, np.int8), X, kernels=Linear()),
    lambda: ts.compare(huge(2**41), X[:, 0]),
    lambda: ts.compare(huge(4, 10**8), huge(4, 10**8)),
    lambda: ts.compare(huge(10**6, 5000), huge(10**6, 5000)),
    lambda: ts.compare(X, Y, n_resamples=10**10),
    lambda: ts.compare(X, Y, n_resamples=math.inf),
    lambda: ts.compare(X, Y, alpha=1e-300, kernels=ts.kernels.Linear()),
    lambda: ts.compare(X, Y, kernels=[Gaussian()] * 10_000),
    lambda: ts.compare(X, Y, kernels=Fourier(10**9)),
    lambda: ts.compare(*[ts.Regression(huge(4 * 10**8), huge(4 * 10**8))] * 2),
    lambda: ts.compare(process(huge(10**10)), process([1])),
    lambda: ts.compare(X, ts.CredalSet([Y] * 10_000)),
    lambda: ts.compare(X, ts.CredalSet([huge(10**8, 2), Y])),
    lambda: ts.compare(ts.Gram(matrix := huge(10**9, 10**9), [0, 1]), ts.Gram(matrix, [2, 3])),
    lambda: ts.gram(huge(10**6), kernel=Linear()),
    lambda: ts.mmd(huge(10**9, 2), X),
    lambda: ts.witness(huge(10**6), huge(10**6), huge(10**8)),
    lambda: ts.sample_poisson(1e12, (0, 1)),
]
# Within the limits, but not within the cap.
TOO_MUCH = [
    lambda: ts.gram(huge(30_000), kernel=Linear()),
    lambda: ts.compare(huge(200, 10**6), huge(200, 10**6)),
    lambda: ts.compare(huge(5000), huge(5000), kernels=Linear(), n_resamples=1_500_000),
]


def refuse():
    import resource

    cap = psutil.Process().memory_info().vms + 2**29
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    for request in OVERSIZED:
        with pytest.raises(ValueError, match=r"limit|at most"):
            request()
    for request in TOO_MUCH:
        with pytest.raises(MemoryError):
            request()
    assert ts.compare(X, Y + 1, workers=1).reject


def failing(a, b):
    raise ZeroDivisionError


def raises(error, a, b, **options):
    with pytest.raises(error):
        ts.compare(a, b, **options)


FEW = {"n_resamples": 99}
CALLS = [
    lambda: ts.compare(X, Y, **FEW).to_dict(),
    lambda: ts.compare(X, Y, kernels=Gaussian(), workers=2),
    lambda: ts.compare(X, Y, kernels=lambda a, b: a @ b.T, progress=lambda *_: None, **FEW),
    lambda: ts.compare(ts.Sample(X, groups=np.arange(20) // 3), Y, **FEW),
    lambda: ts.compare(ts.Regression(*X.T), ts.Regression(*Y.T), **FEW),
    lambda: ts.compare(process(X[:, 0]), process(Y[:, 0]), **FEW),
    lambda: ts.compare(X, ts.CredalSet([X, Y]), **FEW),
    lambda: (ts.mmd(X, Y), ts.witness(X, Y, X), ts.gram(X, kernel=Linear())),
    lambda: raises(ValueError, X, Y + np.inf),
    lambda: raises(ZeroDivisionError, X, Y, kernels=failing, **FEW),
]


def soak():
    def call(index):
        CALLS[index % len(CALLS)]()

    def held_after(calls):
        for _ in range(calls // 100):
            list(pool.map(call, range(100)))
        gc.collect()
        return np.array([psutil.Process().memory_info().rss, sys.getallocatedblocks()])

    with ThreadPoolExecutor(8) as pool:
        warm = held_after(3000)
        grown_bytes, grown_objects = held_after(10_000) - warm
    print(f"{grown_bytes / 1e6:.1f} MB, {grown_objects} objects")
    # Each kind of call runs 1,000 times, so one lost object or null distribution would show.
    assert grown_objects < 500
    assert grown_bytes < 10e6


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_oversized_requests_are_refused_under_a_memory_cap():
    subprocess.run([sys.executable, __file__, "refuse"], check=True)


def test_many_calls_from_many_threads_leak_nothing():
    subprocess.run([sys.executable, __file__, "soak"], check=True)


if __name__ == "__main__":
    {"refuse": refuse, "soak": soak}[sys.argv[1]]()
