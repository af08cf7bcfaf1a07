"""Draws a picture on matplotlib axes. Its words are plain text, never mathematics."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon, Rectangle

from twosample._results.pictures.shapes import Ink, Key, Picture

_COLOURS: dict[Ink, str] = {"a": "C0", "b": "C1", "rest": "#8a909899", "marked": "#e8b52029"}
# The mean width of a character, as a share of the font's size.
_CHARACTER = 0.58


def room(ax: Axes, size: str) -> int:
    """About how many characters of that size fit across the axes."""
    points = ax.bbox.width * 72 / ax.figure.dpi
    return max(int(points / FontProperties(size=size).get_size_in_points() / _CHARACTER), 20)


def wrapped(ax: Axes, text: str) -> str:
    """Matplotlib's own wrapping reads dollar signs as mathematics, whatever it is told."""
    return textwrap.fill(text, room(ax, "medium"))


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], **options: Any) -> None:
    """The labels are set afterwards, as some versions drop those that start with an underscore."""
    box = ax.legend(handles, ["-"] * len(labels), frameon=False, **options)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)


def as_plain_text(shared: Sequence[Axis]) -> None:
    """Axes that share their ticks share the labels' text, but not how it is drawn."""
    for axis in shared:
        for tick in axis.get_major_ticks():
            tick.label1.set_parse_math(False)
            tick.label2.set_parse_math(False)


def draw(picture: Picture, ax: Axes, keys_title: str) -> None:
    _marks(picture, ax)
    for label in picture.labels:
        ax.annotate(
            label.text,
            (label.x, label.y),
            (0 if label.heading else 3, 0),
            textcoords="offset points",
            verticalalignment="center",
            fontsize="small",
            fontweight="bold" if label.heading else "normal",
            parse_math=False,
        )
    ax.set(xlim=(-0.003, 1.003), ylim=(-0.003, 1.003))
    ax.spines[:].set_visible(False)
    for axis, ticks in [(ax.xaxis, picture.x_ticks), (ax.yaxis, picture.y_ticks)]:
        axis.set_ticks([at for at, _ in ticks], [text for _, text in ticks], fontsize="small")
    ax.tick_params("x", labelrotation=90 * picture.upright_ticks, color="0.5")
    ax.tick_params("y", length=0)
    as_plain_text([other.xaxis for other in ax.get_shared_x_axes().get_siblings(ax)])
    as_plain_text([other.yaxis for other in ax.get_shared_y_axes().get_siblings(ax)])
    ax.set_xlabel(picture.x_label, fontsize="small", parse_math=False)
    ax.set_ylabel(textwrap.fill(picture.y_label, 26), fontsize="small", parse_math=False)
    handles, labels = [_handle(key) for key in picture.keys], [key.text for key in picture.keys]
    beside = {"loc": "center left", "bbox_to_anchor": (1.01, 0.5), "alignment": "left"}
    legend(
        ax, handles, labels, title=keys_title, fontsize="small", title_fontsize="small", **beside
    )


def _paint(ink: Ink, hollow: bool) -> dict[str, object]:
    colour = _COLOURS[ink]
    if hollow:
        return {"facecolor": to_rgba(colour, 0.12), "edgecolor": colour}
    return {"facecolor": colour, "edgecolor": "none"}


def _marks(picture: Picture, ax: Axes) -> None:
    for box in picture.boxes:
        bar = Rectangle((box.left, box.bottom), box.right - box.left, box.top - box.bottom)
        bar.update(_paint(box.ink, box.hollow))
        ax.add_artist(bar)
    for line in picture.lines:
        colour, points = _COLOURS[line.ink], np.array(line.points)
        if line.style == "area":
            ax.add_artist(Polygon(points, facecolor=colour, alpha=0.18))
        elif line.style == "rule":
            ax.plot(*points.T, color="0.5", linewidth=0.6)
        else:
            ax.plot(*points.T, color=colour, linestyle=line.style, linewidth=1)
    if picture.dots:
        cell = min(picture.cell[0], picture.cell[1] * ax.bbox.height / ax.bbox.width)
        widths = [cell * dot.size for dot in picture.dots]
        paints = [_paint(dot.ink, dot.hollow) for dot in picture.dots]
        dots = EllipseCollection(
            widths,
            widths,
            0,
            units="width",
            offsets=[(dot.x, dot.y) for dot in picture.dots],
            offset_transform=ax.transData,
            facecolors=[paint["facecolor"] for paint in paints],
            edgecolors=[paint["edgecolor"] for paint in paints],
            zorder=2,
        )
        ax.add_collection(dots, autolim=False)


def _handle(key: Key) -> Artist:
    if key.style == "solid" or key.style == "dashed":
        return Line2D([], [], color=_COLOURS[key.ink], linestyle=key.style, linewidth=1)
    patch = Patch()
    patch.update(_paint(key.ink, key.style == "hollow"))
    return patch
