"""A synthetic case and a synthetic codex, to try the workbench on."""

from itertools import count
from pathlib import Path

import cv2
import numpy as np

from fragwi.parallel import Workers
from fragwi.storage.files import replace_file
from fragwi.workbench.desk import Desk
from fragwi.workbench.findings import NOTES
from fragwi.workbench.notes import Notes

# Each page is drawn as runs of (synthetic writer, lines).
_CASE = {
    **{f"known/Writer {w + 1}/letter-{n}.png": [(w, 10)] for w in range(3) for n in (1, 2)},
    "questioned/note-1.png": [(0, 5), (2, 3)],
    "questioned/note-2.png": [(1, 6)],
    "questioned/note-3.png": [(4, 8)],
}
_FOLIOS = [[(11, 12)]] * 4 + [[(11, 7), (12, 5)]] + [[(12, 12)]] * 3 + [[(13, 12)]] * 2
_CODEX = {
    f"codex/f{page // 2 + 1:02d}{'rv'[page % 2]}.png": runs
    for page, runs in enumerate(_FOLIOS + _FOLIOS[:2])
}


def demo_folder(beside: Path) -> Path:
    """The first name that is free or holds the demo, so that no real page is mixed with it."""
    folders = (beside / f"demo{f'-{n}' if n > 1 else ''}" for n in count(1))
    return next(each for each in folders if not each.exists() or Notes(each / NOTES).get("demo"))


def start_demo(desk: Desk) -> None:
    """Draw both in the desk's folder, and work on them. A demo that is there is left as it is."""
    from fragwi.synthetic.demo import NOTE

    def case(workers: Workers) -> None:
        _draw(desk.folder, _CASE)
        desk.findings.compare(workers)
        desk.start("archive", "Reading the demo's codex", codex)

    def codex(workers: Workers) -> None:
        _draw(desk.folder, _CODEX)
        desk.archive.add(desk.folder / "codex", workers)
        desk.changes.find(desk.archive.required(), workers)

    if not desk.findings.notes.get("result") and not desk.is_busy("case"):
        desk.findings.notes.update(demo=True, report_choices={"note": NOTE})
        desk.start("case", "Comparing the demo's pages", case)


def _draw(folder: Path, plan: dict[str, list[tuple[int, int]]]) -> None:
    from fragwi.synthetic import draw_page

    for number, (name, runs) in enumerate(plan.items()):
        if not (path := folder / name).exists():
            pixels = np.vstack([draw_page(writer, number, lines=lines) for writer, lines in runs])
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, cv2.imencode(".png", pixels)[1].tobytes())
