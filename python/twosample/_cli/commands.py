"""What each command does. Each returns whether it found a difference."""

import math
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import twosample as ts
from twosample._cli import output
from twosample._cli.errors import CommandError, naming
from twosample._cli.files import paths
from twosample._cli.files.loader import Loader
from twosample._cli.files.spellings import Hints
from twosample._words import FIRST, SECOND, listed


def compare(options: Namespace) -> bool:
    if (options.b is None) == (options.by is None):
        raise CommandError("give two files, or one with --by (see twosample compare --help)")
    if options.by is not None:
        return _compare_many(options)
    if options.control is not None or options.error_rate:
        raise CommandError("--control and --error-rate need --by")
    names = paths.side_names([options.a], [options.b])
    sides = [paths.matching([options.a]), paths.matching([options.b])]
    _refuse_to_overwrite(options.html, [*sides[0], *sides[1]])
    with _loader(options) as loader, _calling(names):
        data = loader.load(sides, exclude=options.exclude)
        a, b = (ts.Sample(table, exclude=data.exclude) for table in data.tables)
        result = _test(a, b, names, options)
    output.show(result, options)
    return result.reject


def _compare_many(options: Namespace) -> bool:
    files = paths.matching([options.a])
    _refuse_to_overwrite(options.html, files)
    with _loader(options) as loader:
        data = loader.load([files], exclude=options.exclude, by=options.by)
        result = ts.compare_many(
            ts.Sample(data.tables[0], exclude=data.exclude),
            by=data.labels,
            control=options.control,
            error_rate=options.error_rate or "familywise",
            alpha=options.alpha,
            tolerance=options.tolerance,
            rng=options.seed,
        )
    output.show(result, options)
    return result.reject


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
    if not options.reference.is_file():
        raise CommandError(f"no file is named {options.reference}; twosample fit writes one")
    _refuse_to_overwrite(options.html, [options.reference, *files])
    with naming(options.reference):
        reference = ts.Reference.load(options.reference)
    with _loader(options) as loader, _calling(names):
        data = loader.load([files], exclude=options.exclude, reference=reference)
        if fitted := [key for key in data.exclude if key in reference.columns]:
            raise CommandError(
                f"{names[0]} was fitted with column(s) {listed(fitted)}; give --exclude to fit"
            )
        result = _test(reference, ts.Sample(data.tables[0], exclude=data.exclude), names, options)
    # A job that can never raise an alarm must not look as if all were well.
    if not result.reject and result.smallest_pvalue > result.alpha:
        needed = math.ceil(1 / result.alpha) - 1
        raise CommandError(
            f"{names[0]} has too few batches or rows for --alpha {result.alpha:g}, as p is at "
            f"least {result.smallest_pvalue:.3g}; fit it on {needed:,} or more"
        )
    output.show(result, options)
    return result.reject


COMMANDS: dict[str, Callable[[Namespace], bool]] = {"compare": compare, "fit": fit, "check": check}


def _test(a: object, b: object, names: Sequence[str], options: Namespace) -> ts.TestResult:
    return ts.compare(
        a, b, names=names, alpha=options.alpha, tolerance=options.tolerance, rng=options.seed
    )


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
