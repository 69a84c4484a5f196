"""Everything that an appendix reports, and how it is kept: `manifest.json` and `results/`."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from mlkit.errors import InputError, some
from mlkit.evaluation.register import MODELS
from mlkit.io.config import Plan
from mlkit.outcomes import KINDS
from mlkit.study.annotation import LINEAGE

FORMAT = 2
MANIFEST = "manifest.json"
RESTORE = "Restore it from a copy, or make the appendix again."
FORMULA = re.compile(r"^(?![-+]\d+\.?\d*$)(?=[-+=@'])")  # what a spreadsheet would evaluate
NAMED_FACTS = "target event classes positive group batch covariates adjusted_for confounded_with"
BASELINES = {"chance": "Chance", "covariates": "Covariates (ridge)", "batch": "Batch (ridge)"}


class Layout(BaseModel):
    index: str | None
    text: list[str]


class Origin(BaseModel):
    files: list[dict[str, str]]


class Manifest(BaseModel):
    """The entries that readers rely on. Only `build` knows the inputs and versions."""

    settings: dict[str, Any]
    study: dict[str, Any]
    tables: dict[str, Layout]
    files: dict[str, str]
    inputs: Origin = Origin(files=[])
    versions: dict[str, str] = {}


@dataclass(repr=False)
class Results:
    """An analysis as plain tables. Each of `tables` is also an attribute, as in `results.summary`.

    `manifest` holds what is not a table: the `settings`, the `study`'s question and design, and,
    once stored, the `inputs` and `versions`.
    """

    manifest: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    pictures: dict[str, bytes] = field(default_factory=dict)  # the author's own figures, by key

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in vars(self).get("tables", {}):
            raise AttributeError(f"These results have no table called {name}.")
        return self.tables[name]

    def __repr__(self) -> str:
        return f"Results, with the tables: {', '.join(self.tables)}"

    @property
    def study(self) -> Any:
        """The study's `title`, `target`, `classes`, `positive`, `group`, `batch` and so on."""
        facts = self.manifest["study"]
        outcome = SimpleNamespace(score=KINDS[facts["outcome"]["kind"]].score, **facts["outcome"])
        return SimpleNamespace(**facts | {"outcome": outcome})

    @property
    def plan(self) -> Any:
        """The `models`, `primary`, `folds`, `repeats`, `seed`, `permutations` and `text`."""
        return SimpleNamespace(**self.manifest["settings"])

    @property
    def models(self) -> list[str]:
        """The models that were asked for."""
        return self.plan.models

    def title(self, model: str) -> str:
        """Return a model's name as the pages give it."""
        if self.methods["role"].get(model) == "source":
            return model if model.endswith(" alone") else f"{model} alone"
        usual = MODELS[model].title if model in MODELS else BASELINES.get(model, model)
        return self.plan.names.get(model, usual)

    def with_display_names(self) -> "Results":
        """Return the results with lineages shortened, and with the author's own `names`."""
        own, shown = self.plan.names, {}
        prefix = "[^:]*:" if len(self.measurements) > 1 else ""
        for table in self.tables.values():
            for feature in table.index if table.index.name == "feature" else ():
                name = re.sub(f"^{prefix}", "", str(feature))
                shown[feature] = str(feature).removesuffix(name) + own.get(name, last_taxon(name))
        uses = Counter(shown.values())
        names = {feature: name for feature, name in shown.items() if uses[name] == 1} | own

        def renamed(value: Any) -> Any:
            return [*map(renamed, value)] if isinstance(value, list) else names.get(value, value)

        tables, probabilities = {}, {f"probability_{a}": f"probability_{own[a]}" for a in own}
        for key, table in self.tables.items():
            words = table.select_dtypes(exclude="number").columns
            text = words.difference(["model", "sample", "group"])
            table = table.assign(**{column: table[column].map(renamed) for column in text})
            table = table.rename(columns=probabilities)
            tables[key] = table.rename(index=renamed) if table.index.name == "feature" else table
        facts = self.manifest["study"]
        study = facts | {key: renamed(facts[key]) for key in NAMED_FACTS.split()}
        return Results(self.manifest | {"study": study}, tables, self.pictures)

    def write(self, folder: Path, files: dict[str, str] | None = None) -> None:
        """Store the tables, and a manifest that describes them and has the checksums of `files`."""
        (folder / "results").mkdir(exist_ok=True)
        layouts = {}
        for name, table in self.tables.items():
            text = write_csv(table, folder / "results" / f"{name}.csv")
            layouts[name] = {"index": table.index.name, "text": text}
        for key, picture in self.pictures.items():
            (folder / "results" / f"{key}.png").write_bytes(picture)
        manifest = self.manifest | {"format": FORMAT, "tables": layouts, "files": files or {}}
        manifest["checksum"] = seal(manifest)
        written = json.dumps(manifest, indent=1, ensure_ascii=False) + "\n"
        (folder / MANIFEST).write_bytes(written.encode())


def last_taxon(name: str) -> str:
    """Shorten a lineage to its last proper name, and whatever qualifies that.

    >>> last_taxon("d__Bacteria;f__Enterococcaceae;g__"), last_taxon("k__Bacteria;g__Dorea")
    ('Enterococcaceae unclassified', 'Dorea')
    """
    if not LINEAGE.match(name):
        return name
    taxa = [
        re.sub(r"^\w*?__", "", rank.strip()) or "unclassified" for rank in re.split("[;|]", name)
    ]
    start = max((k for k, taxon in enumerate(taxa) if not taxon[0].islower()), default=0)
    return " ".join(dict.fromkeys(taxa[start:]))


def write_csv(table: pd.DataFrame, path: Path) -> list[str]:
    """Write a table that a spreadsheet opens safely, and return its columns of text."""
    flat = table.reset_index(drop=table.index.name is None)
    text = flat.select_dtypes(exclude="number").columns.tolist()
    flat[text] = flat[text].fillna("").astype(str).replace(FORMULA, "'", regex=True)
    content = flat.to_csv(index=False, lineterminator="\n")
    encoding = "ascii" if content.isascii() else "utf-8-sig"  # Excel needs the mark
    path.write_bytes(content.encode(encoding))
    return text


def seal(manifest: dict[str, Any]) -> str:
    """Return the checksum of a manifest's other entries."""
    rest = {key: value for key, value in manifest.items() if key != "checksum"}
    return sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()


def read_manifest(folder: Path) -> dict[str, Any]:
    """Read an appendix's manifest, and refuse one that this release cannot understand."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] in (1, FORMAT):
            Manifest.model_validate(manifest)
            names = [*manifest["files"], *manifest["tables"]]
            if not all(re.fullmatch(r"(\w+/)?\w[\w.-]*", name) for name in names):
                raise ValueError("it lists a file outside the folder")
    except ValidationError as error:
        entries = some(".".join(map(str, fault["loc"])) for fault in error.errors())
        raise InputError(f"{folder / MANIFEST} is damaged, at {entries}. {RESTORE}") from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder} is not an appendix: no readable {MANIFEST} ({error})."
        ) from None
    if manifest["format"] not in (1, FORMAT):
        raise InputError(
            f"{folder} is in format {manifest['format']}, and this mlkit reads up to {FORMAT}. "
            "Install a later mlkit."
        )
    return manifest


def read(folder: str | Path) -> Results:
    """Read the results stored in an appendix. This needs neither the data nor any refitting."""
    manifest, tables = read_manifest(Path(folder)), {}
    for name, layout in manifest["tables"].items():
        path, text = Path(folder, "results", f"{name}.csv"), layout["text"]
        try:
            table = pd.read_csv(
                path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""]
            )
            table[text] = table[text].fillna("").replace("^'", "", regex=True)
            tables[name] = table.set_index(layout["index"]) if layout["index"] else table
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{path} cannot be read: {error}") from None
    own = [Path(folder, name) for name in manifest["files"] if re.match(r"results/.*png$", name)]
    pictures = {path.stem: path.read_bytes() for path in own if path.is_file()}
    results = Results(manifest, tables, pictures)
    return _from_format_1(results) if manifest["format"] == 1 else results


def _from_format_1(results: Results) -> Results:
    """Add what format 1 left unsaid: its outcome was classes, with at most one external cohort."""
    study: dict[str, Any] = {"outcome": {"kind": "classes"}, "event": None, "related": 0}
    study |= {"remarks": [], "adjusted_for": [], "confounded_with": []}
    settings = Plan().model_dump(include={"names", "figures", "font", "font_size"})
    results.manifest["study"] = study | results.manifest["study"]
    results.manifest["settings"] = settings | results.manifest["settings"]
    for name in (name for name in results.tables if name.startswith("external")):
        results.tables[name]["cohort"] = "external"
    return results
