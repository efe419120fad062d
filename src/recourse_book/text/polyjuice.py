"""The generator: place blanks, fill them, filter, and rank."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from recourse_book.text.checkpoint import checkpoint_folder, read_record, train_checkpoint
from recourse_book.text.codes import CODES, obeys
from recourse_book.text.decoding import sample_fills, willingness
from recourse_book.text.fluency import Fluency
from recourse_book.text.guiding import Slots
from recourse_book.text.inputs import find_blanks, require_sentence, show_blanks
from recourse_book.text.placement import draw_blanks
from recourse_book.text.prompts import BLANK, Format
from recourse_book.text.sources import pretrained, transformers
from recourse_book.text.training import BATCH
from recourse_book.text.tuning import TUNING
from recourse_book.text.words import edit_share, splice, words
from recourse_book.util.validation import require_choice, require_count, require_seed

BASE_MODEL = "distilbert/distilgpt2"
EXAMPLES = 6400
MOST_REWRITES = 20
_COLUMNS = {"text": str, "code": str, "blanked": str, "new": bool, "obeys": bool, "edit": float}


class Polyjuice:
    """A GPT-2 model that rewrites a sentence a little, under a control code. Use `load`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record = read_record(folder)
        self.model, tokenizer = pretrained("AutoModelForCausalLM", folder)
        self.format = Format(tokenizer)
        self.fluency = Fluency(self.record["base_model"])

    @classmethod
    def load(
        cls,
        folder: str | Path | None = None,
        *,
        base_model: str | Path = BASE_MODEL,
        examples: int = EXAMPLES,
        seed: int = 0,
    ) -> Self:
        """Read the checkpoint with these settings, fine-tuning it first if the cache lacks it.

        Or read the one in `folder`, which is a copy of some generator's `.folder`.
        """
        transformers()  # without it, fail before anything is downloaded
        if folder is not None:
            if (base_model, examples, seed) != (BASE_MODEL, EXAMPLES, 0):
                raise ValueError("Give either a checkpoint's folder or settings to fine-tune with.")
            return cls(Path(folder).expanduser())
        require_count("examples", examples, least=BATCH)
        require_seed(seed)
        local = Path(base_model).expanduser()
        name = str(local.resolve() if local.is_dir() else base_model)
        settings = (name, int(examples), int(seed))
        cached = checkpoint_folder(*settings)
        if not cached.exists():
            train_checkpoint(cached, *settings)
        return cls(cached)

    def perturb(
        self,
        text: str,
        code: str | None = None,
        n: int = 5,
        seed: int = 0,
        *,
        blanked: str | None = None,
    ) -> list[str]:
        """Up to n distinct, fluent rewrites that obey the code, closest first.

        With no code, all eight are tried. To choose where the text changes, repeat it in
        `blanked` with a [BLANK] in each place: "It is [BLANK] for kids."
        """
        return best(self.candidates(text, code, n, seed, blanked=blanked), n)["text"].tolist()

    def candidates(
        self,
        text: str,
        code: str | None = None,
        n: int = 5,
        seed: int = 0,
        *,
        blanked: str | None = None,
    ) -> pd.DataFrame:
        """Every sample that `perturb` chooses from, with the verdict of each filter."""
        require_sentence(text)
        if code is not None:
            require_choice("control code", code, CODES)
        require_count("n", n, most=MOST_REWRITES)
        require_seed(seed)
        codes = list(CODES) if code is None else [code]
        tries = {each: TUNING[each].tries * max(n, 4) // min(len(codes), 4) for each in codes}
        if blanked is None:
            if BLANK in text:
                message = f"{BLANK} in the text is read as text. To place a blank, use blanked=."
                warnings.warn(message, stacklevel=3)
            requests = self.place(text, tries, seed)
        else:
            blanks = find_blanks(text, blanked)
            requests = [Slots(each, blanks) for each in codes for _ in range(tries[each])]
        return self.judge(text, self.fill(text, requests, seed))

    def place(self, text: str, tries: dict[str, int], seed: int) -> list[Slots]:
        """Draw blanks for so many tries of each code."""
        rng = np.random.default_rng(seed)
        requests = []
        for code, count in tries.items():
            blanks = draw_blanks(self.record["placement"], text, code, count, rng)
            drawn = [Slots(code, (blank,)) for blank in blanks]
            if (
                code in ("quantifier", "shuffle") and drawn
            ):  # draw again, by how well the code fits each place
                fit = np.array(willingness(self.model, self.format, text, drawn)) + 1e-12
                drawn = [drawn[k] for k in rng.choice(len(drawn), len(drawn), p=fit / fit.sum())]
            requests += drawn
        return requests

    def answers(self, text: str, requests: Sequence[Slots], seed: int) -> list[list[str] | None]:
        """What the model writes in the blanks of each request, or None if it does not finish."""
        return sample_fills(self.model, self.format, text, requests, int(seed))

    def fill(self, text: str, requests: Sequence[Slots], seed: int) -> pd.DataFrame:
        """One sample a request. It is `new` unless it copies the text or an earlier sample."""
        answers = self.answers(text, requests, seed)
        seen, rows = {(), words(text)}, []
        for (code, blanks), fills in zip(requests, answers, strict=True):
            # An unfinished answer changes nothing, and so counts against the model.
            rewrite = text if fills is None else splice(text, blanks, fills)
            obeyed = obeys(code, text, rewrite)
            new = words(rewrite) not in seen
            seen.add(words(rewrite))
            blanked = show_blanks(text, blanks)
            rows.append((rewrite, code, blanked, new, obeyed, edit_share(text, rewrite)))
        return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)

    def judge(self, text: str, samples: pd.DataFrame) -> pd.DataFrame:
        """Add the columns of `Fluency` to a table of samples."""
        distinct = samples["text"].drop_duplicates()
        return samples.join(self.fluency(text, distinct.tolist()).set_index(distinct), on="text")


def closest_first(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.sort_values(["edit", "drop"], ignore_index=True)


def best(samples: pd.DataFrame, n: int) -> pd.DataFrame:
    """The n closest samples that pass every filter."""
    return closest_first(samples[samples["new"] & samples["fluent"] & samples["obeys"]]).head(n)
