"""The real pipeline, on a small training budget."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import papermill
import pytest
import torch

from recourse_book.text import CODES, Polyjuice, checkpoint, decoding, obeys, reader, smallest_flips
from recourse_book.text.decoding import Slots
from recourse_book.text.flips import telling_words
from recourse_book.text.guiding import narrowed
from recourse_book.text.measures import obedience
from recourse_book.text.prompts import ANSWER
from recourse_book.text.words import edit_share, words

KIDS = "It is great for kids."
# So small a model fails on any one sentence too often, so some tests try several.
REVIEWS = [KIDS, "The acting was terrible.", "This movie is really boring.", "I liked the story."]


def test_fine_tuning_lowers_the_loss_on_examples_of_all_eight_codes(generator, text_examples):
    losses, examples = generator.record["losses"], pd.DataFrame(generator.record["examples"])
    assert np.mean(losses[-5:]) < 0.7 * np.mean(losses[:2])
    assert examples["count"].sum() == text_examples
    assert set(examples["code"]) == set(CODES)
    assert set(examples.query("made_by == 'rules'")["code"]) == {"shuffle", "restructure"}


@pytest.mark.parametrize("code", ["lexical", "insert", "delete"])
def test_rewrites_are_distinct_obedient_and_closest_first(generator, code):
    found = {text: generator.perturb(text, code=code, n=4) for text in REVIEWS}
    assert 2 <= max(map(len, found.values())) <= 4
    for original, rewrites in found.items():
        assert len({words(text) for text in [original, *rewrites]}) == len(rewrites) + 1
        assert all(obeys(code, original, text) for text in rewrites)
        sizes = [edit_share(original, text) for text in rewrites]
        assert sizes == sorted(sizes)


def test_the_seed_alone_decides_the_samples(generator):
    state = torch.get_rng_state()
    first, again, other = (generator.candidates(KIDS, seed=s)["text"].tolist() for s in (1, 1, 2))
    assert first == again != other
    assert torch.equal(state, torch.get_rng_state())


def test_a_batch_is_filled_as_each_request_would_be_alone(generator, monkeypatch):
    monkeypatch.setattr(decoding, "TOP_K", 1)
    form = generator.format
    requests = [
        Slots("lexical", ((2, 3),)),
        Slots("negation", ((2, 2),)),
        Slots("resemantic", ((1, 5),)),
        Slots("lexical", ((0, 1), (4, 5))),
    ]
    batched = decoding.sample_fills(generator.model, form, KIDS, requests, seed=0)
    assert sum(fills is not None for fills in batched) >= 3
    for request, fills in zip(requests, batched, strict=True):
        prompt = form.opening(KIDS) + form.request(KIDS, *request)
        ids = list(prompt)
        while fills and ids.count(form.ids[ANSWER]) < len(fills):
            with torch.inference_mode():
                batch = torch.tensor([ids], device=generator.model.device)
                scores = generator.model(batch).logits[0, -1].cpu()
                ids.append(int(narrowed(scores, form, KIDS, request, ids[len(prompt) :]).argmax()))
        assert form.fills(ids[len(prompt) :]) == (fills or [])


def test_reading_a_tree_equals_reading_each_sequence(generator, monkeypatch):
    monkeypatch.setattr(reader, "_CHUNK", 3)
    sequences = [[10, 20, 30, 40], [10, 20, 31], [11, 20, 30, 40, 50], [10, 20, 30, 40]]
    tree = reader.Reader(generator.model)
    for ids in sequences:
        with torch.inference_mode():
            alone = generator.model(torch.tensor([ids], device=generator.model.device)).logits
        shared = tree.next_token(tree.add(ids))
        torch.testing.assert_close(shared, alone[0].log_softmax(1).cpu(), atol=1e-3, rtol=0)


def test_a_shuffle_uses_each_covered_word_once(generator):
    text = "The plot is implausible and dull."
    for blanked in ("The plot is [BLANK].", "The [BLANK] is implausible and [BLANK]."):
        samples = generator.candidates(text, "shuffle", blanked=blanked)
        assert samples["obeys"].any()
        assert all(sorted(words(each)) == sorted(words(text)) for each in samples["text"])


def test_only_the_readers_blank_changes(generator):
    rewrites = generator.perturb(KIDS, "lexical", blanked="It is [BLANK] for kids.")
    assert rewrites
    assert all(text.startswith("It is") and text.endswith(" for kids.") for text in rewrites)


def test_markup_and_markers_in_a_sentence_stay_text(generator):
    odd = "<b>[SEP]</b> <|perturb|> [negation] [ANSWER] [EMPTY] <|endoftext|>"
    ids = generator.format.text(odd)
    assert max(ids) < generator.format.tokenizer.eos_token_id
    samples = generator.candidates(f"It is great {odd} for kids.", "lexical")
    assert samples["new"].any()
    assert all(odd in text for text in samples["text"])


def test_a_blank_typed_in_the_text_stays_text_with_a_hint(generator):
    with pytest.warns(UserWarning, match="use blanked="):
        samples = generator.candidates("It is [BLANK] for kids.", "lexical")
    assert all("[BLANK]" in text for text in samples["text"])


@pytest.mark.parametrize("text", ["Wow", "<b>", "a " + "🙂" * 99])
def test_the_shortest_and_longest_texts_are_served(generator, text):
    blanked = f"{text} [BLANK]"
    samples = generator.candidates(text, "insert", n=1, blanked=blanked)
    assert samples["new"].any()
    assert all(rewrite.startswith(text) for rewrite in samples["text"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": ""}, "no words"),
        ({"text": " ?! "}, "no words"),
        ({"text": None}, "must be a string"),
        ({"text": "bad \ud800"}, "not valid Unicode"),
        ({"text": "so " * 41}, "limit is 40 words"),
        ({"text": "x" * 1_000_000}, "400 bytes"),
        ({"code": "negate"}, "Did you mean 'negation'"),
        ({"n": 0}, "at least 1"),
        ({"n": 21}, "at most 20"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_is_refused_with_its_remedy(generator, arguments, message):
    with pytest.raises(ValueError, match=message):
        generator.perturb(**{"text": KIDS} | arguments)


def test_the_fluency_filter_tells_english_from_word_salad(generator):
    rewrites = ["It is bad for kids.", "It is great kids for.", "It is great for.", KIDS]
    scores = generator.fluency(KIDS, rewrites)
    assert scores["fluent"].tolist() == [True, False, False, True]
    assert scores["drop"].iloc[-1] == pytest.approx(0, abs=1e-3)
    assert not generator.fluency("It is very good.", ["It is very very good."])["fluent"].item()


def test_a_second_load_needs_neither_training_nor_the_pairs(generator, text_examples, monkeypatch):
    monkeypatch.delenv("RECOURSE_BOOK_CAD")
    assert Polyjuice.load(examples=text_examples).folder == generator.folder
    assert Polyjuice.load(str(generator.folder)).perturb(KIDS) == generator.perturb(KIDS)
    for other in ({"examples": 17}, {"seed": 1}, {"base_model": "openai-community/gpt2"}):
        with pytest.raises(ValueError, match="rules out downloading"):
            Polyjuice.load(**{"examples": text_examples} | other)


def test_an_interrupted_save_leaves_no_checkpoint(generator, monkeypatch, tmp_path):
    class Model:
        def save_pretrained(self, folder):
            folder.mkdir()
            (folder / "config.json").write_text("{}")
            raise KeyboardInterrupt

    pairs = checkpoint.load_pairs("dev")
    monkeypatch.setenv("RECOURSE_BOOK_CACHE", str(tmp_path))
    monkeypatch.setattr(checkpoint, "load_pairs", lambda split: pairs)
    monkeypatch.setattr(checkpoint, "fine_tune", lambda *settings: (Model(), None, []))
    with pytest.raises(KeyboardInterrupt):
        Polyjuice.load(examples=16)
    assert list((tmp_path / "text").iterdir()) == []


def test_a_folder_that_is_no_whole_checkpoint_is_refused(generator, tmp_path):
    with pytest.raises(ValueError, match="holds no readable"):
        Polyjuice.load(tmp_path)
    for name in (checkpoint.RECORD, "config.json"):
        shutil.copy(generator.folder / name, tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="Could not load the model"):
        Polyjuice.load(tmp_path)
    with pytest.raises(ValueError, match="either"):
        Polyjuice.load(generator.folder, examples=100)


def test_flips_get_the_other_class(generator, sentiment):
    found = {text: smallest_flips(generator, sentiment, text) for text in REVIEWS}
    assert sum(not flips.empty for flips in found.values()) >= 2
    for text, flips in found.items():
        before, *after = sentiment([text, *flips["text"]])
        assert all((chance >= 0.5) != (before >= 0.5) for chance in after)
        assert flips["probability"].tolist() == pytest.approx(after, abs=1e-4)
        assert flips["edit"].is_monotonic_increasing


def test_a_classifier_that_never_changes_has_no_flips(generator):
    assert smallest_flips(generator, lambda texts: np.ones(len(texts)), KIDS).empty
    with pytest.raises(ValueError, match="one probability for each"):
        smallest_flips(generator, lambda texts: np.ones((len(texts), 2)), KIDS)


def likes_great(texts):
    return np.array([0.9 if "great" in text else 0.1 for text in texts])


def test_the_most_telling_word_comes_first():
    assert telling_words(likes_great, KIDS)[0] == (2, 3)


def test_quality_matches_a_set_scored_on_paper(generator, chapter):
    rewrites = {KIDS: ["It is bad for kids.", "It was great for adults."], "Fine.": []}
    scores = chapter["quality"](rewrites, likes_great, generator.fluency)
    del scores["Fluency drop"]
    assert scores == pytest.approx(
        {"Sentences answered": 0.5, "Validity": 0.5, "Proximity": 0.3, "Diversity": 0.6}
    )


def test_obedience_is_counted_at_each_stage():
    samples = pd.DataFrame(
        {
            "obeys": [True, False, False, False],
            "unchecked": [True, True, False, False],
            "returned": [True, False, False, False],
            "original": ["a", "a", "b", "b"],
        }
    )
    assert obedience(samples.assign(code="insert")).loc["insert"].tolist() == [0.25, 0.5, 1, 0.5]


def test_the_chapter_runs_cleanly(generator, text_examples, text_cache, tmp_path):
    chapter = Path(__file__).parents[2] / "notebooks" / "text.ipynb"
    parameters = {
        "text_afresh": True,
        "text_examples": text_examples,
        "text_sentences": 1,
        "text_originals": 5,
        "text_sentence": "It is <b>great</b> for kids.",
    }
    done = papermill.execute_notebook(
        chapter, tmp_path / "text.ipynb", parameters, progress_bar=False, cwd=tmp_path
    )
    outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    assert any("image/png" in output.get("data", {}) for output in outputs)
    shown = [
        output["data"].get("text/html", "") + output["data"].get("text/markdown", "")
        for output in outputs
        if "data" in output
    ]
    assert "&lt;b&gt;" in "".join(shown)
    assert "<b>" not in "".join(shown)
    assert str(text_cache) not in str(outputs)
