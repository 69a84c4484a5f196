"""Make an appendix folder, whole or not at all, and never over anyone's work."""

import shutil
from dataclasses import replace
from fnmatch import fnmatch
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlkit.appendix import archive, provenance
from mlkit.appendix.analysis.run import analyse
from mlkit.appendix.provenance import Inputs, checksum, converted
from mlkit.appendix.renderers import latex, notebook, pdf, web
from mlkit.appendix.results import MANIFEST, RESTORE, Results, read, read_manifest, seal
from mlkit.appendix.text import sections
from mlkit.errors import InputError, some
from mlkit.io.config import Plan, validated

LITTER = (".DS_Store", "._*", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints")  # left by viewers
ATTRIBUTES = ".gitattributes"
KEEP_ENDINGS = (
    "# These files have checksums, so git must not convert their line endings.\n* -text\n"
)


def build(
    study: str | Path, folder: str | Path, n_jobs: int | None = None, **settings: Any
) -> Results:
    """Analyse a study, and write its appendix.

    Parameters
    ----------
    study : str or Path
        A `study.toml`, or the name of a data set.
    folder : str or Path
        A new or empty folder, or an earlier appendix that nobody has changed.
    n_jobs : int, optional
        As for `compare`.
    **settings
        `models`, `primary`, `folds`, `repeats`, `seed`, `permutations`, `show_ids`, `text`,
        `names`, `font` or `font_size`, in place of those in `study.toml`.
    """
    folder, inputs = Path(folder).resolve(), Inputs.named(study)
    plan = validated(Plan, inputs.plan.model_dump(include=set(Plan.model_fields)) | settings)
    _refuse_if_in_use(folder)
    (main, external), pictures = inputs.read(), inputs.pictures()
    record = {"inputs": inputs.record(folder), "versions": provenance.versions()}
    folder.parent.mkdir(parents=True, exist_ok=True)
    TemporaryDirectory(dir=folder.parent).cleanup()  # fail now, if it cannot be written
    results = analyse(main, plan, external, n_jobs)
    results.manifest, results.pictures = results.manifest | record, pictures
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, "draft")
        write(results, draft)
        _swap(draft, folder)
    return read(folder)


def write_pages(results: Results, folder: Path) -> None:
    """Write every form into a new folder, from the results as they are stored."""
    folder.mkdir()
    results.write(folder)
    document = sections.document(replace(read(folder), pictures=results.pictures))
    for form in (pdf.write, latex.write, web.write, notebook.write):
        form(document, folder)


def write(results: Results, folder: Path) -> None:
    """Write the pages, and all that it takes to verify them."""
    write_pages(results, folder)
    pins = provenance.requirements(results.manifest["versions"])
    (folder / "requirements.txt").write_bytes(pins.encode())
    (folder / "README.txt").write_bytes(provenance.instructions(results.manifest).encode())
    archive.write(folder)
    (folder / ATTRIBUTES).write_bytes(KEEP_ENDINGS.encode())
    results.write(folder, {name: checksum(folder / name) for name in _contents(folder)})


def refit(
    folder: str | Path, study: str | Path | None = None, n_jobs: int | None = None
) -> Results:
    """Repeat an appendix's analysis with its own settings, and write nothing.

    Give `study` if its `study.toml` is no longer in the same place relative to the folder.
    """
    manifest = read_manifest(Path(folder))
    inputs = inputs_of(Path(folder), study)
    main, external = inputs.read()
    results = analyse(main, validated(Plan, manifest["settings"]), external, n_jobs)
    results.manifest |= {key: manifest[key] for key in ("inputs", "versions")}
    results.pictures = inputs.pictures()
    return results


def inputs_of(folder: Path, study: str | Path | None) -> Inputs:
    """Find the inputs that an appendix was made from."""
    manifest = read_manifest(folder)
    record = manifest.get("inputs", {})
    if not ({"study", "dataset"} & set(record) and "mlkit code" in manifest.get("versions", {})):
        raise InputError(f"{folder / MANIFEST} lacks its inputs or its versions. {RESTORE}")
    if study is None and "study" in record and not (folder / record["study"]).is_file():
        raise InputError(
            f"The study should be at {record['study']}, seen from {folder}, and is not. Keep the "
            "two together, or name the study.toml: with --study, or in Python with study=."
        )
    return Inputs.named(study or record.get("dataset") or folder / record["study"])


def changed(folder: Path) -> list[str]:
    """List an appendix's own files that differ from what was written, beyond their line endings."""
    manifest = read_manifest(folder)
    edited = [name for name, was in manifest["files"].items() if not _same(folder / name, was)]
    return edited + ([MANIFEST] if seal(manifest) != manifest.get("checksum") else [])


def to_do(results: Results) -> list[str]:
    """Say what the author has still to supply or check."""
    notes = []
    if missing := [key for key, text in results.plan.text.items() if not (text or "").strip()]:
        notes += [
            f"Only you can write these. Add them under [text] in study.toml: {some(missing)}."
        ]
    if lacking := pdf.unprintable(sections.document(results)):
        notes += [f"The fonts of the PDF, LaTeX and figures lack {some(lacking)}. Respell those."]
    return notes


def _same(path: Path, was: str) -> bool:
    if checksum(path) == was:
        return True
    if path.name == notebook.NAME:
        return notebook.added_cells(path, was) == 0
    return path.suffix != ".pdf" and converted(path, was)  # conversion breaks a PDF


def _is_litter(name: str) -> bool:
    return any(fnmatch(part, pattern) for part in name.split("/") for pattern in LITTER)


def _contents(folder: Path) -> list[str]:
    """List the files that a manifest should: neither itself, nor litter, nor our word to git."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    names = {path.relative_to(folder).as_posix() for path in paths} - {MANIFEST}
    if converted(folder / ATTRIBUTES, sha256(KEEP_ENDINGS.encode()).hexdigest()):
        names.remove(ATTRIBUTES)
    return sorted(name for name in names if not _is_litter(name))


def _refuse_if_in_use(folder: Path) -> None:
    if folder == Path.cwd().resolve() or folder.is_file():
        raise InputError(f"{folder} is a file, or the folder you are in. Name a new folder.")
    if not folder.exists() or all(_is_litter(path.name) for path in folder.iterdir()):
        return
    try:
        edited = changed(folder)
        ours = set(read_manifest(folder)["files"]) - set(edited)
        yours = [name for name in _contents(folder) if name not in ours]
        yours += [MANIFEST] if MANIFEST in edited else []
    except InputError:
        yours = sorted(path.name for path in folder.iterdir())
    if yours:
        raise InputError(
            f"{folder} holds your own files or edits ({some(yours)}), so nothing was written. "
            "Name another folder, or move them away."
        )


def _swap(draft: Path, folder: Path) -> None:
    """Put the draft in place by renaming, so that an interruption leaves no part of it there."""
    with TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as beside:
        new = Path(shutil.move(draft, Path(beside, "new")))
        _refuse_if_in_use(folder)  # someone may have edited it during the run
        if folder.exists():
            folder.rename(Path(beside, "old"))
        new.rename(folder)
