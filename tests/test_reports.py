"""What the report says, and what its pictures show. tests/browser checks how it looks."""

import dataclasses
import re
import subprocess
import sys

import numpy as np
import pytest
import reported
import twosample as ts
from reported import ATTRIBUTE, MARKUP, Page, results
from twosample._results.pictures import of_charts, ticks
from twosample._results.wording import percent


def says(name, **changes):
    return "".join(Page(dataclasses.replace(results()[name], **changes).to_html()).texts)


def test_every_result_makes_a_small_page_that_needs_nothing_else():
    for name, result in results().items():
        html = result.to_html()
        page = Page(html)
        assert len(html.encode()) < 120_000, name
        assert not {"script", "img", "iframe", "object", "a"} & set(page.tags), name
        assert not any(re.match("on|src|style", attribute) for attribute in page.attributes), name
        assert not re.search(r"url\(|@import|http:|https:|\bnan\b|\binf\b|\x00", html), name
        # The page has its title besides.
        assert Page(result._repr_html_()).texts == page.texts[1:], name


def test_the_page_is_written_as_utf8(tmp_path):
    path = tmp_path / "report.html"
    for given in (path, str(path)):
        assert results()["long names"].to_html(given) == path.read_bytes().decode()
        path.unlink()


def test_the_verdict_comes_first_and_the_method_last():
    result, text = results()["findings"], says("findings")
    expected = [
        "today differs from January",
        re.search(r"At least .* have moved\.", result.summary)[0],
        "(p < 0.0001)",
        *(finding.text for finding in result.findings),
        "of the 4 columns differ",
        f"p = {result.pvalue:.3g}",
        "seed 0",
    ]
    places = [text.index(words) for words in expected]
    assert places == sorted(places)
    assert "Caution" not in text


def test_names_and_values_stay_text():
    texts = Page(results()["markup"].to_html()).texts
    assert {MARKUP, ATTRIBUTE, f"{MARKUP} differs from {ATTRIBUTE}"} <= set(texts)


def test_doubts_are_spelled_out():
    assert "not certain by itself" in says("findings", alpha=1e-300)
    assert re.search("Cannot tell.*the test cannot reject", says("too few"))
    assert "too small for these data to show" in says("alike")
    assert "Too few values repeat in: id, 7." in says("alike", not_compared=("id", 7))


def test_a_tolerance_changes_the_verdict():
    assert "larger than the tolerance of 1%" in says("beyond tolerance")
    within = says("within tolerance", moved=0.0349)
    assert "do not show that more than the tolerance of 60%" in within
    assert "At least 3.4%" in within
    assert "No difference found" not in within


def test_the_table_does_not_deny_a_finding():
    text = says("findings", columns=dict.fromkeys(["origin", "u", "w"], ts.ColumnResult(1, 0)))
    assert re.search(r"originfinding \din part", text)
    assert re.search(r"ufinding \djointly.*w–", text)


def test_a_finding_without_a_chart_has_its_sentence_and_its_reach():
    finding = dataclasses.replace(results()["findings"].findings[0], chart=None, share_b=0.25)
    text = says("events", findings=(finding,), names=("May", "June"))
    assert finding.text in text
    assert "of the events of May, and 25% of June." in text


def test_thousands_of_columns_are_counted_and_not_listed():
    assert "250 of the 5,000 columns differ" in says("wide")
    assert "And 4,985 more." in says("wide")


def test_a_report_needs_no_matplotlib():
    code = (
        "import sys; sys.modules['matplotlib'] = None; import twosample as ts;"
        "assert 'ts-chart\"' in ts.compare(*(ts.PointProcess([x], window=(0, 1)) for x in (0, 1)))"
        ".to_html()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("place", range(3))
def test_pictures_show_shares_and_not_counts(place):
    chart = results()["findings"].findings[place].chart
    larger = {key: (np.array(chart[key]).T * [32, 1]).T for key in ("counts", "inside", "rows")}
    first, second = (of_charts.lay_out(c, ("a", "b"), 40) for c in (chart, chart | larger))
    assert first == second
    assert {"b", "rest"} <= {mark.ink for mark in [*first.boxes, *first.dots]}


def test_one_row_in_a_hundred_is_visible():
    counts = [[1000, 0], [990, 10]]
    chart = reported.chart(reported.numbers("x", 2), None, counts, [0, 1])
    picture = of_charts.lay_out(chart, ("a", "b"), 40)
    heights = {box.ink: box.top - box.bottom for box in picture.boxes}
    assert heights["b"] > 0.09 * heights["rest"]
    assert "square-root" in picture.y_label
    # The last bin holds all beyond it, and says so.
    assert (0.75, "from 50") in picture.x_ticks


def test_one_huge_category_does_not_flatten_the_rest():
    axis = reported.categories("x", ["old", "new", "all others"])
    chart = reported.chart(axis, None, [[20, 0, 980], [20, 10, 970]], [0, 1, 0])
    picture = of_charts.lay_out(chart, ("a", "b"), 40)
    assert next(box.right for box in picture.boxes if box.ink == "b") > 0.15
    assert max(box.right for box in picture.boxes) <= 1
    assert [label.text for label in picture.labels[-2:]] == ["98%", "97%"]


@pytest.mark.parametrize("axis", [reported.numbers("x", 3), reported.categories("x", "abc")])
def test_a_scatter_tints_only_a_rectangle(axis):
    def tints(in_the_set):
        picture = of_charts.lay_out(reported.chart(axis, axis, [5] * 18, in_the_set), "ab", 40)
        assert sum(dot.ink == "b" for dot in picture.dots) == np.sum(in_the_set)
        return len(picture.boxes)

    assert tints(np.outer([0, 1, 1], [1, 1, 0])) == 2
    assert tints(np.eye(3, dtype=int)) == 0


def test_of_many_categories_those_of_the_finding_are_kept():
    axis = reported.categories("x", map(str, range(500)))
    counts = [[*[9] * 499, 0], [*[9] * 499, 1]]
    chart = reported.chart(axis, None, counts, np.arange(500) == 499)
    picture = of_charts.lay_out(chart, ("a", "b"), 40)
    assert picture.y_ticks[-1][1] == "499"
    assert "488 more" in picture.x_label


def test_a_share_reads_as_none_or_all_only_if_it_is():
    shares = [0, 1e-9, 0.0004, 0.02, 0.034, 0.516, 0.99999, 1]
    assert " ".join(map(percent, shares)) == "0% <0.01% 0.04% 2% 3.4% 52% 99.9% 100%"


@pytest.mark.parametrize("unit", ["numbers", "dates", "durations"])
def test_ticks_are_distinct_at_any_scale(unit):
    for span in np.geomspace(1e7, 1e20, 60):
        places, labels = zip(*ticks.between(1.7e15, 1.7e15 + span, unit), strict=True)
        assert 2 <= len(set(labels)) == len(labels) <= 8, labels
        assert 0 <= min(places) < max(places) <= 1
