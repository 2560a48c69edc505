import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from fragwi.parallel.budget import PixelBudget
from fragwi.reading import framing, images, limits, list_pages, pdf


@pytest.mark.parametrize("mode", ["L", "RGB", "I;16"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_pillows_limit_neither_applies_nor_changes(tmp_path, read, monkeypatch, suffix, mode):
    Image.new(mode, (1500, 1000)).save(tmp_path / f"a{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 600_000)
    assert read(tmp_path / f"a{suffix}").pixels.shape == (1000, 1500)
    assert Image.MAX_IMAGE_PIXELS == 600_000


@pytest.mark.parametrize("suffix", [".tif", ".pdf"])
def test_too_many_pages(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_PAGES", 3)
    page = Image.new("L", (8, 8))
    for count in (3, 4, 9):
        page.save(tmp_path / f"{count}{suffix}", save_all=True, append_images=[page] * (count - 1))
    listing = list_pages(tmp_path)
    assert len(listing.sources) == 3
    assert ["more than 3 pages" in bad.reason for bad in listing.unreadable] == [True, True]


@pytest.mark.parametrize("region", [None, "100,40,290,250", "290,190,40,40"])
@pytest.mark.parametrize("suffix", [".png", ".jp2", ".pdf"])
def test_a_reduced_page_maps_back_to_the_original(tmp_path, read, monkeypatch, suffix, region):
    monkeypatch.setattr(framing, "WORKING_PIXELS", 15_000)
    monkeypatch.setattr(images, "HALVED_ABOVE", 50_000)
    monkeypatch.setattr(pdf, "HALVED_ABOVE", 50_000)
    pixels = np.full((301, 401), 255, np.uint8)
    pixels[200:221, 300:321] = 0
    Image.fromarray(pixels).save(tmp_path / f"a{suffix}")
    page = read(tmp_path / f"a{suffix}", region=region)
    assert page.pixels.size <= 15_000
    darkness = 255.0 - page.pixels
    y, x = (np.average(axis, weights=darkness) for axis in np.indices(darkness.shape))
    assert page.to_original @ [x, y, 1] == pytest.approx([310, 210, 1], abs=1)


def test_the_budget_is_never_overdrawn_and_admits_an_oversized_page():
    budget, running, seen = PixelBudget(10), [], []

    def decode(pixels):
        with budget.reserve(pixels):
            running.append(pixels)
            threading.Event().wait(0.002)
            seen.append(list(running))
            running.remove(pixels)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(decode, [4, 4, 25, 3, 6, 4, 25, 1] * 3))
    assert len(seen) == 24
    assert all(sum(together) <= 10 or together == [25] for together in seen)


def test_the_budget_lets_small_pages_run_together():
    budget, both = PixelBudget(10), threading.Barrier(2, timeout=30)

    def decode(pixels):
        with budget.reserve(pixels):
            return both.wait()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(decode, [5, 5])) == [0, 1]
