"""The entry point, and its exit status."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from twosample._cli import arguments, errors

SAME, DIFFERENT, ERROR = 0, 1, 2


def main() -> int:
    """`run`, for a process of its own."""
    # A scheduler's timeout then removes the scratch files, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    if status == ERROR:
        # Output that could not be written would be tried again at exit, with another status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return status


def run(words: Sequence[str]) -> int:
    try:
        options = arguments.parser().parse_args(words)
        from twosample._cli.commands import COMMANDS

        return DIFFERENT if COMMANDS[options.command](options) else SAME
    except SystemExit as stop:
        return ERROR if stop.code else SAME
    except BaseException as error:
        # Python's own status for a crash is 1, which would read as a difference.
        with suppress(OSError):
            print(f"twosample: error: {errors.one_line(error)}", file=sys.stderr)
        return ERROR
