"""One look for every figure, in colours by Okabe and Ito and by Tol that suit the colour-blind."""

import textwrap

import seaborn as sns
from IPython import get_ipython
from matplotlib.figure import Figure
from matplotlib.text import Text

METHOD_COLOURS = {
    "wachter": "#E69F00",
    "wachter_m": "#56B4E9",
    "staged": "#009E73",
    "wachter_original": "#CC79A7",
    "dice": "#D55E00",
    "ordered": "#0072B2",
    "exact": "#000000",
    "sampling": "#8C7A00",
    "roar": "#882255",
    "probe": "#44AA99",
    "growing_spheres": "#777777",
    "nice": "#332288",
    "grace": "#AA4499",
}
METHOD_LABELS = {
    "wachter": "Wachter",
    "wachter_m": "WachterM",
    "staged": "Staged",
    "wachter_original": "Wachter's original",
    "dice": "DiCE",
    "ordered": "Ordered",
    "exact": "Exact",
    "sampling": "Sampling",
    "roar": "ROAR",
    "probe": "PROBE",
    "growing_spheres": "Growing Spheres",
    "nice": "NICE",
    "grace": "GRACE",
}
# All different, so that methods with the same scores stay visible.
MARKERS = dict(zip(METHOD_COLOURS, "v^<>DospPXhd*", strict=False))
REFUSED, APPROVED, NEUTRAL = "#B35806", "#542788", "#666666"
REFUSED_AREA, APPROVED_AREA = "#FDEBD3", "#E3E0F0"


def use_theme() -> None:
    """Apply the book's style to all later figures."""
    sns.set_theme(
        style="ticks",
        palette="colorblind",
        rc={
            "figure.figsize": (7, 3.8),
            "figure.dpi": 130,
            "figure.constrained_layout.use": True,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.labelsize": 10,
            "axes.titlesize": 11,
            "xtick.labelsize": 9,
            "ytick.labelsize": 9,
            "legend.fontsize": 9,
            "legend.title_fontsize": 9,
            "legend.frameon": False,
            # A column called "$ in, $ out" is text, not a formula.
            "text.parse_math": False,
        },
    )
    shell = get_ipython()
    if shell:
        shell.display_formatter.mimebundle_formatter.for_type(Figure, _type_size)


def _type_size(figure: Figure) -> tuple[dict, dict]:
    """No data, and as metadata the smallest type in pixels, by which the slides are checked."""
    points = min(float(text.get_fontsize()) for text in figure.findobj(Text))
    return {}, {"smallest_type": points * figure.dpi / 72}


def wrap(label: object, width: int = 32) -> str:
    """Break a long label so that it fits beside an axis."""
    return textwrap.fill(str(label), width, max_lines=3, placeholder="…")
