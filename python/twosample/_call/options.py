"""A call's options, as the plain values that the core takes."""

import math
from collections.abc import Iterable, Mapping, Set
from contextvars import ContextVar
from itertools import islice
from numbers import Integral

import numpy as np

from twosample._boundary import CoreOptions
from twosample._call import deadline, progress, scalars
from twosample._call.progress import Progress
from twosample._reading import lazy
from twosample._words import printable, quoted
from twosample.kernels import _describe
from twosample.methods import Permutation, Split

# Quoted, as NumPy imports its random module lazily.
type Seed = (
    "int | Iterable[int] | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator"
    " | np.random.RandomState | None"
)

# One of `_core.simd_levels()`, to which tests and benchmarks hold the engine.
simd_level: ContextVar[str | None] = ContextVar("simd_level", default=None)

_PROGRESS_STEPS = 1000


class Call:
    """The context of one call. Its deadline runs from here, so it covers reading the data too."""

    def __init__(
        self,
        *,
        hypothesis: str | None = None,
        method: object = None,
        paired: bool = False,
        kernels: object = None,
        kernel_weights: object = None,
        scaling: str | None = None,
        alpha: float = 0.05,
        tolerance: float = 0.0,
        names: object = ("a", "b"),
        n_resamples: float | None = None,
        rng: Seed = None,
        workers: int | None = None,
        timeout: float | None = None,
        on_progress: Progress = None,
    ) -> None:
        if kernel_weights is not None:
            kernel_weights = scalars.numbers("kernel_weights", kernel_weights)
        self._options = CoreOptions(
            hypothesis=None if hypothesis is None else _name("hypothesis", hypothesis),
            method=None if method is None else _method(method),
            kernels=None if kernels is None else [_describe(k) for k in _listed(kernels)],
            scaling=None if scaling is None else _name("scaling", scaling),
            paired=scalars.flag("paired", paired),
            kernel_weights=kernel_weights,
            alpha=scalars.number("alpha", alpha),
            tolerance=scalars.number("tolerance", tolerance),
            names=_side_names(names),
            n_resamples=_resamples(n_resamples),
            tests=1,
            seed=seed(rng),
            workers=_workers(workers),
            timeout=None,
            progress=None,
            simd=simd_level.get(),
        )
        self._callback = progress.callback(on_progress)
        self.sees_raw_columns = _sees_raw_columns(self._options)
        self.paired = self._options["paired"]
        self._deadline = None if timeout is None else deadline.Deadline(_seconds(timeout))
        self._done = self._place = 0

    def options(self) -> CoreOptions:
        """The options for a step that starts now, which has only the time that is left."""
        options = self._options.copy()
        options["timeout"] = self._deadline.seconds_left() if self._deadline else None
        options["progress"] = self._advance if self._callback else None
        return options

    def become_one_of(self, tests: int, *, place: int, names: tuple[str, str]) -> None:
        """Turn to one of several tests, which share the seed, the level and the progress."""
        if self._options["seed"] is None:
            self._options["seed"] = seed(np.random.default_rng())
        self._options["tests"], self._options["names"] = tests, names
        self._done, self._place = 0, place

    def report(self) -> None:
        """Heed the deadline and the callback, while the core is not running."""
        if self._deadline:
            self._deadline.seconds_left()
        self._advance(self._done, _PROGRESS_STEPS)

    def _advance(self, done: int, total: int) -> None:
        self._done = done
        if self._callback:
            self._callback((self._place * total + done) // self._options["tests"], total)

    def __enter__(self) -> Call:
        self._tokens = deadline.current.set(self._deadline), lazy.while_waiting.set(self.report)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        deadline.current.reset(self._tokens[0])
        lazy.while_waiting.reset(self._tokens[1])
        if isinstance(self._callback, progress.Bar):
            self._callback.close()
        if kind is TimeoutError and self._deadline:
            # The core's error names the time that was left to it, and not the caller's timeout.
            self._deadline.seconds_left()


def seed(rng: Seed) -> int | None:
    """The seed that `rng` stands for, or `None` to leave it to the operating system."""
    if rng is None:
        return None
    if isinstance(rng, (int, Integral)) and 0 <= int(rng) < 2**64:
        return int(rng)
    return int(generator(rng).integers(2**53))


def generator(rng: Seed) -> np.random.Generator:
    # This is what NumPy itself does with a RandomState, but only from version 2.2 on.
    source = rng._bit_generator if isinstance(rng, np.random.RandomState) else rng
    try:
        return np.random.default_rng(source)  # type: ignore[arg-type]
    except (TypeError, ValueError) as error:
        message = f"rng must be a seed or a NumPy generator: {printable(error, 200)}"
        raise type(error)(message) from None


def _sees_raw_columns(options: CoreOptions) -> bool:
    """Whether some kernel takes the data's own numbers, which must then stay as they are."""
    if options["kernels"] is None:
        return options["scaling"] == "raw"
    scalings = (fields["scaling"] or options["scaling"] for _, fields in options["kernels"])
    return any(scaling in (None, "raw") for scaling in scalings)


def _listed(kernels: object) -> Iterable[object]:
    return kernels if isinstance(kernels, Iterable) and not isinstance(kernels, str) else [kernels]


def _name(argument: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{argument} must be a name, not {quoted(value)}")
    return printable(value)


def _side_names(names: object) -> tuple[str, str]:
    if isinstance(names, (str, bytes, Set)) or not isinstance(names, Iterable):
        raise TypeError(f"names must be a pair, one for each side, not {quoted(names)}")
    spelled = [printable(name) for name in islice(names, 3)]
    if len(spelled) != 2:
        raise ValueError(f"names must be a pair, one for each side, not {quoted(names)}")
    return spelled[0], spelled[1]


def _method(method: object) -> Mapping[str, object]:
    if isinstance(method, Permutation):
        return {"name": "permutation", "detrend": scalars.flag("detrend", method.detrend)}
    if isinstance(method, Split):
        return {"name": "split", "exponent": scalars.number("exponent", method.exponent)}
    if not isinstance(method, str):
        raise TypeError(
            f"method must be a name or an object from twosample.methods, not {quoted(method)}"
        )
    return {"name": printable(method)}


def _resamples(value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, float) and value == math.inf:
        return math.inf
    return scalars.whole("n_resamples", value, low=1, high=2**63 - 1)


def _workers(value: object) -> int | None:
    # SciPy and joblib spell "all the cores" as -1.
    if value is None or (isinstance(value, Integral) and int(value) == -1):
        return None
    return scalars.whole("workers", value, low=1)


def _seconds(timeout: object) -> float:
    seconds = scalars.number("timeout", timeout)
    if not seconds > 0:
        raise ValueError(f"timeout must be a positive number of seconds, not {timeout}")
    return seconds
