"""What goes wrong, as one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from twosample._results.wording import visible

_LONGEST = 1000
_OF_THE_EXTRA = {"clevercsv", "pyarrow", "python_calamine"}


class CommandError(Exception):
    """A fault in the arguments or the files, whose message names the cause."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Each library has errors of its own for a bad file, and few of them say which file."""
    try:
        yield
    except ImportError, MemoryError:
        raise
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise CommandError(f"cannot read {path}: {reason}") from error


def one_line(error: BaseException) -> str:
    return visible(" ".join(_cause(error).splitlines()), _LONGEST)


def _cause(error: BaseException) -> str:
    match error:
        case KeyboardInterrupt():
            return "interrupted"
        case MemoryError():
            return "out of memory"
        case ModuleNotFoundError(name=str(name)) if name.partition(".")[0] in _OF_THE_EXTRA:
            return "the command line needs the cli extra: pip install 'twosample[cli]'"
        case OSError(filename=str(path), strerror=str(reason)):
            return f"{path}: {reason}"
        case CommandError() | OSError() | TypeError() | ValueError():
            return str(error)
    return f"unexpected {type(error).__name__}: {error}"
