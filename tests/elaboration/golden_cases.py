"""The data files of this directory: each input on a line, and its expected lines indented below it."""

from pathlib import Path


def read_cases(file_name):
    """Return each input of `file_name` with the list of its expected lines."""
    cases = []
    for line in (Path(__file__).parent / file_name).read_text(encoding="utf-8").splitlines():
        if line.startswith("    "):
            cases[-1][1].append(line.strip())
        elif line and not line.startswith("#"):
            cases.append((line, []))
    return cases
