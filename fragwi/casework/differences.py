"""Say in sentences how two JSON results of one case differ."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

TOLERANCE = 1e-4
"""Numbers this close are the same: processors round sums differently."""

_PARTS = {"questioned": "questioned page", "specimens": "specimen", "population": "population page"}
_CHANGES = {
    "sha256": "has changed",
    "writer": "has another writer",
    "region": "has another region",
    "fingerprint": "is read differently, or its layout file has changed",
}


def located(document: Any, run_in: str | Path, base: str | Path | None = None) -> Any:
    """With every path relative to the case's folder, so that a moved case is the same case."""
    if isinstance(document, list):
        return [located(item, run_in, base) for item in document]
    if not isinstance(document, dict):
        return document
    copy = {}
    for key, value in document.items():
        if key in ("path", "questioned", "layout") and isinstance(value, str):
            whole = Path(run_in, value)
            inside = whole.is_relative_to(base or run_in)
            copy[key] = str(whole.relative_to(base or run_in) if inside else whole)
        else:
            copy[key] = located(value, run_in, base)
    return copy


def input_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for part, noun in _PARTS.items():
        before, after = (_by_place(side["inputs"].get(part, ())) for side in (old, new))
        named = []
        for place in before | after:
            title = f"The {noun} {place[0]}{f', page {place[1]},' if place[1] > 1 else ''}"
            if place not in after:
                named.append(f"{title} is no longer used.")
            elif place not in before:
                named.append(f"{title} is new.")
            elif key := next((k for k in _CHANGES if before[place][k] != after[place][k]), None):
                named.append(f"{title} {_CHANGES[key]}.")
        yield from named
        if not named and old["digests"].get(part) != new["digests"].get(part):
            yield f"The {noun}s, their writers or their order have changed."
    if old["model"] != new["model"]:
        yield f"The model's hash was {old['model'][:12]} and is {new['model'][:12]}."


def _by_place(entries: list[dict[str, Any]]) -> dict[tuple[str, int, int], dict[str, Any]]:
    """By path, page and count, since a manifest may list several regions of one page."""
    counts: Counter[tuple[str, int]] = Counter()
    found = {}
    for entry in entries:
        counts[page := (entry["path"], entry["page"])] += 1
        found[(*page, counts[page])] = entry
    return found


def result_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    if "results" not in new:
        yield from _figure_changes("The comparison", old, new)
        # A single page's result is the comparison's, and 0.1.0 recorded none.
        if len(old.get("pages", ())) < 2:
            return
    key = "results" if "results" in new else "pages"
    before, after = (
        _by_place([result | {"path": result["questioned"]} for result in side[key]])
        for side in (old, new)
    )
    for place in before | after:
        title = f"{place[0]}, page {place[1]}"
        if place not in before or place not in after:
            yield f"{title}: only the {'new' if place in after else 'saved'} run has a result."
            continue
        yield from _figure_changes(title, before[place], after[place])
        ranked = zip_longest(before[place]["candidates"], after[place]["candidates"])
        for rank, (was, now) in enumerate(ranked, 1):
            yield from _figure_changes(f"{title}, rank {rank}", was or {}, now or {})


def _figure_changes(title: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    changes = [
        f"{key} was {_shown(old.get(key))} and is {_shown(new.get(key))}"
        for key in ("outcome", "writer", "score", "standard_score", "log10_lr", "capped")
        if not _equal(old.get(key), new.get(key))
    ]
    was, now = ([caution["kind"] for caution in side.get("cautions", ())] for side in (old, new))
    if "cautions" in old and was != now:
        changes.append(f"the cautions were {was} and are {now}")
    if changes:
        yield f"{title}: {'; '.join(changes)}."


def _equal(old: Any, new: Any) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return old == new


def _shown(value: Any) -> str:
    return f"{value:.4f}" if isinstance(value, float) else repr(value)


def version_changes(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            yield f"{name} was {old.get(name, 'absent')} and is {new.get(name, 'absent')}."
