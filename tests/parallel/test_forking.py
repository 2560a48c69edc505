"""Forks need a process with one thread, so each test starts its own."""

import json
import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

START = """
import os, signal, threading, time
from fragwi import FragwiError, Workers
def forked(function, count=12):
    return Workers(2, fork=True).map(function, range(count), pure=True)
"""
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def start(code):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    words = [sys.executable, "-W", "error", "-c", START + code]
    return subprocess.Popen(words, env=environment, start_new_session=True, **PIPES)


def printed_by(code):
    with start(code) as process:
        output, messages = process.communicate(timeout=60)
    assert messages == ""
    return output.splitlines()


def test_results_come_in_order_from_other_processes_unless_there_is_a_thread():
    printed = printed_by("""
def show():
    squares, workers = zip(*forked(lambda n: (n * n, os.getpid()), 100))
    print(squares == tuple(n * n for n in range(100)), workers.count(os.getpid()))
show()
threading.Thread(target=time.sleep, args=[60], daemon=True).start()
show()
""")
    assert printed == ["True 1", "True 100"]


def test_an_error_or_a_killed_worker_ends_the_job():
    printed = printed_by("""
def refuse(n):
    if n == 5:
        raise FragwiError("Five.")
for function in (refuse, lambda n: n == 5 and os.kill(os.getpid(), signal.SIGKILL)):
    try:
        list(forked(function))
    except FragwiError as error:
        print(error)
    while len(os.listdir("/proc/self/task")) > 1:  # a joined thread lingers on a busy system
        time.sleep(0.01)
""")
    assert printed[0] == "Five."
    assert "lack of memory" in printed[1]


def test_forks_share_one_budget_of_pixels():
    printed = printed_by("""
from fragwi.parallel.budget import DECODING
def decode(_):
    with DECODING.reserve(100_000_000):
        start = time.monotonic()
        time.sleep(0.01)
        return start, time.monotonic()
spans = sorted(forked(decode))
print(all(earlier[1] <= later[0] for earlier, later in zip(spans, spans[1:])))
""")
    assert printed == ["True"]


@pytest.mark.parametrize("stop", ["kill the parent", "press Ctrl-C"])
def test_workers_end_with_their_parent(stop):
    code = """
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    for number in forked(lambda n: time.sleep(0.02) or n, 50_000):
        if number == 1:
            print("working", flush=True)
except KeyboardInterrupt:
    pass
"""
    with start(code) as process:
        assert process.stdout.readline() == "working\n"
        if stop == "kill the parent":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        # The pipes stay open for as long as any worker lives.
        assert process.communicate(timeout=60) == ("", "")


def test_the_command_gives_the_result_of_threads(case, gallery):
    words = ["identify", case.known, case.questioned, "--known", case.known, "--jobs", 2]
    main = [sys.executable, "-c", "from fragwi.cli.main import main; main()"]
    done = subprocess.run([*main, *map(str, words), "--format", "json"], check=True, **PIPES)
    expected = gallery.identify([case.known, case.questioned]).to_dict()["results"]
    assert json.loads(done.stdout)["results"] == expected
