"""Let an object that never changes keep what was worked out from it."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Value = TypeVar("Value")


class Remembering:
    def remembered(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """What `make` returns, worked out once for this object and kept in memory only."""
        memory = vars(self).setdefault("_memory", {})
        if key not in memory:
            memory[key] = make()
        return memory[key]

    def remember_from(self, other: "Remembering", keys: Iterable[Hashable]) -> None:
        """Take over what `other` has worked out under `keys`, as holding for this object too."""
        theirs, own = vars(other).get("_memory", {}), vars(self).setdefault("_memory", {})
        own.update({key: theirs[key] for key in keys if key in theirs})
