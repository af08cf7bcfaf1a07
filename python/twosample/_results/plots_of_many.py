"""The picture of a `ManyResult`: one row for each sample."""

from typing import TYPE_CHECKING

import numpy as np

from twosample._results import wording
from twosample._results.plots import FOUND, QUIET, finish, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from twosample._results.many import ManyResult

# More rows than this are sorted, and only those that differ are named.
_MOST_NAMED = 40
# Smaller p-values are drawn here, or they would squeeze all the others together.
_SMALLEST = 1e-12


def draw(result: ManyResult, ax: Axes | None) -> Axes:
    labels = list(result.parts)
    named = list(range(len(labels)))
    if len(labels) > _MOST_NAMED:
        labels.sort(key=lambda label: result.parts[label].pvalue)
        # Names need room, so those of neighbouring rows are skipped.
        named = named[: max(len(result.differing), 1) : len(labels) // _MOST_NAMED + 1]
    height = 1.5 + 0.22 * min(len(labels), _MOST_NAMED)
    ax = ax or new_axes(height)

    pvalues = np.array([max(result.adjusted[label], _SMALLEST) for label in labels])
    colours = [FOUND if result.adjusted[label] <= result.alpha else QUIET for label in labels]
    rows = np.arange(len(labels))
    ax.hlines(rows, 1, pvalues, colors=colours, linewidth=1)
    ax.scatter(pvalues, rows, s=min(30, 2000 / len(labels)), c=colours, zorder=2, clip_on=False)
    ax.axvline(result.alpha, color="0.3", linestyle=":")
    ax.set(xscale="log", xlabel="adjusted p-value", ylim=(len(labels) - 0.5, -0.5))
    ax.set_xlim(1, min(pvalues.min(), result.alpha) / 3)
    ax.set_yticks(named, [wording.visible(labels[row]) for row in named], parse_math=False)
    title = wording.visible(wording.read_summary(result).lines[0].strip(), wording.LONGEST_CLAIM)
    finish(ax, title)
    return ax
