"""The hands within pages, as ``fragwi hands`` finds them: on one page, or along an archive."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from fragwi.errors import ReadError
from fragwi.parallel import Workers
from fragwi.reporting.spreadsheet import csv_text
from fragwi.workbench import strip
from fragwi.workbench.archive import Arrangement
from fragwi.workbench.notes import Notes
from fragwi.workbench.pictures import Place


@dataclass(frozen=True)
class PageParts:
    """A page of the command's JSON, and the name and the tone of each hand's number."""

    page: dict[str, Any]
    names: dict[int, str]
    tones: dict[int, int | str]


@lru_cache(24)
def of_page(place: Place) -> PageParts:
    """The hands get letters, since their numbers would mean nothing beyond this page."""
    from fragwi.casework.hands import find_hands

    found = find_hands(place.source)
    numbers = [hand.number for hand in found.hands]
    names = {number: f"Hand {chr(ord('A') + (number - 1) % 26)}" for number in numbers}
    return PageParts(found.pages[0].to_dict(), names, {n: (n - 1) % strip.TONES for n in numbers})


@dataclass(frozen=True)
class Extent:
    """Where a hand begins and ends, each as a page's key and a line, and how much it wrote."""

    first: tuple[str, int]
    last: tuple[str, int]
    letters: int

    @classmethod
    def of(cls, parts: list[tuple[str, dict[str, Any]]]) -> "Extent":
        (first, opening), (last, closing) = parts[0], parts[-1]
        letters = sum(part["amount"] for _, part in parts)
        return cls((first, opening["lines"][0]), (last, closing["lines"][1]), letters)


@dataclass(frozen=True, eq=False)
class Along:
    """What was `found` along an archive, under the names that its hands have `now`."""

    found: dict[str, Any]
    keys: list[str]
    now: Arrangement

    @cached_property
    def names(self) -> dict[int, str]:
        """A hand is called after the group in whose pages it wrote most, if no other wrote more."""
        shares: Counter[tuple[int, str]] = Counter()
        for key, page in zip(self.keys, self.found["pages"], strict=True):
            for part in page["parts"]:
                shares[part["hand"], self.now.names[self.now.row(key)] or ""] += part["amount"]
        names: dict[int, str] = {}
        seen, taken = set(), {""}
        for (hand, group), _ in shares.most_common():
            if hand not in seen and group not in taken:
                names[hand] = group
                taken.add(group)
            seen.add(hand)
        others = enumerate(sorted(seen - names.keys()), 1)
        return names | {hand: f"Other hand {number}" for number, hand in others}

    @cached_property
    def lanes(self) -> list[strip.Lane]:
        bars: dict[str, list[tuple[float, float]]] = {}
        for key, page in zip(self.keys, self.found["pages"], strict=True):
            at, whole = float(self.now.row(key)), sum(part["amount"] for part in page["parts"])
            for part in page["parts"]:
                start, at = at, at + part["amount"] / max(whole, 1)
                bars.setdefault(self.names[part["hand"]], []).append((start, at))
        return strip.lanes(
            {name: bars[name] for name in self.hands}, len(self.now.names), self.now.tones
        )

    @cached_property
    def hands(self) -> dict[str, Extent]:
        """By name and in order of appearance, but those that have a group come first."""
        found: dict[str, list[tuple[str, dict[str, Any]]]] = {}
        for key, page in zip(self.keys, self.found["pages"], strict=True):
            for part in page["parts"]:
                found.setdefault(self.names[part["hand"]], []).append((key, part))
        names = sorted(found, key=lambda name: name not in self.now.hands)
        return {name: Extent.of(found[name]) for name in names}

    @cached_property
    def changes(self) -> list[dict[str, Any]]:
        """As in the command's JSON, with the `key` of the page and with names for numbers."""
        places = ((page["path"], page["page"]) for page in self.found["pages"])
        keys = dict(zip(places, self.keys, strict=True))
        return [
            change
            | {"key": keys[change["path"], change["page"]]}
            | {side: self.names[change[side]] for side in ("from", "to")}
            for change in self.found["changes"]
        ]

    def page(self, key: str) -> PageParts | None:
        if key not in self.keys:
            return None
        tones = {hand: self.now.tones.get(name, "rest") for hand, name in self.names.items()}
        return PageParts(self.found["pages"][self.keys.index(key)], self.names, tones)

    def csv(self) -> str:
        columns = "path", "page", "line", "from", "to", "confidence"
        return csv_text(columns, ([each[name] for name in columns] for each in self.changes))


class Changes:
    """Finds where the hand changes along an archive, and keeps that until its pages change."""

    def __init__(self, folder: Path) -> None:
        self._notes = Notes(folder / "workbench-changes.json")
        self._along: Along | None = None

    def find(self, now: Arrangement, workers: Workers) -> None:
        from fragwi.casework.hands import find_hands

        found = find_hands(list(now.gallery.sources), workers=workers)
        keys = [page.record.fingerprint for page in found.pages]
        pages = list(now.gallery.fingerprints)
        if changed := set(keys) - set(pages):
            name = found.pages[keys.index(changed.pop())].record.name
            raise ReadError(f"{name} has changed since it was added. Add its folder again.")
        self._notes.update(of=pages, keys=keys, found=found.to_dict())

    def along(self, now: Arrangement) -> Along | None:
        if self._notes.get("of") != list(now.gallery.fingerprints):
            return None
        along, found = self._along, self._notes.get("found")
        if along is None or along.now is not now or along.found is not found:
            self._along = along = Along(found, self._notes.get("keys"), now)
        return along
