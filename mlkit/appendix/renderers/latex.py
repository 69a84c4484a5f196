"""Set the pages as LaTeX that needs only booktabs and graphicx, in any font encoding."""

import re
from pathlib import Path
from unicodedata import name, normalize

from mlkit.appendix.renderers import pdf
from mlkit.appendix.text.blocks import (
    FULL_WIDTH,
    MARK,
    Block,
    Document,
    Figure,
    Table,
    paragraph,
    plain,
)
from mlkit.appendix.text.references import REFERENCES

OPENING = r"""% In the preamble:  \usepackage{booktabs,graphicx}
% After \appendix:   \input{FOLDER/appendix.tex}
% With the others:   \bibliography{YOURS,FOLDER/appendix}
\begingroup
\edef\mlkitfolder{\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi}
\emergencystretch=3em
\newcommand\mlkitglyph[1]{\raisebox{-.3em}{\includegraphics[height=1.3em]{\mlkitfolder figures/#1}}}
\newcommand\mlkitfit[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
\newcommand\mlkitplace[2]{\begin{center}\begin{minipage}{\linewidth}\centering
\expandafter\def\csname @captype\endcsname{#1}#2\end{minipage}\end{center}}
"""
GREEK = "αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
SYMBOLS = {c: f"\\{c}" for c in "#$%&_{}"} | {c: f"${c}$" for c in "<>|"}
SYMBOLS |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
SYMBOLS |= {'"': r"\texttt{\char34}", "`": r"\textasciigrave{}", "[": "{[}", "*": "{*}"}
SYMBOLS |= {"−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "ς": r"$\varsigma$", "ε": r"$\varepsilon$"}
NATIVE = "–—‘’“”…°±×µßøØæÆœŒłŁı£§"
ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
GLYPH = b"""#set page(width: auto, height: auto, margin: 0pt, fill: none)
#set text(font: ("New Computer Modern", "DejaVu Sans"), top-edge: 1em, bottom-edge: -0.3em)
#sys.inputs.character"""


def write(document: Document, folder: Path) -> None:
    """Write `appendix.tex` and `appendix.bib`."""
    title = escape(document.title)
    parts = [
        OPENING + rf"\ifdefined\chapter\expandafter\chapter\else\expandafter\part\fi{{{title}}}"
    ]
    for heading, blocks in document.sections.items():
        parts += [rf"\section{{{heading}}}", *(_block(block, document) for block in blocks)]
    text = "\n\n".join([*parts, "\\clearpage\n\\endgroup\n"])
    (folder / "appendix.tex").write_bytes(text.encode())
    (folder / "appendix.bib").write_bytes("\n".join(map(_entry, document.cited)).encode())
    for code in set(re.findall(r"\\mlkitglyph\{u(\w+)\}", text)):
        picture = pdf.compiled(GLYPH, folder, character=chr(int(code, 16)))
        (folder / "figures" / f"u{code}.pdf").write_bytes(picture)


def escape(text: str) -> str:
    r"""Return LaTeX that prints `text`. A character that pdflatex lacks becomes a small picture.

    >>> print(escape("λ_é 5% ж"))
    $\lambda$\_é 5\% \protect\mlkitglyph{u0436}
    """
    words = []
    for word in normalize("NFC", plain(text)).split(" "):
        joint = r"\allowbreak{}" if len(word) >= 30 else ""
        words.append(joint.join(map(_character, word)))
    return re.sub(r"([-',])(?=\1)", r"\1\\kern0pt", " ".join(words))  # or -- would be a dash


def _character(c: str) -> str:
    if c in SYMBOLS:
        return SYMBOLS[c]
    if c in GREEK:
        letter = name(c).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{letter.lower() if c.islower() else letter.title()}$"
    if c.isascii() or c in NATIVE or (ord(c) < 0x180 and ACCENTED.fullmatch(normalize("NFD", c))):
        return c
    return rf"\protect\mlkitglyph{{u{ord(c):04x}}}"


def _block(block: Block, document: Document) -> str:
    if isinstance(block, Table):
        return _placed("table", block, _tabular(block))
    if isinstance(block, Figure):
        path = rf"\mlkitfolder figures/{block.key}.pdf"
        width = rf"{block.width / FULL_WIDTH:.2f}\linewidth"
        return _placed("figure", block, rf"\includegraphics[width={width}]{{{path}}}")
    lead, text = paragraph(block)
    first, *rest = MARK.split(text)
    parts = [rf"\paragraph{{{lead}}} " if lead else "", escape(first)]
    for kind, key, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        word = f"{document.labels[key].split()[0]}~" if kind == "ref" else ""
        parts += [rf"{word}\{kind}{{mlkit:{key}}}", escape(after)]
    return "".join(parts)


def _placed(kind: str, block: Table | Figure, body: str) -> str:
    """Set a table or figure where it stands, since a float could leave its section."""
    short = escape(block.caption.split(". ")[0].removesuffix("."))  # for the list of tables
    caption = rf"\caption[{{{short}}}]{{{escape(block.caption)}}}\label{{mlkit:{block.key}}}"
    inside = [caption, r"\par\smallskip", body] if kind == "table" else [body, caption]
    return "\n".join([rf"\mlkitplace{{{kind}}}{{%", *inside, "}"])


def _tabular(table: Table) -> str:
    columns = ""
    for left, cells in zip(table.left, zip(*table.rows, strict=True), strict=True):
        long = left and max(map(len, cells)) > 45
        columns += r"p{.5\linewidth}" if long else "l" if left else "r"
    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in table.rows)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule{}" + header, r"\midrule{}%", *rows]
    return "\n".join([r"\mlkitfit{\small", *lines, r"\bottomrule", r"\end{tabular}}"])


def _entry(key: str) -> str:
    work = REFERENCES[key]
    fields = work._asdict() | {"title": f"{{{work.title}}}"}
    lines = [f"  {field.replace('authors', 'author')} = {{{v}}},\n" for field, v in fields.items()]
    return f"@article{{mlkit:{key},\n{''.join(lines)}}}\n"
