"""Set the pages as HTML: for a notebook's outputs, and as one file."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from pathlib import Path

from IPython.display import display

from mlkit.appendix.results import Results
from mlkit.appendix.text import sections
from mlkit.appendix.text.blocks import FULL_WIDTH, Document, Figure, Table, paragraph, plain
from mlkit.appendix.text.references import REFERENCES
from mlkit.errors import InputError
from mlkit.names import look_up

WIDTH = 680
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body {{ font: 12pt/1.45 Georgia, serif; max-width: 44em; margin: 2em auto; padding: 0 1em }}
body {{ overflow-wrap: break-word }} div {{ overflow-x: auto }} img {{ max-width: 100% }}
table {{ border-collapse: collapse; border-block: 1.5px solid; font-size: 90%; margin: 0 0 1.5em }}
th {{ border-bottom: 1px solid }} th, td {{ padding: 2px 10px }}
</style></head><body>
{body}
</body></html>
"""


def show(results: Results, section: str | None = None) -> None:
    """Display an appendix in a notebook: all of it, or the section with the given heading."""
    if not isinstance(results, Results):
        raise InputError("Give `show` the results of `appendix.read`, `build` or `analyse`.")
    document = sections.document(results)
    every = headings(document)
    for heading in every if section is None else [look_up(section, every, "section")]:
        if section is None and heading != "Title":
            display({"text/html": f"<h2>{heading}</h2>"}, raw=True)
        for data, metadata in displays(document, heading):
            display(data, raw=True, metadata=metadata)


def headings(document: Document) -> list[str]:
    return ["Title", *document.sections, "References"]


def displays(document: Document, heading: str) -> Iterator[tuple[dict, dict]]:
    """Yield the data and metadata of each notebook output in a section."""
    for output in _outputs(document, heading):
        if isinstance(output, Figure):
            picture = {"image/png": b64encode(output.png).decode()}
            yield (
                picture | {"text/plain": f"<{output.key}>"},
                {"image/png": {"width": _pixels(output)}},
            )
        else:
            yield {"text/html": output}, {}


def write(document: Document, folder: Path) -> None:
    """Write `appendix.html`: the notebook's outputs, in one file that loads nothing."""
    body = []
    for heading in headings(document):
        body += [f"<h2>{heading}</h2>"] if heading != "Title" else []
        for output in _outputs(document, heading):
            if isinstance(output, Figure):
                source = f"data:image/png;base64,{b64encode(output.png).decode()}"
                alt = escape(plain(output.caption))
                output = f'<img width="{_pixels(output)}" alt="{alt}" src="{source}">'
            body.append(output)
    page = PAGE.format(title=escape(document.title), body="\n".join(body))
    (folder / "appendix.html").write_bytes(page.encode())


def _pixels(figure: Figure) -> int:
    return round(WIDTH * figure.width / FULL_WIDTH)


def _outputs(document: Document, heading: str) -> Iterator[str | Figure]:
    """Yield HTML in which a notebook will not look for mathematics, and figures."""
    for part in _parts(document, heading):
        wrapper = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'
        yield part if isinstance(part, Figure) else wrapper.format(part)


def _parts(document: Document, heading: str) -> Iterator[str | Figure]:
    if heading == "Title":
        yield f"<h1>{escape(document.title)}</h1>"
    if heading == "References":
        yield "".join(f"<p>{escape(str(REFERENCES[key]))}</p>" for key in document.cited)
    for block in document.sections.get(heading, []):
        if isinstance(block, Figure):
            yield block
        if isinstance(block, Table | Figure):
            caption = f"<p><small>{escape(document.caption(block))}</small></p>"
            yield caption + (_table(block) if isinstance(block, Table) else "")
        else:
            lead, text = paragraph(block)
            yield f"<p>{f'<b>{lead}</b> ' if lead else ''}{escape(document.resolved(text))}</p>"


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        sides = ["left" if left else "right" for left in table.left]
        pairs = zip(sides, map(escape, cells), strict=True)
        return "".join(f'<{tag} style="text-align:{s}">{cell}</{tag}>' for s, cell in pairs)

    header, *rows = table.rows
    body = "".join(f"<tr>{row(cells, 'td')}</tr>\n" for cells in rows)
    return f"<table><thead><tr>{row(header, 'th')}</tr></thead>\n<tbody>{body}</tbody></table>"
