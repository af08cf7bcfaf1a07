"""What `compare_many` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from os import PathLike
from types import ModuleType
from typing import TYPE_CHECKING, Any

from twosample._boundary import CoreOverview, ErrorRate
from twosample._results.fields import TestResult, as_plain
from twosample._results.report import of_many, page

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class ManyResult:
    """The outcome of `compare_many`. Print it for a short table.

    It can be pickled, and holds no raw rows.

    Attributes:
        pvalue: For the null hypothesis that all the samples are the same. Where they cannot be
            pooled, it is the least p-value of `parts` by Holm's rule.
        reject: Whether `pvalue <= alpha`.
        alpha: The false-alarm rate allowed.
        statistic: That of the joint test's strongest member, or `None` if there is no joint test.
        parts: For each label but the control's, the test of that sample (b) against the control or
            the rest (a). Its own `pvalue` and `reject` make no allowance for the other samples.
        adjusted: For each of those labels, the p-value that does.
        differing: The labels for which that is at most `alpha`.
        error_rate: What that holds to `alpha`: `"familywise"` or `"fdr"`.
        control: The control's label, or `None` for the rest or a `Reference`.
        seed: Passing it as `rng` repeats the run.
        summary: The result in words.

    Examples:
        >>> import twosample as ts
        >>> result = ts.compare_many({"x": [1, 2, 3], "y": [11, 12, 13], "z": [21, 22, 23]})
        >>> result.reject, list(result.parts)
        (True, ['x', 'y', 'z'])
    """

    pvalue: float
    reject: bool
    alpha: float
    statistic: float | None
    parts: dict[Hashable, TestResult]
    adjusted: dict[Hashable, float]
    differing: tuple[Hashable, ...]
    error_rate: ErrorRate
    control: Hashable
    seed: int
    summary: str

    def __repr__(self) -> str:
        return self.summary

    def __hash__(self) -> int:
        return hash(self.summary)

    def _repr_html_(self) -> str:
        return page.fragment(of_many.content(self))

    # Without the quotes, `inspect.signature` would fail, as Axes is not imported.
    def plot(self, ax: "Axes | None" = None) -> "Axes":  # noqa: UP037
        """Draw one row for each sample: the evidence that it differs. This needs the `plot` extra.

        Args:
            ax: The matplotlib axes to draw on, or `None` for new ones.

        Returns:
            The axes.

        Raises:
            ModuleNotFoundError: If matplotlib is not installed.

        Examples:
            >>> import twosample as ts
            >>> from matplotlib.figure import Figure
            >>> result = ts.compare_many({"x": range(9), "y": range(9), "z": range(20, 29)})
            >>> result.plot(Figure().subplots()).get_xlabel()
            'adjusted p-value'
        """
        from twosample._results import plots_of_many

        return plots_of_many.draw(self, ax)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Make a report: the verdict, one row for each sample, and what differs in each.

        Args:
            path: A file to write the page to, as UTF-8, or `None` to write nothing.

        Returns:
            The page, which needs no network and runs no script.

        Examples:
            >>> import twosample as ts
            >>> result = ts.compare_many({"x": range(9), "y": range(9), "z": range(20, 29)})
            >>> "Each sample" in result.to_html()
            True
        """
        return page.document(of_many.title(self), of_many.content(self), path)

    def to_frame(self, library: str | ModuleType = "pandas") -> Any:
        """Make a table with one row for each of `parts`.

        Args:
            library: `"pandas"`, `"polars"` or `"pyarrow"`, or that module itself.

        Returns:
            A frame with the columns `sample`, `size`, `pvalue`, `adjusted`, `differs`, `moved`, and
            the `kind` and the text (`finding`) of the first finding of a sample that differs.

        Raises:
            ValueError: If `library` is none of these.
            ModuleNotFoundError: If it is not installed.

        Examples:
            >>> import twosample as ts
            >>> doses = {"none": range(30), "low": range(30), "high": range(20, 50)}
            >>> ts.compare_many(doses, control="none").to_frame()[["sample", "differs"]]
              sample  differs
            0    low    False
            1   high     True
        """
        from twosample._results import frame

        return frame.of_samples(self, library)

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain values that `json.dumps` takes.

        Returns:
            A dict with a key for every field. Labels become text, and each part a dict.

        Examples:
            >>> import twosample as ts
            >>> list(ts.compare_many([[1, 2, 3], [2, 3, 4], [3, 4, 5]]).to_dict()["adjusted"])
            ['0', '1', '2']
        """
        plain = dict(as_plain(self))
        spelled = dict(zip(self.parts, plain["parts"], strict=True))
        return plain | {
            "parts": {spelled[label]: part.to_dict() for label, part in self.parts.items()},
            "differing": [spelled[label] for label in self.differing],
            "control": None if self.control is None else str(self.control),
        }


def many_from_core(
    found: CoreOverview, parts: dict[Hashable, TestResult], control: Hashable
) -> ManyResult:
    adjusted = dict(zip(parts, found["adjusted"], strict=True))
    differing = tuple(label for label, pvalue in adjusted.items() if pvalue <= found["alpha"])
    fields = {**found, "adjusted": adjusted}
    return ManyResult(**fields, parts=parts, differing=differing, control=control)  # type: ignore[arg-type]
