"""A chapter in the JupyterLab that `make lab` starts, with MyST and, as on Colab, without it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from recourse_book.publishing.source import Book

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
PATIENCE = 120  # seconds
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

pytestmark = pytest.mark.skipif(
    not (CHROMIUM and (BIN / "jupyter-lab").exists()),
    reason="These tests need the extra `lab`, and `chromium` on PATH.",
)


@pytest.fixture(params=["with MyST", "without MyST"])
def myst(request):
    return request.param == "with MyST"


@pytest.fixture
def lab(myst, tmp_path):
    """The address, with its token, of a server on a copy of the book."""
    Book(ROOT).copy_to(tmp_path / "book")
    disabled = {"jupyterlab-myst": not myst, "@jupyterlab/apputils-extension:announcements": True}
    for name, settings in {
        "labconfig/page_config.json": {"disabledExtensions": disabled},
        # Otherwise only the cells in view are in the page.
        "settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings": {
            "windowingMode": "none"
        },
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(settings))
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(tmp_path),
        "JUPYTER_DATA_DIR": str(tmp_path / "data"),
        "JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(tmp_path / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(tmp_path / "workspaces"),
        "RECOURSE_BOOK_OFFLINE": "1",
        "MAKEFLAGS": "",
    }
    make = ["make", "-f", ROOT / "Makefile", "--assume-old=.venv/lab.stamp", f"BIN={BIN}"]
    options = "ARGS=--no-browser --allow-root --port=0 --LabApp.extension_manager=readonly"
    server = subprocess.Popen(
        [*make, "lab", options], cwd=tmp_path / "book", env=environment, start_new_session=True
    )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (opener := "".join(p.read_text() for p in tmp_path.glob("runtime/*-open.html"))):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.2)
        yield re.search(r'href="(http[^"]+)"', opener)[1]
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(PATIENCE * 1000)
        yield page
        browser.close()


def test_a_chapter_opens_reads_as_prose_and_runs(lab, page, myst):
    page.goto(lab)
    page.locator(".jp-DirListing-item", has_text="wachter.ipynb").dblclick()
    notebook = page.locator(".jp-Notebook:visible")
    notebook.get_by_role("heading", name="Exercise 3. Write code").wait_for()
    assert bool(notebook.locator(".myst").count()) == myst

    page.locator(".jp-Toolbar-item", has_text="Python 3").wait_for()
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
    last_output = notebook.locator(".jp-OutputArea", has_text="approved point costs")
    failure = notebook.locator(".jp-OutputArea", has_text="Traceback")
    last_output.or_(failure).first.wait_for()
    assert failure.all_inner_texts() == []
    expect(notebook.locator(".jp-OutputArea img")).to_have_count(3)

    expect(notebook.get_by_role("heading", name="Solution")).to_have_count(3)
    exercise = notebook.locator(".jp-MarkdownCell", has_text="Exercise 1. On paper")
    expect(exercise.locator(".katex:visible, mjx-container:visible").last).to_be_visible()
    prose = "\n".join(notebook.locator(".jp-MarkdownCell").all_inner_texts())
    assert re.findall(r"```|\$|\{(?:cite|eq|exercise|solution)|:label:|:class:|\]\(", prose) == []

    notebook.get_by_role("link", name="Wachter et al. (2018)").click()
    page.locator(".lm-TabBar-tab", has_text="references.bib").wait_for(timeout=20_000)
