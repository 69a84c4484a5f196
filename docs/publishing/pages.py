"""Prepare the notebooks for Sphinx: their links, alt text, folded cells and live figures."""

import json
from html import escape
from pathlib import Path

import nbformat
from joblib import Parallel, delayed
from sphinx import addnodes

from mlkit.teaching import course
from publishing import downloads, frames, lessons

FRAMES = "_frames"
STILL = "<p><em>To move this figure's controls, run the notebook.</em></p>"


def draw_frames(app, env, docnames):
    """Draw the frames of every lesson that is about to be read, one lesson to a core."""
    paths = {env.path2doc(path): path for path in lessons.paths(app.srcdir)}
    names = [name for name in paths if name in docnames]
    jobs = (delayed(frames.draw)(Path(paths[n]), Path(app.outdir, FRAMES, n)) for n in names)
    app.live_figures = dict(zip(names, Parallel(-1, batch_size=1)(jobs), strict=True))


def prepare(app, docname, source):
    path = Path(app.env.doc2path(docname))
    if path.suffix != ".ipynb":
        source[0] = downloads.filled_in(source[0], app.config.repository)
        return
    notebook, up = nbformat.reads(source[0], 4), "../" * docname.count("/")
    figures = iter(app.live_figures.get(docname, []))
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        alt = cell.metadata.get("alt", "")
        cell.metadata["mystnb"] = {"image": {"alt": alt or "The figure that this cell draws"}}
        for output in list(filter(lessons.live_settings, cell.outputs)):
            if figure := next(figures, None):
                output.data = {"text/html": _live(figure, alt, f"{up}{FRAMES}/{docname}/")}
            else:
                cell.outputs.append(nbformat.v4.new_output("display_data", {"text/html": STILL}))
    title, _, rest = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n{_links(app, docname, path, up)}\n\n{rest}"
    source[0] = nbformat.writes(notebook)


def offer_solutions(app, doctree):
    """The solutions have no pages, so that no search spoils an exercise. A link downloads one."""
    for link in list(doctree.findall(addnodes.pending_xref)):
        if link["reftarget"].startswith("notebooks/solutions/"):
            path = f"/{link['reftarget']}.ipynb"
            link.replace_self(addnodes.download_reference("", "", *link.children, reftarget=path))


def _links(app, docname: str, path: Path, up: str) -> str:
    links = [f'<a href="{path.name}" download>Download</a>']
    if app.config.repository:
        binder = course.links(app.config.repository, f"{docname}.ipynb")["Binder"]
        links.append(f'<a href="{escape(binder)}">Open in Binder</a>')
    if path in lessons.paths(app.srcdir):
        links.append(f'<a href="{path.stem}.pptx" download>Slides</a>')
    links.append(f'<a href="{up}docs/index.html#get-the-course">How to run it</a>')
    return f'<p class="buttons">{" ".join(links)}</p>'


def _live(figure: dict, alt: str, folder: str) -> str:
    place = 0
    for control in figure["controls"]:
        place = place * len(control["labels"]) + control["start"]
    (width, height), first = figure["size"], folder + figure["frames"][place]
    return (
        f'<div class="live" data-figure="{escape(json.dumps(figure | {"folder": folder}))}">'
        f'<img src="{first}" alt="{escape(alt)}" width="{width}" height="{height}"></div>'
    )
