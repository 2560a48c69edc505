"""Compare the pages of a case, and keep the result and its report."""

import hashlib
import json
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from fragwi.errors import CaseError
from fragwi.parallel import Workers
from fragwi.storage.outputs import OutputKind
from fragwi.version import __version__
from fragwi.workbench.filing import Filing
from fragwi.workbench.notes import Notes, stamp
from fragwi.workbench.pictures import Place

if TYPE_CHECKING:
    from fragwi.casework.results import Identification

_RESULT = OutputKind("a result", (".json",), rb'\A\{\s*"results": \[')
_RANKED = 20
_NO_CHOICES = {"note": "", "codes": False, "particulars": {}, "exhibits": {}}
NOTES = "workbench-case.json"


class Findings:
    """A result or a report is shown only while all that it was made from is unchanged."""

    def __init__(self, filing: Filing) -> None:
        self._filing = filing
        self.notes = Notes(filing.folder / NOTES)
        self.result_file = filing.folder / "result.json"
        self.report_file = filing.folder / "report.html"
        self._held: tuple[str, Identification] | None = None
        self._lock = Lock()

    @property
    def population(self) -> Path | None:
        """The user's own, if they chose one in place of the built-in one."""
        chosen = self.notes.get("population")
        return Path(chosen) if chosen else None

    def obstacle(self) -> str | None:
        """What the user has to do before the pages can be compared."""
        if not self._filing.tray("questioned"):
            return "Add the questioned page: the one whose writer you want to know."
        if not self._filing.writers():
            return "Add a known writer, with specimens of their writing."
        return None

    def compare(self, workers: Workers) -> None:
        """As ``fragwi identify questioned.csv --known known.csv --format json``."""
        _RESULT.check(self.result_file)
        self._filing.save()
        self._held = None
        inputs, found = self._identify(workers)
        _RESULT.write(self.result_file, json.dumps(found.to_dict(), indent=2).encode())
        keys = [each.examined.source and each.examined.source.columns["id"] for each in found]
        self.notes.update(result={"of": inputs, "pages": keys, "file": stamp(self.result_file)})

    def result(self) -> dict[str, Any] | None:
        """The saved JSON, with the `key` of each result's sheet."""
        saved = self.notes.get("result")
        if not saved or saved["of"] != self._inputs():
            return None
        if tuple(saved["file"]) != stamp(self.result_file):  # another program has written it
            return None
        document = json.loads(self.result_file.read_bytes())
        for result, key in zip(document["results"], saved["pages"], strict=True):
            result["key"] = key
        return document

    def identification(self, workers: Workers) -> "Identification":
        """What lies behind `result`. After a restart it is worked out again."""
        if self.result() is None:
            raise CaseError("The case has changed. Compare its pages again.")
        return self._identify(workers)[1]

    @property
    def choices(self) -> dict[str, Any]:
        """For the report: a `note`, `codes`, `particulars`, and `exhibits` by manifest path."""
        return _NO_CHOICES | self.notes.get("report_choices", {})

    def write_report(self, workers: Workers) -> None:
        """As ``--report``, with the `choices`."""
        from fragwi.reporting.report import Particulars, write_report

        inputs, choices = self._inputs(), self.choices
        exhibits = {
            sheet.source.name: label
            for path, sheet in self._filing.files().items()
            if sheet.source and (label := choices["exhibits"].get(path))
        }
        self.notes.update(report=None)
        key = write_report(
            self.identification(workers),
            self.report_file,
            particulars=Particulars(**choices["particulars"], exhibits=exhibits),
            codes=choices["codes"],
            note=choices["note"],
            workers=workers,
        )
        self.notes.update(report={"of": inputs, "key": key, "choices": choices})

    def report(self) -> dict[str, Any] | None:
        """What is known of the report: its `key` holds the writer behind each code."""
        saved = self.notes.get("report")
        current = saved and saved["of"] == self._inputs() and self.report_file.is_file()
        return saved if current else None

    def _identify(self, workers: Workers) -> "tuple[str, Identification]":
        from fragwi.casework.identification import identify_case

        with self._lock:
            inputs, held = self._inputs(), self._held
            if held is None or held[0] != inputs:
                questioned, known = map(self._filing.manifest, ("questioned", "known"))
                found = identify_case(
                    questioned, known, reference=self.population, top=_RANKED, workers=workers
                )
                self._held = held = inputs, found
            return held

    def _inputs(self) -> str:
        from fragwi.backends.presets import make_backend

        pages = [
            (
                sheet.tray,
                sorted(sheet.cells.items()),
                sheet.source and Place.of(sheet.source).stamps,
            )
            for sheet in self._filing.sheets()
            if sheet.tray != "unsorted"
        ]
        files = [self.population, *sorted(self.population.rglob("*"))] if self.population else []
        population = [(str(file), stamp(file)) for file in files]
        inputs = pages, population, __version__, make_backend().revision
        return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
