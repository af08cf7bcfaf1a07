"""The report of a `ManyResult`: the verdict, a row for each sample, and what differs in each."""

from collections.abc import Hashable
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from twosample._results import wording
from twosample._results.report import parts
from twosample._results.report.markup import Child, tag
from twosample._results.wording import LONGEST_SENTENCE, p_is, side_names, visible

if TYPE_CHECKING:
    from twosample._results.many import ManyResult

_MOST_EXPLAINED = 10
_FINDINGS_EACH = 2
# A longer table has the samples that differ most on top.
_MOST_IN_ORDER = 20


def title(result: ManyResult) -> str:
    return visible(wording.read_summary(result).claim, wording.LONGEST_CLAIM)


def content(result: ManyResult) -> list[Child]:
    which, *others = (line.strip() for line in wording.read_summary(result).lines)
    ranked = sorted(result.parts, key=lambda label: result.parts[label].pvalue)
    explained = [own for own in ranked if own in result.differing and result.parts[own].findings]
    chance = "is unlikely to explain this" if result.reject else "could explain what was seen"
    verdict = parts.verdict(
        "Difference found" if result.reject else "No difference found",
        title(result),
        tag("p", f"Chance alone {chance} ({p_is(result.pvalue)})."),
        tag("p", visible(which, LONGEST_SENTENCE)),
        *(parts.caution(line) for line in others[:1] if line.startswith("The samples are too")),
        alarm=result.reject,
    )
    return [
        verdict,
        _table(result, ranked if len(ranked) > _MOST_IN_ORDER else list(result.parts)),
        *(_findings(result, label) for label in explained[:_MOST_EXPLAINED]),
        parts.more(len(explained), _MOST_EXPLAINED),
        parts.small_print(
            "How twosample tested this",
            [
                ("null", "all the samples are alike"),
                ("decision", parts.decision(result.pvalue, result.alpha)),
                ("method", others[-1].removeprefix("method").strip()),
            ],
        ),
    ]


def _table(result: ManyResult, labels: list[Hashable]) -> Element:
    def cells(label: Hashable) -> list[Child]:
        part, differs = result.parts[label], result.adjusted[label] <= result.alpha
        return [
            tag("bdi", visible(label)),
            f"{part.sizes[1]:,}",
            tag("b", "yes") if differs else "–",
            parts.p_cell(result.adjusted[label]),
        ]

    return parts.section(
        "Each sample",
        parts.table(["Sample", "Size", "Differs", "p"], map(cells, labels)),
        parts.note("Each p allows for the number of samples."),
    )


def _findings(result: ManyResult, label: Hashable) -> Element:
    part = result.parts[label]
    other, own = names = side_names(part)
    cards = (
        parts.finding_card(finding, place, names, part.alpha, wording.counted(part))
        for place, finding in enumerate(part.findings[:_FINDINGS_EACH], 1)
    )
    return parts.section(f"How {own} differs from {other}", *cards)
