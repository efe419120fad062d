"""The kinds of option that a method takes. Each carries its check, which `Method` runs."""

from functools import partial
from typing import Annotated

from recourse_book.util.validation import require_count, require_flag, require_number

Flag = Annotated[bool, require_flag]
Count = Annotated[int, require_count]
CountOrZero = Annotated[int, partial(require_count, least=0)]
# These take memory for every applicant at once.
UpTo100 = Annotated[int, partial(require_count, most=100)]
UpTo1000 = Annotated[int, partial(require_count, most=1000)]
UpTo10000 = Annotated[int, partial(require_count, most=10_000)]
Positive = Annotated[float, require_number]
Weight = Annotated[float, partial(require_number, allow_low=True)]
Share = Annotated[float, partial(require_number, high=1)]
