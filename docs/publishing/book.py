"""Set the whole series as one PDF, with the answers and the glossary at the back."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from mlkit.appendix.renderers.pdf import compiled
from publishing.lessons import Lesson
from publishing.markup import HERE, convert, fenced


def write(series: list[Lesson], glossary: Path, path: Path) -> None:
    with TemporaryDirectory() as scratch:
        chapters = [block for lesson in series for block in _chapter(lesson, Path(scratch))]
        answers = [block for lesson in series for block in _answers(lesson)]
        terms = glossary.read_text("utf8").partition("\n")[2]
        back = ["# Answers", *answers, "# Glossary {#chapter-glossary}", terms]
        source = (HERE / "book.typ").read_text("utf8") + convert([*chapters, *back], "typst")
        path.write_bytes(compiled(source.encode(), Path(scratch)))


def _chapter(lesson: Lesson, folder: Path) -> Iterator[str]:
    yield f"# {lesson.title} {{#chapter-{lesson.path.stem}}}"
    figures, answers = count(1), count(1)
    for part in lesson.parts:
        if part.kind == "figure":
            number = f"{lesson.number}.{next(figures)}"
            (folder / f"{number}.png").write_bytes(part.picture)
            yield _call("picture", number, part.text, part.settings)
        elif part.kind == "answer":
            yield _call("see-answer", f"{lesson.number}.{next(answers)}")
        elif part.kind == "prompt":
            yield f"> **Predict.** {' '.join(part.text.split())}"
        elif part.kind == "printed":
            yield _call("printed", part.text)
        elif part.kind == "prose":
            yield part.text
        else:
            yield fenced(part.text, {"code": "python", "html": "{=html}"}[part.kind])


def _answers(lesson: Lesson) -> Iterator[str]:
    numbers, asked = count(1), ""
    for part in lesson.parts:
        if part.kind == "prompt":
            asked = f"> {' '.join(part.text.split())}"
        elif part.kind == "answer":
            yield _call("answer", f"{lesson.number}.{next(numbers)}", lesson.title)
            yield from [asked, part.text]
            asked = ""


def _call(function: str, *arguments: str) -> str:
    """Call a function of `book.typ`. The arguments arrive as data, and are never read as markup."""
    data = json.dumps(json.dumps(arguments))
    return fenced(f"#{function}(..json(bytes({data})))", "{=typst}")
