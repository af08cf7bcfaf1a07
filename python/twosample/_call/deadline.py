"""The running call's deadline, for the loops that read its data."""

import time
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from itertools import chain
from typing import TypeVar

Item = TypeVar("Item")

# Items between two looks at the clock: at most a few tens of milliseconds of Python.
_BATCH = 1 << 13


class Deadline:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._start = time.monotonic()

    def seconds_left(self) -> float:
        """Raises `TimeoutError` if there are none."""
        left = self._timeout - (time.monotonic() - self._start)
        if left <= 0:
            message = f"the call did not finish within its timeout of {self._timeout}s"
            raise TimeoutError(message) from None
        return left


current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


def check() -> None:
    if deadline := current.get():
        deadline.seconds_left()


def batches[Item](items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """The items, some thousands at a time, until the deadline."""
    for start in range(0, len(items), _BATCH):
        check()
        yield items[start : start + _BATCH]


def each[Item](items: Sequence[Item]) -> Iterator[Item]:
    """The items, until the deadline."""
    return chain.from_iterable(batches(items))
