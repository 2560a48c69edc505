"""The options of listing, as one value that a job hands on."""

from dataclasses import dataclass

from fragwi.reading.listing import Listing, Pages, list_pages
from fragwi.reading.regions import Region


@dataclass(frozen=True)
class ListingOptions:
    """As for `list_pages`. The pattern is for known pages, and the region for questioned ones."""

    writer_pattern: str | None = None
    use_layout: bool = True
    region: Region | None = None

    def known(self, pages: Pages) -> Listing:
        return list_pages(pages, writer_pattern=self.writer_pattern, use_layout=self.use_layout)

    def questioned(self, pages: Pages) -> Listing:
        return list_pages(pages, region=self.region, use_layout=self.use_layout)


PLAIN_LISTING = ListingOptions()
