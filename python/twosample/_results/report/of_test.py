"""The report of a `TestResult`: the verdict, what differs, the columns, and last the method."""

import math
import re
from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from twosample._results import wording
from twosample._results.pictures import of_outlines
from twosample._results.pictures.shapes import SIDES
from twosample._results.report import parts, svg
from twosample._results.report.markup import Child, tag
from twosample._results.wording import LONGEST_SENTENCE, p_is, percent, side_names, visible

if TYPE_CHECKING:
    from twosample._results.fields import ColumnResult, TestResult

_MOST_FINDINGS = 10
_FEWEST_ROWS, _MOST_ROWS = 5, 15
_LONGEST_COLUMN = 80

_NULLS = {
    "equality": "equality: the two sides are alike",
    "proportionality": "proportionality: the intensities have one shape",
    "specification": "specification: the sample is a mixture of the sources",
    "inclusion": "inclusion: the first set lies within the second",
    "plausibility": "plausibility: the sets share a distribution",
}

# Lines of the summary, which knows some things that no field holds.
_FACT = re.compile(r"  (outside|sample|kernel|statistic|data|method) {2,}(.*)")
_CAUTION = re.compile(r"  (Neighbouring rows are alike\..*|.* to tell: the test cannot reject.*)")


def title(result: TestResult) -> str:
    return visible(wording.read_summary(result).claim, wording.LONGEST_CLAIM)


def content(result: TestResult) -> list[Child]:
    lines = wording.read_summary(result).lines
    facts = {m[1]: visible(m[2], LONGEST_SENTENCE) for m in map(_FACT.fullmatch, lines) if m}
    cautions = [visible(m[1], LONGEST_SENTENCE) for m in map(_CAUTION.fullmatch, lines) if m]
    units = facts.get("data", "rows").split()[-1]
    return [
        _verdict(result, units, cautions),
        _findings(result),
        _outline(result),
        _sources(result),
        _mixtures(result),
        _columns(result),
        _not_compared(result),
        _method(result, facts),
    ]


def _verdict(result: TestResult, units: str, cautions: list[str]) -> Element:
    (a, b), (size_a, size_b) = side_names(result), result.sizes
    return parts.verdict(
        _status(result),
        title(result),
        _moved(result),
        tag("p", _meaning(result)),
        *map(parts.caution, cautions),
        parts.note(f"Compared: {a} ({size_a:,}\xa0{units}) and {b} ({size_b:,}\xa0{units})."),
        alarm=result.reject,
    )


def _status(result: TestResult) -> str:
    if result.reject:
        return "Beyond tolerance" if result.tolerance else "Difference found"
    if result.smallest_pvalue > result.alpha:
        return "Cannot tell"
    return "Not shown to exceed tolerance" if result.tolerance else "No difference found"


def _moved(result: TestResult) -> Element | None:
    if not result.moved or result.moved < 0.001 or not (result.reject or result.tolerance):
        return None
    # A lower bound is rounded down.
    steps = 10 ** (1 - math.floor(math.log10(result.moved)))
    share = percent(math.floor(result.moved * steps + 1e-9) / steps)
    return tag(
        "div",
        tag("p", "At least ", tag("b", share), " of the rows have moved."),
        svg.bar(result.moved, "b"),
        parts.note(
            "That many would have to change for the two to be alike, "
            f"with {100 * (1 - result.alpha):.10g}% confidence."
        ),
        look="moved",
    )


def _meaning(result: TestResult) -> str:
    pvalue, tolerance = p_is(result.pvalue), f"{100 * result.tolerance:.3g}%"
    if result.tolerance and result.reject:
        return f"The change is larger than the tolerance of {tolerance} of the rows ({pvalue})."
    if result.tolerance:
        return (
            f"The data do not show that more than the tolerance of {tolerance} of the rows "
            f"have moved ({pvalue})."
        )
    if result.reject:
        return f"Chance alone is unlikely to explain this ({pvalue})."
    return (
        f"Chance alone could explain what was seen ({pvalue}). "
        "A difference too small for these data to show is still possible."
    )


def _findings(result: TestResult) -> Element | None:
    if not result.findings:
        return None
    cards = [
        parts.finding_card(
            finding, place, side_names(result), result.alpha, wording.counted(result)
        )
        for place, finding in enumerate(result.findings[:_MOST_FINDINGS], 1)
    ]
    return parts.section("What differs", *cards, parts.more(len(result.findings), len(cards)))


def _outline(result: TestResult) -> Element | None:
    outline = result.outline
    if outline is None:
        return None
    if outline["kind"] == "curves":
        heading = "Both curves"
        caption = (
            "Each side's mean response, along the input where they differ most. "
            "The bands reach two standard errors, and treat the rows as independent."
        )
    elif len(outline["axes"]) == 1:
        heading, caption = "Both intensities", "How densely each side's events fall."
    else:
        heading = "Where each side has more events"
        caption = "The wider a dot, the surer that side's surplus, up to four standard errors."
    shapes = result.hypothesis == "proportionality"
    picture = svg.fit(partial(of_outlines.lay_out, outline, side_names(result), shapes=shapes))
    return parts.section(
        heading, parts.card([], parts.figure(picture, caption), parts.note(caption))
    )


def _sources(result: TestResult) -> Element | None:
    if not result.parts:
        return None
    ranked = sorted(result.parts, key=lambda part: part.pvalue)
    rows = [
        [
            visible(part.source, _LONGEST_COLUMN),
            tag("b", "yes") if part.reject else "not shown",
            parts.p_cell(part.pvalue),
        ]
        for part in ranked[:_MOST_ROWS]
    ]
    table = parts.table(["Source", "Outside the other set", "p"], rows)
    return parts.section("Each source", table, parts.more(len(ranked), len(rows)))


def _mixtures(result: TestResult) -> Element | None:
    sides = zip(side_names(result), SIDES, [result.mixture_a, result.mixture_b], strict=True)
    cards = []
    for name, ink, mixture in sides:
        if mixture and len(mixture) > 1:
            ranked = sorted(mixture.items(), key=lambda item: -item[1])[:_MOST_ROWS]
            bars = parts.bars([(visible(source), weight, ink) for source, weight in ranked])
            heading = tag("h3", f"Weights of the sources of {name}")
            cards.append(parts.card([heading], None, bars, parts.more(len(mixture), len(ranked))))
    if not cards:
        return None
    nearest = f"The mixture nearest to {visible(result.source, _LONGEST_COLUMN)}"
    return parts.section(nearest if result.source else "The mixture that fits best", *cards)


def _columns(result: TestResult) -> Element | None:
    if not result.columns or len(result.columns) < 2:
        return None
    named, alone = wording.first_findings(result), wording.changed_alone(result)
    ranked = wording.ranked_columns(result)
    whole = [key for key, row in ranked if row.pvalue <= result.alpha]
    partly = [key for key in named if key in result.columns and key not in whole]
    joint = {key for key in partly if result.findings[named[key]].pvalue <= result.alpha}
    # Unchanged columns only fill up a short table.
    keys = list(dict.fromkeys([*whole, *partly, *(key for key, _ in ranked[:_FEWEST_ROWS])]))
    keys = keys[: min(max(len(whole) + len(partly), _FEWEST_ROWS), _MOST_ROWS)]

    def cells(key: Hashable, row: ColumnResult) -> list[Child]:
        place = named.get(key, _MOST_FINDINGS) + 1
        mention = tag("small", f"finding {place}") if place <= _MOST_FINDINGS else None
        differs = row.pvalue <= result.alpha
        otherwise = "in part" if key in alone else "jointly" if key in joint else "–"
        return [
            tag("span", tag("bdi", visible(key, _LONGEST_COLUMN)), " ", mention),
            tag("b", "yes") if differs else otherwise,
            tag(
                "span",
                f"{row.effect:.2f}",
                svg.bar(row.effect, "b" if differs else "rest"),
                look="effect",
            ),
            parts.p_cell(row.pvalue),
        ]

    count = f"{len(whole):,}" if whole else "None"
    verb = "differ" if len(whole) > 1 else "differs"
    lead = f"{count} of the {len(ranked):,} columns {verb} as a whole."
    if partly:
        lead += (
            " A change in a few rows, or in how columns go together, may show only as a finding."
        )
    rows = [cells(key, result.columns[key]) for key in keys]
    return parts.section(
        "Column by column",
        tag("p", lead),
        parts.table(["Column", "Differs", "Effect", "p"], rows),
        parts.more(len(ranked), len(rows)),
        parts.note(
            "The effect runs from 0 (the same) to 1 (no overlap). "
            "Each p is for the whole column, and allows for the number of columns."
        ),
    )


def _not_compared(result: TestResult) -> Element | None:
    if not result.not_compared:
        return None
    names = ", ".join(map(visible, result.not_compared[:_MOST_ROWS]))
    return parts.section(
        "Not compared",
        tag("p", f"Too few values repeat in: {names}."),
        parts.more(len(result.not_compared), _MOST_ROWS),
    )


def _method(result: TestResult, facts: dict[str, str]) -> Element:
    null = _NULLS.get(result.hypothesis, result.hypothesis)
    if result.tolerance:
        null = f"no more than {100 * result.tolerance:.3g}% of the rows have moved"
    return parts.small_print(
        "How twosample tested this",
        [
            ("null", null),
            ("decision", parts.decision(result.pvalue, result.alpha)),
            *facts.items(),
        ],
    )
