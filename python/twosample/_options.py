"""A call's options, as the plain values that the core takes."""

import math
from collections.abc import Iterable
from contextvars import ContextVar
from numbers import Integral
from typing import Any

import numpy as np

from twosample import _progress, _scalars
from twosample.kernels import _describe
from twosample.methods import Method

# One of `_core.simd_levels()`, to which tests and benchmarks hold the engine.
simd_level: ContextVar[str | None] = ContextVar("simd_level", default=None)


class Call:
    """A context that gives the options of one call, and clears its progress bar at the end."""

    def __init__(
        self,
        *,
        hypothesis: str | None = None,
        method: object = None,
        paired: bool = False,
        kernels: object = None,
        kernel_weights: object = None,
        alpha: float = 0.05,
        n_resamples: float | None = None,
        rng: object = None,
        workers: int | None = None,
        timeout: float | None = None,
        progress: _progress.Progress = None,
    ) -> None:
        if kernel_weights is not None:
            kernel_weights = _scalars.numbers("kernel_weights", kernel_weights)
        self._fields = {
            "hypothesis": _name("hypothesis", hypothesis),
            "method": None if method is None else _method(method),
            "kernels": None if kernels is None else [_describe(k) for k in _listed(kernels)],
            "paired": bool(paired),
            "kernel_weights": kernel_weights,
            "alpha": _scalars.number("alpha", alpha),
            "n_resamples": _resamples(n_resamples),
            "seed": seed(rng),
            "workers": None if workers is None else _scalars.whole("workers", workers, low=1),
            "timeout": None if timeout is None else _seconds(timeout),
            "progress": _progress.callback(progress),
            "simd": simd_level.get(),
        }

    def __enter__(self) -> dict[str, Any]:
        return self._fields

    def __exit__(self, *_: object) -> None:
        if isinstance(bar := self._fields["progress"], _progress.Bar):
            bar.close()


def seed(rng: Any) -> int | None:
    """The seed that `rng` stands for, or `None` to leave it to the operating system."""
    if rng is None:
        return None
    if isinstance(rng, (int, Integral)) and 0 <= int(rng) < 2**64:
        return int(rng)
    return int(generator(rng).integers(2**53))


def generator(rng: Any) -> "np.random.Generator":  # Quoted, as NumPy imports it lazily.
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(f"rng must be a seed or a NumPy generator: {error}") from None


def _listed(kernels: object) -> Iterable[object]:
    return kernels if isinstance(kernels, Iterable) and not isinstance(kernels, str) else [kernels]


def _name(argument: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise TypeError(f"{argument} must be a name, not {value!r}")
    return value


def _method(method: object) -> dict[str, Any]:
    if isinstance(method, Method):
        return {"name": type(method).__name__.lower(), **vars(method)}
    if not isinstance(method, str):
        raise TypeError(
            f"method must be a name or an object from twosample.methods, not {method!r}"
        )
    return {"name": method}


def _resamples(value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, float) and value == math.inf:
        return math.inf
    return _scalars.whole("n_resamples", value, low=1, high=2**63 - 1)


def _seconds(timeout: object) -> float:
    seconds = _scalars.number("timeout", timeout)
    if not seconds > 0:
        raise ValueError(f"timeout must be a positive number of seconds, not {timeout}")
    return seconds
