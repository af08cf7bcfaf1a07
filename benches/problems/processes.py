"""Pairs of point processes on [0, 1]."""

import numpy as np
import twosample as ts


def poisson(rate_a, rate_b, exposures=(1, 1), bound=None, **options):
    def draw(rng):
        a, b = (
            ts.sample_poisson(rate, (0, 1), exposure=exposure, bound=bound, rng=rng)
            for rate, exposure in zip((rate_a, rate_b), exposures, strict=True)
        )
        return a, b, options

    return draw


def bursty_trials(rate_a, rate_b):
    """Twenty trials a side, whose counts have five times the variance of Poisson ones."""

    def side(rng, rate):
        counts = rng.poisson(rng.gamma(rate / 4, 4, 20))
        return ts.PointProcess.from_trials([rng.beta(2, 3, n) for n in counts], window=(0, 1))

    return lambda rng: (side(rng, rate_a), side(rng, rate_b))


def published(width, height, profile):
    """The simulation of Fromont et al. (COLT 2012): a rise on [0, width), then as large a dip."""
    return poisson(
        100,
        lambda t: 100 * (1 + height * np.select([t < width, t < 2 * width], [1, -1])),
        bound=200,
        kernels=[ts.kernels.Convolution(profile, 1 / k) for k in (24, 16, 12, 8, 4, 2)],
    )


def burst(extra, width, rate=1000, dimensions=1, trials=None):
    """b has so many further points, in a box of this width."""

    def draw(rng):
        a, b = (rng.random((rng.poisson(rate), dimensions)) for _ in "ab")
        box = rng.uniform(0, 1 - width, dimensions) + width * rng.random((extra, dimensions))
        sides, window = (a, rng.permutation(np.r_[b, box])), [(0, 1)] * dimensions
        if trials:
            cuts = (np.sort(rng.integers(len(points), size=trials - 1)) for points in sides)
            split = map(np.split, sides, cuts, strict=True)
            return tuple(ts.PointProcess.from_trials(own, window=window) for own in split)
        return tuple(ts.PointProcess(points, window=window) for points in sides)

    return draw


def ramp(t):
    return 60 * t


def spiked(t):
    return 30 + 1000 * (abs(t - 0.4) < 0.005)


NULLS = {
    "exposures 1 : 1": poisson(ramp, ramp, bound=60),
    "exposures 1 : 7": poisson(ramp, ramp, (1, 7), bound=60),
    "about 8 points, exposures 1 : 7": poisson(1, 1, (1, 7)),
    "proportionality, rates 1 : 3": poisson(
        ramp, lambda t: 3 * ramp(t), bound=180, hypothesis="proportionality"
    ),
    "a spike in both, exposures 1 : 3": poisson(spiked, spiked, (1, 3), bound=1030),
    "overdispersed trials": bursty_trials(10, 10),
}
BURSTS = {
    "a burst of 25 among 1,000": burst(25, 1e-4),
    "the same in the plane": burst(25, 3e-3, dimensions=2),
    "the same over 40 trials": burst(25, 1e-4, trials=40),
}
# The powers that the paper's figures show.
PUBLISHED = {
    (1 / 8, 1, "gaussian"): 0.360,
    (1 / 8, 1, "epanechnikov"): 0.397,
    (1 / 4, 0.7, "gaussian"): 0.566,
    (1 / 4, 0.7, "epanechnikov"): 0.569,
    (1 / 4, 0.9, "gaussian"): 0.845,
    (1 / 4, 0.9, "epanechnikov"): 0.851,
}
ALTERNATIVES = {
    "mean counts 100 and 140": poisson(100, 140),
    "rates 50 and 70, exposures 1 : 7": poisson(50, 70, (1, 7)),
    "overdispersed trials, mean counts 10 and 16": bursty_trials(10, 16),
    "a burst of 25 among 1,000": burst(25, 1e-4),
    **{
        f"width {width}, height {height}, {profile} (published: {power})": published(
            width, height, profile
        )
        for (width, height, profile), power in PUBLISHED.items()
    },
}
