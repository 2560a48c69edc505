"""Finding, downloading and refusing networks. The hub is a mock on the loopback address."""

import hashlib
import os
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import fragwi
from fragwi.backends.presets import make_backend, settings_of, stored_backend
from fragwi.errors import GalleryError, MissingExtraError, ReadError, SettingsError
from fragwi.geometry.lines import Line
from fragwi.storage import store
from fragwi.synthetic import draw_page
from fragwi.vlac import hub as pins
from fragwi.vlac import registry
from fragwi.vlac.networks import open_network

ALPHABET = "PostProcess:\n  character_dict:\n  - a\n  - 1\n  - ''''\n  - no\n  - é\n".encode()


@pytest.fixture
def hub(monkeypatch, new_process, write_network, tmp_path):
    """Serves one recogniser under any name. It has `requests`; `status` and `files` can be set."""
    model = write_network(tmp_path / "served.onnx", characters="").read_bytes()
    files = {"inference.onnx": model, "inference.yml": ALPHABET}
    hashes = {name: hashlib.sha256(body).hexdigest() for name, body in files.items()}
    monkeypatch.setattr(pins, "READY_HASHES", hashes)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append(self.path)
            server.headers.append(str(self.headers).lower())
            body = files.get(self.path.rpartition("/")[2], b"")
            self.send_response(server.status if body else 404)
            self.send_header("X-Repo-Commit", pins.READY_COMMIT)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    new_process()
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.headers, server.status, server.files = [], [], 200, files
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        monkeypatch.setenv("HF_TOKEN", "made-up")
        monkeypatch.setattr(
            "huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE",
            address + "/{repo_id}/resolve/{revision}/{filename}",
        )
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_the_ready_recogniser_is_downloaded_once(hub, new_process, capsys):
    identity = make_backend("vlac").recognizer
    pinned = f"/{pins.READY_RECOGNIZER}/resolve/b8f84f0b80c529de40b4fbb3544b84fa7233a513"
    assert set(hub.requests) == {f"{pinned}/inference.yml", f"{pinned}/inference.onnx"}
    assert capsys.readouterr() == ("", "")
    hub.requests.clear()
    new_process()
    assert registry.find(identity, "recognizer").alphabet == ("", "a", "1", "'", "no", "é", " ")
    assert make_backend("vlac").recognizer == identity
    assert hub.requests == []


@pytest.mark.parametrize("file", ["inference.onnx", "inference.yml"])
def test_a_download_with_another_hash_is_never_used_and_is_fetched_again(hub, file):
    sound = hub.files[file]
    hub.files[file] = sound + b"\n"
    with pytest.raises(ReadError, match=f"{file} is not used"):
        make_backend("vlac")
    assert pins.downloaded(pins.READY_RECOGNIZER) is None
    hub.files[file] = sound
    kept = pins.download(pins.READY_RECOGNIZER) / file
    assert kept.read_bytes() == sound
    kept.write_bytes(b"damaged on the disk")
    assert (pins.download(pins.READY_RECOGNIZER) / file).read_bytes() == sound


def test_the_hub_is_told_nothing_of_the_user(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr("huggingface_hub.utils._headers.is_torch_available", lambda: True)
    pins.download(pins.READY_RECOGNIZER)
    assert "python/" in hub.headers[0]
    assert not [sent for sent in hub.headers if "torch" in sent or "authorization" in sent]


def test_a_worker_gets_the_networks_and_switches_telemetry_off_first(write_network, tmp_path):
    files = write_network(tmp_path / "r.onnx"), write_network(tmp_path / "f.onnx", characters="")
    backend = make_backend("vlac", recognizer=files[0], features=files[1])
    for file in files:
        file.unlink()
    # The import is stopped, before anything can be sent, if the switches are not set by then.
    worker = """if True:
        import os, pickle, sys
        def watch(event, details):
            if event == "import" and details[0] in ("onnxruntime", "huggingface_hub"):
                assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
                assert os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"
                print(details[0])
        sys.addaudithook(watch)
        print(*(network.identity for network in pickle.load(sys.stdin.buffer).networks()))
    """
    bare = {k: v for k, v in os.environ.items() if "TELEMETRY" not in k and "FRAGWI" not in k}
    printed = subprocess.check_output(
        [sys.executable, "-c", worker], input=pickle.dumps(backend), env=bare
    )
    assert printed.decode().split() == ["onnxruntime", backend.recognizer, backend.features]


def test_a_refused_download_says_what_to_do(hub, run_fragwi):
    hub.status = 403
    done = run_fragwi("vlac", "download", "someone/reader")
    assert done.exit_code == 1
    assert "it answered 403" in done.stderr and "FRAGWI_RECOGNIZER" in done.stderr


def test_a_mistyped_path_or_a_wrong_setting_asks_the_hub_nothing(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    for path in ("models/typo", "elsewhere/mine.onnx"):
        with pytest.raises(ReadError, match="cannot be read"):
            make_backend("vlac", recognizer=path)
    with pytest.raises(SettingsError, match="prototypes"):
        make_backend("vlac", prototypes=0)
    assert hub.requests == []


def small_gallery(recognizer):
    pages = {str(writer): draw_page(writer, lines=1) for writer in range(2)}
    return fragwi.Gallery.from_pages(pages, preset="vlac", recognizer=recognizer)


def test_a_gallery_works_with_its_own_recogniser_only(
    hub, new_process, write_network, tmp_path, run_fragwi, case, monkeypatch
):
    own, other = write_network(tmp_path / "own.onnx"), write_network(tmp_path / "b.onnx", seed=1)
    gallery = small_gallery(own)
    gallery.save(tmp_path / "g.fragwi")
    assert gallery.model.backend.recognizer[7:] == hashlib.sha256(own.read_bytes()).hexdigest()
    assert b"own.onnx" not in (tmp_path / "g.fragwi").read_bytes()

    new_process()
    command = ("identify", next(iter(case.truth)), "--known", tmp_path / "g.fragwi")
    monkeypatch.setenv("FRAGWI_RECOGNIZER", str(other))
    done = run_fragwi(*command)
    assert done.exit_code == 1 and "works with no other" in done.stderr
    done = run_fragwi(*command, "--recognizer", other)
    assert done.exit_code == 2 and "was made with recognizer" in done.stderr
    assert run_fragwi(*command, "--recognizer", own).exit_code == 0
    assert hub.requests == []


@pytest.mark.parametrize(
    "change", [{"recognizer": "someone/reader"}, {"recognizer": None}, {"features": "f.onnx"}]
)
def test_a_stored_file_cannot_name_a_network(hub, write_network, tmp_path, monkeypatch, change):
    gallery = small_gallery(write_network(tmp_path / "own.onnx"))
    settings = settings_of(gallery.model.backend) | change
    with pytest.raises(SettingsError, match="as hashes"):
        stored_backend("vlac", settings)
    monkeypatch.setattr(store, "settings_of", lambda backend: settings)
    gallery.save(tmp_path / "g.fragwi")
    with pytest.raises(GalleryError):
        fragwi.Gallery.open(tmp_path / "g.fragwi")
    assert hub.requests == []


def test_files_that_are_not_the_right_network(write_network, tmp_path):
    (tmp_path / "text.onnx").write_text("hello")
    with pytest.raises(ReadError, match="not an ONNX network"):
        open_network(tmp_path / "text.onnx")
    with pytest.raises(ReadError, match="gives 9 classes"):
        open_network(write_network(tmp_path / "a.onnx", values=9))
    with pytest.raises(SettingsError, match="not a recogniser"):
        registry.choose(write_network(tmp_path / "inference.onnx", characters=""), "recognizer")
    with pytest.raises(SettingsError, match="not a feature network"):
        registry.choose(write_network(tmp_path / "c.onnx"), "features")
    (tmp_path / "inference.yml").write_text("- 1")
    with pytest.raises(ReadError, match="character_dict"):
        open_network(tmp_path)


def test_tokens_of_a_very_long_line_stay_over_their_ink(write_network, tmp_path):
    mask = np.zeros((40, 9000), np.uint8)
    for x in (0, 3100, 8996):
        mask[:, x : x + 4] = 255
    network = open_network(write_network(tmp_path / "f.onnx", characters=""))
    tokens, edges = network.run(Line(mask, 500, 0))
    inked = edges[:-1][np.abs(tokens).max(axis=1) > 1] - 500
    assert set(np.abs(inked[:, None] - (0, 3100, 8996)).argmin(axis=1)) == {0, 1, 2}
    assert np.abs(inked[:, None] - (0, 3100, 8996)).min(axis=1).max() < 10


def test_without_the_extra_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[vlac\]"):
        make_backend("vlac")


def test_the_command_group_imports_nothing_heavy():
    code = "import sys, fragwi.vlac.cli; print({'numpy', 'torch', 'onnxruntime'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
