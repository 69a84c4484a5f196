"""Find the notebooks, copy them out with the manual, and open them in JupyterLab."""

import os
import re
from pathlib import Path

from mlkit.errors import InputError, some

PACKAGE = Path(__file__).parents[1]
INSTALLED = (PACKAGE / "notebooks").is_dir()
ROOT = PACKAGE if INSTALLED else PACKAGE.parent
NOTEBOOKS = ROOT / "notebooks"
FIRST = "00_start_here.ipynb"
MANUAL = ["README.md", "docs/*.md", "docs/images/*", "data/*/README.md", "data/licences/*"]
LINK = re.compile(rb"(?<=\]\()[\w./-]+(?=[#)])")


def shipped(folder: Path = NOTEBOOKS) -> list[Path]:
    """List the files under `folder`, less checkpoints and caches."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [f for f in files if not any(p[0] in "._" for p in f.relative_to(folder).parts)]


def places() -> dict[Path, Path]:
    """Say where each file goes in a copy: the notebooks at the top, and the rest in `manual`."""
    pages = [path for pattern in MANUAL for path in sorted(ROOT.glob(pattern))]
    notebooks = {path: path.relative_to(NOTEBOOKS) for path in shipped()}
    return notebooks | {path: "manual" / path.relative_to(ROOT) for path in pages}


def relinked(original: Path, places: dict[Path, Path]) -> bytes:
    """Return a file's content, with its Markdown links leading to the files' new `places`."""

    def moved(link: re.Match[bytes]) -> bytes:
        target = Path(os.path.normpath(original.parent / link[0].decode()))
        if target not in places:
            return link[0]
        return Path(os.path.relpath(places[target], places[original].parent)).as_posix().encode()

    content = original.read_bytes()
    return LINK.sub(moved, content) if original.suffix in (".ipynb", ".md") else content


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy each notebook and page of the manual that `folder` lacks, and return the new files."""
    copied, new_places = [], places()
    for original, place in new_places.items():
        if not os.path.lexists(copy := folder / place):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(relinked(original, new_places))
            copied.append(copy)
    return copied


def split(words: list[str]) -> tuple[Path | None, list[str]]:
    """Tell the folder, if there is one, from JupyterLab's options and their values.

    >>> split(["--port", "8890"])
    (None, ['--port', '8890'])
    """
    from jupyter_server.serverapp import ServerApp
    from jupyterlab.labapp import LabApp

    flags = {*ServerApp().flags, *LabApp.flags}  # the options that take no value
    folders: list[str] = []
    options: list[str] = []
    is_value = False
    for word in words:
        is_option = word.startswith("-")
        (options if is_option or is_value else folders).append(word)
        is_value = is_option and "=" not in word and word.lstrip("-") not in flags
    if len(folders) > 1:
        raise InputError(f"Name one folder, not {some(folders)}. Quote a name that has spaces.")
    return Path(folders[0]) if folders else None, options


def arguments(folder: Path | None, options: list[str]) -> list[str]:
    """Make the notebooks ready, and return the arguments that open JupyterLab on the first."""
    if folder is None and INSTALLED:
        folder = Path("mlkit-notebooks")
    if folder is not None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Name a folder to copy the notebooks to.")
        print(
            f"Copied {len(copy_notebooks(folder))} files to {folder}; none was overwritten.",
            flush=True,
        )
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    root, first = (folder, FIRST) if folder else (ROOT, f"notebooks/{FIRST}")
    return [
        f"--ServerApp.root_dir={root.resolve()}",
        f"--LabApp.default_url=/lab/tree/{first}",
        *(["--allow-root"] if as_root else []),
        *options,
    ]


def launch(folder: Path | None, options: list[str]) -> None:
    """Run JupyterLab in this process, so that Ctrl-C and other signals reach it."""
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(arguments(folder, options))
