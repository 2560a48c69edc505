"""The main ways through, in Chromium against the real command."""

import base64
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from fragwi.reading import list_pages

MARKUP = "<img src=x>Ann & 'Co'"
DROP = """async (tray, [name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt())], name));
    tray.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
expect.set_options(timeout=60_000)


@contextmanager
def started(folder):
    """Its address. It is killed, and gets no chance to tidy up."""
    command = "from fragwi.cli.main import main; main()"
    words = sys.executable, "-c", command, "workbench", folder, "--no-browser"
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            listening = [each.laddr for each in psutil.Process(server.pid).net_connections()]
            assert listening == [("127.0.0.1", urlsplit(address).port)]
            yield address
        finally:
            server.kill()


@pytest.fixture
def page(browser):
    """No script may fail, and nothing may be asked of another host."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page, faults, hosts = context.new_page(), [], set()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda asked: hosts.add(urlsplit(asked.url).hostname))
        yield page
        assert (faults, hosts - {None}) == ([], {"127.0.0.1"})


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def says(page, text):
    expect(page.locator("#message")).to_contain_text(text)


def drag(page, start, end):
    """Between two points of the original page, wherever the viewer shows them."""
    expect(page.locator("image.scan[href]")).to_be_attached()
    on_screen = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    first, last = (page.locator("#page-page").evaluate(on_screen, point) for point in (start, end))
    page.mouse.move(first["x"], first["y"])
    page.mouse.down()
    page.mouse.move(last["x"], last["y"], steps=2)
    page.mouse.up()


def test_a_case_goes_from_files_to_a_report_and_survives_a_kill(page, scans, tmp_path):
    def omitted():
        return list_pages(tmp_path / "questioned.csv").sources[0].omit

    with started(tmp_path) as address:
        page.goto(address)
        page.get_by_role("link", name="Start a case").click()
        expect(button(page, "Compare")).to_be_disabled()
        note = base64.b64encode((scans / "questioned/note.png").read_bytes()).decode()
        page.locator(".questioned").evaluate(DROP, ["note.png", note])
        says(page, "Added 1 page.")
        page.get_by_label("Name of the new writer").fill(MARKUP)
        page.locator("#add-writer").set_input_files([*scans.glob("known/*/*"), Path(__file__)])
        says(page, "Added 2 pages. 1 file cannot be read")
        expect(page.locator(".unsorted")).to_contain_text("is not an image or a PDF")
        page.get_by_role("checkbox", name="b.png").press("Enter")
        page.keyboard.type("Bob\n")
        expect(page.get_by_label("Specimens of Bob")).to_contain_text("b.png")
        page.get_by_label("Open b.png").drag_to(page.locator(".questioned .hint"))
        expect(page.locator(".questioned .card")).to_have_count(2)
        page.keyboard.press("Control+z")
        says(page, "Undid moving pages.")

        page.get_by_label("Open note.png").click()
        expect(page.locator("aside")).to_contain_text("It seems to be in one hand.")
        button(page, "Zoom in").click()
        page.locator(".tools").get_by_text("Leave out").click()
        drag(page, (500, 200), (800, 400))
        expect(page.locator("aside")).to_contain_text("one part left out")
        assert omitted()[0] == pytest.approx((500, 200, 300, 200), abs=3)
        page.keyboard.press("Delete")
        expect(page.locator("aside")).to_contain_text("The whole page is used.")
        page.keyboard.press("Enter")
        expect(page.locator("aside")).to_contain_text("one part left out")
        assert len(omitted()) == 1

        page.get_by_role("link", name="All pages").click()
        button(page, "Compare").click()
        expect(page.locator("h1")).to_contain_text(f"supports the view that {MARKUP} wrote")
        expect(page.locator("#asked-page image.layer[href]")).to_be_attached()
        page.get_by_role("link", name="Bob").click()
        expect(page.get_by_label("A specimen", exact=True)).to_contain_text("Bob: b.png")
        page.get_by_role("link", name="Make the report").click()
        page.get_by_label("Case", exact=True).fill("Estate of <X>")
        with page.expect_response("**/choices"):
            page.get_by_text("Exhibit labels").click()
        page.reload()
        page.get_by_text("Exhibit labels").click()
        page.get_by_label("note.png").fill("AE/17")
        button(page, "Write the report").click()
        expect(page.frame_locator("iframe").locator("body")).to_contain_text("Estate of <X>")
        expect(page.frame_locator("iframe").locator("body")).to_contain_text("AE/17")
        with page.expect_download() as saved:
            page.get_by_role("link", name="Save a copy").click()
        assert Path(saved.value.path()).read_bytes() == (tmp_path / "report.html").read_bytes()
    button(page, "Write it again").click()
    says(page, "does not answer")
    with started(tmp_path) as address:
        page.goto(address + "case/report")
        expect(page.frame_locator("iframe").locator("body")).to_contain_text(MARKUP)


def test_a_codex_goes_from_a_folder_to_corrected_hands(page, scans, tmp_path):
    with started(tmp_path) as address:
        page.goto(address)
        page.get_by_role("link", name="Add a folder of pages").click()
        page.get_by_label("Folder", exact=True).fill(str(scans / "codex"))
        button(page, "Add this folder").click()
        expect(page.locator(".bar")).to_contain_text("6 pages in 3 hands")
        expect(page.locator(".hand img").first).to_have_js_property("naturalWidth", 640)

        page.get_by_role("region", name="Hand 2").locator("summary").press("Enter")
        expect(page.get_by_role("textbox", name="New name")).to_be_focused()
        page.keyboard.type(MARKUP + "\n")
        says(page, f"Named {MARKUP}.")
        page.get_by_role("checkbox", name="Hand 3").check()
        page.get_by_role("checkbox", name=MARKUP).check()
        button(page, "Merge into one hand").click()
        expect(page.locator(".bar")).to_contain_text("6 pages in 2 hands")
        button(page, "Undo").click()
        expect(page.locator(".bar")).to_contain_text("6 pages in 3 hands")

        page.get_by_role("link", name="3 pages").click()
        page.get_by_role("checkbox", name="f2.png").click()
        page.get_by_role("checkbox", name="f3.png").click(modifiers=["Shift"])
        button(page, "Split off as a new hand").click()
        expect(page.locator(".card")).to_have_count(1)
        page.get_by_label("Open f1.png").click()
        page.locator(".tools").get_by_text("Find writing like it").click()
        drag(page, (40, 40), (1560, 460))
        expect(page.locator(".matches li").first).to_contain_text("Hand 2")

        page.get_by_role("link", name="All hands").click()
        with page.expect_download() as saved:
            page.get_by_role("link", name="Export CSV").click()
        writers = [source.writer for source in list_pages(saved.value.path()).sources]
        assert writers == ["Hand 1", "Hand 2", "Hand 2", MARKUP, MARKUP, None]
