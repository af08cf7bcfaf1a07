"""Speed and memory beside baselines and peers. Usage: speed.py [SECTION...]"""

import subprocess
import sys
from functools import partial

import baseline
import numpy as np
import twosample as ts
from harness import (
    duration,
    held_to,
    main,
    peak_megabytes,
    ratio,
    row,
    rust_seconds,
    seconds,
    table,
)
from twosample.kernels import Gaussian

SHAPES = [
    (50, 50, 10),
    (80, 20, 10),
    (500, 500, 10),
    (800, 200, 10),
    (2000, 2000, 10),
    (3200, 800, 10),
    (500, 500, 768),
    (800, 200, 768),
]


def samples(n1, n2, columns):
    return np.split(np.random.default_rng(n1).normal(size=(n1 + n2, columns)), [n1])


def one_kernel_call(x, y, bandwidth=None):
    kernel = Gaussian(bandwidth or x.shape[1] ** 0.5)
    return partial(ts.compare, x, y, kernels=kernel, n_resamples=999, rng=0)


def one_kernel():
    """one Gaussian kernel, 999 resamples; speed-ups over the float32 BLAS baseline"""
    table("rows", "d", "baseline", "Python", "speed-up", "Rust", "AVX2", "median bandwidth")
    for n1, n2, columns in SHAPES:
        x, y = samples(n1, n2, columns)
        call = one_kernel_call(x, y)
        base, ours, avx2, median = seconds(
            partial(baseline.permutation_test, x, y, 999),
            call,
            held_to("avx2", call),
            one_kernel_call(x, y, "median"),
        )
        ratios = [ratio(base, t) for t in (ours, rust_seconds("Gaussian", x, y), avx2, median)]
        row(f"{n1:,} + {n2:,}", columns, duration(base), duration(ours), *ratios)


def default():
    """the default call; speed-ups over the baseline with 16 Gaussians and 3,999 resamples"""
    cases = ["alike", "plainly different", "borderline", "3,999 resamples", "the same in Rust"]
    table("rows", "d", "baseline", "ours when alike", *cases)
    for n1, n2, columns in SHAPES[::2]:
        x, y = samples(n1, n2, columns)
        rng = np.random.default_rng(0)
        # Whether a test of like samples stops early is a matter of chance, so take a mean.
        alike = [np.split(rng.permutation(np.r_[x, y]), [n1]) for _ in range(20)]
        base, all_alike, *others = seconds(
            partial(baseline.permutation_test, x, y, 3999, 16),
            lambda alike=alike: [ts.compare(*sides, rng=0) for sides in alike],
            partial(ts.compare, x, y + 3, rng=0),
            partial(ts.compare, x, borderline(x, y), rng=0),
            partial(ts.compare, x, y, n_resamples=3999, rng=0),
        )
        times = [all_alike / len(alike), *others, rust_seconds("samples", x, y, 3999)]
        cells = [duration(base), duration(times[0]), *(ratio(base, time) for time in times)]
        row(f"{n1:,} + {n2:,}", columns, *cells)


def borderline(x, y):
    """y, shifted until the test rejects but cannot stop early."""
    shifted = (y + shift for shift in np.geomspace(0.002, 1, 60))
    return next(own for own in shifted if ts.compare(x, own, rng=0).reject)


def peers():
    """one kernel, 999 resamples; how many times longer each package takes"""
    import dcor
    import pted
    from hyppo.ksample import MMD

    tests = {
        "pted": lambda x, y: pted.pted(x, y, permutations=999),
        "dcor": lambda x, y: dcor.homogeneity.energy_test(x, y, num_resamples=999),
        "hyppo": lambda x, y: MMD().test(x, y, reps=999, auto=False),
    }
    for test in tests.values():
        test(*samples(20, 20, 2))  # Some compile on their first call.
    table("rows", "d", "twosample", *tests)
    for n1, n2, columns in SHAPES[::2]:
        x, y = samples(n1, n2, columns)
        # Beyond these sizes, the slower two take minutes.
        quick = [
            t
            for name, t in tests.items()
            if name == "pted" or (n1 <= 500 and (columns == 10 or name == "dcor"))
        ]
        ours, *theirs = seconds(one_kernel_call(x, y), *(partial(test, x, y) for test in quick))
        ratios = [ratio(time, ours) for time in theirs] + ["not run"] * (len(tests) - len(quick))
        row(f"{n1:,} + {n2:,}", columns, duration(ours), *ratios)


def importing():
    """a fresh process; the best of 20"""

    def best(statement):
        program = f"from time import perf_counter as now; {statement}; print(now() - start)"
        runs = (subprocess.check_output([sys.executable, "-c", program]) for _ in range(20))
        return duration(min(map(float, runs)))

    table("import numpy", "import twosample, after it")
    row(best("start = now(); import numpy"), best("import numpy; start = now(); import twosample"))


def tables():
    """the default call on 5,000 + 5,000 rows of 30 columns"""
    import pandas as pd

    def frame(z):
        kinds = [
            lambda x: x,
            lambda x: np.where(x > 1.5, np.nan, x),
            lambda x: x > 0,
            lambda x: (20 * x).astype(int).astype(str),
            lambda x: pd.Categorical(np.round(x).astype(str)),
            lambda x: pd.to_datetime(1e6 * x, unit="s"),
        ]
        return pd.DataFrame({f"c{k}": kinds[k % 6](x) for k, x in enumerate(z.T)})

    x, y = samples(5000, 5000, 30)
    floats, mixed = seconds(partial(ts.compare, x, y), partial(ts.compare, frame(x), frame(y)))
    table("float array", "mixed data frame", "ratio")
    row(duration(floats), duration(mixed), f"{mixed / floats:.2f}")


def memory():
    """peak memory of the whole process"""
    jobs = {
        "20,000 + 20,000 rows, d = 10, median Gaussian": (
            "ts.compare(*rng.normal(size=(2, 20_000, 10)), kernels=ts.kernels.Gaussian('median'))"
        ),
        "regression, 10,000 + 10,000 rows, 5 inputs": (
            "ts.compare(*(ts.Regression(x, np.sin(x).sum(1) + rng.normal(size=len(x)))"
            " for x in rng.normal(size=(2, 10_000, 5))))"
        ),
        "a sample and 10 sources of 2,000 rows, d = 10": (
            "x, *sources = rng.normal(size=(11, 2000, 10)); ts.compare(x, ts.CredalSet(sources))"
        ),
    }
    table("job", "peak")
    for name, statement in jobs.items():
        row(name, f"{peak_megabytes(statement):.0f} MB")


if __name__ == "__main__":
    main(one_kernel, default, peers, importing, tables, memory)
