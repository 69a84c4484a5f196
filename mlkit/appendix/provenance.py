"""Where results came from: the input files, and the software."""

import os
import platform
import re
from dataclasses import dataclass
from hashlib import file_digest, sha256
from importlib import metadata
from pathlib import Path
from typing import Any

from matplotlib.ft2font import __freetype_version__
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mlkit import datasets, io, lab
from mlkit.io.config import Plan
from mlkit.study import Study

DISTRIBUTION = "mlkit-notebooks"
NOT_PACKAGES = ("python", "mlkit", "mlkit code", "freetype")


@dataclass
class Inputs:
    """A data set's name, or the settings in a `study.toml`."""

    source: str | io.StudyConfig

    @classmethod
    def named(cls, study: str | Path) -> "Inputs":
        known = study in [*datasets.names(), *datasets.DOWNLOADED]
        return cls(str(study) if known else io.read_config(study))

    @property
    def plan(self) -> Plan:
        return Plan() if isinstance(self.source, str) else self.source

    def read(self) -> tuple[Study, Study | None]:
        """Return the study, and any external cohort."""
        if isinstance(self.source, str):
            return datasets.load(self.source), None
        return io.read_study(self.source), io.read_external(self.source)

    def files(self) -> list[dict[str, str]]:
        """Give each file's name and checksum, but not its place on this machine."""
        return [{"name": name, "sha256": checksum(path)} for name, path in self.paths()]

    def paths(self) -> list[tuple[str, Path]]:
        """Pair each file's name in the appendix with its path."""
        if isinstance(source := self.source, str):
            paths = main = datasets.files(source)
        else:
            paths, main = source.files(), source.model_copy(update={"external": None}).files()
        return [(path.name + " (external)" * (path not in main), path) for path in paths]

    def record(self, folder: Path) -> dict[str, Any]:
        """Say how to find these inputs again from the appendix in `folder`."""
        if isinstance(self.source, str):
            found = {"dataset": self.source, "origin": _origin(self.source)}
        else:
            study = self.source.path
            try:
                relative = os.path.relpath(study.parent.resolve() / study.name, folder)
            except ValueError:  # no path leads to another drive, and the whole one is private
                relative = study.name
            found = {"study": Path(relative).as_posix()}
        return found | {"files": self.files()}


def checksum(path: Path) -> str:
    """Return a file's SHA-256, or "missing"."""
    if not path.is_file():
        return "missing"
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def converted(path: Path, original: str) -> bool:
    """Say whether a file had the checksum `original` before its line endings were converted."""
    if not path.is_file():
        return False
    unix, windows = sha256(), sha256()
    with path.open("rb") as file:
        for line in file:
            unix.update(line := line.replace(b"\r\n", b"\n"))
            windows.update(line.replace(b"\n", b"\r\n"))
    return original in (unix.hexdigest(), windows.hexdigest())


def versions() -> dict[str, str]:
    """Give the versions of Python, mlkit and all that it needs, and a checksum of mlkit's code."""
    found: dict[str, str] = {}
    waiting = [DISTRIBUTION]
    while waiting:
        name = canonicalize_name(waiting.pop())
        if name not in found and (installed := next(iter(metadata.distributions(name=name)), None)):
            found[name] = installed.version
            needs = map(Requirement, installed.requires or [])
            waiting += [r.name for r in needs if not r.marker or r.marker.evaluate({"extra": ""})]
    beside = {path for name in ("data", "docs") for path in lab.PACKAGE.glob(f"{name}/**/*.py")}
    sources = sorted(set(lab.PACKAGE.rglob("*.py")) - beside)  # a wheel has those in the package
    code = sha256("".join(path.read_text("utf8") for path in sources).encode()).hexdigest()
    ours = {"mlkit": found.pop(DISTRIBUTION), "mlkit code": code[:16]}
    found["freetype"] = __freetype_version__  # it draws the figures' text, and varies by installer
    return {"python": platform.python_version(), **ours, **dict(sorted(found.items()))}


def requirements(versions: dict[str, str]) -> str:
    """Pin every package but mlkit, which no registry holds."""
    pins = [f"{name}=={v}\n" for name, v in versions.items() if name not in NOT_PACKAGES]
    return (
        f"# Python {versions['python']} and mlkit {versions['mlkit']}. To install them all:\n"
        "#   pip install -r requirements.txt PATH/TO/THE/MLKIT/FOLDER\n" + "".join(pins)
    )


def _origin(name: str) -> str:
    """Take a data set's credit from its own page."""
    if name in datasets.DOWNLOADED:
        return datasets.COHORTS_CREDIT
    page = (datasets.FOLDER / name / "README.md").read_text("utf8")
    credit = " ".join(re.findall(r"^- \*\*(?:Study|Package):\*\*(.*(?:\n  .*)*)", page, re.M))
    return " ".join(re.sub("[*`]", "", credit).split())
