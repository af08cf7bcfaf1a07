"""Findings name the fault, in words that their rows bear out. See also benches/findings.py."""

import json
import pickle
import struct

import dask.dataframe as dd
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
import twosample as ts
from problems import distances, faults
from scipy.stats import fisher_exact
from simulation import count

ROWS = 600


def in_one_shop(values):
    def draw(rng, rows=ROWS):
        a, b = (faults.orders(rng, rows) for _ in "ab")
        for side in (a, b):
            side["region"] = rng.choice(["north", "south", "east", "west", "abroad"], rows)
        b.loc[b.region == "east", "weight"] = values(b.weight[b.region == "east"])
        return a, b

    return draw


def correlated(rng, rows=ROWS):
    a, b = faults.orders(rng, rows), faults.orders(rng, rows)
    return a, b.assign(delay=0.6 * b.rating + 0.8 * b.delay)


# Each fault, with the kind and the columns of its first finding.
FAULTS = {
    "gaps": (faults.spoiled("rating", lambda *_: np.nan, 40), "missing", {"rating"}),
    "category": (faults.spoiled("shop", lambda *_: "test", 40), "category", {"shop"}),
    "fill": (faults.spoiled("delay", lambda *_: 0.25, 40), "value", {"delay"}),
    "sentinel": (faults.spoiled("delay", lambda *_: -999, 40), "value", {"delay"}),
    "mean": (faults.spoiled("items", lambda *_: 30.7, 40), "value", {"items"}),
    "units": (faults.spoiled("weight", lambda own, _: 1000 * own, 40), "extremes", {"weight"}),
    "shift": (faults.spoiled("delay", lambda own, _: own + 0.8, ROWS), "shift", {"delay"}),
    "spread": (faults.spoiled("delay", lambda own, _: own * 2, ROWS), "spread", {"delay"}),
    "join": (
        faults.spoiled("weight", lambda own, rng: rng.permutation(own), 150),
        "dependence",
        {"weight", "items"},
    ),
    "correlation": (correlated, "dependence", {"rating", "delay"}),
    "segment": (in_one_shop(lambda own: 1.2 * own), "segment", {"weight", "items", "region"}),
}


def check_rows(result, a, b):
    """The shares are those of the rows, also after pickling."""
    assert result.findings
    for finding in pickle.loads(pickle.dumps(result)).findings:
        assert (finding.rows(a).mean(), finding.rows(b).mean()) == (
            finding.share_a,
            finding.share_b,
        )


@pytest.mark.parametrize("method", ["permutation", "sketch"])
@pytest.mark.parametrize("name", FAULTS)
def test_the_first_finding_is_the_fault_and_hardly_any_other_follows(name, method):
    draw, kind, columns = FAULTS[name]
    results = []

    def is_right(rng):
        a, b = draw(rng)
        results.append(
            result := ts.compare(a, b, rng=rng, method=method, n_resamples=99, workers=1)
        )
        check_rows(result, a, b)
        return (result.findings[0].kind, set(result.findings[0].columns)) == (kind, columns)

    assert count(is_right, 6) >= oracle.fewest_rejections(6, 0.95)
    assert np.median([len(result.findings) for result in results]) <= 2


def test_separate_faults_are_separate_findings_and_shared_gaps_are_one(rng):
    a, b = faults.orders(rng, 1000), faults.orders(rng, 1000)
    b.loc[:299, ["rating", "delay"]] = np.nan
    b.loc[500:549, "shop"] = "test"
    result = ts.compare(a, b, names=("May", "June"), rng=0)
    assert [str(finding) for finding in result.findings] == [
        "'rating' is missing in 30% of rows, up from 0%; so is 'delay'.",
        "'shop' has a new category, 'test', in 5% of rows.",
    ]
    assert result.summary.startswith("June differs from May: p = ")
    assert (
        ts.compare(b, a, rng=0).findings[1].text.startswith("'shop' has lost the category 'test'")
    )


def test_a_pvalue_is_fishers_with_a_price_for_the_search(rng):
    a, b = FAULTS["gaps"][0](rng)
    finding = ts.compare(a, b, rng=0).findings[0]
    exact = fisher_exact([[0, ROWS], [40, ROWS - 40]]).pvalue
    assert exact < finding.pvalue < 1000 * exact


@pytest.mark.parametrize("method", ["permutation", "sketch"])
def test_a_new_cluster_among_vectors(method, rng):
    x, y = rng.normal(size=(2, 500, 100))
    y[:50] += 0.7 * rng.normal(size=100)
    result = ts.compare({"text": x}, {"text": y}, rng=0, method=method)
    finding = result.findings[0]
    assert (finding.kind, finding.columns) == ("cluster", ("text",))
    assert finding.rows({"text": y})[:50].sum() > 0.8 * finding.rows(y).sum() > 30


DESIGNS = {
    "groups": lambda side: {"groups": np.arange(ROWS) // 5 + ROWS * side},
    "uneven groups": lambda side: {"groups": np.arange(ROWS) // (3 + side) + ROWS * side},
    "strata": lambda side: {"strata": np.arange(ROWS) % (2 + 2 * side) == 0},
    "series": lambda _: {"serial": True},
    "pairs": lambda _: {},
}


@pytest.mark.parametrize("fault", ["gaps", "shift"])
@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_has_findings_but_no_bound(design, fault, rng):
    draw, kind, columns = FAULTS[fault]
    tables = draw(rng)
    sides = [ts.Sample(table, **DESIGNS[design](side)) for side, table in enumerate(tables)]
    result = ts.compare(*sides, paired=design == "pairs", rng=0)
    assert (result.findings[0].kind, set(result.findings[0].columns)) == (kind, columns)
    check_rows(result, *sides)
    assert result.moved is None
    with pytest.raises(ValueError, match="tolerance needs two samples of independent rows"):
        ts.compare(*sides, paired=design == "pairs", tolerance=0.1)


def test_within_strata_a_finding_follows_the_strata_and_not_their_mix(rng):
    strata = [rng.random(1000) < share for share in (0.8, 0.2)]
    a, b = (
        ts.Sample(rng.normal(3 * own + up), strata=own)
        for own, up in zip(strata, [0, 0.5], strict=True)
    )
    assert b.data.mean() < a.data.mean()
    text = ts.compare(a, b, rng=0).findings[0].text
    assert text.startswith("Column 0 is higher")
    assert text.endswith("in the same strata.")


def test_times_large_integers_and_text_among_numbers(rng):
    start, days = pd.Timestamp("2024-03-01"), pd.to_timedelta(rng.random(400) * 30, unit="D")
    a = pd.DataFrame(
        {"at": start + days, "took": days[::-1], "key": 2**60 + rng.integers(0, 2**40, 400)}
    )
    a["level"] = rng.permutation(400).astype(object)
    changes = {
        "at": (a["at"] + pd.Timedelta(days=20), "'at' is later (median 2024-04-0"),
        "took": (a.took + pd.Timedelta(days=20), "'took' is longer (median 3"),
        "key": (a.key + 2**39, "'key' is higher (median 1.15292"),
        "level": (a.level.mask(a.index < 60, "n/a"), "'level' has a new category, 'n/a', in 15%"),
    }
    for column, (values, opening) in changes.items():
        b = a.assign(**{column: values})
        result = ts.compare(a, b, rng=0)
        assert result.findings[0].text.startswith(opening)
        check_rows(result, a, b)


def test_rows_takes_any_table_with_the_columns(rng):
    a, b = FAULTS["segment"][0](rng)
    finding = ts.compare(a, b, rng=0).findings[0]
    expected = finding.rows(b)
    for copy in [b[b.columns[::-1]], b.drop(columns="delay"), pl.from_pandas(b), b.to_dict("list")]:
        assert finding.rows(copy).tolist() == expected.tolist()
    assert finding.rows(b[:0]).shape == (0,)
    with pytest.raises(ValueError, match="lack column 'region'"):
        finding.rows(b.drop(columns="region"))
    with pytest.raises(TypeError, match="'weight' of the data holds text"):
        finding.rows(b.assign(weight="heavy"))


def test_dask_has_the_findings_of_the_rows_in_memory(rng, monkeypatch):
    monkeypatch.setattr("twosample._reading.pieces.STEP_CELLS", 1000)
    a, b = FAULTS["segment"][0](rng, 3000)
    result = ts.compare(
        *(dd.from_pandas(side, npartitions=3) for side in (a, b)), method="sketch", rng=0
    )
    assert result == ts.compare(a, b, method="sketch", rng=0)
    check_rows(result, a, b)


def test_a_sketch_names_what_is_too_rare_or_slight_for_its_draw(rng):
    x, y = rng.normal(size=(2, 300_000, 3))
    y[:, 0] += 0.025
    y[::5000, 1] *= 1e4
    result = ts.compare(x, y, rng=0)
    assert {(own.kind, own.columns) for own in result.findings} == {
        ("shift", (0,)),
        ("extremes", (1,)),
    }
    check_rows(result, x, y)


def test_a_result_holds_none_of_the_numbers_that_were_compared(rng):
    x, y = rng.normal(size=(2, 400, 4))
    y[:, 0], y[:, 1], y[:60, 2] = y[:, 0] + 1, y[:, 3] + y[:, 1] / 4, y[:60, 2] * 1000
    result = ts.compare(x, y, rng=0)
    stored, plain = pickle.dumps(result), json.dumps(result.to_dict(), allow_nan=False)
    assert len(result.findings) >= 3
    for value in np.r_[x, y].ravel().tolist():
        assert struct.pack(">d", value) not in stored
        assert f"{value:.10f}"[:-1] not in stored.decode("latin-1") + plain


@pytest.mark.parametrize("scale", [1e-300, 1e-8, 1e12, 1e300])
def test_findings_do_not_depend_on_the_scale(scale, rng):
    x, y = rng.normal(size=(2, 300, 2)) * scale
    y[:, 1] = 0.8 * y[:, 0] + 0.6 * y[:, 1] + scale
    result = ts.compare(x, y, rng=0)
    assert {finding.kind for finding in result.findings} >= {"dependence"}
    check_rows(result, x, y)


def test_alike_samples_have_no_findings_and_nothing_has_moved(rng):
    x = rng.normal(size=(200, 3))
    result = ts.compare(x, x, rng=0)
    assert (result.findings, result.moved) == ((), 0)


@pytest.mark.parametrize("name", ["shift, 1 column", "spread", "contamination", "2 categories"])
def test_tolerance_holds_its_level_at_the_boundary(name):
    draw, truth = distances.KNOWN[name]

    def rejects(rng):
        result = ts.compare(
            *draw(rng, (300, 300)), tolerance=truth, n_resamples=19, rng=rng, workers=1
        )
        assert result.reject == (result.moved > truth) == (result.pvalue <= 0.05)
        assert bool(result.findings) == result.reject
        return result.reject

    assert count(rejects, 150) <= oracle.most_rejections(150)


@pytest.mark.parametrize("options", [{}, {"method": "sketch"}, {"kernels": ts.kernels.Linear()}])
def test_moved_comes_near_the_truth(options, rng):
    draw, truth = distances.KNOWN["shift, 20 correlated"]
    moved = [
        ts.compare(*draw(rng, (2000, 2000)), n_resamples=99, rng=rng, **options).moved
        for _ in range(5)
    ]
    assert 0.30 <= np.median(moved) <= truth


def test_tolerance_ignores_a_small_change_and_not_a_large_one(rng):
    x, y = rng.normal(size=(2, 15_000))
    small, large = (ts.compare(x, y + by, tolerance=0.1, rng=0) for by in (0.15, 0.4))
    assert 0 < small.moved < 0.1 < large.moved
    assert (small.reject, large.reject) == (False, True)
    assert small.summary.startswith("No evidence that more than 10% of the rows have moved")


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"tolerance": 1}, "at least 0 and below 1"),
        ({"tolerance": float("nan")}, "tolerance"),
        ({"names": "ab"}, "names must be a pair"),
        ({"names": ["a", "b", "c"]}, "names must be a pair"),
    ],
)
def test_bad_options(options, error):
    with pytest.raises((ValueError, TypeError), match=error):
        ts.compare([1, 2, 3], [4, 5, 6], **options)


def test_shifts_together_are_no_dependence(rng):
    x, y = rng.normal(size=(2, 1000, 3))
    findings = ts.compare(x, y + np.array([3, -3, 3]), rng=0).findings
    assert {finding.kind for finding in findings} == {"shift"}
    assert {column for finding in findings for column in finding.columns} == {0, 1, 2}


def test_text_among_measurements_is_named_as_text(rng):
    a, b = rng.normal(size=(2, 501)).astype(object)
    a[:5], b[:150] = "n/a", "n/a"
    [finding] = ts.compare({"v": a}, {"v": b}, rng=0).findings
    assert finding.text.startswith(("'v' is 'n/a' in 30%", "'v' is not text in 70%"))


def test_a_few_rows_of_categories_have_a_finding():
    assert ts.compare(list("aaaaabbbbb"), list("cccccddddd"), rng=0).findings[0].kind == "category"
