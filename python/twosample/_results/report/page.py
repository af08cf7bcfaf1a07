"""Wraps a report's parts as a page of its own, or as a fragment for a notebook."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from os import PathLike
from pathlib import Path
from xml.etree.ElementTree import Element

from twosample._results.report.markup import Child, serialise, tag

# The browser itself then refuses scripts and requests.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def fragment(parts: Iterable[Child]) -> str:
    """It takes the colours of the text and background around it, and styles nothing outside."""
    return serialise(_report("div", [_style("report.css"), *parts]))


def document(title: str, parts: Iterable[Child], path: str | PathLike[str] | None) -> str:
    """The whole page, which is also written to `path` if there is one."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        # Without an icon, browsers ask the server for one.
        tag("link", rel="icon", href="data:,"),
        _style("page.css"),
        _style("report.css"),
    )
    root = tag("html", head, tag("body", _report("main", parts)), lang="en")
    html = f"<!DOCTYPE html>\n{serialise(root)}\n"
    if path is not None:
        Path(path).write_bytes(html.encode())
    return html


def _report(name: str, parts: Iterable[Child]) -> Element:
    report = tag(name, *parts)
    # Notebooks would typeset the text between two dollar signs.
    report.set("class", "ts-report tex2jax_ignore mathjax_ignore")
    return report


def _style(name: str) -> Element:
    return tag("style", _sheet(name))


@cache
def _sheet(name: str) -> str:
    """The style sheet without comments or indents, as a notebook stores it with every result."""
    text = files("twosample._results.report").joinpath(name).read_text("utf-8")
    return " ".join(re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL).split())
