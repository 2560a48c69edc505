"""The one loop over questioned pages, for searching, identifying and comparing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeVar

from fragwi.backends.protocol import Model
from fragwi.errors import SettingsError
from fragwi.gallery.enrolled import EnrolledPages, revision_notes
from fragwi.hands.pages import DividedPage, read_hands
from fragwi.parallel import Workers
from fragwi.reading import Listing
from fragwi.reading.listing import error_of
from fragwi.reading.page import LeftOut, PageRecord, PageSource

Seen = TypeVar("Seen")


def check_top(top: int) -> None:
    if top < 1:
        raise SettingsError(f"top must be at least 1, not {top}.")


def question(
    model: Model,
    listing: Listing,
    examine: Callable[[DividedPage, PageSource], Seen],
    workers: Workers,
    conclude: Callable[[Iterator[Seen]], Iterable[Any]] = iter,
) -> tuple[tuple[Any, ...], tuple[LeftOut, ...]]:
    """The answers for the pages that can be read, and those that cannot.

    Workers read, encode and `examine` each page, which still has its writing. What they return
    streams through `conclude`, in order, so that only the answers are held.
    """
    unreadable = list(listing.unreadable)

    def work(source: PageSource) -> Seen | LeftOut:
        page = read_hands(model, source)
        return page if isinstance(page, LeftOut) else examine(page, source)

    def readable(pages: Iterator[Seen | LeftOut]) -> Iterator[Seen]:
        for page in pages:
            if isinstance(page, LeftOut):
                unreadable.append(page)
            else:
                yield page

    with closing(workers.map(work, listing.sources, "Questioning pages", pure=True)) as pages:
        answers = tuple(conclude(readable(pages)))
    if not answers:
        raise error_of(unreadable)
    return answers, tuple(unreadable)


def notes_on(
    model: Model, inputs: Sequence[Listing | EnrolledPages | None], records: Sequence[PageRecord]
) -> tuple[str, ...]:
    """What the user should be told about the inputs and the model, each thing once."""
    notes = [note for each in inputs if each is not None for note in each.notes]
    notes += [record.note for record in records if record.note]
    for gallery in (each for each in inputs if isinstance(each, EnrolledPages)):
        notes += revision_notes(model, gallery.revision, gallery.path)
    return tuple(dict.fromkeys([*notes, *model.notes]))
