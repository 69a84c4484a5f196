"""Run a lesson to draw its frames, unless the last build ran the same code."""

import json
import shutil
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient.exceptions import CellExecutionError

from mlkit import datasets
from mlkit.appendix import provenance
from mlkit.teaching import stored
from publishing import lessons, recording

START = """\
__import__("sys").path.append({docs!r})
__import__("threadpoolctl").threadpool_limits(1)
__import__("publishing.recording").recording.start({folder!r})"""


def draw(path: Path, folder: Path) -> list[dict]:
    """Put a lesson's frames in `folder`, and return the description of each live figure."""
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    live = [k for k, cell in enumerate(code) if any(map(lessons.live_settings, cell.outputs))]
    if not live or (path.parent.name == "replications" and not datasets.cohorts_cached()):
        return []
    sources = [cell.source for cell in code[: live[-1] + 1]]
    depends_on = [sources, provenance.versions(), Path(recording.__file__).read_text("utf8")]
    index = folder / f"{sha256(json.dumps(depends_on).encode()).hexdigest()[:12]}.json"
    if not index.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            index.write_text(json.dumps(_run(sources, path.parent, folder)))
        except CellExecutionError as error:
            raise RuntimeError(f"{path} failed while its frames were drawn.\n{error}") from None
    return json.loads(index.read_text())


def _run(sources: list[str], home: Path, folder: Path) -> list[dict]:
    start = START.format(docs=str(Path(__file__).parents[1]), folder=str(folder.resolve()))
    cells = [nbformat.v4.new_code_cell(source) for source in [start, *sources]]
    with TemporaryDirectory() as scratch:  # a lesson may write files beside itself
        copy = shutil.copytree(home, Path(scratch, home.name))
        stored.execute(nbformat.v4.new_notebook(cells=cells), copy)
    shown = [output.get("data", {}) for cell in cells for output in cell.outputs]
    return [data[recording.MIME] for data in shown if recording.MIME in data]
