"""Separate a table's features from the rest: annotation, metadata, totals, strata and ranks."""

import re
from collections.abc import Sequence
from os.path import commonprefix

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.names import fold_case
from mlkit.study import cleaning
from mlkit.study.identifiers import IDENTIFIER

RANKS = ["kingdom", "phylum", "class", "order", "family", "genus", "species", "strain"]
PREFIXES = {f"{letter}__": rank for letter, rank in zip("kpcofgst", RANKS, strict=True)}
# Names, without case or punctuation, that belong to what is known of features, not to a sample.
ANNOTATION = "taxon|(consensus)?(taxonomy|lineage)|(ncbi|clade)?taxid|entrez(gene)?(id)?|hugosymbol"
MAYBE_ANNOTATION = (
    "(ensembl)?gene(id|name|symbol)?|description|chr|chromosome|start|end|strand|length|confidence|"
    "symbol|" + "|".join(RANKS)
)
REMARKS = "notes?|comments?|remarks?|description"
TOTALS = "(grand)?totals?|sum"
LINEAGE = re.compile(r"(k|d|sk|D_0)__|(Bacteria|Archaea|Eukaryota)[;|]")
UNASSIGNED = re.compile(r"unassigned|unclassified|unknown|other|.*[;|]", re.I)
# What HTSeq, STAR and HUMAnN could not assign, and MaxQuant's decoys and contaminants.
COUNTER = re.compile(
    r"__[a-z]\w+$|N_(unmapped|multimapping|noFeature|ambiguous)$"
    r"|UN(MAPPED|INTEGRATED|GROUPED)($|\|)|(REV|CON)__"
)
STRATUM = re.compile(r"([^|]+)\|(g__[^|]*s__[^|]*|unclassified)")  # one species' part, in HUMAnN


def named(names: pd.Index, pattern: str) -> np.ndarray:
    """Tell which names match `pattern`, give or take letter case and punctuation."""
    plain = names.astype(str).str.replace(r"[\W_]", "", regex=True)
    return np.array(plain.str.fullmatch(pattern, case=False), dtype=bool)


def describing(table: pd.DataFrame, ids: pd.Index | None) -> np.ndarray:
    """Tell which columns of a table with samples in columns are annotation instead."""
    describes = named(table.columns, f"{ANNOTATION}|{MAYBE_ANNOTATION}") | is_text(table)
    if ids is None:
        return describes
    names = table.columns.astype(str)
    is_sample = names.isin(ids)
    shared_words = commonprefix(names[is_sample].tolist()).rpartition(" ")[0]  # "LFQ intensity"
    return (describes | ~names.str.startswith(shared_words)) & ~is_sample


def are_taxa(names: pd.Index, known: pd.DataFrame) -> bool:
    """Tell whether features are taxa, by lineages in their names or in what is `known` of them."""
    has_lineages = 2 * sum(bool(LINEAGE.match(str(name))) for name in names.tolist()) > len(names)
    has_ranks = named(known.columns, "|".join(RANKS)).sum() > 1
    return bool(has_lineages or has_ranks or named(known.columns, ".*(taxonomy|lineage)").any())


def features_only(
    table: pd.DataFrame, kind: str | None, metadata: pd.DataFrame, design: Sequence[str]
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """Set aside whatever is not a feature, in a table with samples in rows.

    `design` names the metadata's columns that the study uses, the target first. Returns the
    table, which of its columns were kept, and remarks.
    """
    names, notes = [str(name) for name in table.columns.tolist()], []
    reasons = {"metadata": _is_metadata(table, kind, metadata, design)}
    if kind != "clinical":
        if named(table.index[-1:], TOTALS).any():
            notes.append(f"{table.index[-1]} was set aside as a total.")
            table = table.iloc[:-1]
        wholes = set(names)
        strata = map(STRATUM.fullmatch, names)
        reasons["metadata"] |= _is_beside_lineages(names)
        reasons["text"] = _is_remark(table, kind)
        reasons["a total"] = np.zeros(len(names), bool)
        reasons["a total"][-1:] = named(table.columns[-1:], TOTALS)
        reasons["a tool's tallies or decoys"] = np.array(
            [bool(COUNTER.match(n)) for n in names], bool
        )
        reasons["strata"] = np.array([bool(part and part[1] in wholes) for part in strata], bool)
    kept = np.ones(len(names), bool)
    for reason, applies in reasons.items():
        if (applies & kept).any():
            aside = some(table.columns[applies & kept], 12)
            notes.append(f"{aside} was set aside as {reason}.")
            kept &= ~applies
    return table if kept.all() else table.loc[:, kept], kept, notes


def _is_metadata(
    table: pd.DataFrame, kind: str | None, metadata: pd.DataFrame, design: Sequence[str]
) -> np.ndarray:
    """Tell which columns repeat the metadata or, where one file is both, are its labels."""
    names = table.columns.astype(str).str.casefold()
    is_shared = names.isin(metadata.columns.astype(str).str.casefold())
    is_target = names.isin([fold_case(name) for name in design[:1]])
    is_one_file = 2 * is_shared.sum() > len(names)
    if is_one_file and is_target.any():
        is_design = names.isin([fold_case(name) for name in design])
        return is_target if kind == "clinical" else is_design | is_text(table)
    if kind == "clinical" or is_one_file or not is_shared.any():
        return np.zeros(len(names), bool)
    return is_shared & (~is_target | is_text(table))  # a coded target is refused as a copy


def _is_beside_lineages(names: list[str]) -> np.ndarray:
    """Tell which names stand before or after a block of lineages, as in a bar plot's export."""
    beside = np.zeros(len(names), bool)
    lineages = [i for i, name in enumerate(names) if LINEAGE.match(name)]
    if len(lineages) > 1:
        for i in [*range(lineages[0]), *range(lineages[-1] + 1, len(names))]:
            beside[i] = not UNASSIGNED.match(names[i]) and not LINEAGE.match(names[i] + ";")
    return beside


def _is_remark(table: pd.DataFrame, kind: str | None) -> np.ndarray:
    """Tell which columns of text are stray. Many of them mean a clinical table instead."""
    found = is_text(table)
    if found.any():
        is_stray = found.mean() <= 0.1 or (kind in ("abundance", "counts") and not found.all())
        found &= is_stray | named(table.columns, REMARKS)
        found &= [not IDENTIFIER.fullmatch(str(name)) for name in table]  # may be the group
    return found


def is_text(table: pd.DataFrame) -> np.ndarray:
    """Tell which columns hold something, but no number."""
    found = np.zeros(table.shape[1], bool)
    if text_types := cleaning.text_types(table):
        suspects = table.dtypes.isin(text_types).to_numpy()
        cells = table.loc[:, suspects].to_numpy(object)
        numbers = pd.to_numeric(cells.ravel(), errors="coerce").reshape(cells.shape)
        found[suspects] = pd.isna(numbers).all(axis=0) & pd.notna(cells).any(axis=0)
    return found


def one_rank(table: pd.DataFrame, rank: str | None) -> tuple[pd.DataFrame, pd.Series | None]:
    """Keep one rank of a table that stacks them, which would count each read several times.

    Returns the table, with each taxon under its own name, and the lineages that were kept, by
    their position among the columns. Any other table is returned as it is, with None.
    """
    names = table.columns.astype(str)
    nested = [name for name in names.tolist() if "|" in name or ";" in name]
    parents = {re.sub(r"[|;][^|;]*$", "", name) for name in nested}
    is_stacked = len(parents) > 1 and parents <= set(names)
    if not is_stacked and not any(re.match(r"[kd]__[^|]*\|", name) for name in nested):
        if rank:
            raise InputError("`rank` chooses among stacked ranks, and it has none. Remove `rank`.")
        return table, None
    lineages = [re.split(r"\s*[|;]\s*", name) for name in names]
    ranks = pd.Index([_rank(lineage) for lineage in lineages])
    found = [known for known in RANKS if known in ranks]
    wanted = fold_case(rank or (found[0] if len(found) == 1 else "species"))
    if wanted not in found:
        raise InputError(
            f"The table stacks ranks, but has no {wanted} rows. "
            f"Keep one of {some(found, 8)}; in study.toml, name it with `rank`."
        )
    kept = ranks == wanted
    short = pd.Index([lineage[-1] for lineage in lineages])[kept]
    short = short.where(~short.duplicated(keep=False), names[kept])
    return table.loc[:, kept].set_axis(short, axis=1), pd.Series(names, name=wanted)[kept]


def rank_note(lineages: pd.Series, taxa: int) -> list[str]:
    """Return the remark on what `one_rank` left out, if it left out anything."""
    note = f"only {lineages.name} was kept: {len(lineages):,} of {taxa:,} taxa."
    return [note] if len(lineages) < taxa else []


def _rank(lineage: list[str]) -> str:
    if lineage[0].casefold() in ("unknown", "unclassified") and len(lineage) == 1:
        return ""
    return PREFIXES.get(lineage[-1][:3], RANKS[min(len(lineage), len(RANKS)) - 1])
