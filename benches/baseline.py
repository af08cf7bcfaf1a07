"""The yardstick for speed: a permutation test as float32 matrix products on NumPy's BLAS."""

import numpy as np


def permutation_test(x, y, n_resamples, n_kernels=1, seed=0):
    """The least p-value over Gaussian kernels, whose bandwidths cost nothing to choose."""
    pooled = np.concatenate([x, y], dtype=np.float32)
    (m, columns), n = x.shape, len(y)
    log_kernel = pooled @ pooled.T
    half_norms = log_kernel.diagonal() / 2
    log_kernel -= half_norms
    log_kernel -= half_norms[:, None]

    in_x = np.zeros((1 + n_resamples, m + n), np.float32)
    in_x[:, :m] = 1
    np.random.default_rng(seed).permuted(in_x[1:], axis=1, out=in_x[1:])

    least, kernel = 1.0, np.empty_like(log_kernel)
    for variance in columns * np.geomspace(1, 16, n_kernels, dtype=np.float32):
        np.multiply(log_kernel, 1 / variance, out=kernel)
        np.exp(kernel, out=kernel)
        np.fill_diagonal(kernel, 0)
        margins = kernel.sum(axis=1)
        xx = np.einsum("ij,ij->i", in_x @ kernel, in_x)
        xy = in_x @ margins - xx
        yy = margins.sum() - 2 * xy - xx
        statistics = xx / (m * (m - 1)) - 2 * xy / (m * n) + yy / (n * (n - 1))
        least = min(least, np.mean(statistics >= statistics[0]))
    return least


def wild_regression_test(xa, ya, xb, yb, n_resamples=3999, seed=0):
    """The wild bootstrap with 6 dense float32 kernels and one untuned low-rank smoother."""
    rng = np.random.default_rng(seed)
    x = np.concatenate([xa, xb]).argsort(axis=0).argsort(axis=0).astype(np.float32) / (
        len(xa) + len(xb)
    )
    y = np.concatenate([ya, yb], dtype=np.float32)
    products = x @ x.T
    log_kernel = products - products.diagonal() / 2 - products.diagonal()[:, None] / 2
    log_kernel /= -2 * log_kernel.mean()
    basis = np.linalg.qr(np.exp(log_kernel[:, rng.choice(len(y), 30, replace=False)] / 0.09))[0]

    def unexplained(values):
        return values - values @ basis @ basis.T

    residuals, labels = unexplained(y), unexplained(np.float32(np.arange(len(y)) < len(ya)))
    signs = rng.integers(2, size=(1 + n_resamples, len(y)), dtype=np.int8) * 2 - 1
    flipped = unexplained(signs * residuals) * labels
    shuffled = rng.permuted(np.tile(labels, (1 + n_resamples, 1)), axis=1) * residuals
    flipped[0] = shuffled[0] = residuals * labels
    pvalues = []
    for bandwidth in np.float32(0.15 * 1.6 ** np.arange(6)):
        kernel = np.exp(np.maximum(log_kernel / bandwidth**2, -30))
        np.fill_diagonal(kernel, 0)
        forms = [np.einsum("ij,ij->i", marks @ kernel, marks) for marks in (flipped, shuffled)]
        pvalues.append([np.mean(row >= row[0]) for row in forms])
    return np.min(pvalues, axis=0).max()


def credal_sums(sources, n_resamples, n_kernels, seed=0):
    """Part of a credal test's work: a median bandwidth, the sources' products, and a bootstrap."""
    pooled = np.concatenate(sources, dtype=np.float32)
    norms = np.einsum("ij,ij->i", pooled, pooled)
    squared = norms[:, None] + norms - 2 * pooled @ pooled.T
    squared /= -2 * np.median(squared[np.tri(len(pooled), k=-1, dtype=bool)])
    member = np.repeat(np.eye(len(sources), dtype=np.float32), list(map(len, sources)), axis=0)
    signs = np.random.default_rng(seed).choice(np.float32([-1, 1]), (n_resamples, len(pooled)))
    sums = []
    for multiple in np.float32(2.0 ** (1 - np.arange(n_kernels))):
        kernel = np.exp(np.maximum(squared / multiple**2, -30))
        sums.append((member.T @ kernel @ member, np.einsum("ij,ij->i", signs @ kernel, signs)))
    return sums


def sketch_sums(x, y, landmarks=128, blocks=128, seed=0):
    """The bulk of a block permutation test with one kernel, in float32."""
    rng = np.random.default_rng(seed)
    pooled = np.concatenate([rng.permutation(x), rng.permutation(y)], dtype=np.float32)
    centres = rng.choice(pooled, landmarks, replace=False) / np.float32(x.shape[1] ** 0.5)
    pooled /= np.float32(x.shape[1] ** 0.5)
    own = (centres**2).sum(axis=1) / 2
    return [
        np.exp(block @ centres.T - own - (block**2).sum(axis=1)[:, None] / 2).sum(axis=0)
        for block in np.array_split(pooled, 2 * blocks)
    ]
