"""Write what the site offers for download: the notebooks, slides, book and package."""

import json
import shutil
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from mlkit.teaching import lab
from publishing import book, lessons, slides


def filled_in(page: str, repository: str) -> str:
    """Put the package's file name, and the repository's address if it is known, into a page."""
    metadata = WheelBuilder(str(lab.ROOT)).metadata
    wheel = f"{metadata.core.name.replace('-', '_')}-{metadata.version}-py3-none-any.whl"
    return page.replace("WHEEL_FILE", wheel).replace(
        "REPOSITORY_URL", repository or "REPOSITORY_URL"
    )


def write(app, error):
    if error:
        return
    site, root = Path(app.outdir), Path(app.srcdir)
    for path in (Path(app.env.doc2path(name)) for name in app.env.found_docs):
        if path.suffix == ".ipynb":
            copy = shutil.copyfile(path, site / path.relative_to(root))
            script = f"saveNotebook(...{json.dumps([path.name, path.read_text('utf8')])});"
            Path(f"{copy}.js").write_text(script)  # see site/download.js
    series = [lessons.read(path) for path in lessons.paths(root)]
    for lesson in series:
        slides.write(lesson, site / lesson.path.relative_to(root).with_suffix(".pptx"))
    book.write(series, root / "docs/glossary.md", site / "mlkit.pdf")
    list(WheelBuilder(str(lab.ROOT)).build(directory=str(site), versions=["standard"]))
