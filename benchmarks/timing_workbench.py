"""Time the workbench in Chromium: starting, opening a page, and archives of two sizes.

    python benchmarks/timing_workbench.py

An archive holds generated vectors, in hands of 20 pages and one of a tenth of all, and one
synthetic A4 scan. Only that scan has a picture. It needs Playwright, and chromium on PATH.
"""

import hashlib
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from gallery_scale import model_for
from playwright.sync_api import sync_playwright
from timing import FRAGWI
from timing_inputs import scan

from fragwi import Gallery
from fragwi.encoding.vlad import unit
from fragwi.gallery.enrolment import finish
from fragwi.parallel import ALL_CORES
from fragwi.reading.page import PageRecord, PageSource
from fragwi.reporting.tables import markdown
from fragwi.storage.rows import Entry, Row
from fragwi.storage.store import Fit, Store
from fragwi.workbench.archive import Archive

SIZES = 2_000, 20_000


def write_archive(folder, pages, real):
    """As if it had been enrolled and grouped. Returns the key of the real page."""
    folder.mkdir()
    like, archive = Gallery.from_pages(real, model=model_for(pages)), Archive(folder)
    page, fit = like.encodings.page(0), Fit.of(like.model, (), shared=True)
    random, keys = np.random.default_rng(0), [*like.fingerprints]
    hands = np.maximum(np.arange(pages) - pages // 10, -1) // 20 + 1
    styles = random.standard_normal((hands.max() + 1, *page.blocks.shape), np.float32)

    def rows():
        yield Row.of(Entry.of(like.records[0], like.sources[0], folder), page)
        for number in range(1, pages):
            keys.append(key := hashlib.sha256(b"%d" % number).hexdigest())
            path = folder / f"scan-{number:05}.tif"
            record = PageRecord(str(path), 1, None, key, key)
            own = styles[hands[number]] + random.standard_normal(page.blocks.shape, np.float32)
            entry = Entry.of(record, PageSource(path, str(path)), folder)
            yield Row.of(entry, replace(page, blocks=unit(own)))

    with Store.writing(archive.file, create=True) as store, store.change():
        store.set_model(like.model, fit)
        store.add(rows(), fit)
    with Store.writing(archive.file) as store:
        finish(store, ALL_CORES)
    names = (f"Hand {hand + 1}" for hand in hands)
    archive.notes.update(suggested=dict(zip(keys, names, strict=True)))
    return keys[0]


@contextmanager
def workbench(folder):
    words = FRAGWI, "workbench", folder, "--no-browser"
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield server.stdout.readline().decode().strip(), psutil.Process(server.pid)
        finally:
            server.kill()


class Stopwatch:
    """Wall seconds, and the server's CPU seconds, which other programs disturb less."""

    def __init__(self):
        self.times = {}

    @contextmanager
    def __call__(self, step, server):
        start, used = time.perf_counter(), sum(server.cpu_times()[:2])
        yield
        self.add(step, start, sum(server.cpu_times()[:2]) - used)

    def add(self, step, start, used):
        self.times.setdefault(step, []).append((time.perf_counter() - start, used))

    def cell(self, step):
        return "{:.2f} ({:.2f})".format(*map(median, zip(*self.times[step], strict=True)))


def time_archive(tab, folder, key):
    watch, start = Stopwatch(), time.perf_counter()
    with workbench(folder) as (home, server):

        def open_screen(step, path, until="main"):
            with watch(step, server):
                tab.goto(home + path, wait_until="domcontentloaded")
                tab.wait_for_selector(until, state="attached")

        def press(step, button, until):
            with watch(step, server):
                tab.get_by_role("button", name=button).click()
                tab.wait_for_selector(until)

        tab.goto(home + "case")
        watch.add("Start, to the first screen", start, sum(server.cpu_times()[:2]))
        open_screen("Open the archive", "archive")
        open_screen("Open an A4 colour scan", f"archive/page/{key}", "image.scan[href]")
        with watch("Then, its hands and its ink", server):
            tab.wait_for_selector(":text('letters of handwriting')")
            tab.wait_for_selector(":text('It seems to be')")
        for step in ("First search", "Later search"):
            press(step, "Find pages like this one", ".matches")
            tab.get_by_role("button", name="Close").click()
        for _ in range(3):
            open_screen("Screen of hands", "archive?start=12")
            open_screen("Screen of pages", "archive/pages?start=1000")
        tab.get_by_role("checkbox").first.check()
        press("Split a page off", "Split off", ":text('Split off as Hand')")
        tab.goto(home + "archive/pages?hand=Hand+1&start=48")
        tab.get_by_label("New name").fill("A")
        press("Name a tenth of the pages", "Name or merge", ":text('Named A.')")
        with watch("Export CSV", server):
            tab.request.get(home + "archive/hands.csv")
        return watch, server.memory_info().rss / 2**20


def main(scratch):
    scan(0, 0).save(real := scratch / "scan.jpg")
    keys = [write_archive(scratch / str(pages), pages, real) for pages in SIZES]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1366, "height": 768})
        runs = [
            time_archive(tab, scratch / str(n), key) for n, key in zip(SIZES, keys, strict=True)
        ]
    watches, memory = zip(*runs, strict=True)
    rows = [(step, *(watch.cell(step) for watch in watches)) for step in watches[0].times]
    rows.append(("Memory at the end, MB", *(f"{each:.0f}" for each in memory)))
    print(markdown(("Seconds (the server's CPU)", *(f"{n:,} pages" for n in SIZES)), rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
