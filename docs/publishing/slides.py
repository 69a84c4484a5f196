"""Make a lesson into an editable deck, with its prose as the speaker's notes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import typst

from publishing import styling
from publishing.lessons import Lesson, Part
from publishing.markup import HERE, convert, fenced

EQUATION = re.compile(r"(\$\$.*?\$\$)", re.S)
PARAGRAPH = re.compile(r"(?:```.*?```|(?!\n\n).)+", re.S)
TITLES = {"prompt": "Predict", "answer": "Answer", "heading": "On trial"}
MOST_LINES = 16


@dataclass
class Slide:
    title: str
    body: str
    notes: list[str] = field(default_factory=list)


def write(lesson: Lesson, path: Path) -> None:
    with TemporaryDirectory() as scratch:
        blocks = [f"% {lesson.title}"]
        for slide in outline(lesson, Path(scratch)):
            blocks += [f"## {slide.title}", slide.body, "::: notes", *slide.notes, ":::"]
        convert(blocks, "pptx", "--slide-level=2", f"--resource-path={scratch}", to=path)
    styling.restyle(path)


def outline(lesson: Lesson, folder: Path) -> list[Slide]:
    """Give each thing worth showing a slide. Its notes run from the paragraph that leads to it."""
    slides, section, waiting = [], lesson.title, []
    for place, part in enumerate(_without_optional(_pieces(lesson.parts))):
        if part.kind == "heading":
            section = part.text.lstrip("# ")
            if slides:
                slides[-1].notes += waiting
                waiting = []
        if body := _body(part, section, folder / f"{place}.png", first=not slides):
            title = TITLES.get(part.kind, section)
            opens_section = not slides or any(note.startswith("**§") for note in waiting)
            kept = len(waiting) if opens_section else int(part.kind == "equation")
            if slides:
                slides[-1].notes += waiting[: len(waiting) - kept]
            slides.append(Slide(title, body, waiting[len(waiting) - kept :]))
            waiting = []
        if part.kind in ("heading", "prose") and part.text != body:
            waiting.append(f"**§ {section}**" if part.kind == "heading" else part.text)
    slides[-1].notes += waiting
    return slides


def _pieces(parts: list[Part]) -> Iterator[Part]:
    """Cut the prose into headings, equations and paragraphs."""
    for part in parts:
        if part.kind != "prose":
            yield part
            continue
        for piece in EQUATION.split(part.text):
            if piece.startswith("$$"):
                yield Part("equation", piece)
                continue
            for text in filter(None, map(str.strip, PARAGRAPH.findall(piece))):
                yield Part("heading" if re.match("#+ ", text) else "prose", text)


def _without_optional(parts: Iterator[Part]) -> Iterator[Part]:
    skipped = None  # the depth of the optional section that we are in
    for part in parts:
        if part.kind == "heading":
            marks, _, words = part.text.partition(" ")
            if skipped is None or len(marks) <= skipped:
                skipped = len(marks) if words.startswith("Optional") else None
        if skipped is None:
            yield part


def _body(part: Part, section: str, picture: Path, first: bool) -> str:
    """Return what a part puts on a slide, if it gets one."""
    short = part.text.count("<tr" if part.kind == "html" else "\n") < MOST_LINES
    on_trial, plain = "On trial" in section, "In plain scikit-learn" in section
    if part.kind == "figure":
        picture.write_bytes(part.picture)
        return _shown(picture, part.text)
    if part.kind == "equation":
        source = (HERE / "equation.typ").read_text("utf8") + convert([part.text], "typst")
        typst.compile(source.encode(), picture, format="png", ppi=200, ignore_system_fonts=True)
        return _shown(picture, part.text)
    if part.kind in ("prompt", "answer"):
        return part.text
    if part.kind == "heading" and on_trial:
        return f"**{section.partition('On trial')[2].lstrip(': ') or section}**"
    if part.kind == "html" and short and part.text.count("<table") == 1 and "<p>" not in part.text:
        return fenced(part.text, "{=html}")
    if (part.kind == "code" and plain) or (
        part.kind == "printed" and short and (on_trial or plain)
    ):
        return fenced(part.text, "python" if part.kind == "code" else "default")
    if part.kind != "prose":
        return ""
    if first and (question := re.search(r"\*\*[^*]+\?\*\*", part.text)):
        return question[0]
    is_list_or_table = re.match(r"- |1\. |\|", part.text) and short
    return part.text if is_list_or_table or re.match(r"\*\*(The v|V)erdict", part.text) else ""


def _shown(picture: Path, description: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", " ".join(description.split()))
    return f'![]({picture.name} "{escaped}")'
