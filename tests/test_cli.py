"""The commands: their output, their exit status and their errors."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import twosample as ts
from twosample._cli.files import loader, spool
from twosample._cli.main import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


def orders(seed, rows=100, dearer=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": np.arange(rows) + rows * seed,
            "price": rng.normal(50 + dearer, 5, rows).round(2),
            "city": rng.choice(["Oslo", "Lima"], rows),
        }
    )


@pytest.fixture
def twosample(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    orders(0).to_csv("a.csv", index=False)
    orders(0).to_parquet("a.parquet")
    orders(1, dearer=20).to_parquet("b.parquet")

    def twosample(words, *more):
        return Outcome(run([*words.split(), *more]), *capsys.readouterr())

    return twosample


def test_compare_gives_the_result_of_the_library(twosample):
    status, out, err = twosample("compare a.csv b.parquet --exclude id --seed 3 --html r.html")
    a, b = ts.Sample(orders(0), exclude="id"), orders(1, dearer=20)
    expected = ts.compare(a, b, names=("a.csv", "b.parquet"), rng=3)
    assert (status, out, err) == (1, f"{expected}\n", "")
    assert Path("r.html").read_text("utf-8") == expected.to_html()
    assert twosample("compare a.csv a.parquet").status == 0


def test_json(twosample):
    found = twosample("compare a.csv b.parquet --exclude id,city --json --alpha 0.01").json
    assert found["reject"]
    assert found["pvalue"] <= found["alpha"] == 0.01
    assert found["names"] == ["a.csv", "b.parquet"]
    assert found["findings"][0]["columns"] == list(found["columns"]) == ["price"]
    assert "null_distribution" not in found
    assert "chart" not in found["findings"][0]
    assert twosample("compare a.csv b.parquet --exclude id --tolerance 0.99").status == 0


def test_a_sketch_of_pieces_on_disk_is_that_of_the_frames(twosample, monkeypatch):
    monkeypatch.setattr(spool, "_KEPT_BYTES", 0)
    monkeypatch.setattr(loader, "STEP_CELLS", 0)
    a, b = orders(0, 21_000), orders(1, 500, dearer=5)
    a[:9000].to_parquet("part-1.parquet")
    a[9000:].iloc[:, ::-1].to_csv("part-2.csv", index=False)
    b.to_csv("b.csv", index=False)
    found = twosample("compare part-* b.csv --exclude id --seed 0 --json").json
    expected = ts.compare(ts.Sample(a, exclude="id"), b, names=("part-*", "b.csv"), rng=0)
    assert (found["method"], found["summary"]) == ("sketch", expected.summary)


def test_arrays(twosample, rng):
    x, y = rng.normal(size=(2, 60, 3))
    np.save("x.npy", x)
    np.save("y.npy", y + np.array([0, 3, 3]))
    found = twosample("compare x.npy y.npy --exclude 1 --json").json
    assert found["findings"][0]["columns"] == ["2"]


def test_odd_names_stay_text(twosample):
    folder = Path("it's [old] (2)")
    folder.mkdir()
    name = "x'); DROP TABLE t; --\x1b[2J"
    pd.DataFrame({name: ["\x1b[31mred"] * 40, "n": 1}).to_csv(folder / "[a].csv", index=False)
    pd.DataFrame({name: ["\x1b]0;blue\x07"] * 40, "n": 1}).to_parquet("b.parquet")
    for path in [folder / "[a].csv", folder / "*.csv"]:
        status, out, _ = twosample("compare", str(path), "b.parquet")
        assert status == 1
        assert "DROP TABLE" in out
        assert out.replace("\n", "").isprintable()


def test_files_of_one_name_are_told_apart(twosample):
    Path("old").mkdir()
    shutil.copy("a.csv", "old")
    assert twosample("compare old/a.csv a.csv --json").json["names"] == ["old/a.csv", "a.csv"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "required: command"),
        ("compare a.csv", "give two files"),
        ("compare a.csv c.csv", "no file is named c.csv"),
        ("compare a.csv *.tsv", "no file matches *.tsv"),
        ("compare a.csv .", "is a folder"),
        ("compare a.csv b.parquet --alpha 2", "alpha"),
        ("compare a.csv b.parquet --seed -1", "whole number"),
        ("compare a.csv b.parquet --exclude cost", "names 'cost', but the columns are"),
        ("compare a.csv b.parquet --html no/r.html", "there is no folder no"),
        ("compare a.csv b.parquet --html a.csv", "would be overwritten"),
        ("fit a.csv", "required: --output"),
        ("fit a.csv --output u --batches day", "--batches names 'day'"),
        ("check u a.csv", "no file is named u"),
        ("check a.csv b.parquet", "a.csv"),
    ],
)
def test_an_error_is_one_line(words, cause, twosample):
    status, out, err = twosample(words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize("error", [KeyboardInterrupt(), KeyError("a\nb"), BaseException("panic")])
def test_a_crash_is_not_a_difference(error, twosample, monkeypatch):
    def crash(*_, **__):
        raise error

    monkeypatch.setattr(ts, "compare", crash)
    status, out, err = twosample("compare a.csv b.parquet")
    assert (status, out, err.count("\n")) == (2, "", 1)


def test_without_the_extra():
    hide = "import runpy, sys; sys.modules['pyarrow'] = None"
    code = f"{hide}; runpy.run_module('twosample', run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", code, "compare", "a.csv", "b.csv"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "twosample[cli]" in done.stderr


def test_progress_goes_to_a_terminal(twosample, monkeypatch):
    monkeypatch.setattr(loader, "_QUIET_SECONDS", 0)
    assert twosample("compare a.csv a.parquet").err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    outcome = twosample("compare a.csv a.parquet --json")
    assert "twosample reading" in outcome.err
    assert outcome.json["pvalue"] == 1


@pytest.mark.parametrize(("fitted", "checked"), [("csv", "parquet"), ("parquet", "csv")])
def test_a_reference_takes_a_copy_in_another_format(fitted, checked, twosample, rng):
    frame = orders(0).assign(
        paid=rng.choice(["yes", "no"], 100),
        flag=rng.random(100) < 0.5,
        zip=rng.choice(["00501", "10001"], 100),
        shop=rng.choice(["1", "2"], 100),
        country=rng.choice(["NA", "DE"], 100),
        day=pd.date_range("2024-01-01", periods=100),
        empty=None,
    )
    frame.to_parquet("a.parquet")
    frame.to_csv("a.csv", index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    assert twosample(f"fit a.{fitted} --exclude id --output usual.twosample").status == 0
    found = twosample(f"check usual.twosample a.{checked} --json")
    assert (found.status, found.json["findings"]) == (0, [])


@pytest.mark.parametrize("options", ["", "--batches day"])
def test_a_copy_whose_types_were_sniffed(options, twosample, rng):
    paid, code = rng.random(600) < 0.5, rng.choice([501, 10001], 600)
    typed = pd.DataFrame({"day": np.arange(600) % 20, "paid": paid, "zip": code})
    spelled = typed.assign(paid=np.where(paid, "Yes", "No"), zip=[f"{n:05}" for n in code])
    spelled.to_csv("a.csv", index=False)
    twosample(f"fit a.csv --output usual.twosample --seed 0 {options}")
    spelled[:30].to_csv("a.csv", index=False)
    typed[:30].to_parquet("a.parquet")
    text, copy = (
        twosample(f"check usual.twosample {name} --seed 0 --json").json
        for name in ("a.csv", "a.parquet")
    )
    assert (copy["pvalue"], copy["score"]) == (text["pvalue"], text["score"])
    typed.assign(zip=code + 0.5).to_parquet("a.parquet")
    found = twosample("check usual.twosample a.parquet --json").json
    assert (found["findings"][0]["kind"], found["findings"][0]["columns"]) == ("schema", ["zip"])


def test_a_check_that_cannot_do_as_asked_is_an_error(twosample):
    twosample("fit a.csv --batches city --exclude id --output usual.twosample")
    status, out, err = twosample("check usual.twosample b.parquet")
    assert (status, out) == (2, "")
    assert "too few batches" in err
    assert "give --exclude to fit" in twosample("check usual.twosample a.csv --exclude price").err


def test_a_changed_schema_is_a_difference(twosample):
    twosample("fit a.parquet --exclude id --output usual.twosample")
    orders(0).drop(columns="city").assign(price="dear", new=1).to_csv("b.csv", index=False)
    found = twosample("check usual.twosample b.csv --json")
    schema = {own["columns"][0] for own in found.json["findings"] if own["kind"] == "schema"}
    assert (found.status, schema) == (1, {"city", "price", "new"})
    assert found.json["names"] == ["usual.twosample", "b.csv"]


@pytest.mark.skipif(os.name != "posix", reason="the page needs a POSIX shell")
def test_the_nightly_page(tmp_path):
    page = (Path(__file__).parent.parent / "docs/nightly.md").read_text("utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    steps = re.findall(r"```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", page, re.DOTALL)
    for commands, printed in steps:
        done = subprocess.run(
            ["sh", "-c", commands],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert (done.stdout, done.stderr) == (printed, "")
    assert "Difference found" in (tmp_path / "reports/2026-03-03.html").read_text("utf-8")
    assert (tmp_path / "history/2026-03-02.csv").exists()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_by_compares_the_samples_in_one_file(suffix, twosample):
    doses = {0: orders(0), 5: orders(1), 20: orders(2, dearer=10)}
    trial = pd.concat(own.assign(dose=dose) for dose, own in doses.items())
    getattr(trial, f"to_{suffix.replace('xlsx', 'excel')}")(f"trial.{suffix}", index=False)
    command = f"compare trial.{suffix} --by dose --control 0 --exclude id --seed 0"
    outcome = twosample(f"{command} --json --html page.html")
    assert outcome.status == 1
    assert outcome.json["differing"] == ["20"]
    assert outcome.json["findings"][0]["columns"] == ["price"]
    assert "null_distribution" not in outcome.out
    assert "How 20 differs from 0" in Path("page.html").read_text()
    assert "1 sample differs from the control (0)" in twosample(command).out


@pytest.mark.parametrize(
    "arguments", ["a.csv", "a.csv a.csv --by city", "a.csv a.csv --control x", "a.csv --by town"]
)
def test_by_takes_one_file_and_one_of_its_columns(arguments, twosample):
    outcome = twosample(f"compare {arguments}")
    assert outcome.status == 2
    assert "--by" in outcome.err
