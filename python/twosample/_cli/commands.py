"""What each command does. Each returns whether it found a difference."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import twosample as ts
from twosample._cli import output
from twosample._cli.errors import CommandError
from twosample._cli.files import paths
from twosample._cli.files.loader import Loader
from twosample._cli.files.spellings import Hints
from twosample._words import FIRST, SECOND


def compare(options: Namespace) -> bool:
    names = paths.side_names([options.a], [options.b])
    sides = [paths.matching([options.a]), paths.matching([options.b])]
    _refuse_to_overwrite(options.html, [*sides[0], *sides[1]])
    with _loader(options) as loader, _calling(names):
        data = loader.load(sides, exclude=options.exclude)
        a, b = (ts.Sample(table, exclude=data.exclude) for table in data.tables)
        return _test(a, b, names, options)


def fit(options: Namespace) -> bool:
    [name] = paths.side_names(options.files)
    files = paths.matching(options.files)
    _refuse_to_overwrite(options.output, files)
    with _loader(options) as loader:
        data = loader.load([files], exclude=options.exclude, labels=options.batches)
        [table] = data.tables
        reference = ts.Reference(table, batches=data.labels, exclude=data.exclude, rng=options.seed)
    reference.save(options.output)
    output.say(
        f"Wrote {options.output}, from {len(table):,} rows and "
        f"{len(reference.columns):,} column(s) of {name}."
    )
    return False


def check(options: Namespace) -> bool:
    names = paths.side_names([str(options.reference)], options.files)
    files = paths.matching(options.files)
    _refuse_to_overwrite(options.html, [options.reference, *files])
    reference = ts.Reference.load(options.reference)
    with _loader(options) as loader, _calling(names):
        data = loader.load([files], exclude=options.exclude, expected=reference.columns)
        return _test(reference, ts.Sample(data.tables[0], exclude=data.exclude), names, options)


COMMANDS: dict[str, Callable[[Namespace], bool]] = {"compare": compare, "fit": fit, "check": check}


def _test(a: object, b: object, names: Sequence[str], options: Namespace) -> bool:
    result = ts.compare(
        a, b, names=names, alpha=options.alpha, tolerance=options.tolerance, rng=options.seed
    )
    output.show(result, options)
    return result.reject


@contextmanager
def _loader(options: Namespace) -> Iterator[Loader]:
    with TemporaryDirectory(prefix="twosample-") as scratch:
        yield Loader(Path(scratch), Hints(options.dates, options.decimal), options.sheet)


@contextmanager
def _calling(names: Sequence[str]) -> Iterator[None]:
    """Puts the files' names in the library's errors."""
    try:
        yield
    except (TypeError, ValueError) as error:
        message = str(error).replace(FIRST, names[0]).replace(SECOND, names[1])
        raise CommandError(message) from error


def _refuse_to_overwrite(target: Path | None, inputs: Sequence[Path]) -> None:
    if target and target.exists() and any(map(target.samefile, inputs)):
        raise CommandError(f"{target} is an input, and would be overwritten")
