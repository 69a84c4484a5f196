"""Store notebooks so that they show pictures, and change only when their results do."""

import os
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import nbformat
from PIL import Image

if TYPE_CHECKING:
    from nbclient import NotebookClient

WIDGET = "application/vnd.jupyter.widget-view+json"
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}


def keep_pictures(notebook: dict) -> None:
    """Drop each live figure's widget, which dies with its kernel and would hide the picture."""
    for cell in notebook.get("cells", []):
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output["data"].pop(WIDGET, None)
        if "outputs" in cell:  # and the blank that a finished progress bar leaves
            cell["outputs"] = [o for o in cell["outputs"] if o.get("data") != {"text/plain": ""}]


@contextmanager
def running(client: "NotebookClient", folder: Path) -> Iterator["NotebookClient"]:
    """Give a client a kernel of this Python in `folder`, for as long as the block lasts."""
    posix = os.name == "posix"
    # Sockets, unlike ports, are closed to other users. TMPDIR may be too long for their paths.
    with TemporaryDirectory(dir="/tmp" if posix else None) as private:
        if posix:
            client.config.KernelManager.update(transport="ipc", ip=f"{private}/kernel")
        client.kernel_name, client.record_timing, client.coalesce_streams = "python3", False, True
        client.km = client.create_kernel_manager()
        client.km.kernel_spec_manager.kernel_dirs = []  # so that the kernel is this Python's own
        with client.setup_kernel(cwd=str(folder)):
            client.shutdown_kernel = "immediate"  # asked to stop in mid-cell, it prints a traceback
            yield client
            client.shutdown_kernel = "graceful"


def execute(notebook: nbformat.NotebookNode, folder: Path) -> None:
    """Run every cell in `folder`, and drop whatever would differ in another run."""
    from nbclient import NotebookClient

    with running(NotebookClient(notebook), folder) as client:
        for index, cell in enumerate(notebook.cells):  # `client.execute` would hide a Ctrl-C
            client.execute_cell(cell, index, client.code_cells_executed + 1)
    settle(notebook)


def settle(notebook: nbformat.NotebookNode) -> None:
    """Drop what depends on the kernel that ran a notebook, and compress its pictures."""
    keep_pictures(notebook)
    notebook.metadata.pop("widgets", None)
    notebook.metadata.pop("jupytext", None)
    notebook.metadata.update(kernelspec=KERNEL, language_info={"name": "python"})
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output.data["image/png"] = _compressed(output.data["image/png"])


def refresh(path: Path) -> None:
    """Re-execute a notebook and store its outputs. If a cell fails, the file is left as it was."""
    notebook = nbformat.read(path, as_version=4)
    execute(notebook, path.parent)
    draft = path.with_name(f".{path.name}.draft")
    nbformat.write(notebook, draft)
    draft.replace(path)


def _compressed(picture: str) -> str:
    image, buffer = Image.open(BytesIO(b64decode(picture))), BytesIO()
    if image.mode == "RGB":  # compressed already: matplotlib writes RGBA
        return picture
    image.convert("RGB").save(buffer, "png", optimize=True)
    return b64encode(buffer.getvalue()).decode()
