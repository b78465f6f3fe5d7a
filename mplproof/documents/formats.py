"""The file formats that can be checked, by suffix."""

import re

KNITR_SUFFIXES = (".rnw", ".rtex")
LATEX_SUFFIXES = (".tex", ".ltx", *KNITR_SUFFIXES)
MARKDOWN_SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".txt")
NOTEBOOK_SUFFIX = ".ipynb"
PAPER_SUFFIXES = (*LATEX_SUFFIXES, *MARKDOWN_SUFFIXES, NOTEBOOK_SUFFIX)
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz")
LEMMA_SUFFIX = ".lemma"
INPUT_SUFFIXES = (LEMMA_SUFFIX, *PAPER_SUFFIXES, *ARCHIVE_SUFFIXES)

_KNITR_CHUNK = re.compile(r"^[ \t]*<<.*>>=.*(?:\n(?![ \t]*@).*)*(?:\n[ \t]*@.*)?", re.MULTILINE)
_KNITR_EXPRESSION = re.compile(r"(?<=\\Sexpr\{)[^{}\n]*")


def blank_text(match: re.Match[str]) -> str:
    """Return the text of `match` with every character but line ends replaced by a space."""
    return "\n".join(" " * len(line) for line in match[0].split("\n"))


def blank_knitr_chunks(text: str) -> str:
    """Return the knitr or Sweave source `text` with its R code blanked out, and all positions unchanged."""
    text = _KNITR_CHUNK.sub(blank_text, text)
    return _KNITR_EXPRESSION.sub(lambda match: re.sub(r"[$%\\]", ".", match[0]), text)
