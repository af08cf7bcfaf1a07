"""What picks out a finding's rows in any table: a selector, and how its columns are read."""

from collections.abc import Hashable, Sequence
from typing import TypedDict

import numpy as np

from twosample import _core
from twosample._boundary import CoreSample
from twosample._encoding.codings import Coding, NumberCoding, Recipe, can_read, rebuilt
from twosample._encoding.encoder import Encoder, plain_sample
from twosample._encoding.sides import as_vectors
from twosample._reading import contents
from twosample._reading.columns import Mask
from twosample._reading.containers import read
from twosample._reading.precision import Precision
from twosample._reading.table import STEP_CELLS, Table
from twosample._words import quoted

_TITLE = "the data"
_FLOATS = NumberCoding(Precision.FLOAT64)


class Source(TypedDict):
    """A column that a selector reads."""

    key: Hashable
    position: int
    recipe: Recipe
    coordinates: list[int]


class Rule(TypedDict):
    """Stored findings hold this, so add keys, but change none."""

    selector: str
    sources: list[Source]
    columns: int
    """How many were compared."""


def source_of(coordinate: int, encoder: Encoder | None) -> tuple[int, Coding, int]:
    """As `Encoder.source`. Matrices of floats have no encoder."""
    return encoder.source(coordinate) if encoder else (coordinate, _FLOATS, 0)


def rule_of(
    selector: str, coordinates: Sequence[int], keys: Sequence[Hashable], encoder: Encoder | None
) -> Rule:
    sources: dict[int, Source] = {}
    for coordinate in coordinates:
        position, coding, own = source_of(coordinate, encoder)
        if position not in sources:
            recipe = coding.recipe()
            sources[position] = Source(
                key=keys[position], position=position, recipe=recipe, coordinates=[]
            )
        sources[position]["coordinates"].append(own)
    return Rule(selector=selector, sources=list(sources.values()), columns=len(keys))


def rows(rule: Rule, data: object) -> Mask:
    table = _narrowed(rule, read(_TITLE, data))
    codings = [rebuilt(source["recipe"]) for source in rule["sources"]]
    width = sum(coding.width for coding in codings)
    pieces = table.slices(STEP_CELLS // (width + 1) + 1)
    picked = [_core.select_rows(rule["selector"], _sample(rule, codings, own)) for _, own in pieces]
    return np.concatenate([np.zeros(0, bool), *picked])


def _narrowed(rule: Rule, table: Table) -> Table:
    """The columns that the rule reads: by name if the table has the names, and else by position."""
    keys = [source["key"] for source in rule["sources"]]
    is_one_vector = rule["columns"] == 1 and any(
        s["recipe"].get("width", 1) > 1 for s in rule["sources"]
    )
    if is_one_vector and table.is_matrix_of_numbers and not table.named:
        table = as_vectors(table)
    absent = [key for key in keys if not table.has(key)]
    if not absent:
        return table.with_keys(keys)
    is_unnamed = not table.named or all(isinstance(key, int) for key in keys)
    if not is_unnamed or len(table.keys) != rule["columns"]:
        raise ValueError(f"{_TITLE} lack column {quoted(absent[0])}, which the finding reads")
    return table.with_keys([table.keys[source["position"]] for source in rule["sources"]])


def _sample(rule: Rule, codings: Sequence[Coding], table: Table) -> CoreSample:
    blocks, levels, width = [np.empty((len(table), 0))], [], 0
    for position, (source, coding) in enumerate(zip(rule["sources"], codings, strict=True)):
        column = table.column(position)
        if not can_read(source["recipe"], contents.of_column(column)):
            raise TypeError(
                f"column {quoted(source['key'])} of {_TITLE} holds {' and '.join(column.parts)}, "
                "unlike the column that was compared"
            )
        coded = coding(column)
        blocks.append(coded.values[:, source["coordinates"]])
        width += len(source["coordinates"])
        if coded.levels is not None and coding.width - 1 in source["coordinates"]:
            levels.append((width - 1, coded.levels))
    sample = plain_sample(np.hstack(blocks))
    sample["levels"] = levels
    return sample
