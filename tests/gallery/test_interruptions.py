"""Real processes are stopped at chosen points of their work."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest

import fragwi
from fragwi import Gallery, Workers
from fragwi.errors import CaseError
from fragwi.gallery.upkeep import gallery_info, list_gallery, remove

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

# Runs the command, and waits for a line of input after the nth call of a method of the store.
COMMAND = """
import itertools, json, resource, signal, sys
from fragwi.cli.main import cli
from fragwi.gallery import enrolment
from fragwi.storage.store import Store

method, calls, disk, arguments = json.loads(sys.argv[1])
original, count = getattr(Store, method), itertools.count(1)

def pausing(store, *values):
    store._connection.execute("PRAGMA cache_spill = 1")  # as in a commit too large for memory
    store._connection.execute("PRAGMA cache_size = 1")
    result = original(store, *values)
    if next(count) == calls:
        print("paused", flush=True)
        sys.stdin.readline()
    return result

setattr(Store, method, pausing)
signal.signal(signal.SIGINT, signal.default_int_handler)
enrolment.COMMIT_SECONDS = 0
if disk:
    resource.setrlimit(resource.RLIMIT_FSIZE, (disk, disk))
cli(arguments)
"""


@contextmanager
def command(*arguments, pause=("add", 0), disk=0):
    settings = json.dumps([*pause, disk, list(map(str, arguments))])
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", COMMAND, settings], text=True, **pipes) as process:
        try:
            if pause[1]:
                assert process.stdout.readline() == "paused\n", process.stderr.read()
            yield process
        finally:
            process.kill()


def enrolling(path, folder, **options):
    method = ("--preset", "paper", "--fragment-size", 11, "--clusters", 8)
    return command("enroll", path, folder, *method, **options)


def assert_can_be_finished(path, folder, small):
    committed = len(Gallery.open(path))
    assert fragwi.enroll(path, folder).added == 12 - committed > 0
    finished, whole = Gallery.open(path), Gallery.from_pages(folder, **small)
    assert finished.digest == whole.digest
    assert np.array_equal(finished.encodings.blocks, whole.encodings.blocks)


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_enrolment_stopped_inside_a_commit(folder, small, tmp_path, stop):
    path = tmp_path / "g.fragwi"
    with enrolling(path, folder, pause=("add", 6)) as process:
        process.send_signal(getattr(signal, stop))
        assert process.wait() != 0
        assert process.stderr.read().strip() in ("", "Aborted!")
    assert len(list_gallery(path)) == 5
    assert_can_be_finished(path, folder, small)


def test_enrolment_on_a_disk_that_fills_up(enrolled, folder, small, tmp_path):
    path = tmp_path / "g.fragwi"
    with enrolling(path, folder, disk=enrolled.stat().st_size - 1) as process:
        assert process.wait() == 1
        (message,) = process.stderr.read().splitlines()
    assert "free space" in message
    assert_can_be_finished(path, folder, small)


def test_a_refit_killed_halfway_through_its_commit(enrolled):
    before, data = Gallery.open(enrolled), enrolled.read_bytes()
    with command("gallery", "refit", enrolled, "--clusters", 64, pause=("set_model", 1)):
        pass
    assert enrolled.read_bytes() != data
    after = Gallery.open(enrolled)
    assert after.model_hash == before.model_hash
    assert np.array_equal(after.encodings.blocks, before.encodings.blocks)


def test_a_removal_killed_before_its_refit_is_finished_by_the_same_call(enrolled):
    with command("gallery", "remove", enrolled, "writer-002", pause=("compact", 1)):
        pass
    assert gallery_info(enrolled)["model_fitted_on_removed"] == 2
    done = remove(enrolled, "writer-002")
    assert (done.resumed, done.refitted, done.traces, done.pages) == (True, True, 0, 10)
    with pytest.raises(CaseError, match="no writer 'writer-002'"):
        remove(enrolled, "writer-002")


def test_searching_and_enrolling_during_an_enrolment(folder, tmp_path):
    path, page = tmp_path / "g.fragwi", folder / "writer-000" / "page-1.png"
    second, waiting = [], threading.Event()
    workers = Workers(progress=lambda stage, *_: stage.startswith("Waiting") and waiting.set())
    rival = threading.Thread(
        target=lambda: second.append(fragwi.enroll(path, folder, workers=workers))
    )
    with enrolling(path, folder, pause=("change", 4)) as process:
        during = Gallery.open(path)
        assert 0 < len(during) < 12
        assert during.search(page)[0].matches[0].identical
        rival.start()
        assert waiting.wait(60)
        process.communicate("\n")
        assert process.returncode == 0
    rival.join()
    assert (second[0].added, second[0].repeated, second[0].pages) == (0, 12, 12)
