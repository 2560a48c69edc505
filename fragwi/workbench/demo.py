"""A synthetic case and a synthetic codex, to try the workbench on."""

from fragwi.parallel import Workers
from fragwi.workbench.desk import Desk

DEMO = "demo"
# The synthetic writer of each folio: three scribes, of whom the first returns.
_SCRIBES = (11,) * 5 + (12,) * 4 + (13,) * 3 + (11,) * 2


def start_demo(desk: Desk) -> None:
    """Draw both in the desk's folder, and work on them. A demo that is there is left as it is."""
    from fragwi.synthetic.cases import write_pages
    from fragwi.synthetic.demo import NOTE, write_demo

    def case(workers: Workers) -> None:
        write_demo(desk.folder)
        desk.findings.notes.update(demo=NOTE, report_choices={"note": NOTE})
        desk.findings.compare(workers)
        desk.start("archive", "Drawing a codex for the demo", codex)

    def codex(workers: Workers) -> None:
        folder = desk.folder / "codex"
        plan = {
            folder / f"f{page // 2 + 1:02d}{'rv'[page % 2]}.png": (scribe, page)
            for page, scribe in enumerate(_SCRIBES)
        }
        write_pages({path: page for path, page in plan.items() if not path.exists()}, lines=12)
        desk.archive.add(folder, workers)
        desk.changes.find(desk.archive.required(), workers)

    if not desk.findings.notes.get("result") and not desk.is_busy("case"):
        desk.start("case", "Drawing and comparing the demo's pages", case)
