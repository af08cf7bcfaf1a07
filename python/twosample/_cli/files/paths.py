"""The files that an argument stands for, and what to call them."""

import glob
from collections.abc import Sequence
from pathlib import Path

from twosample._cli.errors import CommandError


def matching(patterns: Sequence[str]) -> list[Path]:
    """Each file once, and those of a glob in the order of their names."""
    return list(dict.fromkeys(path for pattern in patterns for path in _matching(pattern)))


def _matching(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    if path.is_dir():
        raise CommandError(f"{path} is a folder; name its files, as in '{path / '*.parquet'}'")
    if path.exists():
        return [path]
    # A folder that exists is meant as it is written, even with brackets in its name.
    folder = next(parent for parent in path.parents if parent.is_dir())
    found = glob.glob(str(path.relative_to(folder)), root_dir=folder, recursive=True)
    if files := [folder / name for name in sorted(found) if (folder / name).is_file()]:
        return files
    raise CommandError(f"no file {'matches' if glob.has_magic(pattern) else 'is named'} {pattern}")


def side_names(*sides: Sequence[str]) -> list[str]:
    """The files' names, with their folders only if those are needed to tell the sides apart."""
    short = [_name([_without_folder(pattern) for pattern in side]) for side in sides]
    return short if len(set(short)) == len(short) else list(map(_name, sides))


def _without_folder(pattern: str) -> str:
    path = Path(pattern)
    return path.name if path.exists() else str(Path(*path.parts[-2:]))


def _name(patterns: Sequence[str]) -> str:
    return patterns[0] + (f" and {len(patterns) - 1:,} more" if len(patterns) > 1 else "")
