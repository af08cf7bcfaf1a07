"""What a picture is made of. Positions run from 0 to 1, rightwards and upwards."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

type Ink = Literal["a", "b", "rest", "marked"]
"""A side's colour, the grey of the rows outside a finding, or the tint behind those inside."""

SIDES: tuple[Ink, Ink] = ("a", "b")

type Tick = tuple[float, str]


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float
    ink: Ink
    hollow: bool = False


class Dot(NamedTuple):
    x: float
    y: float
    size: float
    """Its diameter, as a share of the picture's `cell`."""
    ink: Ink
    hollow: bool = False


class Line(NamedTuple):
    points: list[tuple[float, float]]
    ink: Ink
    style: Literal["solid", "dashed", "rule", "area"]
    """A rule is an axis or a frame. An area is filled faintly, and has no edge."""


class Label(NamedTuple):
    """Text that is centred on `y`. Unless it is a heading, it starts a little right of `x`."""

    x: float
    y: float
    text: str
    heading: bool = False


class Key(NamedTuple):
    """An entry of the legend."""

    text: str
    ink: Ink
    style: Literal["filled", "hollow", "solid", "dashed"]


@dataclass
class Picture:
    height: float
    """The height that suits it, in lines of text."""
    x_label: str = ""
    y_label: str = ""
    x_ticks: list[Tick] = field(default_factory=list)
    y_ticks: list[Tick] = field(default_factory=list)
    upright_ticks: bool = False
    """Whether the labels of `x_ticks` are turned, to fit."""
    cell: tuple[float, float] = (1, 1)
    """The width and height that a dot of size 1 must fit in."""
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)


def outline_of(left: float, right: float, bottom: float, top: float) -> Line:
    corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
    return Line(corners, "rest", "rule")


def steps(heights: list[float]) -> list[tuple[float, float]]:
    """The line over equally wide bars of these heights."""
    return [((k + end) / len(heights), y) for k, y in enumerate(heights) for end in (0, 1)]
