"""Tell whether a page is new to a gallery, a copy of one in it, or misfiled."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from fragwi.reading.checks import check_labels
from fragwi.reading.page import PageRecord, PageSource


class Register:
    """The pages of a gallery, in memory and in a file alike."""

    def __init__(self, records: Iterable[PageRecord] = ()) -> None:
        self._by_fingerprint: dict[str, PageRecord] = {}
        # For each file's hash and page number, the regions that are held.
        self._by_file: dict[tuple[str, int], dict[tuple, PageRecord]] = defaultdict(dict)
        for record in records:
            self._hold(record)

    def in_file(self, sha256: str, source: PageSource) -> PageRecord | None:
        """The page, if it is known by its file's hash. That spares decoding it."""
        return self._by_file.get((sha256, source.number), {}).get(_part(source))

    def admit(self, record: PageRecord) -> PageRecord | None:
        """Hold a new page. For a copy, give its original, which takes its label if it has none.

        Raises
        ------
        CaseError
            If the same writing is held under another writer.
        """
        original = self._by_fingerprint.get(record.fingerprint)
        regions = self._by_file[record.sha256, record.number]
        check_labels(filter(None, [original, *regions.values(), record]))
        if original is None:
            self._hold(record)
        else:
            writer = original.writer or record.writer
            regions[_part(record)] = replace(record, writer=writer)
            self._hold(replace(original, writer=writer))
        return original

    def _hold(self, record: PageRecord) -> None:
        self._by_fingerprint[record.fingerprint] = record
        self._by_file[record.sha256, record.number][_part(record)] = record


def _part(page: PageRecord | PageSource) -> tuple:
    return page.region, page.omit
