"""Dictionary order, as R sorts text in a usual locale."""

import unicodedata

# Unicode's collation puts these before the digits and letters, in this order.
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
# Letters that Unicode does not decompose into a base and an accent.
_LETTERS = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i"}
_PRIMARY = str.maketrans(
    {mark: chr(rank + 1) for rank, mark in enumerate(_PUNCTUATION)}
    | _LETTERS
    | {chr(accent): "" for accent in range(0x300, 0x370)}
)


def dictionary_order(text: str) -> tuple[str, str, str]:
    """A sort key: by letters, then by accents, then lower case before upper."""
    decomposed = unicodedata.normalize("NFKD", text)
    folded = decomposed.casefold()
    return folded.translate(_PRIMARY), folded, text.swapcase()
