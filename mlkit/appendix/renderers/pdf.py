"""Set the pages as a PDF with Typst, the same to the byte on every run."""

import json
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import typst
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.ft2font import FT2Font
from pypdf import PdfReader, PdfWriter

from mlkit.appendix.text.blocks import FULL_WIDTH, Document, Figure, Table, paragraph
from mlkit.appendix.text.references import REFERENCES

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")


def write(document: Document, folder: Path) -> None:
    """Write `appendix.pdf`, and the vector figures that it shares with the LaTeX."""
    (folder / "figures").mkdir(exist_ok=True)
    _write_figures(document.figures, folder / "figures")
    pages = json.dumps({"title": document.title, "items": list(_items(document))})
    template = Path(__file__).with_name("pages.typ").read_bytes()
    (folder / "appendix.pdf").write_bytes(compiled(template, folder, pages=pages))


def _write_figures(figures: list[Figure], folder: Path) -> None:
    """Save the figures as one PDF and divide it, since embedding a font takes most of the time."""
    book = BytesIO()
    with figures[0].styled(), PdfPages(book, metadata={"CreationDate": None}) as pages:
        for figure in figures:
            pages.savefig(figure.laid_out)
    for number, figure in enumerate(figures):
        page: Any = PdfReader(book).pages[number]
        drawn, images = page.get_contents().get_data().split(), page["/Resources"]["/XObject"]
        for name in [name for name in images if name.encode() not in drawn]:
            del images[name]  # matplotlib gives each page the images of all
        single = PdfWriter()
        single.add_page(page)
        single.write(folder / f"{figure.key}.pdf")


def compiled(source: bytes, root: Path, **inputs: str) -> Any:
    """Return a PDF made with no font and no date from this machine."""
    fonts: dict[str, Any] = {"font_paths": [FONTS], "ignore_system_fonts": True}
    return typst.compile(source, root=root, sys_inputs=inputs, timestamp=0, **fonts)  # type: ignore


def unprintable(document: Document) -> list[str]:
    """List the characters that the fonts lack."""
    text = set(document.title + json.dumps(list(_items(document)), ensure_ascii=False))
    known = FT2Font(str(FONTS / "DejaVuSans.ttf")).get_charmap()
    return sorted(character for character in text if ord(character) not in known)


def _items(document: Document) -> Iterator[dict]:
    for heading, blocks in document.sections.items():
        yield {"heading": heading}
        for block in blocks:
            if isinstance(block, Table):
                yield {"caption": document.caption(block), "rows": block.rows, "left": block.left}
            elif isinstance(block, Figure):
                path, width = f"/figures/{block.key}.pdf", block.width / FULL_WIDTH
                yield {"caption": document.caption(block), "picture": path, "width": width}
            else:
                lead, text = paragraph(block)
                yield {"lead": lead, "text": document.resolved(text)}
    yield {"references": [str(REFERENCES[key]) for key in document.cited]}
