"""Show users' text as text."""


def printable(text: object) -> str:
    """Spell out control characters, which a label could use to rewrite what is around it."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def shortened(text: str, letters: int) -> str:
    """Printable, and without its middle if it is too long: a path's end tells most."""
    text = printable(text)
    return text if len(text) <= letters else f"{text[:14]}…{text[15 - letters :]}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
