"""Jupyter notebooks, read as the Markdown of their text cells."""

import json
import re
from bisect import bisect_left

# In a notebook's JSON text: a "source" key with its string, or with its list of strings.
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_SOURCE_VALUE = re.compile(rf'(?<!\\)"source"\s*:\s*({_STRING}|\[(?:[\s,]++|{_STRING})*+\])')


def extract_markdown(notebook_text: str) -> str:
    """Return the Markdown cells of a notebook, each line at its line number in `notebook_text` if possible.

    A line moves down only if the JSON text has no line of its own for it. Raise `ValueError` if
    `notebook_text` is not a notebook of format 4.
    """
    notebook = json.loads(notebook_text)
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise ValueError("it has no list of cells")
    line_end_offsets = [match.start() for match in re.finditer("\n", notebook_text)]
    source_values = _SOURCE_VALUE.finditer(notebook_text)
    lines: list[str] = []
    for cell in cells:
        source = cell.get("source", "")
        value = next((value for value in source_values if json.loads(value[1]) == source), None)
        if cell.get("cell_type") != "markdown" or not source or value is None:
            continue
        first_line_index = bisect_left(line_end_offsets, notebook_text.index('"', value.start(1)))
        lines += [""] * max(first_line_index - len(lines), bool(lines))
        lines += "".join(source).removesuffix("\n").replace("\r", "").split("\n")
    return "\n".join(lines)
