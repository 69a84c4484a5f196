"""Real data sets, each as a `Study`."""

import os
from io import StringIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pooch

from mlkit.errors import InputError
from mlkit.names import look_up
from mlkit.study import Study

_PACKAGE = Path(__file__).parent
FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"

# Each entry holds the arguments of a Study. Its folder has a file for each table in `kinds`.
_BUNDLED: dict[str, dict[str, Any]] = {
    "prostate": dict(
        title="Prostate-specific antigen before prostatectomy",
        kinds={"clinical": "continuous"},
        target="lpsa",
    ),
    "airway": dict(
        title="Nose and throat bacteria of smokers and non-smokers",
        kinds={"otu": "abundance"},
        target="smoker",
        positive="yes",
        group="subject",
        covariates=["age", "sex"],
    ),
    "twins": dict(
        title="Gut bacteria of obese and lean twins and their mothers",
        kinds={"genus": "abundance"},
        target="weight",
        classes=["lean", "obese"],
        positive="obese",
        group="subject",
    ),
    "mice": dict(
        title="Genotypes and traits of heterogeneous stock mice",
        kinds={"snp": "genotype"},
        target="albino",
        positive="yes",
        group="cage",
    ),
    "breast": dict(
        title="Breast cancer subtypes from mRNA, miRNA and protein",
        kinds={"mrna": "continuous", "mirna": "continuous", "protein": "continuous"},
        target="subtype",
    ),
    "prognosis": dict(
        title="Breast cancer metastasis within five years",
        kinds={"genes": "continuous", "clinical": "clinical"},
        target="metastasis",
        positive="yes",
    ),
    "leukaemia": dict(
        title="Response to therapy in acute lymphoblastic leukaemia",
        kinds={"expression": "continuous", "clinical": "clinical"},
        target="remission",
        positive="refractory",
    ),
    "adrenal": dict(
        title="Survival with adrenocortical carcinoma",
        kinds=dict.fromkeys(["mrna", "mirna"], "counts")
        | {"copy_number": "continuous", "protein": "continuous", "clinical": "clinical"},
        target="days",
        event="died",
        incomplete="keep",
    ),
}

# The gut cohorts of Pasolli et al. (2016). Each is the member `abundance_<member>.txt` of one zip.
_COHORTS: dict[str, dict[str, Any]] = {
    "cirrhosis": dict(member="Cirrhosis", title="Gut species in liver cirrhosis"),
    "colorectal": dict(member="Colorectal", title="Gut species in colorectal cancer"),
    "ibd": dict(
        member="IBD",
        title="Gut species in inflammatory bowel disease",
        batch="country",
        notes=["Every case is from Spain, and most controls are from Denmark."],
    ),
    "obesity": dict(member="Obesity", title="Gut species in obesity"),
    "t2d": dict(member="T2D", title="Gut species in type 2 diabetes, China"),
    "wt2d": dict(member="WT2D", title="Gut species in type 2 diabetes, Europe"),
}
DOWNLOADED = tuple(_COHORTS)
COHORTS_CREDIT = (
    "Pasolli E, Truong DT, Malik F, Waldron L and Segata N (2016). Machine learning meta-analysis "
    "of large metagenomic datasets: tools and biological insights. PLoS Computational Biology "
    "12(7): e1004977."
)
_COMMIT = "b0502a0a087facfd2e93e928c4362546d496ea91"
_ADDRESS = f"https://raw.githubusercontent.com/minoh0201/DeepMicro/{_COMMIT}/data/abundance.zip"
_SHA256 = "91d7af3691e90d1be4e1a07e374a20a2d0a92345bf7112e022030c02920f5cb2"
_CONTROLS = ["n", "leaness", "small_adenoma"]
_RANKS = ["kingdom", "phylum", "class", "order", "family", "genus", "species"]


def names() -> list[str]:
    """Return the names of the data sets that come with mlkit.

    Examples
    --------
    >>> names()
    ['prostate', 'airway', 'twins', 'mice', 'breast', 'prognosis', 'leukaemia', 'adrenal']
    """
    return list(_BUNDLED)


def load(name: str, *, rank: str | None = None, **options: Any) -> Study:
    """Load a real data set.

    Parameters
    ----------
    name : str
        One of `names()`, which come with mlkit, or of `DOWNLOADED`, the six gut cohorts. Those
        are fetched once, into the folder that MLKIT_CACHE names or else your user cache.
    rank : str, optional
        Sum a table of taxa to this rank, such as "genus". The table takes the rank's name.
    **options
        Arguments of `Study`, which replace the data set's own. Another `target` is set as by
        `Study.with_target`, so the usual `positive` and `classes` no longer apply.

    Examples
    --------
    >>> load("airway", rank="genus").tables["genus"].shape
    (290, 304)
    >>> load("airway", target="site", positive="throat").y.value_counts().to_dict()
    {'nose': 145, 'throat': 145}
    """
    name = look_up(name, [*_BUNDLED, *_COHORTS], "data set")
    arguments = _bundled(name) if name in _BUNDLED else _cohort(**_COHORTS[name])
    if rank is not None:
        arguments |= _at_rank(arguments, rank)
    if options.get("target", arguments["target"]) == arguments["target"]:
        return Study(**arguments | options)
    asked = options.keys() & {"target", "positive", "classes", "outcome", "event", "horizon"}
    question = {key: options.pop(key) for key in asked}
    return Study(**arguments | options).with_target(**question)


def files(name: str) -> list[Path]:
    """List the files that a data set is read from.

    Examples
    --------
    >>> [path.name for path in files("twins")]
    ['genus.csv.gz', 'metadata.csv.gz']
    """
    name = look_up(name, [*_BUNDLED, *_COHORTS], "data set")
    return sorted((FOLDER / name).glob("*z")) if name in _BUNDLED else [_archive()]


def cohorts_cached() -> bool:
    """Tell whether the six gut cohorts can be loaded without a network.

    Examples
    --------
    >>> available = names() + list(DOWNLOADED if cohorts_cached() else [])
    >>> len(available) in (8, 14)
    True
    """
    path = _cached_path()
    return path.is_file() and pooch.file_hash(str(path)) == _SHA256


def _bundled(name: str) -> dict[str, Any]:
    """Return the arguments of a bundled Study, with the files in its folder read."""
    paths = {path.name.removesuffix(".csv.gz").removesuffix(".npz"): path for path in files(name)}
    tables = _BUNDLED[name]["kinds"]
    return {
        "tables": {table: _read(paths[table]) for table in tables},
        "metadata": _read(paths["metadata"]),
        "features": {t: _read(paths[f"{t}.features"]) for t in tables if f"{t}.features" in paths},
        "group": None,
    } | _BUNDLED[name]


def _read(path: Path) -> pd.DataFrame:
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            return pd.DataFrame(arrays["values"].T, arrays["samples"], arrays["features"])
    return pd.read_csv(path, index_col="id", converters={"id": str}).rename_axis(None)


def _cached_path() -> Path:
    folder = os.environ.get("MLKIT_CACHE") or pooch.os_cache("mlkit")
    return Path(folder).expanduser().absolute() / "abundance.zip"


def _archive() -> Path:
    """Return the path of the cohorts' zip, downloading it if the cache has none."""
    path = _cached_path()
    if cohorts_cached():
        return path
    remedy = f"Download {_ADDRESS} and save it as {path}, or set MLKIT_CACHE to a folder with it."
    if path.exists():
        raise InputError(f"{path} is damaged or is another file: move it away. {remedy}")
    try:
        pooch.retrieve(_ADDRESS, _SHA256, fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
        raise InputError(
            f"The gut cohorts could not be fetched into the cache. {remedy}"
        ) from error
    return path


def _cohort(member: str, **particular: Any) -> dict[str, Any]:
    """Return the arguments of a cohort's Study. Its file has metadata rows, then species rows."""
    with ZipFile(_archive()) as archive, archive.open(f"abundance_{member}.txt") as file:
        turned = pd.read_csv(file, sep="\t", header=None, index_col=0, dtype=str).T
    # Types can be told only now that each variable is a column, so the table is read again.
    samples = pd.read_csv(
        StringIO(turned.to_csv(index=False)), index_col="sampleID", na_values=["nd", "na", "-"]
    )
    species = samples.filter(regex="^k__")
    metadata = samples.drop(columns=species.columns).dropna(axis=1, how="all")
    metadata = metadata.rename(columns={"gender": "sex", "subjectID": "subject"})
    status = np.where(metadata["disease"].isin(_CONTROLS), "control", "case")
    taxonomy = _taxonomy(species.columns)
    return {
        "tables": {"species": species.set_axis(taxonomy.index, axis=1)},
        "metadata": metadata.assign(status=status),
        "kinds": {"species": "abundance"},
        "features": {"species": taxonomy},
        "target": "status",
        "positive": "case",
        "group": None,
        "covariates": [name for name in ["age", "sex"] if name in metadata],
    } | particular


def _taxonomy(lineages: pd.Index) -> pd.DataFrame:
    """Split lineages like `k__Bacteria|...|s__Dorea_longicatena`, and name each by its end."""
    taxa = [[part[3:].replace("_", " ") for part in lineage.split("|")] for lineage in lineages]
    ranked = [dict(zip(_RANKS, lineage, strict=False)) for lineage in taxa]
    return pd.DataFrame(ranked, [lineage[-1] for lineage in taxa], _RANKS)


def _at_rank(arguments: dict[str, Any], rank: str) -> dict[str, Any]:
    """Return the arguments that change when abundances are summed within the taxa of a rank."""
    table, kind = next(iter(arguments["kinds"].items()))
    if kind != "abundance":
        raise InputError("This data set has no table of taxa. Leave `rank` out.")
    taxonomy = arguments["features"].get(table, pd.DataFrame())
    rank = look_up(rank, dict.fromkeys([*taxonomy, table]), "rank")
    if rank == table:
        return {}
    taxa = taxonomy[rank].fillna("Unclassified").rename(None)
    lineages = taxonomy.loc[:, :rank].groupby(taxa)
    return {
        "tables": {rank: arguments["tables"][table].T.groupby(taxa).sum().T},
        "kinds": {rank: kind},
        "features": {rank: lineages.first().where(lineages.nunique(dropna=False) == 1)},
    }
