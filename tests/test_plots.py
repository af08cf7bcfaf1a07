import dataclasses

import matplotlib
import numpy as np
import pandas as pd
import pytest
import twosample as ts
from matplotlib import pyplot
from matplotlib.figure import Figure
from reported import MATHEMATICS, results

matplotlib.use("agg")
AWKWARD = r"<b>$\oops{$"
X, Y = np.random.default_rng(0).random((2, 60, 2))
A, B = (pd.DataFrame(z, columns=[AWKWARD, "plain"]) for z in (X, Y + np.array([0.5, 0])))
SIDES = {
    "columns": (A, B),
    "null": ([3] * 4, [3] * 4),
    "curves": (ts.Regression(A, "plain"), ts.Regression(B, "plain")),
    "weights": (A, ts.CredalSet({AWKWARD: A, "other": B})),
    "intensities": (
        ts.PointProcess(X[:5, 0], window=(0, 1), exposure=3),
        ts.PointProcess([], window=(0, 1)),
    ),
    "intensities in the plane": [ts.PointProcess(z, window=[(0, 2)] * 2) for z in (A, B)],
}


@pytest.mark.parametrize("name", SIDES)
def test_every_model_draws_on_the_given_axes(name):
    result = ts.compare(*SIDES[name], rng=0)
    for kind in (None, name.split()[0], "null", "kernels"):
        ax = Figure().subplots()
        assert result.plot(ax, kind=kind) is ax
        assert ax.has_data()
        ax.figure.draw_without_rendering()


def test_names_stay_text():
    result = ts.compare(A, B, rng=0)
    assert result.plot(kind="columns").get_yticklabels()[0].get_text() == AWKWARD
    assert AWKWARD not in result._repr_html_()
    assert "&lt;b&gt;" in result._repr_html_()


def title(ax):
    return ax.get_title("left").replace("\n", " ")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_first_three_findings_are_the_default():
    result = results()["findings"]
    ax = result.plot()
    assert ax is ax.figure.axes[0]
    assert list(map(title, ax.figure.axes)) == [finding.text for finding in result.findings[:3]]
    assert any({"January: 0%", "today: 15%"} <= set(legend(own)) for own in ax.figure.axes)
    pyplot.close(ax.figure)


@pytest.mark.parametrize("name", ["mathematics", "long names"])
def test_given_axes_get_the_first_finding_as_plain_text(name):
    result = results()[name]
    figure = Figure()
    for first, ax in enumerate(figure.subplots(3)):
        assert dataclasses.replace(result, findings=result.findings[first:]).plot(ax) is ax
        assert ax.has_data()
    figure.draw_without_rendering()
    assert len(figure.axes) == 3


def test_an_uncertain_finding_says_so():
    result = dataclasses.replace(results()["findings"], alpha=1e-300)
    assert title(result.plot(Figure().subplots())).endswith("not certain by itself.")


@pytest.mark.parametrize("name", ["curves", "events", "events in the plane", "sources"])
def test_the_sides_go_by_their_names(name):
    ax = results()[name].plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert MATHEMATICS in title(ax)
    if name == "events in the plane":
        assert MATHEMATICS in ax.figure.axes[1].get_ylabel()
    else:
        assert legend(ax) == (["sources of _b"] if name == "sources" else [MATHEMATICS, "_b"])


def test_a_kind_that_does_not_apply_lists_those_that_do():
    with pytest.raises(ValueError, match=r"one of .*columns.*null"):
        ts.compare(A, B).plot(kind="curves")


DAYS = np.arange(60)
DATES = np.datetime64("2024-03-01") + DAYS.astype("m8[D]")


def curves_along(x, **options):
    sides = (ts.Regression({"when": x}, y) for y in (X[:, 0], Y[:, 0] + DAYS / 30))
    return ts.compare(*sides, rng=0, **options)


@pytest.mark.parametrize("kernels", [None, ts.kernels.Gaussian("median")])
@pytest.mark.parametrize("dates", [DATES, DATES.astype("M8[ns]"), DATES.astype(str)])
def test_curves_along_dates_are_drawn_on_a_calendar(dates, kernels):
    days_from_1970 = curves_along(DATES.astype(float)).outline["sides"][0]["x"]
    result = curves_along(dates, kernels=kernels)
    assert result.outline["unit"] == "dates"
    microseconds = np.multiply(days_from_1970, 86_400e6)
    assert result.outline["sides"][0]["x"] == pytest.approx(microseconds, rel=1e-12)

    ax = result.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert ax.lines[0].get_xdata() == pytest.approx(days_from_1970, rel=1e-12)
    assert ax.get_xlabel() == "when"
    assert "Apr" in [label.get_text() for label in ax.get_xticklabels()]


def test_curves_along_durations_are_drawn_in_hours():
    ax = curves_along(DAYS.astype("m8[D]")).plot(Figure().subplots())
    assert ax.get_xlabel() == "when, in hours"
    assert ax.lines[0].get_xdata() == pytest.approx(
        curves_along(24 * DAYS).outline["sides"][0]["x"]
    )


@pytest.mark.parametrize("step", [1001, 10**16 + 1])
def test_curves_along_huge_integers_keep_their_values(step):
    x = 2**60 + step * DAYS
    exact, rounded = (curves_along(values).outline for values in (x, x.astype(float)))
    assert "unit" not in exact
    assert exact["sides"][0]["x"] == pytest.approx(rounded["sides"][0]["x"], rel=1e-14)
