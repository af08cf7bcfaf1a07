import matplotlib
import numpy as np
import pandas as pd
import pytest
import twosample as ts
from matplotlib.figure import Figure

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
    assert result.plot().get_yticklabels()[0].get_text() == AWKWARD
    assert "<b>" not in result._repr_html_()
    assert "&lt;b&gt;" in result._repr_html_()


def test_a_kind_that_does_not_apply_lists_those_that_do():
    with pytest.raises(ValueError, match=r"one of .*columns.*null"):
        ts.compare(A, B).plot(kind="curves")
