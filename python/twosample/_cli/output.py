"""A result on standard output, and in a report."""

import json
import math
from argparse import Namespace
from typing import Any

from twosample._results import TestResult
from twosample._results.many import ManyResult
from twosample._results.wording import visible

_FIELDS = (
    "pvalue",
    "reject",
    "findings",
    "moved",
    "score",
    "alpha",
    "tolerance",
    "names",
    "sizes",
    "columns",
    "not_compared",
    "method",
    "seed",
    "summary",
)
_OF_A_FINDING = ("kind", "columns", "text", "share_a", "share_b", "pvalue")
_LONGEST_LINE = 2000


def show(result: TestResult | ManyResult, options: Namespace) -> None:
    # First, so that a run which fails has printed no verdict.
    if options.html:
        result.to_html(options.html)
    if options.json:
        fields = _fields(result) if isinstance(result, TestResult) else _fields_of_many(result)
        print(json.dumps(_finite(fields), allow_nan=False), flush=True)
    else:
        say(result.summary)


def say(text: str) -> None:
    """Print text that holds a file's names and values, which must not steer the terminal."""
    print(*(visible(line, _LONGEST_LINE) for line in text.split("\n")), sep="\n", flush=True)


def _fields(result: TestResult) -> dict[str, Any]:
    whole = result.to_dict()
    whole["findings"] = [{key: own[key] for key in _OF_A_FINDING} for own in whole["findings"]]
    return {key: whole.get(key) for key in _FIELDS}


def _fields_of_many(result: ManyResult) -> dict[str, Any]:
    """Its findings are those of the samples that differ, each with the sample's label."""
    whole = result.to_dict()
    parts = dict(zip(whole["parts"], map(_fields, result.parts.values()), strict=True))
    findings = [
        {"sample": label, **own} for label in whole["differing"] for own in parts[label]["findings"]
    ]
    return whole | {"parts": parts, "findings": findings}


def _finite(value: object) -> object:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
