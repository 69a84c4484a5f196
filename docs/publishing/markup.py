"""Write the pandoc Markdown from which both the book and the slides are converted."""

import re
from pathlib import Path

import pypandoc

HERE = Path(__file__).parent
MARKDOWN = (
    "markdown+lists_without_preceding_blankline-citations-implicit_figures-auto_identifiers"
    "-fancy_lists-example_lists-yaml_metadata_block-raw_tex-subscript-superscript-smart"
)


def fenced(text: str, language: str = "") -> str:
    """Fence text as code or, with a language such as `{=html}`, as raw markup."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def convert(blocks: list[str], form: str, *options: str, to: Path | None = None) -> str:
    """Convert through `outputs.lua`, and then the filter that is named after the form."""
    filters = [f"--lua-filter={HERE / name}.lua" for name in ("outputs", form)]
    arguments = [*filters, "--fail-if-warnings", "--wrap=none", *options]
    return pypandoc.convert_text("\n\n".join(blocks), form, MARKDOWN, arguments, outputfile=to)
