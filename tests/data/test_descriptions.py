"""A named data set is a table and a description, and needs none of the table reader."""

import subprocess
import sys

import pytest

LOADS = """
import sys, recourse_book as rb
path = list(sys.path)
rb.{}()
assert sys.path == path
print(*sys.modules)
"""


@pytest.mark.parametrize("loader", ["load_german_credit", "load_heloc", "load_adult"])
def test_loading_imports_no_table_reader_and_leaves_the_path_alone(request, loader):
    if loader == "load_heloc":
        request.getfixturevalue("heloc_model")  # which skips without the file
    command = [sys.executable, "-c", LOADS.format(loader)]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "recourse_book.data.named" in modules and "recourse_book.data.tables" not in modules
