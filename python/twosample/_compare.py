"""`compare`, which runs every test."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from twosample._boundary import Scaling
from twosample._call.options import Call, Seed
from twosample._call.progress import Progress
from twosample._models import dispatch
from twosample._results import TestResult
from twosample.kernels import Function, Kernel
from twosample.methods import Method


def compare(
    a: object,
    b: object,
    *,
    names: Sequence[object] = ("a", "b"),
    hypothesis: str | None = None,
    tolerance: float = 0.0,
    paired: bool = False,
    kernels: Kernel | Function | Sequence[Kernel | Function] | None = None,
    kernel_weights: ArrayLike | None = None,
    scaling: Scaling | None = None,
    alpha: float = 0.05,
    n_resamples: float | None = None,
    method: str | Method | None = None,
    rng: Seed = None,
    workers: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
) -> TestResult:
    """Test whether two sets of data differ.

    For two samples the null hypothesis is that their rows have one distribution. The statistic is
    the unbiased squared maximum mean discrepancy (MMD²), aggregated over kernels and calibrated by
    permutation. By default, other statistics join the kernels to find faults in a few rows or
    columns. Wrap the sides in a data model to ask another question.

    These are the legal values of `hypothesis` and `method`. A model's first row is its default,
    but two credal sets need a `hypothesis`, and large samples are sketched.

    | Sides                    | `hypothesis`      | `method`      | Level       |
    |--------------------------|-------------------|---------------|-------------|
    | Sample                   | "equality"        | "permutation" | exact       |
    | Sample                   | "equality"        | "sketch"      | exact       |
    | Gram                     | "equality"        | "permutation" | exact       |
    | Regression               | "equality"        | "wild"        | approximate |
    | Regression               | "equality"        | "permutation" | exact       |
    | PointProcess             | "equality"        | "relabel"     | exact       |
    | PointProcess             | "proportionality" | "permutation" | exact       |
    | PointProcess.from_trials | "equality"        | "permutation" | exact       |
    | Sample and CredalSet     | "specification"   | "profile"     | approximate |
    | Sample and CredalSet     | "specification"   | "split"       | approximate |
    | CredalSet                | "inclusion"       | "profile"     | approximate |
    | CredalSet                | "inclusion"       | "split"       | approximate |
    | CredalSet                | "equality"        | "profile"     | approximate |
    | CredalSet                | "equality"        | "split"       | approximate |
    | CredalSet                | "plausibility"    | "profile"     | approximate |
    | CredalSet                | "plausibility"    | "split"       | approximate |

    An exact level means that the chance of a false alarm is at most `alpha` at any sample size.
    It assumes independent rows, or independent groups of one size. With other groups, and with
    `serial`, the level is approximate, and the summary says so.
    For regressions it also assumes that the inputs and the noise have one law on both sides, and
    for point processes without trials, that they are Poisson.

    Args:
        a: An array or a table with one row per observation, which counts as a `Sample`; or a data
            model: `Sample`, `Regression`, `PointProcess`, `CredalSet` or `Gram`. Or a fitted
            `Reference`, which takes a sample as its new batch.
        b: The other side, of the same model. A sample may also face a `CredalSet`.
        names: What the summary, the findings, the plots and the report call the two sides.
        hypothesis: The null hypothesis, or `None` for the model's default.

            - `"equality"`: the sides have the same distribution, regression curve, intensity or
              set of mixtures.
            - `"proportionality"`: two intensities differ by a constant factor at most.
            - `"specification"`: the sample's distribution is a mixture of the set's sources.
            - `"inclusion"`: every mixture of `a` is a mixture of `b`.
            - `"plausibility"`: some mixture of `a` is a mixture of `b`.
        tolerance: For samples of independent rows, a share from 0 up to 1. The null hypothesis is
            then that no more than this share of the rows has moved (a total variation distance),
            and the test rejects if the result's `moved` exceeds it. Its level is conservative in
            simulations, and not exact.
        paired: If `True`, row i of `a` goes with row i of `b`; with `groups`, equal labels go
            together. Only for samples and regressions.
        kernels: A kernel from `twosample.kernels`, a symmetric callable `f(A, B) -> matrix`, or a
            list of either to aggregate. `None` is the model's default family. Not for `Gram`.
        kernel_weights: One positive prior weight for each of `kernels`, up to a factor. `None`
            makes them equal.
        scaling: What is done to the columns before `kernels` see them. Only with `kernels`. One
            that carries another scaling, as those from a result do, is an error.

            - `"raw"`, the default: nothing. The columns must hold finite numbers.
            - `"standardised"`: each is divided by its pooled standard deviation.
            - `"ranks"`: each value becomes its pooled rank, as a share of the rows.
            - `"within"`: each number loses its mean in its stratum or pair, and is standardised.

            The last three also take categories and missing cells.
        alpha: The false-alarm rate allowed, strictly between 0 and 1.
        n_resamples: A positive whole number. Every relabelling is used if there are no more than
            this; `math.inf` demands that. `None` is enough to reach `alpha`: for the default test
            of samples, which then stops early once the answer is plain, 511 or more; otherwise at
            least 3,999, up to 4 million rows.
        method: How the null distribution is found, or `None` for the model's default.

            - `"permutation"`, or `methods.Permutation(...)`: shuffle the labels, keeping both
              sizes.
            - `"sketch"`: permute blocks of rows, in linear time. It takes only the default kernels,
              and no groups, strata, pairs or series. For such samples it is the default above
              20,000 pooled rows.
            - `"wild"`: the wild bootstrap, which lets the inputs and the noise differ.
            - `"relabel"`: give each point a new side independently, in proportion to the exposures.
            - `"profile"`: fit the mixture weights and test them on all the rows. With one source
              on each side there is nothing to fit, and the permutation test runs instead.
            - `"split"`, or `methods.Split(...)`: fit the weights on some rows and test on the rest.
        rng: A seed below 2⁶⁴, or anything that `numpy.random.default_rng` takes. `None` draws a
            seed, which the result records.
        workers: The most threads to use. `None` or -1 is the number of cores, but at most
            `OMP_NUM_THREADS` and `RAYON_NUM_THREADS`. Results never depend on it.
        timeout: Seconds after which the call raises `TimeoutError`, or `None` for no limit. A
            callable kernel is not interrupted while it runs.
        progress: `None` shows a bar after 2 s on a terminal or in a notebook. Or `False`, `True`,
            or `f(done, total)`, whose exception cancels the call.

    Returns:
        A `TestResult`. Its `pvalue` is that of the whole test, `reject` says whether that is at
        most `alpha`, its `findings` say what differs, and printing it gives a summary.

    Raises:
        ValueError: If the data or an option are invalid or past a limit of size, or if `hypothesis`
            or `method` does not apply to the model.
        TypeError: If an argument has the wrong type, or the two models cannot be compared.
        TimeoutError: If `timeout` runs out.
        MemoryError: If the system refuses the memory that the call needs.

    References:
        Fromont, Laurent, Lerasle and Reynaud-Bouret, "Kernels based tests with non-asymptotic
        bootstrap approaches for two-sample problems", COLT 2012.

        Chau, Schrab, Gretton, Sejdinovic and Muandet, "Credal two-sample tests of epistemic
        uncertainty", AISTATS 2025.

    Examples:
        Eight values can be split into two fours in 70 ways. Only the observed split and its mirror
        image separate them this well, so p is 2/70.

        >>> import numpy as np, twosample as ts
        >>> print(ts.compare([0, 1, 2, 3], [10, 11, 12, 13], kernels=ts.kernels.Gaussian(1)))
        The samples differ: p = 0.0286 <= alpha = 0.05, reject.
          kernel     Gaussian(bandwidth=1)
          statistic  0.7 (critical value 0.261)
          data       4 and 4 rows
          method     permutation, all 70 relabellings

        The default kernels need no tuning, and name the columns that changed.

        >>> age, income = np.random.default_rng(0).normal(size=(2, 100))
        >>> before, after = {"age": age, "income": income}, {"age": age, "income": income + 1}
        >>> result = ts.compare(before, after, rng=0)
        >>> [name for name, column in result.columns.items() if column.pvalue <= result.alpha]
        ['income']
    """
    with Call(
        hypothesis=hypothesis,
        paired=paired,
        method=method,
        kernels=kernels,
        kernel_weights=kernel_weights,
        scaling=scaling,
        alpha=alpha,
        tolerance=tolerance,
        names=names,
        n_resamples=n_resamples,
        rng=rng,
        workers=workers,
        timeout=timeout,
        on_progress=progress,
    ) as call:
        return dispatch.run(a, b, call)
