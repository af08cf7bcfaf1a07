import dataclasses
import json
import pickle

import numpy as np
import pytest
import twosample as ts
from twosample import kernels as k


@pytest.fixture
def samples(rng):
    return rng.normal(size=(40, 2)), rng.normal(0.3, size=(30, 2))


@pytest.mark.parametrize("kernels", [None, [k.Haar(1), k.Gaussian([1, 2]), lambda a, b: a @ b.T]])
def test_results_are_frozen_and_travel(samples, kernels):
    result = ts.compare(*samples, kernels=kernels)
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.pvalue = 0
    with pytest.raises(ValueError, match="read-only"):
        result.null_distribution[0] = 0


@pytest.mark.parametrize("source", [None, 2**64 - 1, 2**70, [1, 2], np.random.default_rng(1)])
def test_the_seed_repeats_the_run(samples, source):
    before = np.random.get_state()[1].copy()
    result = ts.compare(*samples, rng=source)
    assert ts.compare(*samples, rng=result.seed) == result
    assert (np.random.get_state()[1] == before).all()


@pytest.mark.parametrize("kernels", [None, k.Gaussian()])
def test_the_null_distribution_gives_the_drivers_pvalue(samples, kernels):
    result = ts.compare(*samples, kernels=kernels, rng=0)
    reached = np.sum(result.null_distribution >= result.statistic)
    assert len(result.null_distribution) == result.n_resamples == (3999 if kernels else 511)
    assert result.kernels[result.driver].pvalue == (1 + reached) / (1 + result.n_resamples)
    if kernels:
        assert result.kernels[result.driver].pvalue == min(row.pvalue for row in result.kernels)


def test_a_resolved_kernel_can_be_used_again(samples):
    first = ts.compare(*samples, kernels=k.Matern(2.5, "median"), rng=0)
    assert ts.compare(*samples, kernels=first.kernels[0].kernel, rng=0) == first


def test_too_few_resamples_are_pointed_out(samples):
    assert "Too few resamples" in str(ts.compare(*samples, n_resamples=9))
    assert "Too few" not in str(ts.compare(*samples))
