"""The plans in the guide for lecturers."""

import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "book" / "teaching.md"


def test_every_plan_adds_up_to_the_minutes_in_its_heading():
    totals = []
    for table in re.findall(r"(?:^\|.*\n)+", GUIDE.read_text(encoding="utf-8"), re.MULTILINE):
        header, _, *rows = (line.strip("|").split("|") for line in table.splitlines())
        for heading, *cells in zip(header, *rows, strict=True):
            if all(re.fullmatch(r"\d+|–", cell.strip()) for cell in cells):
                minutes = sum(int(cell.replace("–", "0")) for cell in cells)
                assert heading.strip() == f"{minutes} min"
                totals.append(minutes)
    assert set(totals) >= {60, 90}
