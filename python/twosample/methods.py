"""Methods that have settings. Pass one as `method`, in place of its name."""

from dataclasses import dataclass

__all__ = ["Method", "Permutation", "Split"]


@dataclass(frozen=True)
class Method:
    """The base of the methods. A method's name is that of its class, in lower case."""


@dataclass(frozen=True)
class Permutation(Method):
    """Shuffle the labels, keeping both sizes. The level is exact.

    Attributes:
        detrend: For regression, whether a curve fitted to the pooled rows is subtracted first.
            `False` gives the statistic of Fromont et al. literally, in which any trend or offset
            in y drowns the difference.
    """

    detrend: bool = True


@dataclass(frozen=True)
class Split(Method):
    """For credal sets: fit the weights on some rows and test on the rest (Chau et al., 2025).

    Attributes:
        exponent: The rows tested number the rows fitted to this power, between 0 and 1. A larger
            one gives more power and more false alarms.
    """

    exponent: float = 2 / 3
