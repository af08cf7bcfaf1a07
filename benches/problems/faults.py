"""One plain fault for each member of the default family, in made-up tables."""

import numpy as np
import pandas as pd

from problems import literature, samples


def orders(rng, rows):
    items = 1 + rng.poisson(30, rows)
    weight = items * rng.lognormal(0, 0.03, rows)
    shop = rng.choice([f"shop {k}" for k in range(30)], rows)
    rating, delay = rng.normal(size=(2, rows))
    columns = {"items": items * 1.0, "weight": weight, "rating": rating, "delay": delay}
    return pd.DataFrame(columns | {"shop": shop})


def spoiled(column, values, count=20):
    """So many cells of one column get other `values(cells, rng)`."""

    def draw(rng, rows=600):
        a, b = orders(rng, rows), orders(rng, rows)
        chosen = rng.choice(rows, count, replace=False)
        b.loc[chosen, column] = values(b.loc[chosen, column].to_numpy(), rng)
        return a, b

    return draw


def lost_corner(rng):
    a, b = orders(rng, 1500), orders(rng, 1500)
    return a, b[(b.rating < 0.67) | (b.delay > -0.67)]


def new_cluster(rng):
    x, y = rng.normal(size=(2, 300, 40))
    y[:20] = 0.6 * y[:20] + 0.8 * rng.normal(size=40)
    return x, y


PLAIN = {
    "Gaps": spoiled("rating", lambda *_: np.nan),
    "Categories": spoiled("shop", lambda *_: "test"),
    "Values": spoiled("delay", lambda *_: 0.25),
    "Extremes": spoiled("weight", lambda cells, _: 1000 * cells),
    "Residuals": spoiled("weight", lambda cells, rng: rng.permutation(cells), 60),
    "Segments": lost_corner,
    "Balls": new_cluster,
    "Means": samples.shifted(12, 1, sizes=(8, 8), columns=300),
    "WhitenedMeans": spoiled("weight", lambda cells, _: 1.015 * cells, 600),
    "Spreads": samples.scaled(2.5, 1, columns=20),
    "Dependence": literature.autoregressive_columns,
    "Clusters": lambda rng: literature.one_wider_mode(rng, 1.6),
}
