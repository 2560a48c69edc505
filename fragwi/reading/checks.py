"""Mistakes in a set of pages that would change an answer."""

from collections import defaultdict
from collections.abc import Iterable

from fragwi.errors import CaseError
from fragwi.reading.page import Box, PageRecord, page_name
from fragwi.reading.regions import largely_same

_ANY_PAGE = Box(0, 0, 10**9, 10**9)


def same_writing(first: PageRecord, second: PageRecord) -> bool:
    """Whether two pages have the same pixels, or are largely the same part of one file's page."""
    if first.fingerprint and first.fingerprint == second.fingerprint:
        return True
    if not first.sha256 or (first.sha256, first.number) != (second.sha256, second.number):
        return False
    regions = first.region or _ANY_PAGE, second.region or _ANY_PAGE
    return largely_same(*regions, (first.omit, second.omit))


def check_labels(records: Iterable[PageRecord]) -> None:
    """Check that no writing is filed under two writers. Pages without a label are passed over.

    Raises
    ------
    CaseError
        Naming both pages and both writers.
    """
    alike: dict[object, list[PageRecord]] = defaultdict(list)
    for record in records:
        if record.writer is None:
            continue
        copies = alike[record.fingerprint] if record.fingerprint else []
        parts = alike[record.sha256, record.number] if record.sha256 else []
        for other in copies[:1] + parts:
            if other.writer != record.writer and same_writing(other, record):
                raise CaseError(
                    f"The same image is filed under two writers: {page_name(other)} under "
                    f"{other.writer!r} and {page_name(record)} under {record.writer!r}."
                )
        copies.append(record)
        parts.append(record)
