"""pyproject.toml, the lock and environment.yml agree, and no page needs an extra."""

import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
LOCK = {
    canonicalize_name(name): version
    for line in (ROOT / "requirements.lock").read_text().splitlines()[1:]
    for name, version in [line.split("==")]
}
PYTHONS = [f"3.{minor}.{patch}" for minor in range(11, 15) for patch in range(20)]
ON_PYPI = {"pytorch-cpu": "torch", "matplotlib-base": "matplotlib", "seaborn-base": "seaborn"}


def ranges(lines):
    return {canonicalize_name(wanted.name): wanted.specifier for wanted in map(Requirement, lines)}


def test_the_lock_has_an_allowed_version_of_every_dependency():
    for lines in (PROJECT["dependencies"], *EXTRAS.values()):
        for name, allowed in ranges(lines).items():
            assert name == PROJECT["name"] or LOCK[name] in allowed, name


@pytest.mark.skipif(not os.environ.get("CI"), reason="Elsewhere, a test may skip for want of one.")
def test_ci_has_every_extra_and_program_so_that_no_test_skips_for_want_of_one():
    installed = {canonicalize_name(package.name) for package in distributions()}
    for extra, lines in EXTRAS.items():
        assert ranges(lines).keys() <= installed, extra
    for program in ("chromium", "firefox-esr", "soffice", "pdftotext", "pdflatex", "make"):
        assert shutil.which(program), program


def test_every_locked_package_that_is_installed_admits_python_3_11_to_3_14():
    checked = [d for d in distributions() if LOCK.get(canonicalize_name(d.name)) == d.version]
    assert checked
    for package in checked:
        admitted = SpecifierSet(package.metadata.get("Requires-Python", ""))
        assert list(admitted.filter(PYTHONS)) == PYTHONS, f"{package.name} needs {admitted}"


def test_the_conda_environment_asks_for_the_same_versions():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    lines = [line for line in conda + pip["pip"] if not line.startswith(("python=", "-e"))]
    listed = {ON_PYPI.get(name, name): allowed for name, allowed in ranges(lines).items()}
    del listed["pip"]
    assert listed == ranges(PROJECT["dependencies"] + EXTRAS["lab"])


def test_the_api_page_can_import_the_text_package_without_any_extra():
    # Books that `init` has already written mock these two packages, and no others.
    code = (
        "import sys\n"
        "from sphinx.ext.autodoc.mock import mock\n"
        "for name in 'safetensors', 'tokenizers', 'huggingface_hub', 'distributed', 'dask':\n"
        "    sys.modules[name] = None\n"
        "with mock(['transformers', 'pooch']):\n"
        "    import recourse_book.text"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
