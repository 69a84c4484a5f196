"""Make an nbgrader course from the exercise sets, and links that open the lessons online."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

import nbformat

from mlkit.errors import InputError, some
from mlkit.exercises.copies import CODE_STUB, without_outputs
from mlkit.teaching import lab

ANY_HUB = "https://YOUR-HUB"
SOLUTIONS_LINK = re.compile(rb"\[([^][]*)\]\([./]*solutions/[^)]*\)")  # they are withheld
CONFIG = """\
from pathlib import Path

c = get_config()  # noqa: F821
c.CourseDirectory.course_id = {name!r}
c.CourseDirectory.root = str(Path(__file__).resolve().parent)
# Leave directory_structure alone: the personal questions read the student's ID from it.

# A blank answer must not stop Run All.
c.ClearSolutions.code_stub = {{"python": {stub!r}}}
# Explanations and marking guides are in read-only cells, which the marker sees restored.
c.ClearMarkScheme.enforce_metadata = False
c.Execute.timeout = 120  # seconds for each cell
"""
STEPS = """\
In that folder, for each set:
  nbgrader generate_assignment {name}
  (hand out release/, and save each student's notebook in submitted/STUDENT_ID/{name}/)
  mlkit mark . {name}
  jupyter lab   (and mark the written answers in Nbgrader > Formgrader)
  mlkit mark . {name}   (again, for the totals and the feedback)"""


def set_up(folder: Path, repo: str | None = None, hub: str | None = None) -> str:
    """Write each file of the course that `folder` lacks, and return what to tell the lecturer."""
    require_nbgrader()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the course.")
    if hub and not repo:
        raise InputError("--hub is for the links to a repository, so give --repo as well.")
    addresses = [_link_list(repo, hub)] if repo else []  # a bad address must leave nothing behind
    written, changed = 0, []
    for name, content in _files(folder).items():
        path = folder / name
        if not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            written += bool(path.write_bytes(content))
        elif not path.is_file() or path.read_bytes() != content:
            changed.append(name)
    report = f"Wrote {written} files to {folder}; none was overwritten."
    if changed:
        report += f"\nKept your own version of {some(changed)}."
    return "\n\n".join([report, STEPS.format(name=sets()[0].stem), *addresses])


def require_nbgrader() -> None:
    """Say how to install nbgrader, if it is missing."""
    if find_spec("nbgrader") is None:
        raise InputError('A course needs nbgrader. Run: pip install "mlkit-notebooks[course]"')


def sets() -> list[Path]:
    """List the solutions notebooks."""
    return sorted((lab.NOTEBOOKS / "solutions").glob("*.ipynb"))


def links(repo: str, notebook: str, hub: str = ANY_HUB) -> dict[str, str]:
    """Return the links that open one notebook, named by its path in a public repository.

    >>> links("https://github.com/me/kit", "a.ipynb")["Binder"]
    'https://mybinder.org/v2/gh/me/kit/HEAD?urlpath=lab%2Ftree%2Fa.ipynb'
    """
    repo = _address(repo, "--repo").removesuffix(".git")
    host, _, path = repo.partition("://")[2].partition("/")
    github = host.lower() in ("github.com", "www.github.com")
    if not path or "/-/" in path or (github and path.count("/") != 1):
        raise InputError("--repo should be a repository's front page: https://HOST/OWNER/NAME.")
    spec = f"gh/{quote(unquote(path))}" if github else f"git/{quote(repo, safe='')}"
    clone = repo.rpartition("/")[2]  # the folder that nbgitpuller makes
    binder = urlencode({"urlpath": quote(f"lab/tree/{notebook}")})
    pull = urlencode({"repo": repo, "urlpath": quote(f"lab/tree/{clone}/{notebook}")})
    return {
        "Binder": f"https://mybinder.org/v2/{spec}/HEAD?{binder}",
        "nbgitpuller": f"{_address(hub, '--hub')}/hub/user-redirect/git-pull?{pull}",
    }


def _address(url: str, option: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url):
        raise InputError(f"{option} should be a plain https:// address, with no password or query.")
    return url.rstrip("/")


def _link_list(repo: str, hub: str | None) -> str:
    lines = [] if hub else [f"Replace {ANY_HUB} with your JupyterHub's address, or give --hub."]
    primers, lessons = lab.NOTEBOOKS.glob("primer/*.ipynb"), lab.NOTEBOOKS.glob("[0-9]*.ipynb")
    for lesson in [*sorted(primers), *sorted(lessons)]:
        found = links(repo, lesson.relative_to(lab.ROOT).as_posix(), hub or ANY_HUB)
        lines += [lesson.stem, *(f"  {service}: {link}" for service, link in found.items())]
    return "\n".join(lines)


def _files(folder: Path) -> dict[Path, bytes]:
    name = re.sub(r"[^\w-]+", "-", folder.resolve().name)
    files = {Path("nbgrader_config.py"): CONFIG.format(name=name, stub=CODE_STUB).encode()}
    for path in sets():
        files[Path("source", path.stem, path.name)] = nbformat.writes(
            without_outputs(path)
        ).encode()
    # The lessons go one folder above the released sets, where the sets' links point.
    places = lab.places()
    copied = [p for p, place in places.items() if place.parts[0] not in ("solutions", "exercises")]
    for path in sets():
        places[lab.NOTEBOOKS / "exercises" / path.name] = Path(path.stem, path.name)
    for path in copied:
        files["release" / places[path]] = SOLUTIONS_LINK.sub(rb"\1", lab.relinked(path, places))
    return files
