"""Check a reader's sentence, and find the blanks that they placed in it."""

import re
from itertools import accumulate

from recourse_book.text.prompts import BLANK
from recourse_book.text.words import Span, kept_pieces, tokens, words

MOST_WORDS = 40
# In UTF-8, so that the model's context can hold any sentence twice, whatever its script.
MOST_BYTES = 400
MOST_BLANKS = 3


def require_sentence(text: object) -> None:
    """Refuse anything but one sentence that the generator can hold."""
    if not isinstance(text, str):
        raise ValueError(f"The text must be a string, not {type(text).__name__}.")
    try:
        size = len(text.encode())
    except UnicodeEncodeError as error:
        raise ValueError("The text is not valid Unicode. Check how it was decoded.") from error
    if size > MOST_BYTES or len(words(text)) > MOST_WORDS:
        raise ValueError(
            f"The text is too long: the limit is {MOST_WORDS} words and {MOST_BYTES} bytes. "
            "Give one sentence at a time."
        )
    if not words(text):
        raise ValueError("The text has no words. Give a sentence such as 'It is great for kids.'")


def find_blanks(text: str, blanked: object) -> tuple[Span, ...]:
    """The tokens of `text` that each [BLANK] of `blanked` stands for; perhaps none."""
    if not isinstance(blanked, str) or not 1 <= blanked.count(BLANK) <= MOST_BLANKS:
        raise ValueError(f"blanked must be the text with 1 to {MOST_BLANKS} {BLANK} put in it.")
    # Matching on tokens, each closed by a separator, keeps a blank from splitting a word.
    pieces = [_joined(tokens(piece)) for piece in blanked.split(BLANK)]
    if not all(pieces[1:-1]):
        raise ValueError(f"Two {BLANK} stand side by side. One can cover several words.")
    parts = tokens(text)
    match = re.fullmatch("((?:[^ ]+ )*?)".join(map(re.escape, pieces)), _joined(parts))
    if match is None:
        raise ValueError(
            f"blanked must repeat the text exactly, but for a {BLANK} in place of whole words "
            "or between them."
        )
    starts = list(accumulate((len(part.strip()) + 1 for part in parts), initial=0))
    spans = (match.span(group) for group in range(1, len(pieces)))
    return tuple((starts.index(i), starts.index(j)) for i, j in spans)


def show_blanks(text: str, blanks: tuple[Span, ...]) -> str:
    """The sentence with [BLANK] in place of these spans of its tokens."""
    return f" {BLANK}".join(kept_pieces(text, blanks)).strip()


def _joined(parts: list[str]) -> str:
    return "".join(part.strip() + " " for part in parts)
