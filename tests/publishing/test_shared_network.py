"""A build trains the book's network once, and every chapter gets the same one."""

from recourse_book.chapter import load_model, open_case


def test_later_chapters_take_the_first_ones_network_unless_their_parameters_differ(
    tmp_path, monkeypatch
):
    trained = []

    def train(settings, data):
        trained.append(load_model(settings, data))
        return trained[-1]

    monkeypatch.setenv("RECOURSE_BOOK_SCRATCH", str(tmp_path))
    monkeypatch.setattr("recourse_book.chapter.case.load_model", train)
    monkeypatch.setattr("recourse_book.chapter.case.use_theme", lambda: None)
    _, again, other = (open_case({"dataset": "german", "seed": seed}) for seed in (0, 0, 1))
    assert len(trained) == 2
    for case, model in zip((again, other), trained, strict=True):
        assert case.model.data is case.data
        assert (case.model.probability(case.data.test) == model.probability(case.data.test)).all()
