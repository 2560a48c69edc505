"""Numbers and lists as a lay reader would say them."""

from collections.abc import Iterable
from typing import Any

from fragwi.evidence.simulation import Staged
from fragwi.reporting.text import counted

_WEAR = {
    Staged.BROAD_PEN: "a broad pen",
    Staged.COARSE: "a coarse or blurred scan",
    Staged.DAMAGED: "a damaged copy or faint ink",
}


def signed(number: float, decimals: int = 3) -> str:
    return f"{number:+z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def rounded(number: float) -> int:
    """To two significant figures, and whole."""
    return round(float(f"{number:.2g}"))


def frequency(share: float) -> str:
    """A share above 0 as so many in so many. It is never rounded to none or to all.

    Examples
    --------
    >>> [frequency(share) for share in (0.00076, 0.04, 0.372, 0.998, 1)]
    ['1 in 1,300', '1 in 25', '37 in 100', '99 in 100', 'all']
    """
    if share < 0.1:
        return f"1 in {rounded(1 / share):,}"
    return "all" if share == 1 else f"{min(round(100 * share), 99)} in 100"


def in_a_row(words: Iterable[str], last: str = "and") -> str:
    *others, final = list(words) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def wear_text(wear: Staged) -> str:
    return in_a_row((words for kind, words in _WEAR.items() if kind in wear), "or")


def setting_text(setting: Any) -> str:
    if isinstance(setting, list):
        return ", ".join(map(str, setting)) or "none"
    return "not set" if setting is None else str(setting)


def css_string(text: str) -> str:
    """Every character by its number, so that none can end the string or the style sheet."""
    return "".join(f"\\{ord(character):06x}" for character in text)


FILTERS = (signed, counted, rounded, frequency, in_a_row, wear_text, setting_text, css_string)
