"""Results that an earlier release pickled still load, and show what they showed then."""

import dataclasses
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import twosample as ts
from matplotlib.figure import Figure
from reported import Page

FOLDER = Path(__file__).parent / "pickles"
TESTS = [
    "credal_parts",
    "credal_sample",
    "gram",
    "processes",
    "processes_in_the_plane",
    "regression",
    "regression_on_dates",
    "samples",
    "samples_own_kernels",
    "sketch",
    "table",
]
ALL = [*TESTS, "estimate"]
NUMBER = r"\d+(?:\.\d+)?"
# The fields that results have gained since, with the values that an old one gets.
ADDED_FIELDS = {"not_compared": {"tuple": []}}
ADDED_KEYS = {"not_compared": []}
ADDED_TEST_FIELDS = ADDED_FIELDS | {
    "findings": {"tuple": []},
    "moved": "None",
    "score": "None",
    "tolerance": "0.0",
    "names": {"tuple": ["'a'", "'b'"]},
}
ADDED_TEST_KEYS = ADDED_KEYS | {
    "findings": [],
    "moved": None,
    "score": None,
    "tolerance": 0.0,
    "names": ["a", "b"],
}


def load(name):
    result = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    return result, json.loads((FOLDER / f"{name}.json").read_text("utf-8"))


def as_first_printed(text):
    """A repr without what has been added since: a kernel's scaling, and `not_compared`."""
    in_a_kernel = r"(\(bandwidth=[\d.e-]+), scaling='\w+'"
    return re.sub(in_a_kernel, r"\1", text).replace(", not_compared=()", "")


def described(value):
    """The value with all its types, as JSON holds it."""
    name = type(value).__name__
    if dataclasses.is_dataclass(value):
        fields = {f.name: described(getattr(value, f.name)) for f in dataclasses.fields(value)}
        if isinstance(value, ts.kernels.Kernel):
            del fields["scaling"]
        return {name: fields, "repr": as_first_printed(repr(value))}
    if isinstance(value, dict):
        return {name: [[described(key), described(item)] for key, item in value.items()]}
    if isinstance(value, (tuple, list)):
        return {name: [described(item) for item in value]}
    if isinstance(value, np.ndarray):
        return {f"{name} of {value.dtype}": value.tolist()}
    return repr(value)


def drawn(result, kind):
    """The words of a plot, and the coordinates of its marks."""
    ax = result.plot(Figure().subplots(), kind=kind)
    ax.figure.draw_without_rendering()
    legend = ax.get_legend().get_texts() if ax.get_legend() else []
    words = [ax.get_title("left"), ax.get_xlabel(), ax.get_ylabel()]
    words += [text.get_text() for text in [*ax.texts, *legend]]
    if kind in ("columns", "weights"):
        words += [label.get_text() for label in ax.get_yticklabels()]
    if kind == "kernels":
        words += [label.get_text() for label in ax.get_xticklabels()]
    marks = [line.get_xydata() for line in ax.lines]
    marks += [p.get_path().get_extents(p.get_patch_transform()).extents for p in ax.patches]
    marks += [c.get_offsets() if c.get_array() is None else c.get_array() for c in ax.collections]
    numbers = [x for mark in marks for x in np.ma.masked_invalid(mark).compressed().tolist()]
    return {"words": words, "numbers": numbers}


def with_added_fields(description):
    if "Estimate" in description:
        return description | {"Estimate": description["Estimate"] | ADDED_FIELDS}
    fields = description["TestResult"] | ADDED_TEST_FIELDS
    if fields["parts"] != "None":
        fields["parts"] = {"tuple": [with_added_fields(part) for part in fields["parts"]["tuple"]]}
    return description | {"TestResult": fields}


def with_added_keys(plain):
    parts = plain["parts"] and [with_added_keys(part) for part in plain["parts"]]
    return plain | ADDED_TEST_KEYS | {"parts": parts}


def test_every_file_is_checked():
    assert sorted(path.stem for path in FOLDER.glob("*.pickle")) == sorted(ALL)


@pytest.mark.parametrize("name", ALL)
def test_fields(name):
    result, then = load(name)
    assert type(result) is (ts.TestResult if name in TESTS else ts.Estimate)
    assert described(result) == with_added_fields(then["fields"])


@pytest.mark.parametrize("name", ALL)
def test_text(name):
    result, then = load(name)
    assert as_first_printed(repr(result)) == then["repr"]
    assert as_first_printed(str(result)) == then["str"]


@pytest.mark.parametrize("name", TESTS)
def test_html_still_says_what_it_said(name):
    result, then = load(name)
    said, says = (" ".join(Page(html).texts) for html in (then["html"], result._repr_html_()))
    claim, _, rest = said.partition(":")
    assert claim in says
    # The words around them have changed, and a weight of 1.00 now reads 100%.
    rest = re.sub(r"mixture .*|\d+ of \d+ columns", "", rest)
    assert set(re.findall(NUMBER, rest)) <= set(re.findall(NUMBER, says))
    for fact in re.findall(r"(?:outside|kernel|statistic|data|method)  +(.*)", result.summary):
        assert fact in says
    for key in [*(result.columns or {}), *(result.mixture_b or {})]:
        assert str(key) in Page(result._repr_html_()).texts


@pytest.mark.parametrize("name", ALL)
def test_to_dict(name):
    result, then = load(name)
    expected = with_added_keys(then["to_dict"]) if name in TESTS else then["to_dict"] | ADDED_KEYS
    assert result.to_dict() == expected
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == expected


@pytest.mark.parametrize("name", TESTS)
def test_plots(name):
    result, then = load(name)
    for kind, expected in then["plots"].items():
        now = drawn(result, None if kind == "default" else kind)
        assert now["words"] == expected["words"], kind
        assert now["numbers"] == pytest.approx(expected["numbers"]), kind


@pytest.mark.parametrize("name", ALL)
def test_an_old_result_pickles_again(name):
    result, _ = load(name)
    again = pickle.loads(pickle.dumps(result))
    assert again == result
    assert hash(again) == hash(result)
    assert described(again) == described(result)


def test_old_kernels_can_be_used_again(rng):
    kernels = [row.kernel for row in load("samples_own_kernels")[0].kernels]
    kernels = [kernel for kernel in kernels if not isinstance(kernel, ts.kernels.Opaque)]
    result = ts.compare(*rng.normal(size=(2, 20, 2)), kernels=kernels, rng=0)
    assert [row.kernel for row in result.kernels] == kernels


@pytest.mark.parametrize("name", ALL)
def test_old_kernels_gain_the_scaling_that_they_saw(name):
    result, _ = load(name)
    for row in result.kernels if name in TESTS else [result]:
        assert isinstance(row.kernel, ts.kernels.Opaque) or row.kernel.scaling == row.scaling
