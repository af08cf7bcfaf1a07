"""What a test returns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from os import PathLike
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from twosample._boundary import CoreEstimate, CoreKernelResult, CoreResult, Floats, Scaling
from twosample._encoding.encoder import Encoder, name_of
from twosample._results.findings import Finding, finding_from_core
from twosample._results.outlines import Outline
from twosample._results.report import of_test, page
from twosample.kernels import Kernel, Opaque, _attach, _rebuild

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _WithKernel:
    kernel: Kernel | Opaque
    scaling: Scaling

    def __setstate__(self, state: dict[str, object]) -> None:
        # The first release pickled its kernels without their scaling.
        vars(self).update(state)
        _attach(self.scaling, self.kernel)


@dataclass(frozen=True)
class KernelResult(_WithKernel):
    """One kernel's part in a test: a row of `TestResult.kernels`.

    Attributes:
        kernel: The kernel, with its bandwidth, domain and scaling resolved.
        scaling: The columns it saw: `"raw"`, `"standardised"`, `"ranks"` or `"within"`.
        weight: Its prior weight. The weights sum to 1.
        statistic: Its observed statistic.
        pvalue: Its p-value, not adjusted for the other kernels.
        critical_value: What the statistic must exceed, at level `u_alpha * weight`.
        reject: Whether it does. The default test of samples can also reject on several members
            together, when none does.

    Examples:
        Two samples with one mean and different spreads, which the linear kernel cannot tell apart:

        >>> import numpy as np, twosample as ts
        >>> x = np.linspace(-1, 1, 40)
        >>> kernels = [ts.kernels.Linear(), ts.kernels.Gaussian(1)]
        >>> [row.reject for row in ts.compare(x, 5 * x, kernels=kernels, rng=0).kernels]
        [False, True]
    """

    kernel: Kernel | Opaque
    scaling: Scaling
    weight: float
    statistic: float
    pvalue: float
    critical_value: float
    reject: bool


@dataclass(frozen=True)
class ColumnResult:
    """Whether one column differs by itself: a value of `TestResult.columns`.

    The null hypothesis is that this column has one distribution on both sides.

    Attributes:
        pvalue: Adjusted, so that `alpha` bounds the chance of naming any unchanged column.
        effect: From 0 to 1: the Kolmogorov-Smirnov distance for numbers and times, and the total
            variation distance for categories. Beyond the eight commonest categories it leaves out
            what chance alone would give, so it is near 0 for like sides however many there are.

    Examples:
        >>> import twosample as ts
        >>> a, b = {"colour": ["red"] * 40}, {"colour": ["red"] * 20 + ["blue"] * 20}
        >>> column = ts.compare(a, b, rng=0).columns["colour"]
        >>> column.pvalue < 0.05, column.effect
        (True, 0.5)
    """

    pvalue: float
    effect: float


@dataclass(frozen=True)
class Estimate(_WithKernel):
    """How much two samples differ, as `mmd` returns it.

    Attributes:
        statistic: The unbiased MMD², which may be negative.
        confidence_interval: `(low, high)`. Its coverage is approximate.
        standard_error: That of the statistic. It errs on the large side near no difference.
        kernel: The kernel, with its bandwidth and scaling resolved.
        scaling: The columns it saw: `"raw"`, `"standardised"` or `"ranks"`.
        not_compared: The columns that played no part, because too few of their categories repeat.

    Examples:
        Under the linear kernel, MMD² is the squared difference of the means.

        >>> import twosample as ts
        >>> round(ts.mmd([1, 1, 1, 1], [4, 4, 4, 4], kernel=ts.kernels.Linear()).statistic, 6)
        9.0
    """

    statistic: float
    confidence_interval: tuple[float, float]
    standard_error: float
    kernel: Kernel | Opaque
    scaling: Scaling
    not_compared: tuple[Hashable, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Convert the estimate to plain values that `json.dumps` takes.

        Returns:
            A dict with a key for every field. The interval becomes a list, and the kernel a dict.

        Examples:
            >>> import twosample as ts
            >>> ts.mmd([0, 1, 2], [3, 4, 5]).to_dict()["kernel"]["name"]
            'Gaussian'
        """
        return dict(as_plain(self)) | {"not_compared": list(map(str, self.not_compared))}


@dataclass(frozen=True, eq=False, repr=False)
class TestResult:
    """The outcome of a test, as `compare` returns it. Print it for a summary.

    It is immutable, can be pickled, and holds no raw rows. A large p-value is a lack of evidence
    against the null hypothesis, and does not show that it is true.

    Attributes:
        pvalue: The p-value of the whole test, which is never 0.
        reject: Whether `pvalue <= alpha`.
        alpha: The false-alarm rate allowed.
        statistic: The observed statistic of the kernel that drove the result.
        null_distribution: That kernel's statistic in each of the `n_resamples` resamples.
        null_weights: Their probabilities if they are enumerated and not all alike, else `None`.
        kernels: Each kernel's part, in the order given.
        driver: The index in `kernels` of the one that drove the result.
        u_alpha: The aggregated test's corrected level.
        smallest_pvalue: The least p-value that these data and resamples allow.
        hypothesis: The null hypothesis: `"equality"`, `"proportionality"`, `"specification"`,
            `"inclusion"` or `"plausibility"`.
        method: The method that ran: `"permutation"`, `"sketch"` or `"relabel"`, whose level is
            exact under the assumptions that `compare` states; or `"wild"`, `"profile"` or
            `"split"`, whose level is approximate.
        enumerated: Whether every relabelling was used, the observed one among them.
        n_resamples: The number of relabellings, or of random resamples that ran beside the
            observed one.
        seed: Passing it as `rng` repeats the run.
        sizes: The number of rows, groups, blocks, points or trials on each side.
        columns: For samples under the default kernels, each column by name or index.
        mixture_a: For credal sets, the fitted weight of each source on the first side. With
            `parts`, those of the part that fits worst.
        mixture_b: The same for the second side.
        parts: For inclusion and equality, one test for each source of `a`, then, for equality, of
            `b`. Each has its share of `alpha`.
        source: For such a part, the source that it tests; for the whole, the one that fits worst.
        summary: The result in words.
        outline: For curves and processes, a coarse description of both sides, for `plot`.
        not_compared: The columns that played no part, because too few of their categories repeat.
        findings: What differs, the most telling first. Empty unless the test rejects.
        moved: For samples of independent rows: at least this share of the rows has moved. It is a
            lower confidence bound on the total variation distance, at level `alpha`.
        tolerance: The share of the rows that may have moved under the null hypothesis.
        names: What the summary, the plots and the report call the two sides.
        score: Against a `Reference`: how unusual the batch is, in about standard deviations of the
            set of rows in which it is least usual. It is finite, and has no ceiling.

    Examples:
        >>> import twosample as ts
        >>> result = ts.compare([0, 1, 2, 3], [10, 11, 12, 13], kernels=ts.kernels.Gaussian(1))
        >>> result.reject, round(result.pvalue, 4), result.enumerated, result.n_resamples
        (True, 0.0286, True, 70)
    """

    __test__ = False  # pytest would collect it by its name.

    pvalue: float
    reject: bool
    alpha: float
    statistic: float
    null_distribution: Floats
    null_weights: Floats | None
    kernels: tuple[KernelResult, ...]
    driver: int
    u_alpha: float
    smallest_pvalue: float
    hypothesis: str
    method: str
    enumerated: bool
    n_resamples: int
    seed: int
    sizes: tuple[int, int]
    columns: dict[Hashable, ColumnResult] | None
    mixture_a: dict[Hashable, float] | None
    mixture_b: dict[Hashable, float] | None
    parts: tuple[TestResult, ...] | None
    source: str | None
    summary: str
    outline: Outline | None = None
    not_compared: tuple[Hashable, ...] = ()
    findings: tuple[Finding, ...] = ()
    moved: float | None = None
    tolerance: float = 0.0
    names: tuple[str, str] = ("a", "b")
    score: float | None = None

    def __post_init__(self) -> None:
        self.null_distribution.flags.writeable = False

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return page.fragment(of_test.content(self))

    # Without the quotes, `inspect.signature` would fail, as Axes is not imported.
    def plot(self, ax: "Axes | None" = None, *, kind: str | None = None) -> "Axes":  # noqa: UP037
        """Draw the result. This needs the `plot` extra.

        Args:
            ax: The matplotlib axes to draw on, or `None` for new ones.
            kind: What to draw, or `None` for the most telling picture that this result has.

                - `"findings"`: both sides of each of the first three findings of samples, one
                  below the other. On a given `ax`, only the first.
                - `"null"`: the null distribution and the observed value.
                - `"kernels"`: the evidence from each kernel and bandwidth.
                - `"columns"`: each column's effect, for a result that has `columns`.
                - `"curves"`: both mean responses, for regressions with a numeric or time input.
                - `"intensities"`: both intensities or their difference, for point processes.
                - `"weights"`: the fitted mixture, for credal sets.

        Returns:
            The axes; of several findings, those of the first. Its `figure` holds them all.

        Raises:
            ValueError: If this result has no picture of that kind.
            ModuleNotFoundError: If matplotlib is not installed.

        Examples:
            >>> import twosample as ts
            >>> from matplotlib.figure import Figure
            >>> result = ts.compare([0, 1, 2, 3], [10, 11, 12, 13])
            >>> result.plot(Figure().subplots(), kind="null").get_xlabel()
            'statistic'
        """
        from twosample._results import plots

        return plots.draw(self, ax, kind)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Make a report: one page, with its pictures, that needs no network and runs no script.

        It gives the verdict in plain words, each finding with its picture, the columns and the
        method. It suits a phone, dark mode and print, and needs no matplotlib.

        Args:
            path: A file to write the page to, as UTF-8, or `None` to write nothing.

        Returns:
            The page.

        Examples:
            >>> import twosample as ts
            >>> page = ts.compare(range(50), range(40, 90), rng=0).to_html()
            >>> page.startswith("<!DOCTYPE html>"), "Difference found" in page
            (True, True)
        """
        return page.document(of_test.title(self), of_test.content(self), path)

    def to_frame(self, library: str | ModuleType = "pandas") -> Any:
        """Make a table with one row for each column, in the order of the data.

        A column that a finding names but `columns` lacks, such as a regression's input, comes
        last and has no `pvalue` or `effect`. With neither, the table has no rows.

        Args:
            library: `"pandas"`, `"polars"` or `"pyarrow"`, or that module itself.

        Returns:
            A frame of that library, with these columns.

            - `column`: its name as text, or as an integer if all names are integers.
            - `pvalue`, `effect`: as in `columns`.
            - `differs`: whether that p-value (or, if there is none, the finding's) is at most
              `alpha`, or a significant finding names this column alone.
            - `kind`, `finding`: the kind and text of the first finding that names it, if any.

        Raises:
            ValueError: If `library` is none of these.
            ModuleNotFoundError: If it is not installed.

        Examples:
            >>> import twosample as ts
            >>> a = {"size": range(50), "age": range(50)}
            >>> b = {"size": range(40, 90), "age": range(50)}
            >>> ts.compare(a, b, rng=0).to_frame()[["column", "differs"]]
              column  differs
            0   size     True
            1    age    False
        """
        from twosample._results import frame

        return frame.of_columns(self, library)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TestResult) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.summary)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain values that `json.dumps` takes.

        Returns:
            A dict with a key for every field. Tuples and arrays become lists, kernels and nested
            results become dicts, and the names of columns and sources become text.

        Examples:
            >>> import twosample as ts
            >>> ts.compare([0, 1, 2], [3, 4, 5, 6]).to_dict()["sizes"]
            [3, 4]
        """
        return dict(as_plain(self)) | {"not_compared": list(map(str, self.not_compared))}


def from_core(
    found: CoreResult,
    keys: Sequence[Hashable] = (),
    *,
    sources: Sequence[Sequence[Hashable]] = ((), ()),
    outline: Outline | None = None,
    encoder: Encoder | None = None,
) -> TestResult:
    """The result, with the caller's own `keys` for the columns, and names for the sources."""
    columns = found["columns"] and zip(keys, found["columns"], strict=True)
    mixtures = [
        weights and {names[index]: weight for index, weight in weights}
        for names, weights in zip(sources, [found["mixture_a"], found["mixture_b"]], strict=True)
    ]
    converted = {
        "kernels": tuple(map(_kernel_from_core, found["kernels"])),
        "columns": columns and {key: ColumnResult(*row) for key, row in columns},
        "not_compared": _keys_named(found["not_compared"], keys),
        "mixture_a": mixtures[0],
        "mixture_b": mixtures[1],
        "parts": tuple(from_core(part, keys, sources=sources) for part in found["parts"]) or None,
        "outline": outline,
        "findings": tuple(finding_from_core(own, keys, encoder) for own in found["findings"]),
    }
    return TestResult(**{**found, **converted})  # type: ignore[arg-type]


def _keys_named(names: Sequence[str], keys: Sequence[Hashable]) -> tuple[Hashable, ...]:
    wanted = set(names)
    return tuple(key for key in keys if name_of(key) in wanted) if wanted else ()


def _kernel_from_core(found: CoreKernelResult) -> KernelResult:
    kernel = _rebuild(*found["kernel"], found["scaling"])
    return KernelResult(**{**found, "kernel": kernel})  # type: ignore[arg-type]


def estimate_from_core(found: CoreEstimate, keys: Sequence[Hashable]) -> Estimate:
    return Estimate(
        statistic=found["statistic"],
        confidence_interval=found["confidence_interval"],
        standard_error=found["standard_error"],
        kernel=_rebuild(*found["kernel"], found["scaling"]),
        scaling=found["scaling"],
        not_compared=_keys_named(found["not_compared"], keys),
    )


def as_plain(value: object) -> Any:
    if isinstance(value, Kernel):
        # Its scaling stands beside it.
        return {"name": type(value).__name__} | as_plain(value._parameters())
    if isinstance(value, Finding):
        shown = {name: item for name, item in vars(value).items() if name != "rule"}
        return as_plain(shown) | {"columns": list(map(str, value.columns))}
    if is_dataclass(value):
        return {field.name: as_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        # JSON's keys are text, in which 1 and "1" would be the same.
        spell = str if len(set(map(str, value))) == len(value) else repr
        return {spell(key): as_plain(item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return [as_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value
