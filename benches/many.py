"""Many samples at once: the level, the error rates, the power beside peers, and the speed."""

import warnings

import numpy as np
import twosample as ts
from harness import duration, main, ratio, row, seconds, table
from problems import several
from scipy.spatial.distance import pdist, squareform
from simulation import count

QUIETLY = {"workers": 1, "progress": False}


def levels(runs=2000):
    """false alarms of the joint test, on skewed samples of 2 to 300 rows"""
    table("samples", "default", "Energy")
    for samples in (3, 10, 50):

        def rejects(rng, kernels, samples=samples):
            # Under a kernel of one's own, the time grows with samples × rows².
            sizes = several.unequal_sizes(rng, samples) // (5 if kernels and samples > 10 else 1)
            drawn = [rng.exponential(size=(max(size, 2), 2)) for size in sizes]
            few = {"kernels": kernels, "n_resamples": 199} if kernels else {}
            return ts.compare_many(drawn, control=0, rng=rng, **few, **QUIETLY).reject

        each = (None, ts.kernels.Energy())
        row(samples, *(f"{count(lambda rng, k=k: rejects(rng, k), runs) / runs:.3f}" for k in each))


def error_rates(runs=1000):
    """against a control of 30 rows, when a fifth of the samples are shifted by 1.2 deviations"""
    table("samples", "family-wise error", "false discovery rate", "found by each")
    for samples in (5, 25):
        found = {"familywise": [], "fdr": []}
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            drawn = several.normal(rng, [30, *rng.integers(5, 40, samples)], 2)
            shifted = set(range(1, 1 + samples // 5))
            drawn = [own + 1.2 * (label in shifted) for label, own in enumerate(drawn)]
            for rate, outcomes in found.items():
                named = set(ts.compare_many(drawn, control=0, error_rate=rate, rng=seed).differing)
                wrong = len(named - shifted)
                error = wrong / max(len(named), 1) if rate == "fdr" else wrong > 0
                outcomes.append((error, len(named & shifted) / len(shifted)))
        errors, power = np.array([np.mean(own, axis=0) for own in found.values()]).T
        row(samples, *(f"{own:.3f}" for own in errors), " and ".join(f"{p:.2f}" for p in power))


def one_among_many(runs=100):
    """one shifted sample among 200, against a control of 500 rows, at a false discovery rate"""
    table("rows", "columns", "shift in each", "found")
    for rows, columns, shift in [(30, 1, 1.2), (30, 5, 0.6)]:

        def is_found(rng, shape=(rows, columns), shift=shift):
            drawn = dict(enumerate(several.one_odd(200, *shape, shift=shift)(rng)))
            drawn |= {"none": rng.normal(size=(500, shape[1]))}
            options = {"control": "none", "error_rate": "fdr", **QUIETLY}
            return 199 in ts.compare_many(drawn, rng=rng, **options).differing

        row(rows, columns, shift, f"{count(is_found, runs) / runs:.2f}")


def _labels(samples):
    return np.repeat(np.arange(len(samples)), list(map(len, samples)))


def _distances(samples):
    from skbio import DistanceMatrix

    return DistanceMatrix(squareform(pdist(np.vstack(samples))))


def _permanova(samples, rng):
    from skbio.stats.distance import permanova

    return permanova(_distances(samples), _labels(samples), permutations=199, seed=rng)["p-value"]


def _hyppo(samples, rng):
    from hyppo.ksample import KSample

    with warnings.catch_warnings(action="ignore"):
        return KSample("Dcorr").test(*samples).pvalue


def _dcor(samples, rng):
    from dcor.homogeneity import energy_test

    return energy_test(*samples, num_resamples=199, random_state=rng).pvalue


def _ours(samples, rng):
    return ts.compare_many(samples, rng=rng, **QUIETLY).pvalue


def power(runs=100):
    """the share of runs that reject"""
    tests = {"twosample": _ours, "PERMANOVA": _permanova, "hyppo": _hyppo, "dcor": _dcor}
    table("problem", *tests)
    found = []
    for name, draw in several.POWER.items():
        rngs = map(np.random.default_rng, range(runs))
        drawn = [(draw(rng), rng) for rng in rngs]
        found.append([np.mean([test(*own) <= 0.05 for own in drawn]) for test in tests.values()])
        row(name, *(f"{own:.2f}" for own in found[-1]))
    row("mean", *(f"{own:.2f}" for own in np.mean(found, axis=0)))


def speed():
    """beside PERMANOVA from a ready distance matrix, and beside a loop over compare"""
    from skbio.stats.distance import permanova

    rng = np.random.default_rng(0)
    table("5 × 100 rows, 999 resamples", "Energy", "PERMANOVA, its faster engine", "ratio")
    for name, shift in [("alike", 0.0), ("different", 1.0)]:
        drawn = several.graded(5, 100, 10, shift=shift)(rng)
        given = _distances(drawn), _labels(drawn)
        ours, *theirs = seconds(
            lambda own=drawn: ts.compare_many(own, kernels=ts.kernels.Energy(), n_resamples=999),
            lambda given=given: permanova(*given, permutations=999, engine="cython"),
            lambda given=given: permanova(*given, permutations=999, engine="numba"),
        )
        row(name, duration(ours), duration(min(theirs)), ratio(min(theirs), ours))

    table("200 × 100 rows against 2,000, 50 columns", "compare_many", "loop", "ratio")
    for differing in (0, 10):
        control, *drawn = several.normal(rng, [2000] + [100] * 200, 50)
        drawn = [own + 0.3 * (label < differing) for label, own in enumerate(drawn)]
        ours, loop = seconds(
            lambda all=(control, *drawn): ts.compare_many(all, control=0, progress=False),
            lambda a=control, all=drawn: [ts.compare(a, own) for own in all],
            rounds=1,
        )
        row(f"{differing} differ", duration(ours), duration(loop), ratio(loop, ours))


if __name__ == "__main__":
    main(levels, error_rates, one_among_many, power, speed)
