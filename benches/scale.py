"""Millions of rows. Usage: scale.py [SECTION...]"""

import time
from functools import partial
from pathlib import Path

import baseline
import numpy as np
import twosample as ts
from harness import ROOT, duration, main, peak_megabytes, row, rust_seconds, seconds, table
from problems import large


def sketch():
    """the default call, d = 10"""
    table("rows", "Python", "Rust", "one float32 kernel in NumPy", "memory beyond the input")
    for rows in (104_858, 2**20):
        x, y = np.random.default_rng(0).normal(size=(2, rows, 10))
        ours, base = seconds(
            partial(ts.compare, x, y, progress=False), partial(baseline.sketch_sums, x, y)
        )
        make = f"z = rng.normal(size=(2, {rows}, 10))"
        extra = peak_megabytes(f"{make}; ts.compare(*z)") - peak_megabytes(make)
        row(
            f"{rows:,} + {rows:,}",
            duration(ours),
            duration(rust_seconds("samples", x, y, 3999)),
            duration(base),
            f"{extra:.0f} MB",
        )


def power():
    """power against time beside Compress Then Test, 65,536 + 65,536 rows, d = 10"""
    from goodpoints.ctt import ctt
    from matplotlib import pyplot

    def ours(share):
        return lambda x, y, seed: (
            ts.compare(x[::share], y[::share], rng=seed, progress=False).reject
        )

    def theirs(g):
        # The bandwidth is the median distance, which it is given for nothing.
        return lambda x, y, seed: (
            ctt(x, y, g, lam=18.7**0.5, null_seed=seed, statistic_seed=seed).rejects
        )

    tests = {
        "twosample": {"half the rows": (ours(2), 200), "default": (ours(1), 200)},
        "Compress Then Test": {"g = 0": (theirs(0), 100), "g = 2": (theirs(2), 100)},
    }
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.2), layout="constrained", sharey=True)
    table("problem", "test", "runs", "power", "time")
    for ax, (name, problem) in zip(panels, large.ALTERNATIVES.items(), strict=True):
        for package, settings in tests.items():
            points = []
            for setting, (test, runs) in settings.items():
                found, times = 0, []
                for seed in range(runs):
                    x, y = problem(np.random.default_rng(seed))
                    start = time.perf_counter()
                    found += test(x, y, seed)
                    times.append(time.perf_counter() - start)
                points.append(
                    (np.median(times), found / runs, (found * (runs - found) / runs**3) ** 0.5)
                )
                ax.annotate(setting, points[-1][:2], (6, -8), textcoords="offset points", size=8)
                row(
                    name,
                    f"{package}, {setting}",
                    runs,
                    f"{found / runs:.2f}",
                    duration(np.median(times)),
                )
            ax.errorbar(*np.transpose(points), fmt="o-", label=package)
        ax.set(title=name, xscale="log", xlabel="seconds", ylim=(0, 1.1))
        ax.margins(x=0.2)
    panels[0].set_ylabel("power, with its standard error")
    panels[0].legend(frameon=False)
    figure.savefig(ROOT / "target/power.png", dpi=100)


def cluster():
    """generated rows through two Dask workers capped at 2 GB each, d = 10"""
    import dask.array as da
    from distributed import Client, LocalCluster

    x, y = (
        da.random.default_rng(seed).normal(size=(50_000_000, 10), chunks=(500_000, 10))
        for seed in (0, 1)
    )
    workers = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="2GB",
        host="127.0.0.1",
        dashboard_address=None,
    )
    with workers, Client(workers) as client:
        start = time.perf_counter()
        result = ts.compare(x, y + 0.001 * np.eye(10)[3], rng=0, progress=False)
        elapsed = time.perf_counter() - start
        peaks = client.run(
            lambda: int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
        )
    table("rows", "time", "largest worker", "p-value for a shift of 0.001", "columns named")
    named = [k for k, column in result.columns.items() if column.pvalue <= 0.05]
    row(
        f"{sum(result.sizes):,}",
        duration(elapsed),
        f"{max(peaks.values()) * 1024 / 1e6:.0f} MB",
        result.pvalue,
        named,
    )


if __name__ == "__main__":
    main(sketch, power, cluster)
