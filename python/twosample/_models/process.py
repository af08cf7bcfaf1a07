"""Point processes."""

import datetime as dt
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from twosample import _core
from twosample._boundary import Box, CoreProcess, Floats
from twosample._call import scalars
from twosample._call.options import Call
from twosample._models import events
from twosample._models.sample import Model
from twosample._reading.columns import Kind
from twosample._results import outlines
from twosample._results.fields import TestResult, from_core
from twosample._words import listed

type _End = float | str | dt.date | dt.time | dt.timedelta | np.datetime64 | np.timedelta64
type Window = tuple[_End, _End] | Sequence[tuple[_End, _End]]


@dataclass(frozen=True, eq=False)
class PointProcess(Model):
    """Events of a Poisson process in time, the plane or any box. There may be none.

    The default null hypothesis, `"equality"`, is that both sides have the same intensity per unit
    of exposure. Its method is `"relabel"`. The other, `"proportionality"`, is that the intensities
    differ by a constant factor at most. Its method is `"permutation"`. Both levels are exact for
    Poisson processes. Events that come in bursts cause false alarms: use `from_trials` for those.

    If the test rejects, `findings` say when or where the intensities differ. Their `rows` take
    points.

    Attributes:
        points: One time, or one row of coordinates, per event. Dates and durations are kept as
            microseconds, from 1970 for dates.
        window: Where events could be seen: `(low, high)`, or one such pair per axis. Each pair is
            of the same kind as its coordinate: numbers, dates or durations. Both sides of a test
            need the same window.
        exposure: A positive factor on the intensity: the days observed, say, or the population at
            risk.
        trials: The number of points in each trial, if made by `from_trials`.
        axes: The names of the coordinates, if the points came as a table.

    Raises:
        ValueError: If a point is missing or outside the window, the window is empty, infinite or of
            another dimension than the points, or the exposure is not between 1e-25 and 1e25.
        TypeError: If a coordinate and its side of the window are of different kinds.

    References:
        Fromont, Laurent, Lerasle and Reynaud-Bouret, "Kernels based tests with non-asymptotic
        bootstrap approaches for two-sample problems", COLT 2012.

    Examples:
        Under the null, all six events fall on one side or the other with probability 2 / 2⁶.

        >>> import twosample as ts
        >>> six, none = (ts.PointProcess(t, window=(0, 9)) for t in ([1, 2, 3, 4, 5, 6], []))
        >>> ts.compare(six, none).pvalue
        0.03125
    """

    points: object
    _: KW_ONLY
    window: Window
    exposure: float = 1.0
    trials: tuple[int, ...] | None = None
    axes: tuple[Hashable, ...] | None = None
    _bounds: events.Bounds = field(init=False, repr=False)
    _matrix: Floats = field(init=False, repr=False)

    def __post_init__(self) -> None:
        window = events.bounds(self.window)
        names, points = events.events("points", self.points, window, self.axes)
        flat = np.array(self.window, object).ndim == 1
        vars(self).update(
            points=points[:, 0] if flat else points,
            axes=names,
            window=window.sides[0] if flat else window.sides,
            exposure=scalars.number("exposure", self.exposure),
            _bounds=window,
            _matrix=points,
        )
        _core.check_process(_describe(self))

    @classmethod
    def from_trials(cls, trials: Iterable[object], *, window: Window) -> PointProcess:
        """Make a process from independent repeats, which need not be Poisson.

        The null hypothesis, `"equality"`, is that the trials of both sides are repeats of one
        process. The only method, `"permutation"`, permutes whole trials, so its level is exact for
        bursty events too.

        Args:
            trials: At least two arrays or tables of events, one per trial. Any may be empty.
            window: The window of every trial: `(low, high)`, or one such pair per axis.

        Returns:
            A `PointProcess` of all the events, whose exposure is the number of trials.

        Raises:
            ValueError: If there are fewer than two trials, or as for `PointProcess`.
            TypeError: As for `PointProcess`.

        Examples:
            >>> import twosample as ts
            >>> days = ts.PointProcess.from_trials([[9, 9.5, 17], [], [12]], window=(0, 24))
            >>> days.trials, days.exposure
            ((3, 0, 1), 3.0)
        """
        bounds = events.bounds(window)
        names, parts = None, []
        for index, trial in enumerate(trials):
            names, part = events.events(f"trial {index}", trial, bounds, names)
            parts.append(part)
        flat = np.array(window, object).ndim == 1
        process = cls(
            np.concatenate([np.empty((0, len(bounds.sides))), *parts]),
            window=bounds.sides[0] if flat else bounds.sides,
            exposure=len(parts),
            trials=tuple(map(len, parts)),
            axes=names,
        )
        vars(process).update(_bounds=bounds)
        return process


def _describe(process: PointProcess, order: Sequence[int] | None = None) -> CoreProcess:
    """The process as the core takes it, with its axes in this order."""
    points = process._matrix
    window: Box = process._bounds.sides
    if order is not None:
        points, window = points[:, order], [window[axis] for axis in order]
    return CoreProcess(
        points=points,
        window=window,
        exposure=process.exposure,
        trials=process.trials,
        names=None,
        dates=[],
        durations=[],
    )


def _label(process: CoreProcess, axes: events.Names, kinds: Sequence[Kind]) -> None:
    """Add what findings need to speak of the axes."""
    process["names"] = list(map(repr, axes)) if axes else None
    process["dates"] = [axis for axis, kind in enumerate(kinds) if kind == "dates"]
    process["durations"] = [axis for axis, kind in enumerate(kinds) if kind == "durations"]


def compare(a: PointProcess, b: PointProcess, call: Call) -> TestResult:
    order = None
    if a.axes and b.axes and a.axes != b.axes:
        if set(a.axes) != set(b.axes):
            raise ValueError(
                f"the first process (a) has column(s) {listed(a.axes)}, but the second (b) has "
                f"{listed(b.axes)}; give every side the same"
            )
        order = [b.axes.index(name) for name in a.axes]
    first, second = _describe(a), _describe(b, order)
    if first["window"] != tuple(second["window"]) and "dates" in a._bounds.kinds:
        raise ValueError(
            "both processes must have the same window; to compare two periods, subtract each "
            "one's start from its dates, and give the window as durations"
        )
    axes = a.axes or b.axes
    for side in (first, second):
        _label(side, axes, a._bounds.kinds)
    fields = _core.compare_processes(first, second, call.options())
    shapes = fields["hypothesis"] == "proportionality"
    outline = outlines.intensities([first, second], a.axes, a._bounds.kinds, shapes=shapes)
    encoder = events.AxesEncoder(axes, a._bounds.kinds)
    return from_core(fields, encoder.keys, outline=outline, encoder=encoder)
