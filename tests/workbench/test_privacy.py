import io
import re
import socket
from pathlib import Path

import pytest

import fragwi.workbench
from fragwi.workbench import uploads

OWN = "http://127.0.0.1:8000"


@pytest.mark.parametrize(
    "method, host, origin, status",
    [
        ("GET", OWN, None, 200),
        ("GET", "http://localhost:8000", None, 200),
        ("POST", OWN, OWN, 200),
        ("GET", "http://site.example:8000", None, 403),
        ("GET", "http://localhost.site.example", None, 403),
        ("POST", "http://site.example:8000", "http://site.example:8000", 403),
        ("GET", OWN, "http://site.example", 403),
        ("POST", OWN, "http://127.0.0.1:8001", 403),
        ("POST", OWN, "null", 403),
        ("POST", OWN, None, 403),
    ],
)
def test_host_and_origin_must_be_the_workbench(bench, method, host, origin, status):
    path = bench.home + ("jobs" if method == "GET" else "archive/forget")
    headers = {"Origin": origin} if origin else {}
    answer = bench.client.open(path, method=method, base_url=host, headers=headers)
    assert answer.status_code == status
    assert any(bench.folder.iterdir()) == (method == "POST" and status == 200)


def test_nothing_is_served_without_the_token(bench, open_bench):
    earlier = open_bench(bench.folder).home
    for path in ("/", "/case", "/static/main.js", earlier, bench.home[:-2] + "/", "/%C3%A9/"):
        assert bench.client.get(path, base_url=OWN).status_code == 403


def test_the_link_on_the_browsers_command_line_works_once(bench):
    ticket = bench.gate.ticket_to(bench.home)
    first, second = (bench.client.get(ticket, base_url=OWN) for _ in range(2))
    assert (first.location, second.status_code) == (bench.home, 403)


def test_no_file_is_served_by_its_path(filed, scans):
    outside = scans / "codex" / "f1.png"
    paths = ["static/../app.py", "static/%2e%2e/app.py", "known/ann/a.png"]
    paths += [
        f"{area}/page/{str(outside).replace('/', '%2F')}/whole" for area in ("case", "archive")
    ]
    assert {filed.get(path).status_code for path in paths} <= {404, 422}


def test_the_browser_is_told_to_fetch_nothing_else_and_to_keep_nothing(filed):
    for path in ("case", f"case/page/{filed.key('note.png')}/thumbnail"):
        headers = filed.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'self';")
        assert headers["Cache-Control"] == "no-store"
    files = [
        f for f in Path(fragwi.workbench.__file__).parent.glob("*/*") if f.parent.name[0] != "_"
    ]
    texts = "".join(file.read_text("utf-8") for file in files if file.is_file())
    assert set(re.findall(r"https?://[\w.]+", texts)) == {"http://www.w3.org"}  # SVG's name


@pytest.mark.parametrize(
    "name, kept",
    [
        ("../../up.png", "up.png"),
        ("/ann/page.png", "ann/page.png"),
        ("..\\..\\up.png", "_.._up.png"),
        (".hidden.png", "hidden.png"),
        ("CON.png", "_CON.png"),
        ("é" * 200 + ".png", "é" * 60 + ".png"),
        ("", "scan"),
    ],
)
def test_an_upload_stays_in_the_folder(tmp_path, name, kept):
    assert uploads.keep(tmp_path, name, io.BytesIO(b"x")) == tmp_path / "scans" / kept


def test_an_upload_replaces_no_file(tmp_path):
    kept = [uploads.keep(tmp_path, "a.png", io.BytesIO(each)) for each in (b"1", b"2", b"1")]
    assert [path.name for path in kept] == ["a.png", "a (2).png", "a.png"]
    assert sorted(path.read_bytes() for path in kept[0].parent.iterdir()) == [b"1", b"2"]


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(bench):
    answer = bench.client.post(
        bench.home + "case/upload?name=a.png&tray=questioned",
        base_url=OWN,
        headers={"Origin": OWN},
        environ_overrides={"CONTENT_LENGTH": str(uploads.MAX_UPLOAD + 1)},
    )
    assert (answer.status_code, answer.json) == (413, {"error": "A file may have up to 500 MB."})
    assert not any(bench.folder.iterdir())


def test_a_port_in_use_and_a_file_for_a_folder_are_named(run_fragwi, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in run_fragwi("workbench", tmp_path, "--port", port).stderr
    (tmp_path / "file").touch()
    assert "is a file; name a folder" in run_fragwi("workbench", tmp_path / "file").stderr


def test_other_work_has_an_address_of_its_own(filed, tmp_path):
    assert "work/" in filed.screen("choose/work")
    address = filed.post("open", path=str(tmp_path), name="second")["go"]
    assert filed.gate.desk_at(address).folder == tmp_path / "second"
    page = f"case/page/{filed.key('note.png')}/whole"
    assert filed.client.get(address + page, base_url=OWN).status_code == 422
    assert filed.post("open", path=str(filed.folder))["go"] == filed.home
    assert "plain name" in filed.post("open", path=str(tmp_path), name="../up")["error"]
