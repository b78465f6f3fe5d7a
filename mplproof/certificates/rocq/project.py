"""The files of a Rocq project that builds without mplproof."""

import re
from collections.abc import Iterable
from pathlib import Path

from mplproof.certificates.rocq import LIBRARY_DIRECTORY, LIBRARY_MODULES, LIBRARY_NAMESPACE

CLAIM_NAMESPACE = "Claims"
PROJECT_FILE = "_CoqProject"
AUDIT_MODULE = "Assumptions"
MARKER = "Written by mplproof, which replaces this file on its next run."
MAX_MODULE_NAME_LENGTH = 80
LIBRARY_IMPORT = re.compile(rf"^From {LIBRARY_NAMESPACE} Require (?:Import|Export) ([\w ]+)\.", re.MULTILINE)


def read_library_source(module: str) -> str:
    return (LIBRARY_DIRECTORY / f"{module}.v").read_text("utf-8")


def list_library_dependencies(sources: Iterable[str]) -> list[str]:
    """Return the library modules that `sources` need, directly or not, in dependency order."""

    def list_imports(source: str) -> list[str]:
        return [module for names in LIBRARY_IMPORT.findall(source) for module in names.split()]

    needed = {module for source in sources for module in list_imports(source)}
    for module in reversed(LIBRARY_MODULES):
        if module in needed:
            needed.update(list_imports(read_library_source(module)))
    return [module for module in LIBRARY_MODULES if module in needed]


def format_audit(theorem_names_by_module: dict[str, tuple[str, ...]]) -> str:
    """Return a file that prints the axioms of all the theorems together, which visits each lemma once."""
    lines = [f"Require {CLAIM_NAMESPACE}.{module}." for module in theorem_names_by_module]
    lines.append("Definition theorems :=")
    for module, names in theorem_names_by_module.items():
        lines += [f"  let _ := {CLAIM_NAMESPACE}.{module}.{name} in" for name in names]
    return "\n".join([*lines, "  I.", "Print Assumptions theorems.\n"])


def _is_foreign(path: Path) -> bool:
    """Return whether something that mplproof did not write is at `path`."""
    if path.is_symlink() or path.is_dir():
        return True
    if not path.exists():
        return False
    with path.open("rb") as file:
        return MARKER.encode() not in file.readline(200)


class ProjectWriter:
    """Writes a project in `directory`. It replaces and deletes only files that begin with `MARKER`."""

    def __init__(self, directory: Path) -> None:
        """Raise `OSError` if the project cannot be written."""
        self.directory = directory
        self._used_names = {AUDIT_MODULE.lower()}
        self._library_files = [f"library/{module}.v" for module in LIBRARY_MODULES]
        for name in (PROJECT_FILE, self.get_claim_file(AUDIT_MODULE), *self._library_files):
            if _is_foreign(directory / name):
                raise FileExistsError(
                    f"{directory / name} was not written by mplproof, so it is not replaced"
                )
        for name in ("library", "claims"):
            (directory / name).mkdir(parents=True, exist_ok=True)

    @staticmethod
    def get_claim_file(module: str) -> str:
        return f"claims/{module}.v"

    def reserve_module(self, claim_file: str, claim_id: str) -> str:
        """Return an unused module name for a claim."""
        stem = re.sub(r"[^A-Za-z0-9]+", "_", f"{Path(claim_file).stem}_{claim_id}").strip("_")
        stem = (stem if re.match(r"[A-Za-z]\w*_", stem) else f"claim_{stem}")[:MAX_MODULE_NAME_LENGTH]
        name, copy_number = stem, 1
        while name.lower() in self._used_names or _is_foreign(self.directory / self.get_claim_file(name)):
            copy_number += 1
            name = f"{stem}_{copy_number}"
        self._used_names.add(name.lower())
        return name

    def write_project(self, sources_by_module: dict[str, str]) -> None:
        """Write the library and the claim files, and delete the claim files of earlier runs."""
        for path in (self.directory / "claims").glob("*.v"):
            if not _is_foreign(path):
                path.unlink()
        sources = dict(zip(self._library_files, map(read_library_source, LIBRARY_MODULES), strict=True))
        sources |= {self.get_claim_file(module): source for module, source in sources_by_module.items()}
        for name, source in sources.items():
            (self.directory / name).write_text(mark_source(source), "utf-8")
        lines = [f"# {MARKER}", f"-Q library {LIBRARY_NAMESPACE}", f"-Q claims {CLAIM_NAMESPACE}", *sources]
        (self.directory / PROJECT_FILE).write_text("\n".join(lines) + "\n", "utf-8")


def mark_source(source: str) -> str:
    return f"(* {MARKER} *)\n{source}"
