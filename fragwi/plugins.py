"""Look up backends, detectors, commands and options, which all register by entry point."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from fragwi.errors import SettingsError

_installed = cache(entry_points)


@cache
def registered(kind: str) -> dict[str, EntryPoint]:
    """The entry points of the group ``fragwi.<kind>``, by name."""
    return {point.name: point for point in _installed().select(group=f"fragwi.{kind}")}


def load_plugin(kind: str, name: str) -> Any:
    points = registered(kind)
    if name not in points:
        raise SettingsError(f"{name!r} is not one of the {kind}: {', '.join(sorted(points))}.")
    return points[name].load()
