"""What pages are made of. Every string is plain text, apart from the marks of `cite` and `ref`."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib.figure
import matplotlib.image
import matplotlib.style
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import ConstrainedLayoutEngine

from mlkit.appendix.text.references import REFERENCES
from mlkit.plots.canvas import png
from mlkit.plots.style import STYLE, literal

MARK = re.compile("\0(cite|ref) (\\w+)\0")
CONTROLS = re.compile("[\0-\x1f\x7f-\x9f]")
MOST_ROWS, FULL_WIDTH = 32, 7.2
TALLEST = 4.4  # inches: a figure that moves to the next page then leaves under half a page empty
FONTS = {"sans": "DejaVu Sans", "serif": "DejaVu Serif", "times": "STIXGeneral"}  # matplotlib's own


def cite(key: str) -> str:
    """Cite one of `REFERENCES`, with a space before it. An empty key cites nothing."""
    return f" \0cite {key}\0" if key else ""


def ref(key: str) -> str:
    """Name a table or figure by its number."""
    return f"\0ref {key}\0"


def plain(text: str) -> str:
    """Replace control characters, which no form can show."""
    return CONTROLS.sub(" ", text)


def listed(items: Iterable[object]) -> str:
    """Join items as in a sentence.

    >>> listed("abc")
    'a, b and c'
    """
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


def number(value: float, sign: str = "") -> str:
    """Write a score or difference to three places, with a true minus sign."""
    return f"{round(value, 3) + 0.0:{sign}.3f}".replace("-", "−")


def rounded(value: float, digits: int = 2) -> str:
    """Write any number to so many significant digits, without an exponent."""
    return f"{float(f'{value:.{digits}g}'):,.10f}".rstrip("0").rstrip(".").replace("-", "−")


def estimate(row: Any, column: str = "score") -> str:
    """Write a value with its interval."""
    sign = "" if column == "score" else "+"
    low, high = number(row["low"], sign), number(row["high"], sign)
    return f"{number(row[column], sign)} ({low} to {high})"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


class Paragraph(NamedTuple):
    """Text that follows a few words in bold. A bare string is a paragraph with no `lead`."""

    lead: str
    text: str


@dataclass
class Table:
    """The index of `cells` is the first column. Columns named in `words` are set to the left."""

    key: str
    caption: str
    cells: pd.DataFrame
    words: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.cells) > MOST_ROWS:
            self.caption += f" The first {MOST_ROWS} of {len(self.cells):,} rows; see results/."

    @property
    def rows(self) -> list[list[str]]:
        """The header, then each row."""
        header = [self.cells.index.name or "", *self.cells.columns]
        body = self.cells.head(MOST_ROWS).itertuples()
        return [[plain(str(cell)) for cell in row] for row in [header, *body]]

    @property
    def left(self) -> list[bool]:
        return [True, *(column in self.words for column in self.cells.columns)]


@dataclass
class Figure:
    """`draw` is given one set of axes for each of the `panels`. Its size is in inches."""

    key: str
    caption: str
    draw: Callable[..., object]
    height: float
    panels: int = 1
    width: float = FULL_WIDTH
    style: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)

    def restyle(self, font: str, size: float, own: dict[str, Any], picture: bytes | None) -> None:
        """Take the author's font and, from `[figures.NAME]`, their size, words or own picture."""
        self.style = {"font.family": FONTS[font], "font.size": size, "legend.fontsize": size - 1}
        self.labels = {axis: own[axis] for axis in ("xlabel", "ylabel") if own.get(axis)}
        self.caption = own.get("caption") or self.caption
        self.width, self.height = own.get("width") or self.width, min(self.height, TALLEST)
        if picture:
            pixels, self.panels = matplotlib.image.imread(BytesIO(picture)), 1
            self.height = min(self.width * pixels.shape[0] / pixels.shape[1], 9)
            self.draw = lambda ax: (ax.imshow(pixels, interpolation="none"), ax.axis("off"))
        self.height = own.get("height") or self.height

    @contextmanager
    def styled(self) -> Iterator[None]:
        """Draw and save in this figure's style, whatever the user's own settings."""
        fixed = {"pdf.fonttype": 42, "figure.constrained_layout.use": False}
        style: Any = ["default", STYLE, self.style, fixed]
        with matplotlib.style.context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|constrained_layout")
            yield

    @cached_property
    def png(self) -> bytes:
        with self.styled():
            agg = FigureCanvasAgg(self.laid_out)
            agg.draw()
        return png(agg, compression=6)

    @cached_property
    def laid_out(self) -> matplotlib.figure.Figure:
        """The matplotlib figure. Use it within `styled`."""
        figure = matplotlib.figure.Figure((self.width, self.height), 150, layout="constrained")
        panels = figure.subplots(1, self.panels, squeeze=False)[0]
        self.draw(*panels)
        for axis, labels in self.labels.items():
            for ax, label in zip(panels, labels, strict=False):
                ax.set(**{axis: literal(label)})
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)  # or saving each form would lay it out again
        return figure


Block = str | Paragraph | Table | Figure


@dataclass
class Document:
    """A title, and the blocks under each heading."""

    title: str
    sections: dict[str, list[Block]]

    @property
    def blocks(self) -> list[Block]:
        return [block for blocks in self.sections.values() for block in blocks]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]

    @cached_property
    def labels(self) -> dict[str, str]:
        """What each mark reads as, in the forms that do not number things themselves."""
        labels = {key: f"({reference.short})" for key, reference in REFERENCES.items()}
        for kind in (Table, Figure):
            keys = [block.key for block in self.blocks if isinstance(block, kind)]
            labels |= {key: f"{kind.__name__} {count}" for count, key in enumerate(keys, 1)}
        return labels

    @property
    def cited(self) -> list[str]:
        texts = [paragraph(b).text for b in self.blocks if isinstance(b, str | Paragraph)]
        return sorted({key for kind, key in MARK.findall("".join(texts)) if kind == "cite"})

    def resolved(self, text: str) -> str:
        """Return text with its marks written out."""
        return plain(MARK.sub(lambda mark: self.labels[mark[2]], text))

    def caption(self, block: Table | Figure) -> str:
        return f"{self.labels[block.key]}. {plain(block.caption)}"


def paragraph(block: str | Paragraph) -> Paragraph:
    return Paragraph("", block) if isinstance(block, str) else block
