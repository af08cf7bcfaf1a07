"""A reference and a monitor: their false alarms, their power and their speed."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import twosample as ts
from harness import duration, main, ratio, row, seconds, table
from problems import batches, streams, tables
from simulation import count


def alarms(reference, batch):
    return ts.compare(reference, batch, rng=0).reject


def usual_batches(draws=30, tried=40):
    """the share of other days that alarm, against 60 random days"""
    for name, (load, faults, storm) in batches.TABLES.items():
        days, rng, found = load(), np.random.default_rng(0), {}
        ordinary = [day for day in days if day != storm]
        for _ in range(draws):
            order = rng.permutation(ordinary)
            reference = batches.reference_of(days, order[:60], rng)
            found.setdefault("none", []).extend(alarms(reference, days[day]) for day in order[60:])
            for fault, spoil in faults.items():
                spoiled = (spoil(days[day].copy(), rng) for day in order[60 : 60 + tried])
                found.setdefault(fault, []).extend(alarms(reference, day) for day in spoiled)
            if storm:
                found.setdefault("the blizzard", []).append(alarms(reference, days[storm]))

        in_order = sorted(days)
        for week in range(60, len(in_order), 7):
            reference = batches.reference_of(days, in_order[week - 60 : week], rng)
            next_week = (alarms(reference, days[day]) for day in in_order[week : week + 7])
            found.setdefault("none, refitted each week on the last 60 days", []).extend(next_week)
        table(f"fault in {name}", "days that alarm")
        for fault, outcomes in found.items():
            row(fault, f"{np.mean(outcomes):.3f}")


def without_batches(runs=100):
    """the share of 1,000 rows rejected against 3,000, as a reference and as they are"""
    table("fault", "reference", "raw rows")
    for name, spoil in {"none": lambda rows, _: rows, **tables.FAULTS}.items():

        def rejects(rng, fit, spoil=spoil):
            source = tables.load(rng.choice(tables.TUNED_ON))
            rows = source.sample(4000, random_state=rng).reset_index(drop=True)
            batch = spoil(rows[3000:].copy(), rng)
            return ts.compare(fit(rows[:3000]), batch, rng=rng, workers=1, progress=False).reject

        fits = [lambda rows: ts.Reference(rows, rng=0), lambda rows: rows]
        times = runs * (4 if name == "none" else 1)
        row(
            name,
            *(
                f"{count(lambda rng, fit=fit: rejects(rng, fit), times) / times:.3f}"
                for fit in fits
            ),
        )


def speed():
    """a batch of 1,000 rows against a million"""
    rng = np.random.default_rng(0)
    flights = batches.flights().drop(columns="date")
    cases = {
        "10 normal columns": rng.normal(size=(1_001_000, 10)),
        "flights": flights.sample(1_001_000, replace=True, random_state=rng),
    }
    table("rows", "fitting", "file", "loading", "against the reference", "against the rows")
    for name, rows in cases.items():
        old, batch = rows[:-1000], rows[-1000:]
        reference = ts.Reference(old, rng=0)
        with TemporaryDirectory() as folder:
            reference.save(path := Path(folder, "usual"))
            fitting, loading, fitted, raw = seconds(
                lambda old=old: ts.Reference(old, rng=0),
                lambda path=path: ts.Reference.load(path),
                lambda own=reference, batch=batch: ts.compare(own, batch, rng=0),
                lambda old=old, batch=batch: ts.compare(old, batch, rng=0),
            )
            size = f"{path.stat().st_size / 1e6:.1f} MB"
        slower = f"{duration(raw)} ({ratio(raw, fitted)})"
        row(name, duration(fitting), size, duration(loading), duration(fitted), slower)


def run_lengths(references=8, alarms=40):
    """the mean rows between false alarms over `run_length`, and its range over the references"""
    table("rows", "reference", "500", "10,000")
    for name, draw in streams.NULLS.items():
        for size in (2000, 20_000):
            cells = []
            for length in (500, 10_000):
                rng, found = np.random.default_rng(0), []
                for _ in range(references):
                    monitor = ts.Monitor(
                        ts.Reference(draw(rng, size), rng=rng), run_length=length, rng=rng
                    )
                    rows = alarms * (4 if length == 500 else 1) * length
                    found.append(rows / max(len(monitor.update(draw(rng, rows))), 1) / length)
                cells.append(f"{np.mean(found):.2f} ({min(found):.2f} to {max(found):.2f})")
            row(name, f"{size:,}", *cells)


def delays(references=10, runs=30):
    """the mean rows until an alarm, after 100 usual ones: 20 normal columns, run length 1,000"""
    sizes = (2000, 20_000)
    table("change", *(f"reference of {size:,}" for size in sizes))
    rng = np.random.default_rng(0)
    references = [
        [ts.Reference(streams.normal(rng, size), rng=rng) for _ in range(references)]
        for size in sizes
    ]
    monitors = [[ts.Monitor(own, run_length=1000, rng=rng) for own in each] for each in references]
    for name, change in streams.CHANGES.items():
        found = (
            [streams.delay(own, change, rng) for own in each for _ in range(runs)]
            for each in monitors
        )
        row(name, *(f"{np.mean(own):.1f}" for own in found))


def stream():
    """the monitor's time and memory over ten million rows of 20 columns, beside frouros

    frouros needs an earlier Python, which `FROUROS_PYTHON` names.
    """
    rng = np.random.default_rng(0)
    usual, rows = streams.normal(rng, 2000), streams.normal(rng, 10_000)
    monitor = ts.Monitor(ts.Reference(usual, rng=0), rng=0)
    python = os.environ.get("FROUROS_PYTHON", sys.executable)
    theirs = float(subprocess.check_output([python, Path(__file__).with_name("frouros_time.py")]))
    singly, chunked = seconds(
        lambda: [monitor.update(one) for one in rows[:200]], lambda: monitor.update(rows)
    )
    table("update", "for each row", "frouros takes")
    row("frouros, window of 50", duration(theirs), "")
    row("one row at a time", duration(singly / 200), ratio(theirs, singly / 200))
    row("10,000 at a time", duration(chunked / 10_000), ratio(theirs, chunked / 10_000))

    table("rows", "resident memory", "time")
    start = time.perf_counter()
    for chunk in range(1, 1001):
        monitor.update(streams.normal(rng, 10_000))
        if chunk in (10, 100, 1000):
            memory = psutil.Process().memory_info().rss / 1e6
            row(f"{chunk * 10_000:,}", f"{memory:.0f} MB", duration(time.perf_counter() - start))


if __name__ == "__main__":
    main(usual_batches, without_batches, speed, run_lengths, delays, stream)
