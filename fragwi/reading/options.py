"""The options of listing, as one value that a job hands on."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from fragwi.reading.listing import Listing, Pages, list_pages
from fragwi.reading.regions import Regions


@dataclass(frozen=True)
class ListingOptions:
    """As for `list_pages`. The pattern is for known pages, and the region for questioned ones."""

    writer_pattern: str | None = None
    use_layout: bool = True
    region: Regions | None = None

    @property
    def is_plain(self) -> bool:
        """Whether known pages are listed as they are by default."""
        return self.writer_pattern is None and self.use_layout

    def known(self, pages: Pages) -> Listing:
        return list_pages(pages, writer_pattern=self.writer_pattern, use_layout=self.use_layout)

    def questioned(self, pages: Pages) -> Listing:
        return list_pages(pages, region=self.region, use_layout=self.use_layout)


PLAIN_LISTING = ListingOptions()


def paths_of(pages: object) -> str | list[str] | None:
    """None unless `pages` is a path or a sequence of them."""
    if isinstance(pages, str | os.PathLike):
        return os.fspath(pages)
    if isinstance(pages, Sequence) and all(isinstance(each, str | os.PathLike) for each in pages):
        return [os.fspath(each) for each in pages]
    return None
