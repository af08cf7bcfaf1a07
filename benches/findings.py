"""How often findings name the fault, how well `moved` bounds the truth, and what both cost."""

from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numpy as np
import twosample as ts
from harness import duration, main, row, seconds, table
from problems import distances, samples, tables

KINDS = {
    "2% of a column is filled with its mean": "value",
    "2% of a column is 100 times too large": "extremes",
    "1.5% of a column is a new category": "category",
    "1.5% of a column is missing": "missing",
}


def each(job, runs):
    """`job(rng)` for so many seeded generators."""
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(
            pool.map(job, map(np.random.default_rng, np.random.SeedSequence(1).spawn(runs)))
        )


def compare(a, b, rng, **options):
    return ts.compare(a, b, rng=rng, workers=1, progress=False, **options)


def names_the_column(name, sources, sizes):
    """Whether the findings name what a fault spoiled, or `None` if the test does not reject."""

    def run(rng):
        source = tables.load(sources[rng.integers(len(sources))])
        drawn = source.sample(sum(sizes), random_state=rng, replace=sum(sizes) > len(source))
        a, b = drawn[: sizes[0]], drawn[sizes[0] :].reset_index(drop=True)
        spoiled = tables.FAULTS[name](b.copy(), rng)
        columns = {column for column in b if not b[column].equals(spoiled[column])}
        result = compare(a, spoiled, rng)
        if not result.reject or not columns:
            return None
        if name in KINDS:
            return any(
                f.kind == KINDS[name] and f.columns[0] in columns for f in result.findings[:1]
            )
        return any(columns & set(finding.columns) for finding in result.findings[:3])

    return run


def faults():
    """among runs that reject, the share whose findings name the spoiled column"""
    cases = {
        "tuned on": (tables.TUNED_ON, (1000, 1000), 200),
        "held out": (tables.HELD_OUT, (1000, 1000), 200),
        "sketch": (tables.TUNED_ON, (20_000, 1000), 60),
    }
    table("fault", *cases)
    for name in [*KINDS, "a column shifts in one segment", "a column is shuffled in 20% of rows"]:
        found = (each(names_the_column(name, *case), runs) for *case, runs in cases.values())
        named = ([own for own in outcomes if own is not None] for outcomes in found)
        row(name, *(f"{np.mean(own):.2f} of {len(own)}" for own in named))


def bounds():
    """`moved` beside the true distance, and the test with that distance as its tolerance"""
    table("change", "rows", "truth", "median", "exceeds it")
    for name, (draw, truth) in distances.KNOWN.items():
        for sizes, runs in [((60, 60), 400), ((2000, 100), 200), ((2000, 2000), 200)]:

            def run(rng, draw=draw, sizes=sizes, truth=truth):
                result = compare(*draw(rng, sizes), rng, tolerance=truth)
                assert result.reject == (result.moved > truth)
                return result.moved

            moved = np.array(each(run, runs))
            rows = f"{sizes[0]:,} + {sizes[1]:,}"
            row(
                name,
                rows,
                f"{truth:.2f}",
                f"{np.median(moved):.2f}",
                f"{np.mean(moved > truth):.3f}",
            )


def cost():
    """the time that findings and `moved` add to a default call that rejects"""
    rng = np.random.default_rng(0)
    cases = {
        f"{rows:,} + {rows:,} × {columns}": samples.shifted(
            size, 1, sizes=(rows, rows), columns=columns
        )(rng)
        for rows, columns, size in [
            (50, 10, 2),
            (500, 10, 1),
            (2000, 10, 0.5),
            (500, 768, 1),
            (15_000, 10, 0.2),
            (10**6, 10, 0.02),
        ]
    }
    for name in ["ggplot2/diamonds", "modeldata/lending_club"]:
        cases[f"1,000 + 1,000 of {name}"] = tables.halves(
            [name], tables.FAULTS["2% of a column is filled with its mean"]
        )(rng)
    table("rows × columns", "the call", "of which they add")
    for name, (a, b) in cases.items():
        # The same resamples at a level that nothing reaches do all the work but theirs.
        calls = [{}, {"n_resamples": 99}, {"n_resamples": 99, "alpha": 1e-308}]
        assert [ts.compare(a, b, rng=0, **own).reject for own in calls] == [True, True, False]
        whole, explained, bare = seconds(
            *(lambda own=own, a=a, b=b: ts.compare(a, b, rng=0, **own) for own in calls)
        )
        added = explained - bare
        row(name, duration(whole), f"{added / (whole - added):.0%}")


if __name__ == "__main__":
    main(faults, bounds, cost)
