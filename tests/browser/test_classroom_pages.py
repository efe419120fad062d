"""The explorer and the questionnaire, used as a reader would use them.

A test runs on a page of an awkward table that stands alone and, unless marked `ALONE`, on the
book's page.
"""

import json
import re
from decimal import ROUND_HALF_UP, Decimal
from io import BytesIO
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from chapters import defined_in
from PIL import Image

import recourse_book as rb
from recourse_book.chapter.case import open_case
from recourse_book.classroom.answer_file import MARKS
from recourse_book.classroom.choosing import choose_applicants
from recourse_book.classroom.collecting import collect
from recourse_book.classroom.questionnaire import STUDIED, make_questionnaire
from recourse_book.classroom.scoring import score
from recourse_book.problem.check import is_allowed
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import make_request
from recourse_book.publishing.parameters import declared

MARKUP = '=1+1,"</script><img src=x> $a$ é'
PHONE = {"width": 375, "height": 700}
ALONE = pytest.mark.parametrize("pages", ["awkward"], indirect=True)


def settle_down(before, years):
    region = before["region"].where(before["years"] + years < 6, "south")
    return {"years": before["years"] + years, "region": region}


def awkward_case():
    """Markup, both kinds of category, real numbers, gaps, an action, a derived column and rules."""
    rng, n = np.random.default_rng(0), 400
    grades = ["<low>", "mid &amp;", "$high$"]
    amount, count, grade = rng.normal(size=n), rng.integers(0, 20, n), rng.integers(0, 3, n)
    table = pd.DataFrame(
        {
            "region": rng.choice(["north", "south", "east"], n),
            MARKUP: amount,
            "count": count,
            "grade": pd.Categorical.from_codes(grade, grades, ordered=True),
            "often missing": np.where(rng.random(n) < 0.9, np.nan, rng.normal(size=n)),
            "years": (years := rng.integers(0, 12, n)),
            "rate": np.rint(10 * (years + amount) / (count + 4)),
            "outcome": np.where(amount + count / 8 + grade + years / 4 > 3.6, "yes", "no"),
        }
    )
    constraints = {
        "never_exceeds": [[MARKUP, "count"]],
        "rules": ["if grade == '$high$': count >= 2"],
        "actions": [rb.Action("wait", settle_down, most=8, says="Stay for {n} year{s}")],
        "derived": {"rate": f"10 * (years + `{MARKUP}`) / (count + 4)"},
    }
    return open_case(
        {"dataset": table, "target": "outcome", "favourable": "yes", "constraints": constraints}
    )


@pytest.fixture(scope="module", params=["book", "awkward"])
def pages(request, tmp_path_factory):
    """The folder of the two pages, with the case that they show."""
    if request.param == "book":
        site = request.getfixturevalue("site")
        source = nbformat.read(site / "_sources" / "notebooks" / "explorer.ipynb", as_version=4)
        case = open_case({key: p.default for key, p in declared("explorer", source).items()})
        return SimpleNamespace(folder=site / "notebooks", case=case)
    case, folder = awkward_case(), tmp_path_factory.mktemp("pages")
    features = [MARKUP, "count", "grade", "wait"]
    applicants = choose_applicants(case, features, 2)
    light = {"wachter_m": {"trials": 4}, "staged": {"trials": 4}, "ordered": {"rounds": 2}}
    chapter = defined_in("explorer")
    results = chapter.advise_every_order(case.model, applicants, features, options=light)
    chapter.explorer(applicants, features, results).save(folder / "explorer.html")
    make_questionnaire(case, n_applicants=1, n_features=4).save(folder / "questionnaire.html")
    return SimpleNamespace(folder=folder, case=case)


def visit(page, pages, name):
    page.emulate_media(reduced_motion="reduce")
    page.goto((pages.folder / f"{name}.html").as_uri())
    assert page.locator(".rb-widget img").count() == 0
    return json.loads(page.locator(".rb-widget script").text_content())


def ranked(page):
    return page.locator(".rb-ranking li:not(.rb-unranked) .rb-name").all_text_contents()


def centre(locator):
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def shown_probability(page):
    return float(page.get_attribute(".rb-probability", "value"))


def test_ranking_by_keyboard_changes_the_advice_to_that_of_the_new_order(page, pages):
    content = visit(page, pages, "explorer")
    first, *others = ranked(page)
    costs = page.locator(".rb-cost").all_text_contents()
    page.locator(".rb-ranking input").first.focus()
    for _ in others:
        page.keyboard.press("ArrowDown")
    assert ranked(page) == [*others, first]
    answers = [own["12345"[: len(others)] + "0"] for own in content["applicants"][0]["advice"]]
    assert page.locator(".rb-cost").all_text_contents() != costs
    for card, answer in zip(page.locator(".rb-card").all(), answers, strict=True):
        assert float(card.locator(".rb-cost").inner_text()) == pytest.approx(
            answer["cost"], abs=6e-4
        )
        pairs = re.findall(r"#(\d) moves more than #(\d)", card.inner_text())
        assert [[int(above) - 1, int(below) - 1] for below, above in pairs] == answer["pairs"]
        n = len(others) + 1
        ups = 1 - len(pairs) / (n * (n - 1) / 2)
        assert float(card.locator(".rb-ups").inner_text()) == pytest.approx(ups, abs=0.006)
    page.keyboard.press("Space")
    assert ranked(page) == others
    assert first not in page.locator(".rb-cards").inner_text()


@pytest.mark.parametrize("pointer", ["mouse", "finger"])
def test_dragging_a_feature_ranks_it(page, pages, pointer):
    visit(page, pages, "explorer")
    a, b, c, *rest = ranked(page)
    page.locator(".rb-ranking").evaluate("e => e.scrollIntoView({block: 'center'})")
    start, end = (centre(page.locator(".rb-grip").nth(i)) for i in (2, 0))
    if pointer == "mouse":
        page.mouse.move(**start)
        page.mouse.down()
        page.mouse.move(**end, steps=4)
        page.mouse.up()
    else:
        session = page.context.new_cdp_session(page)
        for kind, points in [("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])]:
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert ranked(page) == [c, a, b, *rest]


def test_the_sliders_give_pythons_probability_and_judge_the_constraints_alike(page, pages):
    content = visit(page, pages, "explorer")
    model, schema, rows = pages.case.model, pages.case.data.controls, pages.case.data.features
    columns, rng, verdicts = content["features"], np.random.default_rng(0), set()
    for i, applicant in enumerate(content["applicants"]):
        page.select_option(".rb-applicant", str(i))
        person = rows[rows.index.astype(str) == applicant["label"]]
        request = make_request(model, person)
        acted, who = request.before.repeat(150, axis=0), np.zeros(150, dtype=int)
        ends = np.transpose([slider["ends"] for slider in applicant["sliders"]])
        stays = rng.random((150, len(columns))) < 0.4
        wanted = np.where(stays, acted[:, columns], rng.uniform(*ends, stays.shape).round())
        acted[:, columns] = wanted = wanted.clip(*ends)
        seen = page.locator(".rb-own").evaluate(
            """(box, wanted) => wanted.map((values) => {
                box.querySelectorAll("input").forEach((input, f) => {
                    if (Math.abs(input.value - values[f]) < 1e-9) return;
                    input.value = values[f];
                    input.dispatchEvent(new Event("input"));
                });
                const part = (name) => box.querySelector(`.rb-${name}`);
                return [+part("probability").value, !part("forbidden").textContent];
            })""",
            wanted.tolist(),
        )
        plans = pd.DataFrame(acted - request.before, person.index.repeat(150), schema.names)
        python = model.probability(rb.follow(model, person, plans.iloc[:, columns]))
        assert np.ptp(python) > 1e-2
        assert [p for p, _ in seen] == pytest.approx(python, abs=1e-6)
        allowed = is_allowed(Plans(request, who, acted)).tolist()
        assert [ok for _, ok in seen] == allowed
        verdicts.update(allowed)
    assert verdicts == {True, False}


def test_advice_put_on_the_sliders_is_allowed_and_approved_at_its_own_cost(page, pages):
    visit(page, pages, "explorer")
    followed = ""
    for card in page.locator(".rb-card").all():
        page.click(".rb-reset")
        assert shown_probability(page) <= 0.5 and not page.inner_text(".rb-follows")
        card.locator("button").click()
        assert shown_probability(page) > 0.5 and not page.inner_text(".rb-forbidden")
        assert f"cost of {card.locator('.rb-cost').inner_text()}." in page.inner_text(".rb-verdict")
        followed += page.inner_text(".rb-follows")
    assert "→" in followed


@ALONE
def test_a_cost_is_rounded_once(page, pages):
    content = visit(page, pages, "explorer")
    for _ in range(6):
        page.locator(".rb-ranking input").first.press("ArrowDown")
        page.locator(".rb-ranking input").nth(1).press("ArrowDown")
        order = page.locator(".rb-ranking li").evaluate_all(
            "all => all.map((e) => e.dataset.feature).join('')"
        )
        answers = [own[order] for own in content["applicants"][0]["advice"] if order in own]
        assert any(answer["cost"] != round(answer["cost"], 6) for answer in answers)
        exact = [Decimal(a["cost"]).quantize(Decimal("0.001"), ROUND_HALF_UP) for a in answers]
        assert page.locator(".rb-cost").all_text_contents() == list(map(str, exact))


@ALONE
def test_a_cost_can_be_checked_from_what_the_sliders_show(page, pages):
    visit(page, pages, "explorer")
    schema = {feature.label: feature for feature in pages.case.data.controls}
    cost = 0
    for row in page.locator(".rb-sliders > div").all():
        slider = row.locator("input")
        before = float(slider.input_value())
        scale = float(row.locator(".rb-size").inner_text().split("÷")[1].replace(",", ""))
        slider.press("End" if before < float(slider.get_attribute("max")) else "Home")
        assert scale == pytest.approx(schema[slider.get_attribute("aria-label")].scale)
        size = abs(float(slider.input_value()) - before) / scale
        shown = float(row.locator(".rb-size").inner_text().split("=")[1])
        assert shown == pytest.approx(size, abs=6e-4)
        cost += size
    shown = float(re.search(r"cost of (\d+\.\d+)", page.inner_text(".rb-verdict"))[1])
    assert shown == pytest.approx(cost, abs=6e-4)


def test_a_caption_gives_the_ends_of_its_slider(page, pages):
    content = visit(page, pages, "explorer")
    for who in range(len(content["applicants"])):
        page.select_option(".rb-applicant", str(who))
        rows = page.locator(".rb-sliders > div").evaluate_all(
            """(rows) => rows.map((row) => {
                const { min, max } = row.querySelector("input");
                return [+min, +max, row.querySelector(".rb-ends").textContent];
            })"""
        )
        for (least, most, caption), j in zip(rows, content["features"], strict=True):
            ends = caption.removeprefix("From ").split(" to ")
            levels = content["columns"][j]["levels"]
            plain = str.maketrans("−", "-", ",")
            shown = [levels.index(end) if levels else float(end.translate(plain)) for end in ends]
            assert shown == pytest.approx([least, most], rel=1e-6)


def test_a_phone_shows_a_slider_together_with_what_follows(page, pages):
    page.set_viewport_size(PHONE)
    visit(page, pages, "explorer")
    followed = ""
    for slider in page.locator(".rb-sliders input").all():
        page.dispatch_event(".rb-reset", "click")
        slider.evaluate("e => e.scrollIntoView({block: 'center', behavior: 'instant'})")
        slider.press("PageUp")
        moved, upshot = slider.bounding_box(), page.locator(".rb-upshot").bounding_box()
        assert 0 <= moved["y"] <= upshot["y"] - moved["height"]
        assert upshot["y"] + upshot["height"] <= PHONE["height"] + 1
        assert page.locator(".rb-upshot").evaluate("e => e.scrollHeight <= e.clientHeight")
        followed += page.inner_text(".rb-upshot .rb-follows")
    assert "→" in followed


@ALONE
def test_the_sliders_flag_a_relation_that_only_two_moves_together_break(page, pages):
    visit(page, pages, "explorer")
    amount, count = (page.locator(".rb-sliders").get_by_label(name) for name in (MARKUP, "count"))
    (grade := page.locator(".rb-sliders").get_by_label("grade")).press("Home")
    count.press("End")
    amount.press("End")
    assert "constraints" not in page.inner_text(".rb-own")
    count.press("Home")
    rule = f"These changes break the constraints. It must hold that “{MARKUP}” ≤ “count”."
    assert page.inner_text(".rb-forbidden") == rule
    amount.press("Home")
    assert "constraints" not in page.inner_text(".rb-own")
    grade.press("End")
    assert "“grade” is <low> or mid &amp;, or “count” ≥ 2." in page.inner_text(".rb-forbidden")


@ALONE
@pytest.mark.parametrize(
    ("across", "down", "moves"), [(0, 0, True), (-60, 4, True), (0, -120, False), (25, 120, False)]
)
def test_a_finger_moves_a_slider_by_a_tap_or_slide_but_not_a_scroll(
    browser, pages, across, down, moves
):
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        visit(page, pages, "explorer")
        slider = page.locator(".rb-sliders input").first
        slider.evaluate("e => e.scrollIntoView({block: 'center'})")
        before, box = (slider.input_value(), shown_probability(page)), slider.bounding_box()
        x, y = box["x"] + 0.85 * box["width"], centre(slider)["y"]
        session = context.new_cdp_session(page)
        path = [[{"x": x + across * t, "y": y + down * t}] for t in np.linspace(0, 1, 7)]
        for kind, points in zip(["Start", *["Move"] * 6, "End"], [*path, []], strict=True):
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 100)))")
        assert (slider.input_value() != before[0]) == moves
        assert (shown_probability(page) != before[1]) == moves


def on_screen(page):
    """The widget's words, and the state of each of its controls."""
    controls = page.locator(".rb-widget :is(input, select)")
    states = controls.evaluate_all("all => all.map((e) => [e.value, e.checked])")
    return page.inner_text(".rb-widget"), states


def leave_and_return(page, way):
    if way == "reload":
        page.reload()
    else:
        page.goto("data:text/html,Elsewhere")
        page.go_back()
    # A browser refills a form just after the page has loaded.
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))")


@pytest.mark.parametrize("way", ["back", "reload"])
def test_the_explorer_is_as_it_was_left(page, pages, way):
    visit(page, pages, "explorer")
    for applicant in ("1", "0"):
        earlier = on_screen(page)
        page.select_option(".rb-applicant", applicant)
        page.locator(".rb-ranking input").first.press("ArrowDown")
        page.locator(".rb-ranking input").last.press("Space")
        page.locator(".rb-sliders input").first.press("PageUp")
        left = on_screen(page)
        leave_and_return(page, way)
        assert on_screen(page) == left != earlier


def answer_everything(page, shift=0):
    """Give each question a different answer from the last."""
    page.locator(".rb-question").evaluate_all(
        """(all, shift) => all.forEach((question, i) => {
            const choices = question.querySelectorAll("input");
            choices[(i + shift) % choices.length].click();
        })""",
        shift,
    )


def ticked(page):
    return page.locator(".rb-item :checked").evaluate_all("all => all.map((e) => e.value)")


def download_to(page, folder):
    """Download the answers, and return them in the order of the page's questions."""
    with page.expect_download() as download:
        page.click(".rb-download")
    path = folder / f"{len(list(folder.iterdir()))}.csv"
    download.value.save_as(path)
    return [
        answer
        for _, rows in pd.read_csv(path, dtype=str).groupby("position", sort=False)
        for answer in [*rows[["intuitive", "understandable"]].iloc[0], *rows["mark"]]
    ]


@pytest.mark.parametrize("way", ["back", "reload"])
def test_the_file_holds_the_answers_on_screen_after_a_return(page, pages, way, tmp_path):
    visit(page, pages, "questionnaire")
    for shift in (0, 1):
        answer_everything(page, shift)
        given = ticked(page)
        leave_and_return(page, way)
        assert ticked(page) == given == download_to(page, tmp_path)
        page.click(".rb-reopen")
    assert collect(tmp_path, pages.case.model).files["status"].tolist() == ["duplicate", "used"]


@ALONE
@pytest.mark.parametrize("name", ["explorer", "questionnaire"])
def test_where_storage_is_forbidden_back_gives_a_fresh_page(page, pages, name):
    page.add_init_script("Object.defineProperty(window, 'sessionStorage', {get() { throw 0; }})")
    visit(page, pages, name)
    states = on_screen(page)[1]
    if name == "explorer":
        page.select_option(".rb-applicant", "1")
        page.locator(".rb-ranking input").first.press("Space")
    else:
        answer_everything(page)
    assert on_screen(page)[1] != states
    leave_and_return(page, "back")
    assert on_screen(page)[1] == states


@ALONE
def test_a_revived_page_catches_up_with_the_tabs_storage(page, pages):
    visit(page, pages, "questionnaire")
    answer_everything(page)
    stored, given = page.evaluate("({...sessionStorage})"), ticked(page)
    answer_everything(page, shift=1)
    # Playwright turns off the cache that revives pages, so play its part.
    page.evaluate("(stored) => void Object.assign(sessionStorage, stored)", stored)
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    assert ticked(page) == given


@ALONE
def test_a_second_student_in_the_same_tab_does_not_replace_the_first(page, pages, tmp_path):
    visit(page, pages, "questionnaire")
    assert "Taking part is up to you" in page.inner_text(".rb-consent")
    answer_everything(page)
    first = download_to(page, tmp_path)
    page.reload()
    assert page.locator(".rb-widget input:visible").count() == 0
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Start as a new participant").click()
    leave_and_return(page, "back")
    assert ticked(page) == []
    answer_everything(page, shift=1)
    assert download_to(page, tmp_path) != first
    assert collect(tmp_path, pages.case.model).files["status"].tolist() == ["used", "used"]


@ALONE
@pytest.mark.parametrize("downloaded", [False, True])
def test_a_duplicated_tab_is_another_participant(page, pages, tmp_path, downloaded):
    visit(page, pages, "questionnaire")
    answer_everything(page)
    given, codes = ticked(page), page.inner_text(".rb-codes")
    if downloaded:
        download_to(page, tmp_path)
    with page.expect_popup() as opened:  # which copies the storage, as duplicating does
        page.evaluate("void open(location.href)")
    copy = opened.value
    copy.get_by_text("This tab is a copy of another").wait_for()
    assert ticked(copy) == ([] if downloaded else given)
    own = copy.inner_text(".rb-codes")
    for tab in (page, copy, page):
        tab.reload()
    assert page.inner_text(".rb-codes") == codes != own == copy.inner_text(".rb-codes")
    assert ticked(page) == given


@ALONE
@pytest.mark.parametrize("progress", ["blank", "answered", "downloaded"])
def test_a_tab_duplicated_on_another_page_is_another_participant(page, pages, tmp_path, progress):
    visit(page, pages, "questionnaire")
    address, first = page.url, page.inner_text(".rb-codes")
    if progress != "blank":
        answer_everything(page)
    if progress == "downloaded":
        download_to(page, tmp_path)
    visit(page, pages, "explorer")
    with page.expect_popup() as opened:
        page.evaluate("void open(location.href)")
    codes = []
    for tab in (opened.value, page) * 2:  # never both at once
        tab.goto(address)
        codes.append(tab.inner_text(".rb-codes"))
        tab.goto((pages.folder / "explorer.html").as_uri())
    assert not set(codes[::2]) & set(codes[1::2])
    if progress == "blank":
        assert first not in codes
    else:
        assert codes[0] == codes[2] == first


def test_the_book_offers_the_hand_out_blank_and_ready_to_use(page, site, tmp_path):
    content = visit(page, SimpleNamespace(folder=site / "notebooks"), "questionnaire")
    answer_everything(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="download the hand-out").click()
    download.value.save_as(tmp_path / download.value.suggested_filename)
    page = page.context.new_page()
    assert visit(page, SimpleNamespace(folder=tmp_path), "questionnaire") == content
    assert ticked(page) == [] and page.locator(".rb-item").count() == len(content["explanations"])


@ALONE
def test_clearing_warns_only_of_answers_that_no_file_holds(page, pages, tmp_path):
    visit(page, pages, "questionnaire")
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.message), dialog.dismiss()))
    answer_everything(page)
    page.click(".rb-restart")
    download_to(page, tmp_path)
    page.click(".rb-reopen")
    page.reload()
    page.click(".rb-restart")
    answer_everything(page, shift=1)
    page.click(".rb-restart")
    assert ["not been downloaded" in warning for warning in warnings] == [True, False, True]


@ALONE
@pytest.mark.parametrize(("mode", "brightness"), [("light", 255), ("dark", 0)])
def test_a_hand_out_follows_the_readers_colour_scheme(page, pages, mode, brightness):
    page.emulate_media(color_scheme=mode)
    visit(page, pages, "questionnaire")
    pixels = np.array(Image.open(BytesIO(page.screenshot())).convert("L"))
    assert (np.abs(pixels.astype(int) - brightness) < 50).mean() > 0.9


def test_a_completed_questionnaire_downloads_a_file_that_scores(page, pages, tmp_path):
    content = visit(page, pages, "questionnaire")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    by_words = {tuple(one["steps"]): one["rows"] for one in content["explanations"]}
    assert "keep the order" not in str(list(by_words))  # which only one method would say
    page.click(".rb-download")
    assert "Nothing was downloaded" in page.inner_text(".rb-progress")
    for place, item in enumerate(page.locator(".rb-item").all()):
        rows = by_words[tuple(item.locator(".rb-explanation li").all_text_contents())]
        signs = np.sign([row["advised"] - row["now"] for row in rows]) * (place > 0)
        chosen = [str(place % 10 + 1), "10", *(list(MARKS)[sign + 1] for sign in signs)]
        item.evaluate(
            """(item, chosen) => item.querySelectorAll("fieldset").forEach(
                (question, i) => question.querySelector(`[value="${chosen[i]}"]`).click())""",
            chosen,
        )
    page.reload()
    with page.expect_download() as download:
        page.click(".rb-download")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    assert [url for url in requests if not url.startswith(("file:", "data:", "blob:"))] == []

    answers = collect(tmp_path, pages.case.model)
    assert answers.files["status"].tolist() == ["used"] and not answers.is_simulated
    scores = score(answers.rows, pages.case.model).sort_values("position")
    n = len(content["explanations"])
    assert set(scores["method"]) == set(STUDIED)
    assert scores["intuitive"].tolist() == [place % 10 + 1 for place in range(n)]
    assert scores["flipped"].tolist() == [False] + [True] * (n - 1)
    assert (scores["agreement"][1:] == 1).all()
    actions = answers.rows[answers.rows["column"] >= len(pages.case.data.schema)]
    is_advised = (actions["advised"] > actions["now"]) & (actions["position"] > 1)
    assert len(actions) and actions["mark"].tolist() == [
        "increase" if advised else "keep" for advised in is_advised
    ]
    offered = page.locator("[value=decrease]").count()
    assert offered == len(answers.rows) - len(actions)
    names = pd.read_csv(next(tmp_path.iterdir()), encoding="ascii")["feature"]
    assert names.str.match("[A-Za-z']").all()


def test_each_participant_has_an_order_of_their_own_and_sees_no_method(page, pages):
    visit(page, pages, "questionnaire")
    article = page.locator("main" if pages.case.data.name == "table" else ".bd-article").first
    assert not re.search("wachter|staged|dice|ordered", article.inner_html(), re.IGNORECASE)
    page.on("dialog", lambda dialog: dialog.accept())
    orders, codes = set(), set()
    for _ in range(8):
        page.dispatch_event(".rb-restart", "click")
        orders.add(tuple(page.locator(".rb-explanation").all_text_contents()))
        codes.add(page.inner_text(".rb-codes"))
    assert len(orders) > 1 and len(codes) == 8


@pytest.mark.parametrize("mode", ["light", "dark"])
@pytest.mark.parametrize(
    ("name", "control"), [("explorer", ".rb-ranking input"), ("questionnaire", ".rb-download")]
)
def test_a_page_in_use_fits_a_phone_and_has_no_serious_finding(page, pages, name, control, mode):
    page.emulate_media(color_scheme=mode)
    page.set_viewport_size(PHONE)
    visit(page, pages, name)
    page.locator(control).first.click()
    for box in ("html", ".rb-widget"):
        assert page.locator(box).evaluate("box => box.scrollWidth - box.clientWidth") == 0
    violations = Axe().run(page, context=".rb-widget").response["violations"]
    assert [v for v in violations if v["impact"] in ("serious", "critical")] == []
