"""Read a stored lesson as the parts that the book and the slides are made of."""

import re
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat

SERIES = ["00*", "primer/[0-9]*", "[0-9]*", "replications/*"]
PROMPT = re.compile(r"\*\*Predict\b[^*]*\*\*:?")
FOLDED = re.compile(r"<details>\s*<summary>(.*?)</summary>(.*?)</details>", re.S)


@dataclass
class Part:
    """`kind` is prose, prompt, answer, code, printed, html or figure (with its alt text)."""

    kind: str
    text: str
    picture: bytes = b""
    settings: str = ""  # of a live figure, as it is stored


@dataclass
class Lesson:
    path: Path
    title: str
    parts: list[Part]

    @property
    def number(self) -> str:
        """What the numbers of its figures start with: 3 for lesson 3, and P2 for primer 2."""
        folder, digits = self.path.parent.name, re.match(r"\d*", self.path.stem)[0]
        return ("" if folder == "notebooks" else folder[0].upper()) + (digits and str(int(digits)))


def paths(root: Path) -> list[Path]:
    """List the lessons in the order in which they are read."""
    found = [sorted(root.glob(f"notebooks/{pattern}.ipynb")) for pattern in SERIES]
    return list(dict.fromkeys(path for group in found for path in group))


def read(path: Path) -> Lesson:
    cells = nbformat.read(path, 4).cells
    heading, _, cells[0].source = cells[0].source.partition("\n")
    parts = [part for cell in cells for part in _parts(cell) if part.picture or part.text.strip()]
    return Lesson(path, heading.lstrip("# "), parts)


def live_settings(output: dict) -> str | None:
    """Give the starting values of a live figure, or None for any other output."""
    found = re.fullmatch(r"<Live figure: (.*)>", output.get("data", {}).get("text/plain", ""))
    return found and found[1].replace("_", " ").replace("=", " = ")


def _parts(cell: nbformat.NotebookNode) -> Iterator[Part]:
    if cell.cell_type == "markdown":
        yield from _text(cell.source)
    elif cell.cell_type == "code":
        if "hide-input" not in cell.metadata.get("tags", []):
            yield Part("code", cell.source)
        yield from (_output(output, cell.metadata.get("alt", "")) for output in cell.outputs)


def _text(source: str) -> Iterator[Part]:
    for place, piece in enumerate(FOLDED.split(source)):
        if place % 3 == 0:
            prose, *rest = PROMPT.split(piece, maxsplit=1)
            prompt, _, after = "".join(rest).strip().partition("\n\n")
            yield from [Part("prose", prose), Part("prompt", prompt), Part("prose", after)]
        elif place % 3 == 2:
            yield Part("answer", piece.strip())


def _output(output: nbformat.NotebookNode, alt: str) -> Part:
    data = output.get("data", {})
    if "image/png" in data:
        return Part("figure", alt, b64decode(data["image/png"]), live_settings(output) or "")
    if "text/markdown" in data:
        return Part("prose", data["text/markdown"])
    if "text/html" in data:
        return Part("html", data["text/html"])
    return Part("printed", output.get("text", data.get("text/plain", "")).rstrip())
