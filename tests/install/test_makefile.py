"""When `make` keeps its environment and when it starts again, with stand-ins for Python."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="These tests need `make`.")

ROOT = Path(__file__).parents[2]
PYTHON = """\
#!/bin/sh
case "$1 $2" in
"-m venv")
    echo "{name} venv" >> log
    rm -rf .venv && mkdir -p .venv/bin && cp "$0" .venv/bin/python && test ! -e venv-fails ;;
"-m pip")
    echo "{name} pip $7" >> log
    cp "$0" .venv/bin/recourse-book && cp "$0" .venv/bin/jupyter-lab && test ! -e pip-fails ;;
-c*) echo {name} ;;
*) echo "{name} ${{0##*/}} $1" >> log ;;
esac
"""
FIRST_BUILD = ["python3 venv", "python3 pip .", "python3 recourse-book build"]


@pytest.fixture
def make(tmp_path):
    """Run `make` in a copy, and return what it asked of which Python."""
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy2(ROOT / name, tmp_path)
    for name in ("python3", "other"):
        (tmp_path / name).write_text(PYTHON.format(name=name))
        (tmp_path / name).chmod(0o755)

    def run(*arguments, fails=None):
        log, flag = tmp_path / "log", tmp_path / f"{fails}-fails"
        log.write_text("")
        flag.touch()
        environment = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(["make", *arguments], cwd=tmp_path, env=environment)
        flag.unlink()
        assert bool(done.returncode) == bool(fails)
        return log.read_text().splitlines()

    return run


def test_the_book_needs_no_extra_and_is_installed_once(make):
    assert make("book") == FIRST_BUILD
    assert make("book") == make("book", "PYTHON=python3") == FIRST_BUILD[-1:]


@pytest.mark.parametrize("step", ["venv", "pip"])
@pytest.mark.parametrize("again", [[], ["PYTHON=python3"], ["PYTHON=other"]])
def test_a_failed_first_install_is_not_reused(make, step, again):
    make("book", fails=step)
    name = again[0].removeprefix("PYTHON=") if again else "python3"
    assert make("book", *again) == [line.replace("python3", name) for line in FIRST_BUILD]


def test_naming_another_python_replaces_the_environment_for_later_commands_too(make):
    make("book")
    assert make("book", "PYTHON=other")[0] == "other venv"
    assert make("book") == ["other recourse-book build"]


def test_an_extra_that_fails_to_install_leaves_the_book_working(make):
    make("book")
    make("lab", fails="pip")
    assert make("book") == FIRST_BUILD[-1:]
    install, start = make("lab")
    assert (install, start.split()[1]) == ("python3 pip .[lab]", "jupyter-lab")


def test_the_pdf_installs_its_extra_once(make):
    make("book")
    assert make("book", "PDF=1") == ["python3 pip .[pdf]", FIRST_BUILD[-1]]
    assert make("book", "PDF=1") == FIRST_BUILD[-1:]
