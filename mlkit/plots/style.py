"""One look for every figure, on Okabe and Ito's colour-blind-safe palette."""

from collections.abc import Iterable
from typing import Any
from zlib import crc32

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from mlkit.evaluation.register import MODELS

BLUE, VERMILION, GREEN, PINK = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, INDIGO, BROWN = "#E69F00", "#56B4E9", "#332288", "#8C510A"
INK, GREY = "#222222", "#8A8A8A"

PALETTE = [BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, INDIGO, BROWN]
CLASS_COLOURS = PALETTE  # by place in Study.classes, so the positive class is vermilion
MARKERS = ["o", "^", "s", "D", "v", "P", "X", "*"]
DIVERGING = LinearSegmentedColormap.from_list("mlkit", [BLUE, "white", VERMILION])

SHADES = {"blue": BLUE, "vermilion": VERMILION, "green": GREEN, "pink": PINK, "orange": ORANGE}
SHADES |= {"sky": SKY, "indigo": INDIGO, "brown": BROWN, "ink": INK}
# The colours of what is not a model of `compare`, whose records name their own.
NAMED = {
    INDIGO: "logistic mrna genes expression otu genus species",
    ORANGE: "mirna",
    BROWN: "adaboost protein methylation",
    SKY: "clinical",
    BLUE: "svm train training mean",
    PINK: "bagging snp",
    VERMILION: "sparse test validation held_out",
    GREY: "chance covariates batch noise least_squares",
    INK: "truth",
}
COLOURS = {name: shade for shade, names in NAMED.items() for name in names.split()}
COLOURS |= {name: SHADES[model.colour] for name, model in MODELS.items()}

STYLE: dict[str, Any] = {
    "figure.figsize": (6.8, 4.0),
    "figure.dpi": 100,
    "figure.constrained_layout.use": True,
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "font.family": "DejaVu Sans",
    "font.size": 10,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "legend.fontsize": 9,
    "legend.framealpha": 0.9,
    "legend.edgecolor": "none",
    "lines.linewidth": 1.8,
    "image.cmap": "viridis",
}


def use_style() -> None:
    """Give every later matplotlib and seaborn figure the look of the series."""
    import matplotlib.pyplot as plt

    plt.get_backend()  # a notebook's back end sets its own style when it starts, so start it first
    mpl.rcParams.update(STYLE)  # type: ignore[arg-type]


def colour(name: str) -> str:
    """Return the colour that a model or source keeps through the series.

    >>> colour("RBF SVM") == colour("rbf_svm") == colour("rbf-svm")
    True
    """
    key = str(name).casefold().replace(" ", "_").replace("-", "_")
    key = "noise" if key.startswith("noise") else key.removesuffix("_alone").split(":")[0]
    return COLOURS.get(key, PALETTE[crc32(key.encode()) % len(PALETTE)])


def colours(names: Iterable[str]) -> dict[str, str]:
    """Give each name its own colour, or a free one where an earlier name has taken that."""
    found: dict[str, str] = {}
    for name in names:
        free = [shade for shade in (colour(name), *PALETTE, INK) if shade not in found.values()]
        found[name] = free[0] if free and colour(name) != GREY else colour(name)
    return found


def axes(ax: Axes | None, height: float = 4.0, width: float = 6.8) -> Axes:
    """Return `ax`, or the axes of a new figure."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(width, height), layout="constrained")[1]


def literal(text: object) -> str:
    """Keep a user's text from being read as mathematics, or hidden from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def shortened(name: object, most: int = 48) -> str:
    """Return a label as `literal` text, with its middle cut out if it is long."""
    text = str(name)
    return literal(
        text if len(text) <= most else f"{text[: most // 3]}…{text[2 - 2 * most // 3 :]}"
    )
