"""Results of every kind for the tests of plots and reports, and a reader of their HTML."""

import dataclasses
import pickle
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import twosample as ts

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


def chart(x, y, counts, in_the_set):
    """The chart of a finding whose set is the bins for which `in_the_set` is true."""
    counts = np.reshape(counts, (2, -1)).astype(int)
    inside, rows = counts * np.ravel(in_the_set), counts.sum(axis=1)
    return {"x": x, "y": y, "counts": counts, "inside": inside, "rows": rows}


def table(first, second, names, **options):
    """Three faults, which take three forms of chart: wrong units, a new category, a lost link."""
    rng = np.random.default_rng(0)

    def rows(count):
        size, u, noise = rng.normal(size=(3, count))
        level = rng.choice(["EWR", "JFK"], count).astype(object)
        return {first: 100 + 10 * size, second: level, "u": u, "v": u + 0.2 * noise}

    a, b = rows(600), rows(300)
    b[first][:45] *= 100
    b[second][45:75] = first.encode(errors="replace").decode()
    b["v"][200:] = rng.permutation(b["v"][200:])
    order = rng.permutation(300)
    b = {name: column[order] for name, column in b.items()}
    return ts.compare(a, b, names=names, rng=0, **options)


@cache
def results():
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 200, 2))
    start, week = np.datetime64("2024-03-01T00:00:00"), np.timedelta64(7 * 86_400, "s")
    dates = [start + week * z for z in (x[:, 0], y[:, 0] ** 2)]
    odd = {"names": (MATHEMATICS, "_b"), "rng": 0}
    one_kernel = ts.compare(x, y + 1, kernels=ts.kernels.Gaussian(1), rng=0)
    new = {
        "findings": table("air_time", "origin", ("January", "today")),
        "markup": table(MARKUP, ATTRIBUTE, (ATTRIBUTE, MARKUP)),
        "mathematics": table(MATHEMATICS, "$x$", (MATHEMATICS, "_b")),
        "long names": table(LONG, "a\x00\nb\ud800", (LONG, "\ud800" + LONG)),
        "beyond tolerance": table("air_time", "origin", ("January", "today"), tolerance=0.01),
        "within tolerance": table("air_time", "origin", ("January", "today"), tolerance=0.6),
        "alike": ts.compare(x, y, rng=0),
        "too few": ts.compare([1, 2], [3, 4], rng=0),
        "wide": dataclasses.replace(
            one_kernel, columns={k: ts.ColumnResult(k / 5000, 0.3) for k in range(1, 5001)}
        ),
        "curves": ts.compare(
            ts.Regression({MARKUP: x[:, 0]}, x[:, 1]),
            ts.Regression({MARKUP: y[:, 0]}, y[:, 1] + y[:, 0] ** 3),
            **odd,
        ),
        "curves without points": ts.compare(*[ts.Regression([1, 2, 3], [1, 2, 4])] * 2, rng=0),
        "events": ts.compare(
            *(ts.PointProcess(side, window=(start, start + week)) for side in dates), **odd
        ),
        "no events": ts.compare(*(ts.PointProcess(z, window=(0, 1)) for z in ([], [0.5])), rng=0),
        "events in the plane": ts.compare(
            *(ts.PointProcess(z, window=[(0, 1)] * 2) for z in (x, y**2)), **odd
        ),
        "sources": ts.compare(x[:40], ts.CredalSet({MARKUP: y[:40], LONG: y[40:80] + 1}), **odd),
    }
    paths = sorted((Path(__file__).parent / "pickles").glob("*.pickle"))
    old = {f"old {path.stem}": pickle.loads(path.read_bytes()) for path in paths}
    del old["old estimate"]
    return new | old
