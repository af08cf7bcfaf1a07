"""The manual's Python examples run, and print what the manual says they print."""

import json
import re
import runpy
from contextlib import closing
from http.client import HTTPConnection
from http.server import ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for code, printed in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(code, page.name, "exec"), names)
        assert capsys.readouterr().out == printed


def test_the_example_service():
    check = runpy.run_path(ROOT / "examples/service.py")["Check"]

    def post(body):
        with closing(HTTPConnection(*server.server_address)) as connection:
            connection.request("POST", "/", body)
            response = connection.getresponse()
            return response.status, json.load(response)

    with ThreadingHTTPServer(("127.0.0.1", 0), check) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        answers = [
            post(body) for body in (json.dumps([[5, 5 + k] for k in range(9)]), "[1, 2]", "[")
        ]
        server.shutdown()
    assert [status for status, _ in answers] == [200, 422, 422]
    assert answers[0][1]["reject"]
    assert "has 2 column(s)" in answers[1][1]["error"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower()
