"""Separate what describes features from their values: annotation columns and taxonomic ranks."""

import re

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.names import fold_case

RANKS = ["kingdom", "phylum", "class", "order", "family", "genus", "species", "strain"]
PREFIXES = {f"{letter}__": rank for letter, rank in zip("kpcofgst", RANKS, strict=True)}
# Names, without case or punctuation, that belong to what is known of features, not to a sample.
ANNOTATION = "taxonomy|taxon|(consensus)?lineage|(ncbi|clade)?taxid|entrez(gene)?(id)?|hugosymbol"
MAYBE_ANNOTATION = (
    "(ensembl)?gene(id|name|symbol)?|description|chr|chromosome|start|end|strand|length|confidence|"
    + "|".join(RANKS)
)


def named(names: pd.Index, pattern: str) -> np.ndarray:
    """Tell which names match `pattern`, give or take letter case and punctuation."""
    plain = names.astype(str).str.replace(r"[\W_]", "", regex=True)
    return np.array(plain.str.fullmatch(pattern, case=False), dtype=bool)


def describing(table: pd.DataFrame, ids: pd.Index | None) -> np.ndarray:
    """Tell which columns of a table with samples in columns are annotation instead."""
    describes = named(table.columns, f"{ANNOTATION}|{MAYBE_ANNOTATION}")
    for i in np.flatnonzero(table.dtypes == "str"):
        describes[i] |= pd.to_numeric(table.iloc[:, i], errors="coerce").isna().all()
    return describes if ids is None else describes & ~table.columns.isin(ids)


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
