import math

import pytest

from recourse_book.sweep.store import FIGURES, Store

ROWS = {"applicant": ["1", "5", "7"], "status": ["found"] * 3}
ROWS |= {name: [1.0] * 3 for name in ("cost", "ups", "features_changed")}
SOUND = {"applicants": 3, "seconds": 0.1, "rows": ROWS} | dict.fromkeys(FIGURES, 0.5)


def reopened(folder, measures):
    Store(folder).save("{}", measures)
    return Store(folder).load("{}")


def test_a_cell_keeps_every_measure_of_the_table_even_one_without_a_figure(tmp_path):
    measures = reopened(tmp_path, SOUND | {"cost": math.nan})
    assert set(measures) == set(SOUND)
    assert math.isnan(measures["cost"])


def test_a_saved_cell_cannot_overrule_the_settings_of_its_row(tmp_path):
    measures = reopened(tmp_path, SOUND | {"seed": 7, "error": "x"})
    assert measures | {"rows": measures["rows"].to_dict("list")} == SOUND


@pytest.mark.parametrize(
    "measures",
    [
        [1],
        "x",
        {},
        {"applicants": 3},
        *(SOUND | {"applicants": n} for n in ("x", 2.5, 0, True, 10**30)),
        *(SOUND | {"cost_low": figure} for figure in ("1", None, [1], True, math.inf)),
        *(SOUND | {"rows": rows} for rows in (None, {}, ROWS | {"cost": [1]}, ROWS | {"ups": "x"})),
        *(SOUND | {"validity": share} for share in (math.nan, 2)),
    ],
)
def test_a_cell_with_bad_measures_counts_as_absent(tmp_path, measures):
    assert reopened(tmp_path, measures) is None
