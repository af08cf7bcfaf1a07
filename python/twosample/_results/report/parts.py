"""What reports are built from. Nothing here knows which kind of result it shows."""

from collections.abc import Iterable, Sequence
from functools import partial
from xml.etree.ElementTree import Element

from twosample._results.findings import Finding
from twosample._results.pictures import of_charts
from twosample._results.pictures.shapes import SIDES, Ink, Key, Picture
from twosample._results.report import svg
from twosample._results.report.markup import Child, tag
from twosample._results.wording import UNCERTAIN, p_is, percent, sentence

KINDS = {
    "shift": "Shift",
    "spread": "Spread",
    "extremes": "Extreme values",
    "value": "One value",
    "missing": "Missing cells",
    "category": "Category",
    "segment": "Segment",
    "dependence": "Link between columns",
    "cluster": "Cluster",
    "schema": "Schema",
}
# A claim of more characters is set in smaller type.
_LONG_CLAIM = 70


def verdict(status: str, claim: str, *below: Child, alarm: bool) -> Element:
    return tag(
        "header",
        tag("p", status, look="label"),
        tag("h1", claim, look="long" if len(claim) > _LONG_CLAIM else ""),
        *below,
        look="verdict alarm" if alarm else "verdict",
    )


def section(title: str, *children: Child) -> Element:
    return tag("section", tag("h2", title), *children)


def note(text: str) -> Element:
    return tag("p", text, look="note")


def more(count: int, shown: int) -> Element | None:
    return note(f"And {count - shown:,} more.") if count > shown else None


def caution(text: str) -> Element:
    """What stands between backticks is set as code."""
    pieces = (tag("code", piece) if k % 2 else piece for k, piece in enumerate(text.split("`")))
    return tag("p", tag("strong", "Caution: "), *pieces, look="caution")


def figure(picture: Picture, description: str, *more_keys: Element) -> Element:
    keys = [*(tag("span", svg.swatch(key), key.text) for key in picture.keys), *more_keys]
    return tag("figure", svg.draw(picture, description), tag("figcaption", *keys))


def bars(rows: Sequence[tuple[str, float, Ink]]) -> Element:
    """Named shares. The largest has a full bar, so that small ones can be compared too."""
    largest = max(share for _, share, _ in rows) or 1
    return tag(
        "div",
        *(
            tag("div", tag("span", name), tag("b", percent(share)), svg.bar(share / largest, ink))
            for name, share, ink in rows
        ),
        look="bars",
    )


def card(heading: Sequence[Child], picture: Element | None, *beside: Child) -> Element:
    """A heading over a picture, with more beside it, or below it on a phone."""
    body = tag("div", picture, tag("div", *beside, look="beside"), look="body")
    return tag("article", *heading, body, look="card")


def finding_card(
    finding: Finding, place: int, names: tuple[str, str], alpha: float, units: str = "rows"
) -> Element:
    text, shares = sentence(finding), (finding.share_a, finding.share_b)
    heading = [tag("p", f"{place} · {KINDS[finding.kind]}", look="label"), tag("h3", text)]
    evidence = [
        caution(UNCERTAIN) if finding.pvalue > alpha else None,
        note(f"{p_is(finding.pvalue)}, allowing for the search."),
    ]
    if finding.chart is None:
        # Curves and rates can differ where the shares do not, so bars of those would mislead.
        first, second = map(percent, shares)
        reach = f"This covers {first} of the {units} of {names[0]}, and {second} of {names[1]}."
        return card(heading, None, note(reach), *evidence)
    laid_out = svg.fit(partial(of_charts.lay_out, finding.chart, names))
    return card(
        heading,
        figure(laid_out, f"{names[0]} and {names[1]}: {text}", *_colour_keys(laid_out)),
        note(f"Share of {units} in this finding"),
        bars(list(zip(names, shares, SIDES, strict=True))),
        *evidence,
    )


def _colour_keys(picture: Picture) -> list[Element]:
    """What colour and grey mean, as far as the picture's own keys do not say."""
    grey = tag("span", svg.swatch(Key("", "rest", "filled")), "other rows")
    if {key.ink for key in picture.keys} == set(SIDES):
        return [grey]
    both = (svg.swatch(Key("", ink, "filled")) for ink in SIDES)
    return [tag("span", *both, "in this finding"), grey]


def table(headings: Sequence[str], rows: Iterable[Sequence[Child]]) -> Element:
    """A table whose first cell names the row."""
    head = tag("tr", *(tag("th", heading, scope="col") for heading in headings))
    body = (
        tag("tr", tag("th", name, scope="row"), *(tag("td", cell) for cell in cells))
        for name, *cells in rows
    )
    return tag("table", tag("thead", head), tag("tbody", *body))


def p_cell(pvalue: float) -> str:
    """For a table's column that is headed "p"."""
    return p_is(pvalue).removeprefix("p ").removeprefix("= ")


def decision(pvalue: float, alpha: float) -> str:
    relation, choice = ("≤", "reject") if pvalue <= alpha else (">", "do not reject")
    return f"p = {pvalue:.3g} {relation} alpha = {alpha:g}, {choice}"


def small_print(title: str, facts: Iterable[tuple[str, str]]) -> Element:
    entries = (part for term, text in facts for part in (tag("dt", term), tag("dd", text)))
    return tag("footer", tag("h2", title), tag("dl", *entries))
