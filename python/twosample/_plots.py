"""Pictures of a result. Callers' names are drawn as plain text, never as mathematics."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np

from twosample._results import TestResult

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.colors import CenteredNorm
    from matplotlib.patches import Patch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("plot() needs matplotlib: install it, or the plot extra") from error

_SIDES = [("a", "C0"), ("b", "C1")]
_FOUND, _QUIET = "C3", "0.7"
_MOST_BARS = 15


def draw(result: TestResult, ax: Axes | None, kind: str | None) -> Axes:
    available = [
        *([result.outline["kind"]] if result.outline else []),
        *(["weights"] if result.mixture_a else []),
        *(["columns"] if result.columns and (len(result.columns) > 1 or kind == "columns") else []),
        "null",
        "kernels",
    ]
    if kind not in [None, *available]:
        raise ValueError(f"kind must be one of {available} for this result, not {kind!r}")
    ax = ax or pyplot.subplots(figsize=(6.4, 3.8), layout="constrained")[1]
    _KINDS[kind or available[0]](result, ax)
    claim = result.summary.partition(":")[0]
    ax.set_title(f"{claim} (p = {result.pvalue:.3g})", loc="left", fontsize="medium", wrap=True)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _null(result: TestResult, ax: Axes) -> None:
    null = result.null_distribution
    edges = np.unique(np.linspace(null.min(), null.max(), 41))
    bins: Any = (
        edges if len(edges) > 1 else [null[0] - abs(null[0]) - 0.5, null[0] + abs(null[0]) + 0.5]
    )
    ax.hist(null, bins, weights=result.null_weights, color=_QUIET, label="under the null")
    ax.axvline(
        result.kernels[result.driver].critical_value,
        color="0.3",
        linestyle=":",
        label="critical value",
    )
    ax.axvline(result.statistic, color=_FOUND, label="observed")
    ax.set(xlabel="statistic", yticks=[])
    ax.legend(frameon=False)


def _kernels(result: TestResult, ax: Axes) -> None:
    def family(row: Any) -> str:
        name = getattr(row.kernel, "name", type(row.kernel).__name__).removesuffix("()")
        return str(
            name
            if row.scaling == "raw" or hasattr(row.kernel, "name")
            else f"{name}, {row.scaling}"
        )

    ticks, start = {}, 0
    for name, group in groupby(result.kernels, family):
        rows = list(group)
        places = start + np.arange(len(rows))
        ax.plot(places, [row.pvalue for row in rows], color="0.4", linewidth=1)
        ax.scatter(
            places,
            [row.pvalue for row in rows],
            c=[_FOUND if row.reject else _QUIET for row in rows],
            zorder=3,
        )
        ax.scatter(
            places,
            [min(1, result.u_alpha * row.weight) for row in rows],
            marker="_",
            color="0.3",
            label=None if start else "level to reject",
        )
        widths = [getattr(row.kernel, "bandwidth", None) for row in (rows[0], rows[-1])]
        span = (
            f"\n{widths[0]:.2g} to {widths[1]:.2g}"
            if len(rows) > 1 and all(isinstance(w, float) for w in widths)
            else ""
        )
        ticks[places.mean()] = name + span
        start += len(rows) + 3
    ax.set_xticks(list(ticks), list(ticks.values()), parse_math=False, fontsize="small")
    ax.set(yscale="log", ylabel="p-value, unadjusted", xlabel="kernel and bandwidth")
    ax.yaxis.set_inverted(True)
    ax.legend(frameon=False)


def _bars(
    ax: Axes, names: list[Any], lengths: list[float], colours: list[str], labels: list[str]
) -> None:
    places = -np.arange(len(names))
    ax.bar_label(ax.barh(places, lengths, color=colours), labels, padding=3, fontsize="small")
    ax.set_yticks(places, [str(name)[:40] for name in names], parse_math=False)
    ax.margins(x=0.2)


def _columns(result: TestResult, ax: Axes) -> None:
    ranked = sorted(
        (result.columns or {}).items(), key=lambda item: (item[1].pvalue, -item[1].effect)
    )
    rows = [row for _, row in ranked[:_MOST_BARS]]
    colours = [_FOUND if row.pvalue <= result.alpha else _QUIET for row in rows]
    _bars(
        ax,
        [name for name, _ in ranked[:_MOST_BARS]],
        [row.effect for row in rows],
        colours,
        [f"p = {row.pvalue:.2g}" for row in rows],
    )
    ax.set_xlabel("effect, from 0 (the same) to 1 (no overlap)")


def _weights(result: TestResult, ax: Axes) -> None:
    mixtures = list(zip(_SIDES, [result.mixture_a or {}, result.mixture_b or {}], strict=True))
    mixtures = [(side, mixture) for side, mixture in mixtures if len(mixture) > 1] or mixtures
    bars = [
        (name, weight, colour)
        for (_, colour), mixture in mixtures
        for name, weight in sorted(mixture.items(), key=lambda item: -item[1])[:_MOST_BARS]
    ]
    names, weights, colours = (list(part) for part in zip(*bars, strict=True))
    _bars(ax, names, weights, colours, [f"{weight:.2f}" for weight in weights])
    nearest = f", nearest to {result.source}" if result.source else ""
    ax.set_xlabel(f"fitted weight{nearest}", parse_math=False)
    ax.legend(
        handles=[Patch(color=c, label=f"sources of {side}") for (side, c), _ in mixtures],
        frameon=False,
    )


def _curves(result: TestResult, ax: Axes) -> None:
    outline = result.outline or {}
    for (label, colour), side in zip(_SIDES, outline["sides"], strict=True):
        x, mean, error = (np.array(side[key]) for key in ("x", "mean", "error"))
        ax.plot(x, mean, "o-", color=colour, markersize=4, label=label)
        ax.fill_between(x, mean - 2 * error, mean + 2 * error, color=colour, alpha=0.2, linewidth=0)
    ax.set_xlabel(outline["input"], parse_math=False)
    ax.set_ylabel("mean of y, with 2 standard errors")
    ax.legend(frameon=False)


def _intensities(result: TestResult, ax: Axes) -> None:
    outline = result.outline or {}
    counts, divisors = np.array(outline["counts"], float), outline["divisors"]
    edges = [np.linspace(low, high, counts.shape[1] + 1) for low, high in outline["window"]]
    ax.set_xlabel(outline["axes"][0], parse_math=False)
    if len(edges) == 1:
        for (label, colour), side, divisor in zip(_SIDES, counts, divisors, strict=True):
            ax.stairs(side / divisor / np.diff(edges[0]), edges[0], color=colour, label=label)
        ax.set_ylabel(
            "density"
            if result.hypothesis == "proportionality"
            else "intensity per unit of exposure"
        )
        ax.legend(frameon=False)
        return
    share, total = divisors[0] / sum(divisors), counts.sum(axis=0)
    surplus = (counts[0] - share * total) / np.sqrt(
        np.where(total, total, np.nan) * share * (1 - share)
    )
    mesh = ax.pcolormesh(*edges, surplus.T, cmap="coolwarm_r", norm=CenteredNorm(halfrange=4))
    ax.figure.colorbar(mesh, ax=ax, label="surplus of a, in standard errors")
    ax.set_ylabel(outline["axes"][1], parse_math=False)


_KINDS: dict[str, Callable[[TestResult, Axes], None]] = {
    "null": _null,
    "kernels": _kernels,
    "columns": _columns,
    "weights": _weights,
    "curves": _curves,
    "intensities": _intensities,
}
