"""A workbench without a socket, and small synthetic pages."""

import html
import re
import shutil

import pytest
from werkzeug.test import Client

from fragwi.synthetic.cases import write_pages
from fragwi.workbench.app import make_app
from fragwi.workbench.gate import Gate

ORIGIN = "http://127.0.0.1:8000"


class Bench:
    """Asks as the user's own browser does. A second one on a folder stands for a restart."""

    def __init__(self, folder):
        self.gate = Gate(make_app(), 1)
        self.home = self.gate.open(folder)
        self.desk = self.gate.desk_at(self.home)
        self.folder, self.client = self.desk.folder, Client(self.gate)

    def get(self, path, **query):
        asked = {"base_url": ORIGIN, "query_string": query, "buffered": True}
        return self.client.get(self.home + path, **asked)

    def screen(self, path, **query):
        """Its text."""
        response = self.get(path, **query)
        assert response.status_code == 200, response.text
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())

    def post(self, path, /, *, body=None, query=None, **form):
        """The answer, once any job that it started has ended."""
        asked = {"base_url": ORIGIN, "headers": {"Origin": ORIGIN}, "query_string": query}
        answer = self.client.post(self.home + path, data=form if body is None else body, **asked)
        for job in list(self.desk.jobs.values()):
            job.wait()
        return answer.json

    def upload(self, content, name, tray="questioned", writer=""):
        query = {"name": name, "tray": tray, "writer": writer}
        return self.post("case/upload", body=content, query=query)

    def key(self, name):
        return next(sheet.key for sheet in self.desk.filing.sheets() if sheet.name == name)


@pytest.fixture(scope="session")
def open_bench():
    return Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "work")


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    """Specimens of two writers in `known/`, a note by the first, and a codex in three hands."""
    folder = tmp_path_factory.mktemp("scans")
    plan = {"known/ann/a.png": (0, 1), "known/bob/b.png": (1, 1), "questioned/note.png": (0, 2)}
    plan |= {f"codex/f{n}.png": (w, n) for n, w in enumerate([11, 11, 11, 12, 12, 13], 1)}
    write_pages({folder / name: page for name, page in plan.items()}, lines=5)
    return folder


@pytest.fixture
def filed(scans, tmp_path):
    """On a folder that is laid out as for the command."""
    for part in ("known", "questioned"):
        shutil.copytree(scans / part, tmp_path / "work" / part)
    return Bench(tmp_path / "work")
