"""`compare_many`, which compares several samples at once."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from twosample._boundary import ErrorRate, Scaling
from twosample._call.options import Call, Seed
from twosample._call.progress import Progress
from twosample._models import many
from twosample._results.many import ManyResult
from twosample.kernels import Function, Kernel
from twosample.methods import Method


def compare_many(
    data: object,
    *,
    by: object = None,
    control: object = None,
    error_rate: ErrorRate = "familywise",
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
) -> ManyResult:
    """Test whether several sets of data differ, and say which do.

    One permutation test asks whether all the samples have one distribution. Its level is exact
    wherever that of `compare` is, and with two samples it is that test. Each sample is then tested
    against the `control`, or else against the others pooled.

    The options from `hypothesis` on are those of `compare`, which describes them in full. The
    labels take the place of `names`.

    Args:
        data: A dict from each label to an array, a table or a data model, or a list of those. Or,
            with `by`, one array, table or `Sample`. Models other than `Sample` need a `control`.
        by: Which sample each row is in: a column's name, a list of names, or a label for each row.
        control: The label of the sample that the others are tested against, or a fitted
            `Reference`. With `None`, each is tested against the rest. One odd sample makes that
            null hypothesis false for all of them.
        error_rate: What is held to `alpha` among the samples that are said to differ.

            - `"familywise"`: the chance of naming any that is like its control (Holm's rule).
            - `"fdr"`: the expected share of such samples (Benjamini and Hochberg's rule).
        hypothesis: The null hypothesis, or `None` for the model's default.
        tolerance: The share of each sample's rows that may have moved.
        paired: If `True`, row i of every sample goes together; with `groups`, equal labels do.
        kernels: A kernel or a list of them, or `None` for the default family.
        kernel_weights: One positive prior weight for each of `kernels`.
        scaling: What is done to the columns before `kernels` see them.
        alpha: The false-alarm rate of the whole, and the `error_rate` allowed.
        n_resamples: For each test. `None` is enough to reach `alpha` after the adjustment.
        method: That of each sample's own test, or `None` for the model's default.
        rng: A seed, or anything that `numpy.random.default_rng` takes.
        workers: The most threads to use. Results never depend on it.
        timeout: Seconds after which the whole call raises `TimeoutError`.
        progress: `None` for a bar after 2 s, or `False`, `True` or `f(done, total)`.

    Returns:
        A `ManyResult`. Its `pvalue` is for "all are the same", `differing` names the samples that
        are not, and printing it gives a short table.

    Raises:
        ValueError: As for `compare`; if there are fewer than two samples; or if `control` is none
            of the labels, or is needed and not given.
        TypeError: If an argument has the wrong type, or the models cannot be compared.
        TimeoutError: If `timeout` runs out.
        MemoryError: If the system refuses the memory that the call needs.

    Examples:
        >>> import numpy as np, twosample as ts
        >>> none, low, high = np.random.default_rng(0).normal(size=(3, 50))
        >>> doses = {"none": none, "low": low, "high": high + 2}
        >>> result = ts.compare_many(doses, control="none", rng=0)
        >>> result.reject, result.differing
        (True, ('high',))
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
        n_resamples=n_resamples,
        rng=rng,
        workers=workers,
        timeout=timeout,
        on_progress=progress,
    ) as call:
        return many.run(data, by, control, error_rate, call)
