"""Check that an appendix's pages follow from its results, and its results from the data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import numpy as np
import pandas as pd
from pypdf import PdfReader

from mlkit.appendix import provenance
from mlkit.appendix.folder import changed, inputs_of, refit, write
from mlkit.appendix.results import Results, read
from mlkit.errors import some

TOLERANCE = 5e-4  # half the last printed digit; relative, for values above 1
NOTEBOOK = "appendix.ipynb"
FORMS = ["appendix.pdf", "appendix.tex", "appendix.html", NOTEBOOK]


@dataclass
class Verdict:
    """True if there are no `faults`. `notes` holds what was checked, and harmless differences."""

    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return not self.faults

    def __repr__(self) -> str:
        last = "Verified." if self else "NOT verified."
        return "\n".join([*self.notes, *(f"Differs: {fault}" for fault in self.faults), last])


def verify(
    folder: str | Path, study: str | Path | None = None, n_jobs: int | None = None
) -> Verdict:
    """Check the inputs, repeat the analysis and compare every number. Nothing in `folder` is run.

    Give `study` if its `study.toml` is no longer in the same place relative to the folder.
    """
    folder, verdict = Path(folder), Verdict()
    stored, now = read(folder), provenance.versions()
    then = stored.manifest["versions"]
    verdict.notes += [
        f"Another version: {name} was {was}, and is {now.get(name, 'absent')}."
        for name, was in then.items()
        if now.get(name) != was
    ]
    files = zip_longest(stored.manifest["inputs"]["files"], inputs_of(folder, study).files())
    for was, found in files:
        if was is None or found is None or was["sha256"] != found["sha256"]:
            fault = "is missing" if found and found["sha256"] == "missing" else "has been changed"
            verdict.faults.append(f"input {(was or found)['name']} {fault}.")
    if not verdict:
        return verdict
    verdict.notes.append("The input files have their recorded checksums.")
    _compare_results(stored, refit(folder, study, n_jobs), verdict)
    if not verdict and then != now:
        verdict.notes.append(
            "Other software can give slightly other numbers. Before you doubt the appendix, verify "
            "it with the mlkit that made it and the packages in its requirements.txt."
        )
    _compare_pages(folder, stored, _repeatable(then, now), verdict)
    return verdict


def _compare_results(stored: Results, fresh: Results, verdict: Verdict) -> None:
    for key, was in stored.manifest["study"].items():
        if (found := fresh.manifest["study"].get(key)) != was:
            verdict.faults.append(f"manifest.json gives {key} as {was}; the rerun, {found}.")
    for name, table in stored.tables.items():
        found = list(_differences(table, fresh.tables.get(name, pd.DataFrame())))
        verdict.faults += [f"results/{name}.csv, {some(found, 3)}."] if found else []
    count = sum(table.select_dtypes("number").size for table in stored.tables.values())
    if verdict:
        verdict.notes.append(f"A rerun gave all {count:,} stored numbers, to within {TOLERANCE}.")


def _differences(stored: pd.DataFrame, fresh: pd.DataFrame) -> Iterator[str]:
    if len(stored) != len(fresh) or set(stored.index) != set(fresh.index):
        yield f"has {len(stored):,} rows, and they are not the rerun's {len(fresh):,}"
        return
    fresh = fresh.reindex(index=stored.index, columns=stored.columns)
    for column in stored.columns.difference(["description", "steps", "reference", "units"]):
        was, found = stored[column], fresh[column]
        if pd.api.types.is_numeric_dtype(was) and pd.api.types.is_numeric_dtype(found):
            reach = TOLERANCE * (1 if pd.api.types.is_integer_dtype(was) else found.abs().clip(1))
            same = ((was - found).abs() <= reach) | (was.isna() & found.isna())
        else:
            same = was.fillna("").astype(str) == found.fillna("").astype(str)
        for row in np.flatnonzero(~same)[:50]:
            place = stored.index[row] if stored.index.name else f"line {row + 2}"
            yield f"{column} of {place} is {was.iloc[row]} (rerun: {found.iloc[row]})"


def _compare_pages(folder: Path, stored: Results, repeatable: list[str], verdict: Verdict) -> None:
    """Set the pages again. Another release may word them otherwise, so then checksums decide."""
    edited, faults = changed(folder), len(verdict.faults)
    gaps: dict[str, str | None] = {}
    if not any(name.startswith(("results/", "manifest")) for name in edited):
        with TemporaryDirectory() as scratch:
            write(stored, Path(scratch, "again"))
            gaps = {n: _first_gap(folder / n, Path(scratch, "again", n)) for n in FORMS}
    for name in dict.fromkeys([*edited, *gaps]):
        gap = gaps.get(name)
        if name == NOTEBOOK and name in edited and name in gaps and not gap:
            verdict.notes.append(f"{name} has been rerun or extended; its own cells are intact.")
        elif name in edited:
            verdict.faults.append(f"{name} has been changed{f': {gap}' if gap else ''}.")
        elif gap and name in repeatable:
            verdict.faults.append(f"{name} does not follow from the results: {gap}.")
        elif gap:
            verdict.notes.append(f"{name} has its checksum, but this software sets it otherwise.")
    if gaps and not any(gaps.values()) and len(verdict.faults) == faults:
        verdict.notes.append("The PDF, LaTeX, HTML and notebook say what the results do.")


def _repeatable(then: dict[str, str], now: dict[str, str]) -> list[str]:
    """List the forms that this software must word as before. The PDF depends on more than mlkit."""
    if then["mlkit code"] != now["mlkit code"]:
        return []
    return FORMS if then == now else [name for name in FORMS if name != "appendix.pdf"]


def _first_gap(found: Path, expected: Path) -> str | None:
    wanted = _words(expected)
    try:
        words = _words(found)
    except Exception as error:  # each reader has its own errors for a damaged file
        return f"it cannot be read ({type(error).__name__})"
    for place, (word, want) in enumerate(zip_longest(words, wanted, fillvalue="")):
        if word != want:
            return (
                f"after “{' '.join(words[max(place - 5, 0) : place])}” it has “{word}” for “{want}”"
            )
    return None


def _words(path: Path) -> list[str]:
    """Return what a form says, without its pictures or any cell that the author has added."""
    if path.suffix == ".pdf":
        return " ".join(page.extract_text() for page in PdfReader(path).pages).split()
    if path.suffix == ".ipynb":
        cells = [c for c in nbformat.read(path, 4).cells if "appendix.show(" in c.source]
        outputs = [o for c in cells if c.id.startswith("mlkit-") for o in c.get("outputs", [])]
        text = " ".join(output.get("data", {}).get("text/html", "") for output in outputs)
    else:
        text = path.read_text("utf8")
    return (text if path.suffix == ".tex" else re.sub("<[^>]*>", " ", text)).split()
