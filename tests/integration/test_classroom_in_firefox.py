"""The explorer and the questionnaire in Firefox, and a downloaded file through LibreOffice.

Playwright drives only its own build of Firefox, so these tests speak Marionette.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from openpyxl import load_workbook

import recourse_book as rb
from recourse_book.chapter.case import open_case
from recourse_book.classroom.answer_file import read_answer_file
from recourse_book.classroom.collecting import collect
from recourse_book.classroom.scoring import score

driver = pytest.importorskip("marionette_driver")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="These tests need `firefox` on PATH.")

ROOT = Path(__file__).parents[2]
WAYS = ["back", "reload"]


def build(out, *arguments):
    command = [sys.executable, "-m", "recourse_book.publishing", "build", "--out", out, *arguments]
    settings = ["-p", "dataset", "german", "-p", "n_study_applicants", "1"]
    run = subprocess.run([*command, *settings], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.fixture(scope="module")
def model():
    return open_case({"dataset": "german"}).model


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    out = tmp_path_factory.mktemp("book")
    build(out, "--only", "explorer", "--only", "questionnaire", "-p", "n_explorer_features", "3")
    return out / "html" / "notebooks"


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(downloads, tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    preferences = {
        "marionette.port": 0,  # a free one, which Firefox then writes down
        "network.dns.disabled": True,  # no call home
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "ui.prefersReducedMotion": 1,
    }
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote"]
    environment = os.environ | {"HOME": str(profile)}
    with subprocess.Popen([*command, "--profile", profile], env=environment) as process:
        try:
            written = profile / "MarionetteActivePort"
            port = driver.Wait(None, 120).until(lambda _: written.exists() and written.read_text())
            browser = driver.marionette.Marionette(port=int(port))
            browser.start_session({"unhandledPromptBehavior": "ignore"})
            browser.set_window_rect(width=1280, height=900)
            yield browser
            browser.delete_session()
        finally:
            process.terminate()


class Tab:
    """A new tab, with storage of its own."""

    def __init__(self, browser, pages, downloads):
        self.browser, self.pages, self.downloads = browser, pages, downloads
        browser.switch_to_window(browser.open(type="tab", focus=True)["handle"])

    def visit(self, name):
        self.browser.navigate((self.pages / f"{name}.html").as_uri())

    def all(self, selector):
        return self.browser.find_elements(driver.By.CSS_SELECTOR, selector)

    def each(self, selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map((e, i) => {expression})"
        return self.browser.execute_script(script, [selector])

    def click(self, selector, index=0):
        target = self.all(selector)[index]
        # Clear of the page's sticky header. An option has no place of its own to scroll to.
        scroll = (
            "(arguments[0].closest('select') ?? arguments[0]).scrollIntoView({block: 'center'})"
        )

        def clicked(_):
            self.browser.execute_script(scroll, [target])
            target.click()
            return True

        # After Back, Firefox may restore its own scroll position later than ours.
        covered = driver.errors.ElementClickInterceptedException
        driver.Wait(None, 10, ignored_exceptions=covered).until(clicked)

    def on_screen(self):
        controls = self.each(".rb-widget :is(input, select)", "[e.value, e.checked ?? null]")
        return self.each(".rb-widget", "e.innerText"), controls

    def leave_and_return(self, way):
        if way == "reload":
            self.browser.refresh()
        else:
            self.visit("../index")
            self.browser.go_back()

    def answer_everything(self, shift=0):
        choices = "e.querySelectorAll('input')"
        self.each(".rb-question", f"{choices}[(i + {shift}) % {choices}.length].click()")

    def ticked(self):
        return self.each(".rb-item :checked", "e.value")

    def download(self):
        earlier = set(self.downloads.iterdir())
        self.click(".rb-download")

        def finished(_):
            new = list(set(self.downloads.iterdir()) - earlier)
            return len(new) == 1 and new[0].suffix == ".csv" and new[0].stat().st_size and new[0]

        return driver.Wait(None, 60).until(finished)


@pytest.fixture
def tab(firefox, pages, downloads):
    for path in downloads.iterdir():
        path.unlink()
    return Tab(firefox, pages, downloads)


def answers_in(path):
    """In the order of the page's questions."""
    return [
        answer
        for _, rows in pd.read_csv(path, dtype=str).groupby("position", sort=False)
        for answer in [*rows[["intuitive", "understandable"]].iloc[0], *rows["mark"]]
    ]


def test_dragging_a_feature_shows_the_advice_for_the_new_order(tab):
    tab.visit("explorer")
    a, b, c = tab.each(".rb-name", "e.textContent")
    tab.each(".rb-ranking", "e.scrollIntoView({block: 'center'})")
    top, _, bottom = tab.all(".rb-grip")
    mouse = tab.browser.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=bottom).pointer_down()
    mouse.pointer_move(0, 0, duration=200, origin=top).pointer_up().perform()
    assert tab.each(".rb-name", "e.textContent") == [c, a, b]
    content = json.loads(tab.each(".rb-widget script", "e.textContent")[0])
    costs = [own["201"]["cost"] for own in content["applicants"][0]["advice"] if "201" in own]
    assert tab.each(".rb-cost", "Number(e.textContent)") == pytest.approx(costs, abs=6e-4)
    tab.click(".rb-card button", -1)
    assert tab.all(".rb-verdict")[0].text.startswith("Approved")


@pytest.mark.parametrize("way", WAYS)
def test_the_explorer_is_as_it_was_left_and_gives_pythons_probability(tab, model, way):
    tab.visit("explorer")
    schema, rows = model.data.controls, model.data.features
    labels = [feature.label for feature in schema]
    for applicant in (1, 2):
        tab.click(".rb-applicant option", applicant)
        tab.click(".rb-ranking button", 1)
        tab.click(".rb-ranking input", -1)
        tab.all(".rb-sliders input")[0].send_keys(driver.keys.Keys.HOME)
        left = tab.on_screen()
        tab.leave_and_return(way)
        assert tab.on_screen() == left

        label = tab.each(".rb-applicant :checked", "e.text")[0].split()[1].rstrip(",")
        person, plan = rows[rows.index.astype(str) == label], {}
        for name, value in tab.each(".rb-sliders input", "[e.ariaLabel, e.valueAsNumber]"):
            j = labels.index(name)
            plan[schema.names[j]] = value - schema.to_numbers(person)[0, j]
        wanted = model.probability(rb.follow(model, person, plan))
        assert tab.each(".rb-probability", "Number(e.value)") == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("way", WAYS)
def test_two_students_in_one_tab_each_download_what_is_on_screen(tab, model, way):
    tab.visit("questionnaire")
    for student in (0, 1):
        assert tab.ticked() == []
        tab.answer_everything(shift=student)
        given = tab.ticked()
        tab.leave_and_return(way)
        assert tab.ticked() == given == answers_in(tab.download())
        tab.click(".rb-restart")
        tab.browser.switch_to_alert().accept()
        tab.leave_and_return(way)
    assert collect(tab.downloads, model).files["status"].tolist() == ["used", "used"]


def test_back_to_an_earlier_visit_shows_and_downloads_the_later_answers(tab):
    """Firefox may revive a page with the storage that it had, and so with its earlier answers."""
    tab.visit("questionnaire")
    tab.answer_everything()
    tab.visit("../index")
    tab.visit("questionnaire")
    tab.answer_everything(shift=1)
    later = tab.ticked()
    tab.browser.go_back()
    tab.browser.go_back()
    assert tab.ticked() == later == answers_in(tab.download())


@pytest.mark.skipif(not shutil.which("soffice"), reason="This test needs `soffice` on PATH.")
def test_a_download_that_has_been_through_libreoffice_scores_the_same(tab, model, tmp_path):
    tab.visit("questionnaire")
    tab.answer_everything()
    original, handed_in = tab.download(), tmp_path / "answers"

    def save(path, kind, folder):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", kind]
        subprocess.run([*command, "--outdir", handed_in / folder, path], check=True, timeout=300)
        return next((handed_in / folder).iterdir())

    # The numbers are the separator's and the quotation mark's code points, and the character set.
    text = "csv:Text - txt - csv (StarCalc)"
    workbook = save(original, "xlsx", "workbook")
    titled = load_workbook(workbook)
    titled.active.insert_rows(1, 2)
    titled.active["A1"] = "Réponses, week 3"
    titled.save(tmp_path / "titled.xlsx")
    native = save(original, "ods", "native")
    copies = [
        workbook,
        save(native, "csv", "plain"),
        save(tmp_path / "titled.xlsx", f"{text}:59,34,76", "semicolons and a title"),
        save(tmp_path / "titled.xlsx", f"{text}:9,34,65535,1,,0,true", "quoted UTF-16"),
        save(tmp_path / "titled.xlsx", "xlsx", "workbook with a title"),
    ]
    for copy in copies:
        assert read_answer_file(copy).equals(read_answer_file(original)), copy
    answers = collect(handed_in, model)
    assert score(answers.rows, model).equals(score(collect(tab.downloads, model).rows, model))
    assert "save it as “CSV UTF-8”" in answers.files.loc[f"native/{native.name}", "reason"]

    build(tmp_path / "study", "--only", "user_study", "-p", "answers_folder", handed_in)
    chapter = nbformat.read(tmp_path / "study" / "notebooks" / "user_study.ipynb", as_version=4)
    said = str([cell.get("outputs") for cell in chapter.cells])
    assert "one for each participant: 1." in said and "They answer this build" in said
    assert "Your answers: each method" in said
