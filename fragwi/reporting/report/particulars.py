"""What the examiner adds to a report: the case, the exhibits and their own name."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fragwi.errors import SettingsError


@dataclass(frozen=True)
class Particulars:
    """All optional. The report leaves a line to fill in by pen for each that is empty.

    Attributes
    ----------
    reference_origin
        The origin and the script of any population but the built-in one.
    exhibits
        Labels by path, by file name or by folder. The most exact of them holds for a page.
    """

    case: str = ""
    examiner: str = ""
    organisation: str = ""
    requested_by: str = ""
    reference_origin: str = ""
    exhibits: Mapping[str, str] = field(default_factory=dict)

    def exhibit(self, page: str) -> str:
        """The label of the page with this path, if it has one."""
        return next((self._labels[key] for key in _keys_of(page) if key in self._labels), "")

    def check(self, pages: Iterable[str]) -> None:
        """Refuse an exhibit that is none of these pages, since its label would be lost."""
        if not self.exhibits:
            return
        known = {key for page in pages for key in _keys_of(page)}
        for given in self.exhibits:
            if known.isdisjoint(_meanings(given)):
                raise SettingsError(f"The exhibit {given} is no page or folder of this case.")

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {key: label for given, label in self.exhibits.items() for key in _meanings(given)}


NO_PARTICULARS = Particulars()


def _meanings(given: str) -> tuple[str, str]:
    # Links are not followed: a page belongs to the folder that it is filed in.
    return os.fspath(given), os.path.normpath(Path(given).absolute())


def _keys_of(page: str) -> list[str]:
    path = Path(_meanings(page)[1])
    return [page, str(path), path.name, *map(str, path.parents)]
