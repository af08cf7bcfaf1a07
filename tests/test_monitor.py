"""Watching a stream. The long runs are in benches/production.py."""

import copy
import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import twosample as ts
from problems import faults, streams


@pytest.fixture(scope="module")
def orders():
    reference = ts.Reference(faults.orders(np.random.default_rng(1), 3000), rng=0)
    return ts.Monitor(reference, run_length=2000, rng=0)


@pytest.fixture(scope="module")
def normal():
    reference = ts.Reference(streams.normal(np.random.default_rng(1), 5000), rng=0)
    return ts.Monitor(reference, run_length=1000, rng=0)


@pytest.mark.parametrize("draw", [streams.heavy_tails, faults.orders])
def test_false_alarms_come_about_as_asked(draw, rng):
    monitor = ts.Monitor(ts.Reference(draw(rng, 10_000), rng=0), run_length=200, rng=0)
    # 150 alarms are expected, give or take 12, and these bounds are over three times that away.
    assert 200 <= 42_000 / len(monitor.update(draw(rng, 42_000))) <= 400


def test_long_runs_are_not_cut_short_by_rare_values(rng):
    reference = ts.Reference(streams.normal(rng, 5000), rng=0)
    monitor = ts.Monitor(reference, run_length=4000, rng=0)
    # About 40 alarms are expected, give or take 6.
    assert len(monitor.update(streams.normal(rng, 240_000))) <= 60


@pytest.mark.parametrize(
    ("name", "most"), list(zip(streams.CHANGES, [5, 28, 32, 20, 16], strict=True))
)
def test_delays(name, most, normal, rng):
    delays = [streams.delay(normal, streams.CHANGES[name], rng) for _ in range(8)]
    assert np.mean(delays) <= most + 3 * np.std(delays) / 8**0.5


@pytest.mark.parametrize(
    ("column", "value", "kind"),
    [("shop", "test", "category"), ("rating", np.nan, "missing"), ("delay", np.inf, "schema")],
)
def test_an_alarm_says_when_and_what(column, value, kind, orders, rng):
    stream = faults.orders(rng, 80)
    stream.loc[50:, column] = value
    alarm = next(own for own in copy.copy(orders).update(stream) if own.row >= 50)
    assert alarm.since == 50 <= alarm.row < 55
    assert (alarm.findings[0].kind, alarm.findings[0].columns) == (kind, (column,))


def test_alarms_depend_on_no_chunking_and_no_saving(orders, rng, tmp_path):
    stream = faults.orders(rng, 1500)
    stream.loc[300:340, "delay"] += 1.5
    stream.loc[1100:1110, "shop"] = "test"
    whole = copy.copy(orders).update(stream)
    assert len(whole) >= 3

    monitor, alarms, cuts = copy.copy(orders), [], [0, 1, 1, 305, 306, 320, 1101, 1500]
    for start, end in itertools.pairwise(cuts):
        alarms += monitor.update(stream[start:end])
        monitor.save(tmp_path / "watch")
        monitor = (
            ts.Monitor.load(tmp_path / "watch") if end % 2 else pickle.loads(pickle.dumps(monitor))
        )
    assert alarms == whole


@pytest.mark.parametrize("form", [dict, pd.Series, lambda row: list(row.values())])
def test_one_row_at_a_time(form, orders, rng):
    stream = faults.orders(rng, 12).assign(rating=np.nan)
    monitor = copy.copy(orders)
    alarms = [alarm for row in stream.to_dict("records") for alarm in monitor.update(form(row))]
    assert alarms == copy.copy(orders).update(stream) != []


def test_its_state_does_not_grow(normal, rng):
    monitor, sizes = copy.copy(normal), []
    for _ in range(4):
        monitor.update(streams.normal(rng, 5000))
        sizes.append(len(pickle.dumps(monitor)) - len(pickle.dumps(normal)))
    assert max(sizes) <= 256 * 20 * 8 + 16


def test_bad_rows_are_refused_and_change_nothing(orders, rng):
    monitor = copy.copy(orders)
    with pytest.raises(ValueError, match="'rating' is absent"):
        monitor.update(faults.orders(rng, 5).drop(columns="rating"))
    assert pickle.dumps(monitor) == pickle.dumps(orders)
    with pytest.raises(ValueError, match="at least 200"):
        ts.Monitor(ts.Reference(range(100)))
