"""Many samples at once. The long runs are in benches/many.py."""

import json
import pickle
from datetime import date, datetime
from itertools import combinations, permutations, product

import dask.dataframe as dd
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
import twosample as ts
from matplotlib.figure import Figure
from problems import several
from scipy import stats
from simulation import count, outcomes

K = ts.kernels
RATES = ("familywise", "fdr")
QUIETLY = {"workers": 1, "progress": False}


def statistic(matrix, labels):
    """From the pairs within each sample, and those between each two."""
    members = [np.flatnonzero(np.equal(labels, label)) for label in sorted(set(labels))]
    within = [np.mean([matrix[i, j] for i, j in combinations(own, 2)]) for own in members]
    weights, squares = [], []
    for (a, first), (b, second) in combinations(enumerate(members), 2):
        weights.append(len(first) * len(second))
        squares.append(within[a] + within[b] - 2 * matrix[np.ix_(first, second)].mean())
    return np.average(squares, weights=weights)


def enumerated_pvalue(matrix, labellings):
    """The first labelling is the observed one."""
    values = np.array([statistic(matrix, labels) for labels in labellings])
    return np.mean(values >= values[0] - 1e-10)


def distinct(labels):
    return list(dict.fromkeys(permutations(labels)))


@pytest.mark.parametrize("kernel", [K.Gaussian(1.5), K.Energy(), K.Linear()], ids=repr)
@pytest.mark.parametrize("sizes", [(3, 2, 4), (2, 40, 7, 65), (150, 3, 170)])
def test_the_statistic_is_the_weighted_mean_of_each_two_samples_mmd(kernel, sizes, rng, simd):
    samples = [own + place / 3 for place, own in enumerate(several.normal(rng, sizes, 3))]
    labels = np.repeat(range(len(sizes)), sizes)
    expected = statistic(oracle.gram(kernel, np.vstack(samples)), labels)
    result = ts.compare_many(samples, kernels=kernel, n_resamples=49)
    assert result.statistic == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("sizes", [(2, 2, 2), (3, 2, 3), (2, 2, 2, 2)])
@pytest.mark.parametrize("tied", [False, True])
def test_enumerated_pvalues_match_brute_force(sizes, tied, rng):
    rows = rng.normal(size=(sum(sizes), 2)).round(0 if tied else 9)
    labels = np.repeat(range(len(sizes)), sizes)
    expected = enumerated_pvalue(oracle.gram(K.Energy(), rows), distinct(labels))
    assert ts.compare_many(rows, by=labels, kernels=K.Energy()).pvalue == pytest.approx(expected)


def test_whole_groups_are_permuted_within_strata(rng):
    rows, labels = rng.normal(size=(18, 2)), [0, 1, 2] * 3
    of_groups = oracle.gram(K.Gaussian(1), rows).reshape(9, 2, 9, 2).mean(axis=(1, 3))
    labellings = [sum(own, ()) for own in product(distinct([0, 1, 2]), repeat=3)]
    sample = ts.Sample(rows, groups=np.arange(18) // 2, strata=np.arange(18) // 6)
    result = ts.compare_many(sample, by=np.repeat(labels, 2), kernels=K.Gaussian(1))
    assert result.statistic == pytest.approx(statistic(of_groups, labels))
    assert result.pvalue == pytest.approx(enumerated_pvalue(of_groups, labellings))


@pytest.mark.parametrize("options", [{}, {"kernels": K.Energy()}, {"paired": True}], ids=str)
@pytest.mark.parametrize("control", [None, "x"])
def test_two_samples_are_compare(options, control, rng):
    x, y = rng.normal(size=(30, 2)), rng.normal(0.5, size=(30, 2))
    result = ts.compare_many({"x": x, "y": y}, control=control, rng=1, **options)
    expected = ts.compare(x, y, names=("x", "y"), rng=1, **options)
    assert result.parts["y"] == expected
    assert result.pvalue == result.adjusted["y"] == expected.pvalue
    assert result.statistic == expected.statistic


def test_the_linear_kernel_orders_deals_as_an_analysis_of_variance_does(rng):
    values, labellings = rng.normal(size=6), np.array(distinct([0, 0, 1, 1, 2, 2]))
    for options, textbook in [({}, stats.f_oneway), ({"scaling": "ranks"}, stats.kruskal)]:
        each = [textbook(*(values[own == k] for k in range(3))).statistic for own in labellings]
        result = ts.compare_many(values, by=labellings[0], kernels=K.Linear(), **options)
        assert result.pvalue == pytest.approx(np.mean(each >= each[0] - 1e-9))


def test_the_adjustments_are_holms_and_benjamini_and_hochbergs(rng):
    samples = several.graded(7, 20, 1, shift=1.5)(rng)
    holm, fdr = (ts.compare_many(samples, control=0, error_rate=own, rng=0) for own in RATES)
    pvalues = np.array([part.pvalue for part in holm.parts.values()])
    assert list(fdr.adjusted.values()) == pytest.approx(stats.false_discovery_control(pvalues))
    stepped = [max(q * sum(pvalues >= q) for q in pvalues if q <= p) for p in pvalues]
    assert list(holm.adjusted.values()) == pytest.approx(np.minimum(stepped, 1))
    assert holm.differing == tuple(own for own, p in holm.adjusted.items() if p <= 0.05) != ()


def unequal(rng):
    return [rng.exponential(size=(size, 2)) for size in (2, 5, 40)]


def in_groups_of_telling_sizes(rng, shift=0):
    def sample(place, size):
        values = np.repeat(rng.normal(place * shift, 0.5, 6), size) + rng.normal(size=6 * size)
        return ts.Sample(values, groups=np.repeat(np.arange(6) + 6 * place, size))

    return [sample(place, size) for place, size in enumerate([2, 4, 8])]


def in_confounded_strata(rng, shift=0):
    strata = [rng.random(20) < share for share in (0.8, 0.5, 0.2)]
    return [
        ts.Sample(5 * own + rng.normal(place * shift, size=20), strata=own)
        for place, own in enumerate(strata)
    ]


@pytest.mark.parametrize("kernels", [None, K.Energy()], ids=["default", "own"])
@pytest.mark.parametrize("null", [unequal, in_groups_of_telling_sizes, in_confounded_strata])
def test_level(null, kernels):
    def rejects(rng):
        options = {"kernels": kernels, "n_resamples": 199, **QUIETLY}
        return ts.compare_many(null(rng), rng=rng, **options).reject

    oracle.assert_level(outcomes(rejects))


@pytest.mark.parametrize("kernels", [None, K.Energy()], ids=["default", "own"])
@pytest.mark.parametrize("problem", [in_groups_of_telling_sizes, in_confounded_strata])
def test_power_in_designs(problem, kernels):
    def rejects(rng):
        return ts.compare_many(problem(rng, 1.2), kernels=kernels, rng=rng, **QUIETLY).reject

    assert count(rejects, 40) >= oracle.fewest_rejections(40, 0.9)


@pytest.mark.parametrize("control", [None, 0])
def test_pairs_take_the_subjects_own_levels_out(control, rng):
    subjects = 10 * rng.normal(size=20)
    visits = [subjects + rng.normal(shift, size=20) for shift in (0, 0, 2)]
    result = ts.compare_many(visits, paired=True, control=control, rng=0)
    assert result.reject
    assert 2 in result.differing
    assert not ts.compare_many(visits, control=control, rng=0).reject


def test_screened_parts_keep_their_level_beside_samples_that_differ():
    def rejections(rng):
        samples = several.normal(rng, [40] + [10] * 24, 2)
        samples[1:3] = [own * 3 + 20 for own in samples[1:3]]
        parts = ts.compare_many(samples, control=0, rng=rng, **QUIETLY).parts
        # The parts share their control, so each run counts once.
        return parts[3].pvalue

    pvalues = np.array([rejections(np.random.default_rng(seed)) for seed in range(60)])
    for level in (0.05, 0.2, 0.5):
        assert sum(pvalues <= level) <= oracle.most_rejections(60, level)


SPOILS = {
    "shift": lambda own: own.assign(x=own.x + 1),
    "value": lambda own: own.assign(x=own.x.mask(own.index < 8, 0.25)),
    "missing": lambda own: own.assign(x=own.x.mask(own.index < 8)),
    "category": lambda own: own.assign(city=own.city.mask(own.index < 8, "Nuuk")),
    "extremes": lambda own: own.assign(x=own.x.mask(own.index < 8, 1000 + own.x)),
    "dependence": lambda own: own.assign(y=(own.x + own.y / 2) / 1.118),
}


@pytest.mark.parametrize("control", [None, 0])
def test_the_screen_lets_every_kind_of_fault_through(control, rng):
    def table(rows):
        x, y = rng.normal(size=(2, rows))
        return pd.DataFrame({"x": x, "y": y, "city": rng.choice(["Oslo", "Lima"], rows)})

    samples = {place: table(60 if place else 600) for place in range(20)}
    samples |= {kind: spoil(table(60)) for kind, spoil in SPOILS.items()}
    result = ts.compare_many(samples, control=control, rng=0)
    assert set(SPOILS) <= set(result.differing)
    assert all(result.parts[kind].findings for kind in SPOILS)
    assert min(part.n_resamples for part in result.parts.values()) == 199


@pytest.mark.parametrize("kernels", [None, K.Energy()], ids=["default", "own"])
def test_one_shifted_sample_among_200_is_not_held_back_by_the_resamples(kernels, rng):
    samples = several.normal(rng, [40] + [10] * 200, 1)
    samples[7] += 3
    result = ts.compare_many(samples, control=0, error_rate="fdr", kernels=kernels, rng=0)
    assert 7 in result.differing


@pytest.mark.parametrize("kernels", [None, K.Energy()], ids=["default", "own"])
def test_three_samples_of_three_rows_reject(kernels):
    result = ts.compare_many([[1, 2, 3], [11, 12, 13], [21, 22, 23]], kernels=kernels)
    assert result.reject
    assert "too small to tell which" in result.summary


def test_constant_samples_are_alike():
    assert ts.compare_many([[1.5] * 9] * 3).pvalue == 1
    assert ts.compare_many([["a"] * 9] * 3).pvalue == 1


def test_large_samples_are_sketched_and_keep_their_power(rng):
    samples = several.normal(rng, [30_000] * 3, 1)
    samples[2][:60] = 0.5
    result = ts.compare_many(samples, control=0, rng=0)
    assert result.reject
    assert result.parts[2].method == "sketch"
    assert result.parts[2].findings[0].kind == "value"


@pytest.fixture
def trial(rng):
    dose = np.repeat(["none", "low", "high"], 30)
    weight = rng.normal(size=90) + 2 * (dose == "high")
    return pd.DataFrame({"dose": dose, "weight": weight, "sex": rng.choice(["f", "m"], 90)})


@pytest.mark.parametrize(
    "held",
    [
        lambda table: (pl.from_pandas(table), "dose"),
        lambda table: (dd.from_pandas(table, npartitions=4), "dose"),
        lambda table: (table.astype({"dose": "category"}), "dose"),
        lambda table: (table.drop(columns="dose"), table.dose),
        lambda table: (ts.Sample(table.assign(id=range(90)), exclude="id"), "dose"),
        lambda t: ({k: own.drop(columns="dose") for k, own in t.groupby("dose", sort=False)}, None),
    ],
)
def test_any_container_gives_the_same_result(held, trial):
    data, by = held(trial)
    expected = ts.compare_many(trial, by="dose", control="none", rng=0)
    assert ts.compare_many(data, by=by, control="none", rng=0) == expected
    assert expected.differing == ("high",)
    assert expected.parts["high"].findings[0].columns == ("weight",)


@pytest.mark.parametrize(
    ("labels", "control", "keys"),
    [
        ([10, 0.5, 0], np.int64(0), [0.5, 10]),
        (
            [date(2024, 1, k) for k in (3, 2, 1)],
            date(2024, 1, 1),
            [datetime(2024, 1, k) for k in (2, 3)],
        ),
        ([2**60 + 2, 2**60 + 1, 2**60], 2**60, [2**60 + 1, 2**60 + 2]),
    ],
)
def test_labels_keep_their_values(labels, control, keys, rng):
    result = ts.compare_many(rng.normal(size=15), by=labels * 5, control=control)
    assert list(result.parts) == keys


def test_several_columns_make_one_label(trial):
    result = ts.compare_many(trial, by=["dose", "sex"], control=("none", "f"), rng=0)
    assert ("high", "m") in result.differing


def test_the_result_does_not_depend_on_the_threads(rng):
    samples = several.graded(25, 20, 3, shift=1)(rng)
    assert ts.compare_many(samples, rng=0, workers=1) == ts.compare_many(samples, rng=0, workers=3)


def curve(rng, slope):
    x = rng.random(80)
    return ts.Regression(x, slope * x + rng.normal(size=80))


def events(rng, slope):
    return ts.PointProcess(rng.random(rng.poisson(50 + 30 * slope)), window=(0, 1))


@pytest.mark.parametrize("model", [curve, events])
def test_other_models_face_their_control(model, rng):
    sides = {"none": model(rng, 0), "low": model(rng, 0), "high": model(rng, 3)}
    result = ts.compare_many(sides, control="none", rng=0)
    assert result.differing == ("high",)
    assert result.pvalue == min(result.adjusted.values())
    assert result.parts["high"].findings
    assert "How high differs from none" in result.to_html()
    with pytest.raises(ValueError, match="name a control"):
        ts.compare_many(sides)


def test_one_of_many_curves_gets_the_resamples_that_it_needs(rng):
    curves = [curve(rng, 6 * (place == 9)) for place in range(15)]
    parts = ts.compare_many(curves, control=0, rng=0).parts
    assert parts[9].pvalue < 1 / 4000
    assert min(part.n_resamples for part in parts.values()) == 3999


def test_a_reference_can_be_the_control(trial):
    usual = ts.Reference(trial[trial.dose == "none"], exclude="dose", rng=0)
    result = ts.compare_many(trial[trial.dose != "none"], by="dose", control=usual, rng=0)
    assert result.differing == ("high",)
    assert result.parts["high"].score > result.parts["low"].score


def test_series_and_a_tolerance_are_decided_by_the_parts(rng):
    samples = [rng.normal(shift, size=600) for shift in (0, 0.3, 3)]
    tolerant = ts.compare_many(samples, control=0, tolerance=0.3, rng=0)
    assert (tolerant.differing, tolerant.statistic) == ((2,), None)
    series = [ts.Sample(own, serial=True) for own in samples]
    assert 2 in ts.compare_many(series, control=0, rng=0).differing


def test_the_result_in_every_form(trial):
    markup = "<script>$x_$</script>"
    result = ts.compare_many(trial.replace("high", markup), by="dose", control="none", rng=0)
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.loads(json.dumps(result.to_dict()))["differing"] == [markup]
    frame = result.to_frame("polars")
    assert frame["sample"].to_list() == ["low", markup]
    assert frame["differs"].to_list() == [False, True]
    assert "<script" not in result.to_html() + result._repr_html_()
    ax = result.plot(Figure().subplots())
    ax.figure.canvas.draw()
    assert [own.get_text() for own in ax.get_yticklabels()] == ["low", markup]
    assert len(result.summary.splitlines()) == 6


def test_progress_rises_to_the_end_and_a_timeout_stops_the_call(rng):
    for sides in (several.normal(rng, [200] * 5, 3), [curve(rng, 0) for _ in range(4)]):
        seen = []
        ts.compare_many(sides, control=0, progress=lambda done, _, to=seen: to.append(done))
        assert seen == sorted(seen)
        assert seen[-1] == 1000
    with pytest.raises(TimeoutError):
        ts.compare_many(several.normal(rng, [3000] * 30, 20), timeout=0.2)


X = [1.0, 2.0, 3.0, 4.0]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"a": X}, {}, "at least two samples, not 1"),
        (np.ones(4), {}, "name its column of labels in by"),
        (X, {"by": [1, 1, 2]}, "4 rows, but by has 3"),
        (X, {"by": ["a", "a", None, "b"]}, "missing label at row 2"),
        (X, {"by": ["a", "a", "a", "b"]}, "sample 'b'"),
        (np.ones(50_001), {"by": range(50_001)}, "limit is 50000"),
        ({"x": X}, {"by": "dose"}, "'dose'"),
        ({"a": X, "b": X}, {"control": "c"}, r"labels are \['a', 'b'\]"),
        ({"a": X, "b": X}, {"control": X}, "a label or a Reference"),
        ([X, X], {"error_rate": "holm"}, "familywise"),
        ({"a": X, "b": X, "c": [1, np.inf]}, {}, "sample 'c'"),
        ({"a": {"x": X}, "b": {"x": X}, "c": {"y": X}}, {}, "sample 'c' is missing"),
        ([X, X, X[:3]], {"paired": True}, "pair"),
        ([ts.Sample(X, groups=own) for own in ([1, 1, 2, 2], X[:2] * 2, X)], {}, "group"),
        ([ts.Sample(X, serial=True)] * 3, {}, "name a control"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ts.compare_many(data, **options)
