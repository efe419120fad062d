"""A sweep's tables in LaTeX, and its figure."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages

from recourse_book.data.settings import TITLES
from recourse_book.experiment import MEASURES
from recourse_book.experiment.paired import TESTED
from recourse_book.plots.results import plot_results
from recourse_book.plots.theme import METHOD_LABELS

ROWS_A_PAGE = 24
# Journals refuse Type 3 fonts, which are Matplotlib's default.
STYLE = {"pdf.fonttype": 42, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
# Any other character stops pdfLaTeX, unless the document loads a package for it.
UNSET = re.compile("[^ -~À-ÏÑ-Ýß-ïñ-ýÿŁłŒœČčĆćĚěĞğİıŃńŇňŐőŘřŚśŞşŠšŮůŰűŹźŻżŽž£€–—‘’“”]")
# LaTeX's default fonts hold other signs in these places.
MISPLACED = str.maketrans({"<": "$<$", ">": "$>$", "|": "$|$", '"': "''"})
POOLED = """\
% Needs \\usepackage{booktabs}. Means over the seeds, each with the distances to the ends of its
% 95% interval over seeds. UPS, cost and features changed are over those who got advice.
"""
PAIRED = """\
% Needs \\usepackage{booktabs}. Each method less the baseline: validity over all applicants, and the
% rest over those whom both helped. Each has the distances to the ends of its 95% interval over
% applicants. A star marks p < 0.05, after Holm's correction for all the tests of this table.
"""


def named_rows(table: pd.DataFrame, varied: list[str]) -> pd.DataFrame:
    """The table, indexed by the settings that vary and the method, as text that LaTeX can set."""
    settings = [axis for axis in varied if axis not in ("seed", "method")]
    names = table[[*settings, "method"]].convert_dtypes().astype(object).fillna("").map(_plain)
    names = names.replace({"dataset": TITLES})
    return table.set_axis(pd.MultiIndex.from_frame(names))


def write_pooled(pooled: pd.DataFrame, path: Path) -> None:
    cells = {title: _with_interval(pooled, name, name) for name, title in MEASURES.items()}
    path.write_text(POOLED + _latex(cells), encoding="utf-8")


def write_paired(paired: pd.DataFrame, baseline: str, path: Path) -> None:
    cells = {"Both helped": paired["both"].astype(str)}
    for name in TESTED:
        stars = (paired[f"{name}_p_holm"] < 0.05).map({True: "*", False: r"\phantom{*}"})
        title = f"{MEASURES.get(name, 'UPS')} difference"
        cells[title] = _with_interval(paired, name, f"{name}_difference") + stars.astype("str")
    path.write_text(
        PAIRED + f"% The baseline is {_plain(baseline)}.\n" + _latex(cells), encoding="utf-8"
    )


def write_figure(pooled: pd.DataFrame, path: Path) -> None:
    """With no date and in one style, so that the same sweep gives the same file."""
    for level in set(pooled.index.names) - {"dataset", "setting", "model", "method"}:
        # A figure has no headings to say what a bare number is.
        said = {value: f"{level} {value}" for value in pooled.index.unique(level) if value}
        pooled = pooled.rename(index=said, level=level)
    with (
        plt.style.context(["default", STYLE]),
        PdfPages(path, metadata={"CreationDate": None}) as pdf,
    ):
        for first in range(0, len(pooled), ROWS_A_PAGE):
            figure = plot_results(pooled.iloc[first : first + ROWS_A_PAGE])
            pdf.savefig(figure)
            plt.close(figure)


def _plain(name: object) -> str:
    """A letter that cannot be set loses its accent, and anything else gives its code point."""

    def stand_in(match: re.Match[str]) -> str:
        bare = unicodedata.normalize("NFKD", match[0]).encode("ascii", "ignore").decode()
        return bare or f"U+{ord(match[0]):04X}"

    return UNSET.sub(stand_in, unicodedata.normalize("NFC", " ".join(str(name).split())))


def _with_interval(table: pd.DataFrame, name: str, column: str) -> pd.Series:
    """Empty where there is no mean. With one seed, a mean has no interval."""
    ends = table[[column, f"{name}_low", f"{name}_high"]].astype(float)
    texts = []
    for mean, low, high in ends.to_numpy():
        interval = f"^{{+{high - mean:z.2f}}}_{{-{mean - low:z.2f}}}" if low <= high else ""
        texts.append(f"${mean:z.2f}{interval}$")
    return pd.Series(texts, table.index, dtype="str").where(ends[column].notna())


def _latex(cells: Mapping[str, pd.Series]) -> str:
    """A tabular with booktabs' rules. A heading takes a line a word, to keep it narrow."""
    table = pd.DataFrame(cells).rename(index=METHOD_LABELS, level="method")
    names = list(table.index.names)
    # After a row's end, LaTeX would take a name's opening [ or * for an argument.
    styled = (
        table.reset_index()
        .style.hide()
        .format(na_rep="--")
        .format(lambda name: f"{{{name.translate(MISPLACED)}}}", subset=names, escape="latex")
        .format_index(_heading, axis="columns")
    )
    tabular = styled.to_latex(hrules=True, column_format="l" * len(names) + "r" * len(cells))
    return "{\\renewcommand{\\arraystretch}{1.3}\n" + f"{tabular.strip()}}}\n"


def _heading(title: str) -> str:
    words = _plain(title[0].upper() + title[1:]).replace("_", " ").split()
    return r"\shortstack{" + r"\\".join(rf"\strut {word}" for word in words) + "}"
