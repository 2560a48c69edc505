"""Take the manual's pictures of the workbench, on its synthetic demo.

    python tools/workbench_screenshots.py

It needs Playwright, and chromium on PATH.
"""

import io
import shutil
import tempfile
from pathlib import Path
from threading import Thread

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from fragwi.workbench.server import Server

IMAGES = Path(__file__).parent.parent / "docs" / "images"


def save(tab: Page, name: str) -> None:
    tab.mouse.move(0, 0)
    image = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
    image = image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)
    image.save(IMAGES / name, optimize=True)


def main(folder: Path) -> None:
    server = Server(folder)
    Thread(target=server.run, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1280, "height": 720})
        tab.set_default_timeout(300_000)
        tab.goto(server.address)
        tab.get_by_role("button", name="Try the demo").click()
        tab.get_by_role("link", name="2. Result").click()
        tab.wait_for_selector("image.layer[href]")
        tab.wait_for_selector("#jobs form", state="detached")
        tab.wait_for_load_state("networkidle")
        save(tab, "workbench.png")
        tab.get_by_role("link", name="Archive or codex").click()
        tab.wait_for_selector(".hand")
        tab.wait_for_selector(".picture:empty", state="detached")
        save(tab, "workbench-codex.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
