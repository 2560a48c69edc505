"""One folder of work: its case, its archive, and the long work on each."""

from collections.abc import Callable
from pathlib import Path

from fragwi.errors import CaseError, SettingsError
from fragwi.parallel import Workers
from fragwi.workbench.archive import Archive
from fragwi.workbench.filing import Filing
from fragwi.workbench.findings import Findings
from fragwi.workbench.jobs import Job
from fragwi.workbench.parts import Changes


class Desk:
    """`jobs` holds the latest job of each area, "case" and "archive"."""

    def __init__(self, folder: Path, cores: int | None = None) -> None:
        self.folder = folder.expanduser().resolve()
        if self.folder.exists() and not self.folder.is_dir():
            raise SettingsError(f"{folder} is a file; name a folder to keep the work in.")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.workers = Workers(cores)
        self.filing = Filing(self.folder)
        self.findings = Findings(self.filing)
        self.archive = Archive(self.folder)
        self.changes = Changes(self.folder)
        self.jobs: dict[str, Job] = {}

    def is_busy(self, area: str) -> bool:
        return area in self.jobs and self.jobs[area].running

    def check_free(self, area: str) -> None:
        if self.is_busy(area):
            raise CaseError(f"{self.jobs[area].title} is under way. Wait for it, or cancel it.")

    def start(self, area: str, title: str, work: Callable[[Workers], object]) -> Job:
        self.check_free(area)
        self.jobs[area] = Job(title, work, self.workers.jobs)
        return self.jobs[area]

    def stop(self) -> None:
        for job in self.jobs.values():
            job.cancel()
        for job in self.jobs.values():
            job.wait(5)
