"""The code that made an appendix, as a wheel that can be installed years later."""

from base64 import urlsafe_b64encode
from hashlib import sha256
from importlib import metadata
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from mlkit.teaching import lab

DISTRIBUTION = "mlkit-notebooks"
NOT_ANALYSIS = ("data", "docs", "notebooks", "exercises")


def code() -> dict[str, bytes]:
    """Return the package's source files by name, without its data, lessons or exercises."""
    paths = (p for suffix in ("py", "pyi", "typ") for p in lab.PACKAGE.rglob(f"*.{suffix}"))
    named = {path.relative_to(lab.PACKAGE).as_posix(): path for path in paths}
    kept = sorted(name for name in named if name.split("/")[0] not in NOT_ANALYSIS)
    return {f"mlkit/{name}": named[name].read_text("utf8").encode() for name in kept}


def wheel_name(version: str) -> str:
    """Return the wheel's place in an appendix folder."""
    return f"code/mlkit_notebooks-{version}-py3-none-any.whl"


def command(versions: dict[str, str]) -> str:
    """Return the one command that installs the archived software, and verifies the folder."""
    python = versions["python"].rpartition(".")[0]
    return (
        f"uv run --no-project --python {python} --with-requirements requirements.txt "
        f"--with {wheel_name(versions['mlkit'])} python -I -m mlkit verify ."
    )


def write(folder: Path) -> None:
    """Write the wheel, the same to the byte on every run. requirements.txt has its dependencies."""
    version = metadata.version(DISTRIBUTION)
    info, needs = f"mlkit_notebooks-{version}.dist-info", metadata.requires(DISTRIBUTION) or []
    described = [f"Name: {DISTRIBUTION}", f"Version: {version}", "License-Expression: MIT"]
    described += [f"Requires-Dist: {need}" for need in needs if "extra ==" not in need]
    files = code() | {
        f"{info}/METADATA": "\n".join(["Metadata-Version: 2.4", *described, ""]).encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    digests = (urlsafe_b64encode(sha256(c).digest()).decode().rstrip("=") for c in files.values())
    record = [
        f"{n},sha256={d},{len(c)}\n" for (n, c), d in zip(files.items(), digests, strict=True)
    ]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    (folder / "code").mkdir()
    with ZipFile(folder / wheel_name(version), "w") as wheel:
        for name, content in files.items():
            wheel.writestr(ZipInfo(name), content, ZIP_DEFLATED)
