"""Level and power at alpha = 0.05, with 95% intervals. Usage: calibration.py [SECTION...]"""

import twosample as ts
from harness import main, row, table
from problems import credal, dependent, large, processes, regression, samples
from scipy.stats import binomtest
from simulation import rejections


def share(count, runs):
    low, high = binomtest(count, runs).proportion_ci()
    return f"{count / runs:.3f} ({low:.3f}–{high:.3f})"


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


def dependent_rows():
    """groups, strata and pairs"""
    rates("True null", dependent.NULLS, 1000, {"default": {"n_resamples": 999}})
    rates("False null", dependent.ALTERNATIVES, 1000, {"default": {"n_resamples": 999}})


def sketch():
    """the sketch"""
    rates("True null", large.NULLS, 2000, {"sketch": {"method": "sketch", "n_resamples": 399}})


def curves():
    """regression"""
    methods = {
        "wild (default)": {"n_resamples": 999},
        "permutation": {"method": "permutation", "n_resamples": 999},
    }
    rates("Equal curves", regression.NULLS, 1000, methods)
    literal = {"method": ts.methods.Permutation(detrend=False), "n_resamples": 999}
    rates("Different curves", regression.ALTERNATIVES, 1000, methods | {"not detrended": literal})


def point_processes():
    """point processes"""
    rates("True null", processes.NULLS, 2000)
    rates("False null", processes.ALTERNATIVES, 2000)


def credal_sets():
    """credal sets"""
    methods = {
        "profile (default)": {"n_resamples": 999},
        "split": {"method": "split", "n_resamples": 999},
    }
    rates("True null", credal.NULLS, 1000, methods)
    rates("False null", credal.ALTERNATIVES, 1000, methods)


if __name__ == "__main__":
    main(two_samples, dependent_rows, sketch, curves, point_processes, credal_sets)
