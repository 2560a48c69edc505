"""Write the files that users ask for, and replace none but an earlier output of the same kind."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from fragwi.errors import CaseError, SettingsError
from fragwi.storage.files import replace_file

_END = 65_536  # bytes at each end of a file in which its mark is looked for


@dataclass(frozen=True)
class OutputKind:
    """A kind of file that fragwi writes, and how one is told from a user's own.

    Attributes
    ----------
    name
        With its article, as in "a report".
    suffixes
        Those that its name may end in, in lower case.
    mark
        A regular expression that is found near the start or the end of each such file.
    advice
        A sentence for someone who gave another suffix.
    """

    name: str
    suffixes: tuple[str, ...]
    mark: bytes
    advice: str = ""

    def check(self, path: str | os.PathLike[str]) -> Path:
        """Refuse a place that `write` would refuse. Call it before any long work."""
        path = Path(path)
        if not path.parent.is_dir():
            raise SettingsError(f"The folder {path.parent} does not exist.")
        if os.path.lexists(path) and not self._may_replace(path):
            raise SettingsError(
                f"{path} exists and is not {self.name} by fragwi, so it is not replaced."
            )
        if path.suffix.lower() not in self.suffixes:
            rule = f"The name of {self.name} ends in {', '.join(self.suffixes)}, not {path.name!r}."
            raise SettingsError(f"{rule} {self.advice}".strip())
        return path

    def write(self, path: str | os.PathLike[str], content: bytes | memoryview) -> None:
        """An earlier output is replaced only once the new one is complete."""
        path = self.check(path)
        assert self._is_marked(content[:_END], content[-_END:]), "it could never be replaced"
        try:
            replace_file(path.resolve(), content)
        except OSError as error:
            raise CaseError(f"{path} cannot be written: {error.strerror}.") from error

    def _may_replace(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_END)
            file.seek(max(path.stat().st_size - _END, 0))
            return not head or self._is_marked(head, file.read())

    def _is_marked(self, head: bytes | memoryview, tail: bytes | memoryview) -> bool:
        return any(re.search(self.mark, end, re.DOTALL) for end in (head, tail))
