"""Writers' labels, as folders, cells and file names spell them."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePath
from typing import Self

from fragwi.errors import ReadError, SettingsError

# What autocorrection and pasting do to typed text.
_LOOKALIKES = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013", "''\"\"--", "\u200b\ufeff")


class Labels:
    """Gives labels that look the same one spelling, or a writer would become two suspects."""

    def __init__(self, pattern: str | None) -> None:
        try:
            self._pattern = None if pattern is None else re.compile(pattern)
        except re.error as error:
            raise SettingsError(
                f"The writer pattern {pattern!r} is not a regular expression: {error}."
            ) from error
        self._spellings: dict[str, str] = {}

    @classmethod
    def knowing(cls, labels: Iterable[str]) -> Self:
        """For adding to labels that are in use, whose spelling is kept."""
        known = cls(None)
        for label in labels:
            known.spell(label)
        return known

    def spell(self, text: str) -> str | None:
        """The first spelling that was seen of a label, or None for a blank one."""
        text = text.encode(errors="backslashreplace").decode()  # a folder's name may be any bytes
        text = unicodedata.normalize("NFC", text).strip()
        looks = " ".join(text.translate(_LOOKALIKES).split())
        return self._spellings.setdefault(looks, text) if looks else None

    def in_name(self, name: str) -> str | None:
        """The label that the pattern finds in a file's name, or None without a pattern."""
        if self._pattern is None:
            return None
        path = PurePath(unicodedata.normalize("NFC", name))
        # The suffix is tried last, so that `^[^_]+` finds one writer in ann.png and ann_2.png.
        for match in filter(None, map(self._pattern.search, (path.stem, path.name))):
            groups = [group for group in match.groups() or [match[0]] if group is not None]
            if groups and (label := self.spell(groups[0])):
                return label
        raise ReadError(f"The writer pattern '{self._pattern.pattern}' finds no writer in {name}.")
