"""The reports in a real browser. `make test-browser` runs these."""

import io
import os
import re
import shutil

import numpy as np
import pytest
import twosample as ts
from matplotlib.image import imread
from playwright.sync_api import sync_playwright
from reported import LONG, MARKUP, results

PROGRAMS = ["chromium", "chromium-browser", "google-chrome"]
PHONE = {"width": 360, "height": 740}

# The boxes of the texts and pictures that reach beyond the screen.
OVERFLOWING = """() => [...document.querySelectorAll('main *')].filter(element => {
    const box = element.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth);
}).map(element => element.outerHTML.slice(0, 200))"""

SMALLEST_CHART_TEXT = """() => Math.min(99, ...[...document.querySelectorAll('text')].map(text =>
    parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a))"""

# The least contrast, as WCAG defines it, of any text and of any side's mark with what is behind it.
LEAST_CONTRASTS = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
    const luminanceAfter = colours => {
        for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v / 255)
            .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b;
    };
    const contrast = element => {
        const layers = [], style = getComputedStyle(element);
        for (let e = element; e; e = e.parentElement)
            layers.unshift(getComputedStyle(e).backgroundColor);
        const behind = luminanceAfter(['white', ...layers]) + 0.05;
        const colour = element instanceof SVGElement ? style.fill : style.color;
        const ink = luminanceAfter([colour]) + 0.05;
        return Math.max(ink / behind, behind / ink);
    };
    const least = selector => Math.min(
        ...[...document.querySelectorAll(`.ts-report :is(${selector})`)].map(contrast));
    return [least('h1, h2, h3, p, span, b, small, th, td, dt, dd, text'),
            least('rect.ts-a, rect.ts-b')];
}"""

STYLES_OUTSIDE = """() => [...document.querySelectorAll('html, body, #outside *')].map(element => {
    const style = getComputedStyle(element);
    return ['color', 'background', 'font', 'margin', 'padding', 'border', 'display', 'fill']
        .map(name => style.getPropertyValue(name));
})"""


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not program:
        pytest.fail("install Chromium, or name its program in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport=PHONE, offline=True) as context:
        yield context.new_page()


def brightness(page):
    return np.median(imread(io.BytesIO(page.screenshot()))[..., :3])


def assert_legible(page):
    text, marks = page.evaluate(LEAST_CONTRASTS)
    assert 4.5 <= text <= 21
    assert 3 <= marks <= 21


def test_every_page_fits_a_phone_and_asks_for_nothing(page, tmp_path):
    requests, events = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    # Whatever the page's policy blocks, and any malformed SVG, is reported here.
    page.on("console", lambda message: events.append(message.text))
    rows = np.random.default_rng(0).normal(size=(3, 40)) + np.array([[0], [0], [2]])
    many = ts.compare_many(dict(zip(["none", LONG, MARKUP], rows, strict=True)), rng=0)
    for name, result in (results() | {"many": many}).items():
        path = tmp_path / f"{name}.html"
        result.to_html(path)
        requests.clear()
        page.goto(path.as_uri())
        assert (requests, events) == ([path.as_uri()], []), name
        assert page.evaluate("document.querySelectorAll('script, img').length") == 0, name
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
        assert page.evaluate(OVERFLOWING) == [], name
        assert page.evaluate(SMALLEST_CHART_TEXT) >= 11, name


def test_markup_stays_text_in_a_notebook_which_has_no_policy(page):
    dialogs = []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    page.set_content(results()["markup"]._repr_html_())
    assert page.inner_text("h1").startswith(MARKUP)
    assert page.locator("script, img").count() == 0
    assert dialogs == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_follows_the_colour_scheme(page, scheme):
    page.emulate_media(color_scheme=scheme)
    page.set_content(results()["findings"].to_html())
    assert (brightness(page) < 0.5) == (scheme == "dark")
    assert_legible(page)


@pytest.mark.parametrize(
    ("theme", "scheme"),
    [("color: #fff; background: #111", "light"), ("color: #000d; background: #fff", "dark")],
)
def test_a_fragment_follows_the_notebook_and_leaves_it_alone(page, theme, scheme):
    page.emulate_media(color_scheme=scheme)
    notebook = (
        f'<!DOCTYPE html><body style="{theme}"><div id="outside"><h1>a</h1><h2>b</h2><p>c</p>'
        "<table><tr><th>d<td>e</table><figure><svg><rect/><text>f</text></svg></figure></div>"
    )
    page.set_content(notebook)
    before = page.evaluate(STYLES_OUTSIDE)
    page.set_content(notebook + results()["findings"]._repr_html_())
    assert page.evaluate(STYLES_OUTSIDE) == before
    assert_legible(page)


def test_print_is_dark_on_white_and_keeps_each_card_whole(page):
    page.emulate_media(media="print", color_scheme="dark")
    page.set_content(results()["findings"].to_html())
    assert brightness(page) > 0.9
    assert_legible(page)
    card = page.locator("article").first
    assert card.evaluate("card => getComputedStyle(card).breakInside") == "avoid"
    assert 1 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 3
