"""Pictures of a result. Callers' names are drawn as plain text, never as mathematics."""

import textwrap
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from twosample._boundary import Floats
from twosample._results import wording
from twosample._results.fields import KernelResult, TestResult
from twosample._results.findings import Finding
from twosample._results.pictures import of_charts, of_outlines
from twosample._results.pictures.shapes import SIDES, Key
from twosample._results.pictures.ticks import DAY, HOUR
from twosample._words import printable
from twosample.kernels import Opaque

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.colors import CenteredNorm
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
    from matplotlib.patches import Patch

    from twosample._results import canvas
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("plot() needs matplotlib: install it, or the plot extra") from error

_COLOURS = ("C0", "C1")
FOUND, QUIET = "C3", "0.7"
_MOST_BARS = 15
_LONGEST_LABEL = 40
_LONGEST_AXIS_LABEL = 80
_MOST_FINDINGS = 3


def draw(result: TestResult, ax: Axes | None, kind: str | None) -> Axes:
    charted = [finding for finding in result.findings if finding.chart]
    available = [
        *([result.outline["kind"]] if result.outline else []),
        *(["findings"] if charted else []),
        *(["weights"] if result.mixture_a else []),
        *(["columns"] if result.columns and (len(result.columns) > 1 or kind == "columns") else []),
        "null",
        "kernels",
    ]
    if kind not in [None, *available]:
        raise ValueError(f"kind must be one of {available} for this result, not {kind!r}")
    kind = kind or available[0]
    if kind == "findings":
        return _findings(result, charted[:_MOST_FINDINGS], ax)
    ax = ax or new_axes(3.8)
    _KINDS[kind](result, ax)
    finish(ax, _headline(result))
    return ax


def new_axes(inches_high: float) -> Axes:
    return pyplot.subplots(figsize=(6.4, inches_high), layout="constrained")[1]


def finish(ax: Axes, title: str) -> None:
    if "$" in title:
        ax.set_title(canvas.wrapped(ax, title), loc="left", fontsize="medium", parse_math=False)
    else:
        ax.set_title(title, loc="left", fontsize="medium", wrap=True)
    ax.spines[["top", "right"]].set_visible(False)


def _headline(result: TestResult) -> str:
    claim = wording.visible(wording.read_summary(result).claim, wording.LONGEST_CLAIM)
    return f"{claim} (p = {result.pvalue:.3g})"


def _findings(result: TestResult, findings: Sequence[Finding], ax: Axes | None) -> Axes:
    """The first finding on the given axes, or each on its own axes of a new figure."""
    if ax is not None:
        _finding(result, findings[0], ax)
        return ax
    # Bars of a few categories need less height than the other pictures.
    heights = [
        max(0.17 * of_charts.lay_out(finding.chart, result.names, 80).height, 1.0)
        for finding in findings
        if finding.chart
    ]
    figure = pyplot.figure(figsize=(8, 0.4 + sum(heights) + len(heights)), layout="constrained")
    grid = {"hspace": 0.08, "height_ratios": heights}
    panels = figure.subplots(len(findings), squeeze=False, gridspec_kw=grid)[:, 0]
    headline = textwrap.fill(_headline(result), 70)
    figure.suptitle(headline, x=0.01, ha="left", fontweight="bold", parse_math=False)
    for finding, panel in zip(findings, panels, strict=True):
        _finding(result, finding, panel)
    return figure.axes[0]


def _finding(result: TestResult, finding: Finding, ax: Axes) -> None:
    assert finding.chart is not None
    names = wording.side_names(result)
    # The legend takes about a quarter of the width.
    picture = of_charts.lay_out(finding.chart, names, 0.7 * canvas.room(ax, "small"))
    hollow = any(key.style == "hollow" for key in picture.keys)
    shares = [
        Key(
            f"{name}: {wording.percent(share)}",
            ink,
            "hollow" if hollow and ink == "a" else "filled",
        )
        for name, share, ink in zip(names, (finding.share_a, finding.share_b), SIDES, strict=True)
    ]
    lines = [key for key in picture.keys if key.style == "dashed"]
    keys = [*shares, Key("other rows", "rest", "filled")]
    picture.keys = [key._replace(text=textwrap.fill(key.text, 22)) for key in keys + lines]
    canvas.draw(picture, ax, keys_title="In this finding")
    title = wording.sentence(finding)
    if finding.pvalue > result.alpha:
        title += f" {wording.UNCERTAIN}"
    ax.set_title(canvas.wrapped(ax, title), loc="left", fontsize="medium", parse_math=False)


def _null(result: TestResult, ax: Axes) -> None:
    null = result.null_distribution
    edges = np.unique(np.linspace(null.min(), null.max(), 41))
    margin = abs(null[0]) + 0.5
    bins = edges.tolist() if len(edges) > 1 else [null[0] - margin, null[0] + margin]
    ax.hist(null, bins, weights=result.null_weights, color=QUIET, label="under the null")
    ax.axvline(
        result.kernels[result.driver].critical_value,
        color="0.3",
        linestyle=":",
        label="critical value",
    )
    ax.axvline(result.statistic, color=FOUND, label="observed")
    ax.set(xlabel="statistic", yticks=[])
    ax.legend(frameon=False)


def _kernels(result: TestResult, ax: Axes) -> None:
    def family(row: KernelResult) -> str:
        if isinstance(row.kernel, Opaque):
            return row.kernel.name.removesuffix("()")
        name = type(row.kernel).__name__
        return name if row.scaling == "raw" else f"{name}, {row.scaling}"

    ticks, start = {}, 0
    for name, group in groupby(result.kernels, family):
        rows = list(group)
        places = start + np.arange(len(rows))
        ax.plot(places, [row.pvalue for row in rows], color="0.4", linewidth=1)
        ax.scatter(
            places,
            [row.pvalue for row in rows],
            c=[FOUND if row.reject else QUIET for row in rows],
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
    ax.set_xticks(list(ticks), list(ticks.values()), fontsize="small")
    canvas.as_plain_text([other.xaxis for other in ax.get_shared_x_axes().get_siblings(ax)])
    ax.set(yscale="log", ylabel="p-value, unadjusted", xlabel="kernel and bandwidth")
    ax.yaxis.set_inverted(True)
    ax.legend(frameon=False)


def _bars(
    ax: Axes, names: Sequence[object], lengths: list[float], colours: list[str], labels: list[str]
) -> None:
    places = -np.arange(len(names))
    ax.bar_label(ax.barh(places, lengths, color=colours), labels, padding=3, fontsize="small")
    ax.set_yticks(places, [printable(name, _LONGEST_LABEL) for name in names])
    canvas.as_plain_text([other.yaxis for other in ax.get_shared_y_axes().get_siblings(ax)])
    ax.margins(x=0.2)


def _columns(result: TestResult, ax: Axes) -> None:
    ranked = wording.ranked_columns(result)
    rows = [row for _, row in ranked[:_MOST_BARS]]
    colours = [FOUND if row.pvalue <= result.alpha else QUIET for row in rows]
    _bars(
        ax,
        [name for name, _ in ranked[:_MOST_BARS]],
        [row.effect for row in rows],
        colours,
        [f"p = {row.pvalue:.2g}" for row in rows],
    )
    ax.set_xlabel("effect, from 0 (the same) to 1 (no overlap)")


def _weights(result: TestResult, ax: Axes) -> None:
    mixtures = list(
        zip(_sides(result), [result.mixture_a or {}, result.mixture_b or {}], strict=True)
    )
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
    handles = [Patch(color=colour) for (_, colour), _ in mixtures]
    canvas.legend(ax, handles, [f"sources of {name}" for (name, _), _ in mixtures])


def _sides(result: TestResult) -> list[tuple[str, str]]:
    return list(zip(wording.side_names(result), _COLOURS, strict=True))


def _curves(result: TestResult, ax: Axes) -> None:
    outline = result.outline
    assert outline is not None
    assert outline["kind"] == "curves"
    lines = []
    for colour, side in zip(_COLOURS, outline["sides"], strict=True):
        x, mean, error = np.array([side["x"], side["mean"], side["error"]])
        x = _measure(ax.xaxis, outline["input"], outline.get("unit", "numbers"), x)
        lines += ax.plot(x, mean, "o-", color=colour, markersize=4)
        ax.fill_between(x, mean - 2 * error, mean + 2 * error, color=colour, alpha=0.2, linewidth=0)
    ax.set_ylabel("mean of y, with 2 standard errors")
    canvas.legend(ax, lines, wording.side_names(result))


def _measure(axis: Axis, name: str, unit: str, values: Floats) -> Floats:
    """Label the axis, and return the values in the unit that it shows."""
    axis.set_label_text(of_outlines.axis_label(name, unit, _LONGEST_AXIS_LABEL), parse_math=False)
    if unit == "dates":
        locator = AutoDateLocator()
        axis.set_major_locator(locator)
        axis.set_major_formatter(ConciseDateFormatter(locator))
    # Matplotlib counts dates in days from 1970.
    return values / {"dates": DAY, "durations": HOUR}.get(unit, 1)


def _intensities(result: TestResult, ax: Axes) -> None:
    outline = result.outline
    assert outline is not None
    assert outline["kind"] == "intensities"
    counts, divisors = np.array(outline["counts"], float), outline["divisors"]
    units = outline.get("units", ["numbers"] * 2)
    each_axis = zip([ax.xaxis, ax.yaxis], outline["axes"], units, outline["window"], strict=False)
    edges = [
        _measure(axis, name, unit, np.linspace(low, high, counts.shape[1] + 1))
        for axis, name, unit, (low, high) in each_axis
    ]
    names = wording.side_names(result)
    if len(edges) == 1:
        stairs = [
            ax.stairs(side / divisor / np.diff(edges[0]), edges[0], color=colour)
            for colour, side, divisor in zip(_COLOURS, counts, divisors, strict=True)
        ]
        shapes = result.hypothesis == "proportionality"
        ax.set_ylabel(of_outlines.intensity_label(units[0], shapes=shapes))
        canvas.legend(ax, stairs, names)
        return
    surplus = of_outlines.surplus(outline)
    mesh = ax.pcolormesh(*edges, surplus.T, cmap="coolwarm_r", norm=CenteredNorm(halfrange=4))
    scale = ax.figure.colorbar(mesh, ax=ax)
    scale.set_label(f"surplus of {names[0]}, in standard errors", parse_math=False)


_KINDS: dict[str, Callable[[TestResult, Axes], None]] = {
    "null": _null,
    "kernels": _kernels,
    "columns": _columns,
    "weights": _weights,
    "curves": _curves,
    "intensities": _intensities,
}
