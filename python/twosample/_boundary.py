"""The plain values that pass between this package and the core."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol, TypedDict

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from twosample._results.charts import Chart
    from twosample._results.findings import FindingKind

type Floats = NDArray[np.float64]
type Box = Sequence[tuple[float, float]]
type Scaling = Literal["raw", "standardised", "ranks", "within"]
type ErrorRate = Literal["familywise", "fdr"]
type CoreKernel = tuple[str, Mapping[str, object]]
"""The name of a kernel's class, and its fields."""
type CoreColumn = tuple[
    str, int, bool, bool, Literal["numbers", "dates", "durations"], float, float
]
"""A name and a width; whether it has text, and also measurements; its measure, origin and step."""


class CoreOptions(TypedDict):
    hypothesis: str | None
    method: Mapping[str, object] | None
    kernels: list[CoreKernel] | None
    kernel_weights: Sequence[float] | None
    scaling: str | None
    paired: bool
    alpha: float
    tolerance: float
    names: tuple[str, str]
    n_resamples: float | None
    tests: int
    """How many tests share `alpha`."""
    seed: int | None
    workers: int | None
    timeout: float | None
    progress: Callable[[int, int], object] | None
    simd: str | None


class CoreSample(TypedDict):
    rows: Floats
    names: list[str] | None
    levels: list[tuple[int, list[bytes]]]
    """Each column of text, with the texts that its values point to."""
    vectors: list[tuple[int, int]]
    units: list[tuple[int, str, float, float]]
    """Each column whose numbers are not plain, with its measure, origin and step."""
    groups: list[int] | None
    strata: list[int] | None
    serial: bool


class CoreChunks(Protocol):
    """Two sides that the core reads piece by piece."""

    def rows_at(self, places: list[list[int]]) -> list[CoreSample]:
        """The pilot: these rows of each side, in order."""

    def chunk(self, side: int, offset: int, seed: int) -> CoreSample | Floats:
        """A side's next rows, or the sums of all that are left."""

    def count(self, side: int, selectors: list[str]) -> list[int] | None:
        """The rows that each selector picks, or `None` to have the chunks read again."""


class CoreProcess(TypedDict):
    points: Floats
    window: Box
    exposure: float
    trials: Sequence[int] | None
    names: list[str] | None
    dates: list[int]
    """The axes that hold dates, in microseconds."""
    durations: list[int]


class CoreKernelResult(TypedDict):
    kernel: CoreKernel
    scaling: Scaling
    weight: float
    statistic: float
    pvalue: float
    critical_value: float
    reject: bool


class CoreEstimate(TypedDict):
    statistic: float
    confidence_interval: tuple[float, float]
    standard_error: float
    kernel: CoreKernel
    scaling: Scaling
    not_compared: list[str]


class CoreFinding(TypedDict):
    kind: FindingKind
    columns: list[int]
    text: str
    share_a: float
    share_b: float
    pvalue: float
    chart: Chart | None
    selector: str
    coordinates: list[int]
    """Those that the selector reads. It numbers them from 0."""


class CoreAlarm(TypedDict):
    row: int
    since: int
    findings: list[CoreFinding]


class CoreOverview(TypedDict):
    summary: str
    pvalue: float
    reject: bool
    alpha: float
    statistic: float | None
    adjusted: list[float]
    error_rate: ErrorRate
    seed: int


class CoreResult(TypedDict):
    pvalue: float
    reject: bool
    alpha: float
    statistic: float
    null_distribution: Floats
    null_weights: Floats | None
    kernels: list[CoreKernelResult]
    driver: int
    u_alpha: float
    smallest_pvalue: float
    hypothesis: str
    method: str
    enumerated: bool
    n_resamples: int
    seed: int
    sizes: tuple[int, int]
    columns: list[tuple[float, float]] | None
    """Each column's p-value and effect."""
    not_compared: list[str]
    mixture_a: list[tuple[int, float]] | None
    """Each source's index and weight."""
    mixture_b: list[tuple[int, float]] | None
    parts: list[CoreResult]
    source: str | None
    summary: str
    findings: list[CoreFinding]
    moved: float | None
    score: float | None
    tolerance: float
    names: tuple[str, str]
