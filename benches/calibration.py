"""Level and power at alpha = 0.05, with 95% intervals. Usage: calibration.py [SECTION...]"""

import numpy as np
import twosample as ts
from harness import main, row, table
from problems import (
    credal,
    dependent,
    effects,
    large,
    literature,
    processes,
    regions,
    regression,
    samples,
    studies,
    tables,
)
from scipy.stats import binomtest
from simulation import count, rejections


def share(events, runs):
    low, high = binomtest(events, runs).proportion_ci()
    return f"{events / runs:.3f} ({low:.3f}–{high:.3f})"


def rates(title, problems, runs, methods=None):
    methods = methods or {"rejected": {}}
    table(f"{title} ({runs:,} runs)", *methods)
    for name, problem in problems.items():
        row(
            name,
            *(share(rejections(problem, runs, **options), runs) for options in methods.values()),
        )


def two_samples():
    """samples"""
    median = {"kernels": ts.kernels.Gaussian("median"), "n_resamples": 999}
    rates("True null", samples.NULLS, 2000, {"default": {}, "median Gaussian": median})
    rates("False null", samples.ALTERNATIVES, 1000, {"default": {}, "median Gaussian": median})


def real_tables():
    """faults in real tables, beside two peers"""

    def ours(a, b, rng):
        return ts.compare(a, b, rng=rng, workers=1, progress=False).pvalue

    tests = {"default": ours, "each column": tables.column_by_column, "LightGBM": tables.classifier}
    for title, names in {"Tuned on": tables.TUNED_ON, "Held out": tables.HELD_OUT}.items():
        table(f"{title} (100 runs)", *tests)
        powers = []
        for name, fault in tables.FAULTS.items():

            def found(rng, problem=tables.halves(names, fault)):  # noqa: B008 (binds the loop's)
                sides = problem(rng)
                return np.array([test(*sides, rng) <= 0.05 for test in tests.values()], int)

            powers.append(count(found, 100) / 100)
            row(name, *(f"{power:.2f}" for power in powers[-1]))
        row("**mean**", *(f"{power:.2f}" for power in np.mean(powers, axis=0)))


def benchmarks():
    """benchmarks from the literature"""
    rates("False null", literature.BENCHMARKS, 200)


def two_levels():
    """the level at alpha = 0.05 and 0.001"""
    nulls = {f"halves of {name}": tables.halves([name], rows=100) for name in tables.TUNED_ON}
    nulls |= {name: dependent.NULLS[name] for name in ("groups of random sizes", "strata", "pairs")}
    nulls |= {name: samples.NULLS[name] for name in ("binary", "duplicated rows", "sorted")}
    nulls["5 rows against 2,000"] = samples.unchanged(sizes=(5, 2000), columns=2)
    table("True null (5,000 runs)", "alpha = 0.05", "alpha = 0.001")
    for name, null in nulls.items():
        row(name, *(f"{rejections(null, 5000, alpha=a) / 5000:.4f}" for a in (0.05, 0.001)))


def columns_and_intervals():
    """the columns named, and the interval of mmd"""
    table(
        "3 of 12 columns shifted (2,000 runs)",
        "names an unchanged one",
        "names a given shifted one",
    )
    for method, rows, shift in [
        ("permutation", 60, 0),
        ("permutation", 60, 0.6),
        ("permutation", 60, 2),
        ("sketch", 1000, 0.15),
    ]:
        problem = samples.shifted(shift, 3, sizes=(rows, rows), columns=12)
        events = (effects.named(problem, among, method=method) for among in (range(3, 12), [0]))
        row(
            f"by {shift}, {rows:,} rows a side, {method}",
            *(share(count(event, 2000), 2000) for event in events),
        )
    names_any = effects.named(samples.uncoupled, range(30))
    row("none, but 30 columns lose their correlation", share(count(names_any, 1000), 1000), "")
    sizes = (20, 100, 500)
    table("The 95% interval covers (2,000 runs)", *(f"{rows} rows a side" for rows in sizes))
    for shift, columns in [(0, 1), (0.5, 1), (2, 1), (0.5, 5), (1.5, 5)]:
        events = (effects.covered(shift, columns, rows) for rows in sizes)
        row(f"shift {shift}, d = {columns}", *(share(count(event, 2000), 2000) for event in events))
    table("The same, for a 0/1 column (2,000 runs)", "50 + 1,000 rows", "200 + 1,000 rows")
    for chances in [(0.005, 0.005), (0.02, 0.02), (0.06, 0.06), (0.02, 0.1), (0.1, 0.02)]:
        events = (effects.covered_with_flags((rows, 1000), chances) for rows in (50, 200))
        row(
            "chances {} and {}".format(*chances),
            *(share(count(event, 2000), 2000) for event in events),
        )


def dependent_rows():
    """groups, strata and pairs"""
    rates("True null", dependent.NULLS, 1000, {"default": {"n_resamples": 999}})
    rates("False null", dependent.ALTERNATIVES, 1000, {"default": {"n_resamples": 999}})


def designs():
    """every design, beside the textbook test"""
    given = {"kernels": ts.kernels.Gaussian("median"), "scaling": "standardised"}
    runs, tests = 1000, {"default": {}, "given": given}
    heads = [f"{test}: {what}" for test in tests for what in ("level", "power", "less one row")]
    table(f"A shift that the textbook test finds in 90% ({runs:,} runs)", *heads)
    for study in studies.STUDIES:
        shift = study.plain_shift()
        problems = [study.problem(), study.problem(shift), study.problem(shift, lost=1)]
        counts = (
            rejections(problem, runs, n_resamples=399, **options)
            for options in tests.values()
            for problem in problems
        )
        row(str(study), *(f"{events / runs:.3f}" for events in counts))


def series():
    """rows in time order"""
    rates("True null", studies.SERIAL_NULLS, 1000, {"default": {"n_resamples": 199}})
    rates("False null", studies.SERIAL_ALTERNATIVES, 1000, {"default": {"n_resamples": 399}})


def sketch():
    """the sketch"""
    rates("True null", large.NULLS, 2000, {"sketch": {"method": "sketch", "n_resamples": 399}})


def curve_methods(resamples):
    return {
        "wild (default)": {"n_resamples": resamples},
        "permutation": {"method": "permutation", "n_resamples": resamples},
    }


def curves():
    """regression"""
    rates("Equal curves", regression.NULLS, 1000, curve_methods(399))
    literal = {"method": ts.methods.Permutation(detrend=False), "n_resamples": 999}
    methods = curve_methods(999) | {"not detrended": literal}
    rates("Different curves", regression.ALTERNATIVES, 1000, methods)
    wild = {"wild (default)": {"n_resamples": 199}}
    rates("Equal curves, hard cases", regression.HARD_NULLS, 1000, wild)
    rates("Equal curves, variations", regression.VARIED_NULLS, 300, wild)
    rates("Different curves, variations", regression.VARIED_ALTERNATIVES, 300, wild)


def point_processes():
    """point processes"""
    rates("True null", processes.NULLS, 2000)
    rates("False null", processes.ALTERNATIVES, 2000)


def regions_that_differ():
    """findings of regressions and point processes"""
    runs = 500
    for title, problems in {"Curves": regions.CURVES, "Intensities": regions.EVENTS}.items():
        heads = "rejected", "overlaps", "mostly inside", "right scope", "a stray one"
        table(f"{title} ({runs} runs)", *heads)
        for name, problem in problems.items():
            rejected, *events = count(regions.judged(problem, n_resamples=199), runs)
            row(name, f"{rejected / runs:.2f}", *(f"{own / rejected:.3f}" for own in events))


def credal_sets():
    """credal sets"""
    methods = {
        "profile (default)": {"n_resamples": 999},
        "split": {"method": "split", "n_resamples": 999},
    }
    rates("True null", credal.NULLS, 1000, methods)
    rates("False null", credal.ALTERNATIVES, 1000, methods)


if __name__ == "__main__":
    main(
        two_samples,
        real_tables,
        benchmarks,
        two_levels,
        columns_and_intervals,
        dependent_rows,
        designs,
        series,
        sketch,
        curves,
        point_processes,
        regions_that_differ,
        credal_sets,
    )
