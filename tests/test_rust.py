"""A seed gives the same result in both languages."""

import json
import subprocess
from pathlib import Path

import numpy as np
import twosample as ts


def scatter(rows, key):
    cells = key * 100_000 + np.arange(2 * rows).reshape(rows, 2)
    return cells * cells % 1_000_003 * cells % 1_000_003 / 1_000_003


def test_python_prints_what_the_rust_tour_prints():
    x, y, sample, square = scatter(90, 1), scatter(60, 2) ** 2, scatter(80, 7), [(0, 1)] * 2
    matrix, sources = ts.gram(np.r_[x, y], kernel=ts.kernels.Linear()), ts.CredalSet([x, y])
    calls = [
        (x, y),
        (ts.Sample(x, groups=np.arange(90) // 3), y),
        (scatter(15_000, 3), scatter(20_000, 4) * 0.99),
        (ts.Gram(matrix, range(90)), ts.Gram(matrix, range(90, 150))),
        (
            ts.Regression(x, x[:, 0] + scatter(90, 5)[:, 0]),
            ts.Regression(y, y[:, 0] + scatter(60, 6)[:, 0] + 0.2),
        ),
        (
            ts.PointProcess(x, window=square, exposure=3),
            ts.PointProcess(y, window=square, exposure=2),
        ),
        [ts.PointProcess.from_trials(np.split(z, n), window=square) for z, n in [(x, 9), (y, 10)]],
        (sample, sources),
        (ts.CredalSet([sample, x + 0.5]), sources, {"hypothesis": "inclusion", "method": "split"}),
    ]
    # As part of the workspace, the crate has the features that the extension was built with.
    build = ["cargo", "build", "--quiet", "--release", "--locked", "--workspace", "--example=tour"]
    messages = subprocess.check_output([*build, "--message-format=json"], cwd=Path(__file__).parent)
    [tour] = filter(None, (json.loads(line).get("executable") for line in messages.splitlines()))
    printed = subprocess.check_output(tour, text=True)
    in_rust = [section.partition("\n")[2] for section in printed.strip().split("\n\n")]
    assert in_rust == [str(ts.compare(a, b, rng=1, **dict(*rest))) for a, b, *rest in calls]
