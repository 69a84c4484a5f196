"""Check that an appendix's pages follow from its results, and its results from the data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from mlkit.appendix import provenance
from mlkit.appendix.folder import changed, inputs_of, refit, write_pages
from mlkit.appendix.proofreading import first_gap
from mlkit.appendix.provenance import Inputs, checksum, converted
from mlkit.appendix.renderers import notebook
from mlkit.appendix.results import MANIFEST, Results, read
from mlkit.errors import InputError, some

TOLERANCE = 5e-4  # half the last printed digit; relative, for values above 1
FORMS = ["appendix.pdf", "appendix.tex", "appendix.bib", "appendix.html", notebook.NAME]
ENDINGS = "line endings were converted, as git does unless a .gitattributes file says “* -text”"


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
    if stored.manifest["format"] == 1:
        raise InputError(
            f"{folder} is in format 1, and this mlkit's models would not give its numbers. Verify "
            "it with mlkit 0.2.0, which made it, or make a new appendix in another folder."
        )
    inputs = inputs_of(folder, study)
    if MANIFEST in changed(folder):
        return Verdict([f"{MANIFEST} has been changed."])
    then = stored.manifest["versions"]
    verdict.notes += [
        f"Another version: {name} was {was}, and is {now.get(name, 'absent')}."
        for name, was in then.items()
        if now.get(name) != was
    ]
    _compare_inputs(stored, inputs, verdict)
    if not verdict:
        return verdict
    _compare_results(stored, refit(folder, study, n_jobs), verdict)
    if not verdict and then != now:
        verdict.notes.append(
            "Other software can give slightly other numbers. Before you doubt the appendix, verify "
            "it with the mlkit that made it and the packages in its requirements.txt."
        )
    _compare_pages(folder, stored, now, verdict)
    return verdict


def _compare_inputs(stored: Results, inputs: Inputs, verdict: Verdict) -> None:
    for was, found in zip_longest(stored.manifest["inputs"]["files"], inputs.paths()):
        if was is None or found is None:
            name = was["name"] if was else found[0]
            verdict.faults.append(f"input {name} has been {'left out' if was else 'added'}.")
        elif (now := checksum(found[1])) == was["sha256"]:
            continue
        elif converted(found[1], was["sha256"]):
            verdict.notes.append(f"In input {was['name']}, only the {ENDINGS}.")
        else:
            fault = "is missing" if now == "missing" else "has been changed"
            verdict.faults.append(f"input {was['name']} {fault}.")
    if verdict:
        verdict.notes.append("The input files have their recorded checksums.")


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


def _compare_pages(folder: Path, stored: Results, now: dict[str, str], verdict: Verdict) -> None:
    """Set the pages again. Another release may word them otherwise, so then checksums decide."""
    then, sums = stored.manifest["versions"], stored.manifest["files"]
    edited, faults = changed(folder), len(verdict.faults)
    differing = [name for name in sums if checksum(folder / name) != sums[name]]
    reended = [name for name in differing if converted(folder / name, sums[name])]
    if harmless := [name for name in reended if name not in edited]:
        verdict.notes.append(f"In {some(harmless)}, only the {ENDINGS}.")
    if added := notebook.added_cells(folder / notebook.NAME, sums.get(notebook.NAME, "")):
        edited.remove(notebook.NAME)
        verdict.notes.append(
            f"{notebook.NAME} has been extended. Its own cells are intact; the {added} that "
            "someone added were not checked."
        )
    gaps: dict[str, str | None] = {}
    if not any(name.startswith("results/") for name in edited):
        with TemporaryDirectory() as scratch:
            write_pages(stored, again := Path(scratch, "again"))
            for name in FORMS:  # other software draws other pixels, which the checksums vouch for
                gaps[name] = first_gap(folder / name, again / name, then == now or name in edited)
    for name in dict.fromkeys([*edited, *gaps]):
        gap = gaps.get(name)
        if name == notebook.NAME and name in edited and name in gaps and not gap:
            verdict.notes.append(f"{name} has been run again. Any added cell was not checked.")
        elif name in edited:
            cause = f"its {ENDINGS}" if name in reended else gap
            verdict.faults.append(f"{name} has been changed{f': {cause}' if cause else ''}.")
        elif gap and name in _repeatable(then, now):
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
