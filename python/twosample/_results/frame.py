"""A result as a table with one row for each column, or for each sample."""

from collections.abc import Hashable, Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np
from narwhals.dtypes import DType

from twosample._results.findings import Finding
from twosample._results.wording import changed_alone, first_findings
from twosample._words import quoted

if TYPE_CHECKING:
    from twosample._results.fields import TestResult
    from twosample._results.many import ManyResult

type _Column = tuple[Sequence[object], DType]

_LIBRARIES = ("pandas", "polars", "pyarrow")


def of_columns(result: TestResult, library: str | ModuleType) -> Any:
    columns = result.columns or {}
    named = {key: result.findings[index] for key, index in first_findings(result).items()}
    keys = list(dict.fromkeys([*columns, *named]))
    tests = [columns.get(key) for key in keys]
    findings = [named.get(key) for key in keys]
    alone = changed_alone(result)
    differs = [k in alone or (columns.get(k) or named[k]).pvalue <= result.alpha for k in keys]
    return build(
        library,
        column=_keys(keys),
        pvalue=([test and test.pvalue for test in tests], nw.Float64()),
        effect=([test and test.effect for test in tests], nw.Float64()),
        differs=(differs, nw.Boolean()),
        **_kinds_and_texts(findings),
    )


def of_samples(result: ManyResult, library: str | ModuleType) -> Any:
    parts, adjusted = list(result.parts.values()), list(result.adjusted.values())
    differs = [pvalue <= result.alpha for pvalue in adjusted]
    findings = [
        part.findings[0] if own and part.findings else None
        for part, own in zip(parts, differs, strict=True)
    ]
    return build(
        library,
        sample=_keys(list(result.parts)),
        size=([part.sizes[1] for part in parts], nw.Int64()),
        pvalue=([part.pvalue for part in parts], nw.Float64()),
        adjusted=(adjusted, nw.Float64()),
        differs=(differs, nw.Boolean()),
        moved=([part.moved for part in parts], nw.Float64()),
        **_kinds_and_texts(findings),
    )


def _kinds_and_texts(findings: Sequence[Finding | None]) -> dict[str, _Column]:
    return {
        "kind": ([finding and finding.kind for finding in findings], nw.String()),
        "finding": ([finding and _encodable(finding.text) for finding in findings], nw.String()),
    }


def build(library: str | ModuleType, **columns: _Column) -> Any:
    """A frame of that library, from each column's values and type."""
    backend = _imported(library)
    series = {
        name: nw.new_series(name, values, dtype, backend=backend)
        for name, (values, dtype) in columns.items()
    }
    return nw.from_dict(series, backend=backend).to_native()


def _imported(library: str | ModuleType) -> ModuleType:
    name = library.__name__ if isinstance(library, ModuleType) else library
    if not isinstance(name, str) or name not in _LIBRARIES:
        raise ValueError(
            f'library must be "pandas", "polars", "pyarrow" or its module, not {quoted(name)}'
        )
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        message = f"to_frame() needs {name}: install it, or name another library"
        raise ModuleNotFoundError(message) from error


def _keys(keys: Sequence[Hashable]) -> _Column:
    """Positions stay integers. All other keys become text, as a column has one type."""
    positions = [int(k) for k in keys if isinstance(k, int | np.integer) and type(k) is not bool]
    if keys and len(positions) == len(keys) and max(map(abs, positions)) < 2**63:
        return positions, nw.Int64()
    # As text, 1 and "1" would be the same.
    spell = str if len(set(map(str, keys))) == len(keys) else repr
    return [_encodable(spell(key)) for key in keys], nw.String()


def _encodable(text: str) -> str:
    """Arrow's strings are UTF-8, which has no lone surrogates."""
    return text.encode(errors="backslashreplace").decode()
