"""The data models. What the two sides of `compare` are selects the test."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from twosample import _arrays, _columns, _core, _scalars

Window: TypeAlias = tuple[float, float] | Sequence[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Sample:
    """Observations, one to a row, with what you know about them. Bare data mean the same.

    Attributes:
        data: An array, or a pandas, Polars or PyArrow table.
        groups: A label per row, or the name of a column of labels. Rows that share one, such as a
            subject's, are not independent, and the test treats them as one unit.
        strata: Likewise. The sides are compared only within each stratum.
        exclude: Columns to leave out, such as keys and timestamps.

    >>> import numpy as np, twosample as ts
    >>> visits = np.repeat([1.0, 4, 2, 5, 3, 2.5, 4.5, 0, 6, 3.5], 20)  # 10 patients, 20 times each
    >>> patient = np.repeat(range(10), 20)
    >>> ts.compare(visits[:100], visits[100:]).reject
    True
    >>> a, b = (ts.Sample(visits[k], groups=patient[k]) for k in (slice(100), slice(100, 200)))
    >>> ts.compare(a, b).reject
    False
    """

    data: Any
    _: KW_ONLY
    groups: Any = None
    strata: Any = None
    exclude: Any = ()


@dataclass(frozen=True, eq=False)
class Gram:
    """Some rows of a precomputed kernel matrix, for objects such as strings or graphs.

    Both sides of a test share one symmetric `matrix` over all the objects. `rows` picks a side's
    objects: indices, a slice or a boolean mask. The diagonal is not used.

    >>> import numpy as np, twosample as ts
    >>> words = ["ab", "abc", "ba", "cab", "xy", "xyz", "yx", "zy"]
    >>> shared = np.array([[len(set(a) & set(b)) for b in words] for a in words])
    >>> ts.compare(ts.Gram(shared, range(4)), ts.Gram(shared, range(4, 8))).reject
    True
    """

    matrix: ArrayLike
    rows: ArrayLike | slice

    def _indices(self, size: int) -> list[int]:
        if size > _core.ROW_LIMIT:
            raise ValueError(
                f"the Gram matrix has {size} rows, past the limit of {_core.ROW_LIMIT}"
            )
        rows = self.rows if isinstance(self.rows, slice) else np.asarray(self.rows)
        if not isinstance(rows, slice) and rows.size == 0:
            return []
        try:
            chosen = np.arange(size)[rows]
        except IndexError as error:
            raise ValueError(f"rows must pick rows of the Gram matrix: {error}") from None
        if chosen.ndim != 1:
            raise ValueError("rows must be a flat sequence of indices, a slice or a boolean mask")
        return list(chosen.tolist())


@dataclass(frozen=True, eq=False)
class Regression:
    """Noisy observations of a curve, y = s(x) + noise, with one row of inputs x for each y.

    Comparing two asks whether s is the same. The inputs and the noise may differ. If `x` is a
    table, `y` may name one of its columns. `groups` and `strata` are as for `Sample`.

    >>> import numpy as np, twosample as ts
    >>> x, noise = np.linspace(0, 1, 50), np.random.default_rng(0).normal(0, 0.1, (2, 50))
    >>> ts.compare(ts.Regression(x, x + noise[0]), ts.Regression(x, x**2 + noise[1])).reject
    True
    """

    x: Any
    y: Any
    _: KW_ONLY
    groups: Any = None
    strata: Any = None


@dataclass(frozen=True, eq=False)
class PointProcess:
    """Events of a Poisson process in time, the plane or any box. There may be none.

    Attributes:
        points: One time, or one row of coordinates, per event.
        window: Where events could be seen: `(low, high)`, or one such pair per axis.
        exposure: A factor on the intensity: the days observed, say, or the population at risk.
        trials: The number of points in each trial, if made by `from_trials`.
        axes: The names of the coordinates, if the points came as a table.

    >>> import twosample as ts
    >>> six, none = (ts.PointProcess(times, window=(0, 9)) for times in ([1, 2, 3, 4, 5, 6], []))
    >>> ts.compare(six, none).pvalue
    0.03125
    """

    points: Any
    _: KW_ONLY
    window: Window
    exposure: float = 1.0
    trials: tuple[int, ...] | None = None
    axes: tuple[Hashable, ...] | None = None

    def __post_init__(self) -> None:
        sides = _scalars.box("window", self.window)
        names, points = _events("points", self.points, len(sides), self.axes)
        flat = np.ndim(self.window) == 1
        vars(self).update(
            points=points[:, 0] if flat and points.shape[1] == 1 else points,
            axes=names,
            window=sides[0] if flat else sides,
            exposure=_scalars.number("exposure", self.exposure),
        )
        _core.check_process(self._describe())

    @classmethod
    def from_trials(cls, trials: Iterable[ArrayLike], *, window: Window) -> "PointProcess":
        """Independent repeats of any process, Poisson or not: one array of events per trial.

        The test then permutes whole trials, so its level holds for bursty events too.
        """
        axes = len(_scalars.box("window", window))
        names, parts = None, []
        for index, trial in enumerate(trials):
            names, part = _events(f"trial {index}", trial, axes, names)
            parts.append(part)
            if part.shape[1] != axes:
                raise ValueError(
                    f"trial {index} has {part.shape[1]} column(s), "
                    f"but the window has {axes} dimension(s)"
                )
        points = np.concatenate([np.empty((0, axes)), *parts])
        return cls(
            points, window=window, exposure=len(parts), trials=tuple(map(len, parts)), axes=names
        )

    def _describe(self) -> dict[str, Any]:
        sides = self.window if isinstance(self.window[0], tuple) else [self.window]
        return vars(self) | {"points": _arrays.floats("points", self.points), "window": sides}


@dataclass(frozen=True, eq=False, init=False)
class CredalSet:
    """Every mixture of a few distributions, each known through a sample of at least four rows.

    `sources` is a list of samples, or a dict of named ones.

    >>> import numpy as np, twosample as ts
    >>> low, high, middle = np.random.default_rng(0).normal([[0], [10], [5]], size=(3, 40))
    >>> ts.compare(middle, ts.CredalSet({"low": low, "high": high})).reject
    True
    """

    sources: dict[Hashable, Any]

    def __init__(self, sources: Iterable[Any] | Mapping[Any, Any]) -> None:
        if hasattr(sources, "get_group"):
            sources = dict(iter(sources))
        if not isinstance(sources, Iterable) or hasattr(sources, "columns"):
            raise TypeError(f"sources must be a list or a dict of samples, not {type(sources)}")
        named = sources.items() if isinstance(sources, Mapping) else enumerate(sources)
        vars(self).update(sources=dict(named))


def _events(
    name: str, points: object, axes: int, names: tuple[Hashable, ...] | None
) -> tuple[tuple[Hashable, ...] | None, _arrays.Floats]:
    """The names of the coordinates, and the points with their columns in that order."""
    table = _columns.read(name, points)
    if table.named:
        names = names or tuple(table.keys)
        table = table.reordered(names)
    array = table.numbers()
    return names, array if len(array) else np.empty((0, axes))
