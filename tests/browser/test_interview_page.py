"""The interview, played as a reader would play it: on the book's page, and on an awkward table."""

from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from chapters import defined_in
from test_classroom_pages import ALONE, PHONE, awkward_case, leave_and_return, on_screen, visit

import recourse_book as rb
from recourse_book.chapter.case import open_case
from recourse_book.publishing.parameters import declared

interview_page = defined_in("interview").interview_page


@pytest.fixture(scope="module", params=["book", "awkward"])
def pages(request, tmp_path_factory):
    """The page's folder, with Python's own copies of its interviews."""
    if request.param == "book":
        site = request.getfixturevalue("site")
        source = nbformat.read(site / "_sources" / "notebooks" / "interview.ipynb", as_version=4)
        given = {key: p.default for key, p in declared("interview", source).items()}
        settings = [given[name] for name in ("n_playable", "n_searches", "seed")]
        interviews, _ = defined_in("interview").playable(open_case(given), *settings)
        return SimpleNamespace(folder=site / "notebooks", interviews=interviews)
    case, folder = awkward_case(), tmp_path_factory.mktemp("pages")
    frozen = rb.Constraints(frozen=case.data.controls.names)
    known = rb.Cost({"count": 0.5, "grade": 0.3})
    interviews = [
        rb.Interview(case.model, case.applicant, searches=32, options=2, cost=known),
        rb.Interview(case.model, case.applicants.head(1), searches=32),
        rb.Interview(case.model, case.applicant, searches=1, constraints=frozen),
    ]
    interview_page(interviews).save(folder / "interview.html")
    return SimpleNamespace(folder=folder, interviews=interviews)


def offered(page):
    plans = page.locator(".rb-plans .rb-plan").all()
    return [" ".join(plan.locator("li").all_text_contents()) for plan in plans]


def choose(page, position):
    page.get_by_role("button", name=f"Choose plan {position + 1}").click()


def test_the_same_choices_give_pythons_questions_weights_and_advice(page, pages, errors):
    visit(page, pages, "interview")
    rng, advised = np.random.default_rng(0), set()
    for who, interview in enumerate(pages.interviews):
        page.select_option(".rb-applicant", str(who))
        interview.restart()
        for _ in range(6):
            note, *plans = repr(interview.ask()).split("\n")
            assert page.text_content(".rb-prompt").endswith(note)
            named = enumerate(offered(page))
            assert [f"Plan {i + 1}: {plan} [choose({i})]" for i, plan in named] == plans
            shown = page.locator(".rb-belief data").evaluate_all("all => all.map((e) => +e.value)")
            moved = interview.belief.efforts.any(axis=0)
            assert shown == pytest.approx(interview.belief.hardness[moved], rel=1e-9)
            labels = np.array([control.label for control in interview.controls])[moved]
            assert page.locator(".rb-belief span").all_text_contents() == labels.tolist()
            advice = interview.advice()
            words = [advice.sentences(one, ranges=False) for one in advice.counterfactuals.index]
            assert [page.locator(".rb-advice li").all_text_contents()] == (words or [[]])
            advised.add((who, str(words)))
            if not plans:
                break
            choose(page, position := rng.integers(len(plans)))
            interview.choose(position)
    assert len(advised) > len(pages.interviews)
    assert errors == []


def test_the_keyboard_chooses_undoes_and_starts_again(page, pages):
    visit(page, pages, "interview")
    page.locator(".rb-refusals input:visible").last.focus()
    screens = []
    for _ in range(2):
        screens.append(on_screen(page))
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        assert on_screen(page) not in screens
    assert "(plan 2, plan 2)" in page.inner_text(".rb-basis")
    for key in ("Shift+Tab", "Shift+Tab", "Space"):
        page.keyboard.press(key)
    assert on_screen(page) == screens[1]
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert on_screen(page) == screens[0]
    assert page.is_disabled(".rb-undo") and page.locator(".rb-prompt:focus").count() == 1


@ALONE
def test_a_double_click_answers_one_question(page, pages):
    visit(page, pages, "interview")
    for detail in (1, 2):
        page.locator(".rb-plans button").first.dispatch_event("click", {"detail": detail})
    assert "After 1 choice (plan 1)" in page.inner_text(".rb-basis")
    assert page.inner_text(".rb-news").startswith("You chose plan 1.")


@ALONE
def test_the_advice_is_never_a_plan_that_was_turned_down(page, pages):
    visit(page, pages, "interview")
    rng, turned_down = np.random.default_rng(0), set()
    for _ in range(12):
        if not (plans := offered(page)):
            page.click(".rb-restart")
            turned_down = set()
            continue
        choose(page, position := rng.integers(len(plans)))
        turned_down = (turned_down | set(plans)) - {plans[position]}
        assert " ".join(page.locator(".rb-advice li").all_text_contents()) not in turned_down


def test_refusals_leave_pythons_plans_until_every_plan_needs_one(page, pages):
    visit(page, pages, "interview")
    interview, names = pages.interviews[0], []
    choose(page, 1)
    before = on_screen(page)
    for control in np.array(list(interview.controls), object)[interview.belief.efforts.any(axis=0)]:
        page.locator(".rb-refusals").get_by_label(control.label, exact=True).check()
        names.append(control.name)
        try:
            interview.rule_out(*names)
        except ValueError as error:
            why = str(error)
            break
        note, *plans = repr(interview.ask()).split("\n")
        assert page.text_content(".rb-prompt").endswith(note) and len(offered(page)) == len(plans)
        advice = interview.advice().sentences(interview.applicant.index[0], ranges=False)
        assert page.locator(".rb-advice li").all_text_contents() == advice
    interview.rule_out()
    for way in ("reload", "back"):
        leave_and_return(page, way)
        assert page.text_content(".rb-prompt") == why and page.is_hidden(".rb-advice")
    for _ in names:
        page.locator(".rb-refusals :checked").first.click()
    assert on_screen(page) == before


@pytest.mark.parametrize("name", ["explorer", "interview", "questionnaire"])
def test_back_to_top_covers_no_button_on_a_phone(page, site, name):
    page.set_viewport_size(PHONE)
    visit(page, SimpleNamespace(folder=site / "notebooks"), name)
    for top in (2000, 1500):  # the theme shows it on the way up
        page.evaluate(
            """(top) => new Promise((done) => {
                addEventListener("scroll", () => requestAnimationFrame(done), { once: true });
                scrollTo({ top, behavior: "instant" });
            })""",
            top,
        )
    button = page.locator("#pst-back-to-top")
    assert button.evaluate("button => button.style.display") == "block"
    assert button.is_hidden()


@pytest.mark.parametrize("way", ["back", "reload"])
def test_each_applicants_interview_is_as_it_was_left(page, pages, way):
    visit(page, pages, "interview")
    fresh, left = on_screen(page), {}
    for who in ("0", "1"):
        page.select_option(".rb-applicant", who)
        choose(page, 1)
        left[who] = on_screen(page)
        leave_and_return(page, way)
        assert on_screen(page) == left[who] != fresh
    page.select_option(".rb-applicant", "0")
    assert on_screen(page) == left["0"]
    page.click(".rb-undo")
    assert on_screen(page) == fresh


@pytest.mark.parametrize("mode", ["light", "dark"])
def test_a_phone_shows_the_next_question_and_has_no_serious_finding(page, pages, mode):
    page.emulate_media(color_scheme=mode)
    page.set_viewport_size(PHONE)
    visit(page, pages, "interview")
    page.locator(".rb-plans button").last.click()
    prompt, plans = (page.locator(part).bounding_box() for part in (".rb-prompt", ".rb-plans"))
    all_plans_show = plans["y"] + plans["height"] <= PHONE["height"] + 1
    assert prompt["y"] >= 0 and (all_plans_show or prompt["y"] < PHONE["height"] / 2)
    for box in ("html", ".rb-widget"):
        assert page.locator(box).evaluate("box => box.scrollWidth - box.clientWidth") == 0
    violations = Axe().run(page, context=".rb-widget").response["violations"]
    assert [v for v in violations if v["impact"] in ("serious", "critical")] == []
