"""One folder of work: its case, its archive, and the long work on each."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock

from fragwi.errors import CaseError, SettingsError
from fragwi.parallel import Workers
from fragwi.workbench.archive import Archive
from fragwi.workbench.filing import Filing
from fragwi.workbench.findings import Findings
from fragwi.workbench.jobs import Job
from fragwi.workbench.parts import Changes


class Desk:
    """`jobs` holds the latest job of each area: "case", "archive" and "changes"."""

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
        self._lock = Lock()

    @property
    def running(self) -> set[str]:
        return {area for area, job in self.jobs.copy().items() if job.running}

    def is_busy(self, area: str) -> bool:
        return area in self.running

    def check_free(self, area: str) -> None:
        if self.is_busy(area):
            raise CaseError(f"{self.jobs[area].title} is under way. Wait for it, or cancel it.")

    def start(self, area: str, title: str, work: Callable[[Workers], object]) -> Job:
        with self._lock:
            self.check_free(area)
            self.jobs[area] = job = Job(title, work, self.workers.jobs)
        return job

    def stop(self) -> None:
        jobs = list(self.jobs.values())
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.wait(5)
