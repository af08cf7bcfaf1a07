"""What differs: sets of rows that one side has more of."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from twosample._results.charts import Chart

FindingKind: TypeAlias = Literal[
    "shift",
    "spread",
    "extremes",
    "value",
    "missing",
    "category",
    "segment",
    "dependence",
    "cluster",
    "schema",
]


@dataclass(frozen=True)
class Finding:
    """A set of rows that one side has more of."""

    kind: FindingKind
    columns: tuple[Hashable, ...]
    text: str
    share_a: float
    share_b: float
    pvalue: float
    chart: Chart | None
