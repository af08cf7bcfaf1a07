"""The words and numbers that the plots, the report and the frame share."""

import re
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from twosample._words import printable

if TYPE_CHECKING:
    from twosample._results.fields import ColumnResult, TestResult
    from twosample._results.findings import Finding
    from twosample._results.many import ManyResult

LONGEST_NAME = 40
LONGEST_CLAIM = 240
LONGEST_SENTENCE = 500
UNCERTAIN = "This is the likeliest place, but it is not certain by itself."

# The claim holds the caller's names, so it may have colons of its own.
_HEADLINE = re.compile(r"(.*?): p = \S+ (?:<=|>) alpha = [^\n]*\n?(.*)", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Summary(NamedTuple):
    claim: str
    """The verdict, as a sentence without its full stop."""
    lines: list[str]
    """The lines below the first."""


def read_summary(result: TestResult | ManyResult) -> Summary:
    match = _HEADLINE.match(result.summary)
    claim, rest = match.groups() if match else result.summary.partition("\n")[::2]
    return Summary(claim, [line for line in rest.split("\n") if line.strip()])


def visible(name: object, longest: int = LONGEST_NAME) -> str:
    """Like `printable`, with control characters spelled out too, as no font has them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], printable(name, longest))


def side_names(result: TestResult) -> tuple[str, str]:
    return visible(result.names[0]), visible(result.names[1])


def counted(result: TestResult) -> str:
    """What the findings' shares are of."""
    is_process = result.outline is not None and result.outline["kind"] == "intensities"
    return "events" if is_process else "rows"


def sentence(finding: Finding) -> str:
    return visible(finding.text, LONGEST_SENTENCE)


def percent(share: float) -> str:
    """A share to two digits, which reads as none or all only if it is."""
    if 0 < share < 0.0001:
        return "<0.01%"
    if 0.995 <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return f"{float(f'{100 * share:.2g}'):g}%"


def p_is(pvalue: float) -> str:
    """A p-value for a reader who has no use for powers of ten."""
    return "p < 0.0001" if pvalue < 0.0001 else f"p = {pvalue:.3g}"


def ranked_columns(result: TestResult) -> list[tuple[Hashable, ColumnResult]]:
    """The columns, the most significant first."""
    columns = result.columns or {}
    return sorted(columns.items(), key=lambda item: (item[1].pvalue, -item[1].effect))


def changed_alone(result: TestResult) -> set[Hashable]:
    """The columns that a significant finding names with no other.

    Such a change may be in so few rows that the test of the whole column misses it.
    """
    significant = (finding for finding in result.findings if finding.pvalue <= result.alpha)
    return {finding.columns[0] for finding in significant if len(finding.columns) == 1}


def first_findings(result: TestResult) -> dict[Hashable, int]:
    """For each column that findings name, the index of the first that does."""
    first: dict[Hashable, int] = {}
    for index, finding in enumerate(result.findings):
        for column in finding.columns:
            first.setdefault(column, index)
    return first
