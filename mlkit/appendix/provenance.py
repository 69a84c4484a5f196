"""Where results came from: the input files, and the software."""

import os
import platform
import re
from dataclasses import dataclass
from functools import cache
from hashlib import file_digest, sha256
from importlib import metadata
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.ft2font import __freetype_version__
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

from mlkit import datasets, io
from mlkit.appendix import archive
from mlkit.appendix.archive import DISTRIBUTION
from mlkit.errors import InputError
from mlkit.io.config import Plan
from mlkit.study import Study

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

    def study(self) -> Study:
        source = self.source
        return datasets.load(source) if isinstance(source, str) else io.read_study(source)

    def read(self) -> tuple[Study, dict[str, Study]]:
        """Return the study, and the cohorts to validate on."""
        return self.study(), {} if isinstance(self.source, str) else io.read_validation(self.source)

    def own_figures(self) -> dict[str, Path]:
        """Return the path of each figure that the author supplies, by its key."""
        if isinstance(source := self.source, str):
            return {}
        return {key: source.locate(own.file) for key, own in source.figures.items() if own.file}

    def pictures(self) -> dict[str, bytes]:
        """Read the author's own figures, as PNG."""
        found = {}
        for key, path in self.own_figures().items():
            try:
                Image.open(path).convert("RGBA").save(picture := BytesIO(), "png")
            except OSError as error:
                raise InputError(
                    f"Give figure {key} as a PNG, JPEG or TIFF file: {error}"
                ) from None
            found[key] = picture.getvalue()
        return found

    def files(self) -> list[dict[str, str]]:
        """Give each file's name and checksum, but not its place on this machine."""
        return [{"name": name, "sha256": checksum(path)} for name, path in self.paths()]

    def paths(self) -> list[tuple[str, Path]]:
        """Pair each file's name in the appendix with its path."""
        if isinstance(source := self.source, str):
            return [(path.name, path) for path in datasets.files(source)]
        cohorts = source.pooled | source.validation
        named = []
        for path in source.files():
            owners = [name for name, cohort in cohorts.items() if path in source.files_of(cohort)]
            named.append((path.name + f" ({', '.join(owners)})" * bool(owners), path))
        return named + [(path.name, path) for path in self.own_figures().values()]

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


@cache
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
    code = sha256(b"".join(archive.code().values())).hexdigest()
    ours = {"mlkit": found.pop(DISTRIBUTION), "mlkit code": code[:16]}
    found["freetype"] = __freetype_version__  # it draws the figures' text, and varies by installer
    return {"python": platform.python_version(), **ours, **dict(sorted(found.items()))}


def requirements(versions: dict[str, str]) -> str:
    """Pin every package but mlkit, which no registry holds."""
    pins = [f"{name}=={v}\n" for name, v in versions.items() if name not in NOT_PACKAGES]
    return (
        f"# Python {versions['python']} and mlkit {versions['mlkit']}. To install them all:\n"
        f"#   pip install -r requirements.txt {archive.wheel_name(versions['mlkit'])}\n"
        + "".join(pins)
    )


def instructions(manifest: dict[str, Any]) -> str:
    """Say how to verify the folder with the software that made it."""
    command = archive.command(manifest["versions"])
    if "dataset" in manifest["inputs"]:
        return "This study's data come with mlkit. With mlkit installed, run here: mlkit verify .\n"
    return (
        "To verify this appendix with the software that made it, install uv, and run here:\n\n"
        f"  {command}\n\n"
        f"The study must be at {manifest['inputs']['study']}; if it is not, add --study PATH.\n"
        "That command runs the code archived in code/.\n"
        "Any other mlkit's `mlkit verify` runs nothing from this folder.\n"
    )


def _origin(name: str) -> str:
    """Take a data set's credit from its own page."""
    if name in datasets.DOWNLOADED:
        return f"The data are those of {datasets.COHORTS_CREDIT}"
    page = (datasets.FOLDER / name / "README.md").read_text("utf8")
    study, package = re.findall(r"^- \*\*(?:Study|Package):\*\*(.*(?:\n  .*)*)", page, re.M)
    package = re.sub("`(.*?)`", r"“\1”", package)
    credit = f"The data were taken from {package} They are those of {study}"
    return " ".join(credit.replace("*", "").split())
