"""The sides of a command, from their files to tables that the library takes."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from twosample._cli.errors import CommandError, naming
from twosample._cli.files import formats, meaning, respelling, typed
from twosample._cli.files.meaning import Parser
from twosample._cli.files.names import Keys
from twosample._cli.files.source import Source
from twosample._cli.files.spellings import NO_TEXT, Hints
from twosample._cli.files.spool import Piece, Spool, Spooled
from twosample._cli.files.survey import Survey
from twosample._models.reference import Reference
from twosample._reading.columns import Kind
from twosample._reading.table import STEP_CELLS, Table
from twosample._results.wording import visible
from twosample._words import FIRST, SECOND, listed, quoted

_QUIET_SECONDS = 2.0
# More empty rows than this are no longer layout.
_FEW_ROWS, _SMALL_SHARE = 20, 0.01


class Loaded(NamedTuple):
    tables: list[Table]
    exclude: list[Hashable]
    """The excluded columns, which are in the tables but hold nothing."""
    labels: Hashable | None


@dataclass
class _File:
    source: Source
    names: dict[Hashable, str]
    """Its own name for each column."""

    def survey(self, key: Hashable) -> Survey:
        return self.source.surveys[self.names[key]]


class Loader:
    """Its tables can be read for as long as the `scratch` folder exists."""

    def __init__(self, scratch: Path, hints: Hints, sheet: str | None) -> None:
        self._spool, self._hints, self._sheet = Spool(scratch), hints, sheet

    def load(
        self,
        sides: Sequence[Sequence[Path]],
        *,
        exclude: Sequence[str],
        labels: str | None = None,
        by: str | None = None,
        reference: Reference | None = None,
    ) -> Loaded:
        """`labels` or `by` names a column of labels, and `reference` what each column should hold.

        The labels of `by` are shown, so they stay as the file spells them.
        """
        expected = None if reference is None else reference.columns
        sources = [self._read_side(paths) for paths in sides]
        keys = Keys(expected or ())
        # A file without names takes those of the others, so they go first.
        ordered = sorted((own for side in sources for own in side), key=lambda s: not s.is_named)
        files = {id(source): _File(source, keys.of(source)) for source in ordered}
        excluded = [key for name in exclude for key in keys.listed_in("--exclude", name)]
        label_key = None if labels is None else keys.named("--batches", labels)

        if by is not None:
            label_key = keys.named("--by", by)

        # A column that a reference lacks is not compared, so it may stay text.
        kinds = {
            key: meaning.kind_of(own, None if expected is None else expected.get(key, "text"))
            for key, own in _by_column(files.values()).items()
            if key not in excluded
        }
        if by is not None:
            kinds[label_key] = "text"

        tables = []
        for title, side in zip((FIRST, SECOND), sources, strict=False):
            own = [files[id(source)] for source in side]
            if reference is not None:
                self._respell(own, reference)
            _check_alike(own, kinds)
            columns = _by_column(own)
            plans = [(file, self._parsers(file, kinds, columns, label_key)) for file in own]
            tables.append(self._table(title, plans, kinds))
        return Loaded(tables, excluded, label_key)

    def _read_side(self, paths: Sequence[Path]) -> list[Source]:
        sources = [Source(path) for path in paths]
        with _bar("reading") as bar:
            for source in sources:
                with naming(source.path):
                    for table in formats.read(source.path, self._sheet):
                        source.add(table, self._spool)
                        bar.update(len(table))
        # One day of many may have no rows.
        if not any(source.rows for source in sources):
            raise CommandError(f"{paths[0]} has no rows of data")
        for source in sources:
            if source.empty_rows > max(_FEW_ROWS, _SMALL_SHARE * source.rows):
                note = f"{source.path} has {source.empty_rows:,} rows with no value, left out"
                print(f"twosample: note: {visible(note, 1000)}", file=sys.stderr)
        return [source for source in sources if source.rows]

    def _respell(self, files: Sequence[_File], reference: Reference) -> None:
        texts = [key for key, holds in reference.columns.items() if holds == "text"]
        for file in files:
            for key in (key for key in texts if key in file.names and file.survey(key).declared):
                name, pieces = file.names[key], file.source.pieces
                columns = (piece.read()[name].combine_chunks() for piece in pieces)
                first = next(own for own in columns if own.null_count < len(own))
                if spell := respelling.speller(reference, key, first):
                    file.source.replace(name, spell, self._spool)

    def _parsers(
        self,
        file: _File,
        kinds: Mapping[Hashable, Kind],
        columns: Mapping[Hashable, Sequence[Survey]],
        labels: Hashable | None,
    ) -> dict[Hashable, Parser | None]:
        measured = [key for key in file.names if kinds.get(key, "text") != "text"]
        in_file = list(map(file.survey, measured))
        parsers = {}
        for key in measured:
            try:
                own = file.survey(key)
                parsers[key] = meaning.parser(kinds[key], own, in_file, columns[key], self._hints)
            except CommandError as error:
                # Labels need only be told apart, which their text does.
                if key != labels:
                    place = f"column {quoted(key)} of {file.source.path}"
                    raise CommandError(f"in {place}, {error}") from error
        return parsers

    def _table(
        self,
        title: str,
        plans: Sequence[tuple[_File, Mapping[Hashable, Parser | None]]],
        kinds: Mapping[Hashable, Kind],
    ) -> Table:
        keys = list(dict.fromkeys(key for file, _ in plans for key in file.names))
        pieces: list[Piece] = []
        with _bar("parsing", sum(file.source.rows for file, _ in plans)) as bar:
            for file, parsers in plans:
                while file.source.pieces:
                    raw = self._spool.pop(file.source.pieces.pop(0))
                    held = dict(zip(raw.column_names, raw.columns, strict=True))
                    fields: list[pa.Array] = []
                    for key in keys:
                        cells = held.get(file.names.get(key)) if key in kinds else None
                        if cells is None or cells.null_count == len(raw):
                            fields += [pa.nulls(len(raw))] * 2
                        else:
                            fields += _parsed(cells.combine_chunks(), parsers.get(key))
                    names = list(map(str, range(len(fields))))
                    pieces.append(self._spool.put(pa.table(fields, names=names)))
                    bar.update(len(raw))
        places = {key: place for place, key in enumerate(keys)}
        by_position = keys == list(range(len(keys)))
        table = Table(title, Spooled(pieces, len(keys)), keys, None if by_position else places)
        return table.take(slice(None)) if len(table) * len(keys) <= STEP_CELLS else table


def _by_column(files: Iterable[_File]) -> dict[Hashable, list[Survey]]:
    columns: dict[Hashable, list[Survey]] = {}
    for file in files:
        for key in file.names:
            columns.setdefault(key, []).append(file.survey(key))
    return columns


def _parsed(cells: pa.Array, parser: Parser | None) -> list[pa.Array]:
    """The values, and the text that spells none."""
    nothing = pa.nulls(len(cells))
    if pa.types.is_boolean(cells.type):
        return [cells.cast(pa.int8()), nothing]
    if typed.kind_of(cells) != "text":
        return [cells, nothing]
    if parser is None:
        return [nothing, cells]
    encoded = cells.dictionary_encode()
    values = parser(encoded.dictionary).take(encoded.indices)
    if values.null_count == cells.null_count:
        return [values, nothing]
    return [values, pc.if_else(values.is_null(), cells, NO_TEXT)]


def _check_alike(files: Sequence[_File], kinds: Mapping[Hashable, Kind]) -> None:
    """The files of one side must make one table."""
    holders: dict[Hashable, Path] = {}
    declared: dict[Hashable, tuple[Kind, Path]] = {}
    for file in files:
        for key in file.names.keys() & kinds.keys():
            holders.setdefault(key, file.source.path)
            for kind in file.survey(key).declared:
                first, path = declared.setdefault(key, (kind, file.source.path))
                if first != kind:
                    raise CommandError(
                        f"column {quoted(key)} holds {first} in {path} but {kind} in "
                        f"{file.source.path}; convert one, or use --exclude"
                    )
    for file in files:
        lacked = sorted(holders.keys() - file.names.keys(), key=str)
        if lacked and formats.lists_its_columns(file.source.path):
            raise CommandError(
                f"{file.source.path} lacks column(s) {listed(lacked)}, which "
                f"{holders[lacked[0]]} has; give every file the same, or use --exclude"
            )


def _bar(step: str, rows: int | None = None) -> tqdm[NoReturn]:
    """Like the library's own, it appears only on a terminal, and only after a wait."""
    return tqdm(
        desc=f"twosample {step}",
        total=rows,
        unit=" rows",
        unit_scale=True,
        delay=_QUIET_SECONDS,
        disable=None,
        leave=False,
    )
