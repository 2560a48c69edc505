"""Likelihood ratios in words."""

SCALE: tuple[tuple[float, str], ...] = (
    (2, "weak"),
    (10, "moderate"),
    (100, "moderately strong"),
    (1_000, "strong"),
    (10_000, "very strong"),
)
"""Each word holds from its ratio up to the next. Below the first, neither side is supported."""


def verbal_sentence(log10_lr: float, capped: bool = False, *, decides: bool = True) -> str:
    """State a ratio as support for a proposition, never as the probability of one.

    A ratio that `decides` nothing gets no word of the scale, which would contradict the outcome.

    Examples
    --------
    >>> verbal_sentence(0.1)
    'The findings are about as probable with one writer as with two: they support neither.'
    """
    # Rounded first, so that the number and the word never disagree.
    ratio = float(f"{10 ** abs(log10_lr):.2g}")
    words = [word for start, word in SCALE if ratio >= start]
    if not words:
        return (
            "The findings are about as probable with one writer as with two: they support neither."
        )
    favoured, other = "the same writer", "different writers"
    if log10_lr < 0:
        favoured, other = other, favoured
    odds = f"about {ratio:,.0f} times as probable with {favoured} as with {other}"
    if not decides:
        return f"The score alone is {odds}, but that does not decide this case."
    sentence = f"The findings are {odds}: {words[-1]} support for {favoured}."
    if capped:
        sentence += " The ratio is capped at the most that the calibration data can support."
    return sentence
