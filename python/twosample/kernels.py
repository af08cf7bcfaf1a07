"""Kernels: measures of how alike two rows are.

Below, r is the Euclidean distance and h the bandwidth. A bandwidth is a number, one number per
column, `"median"` (of the positive pooled distances, in the kernel's own metric), or `None` for a
grid of eight to aggregate. A kernel sees the data as they are, unless it or the call has a
`scaling`.

Any symmetric callable `f(A, B) -> matrix` is a kernel too.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Literal

from numpy.typing import ArrayLike

from twosample import _core
from twosample._boundary import CoreKernel, Floats, Scaling
from twosample._call import scalars
from twosample._reading import arrays
from twosample._words import printable, quoted

__all__ = [
    "Convolution",
    "Energy",
    "Fourier",
    "Gaussian",
    "Haar",
    "InverseMultiquadric",
    "Kernel",
    "Laplace",
    "Linear",
    "Matern",
    "Opaque",
    "Polynomial",
    "nested_haar",
]

type Bandwidth = float | Sequence[float] | Floats | Literal["median"] | None
type Domain = tuple[float, float] | Sequence[tuple[float, float]] | None
type Function = Callable[[Floats, Floats], ArrayLike]


def _bandwidth(name: str, value: object) -> object:
    if isinstance(value, str) and value != "median":
        raise ValueError(
            f'{name} must be a number, one per column, "median" or None, not {quoted(value)}'
        )
    if value is None or isinstance(value, str):
        return value
    value = scalars.unwrapped(value)
    several = isinstance(value, Iterable)
    return scalars.numbers(name, value) if several else scalars.number(name, value)


_READERS: dict[str, Callable[[str, object], object]] = {
    "bandwidth": _bandwidth,
    "nu": scalars.number,
    "exponent": scalars.number,
    "offset": scalars.number,
    "degree": scalars.whole,
    "level": scalars.whole,
    "order": scalars.whole,
    "scaling": lambda _, value: None if value is None else printable(value),
    "profile": lambda _, value: printable(value),
    "domain": lambda name, value: None if value is None else scalars.box(name, value),
}


@dataclass(frozen=True, eq=False, repr=False)
class Kernel:
    """The base of the built-in kernels, which are immutable and checked when they are made.

    A field of the wrong type raises `TypeError`, and one out of range raises `ValueError`. The
    choice of kernel decides which differences a test can see. An exact level stays exact.

    Attributes:
        scaling: What is done to the columns before this kernel sees them: `"raw"`,
            `"standardised"`, `"ranks"` or `"within"`, as for `compare`; or `None` to follow the
            call. Every kernel takes it as a keyword. One from a result has it set, and so means the
            same when it is passed back.
    """

    _: KW_ONLY
    scaling: Scaling | None = None

    def __post_init__(self) -> None:
        if _built_in(self):
            name, given = _describe(self)
            vars(self).update({key: _READERS[key](key, value) for key, value in given.items()})
            _core.check_kernel((name, vars(self)))

    def _parameters(self) -> dict[str, object]:
        """The fields that set the formula."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "scaling"}

    def _meaning(self) -> tuple[object, ...]:
        return type(self), *self._parameters().values(), self.scaling or "raw"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._meaning() == other._meaning()

    def __hash__(self) -> int:
        return hash(self._meaning())

    def __repr__(self) -> str:
        shown = self._parameters()
        if self.scaling not in (None, "raw"):
            shown["scaling"] = self.scaling
        arguments = ", ".join(f"{name}={value!r}" for name, value in shown.items())
        return f"{type(self).__qualname__}({arguments})"


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Kernel):
    """The Gaussian kernel, exp(-r² / 2h²), where r is the Euclidean distance.

    With enough rows it sees any difference between two distributions.

    Attributes:
        bandwidth: h: a positive number, one per column, `"median"`, or `None` for a grid of eight.
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Raises:
        ValueError: If a bandwidth is not positive and finite.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([0], [0, 1, 2], kernel=ts.kernels.Gaussian(1)).round(3).tolist()
        [[1.0, 0.607, 0.135]]
    """

    bandwidth: Bandwidth = None


@dataclass(frozen=True, eq=False, repr=False)
class Laplace(Kernel):
    """The Laplace kernel, exp(-‖x - y‖₁ / h).

    With enough rows it sees any difference. Its median bandwidth is that of the L1 distances.

    Attributes:
        bandwidth: h: a positive number, one per column, `"median"`, or `None` for a grid of eight.
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Raises:
        ValueError: If a bandwidth is not positive and finite.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([[0, 0]], [[1, 0], [1, 1]], kernel=ts.kernels.Laplace(1)).round(3).tolist()
        [[0.368, 0.135]]
    """

    bandwidth: Bandwidth = None


@dataclass(frozen=True, eq=False, repr=False)
class Matern(Kernel):
    """The Matérn kernel of √(2ν) r / h, as in scikit-learn, where r is the Euclidean distance.

    Attributes:
        nu: The smoothness ν: 0.5, 1.5, 2.5, 3.5 or 4.5. At 0.5 the kernel is exp(-r / h), and it
            nears the Gaussian as ν grows.
        bandwidth: h: a positive number, one per column, `"median"`, or `None` for a grid of eight.
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Raises:
        ValueError: If `nu` is none of those, or a bandwidth is not positive and finite.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([0], [0, 1], kernel=ts.kernels.Matern(1.5, 1)).round(3).tolist()
        [[1.0, 0.483]]
    """

    nu: float
    bandwidth: Bandwidth = None


@dataclass(frozen=True, eq=False, repr=False)
class InverseMultiquadric(Kernel):
    """The kernel (1 + r² / h²)^(-1/2), where r is the Euclidean distance.

    It falls off far more slowly than the Gaussian, so distant rows still count.

    Attributes:
        bandwidth: h: a positive number, one per column, `"median"`, or `None` for a grid of eight.
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Raises:
        ValueError: If a bandwidth is not positive and finite.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([0], [0, 4], kernel=ts.kernels.InverseMultiquadric(3)).round(3).tolist()
        [[1.0, 0.6]]
    """

    bandwidth: Bandwidth = None


@dataclass(frozen=True, eq=False, repr=False)
class Energy(Kernel):
    """The kernel -r^exponent, where r is the Euclidean distance.

    The statistic is then the unbiased energy distance. There is no bandwidth to choose.

    Attributes:
        exponent: Above 0 and at most 2. At 2 the test sees only a difference of means.
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Raises:
        ValueError: If the exponent is out of range.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([[0, 0]], [[3, 4]], kernel=ts.kernels.Energy()).tolist()
        [[-5.0]]
    """

    exponent: float = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class Linear(Kernel):
    """The linear kernel, x · y. It sees only a difference of means, in time linear in the rows.

    Attributes:
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([[1, 2]], [[3, 4]], kernel=ts.kernels.Linear()).tolist()
        [[11.0]]
    """


@dataclass(frozen=True, eq=False, repr=False)
class Polynomial(Kernel):
    """The polynomial kernel, (offset + x · y)^degree.

    With a positive offset it sees differences in the moments up to its degree.

    Attributes:
        degree: A whole number from 1 to 100.
        offset: A finite number. A negative one may leave the kernel not positive definite.
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Raises:
        ValueError: If the degree is out of range, or the offset is not finite.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([[1, 2]], [[3, 4]], kernel=ts.kernels.Polynomial(2)).tolist()
        [[144.0]]
    """

    degree: int
    offset: float = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class Convolution(Kernel):
    """The kernel of a density estimate, ∏ k((xᵢ - yᵢ) / hᵢ) / hᵢ, over the columns i.

    Attributes:
        profile: The density k: `"gaussian"`, `"epanechnikov"`, `"triangular"` or `"uniform"`.
        bandwidth: h: a positive number, one per column, `"median"`, or `None` for a grid of eight.
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Raises:
        ValueError: If the profile is unknown, or a bandwidth is not positive and finite.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([0], [0, 1, 3], kernel=ts.kernels.Convolution("triangular", 2)).tolist()
        [[0.5, 0.25, 0.0]]
    """

    profile: Literal["gaussian", "epanechnikov", "triangular", "uniform"]
    bandwidth: Bandwidth


@dataclass(frozen=True, eq=False, repr=False)
class Haar(Kernel):
    """The kernel of a histogram with 2^level equal cells, in time linear in the rows.

    It is 2^level / L if both values lie in the same cell, and otherwise 0, where L is the length
    of the domain. A value outside the domain lies in no cell. With several columns the kernel is a
    product.

    Attributes:
        level: A whole number from 0 to 52.
        domain: `(low, high)`, one such pair per column, or `None` for a point process's window, or
            else the pooled range.
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Raises:
        ValueError: If the level is out of range, or the domain is empty or infinite.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([0.1], [0.4, 0.6], kernel=ts.kernels.Haar(1, (0, 1))).tolist()
        [[2.0, 0.0]]
    """

    level: int
    domain: Domain = None


@dataclass(frozen=True, eq=False, repr=False)
class Fourier(Kernel):
    """The kernel of a Fourier series, (1 + 2 Σ_{k ≤ order} cos(2πk(x - y) / L)) / L.

    L is the length of the domain, and the period of the kernel. With several columns the kernel is
    a product.

    Attributes:
        order: The highest frequency k: a whole number from 0 to 1,000,000.
        domain: `(low, high)`, one such pair per column, or `None` for a point process's window, or
            else the pooled range.
        scaling: `"raw"`, `"standardised"`, `"ranks"`, `"within"` or `None`: see `Kernel`.

    Raises:
        ValueError: If the order is out of range, or the domain is empty or infinite.

    Examples:
        >>> import twosample as ts
        >>> ts.gram([0], [0, 0.5], kernel=ts.kernels.Fourier(1, (0, 1))).round(3).tolist()
        [[3.0, -1.0]]
    """

    order: int
    domain: Domain = None


@dataclass(frozen=True)
class Opaque:
    """Names, in a result, a kernel that cannot be rebuilt from its fields.

    That is a callable, a precomputed matrix, or a statistic of the default family, such as
    `Radius()`. It lets the result be pickled, and cannot be passed back as a kernel.

    Attributes:
        name: What the summary calls it.

    Examples:
        >>> import twosample as ts
        >>> def dot(a, b):
        ...     return a @ b.T
        >>> ts.compare([0, 1, 2], [3, 4, 5], kernels=dot).kernels[0].kernel
        Opaque(name='dot')
    """

    name: str


def nested_haar(max_level: int, domain: Domain = None) -> tuple[list[Haar], list[float]]:
    """Make the Haar kernels of levels 0 to `max_level`, with weights for aggregating them.

    Aggregated, they adapt to differences of unknown smoothness, at a cost linear in the points.

    Args:
        max_level: The finest level: a whole number from 0 to 52.
        domain: `(low, high)`, one such pair per column, or `None` for a point process's window, or
            else the pooled range.

    Returns:
        The kernels, and their weights 1 / (level + 1)². Pass them to `compare` as `kernels` and
        `kernel_weights`.

    Raises:
        ValueError: If the level is out of range, or the domain is empty or infinite.
        TypeError: If the level is not a whole number.

    References:
        Fromont, Laurent, Lerasle and Reynaud-Bouret, "Kernels based tests with non-asymptotic
        bootstrap approaches for two-sample problems", COLT 2012.

    Examples:
        >>> import twosample as ts
        >>> kernels, weights = ts.kernels.nested_haar(1)
        >>> [kernel.level for kernel in kernels], weights
        ([0, 1], [1.0, 0.25])
        >>> a, b = range(8), range(10, 18)
        >>> ts.compare(a, b, kernels=kernels, kernel_weights=weights, rng=0).reject
        True
    """
    weights = _core.nested_haar_weights(scalars.whole("max_level", max_level))
    return [Haar(level, domain) for level in range(len(weights))], weights


def _built_in(kernel: object) -> type[Kernel] | None:
    """The class here that gives the kernel its formula. A subclass that is callable has its own."""
    own = (cls for cls in type(kernel).__mro__ if cls.__module__ == __name__)
    return None if callable(kernel) else next((cls for cls in own if Kernel in cls.__bases__), None)


def _describe(kernel: object) -> CoreKernel:
    """The kernel as the core takes it."""
    if cls := _built_in(kernel):
        return cls.__name__, {field.name: getattr(kernel, field.name) for field in fields(cls)}
    if isinstance(kernel, type) or not callable(kernel):
        raise TypeError(
            "a kernel must be an instance from twosample.kernels, such as Gaussian(1.0), "
            f"or a callable f(A, B) -> matrix, not {quoted(kernel)}"
        )
    name = printable(getattr(kernel, "__name__", type(kernel).__name__))
    what = f"the matrix from the kernel {name}"
    return "Custom", {
        "name": name,
        "function": lambda a, b: arrays.floats(what, kernel(a, b)),
        "scaling": kernel.scaling if isinstance(kernel, Kernel) else None,
    }


def _rebuild(name: str, values: Mapping[str, object], scaling: Scaling) -> Kernel | Opaque:
    """The kernel that the core described. Its fields are valid, so they are not checked again."""
    kernel: Kernel | Opaque = object.__new__(globals()[name])
    vars(kernel).update({k: tuple(v) if type(v) is list else v for k, v in values.items()})
    _attach(scaling, kernel)
    return kernel


def _attach(scaling: Scaling, kernel: Kernel | Opaque) -> None:
    """Make a result's own kernel carry the scaling that it saw."""
    if isinstance(kernel, Kernel):
        vars(kernel)["scaling"] = scaling
