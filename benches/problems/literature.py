"""Benchmarks from papers on two-sample tests, at the sizes for which they report a power."""

import numpy as np


def tilted_blobs(rng, rows=150):
    """Nine blobs, of which eight are tilted in y (Liu et al., ICML 2020)."""
    tilts = np.r_[-np.arange(20, 27, 2), 0, np.arange(20, 27, 2)] / 1000
    roots = np.linalg.cholesky(0.03 * np.eye(2) + tilts[:, None, None] * (1 - np.eye(2)))

    def side(roots):
        blob = rng.integers(9, size=rows)
        noise = (rng.normal(size=(rows, 1, 2)) @ roots[blob])[:, 0]
        return np.column_stack(np.divmod(blob, 3)) + noise

    return side(np.tile(0.03**0.5 * np.eye(2), (9, 1, 1))), side(roots)


def opposite_correlations(rng, rows=1000, columns=10):
    """Two overlapping modes, in which two columns of y correlate by ±0.5 (the same paper)."""
    x, y = rng.normal(size=(2, rows, columns))
    second_mode = np.arange(rows) >= rows // 2
    y[:, 1] = np.where(second_mode, -0.5, 0.5) * y[:, 0] + 0.75**0.5 * y[:, 1]
    return tuple(side + second_mode[:, None] / 2 for side in (x, y))


def one_wider_mode(rng, spread=1.3, rows=1000):
    """Four distant modes (Biggs, Schrab and Gretton, NeurIPS 2023)."""
    corners = np.array([[-20, -20], [-20, 20], [20, -20], [20, 20]])

    def side(spreads):
        mode = rng.integers(4, size=rows)
        return corners[mode] + np.take(spreads, mode)[:, None] * rng.normal(size=(rows, 2))

    return side([1, 1, 1, 1]), side([spread, 1, 1, 1])


def ripples(columns, height, rows=1000):
    """A uniform density with two waves along each axis (the same paper)."""

    def draw(rng):
        points = rng.random((5 * rows, columns))
        quarter, within = np.divmod(4 * points, 1)
        bumps = (-1) ** quarter * np.exp(1 - 1 / np.maximum(4 * within * (1 - within), 1e-9))
        cell = (quarter // 2).astype(int) @ 2 ** np.arange(columns)
        waves = rng.choice([-1, 1], 2**columns)[cell] * bumps.prod(axis=1)
        kept = rng.uniform(0, 2, len(points)) < 1 + height * waves
        return rng.random((rows, columns)), points[kept][:rows]

    return draw


def autoregressive_columns(rng, rows=100, columns=500):
    """Neighbouring columns correlate by 0.5 in x and 0.6 in y (arXiv:2508.07982)."""

    def side(rho):
        noise = rng.normal(size=(columns, rows))
        for column in range(1, columns):
            noise[column] = rho * noise[column - 1] + (1 - rho**2) ** 0.5 * noise[column]
        return noise.T

    return side(0.5), side(0.6)


def common_factor(rng, rows=100, columns=500):
    """All columns correlate by 0.5 in x and 0.525 in y (the same paper)."""

    def side(share):
        own = rng.normal(0, (1 - share) ** 0.5, (rows, columns))
        return own + rng.normal(0, share**0.5, (rows, 1))

    return side(0.5), side(0.525)


def spike(rng, rows=100, columns=1500):
    """Five columns of y are one, of variance 3 (the same paper)."""
    x, y = rng.normal(size=(2, rows, columns))
    y[:, :5] = rng.normal(0, 3**0.5, (rows, 1))
    return x, y


# Each with the best published power, and the test that reached it.
BENCHMARKS = {
    "tilted blobs (DUAL 0.75)": tilted_blobs,
    "opposite correlations (RL-C2ST-L 0.22)": opposite_correlations,
    "one wider mode (SCF 0.42)": one_wider_mode,
    "ripples, 1 column (MMDAgg 0.47)": ripples(1, 0.2),
    "ripples, 2 columns (MMD-FUSE 0.43)": ripples(2, 0.4),
    "autoregressive columns (kernel likelihood ratio 0.94)": autoregressive_columns,
    "common factor (the same, 0.92)": common_factor,
    "spike (the same, 0.94)": spike,
}
