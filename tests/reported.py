"""Results of every kind for the tests of plots and reports, and a reader of their HTML."""

import dataclasses
import pickle
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import twosample as ts
from twosample._results.findings import Finding

MARKUP = "<script>alert(1)</script>"
ATTRIBUTE = '"><img src=x onerror=alert(2)>'
MATHEMATICS = r"_$\oops{$: p"
LONG = "W" * 5000 + "\ud800"


class Page(HTMLParser):
    """The elements, attributes and visible texts of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        if data.strip() and self.tags[-1] != "style":
            self.texts.append(data)


def numbers(label, count):
    ticks = [(float(k), f"{50 * k:,}") for k in range(0, count + 1, 2)]
    return {"label": label, "bins": [f"from {50 * k}" for k in range(count)], "ticks": ticks}


def categories(label, names):
    return {"label": label, "bins": list(names), "ticks": []}


def finding(kind, x, y, counts, in_the_set):
    """A finding whose set is the bins for which `in_the_set` is true."""
    counts = np.reshape(counts, (2, -1)).astype(int)
    inside, rows = counts * np.ravel(in_the_set), counts.sum(axis=1)
    share_a, share_b = (inside.sum(axis=1) / rows).tolist()
    columns = tuple(axis["label"] for axis in (x, y) if axis)
    chart = {"x": x, "y": y, "counts": counts.tolist(), "inside": inside.tolist()}
    text = f"{x['label']} has changed in {share_b:.1%} of rows, against {share_a:.1%} before."
    known = {"kind": kind, "columns": columns, "text": text, "pvalue": 0.001}
    known |= {"share_a": share_a, "share_b": share_b, "chart": chart | {"rows": rows.tolist()}}
    return Finding(**{field.name: known.get(field.name) for field in dataclasses.fields(Finding)})


def findings(first, second):
    """One finding for each form of chart, on sides of very different sizes."""
    bell = np.exp(-(((np.arange(20) - 6) / 3) ** 2))
    tail = np.arange(20) == 19
    levels = categories(second, [first, second, "EWR", "JFK"])
    i, j = np.indices((10, 10))
    ridge = np.exp(-((i - j) ** 2) / 3)
    grid = [900 * ridge, 30 * ridge + 5 * (j - i > 3)]
    mixed = [25 * (1 + ridge[:4]), 1 + ridge[:4] + (j[:4] > 7)]
    return (
        finding("extremes", numbers(first, 20), None, [5000 * bell, 200 * bell + 10 * tail], tail),
        finding("category", levels, None, [[0, 90, 700, 500], [2, 9, 70, 50]], [1, 0, 0, 0]),
        finding("dependence", numbers(first, 10), numbers(second, 10), grid, j - i > 3),
        finding("segment", levels, numbers(first, 10), mixed, (j[:4] > 7) & (i[:4] == 2)),
        finding("dependence", levels, levels, 9 + np.arange(32), np.eye(4, dtype=bool)),
    )


def renamed(result, names):
    summary = f"{names[1]} differs from {names[0]}{result.summary[result.summary.index(': p =') :]}"
    return dataclasses.replace(result, names=names, summary=summary)


def table(first, second, names):
    x, y = np.random.default_rng(0).normal(size=(2, 3, 80))
    a, b = (dict(zip([first, second, "plain"], z, strict=True)) for z in (x, y + np.c_[[2, 0, 0]]))
    result = renamed(ts.compare(a, b, rng=0), names)
    return dataclasses.replace(result, findings=findings(first, second), moved=0.449)


@cache
def results():
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 200, 2))
    start, week = np.datetime64("2024-03-01T00:00:00"), np.timedelta64(7 * 86_400, "s")
    dates = [start + week * z for z in (x[:, 0], y[:, 0] ** 2)]
    one_kernel = ts.compare(x, y + 1, kernels=ts.kernels.Gaussian(1), rng=0)
    new = {
        "findings": table("air_time", "distance", ("January", "today")),
        "markup": table(MARKUP, ATTRIBUTE, (ATTRIBUTE, MARKUP)),
        "mathematics": table(MATHEMATICS, "$x$", (MATHEMATICS, "_b")),
        "long names": table(LONG, "a\x00\nb\ud800", (LONG, "\ud800" + LONG)),
        "alike": ts.compare(x, y, rng=0),
        "too few": ts.compare([1, 2], [3, 4], rng=0),
        "wide": dataclasses.replace(
            one_kernel, columns={k: ts.ColumnResult(k / 5000, 0.3) for k in range(1, 5001)}
        ),
        "curves": ts.compare(
            ts.Regression({MARKUP: x[:, 0]}, x[:, 1]),
            ts.Regression({MARKUP: y[:, 0]}, y[:, 1] + y[:, 0] ** 3),
            rng=0,
        ),
        "curves without points": ts.compare(*[ts.Regression([1, 2, 3], [1, 2, 4])] * 2, rng=0),
        "events": ts.compare(
            *(ts.PointProcess(side, window=(start, start + week)) for side in dates), rng=0
        ),
        "no events": ts.compare(*(ts.PointProcess(z, window=(0, 1)) for z in ([], [0.5])), rng=0),
        "events in the plane": ts.compare(
            *(ts.PointProcess(z, window=[(0, 1)] * 2) for z in (x, y**2)), rng=0
        ),
        "sources": ts.compare(x[:40], ts.CredalSet({MARKUP: y[:40], LONG: y[40:80] + 1}), rng=0),
    }
    paths = sorted((Path(__file__).parent / "pickles").glob("*.pickle"))
    old = {f"old {path.stem}": pickle.loads(path.read_bytes()) for path in paths}
    del old["old estimate"]
    return new | old
