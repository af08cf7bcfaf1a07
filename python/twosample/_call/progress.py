"""The progress bar of a long call."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from twosample._words import quoted

if TYPE_CHECKING:
    from tqdm import tqdm

type Progress = bool | Callable[[int, int], object] | None

_QUIET_SECONDS = 2.0


class Bar:
    """A callback that draws a bar on standard error, at once or only if someone is kept waiting."""

    def __init__(self, *, always: bool) -> None:
        self._always = always
        self._start = time.monotonic()
        self._bar: tqdm[NoReturn] | None = None

    def __call__(self, done: int, total: int) -> None:
        if self._bar is None and (self._always or (done < total and self._someone_is_waiting())):
            from tqdm import tqdm

            layout = "twosample {percentage:3.0f}%|{bar}| {remaining} left"
            self._bar = tqdm(total=total, initial=done, leave=self._always, bar_format=layout)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def _someone_is_waiting(self) -> bool:
        if time.monotonic() - self._start < _QUIET_SECONDS:
            return False
        try:
            return "ipykernel" in sys.modules or sys.stderr.isatty()
        except AttributeError, ValueError:
            # A service may have closed standard error, or put a logger or None in its place.
            return False

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def callback(progress: Progress) -> Callable[[int, int], object] | None:
    if progress is None or progress is True:
        return Bar(always=bool(progress))
    if progress is False:
        return None
    if not callable(progress):
        raise TypeError(f"progress must be None, a bool or f(done, total), not {quoted(progress)}")
    return progress
