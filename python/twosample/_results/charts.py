"""The binned counts that a finding keeps for its picture, in place of the rows."""

from typing import TypedDict


class Axis(TypedDict):
    """Bins that are drawn equally wide. Bin k reaches from position k to position k + 1."""

    label: str
    bins: list[str]
    """What each bin holds, in the data's own units: a category, or a range."""
    ticks: list[tuple[float, str]]
    """Positions and their labels, if the bins are ranges of a number. Empty for categories."""


class Chart(TypedDict):
    """Bars of categories or a histogram; with `y`, a scatter of binned counts."""

    x: Axis
    y: Axis | None
    counts: list[list[int]]
    """Each side's rows in each bin. With `y`, bin (i, j) stands at `i * len(y["bins"]) + j`."""
    inside: list[list[int]]
    """Those of them that are in the finding's set."""
    rows: list[int]
    """The rows of each side that were counted, some of which may be in no bin."""
