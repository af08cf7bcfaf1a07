"""Draws a picture as inline SVG. The style sheet gives it its colours."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element

from twosample._results.pictures.shapes import Ink, Key, Picture, Tick
from twosample._results.report.markup import number, tag

# The units are pixels on a phone. On a wider screen all of it grows.
_WIDTH, _LINE, _CHARACTER = 310, 14, 7
_GAP, _RIGHT_MARGIN = 5, 6


@dataclass(frozen=True)
class _Frame:
    """Where the picture's unit square lies."""

    left: float
    top: float
    width: float
    height: float

    def x(self, position: float) -> float:
        return self.left + position * self.width

    def y(self, position: float) -> float:
        return self.top + (1 - position) * self.height


def fit(lay_out: Callable[[float], Picture]) -> Picture:
    """The picture, laid out for the characters that fit beside its own y axis."""
    margin = _left_margin(lay_out(_WIDTH / _CHARACTER))
    return lay_out((_WIDTH - margin - _RIGHT_MARGIN) / _CHARACTER)


def draw(picture: Picture, description: str) -> Element:
    left = _left_margin(picture)
    frame = _Frame(left, _LINE + 8, _WIDTH - left - _RIGHT_MARGIN, picture.height * _LINE)
    below = _widest(picture.x_ticks) if picture.upright_ticks else _LINE * bool(picture.x_ticks)
    label_at = frame.y(0) + _GAP + below + _LINE * 0.7
    return tag(
        "svg",
        *_marks(picture, frame),
        *_ticks(picture, frame),
        _text(picture.y_label, 0, _LINE / 2, "start", "axis"),
        _text(picture.x_label, frame.x(0.5), label_at, "middle", "axis"),
        look="chart",
        viewBox=f"0 0 {_WIDTH} {number(label_at + _LINE * 0.7)}",
        role="img",
        aria_label=description,
    )


def swatch(key: Key) -> Element:
    if key.style in ("solid", "dashed"):
        mark = tag("path", look=f"{key.ink} {key.style}", d="M0 6H18")
    else:
        look = _look(key.ink, key.style == "hollow")
        mark = tag("rect", look=look, x=1, y=1, width=16, height=10)
    return tag("svg", mark, look="swatch", width=18, height=12, aria_hidden="true")


def bar(share: float, ink: Ink) -> Element:
    """A bar as long as that share of its track. Unlike a background, it is printed."""
    length = max(100 * share, 1) if share > 0 else 0
    return tag(
        "svg",
        tag("rect", look="track", width="100%", height="100%", rx=2),
        tag("rect", look=ink, width=f"{number(min(length, 100))}%", height="100%", rx=2),
        look="bar",
        width=60,
        height=10,
        aria_hidden="true",
    )


def _look(ink: Ink, hollow: bool) -> str:
    return f"{ink} hollow" if hollow else ink


def _length(text: str) -> float:
    """About how wide the text is. Only the browser knows its font."""
    return _CHARACTER * sum(
        1.75 if east_asian_width(c) in "WF" or c in "MWm%@…" else 1.2 if c.isupper() else 1
        for c in text
    )


def _widest(ticks: list[Tick]) -> float:
    return min(max((_length(text) for _, text in ticks), default=0), 0.38 * _WIDTH)


def _left_margin(picture: Picture) -> float:
    return _widest(picture.y_ticks) + _GAP + 2


def _text(text: str, x: float, y: float, anchor: str, look: str = "") -> Element:
    """Text centred on `y`, and squeezed if it would run over an edge."""
    element = tag("text", text, look=look, x=x, y=y, dy=".35em", text_anchor=anchor)
    room = {"start": _WIDTH - x, "middle": 2 * min(x, _WIDTH - x), "end": x}[anchor]
    if _length(text) > room + 1:
        element.attrib |= {"textLength": number(room), "lengthAdjust": "spacingAndGlyphs"}
    return element


def _marks(picture: Picture, frame: _Frame) -> Iterator[Element]:
    for box in picture.boxes:
        yield tag(
            "rect",
            look=_look(box.ink, box.hollow),
            x=frame.x(box.left),
            y=frame.y(box.top),
            width=(box.right - box.left) * frame.width,
            height=(box.top - box.bottom) * frame.height,
        )
    for line in picture.lines:
        points = " ".join(f"{number(frame.x(x))},{number(frame.y(y))}" for x, y in line.points)
        yield tag("polyline", look=f"{line.ink} {line.style}", points=points)
    radius = min(picture.cell[0] * frame.width, picture.cell[1] * frame.height) / 2
    for dot in picture.dots:
        look = _look(dot.ink, dot.hollow)
        yield tag("circle", look=look, cx=frame.x(dot.x), cy=frame.y(dot.y), r=dot.size * radius)
    for label in picture.labels:
        look, indent = ("heading", 0) if label.heading else ("", _GAP)
        yield _text(label.text, frame.x(label.x) + indent, frame.y(label.y), "start", look)


def _ticks(picture: Picture, frame: _Frame) -> Iterator[Element]:
    for position, text in picture.y_ticks:
        yield _text(text, frame.left - _GAP, frame.y(position), "end")
    floor = frame.y(0)
    for position, text in picture.x_ticks:
        x = frame.x(position)
        yield tag("path", look="rule", d=f"M{number(x)} {number(floor)}v3")
        if picture.upright_ticks:
            turn = f"translate({number(x)} {number(floor + _GAP + _widest(picture.x_ticks))})"
            label = _text(text, _widest(picture.x_ticks), 0, "end")
            yield tag("g", label, transform=f"{turn} rotate(-90)")
        else:
            half = _length(text) / 2
            yield _text(text, min(max(x, half), _WIDTH - half), floor + _GAP + _LINE / 2, "middle")
