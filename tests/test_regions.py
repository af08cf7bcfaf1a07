"""The findings of regressions and point processes. The long runs are in benches/calibration.py."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
import twosample as ts
from problems import regions
from scipy.stats import binomtest
from simulation import count


def findings(a, b, **options):
    return ts.compare(a, b, rng=0, n_resamples=199, **options).findings


def restored(finding):
    return pickle.loads(pickle.dumps(finding))


def numbers_in(finding):
    return [float(number) for number in re.findall(r"(?<![\w.])\d+(?:\.\d+)?", finding.text)]


def heating(rng, change, rows):
    table = pd.DataFrame(
        {
            "Temp": rng.uniform(0, 10, rows),
            "Fuel": rng.choice(["oil", "coal", "wood", "peat"], rows),
            "Day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, rows), "D"),
            "Rooms": rng.integers(1, 6, rows),
        }
    )
    return table.assign(Gas=9 - 0.5 * table.Temp + change(table) + rng.normal(0, 0.3, rows))


@pytest.mark.parametrize("method", ["wild", "permutation"])
@pytest.mark.parametrize(
    ("column", "is_in", "place"),
    [
        ("Temp", lambda t: t.Temp.between(2, 7), r"'Temp' is between [\d.]+ and [\d.]+"),
        ("Fuel", lambda t: t.Fuel == "coal", "'Fuel' is 'coal'"),
        ("Day", lambda t: t.Day > "2024-03-01", r"'Day' is after 2024-0[23]-\d\d"),
        ("Rooms", lambda t: t.Rooms == 3, "'Rooms' is 3"),
        ("Rooms", lambda t: t.Rooms.between(2, 3), "'Rooms' is between 2 and 3"),
    ],
)
def test_a_segment_is_told_in_the_tables_own_words(rng, method, column, is_in, place):
    a, b = heating(rng, lambda _: 0, 120), heating(rng, lambda t: 2 * is_in(t), 120)
    sides = (ts.Regression(table[sorted({"Temp", column, "Gas"})], "Gas") for table in (a, b))
    (found,) = findings(*sides, names=("before", "after"), method=method)
    claim = r"'Gas' is higher in after than in before, by [\d.]+ on average\."
    assert re.fullmatch(f"Where {place}, {claim}", found.text)
    assert numbers_in(found)[-1] == pytest.approx(2, abs=0.3)
    assert (found.kind, found.columns, found.chart) == ("segment", (column,), None)
    assert found.pvalue <= 0.05
    rows = restored(found).rows
    assert (found.share_a, found.share_b) == (rows(a).mean(), rows(b).mean())
    assert np.mean(rows(b) == is_in(b)) > 0.9


@pytest.mark.parametrize("unit", [1, 1e-80])
def test_an_offset_is_a_shift_whatever_the_inputs_laws(rng, unit):
    x = rng.beta(3, 1, 300), rng.beta(1, 2, 300)
    y = [unit * (20 * x[k] ** 2 - 2 * k + rng.normal(0, 0.3, 300)) for k in (0, 1)]
    (found,) = findings(*map(ts.Regression, x, y, strict=True))
    start = "At the same inputs, y is lower in b than in a, by "
    assert found.text.startswith(start)
    assert float(found.text.removeprefix(start).split()[0]) / unit == pytest.approx(2, abs=0.3)
    assert (found.kind, found.columns, found.share_a, found.share_b) == ("shift", (), 1, 1)
    assert restored(found).rows(x[0][:5]).tolist() == [True] * 5


@pytest.mark.parametrize("design", ["paired", "strata", "groups"])
def test_curves_that_cross_have_a_finding_each_way(rng, design):
    x, labels = rng.uniform(size=240), np.arange(240) // 4
    a, b = rng.normal(0, 0.3, (2, 240))
    b += 1.0 * (x < 0.3) - (x > 0.7)
    first = {"strata": {"strata": labels % 3}, "groups": {"groups": labels}}.get(design, {})
    second = {"groups": labels + 60} if design == "groups" else first
    sides = ts.Regression(x, a, **first), ts.Regression(x, b, **second)
    found = findings(*sides, paired=design == "paired")
    rows = {regions.direction(own): own.rows(np.array([0.1, 0.5, 0.9])).tolist() for own in found}
    assert len(found) == 2
    assert rows == {1: [True, False, False], -1: [False, False, True]}


def test_copies_of_a_row_are_no_more_evidence_than_the_row(rng):
    x, y = rng.uniform(size=(2, 30)), rng.normal(size=(2, 30)) + np.array([[0], [1.5]])
    labels = np.arange(60).reshape(2, 30).repeat(10, axis=1)
    copies = x.repeat(10, axis=1), y.repeat(10, axis=1)
    grouped = (ts.Regression(x, y, groups=own) for x, y, own in zip(*copies, labels, strict=True))
    pvalue = findings(*grouped)[0].pvalue
    assert (
        0.1
        < np.log(pvalue) / np.log(findings(*map(ts.Regression, x, y, strict=True))[0].pvalue)
        < 2
    )


def test_nothing_is_found_without_a_rejection_or_with_own_kernels(rng):
    x, own = rng.uniform(size=60), {"kernels": ts.kernels.Gaussian(0.3)}
    curves = [ts.Regression(x, x + gap + np.sin(1e3 * x)) for gap in (0, 3)]
    events = [ts.PointProcess(x, window=(0, 1), exposure=exposure) for exposure in (1, 5)]
    for a, b in (curves, events):
        assert findings(a, a) == ()
        result = ts.compare(a, b, rng=0, **own)
        assert (result.reject, result.findings) == (True, ())


def test_an_overall_rate_has_the_binomial_pvalue_over_its_weight():
    a = ts.PointProcess(np.linspace(0, 1, 60), window=(0, 1), exposure=20)
    b = ts.PointProcess(np.linspace(0, 1, 45), window=(0, 1), exposure=50)
    (found,) = findings(a, b)
    assert found.text == "Overall, b has 0.9 events per unit of exposure, down from 3."
    assert (found.kind, found.columns, found.share_a, found.share_b) == ("shift", (), 1, 1)
    tail = binomtest(60, 105, 2 / 7, alternative="greater").pvalue
    assert found.pvalue == pytest.approx(3 * 2 * tail)


def test_an_empty_process_is_lower_everywhere():
    a, b = (ts.PointProcess(points, window=(0, 9)) for points in (np.arange(9), []))
    (found,) = findings(a, b)
    assert (found.text, found.share_b) == ("Overall, b has 0 events, down from 9.", 0)
    assert found.rows([]).tolist() == []


def test_a_burst_is_dated(rng):
    def times(start, seconds, size):
        return np.datetime64(start, "ms") + rng.integers(0, 1000 * seconds, size).astype("m8[ms]")

    usual, others = times("2024-03-01", 31 * 86400, (2, 300))
    burst = times("2024-03-09T14:00", 600, 40)
    window = ("2024-03-01", "2024-04-01")
    sides = (ts.PointProcess(own, window=window) for own in (usual, np.r_[others, burst]))
    (found,) = findings(*sides, names=("east", "west"))
    assert re.fullmatch(
        r"Between 2024-03-\d\d[ \d:]* and 2024-03-\d\d[ \d:]*, west has a burst of \d\d events, "
        r"where east would suggest \d\.",
        found.text,
    )
    assert found.kind == "cluster"
    rows = restored(found).rows
    assert rows(burst).mean() > 0.9
    assert rows(np.r_[others, burst]).mean() == found.share_b
    assert not rows(np.array(["2020-01-01"], "M8[D]")).any()


def test_a_box_names_its_axes_in_any_order_of_columns(rng):
    a, b = rng.uniform(0, 10, (400, 2)), rng.uniform(0, 10, (400, 2))
    b = np.r_[b, rng.uniform((1, 6), (4, 9), (150, 2))]
    a, b = (pd.DataFrame(own, columns=["east", "north"]) for own in (a, b))
    sides = (ts.PointProcess(own, window=[(0, 10)] * 2) for own in (a, b[["north", "east"]]))
    (found,) = findings(*sides)
    assert re.match(r"Where 'east' is .* and 'north' is .*, b has \d+ events, up from", found.text)
    assert (found.kind, found.columns) == ("segment", ("east", "north"))
    probes = pd.DataFrame({"north": [7.5, 2.5, 7.5], "east": [2.5, 2.5, 7.5]})
    assert restored(found).rows(probes).tolist() == [True, False, False]


def test_shapes_are_told_in_shares_and_never_overall(rng):
    a, b = rng.uniform(size=200), np.r_[rng.uniform(size=600), rng.uniform(0.4, 0.6, 400)]
    sides = (ts.PointProcess(own, window=(0, 1)) for own in (a, b))
    (found,) = findings(*sides, hypothesis="proportionality")
    assert re.fullmatch(r"Between .*, b has \d+% of its events, up from \d+%\.", found.text)


def test_one_wild_trial_is_no_finding(rng):
    a, b = ([rng.uniform(size=rng.poisson(mean)) for _ in range(20)] for mean in (10, 25))
    a[0] = rng.uniform(0.5, 0.501, 60)
    (found,) = findings(*(ts.PointProcess.from_trials(own, window=(0, 1)) for own in (a, b)))
    assert "events per trial, up from" in found.text


@pytest.mark.parametrize(
    "problem",
    [
        regions.CURVES["the same, other inputs on each side"],
        regions.EVENTS["the same, a tenth of the exposure"],
        regions.EVENTS["a cluster of 40 in the plane"],
    ],
)
def test_the_first_finding_is_in_the_right_place(problem):
    rejected, overlaps, inside, _, strays = count(regions.judged(problem, n_resamples=199), 30)
    assert rejected >= 20
    assert overlaps >= rejected - 2
    assert inside >= 0.7 * rejected
    assert strays <= 4
