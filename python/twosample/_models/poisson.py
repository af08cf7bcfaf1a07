"""Simulation of Poisson processes."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from twosample._boundary import Floats
from twosample._call import options, scalars
from twosample._call.options import Seed
from twosample._models.process import PointProcess

type Window = tuple[float, float] | Sequence[tuple[float, float]]
type Intensity = float | Callable[[Floats], ArrayLike]

_MOST_COORDINATES = 2e8
# A function is also checked at this many further points, in case few are proposed.
_PROBES = 1000


def sample_poisson(
    intensity: Intensity,
    window: Window,
    *,
    exposure: float = 1.0,
    bound: float | None = None,
    rng: Seed = None,
) -> PointProcess:
    """Simulate a Poisson process on a box.

    Points are proposed uniformly at the rate `bound`, and each is kept with probability
    `intensity / bound`.

    Args:
        intensity: The expected points per unit of volume and of exposure: a number, or a
            vectorised function. It gets points shaped as they are returned: `(n,)` for a window
            `(low, high)`, and `(n, d)` for a window of d pairs.
        window: `(low, high)`, or one such pair per axis, in numbers.
        exposure: A positive factor on the intensity.
        bound: A number that the intensity never exceeds on the window. A function needs one.
        rng: Anything that `numpy.random.default_rng` takes.

    Returns:
        A `PointProcess` with this window and exposure. Its points are in no order.

    Raises:
        ValueError: If the intensity is found to be negative, not finite or above `bound`; a
            function has no `bound`; the window or the exposure is invalid; or over 200 million
            coordinates would be proposed.
        TypeError: If an argument has the wrong type.

    Examples:
        An intensity of 100 t on (0, 2) gives 200 points on average, with a mean of 4/3.

        >>> import twosample as ts
        >>> process = ts.sample_poisson(lambda t: 100 * t, (0, 2), bound=200, rng=0)
        >>> bool(150 < len(process.points) < 250 and process.points.mean() > 1.2)
        True
    """
    scalars.box("window", window)  # A rate needs a unit of time, which dates would leave unsaid.
    empty = PointProcess([], window=window, exposure=exposure)
    low, high = np.array(empty.window).T
    widths = high - low
    if callable(intensity):
        if bound is None:
            raise ValueError("a function for the intensity needs bound, its maximum on the window")
        ceiling = _rate("bound", bound)
    else:
        ceiling = _rate("intensity", intensity)
        if bound is not None and ceiling > _rate("bound", bound):
            raise ValueError(f"the intensity {intensity} exceeds bound={bound}")
    mean = math.prod(widths.ravel().tolist(), start=ceiling * empty.exposure) if ceiling else 0.0
    if mean * low.size > _MOST_COORDINATES:
        raise ValueError(
            f"about {mean:.3g} points are past the limit of {_MOST_COORDINATES:.0e} coordinates; "
            "sample the window in pieces with sample_poisson_pieces"
        )

    generator = options.generator(rng)
    count = generator.poisson(mean)
    points = generator.random((count + _PROBES * callable(intensity), *low.shape))
    points *= widths
    points += low
    if callable(intensity):
        rates = _evaluate(intensity, points, ceiling)
        points = points[:count].compress(ceiling * generator.random(count) < rates[:count], axis=0)
    return PointProcess(points, window=empty.window, exposure=exposure)


def sample_poisson_pieces(
    intensity: Intensity,
    windows: Iterable[Window],
    *,
    exposure: float = 1.0,
    bound: float | Callable[[Window], float] | None = None,
    rng: Seed = None,
) -> Iterator[PointProcess]:
    """Simulate a Poisson process on an unbounded space, lazily, one piece at a time.

    Args:
        intensity: A number or a vectorised function, as for `sample_poisson`.
        windows: Disjoint boxes, of which there may be infinitely many. Overlap is not checked.
        exposure: A positive factor on the intensity.
        bound: A number that the intensity never exceeds, or a function that gives one for each
            window. A function for the intensity needs it.
        rng: Anything that `numpy.random.default_rng` takes.

    Yields:
        A `PointProcess` for each window. Together they are a Poisson process on the windows' union.

    Raises:
        ValueError: As for `sample_poisson`, when the piece at fault is reached.
        TypeError: Likewise.

    Examples:
        >>> import itertools, twosample as ts
        >>> days = ((day, day + 1) for day in itertools.count())
        >>> pieces = ts.sample_poisson_pieces(lambda t: t, days, bound=lambda day: day[1], rng=0)
        >>> [next(pieces).window for _ in range(2)]
        [(0.0, 1.0), (1.0, 2.0)]
    """
    generator = options.generator(rng)
    for window in windows:
        ceiling = bound(window) if callable(bound) else bound
        yield sample_poisson(intensity, window, exposure=exposure, bound=ceiling, rng=generator)


def _rate(name: str, value: object) -> float:
    rate = scalars.number(name, value)
    if not 0 <= rate < np.inf:
        raise ValueError(f"{name} must be finite and not negative, not {value}")
    return rate


def _evaluate(intensity: Callable[[Floats], ArrayLike], points: Floats, bound: float) -> Floats:
    try:
        rates = np.asarray(intensity(points.copy()), dtype=np.float64)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(
            f"intensity failed on points of shape {points.shape}; it must be vectorised: {error}"
        ) from error
    if rates.shape not in [(), (len(points),), (len(points), 1)]:
        raise ValueError(
            f"intensity must return one value per point, but gave shape {rates.shape} "
            f"for points of shape {points.shape}"
        )
    rates = rates.ravel() if rates.ndim else np.full(len(points), rates)
    if rates.min() >= 0 and rates.max() <= bound:
        return rates
    faults = {
        "is not finite": ~np.isfinite(rates),
        "is negative": rates < 0,
        f"exceeds bound={bound}": rates > bound * (1 + 1e-12),
    }
    for fault, found in faults.items():
        if found.any():
            at = found.argmax()
            raise ValueError(f"the intensity {fault}: it is {rates[at]} at {points[at]}")
    return rates
