"""The commands and their options."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import NoReturn

from twosample import __version__
from twosample._cli.errors import CommandError

_FILES = "a CSV, TSV, Parquet, JSON Lines, Excel or .npy file, or a quoted glob of them"
_STATUS = "The exit status is 0 for no difference, 1 for a difference and 2 for an error."


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CommandError(f"{message} (see {self.prog} --help)")


def parser() -> ArgumentParser:
    whole = _Parser(prog="twosample", description="Do two sets of data differ?", epilog=_STATUS)
    whole.add_argument("--version", action="version", version=f"twosample {__version__}")
    commands = whole.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> ArgumentParser:
        # An abbreviation in someone's script would break when an option is added.
        return commands.add_parser(
            name, help=purpose, description=purpose, epilog=_STATUS, allow_abbrev=False
        )

    compare = command("compare", "Test whether two files, or the samples in one, differ.")
    compare.add_argument("a", metavar="A", help=_FILES)
    compare.add_argument(
        "b", metavar="B", nargs="?", help="the other side, which the findings speak of"
    )
    many = compare.add_argument_group("many samples in one file")
    many.add_argument("--by", metavar="COLUMN", help="the column that labels each row's sample")
    many.add_argument("--control", metavar="LABEL", help="the sample to test the others against")
    many.add_argument(
        "--error-rate",
        choices=["familywise", "fdr"],
        help="what is held to alpha among the samples named (default: familywise)",
    )

    fit = command("fit", "Save what usual data are like, as a reference.")
    fit.add_argument("files", metavar="FILE", nargs="+", help=_FILES)
    fit.add_argument(
        "--output", metavar="PATH", type=_writable, required=True, help="the reference to write"
    )
    fit.add_argument(
        "--batches",
        metavar="COLUMN",
        help="the column that labels each usual batch, such as its date; "
        "check then asks whether a new batch differs more than these do",
    )

    check = command("check", "Test whether a file differs from a reference, and say how.")
    check.add_argument("reference", metavar="REFERENCE", type=Path, help="a file that fit wrote")
    check.add_argument("files", metavar="FILE", nargs="+", help=_FILES)

    for own in (compare, check):
        _add_test_options(own)
    for own in (compare, fit, check):
        _add_data_options(own)
    return whole


def _add_test_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--alpha", type=float, default=0.05, help="the false-alarm rate allowed (default: 0.05)")
    add(
        "--tolerance",
        metavar="SHARE",
        type=float,
        default=0.0,
        help="the share of the rows that may have moved (default: 0)",
    )
    add("--html", metavar="PATH", type=_writable, help="also write a report")
    add("--json", action="store_true", help="print one JSON object in place of the summary")


def _add_data_options(command: ArgumentParser) -> None:
    command.add_argument(
        "--exclude",
        metavar="COLUMN",
        action="append",
        default=[],
        help="leave out a column; repeat it, or put commas between names",
    )
    command.add_argument("--seed", type=_seed, help="makes the run repeatable")

    unclear = command.add_argument_group("where a file leaves it open")
    unclear.add_argument(
        "--dates", choices=["day-first", "month-first"], help="how to read 01/02/2024"
    )
    unclear.add_argument("--decimal", choices=["point", "comma"], help="how to read 1,234")
    unclear.add_argument("--sheet", metavar="NAME", help="which sheet of a workbook to read")


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**64):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2**64 - 1")
    return int(text)


def _writable(text: str) -> Path:
    """A slip in the path should not cost a long run."""
    path = Path(text)
    if path.is_dir():
        raise ArgumentTypeError(f"{path} is a folder")
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"there is no folder {path.parent}")
    return path
