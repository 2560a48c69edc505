"""Keep a spreadsheet or a terminal from obeying text, and undo that on reading."""

import re

# Where a semicolon or a tab is the separator, a spreadsheet starts a cell in the middle of ours.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=['"\s]*[-=+@\uff0d\uff1d\uff0b\uff20])"""
_TO_GUARD = re.compile(_CELL_START + _FORMULA)
_GUARDED = re.compile(_CELL_START + "'" + _FORMULA)
_KEPT_ZEROS = re.compile(r'="([^"]*)"')
# Control characters, and those that turn the direction of text. Tabs and line ends are text.
_CONTROL = re.compile(
    r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]|\r(?!\n)"
)
_SPELLED = re.compile(r"<U\+([0-9A-F]{4})>")  # not with a backslash, which paths hold


def guarded(text: str) -> str:
    """Spell out control characters, and put an apostrophe before what looks like a formula."""
    text = _CONTROL.sub(lambda control: f"<U+{ord(control[0]):04X}>", text)
    return _TO_GUARD.sub(r"\1'", text)


def unguarded(cell: str) -> str:
    """The text that was `guarded`, or that an export wrapped as ``="007"`` to keep its zeros."""
    wrapped = _KEPT_ZEROS.fullmatch(cell)
    return wrapped[1] if wrapped else _SPELLED.sub(_control, _GUARDED.sub(r"\1", cell))


def _control(spelled: re.Match[str]) -> str:
    character = chr(int(spelled[1], 16))
    return character if _CONTROL.match(character) else spelled[0]
