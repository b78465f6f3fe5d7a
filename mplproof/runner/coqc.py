"""Runs `coqc` on generated files, against a library that is compiled once and cached."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from mplproof.certificates.rocq import LIBRARY_MODULES, LIBRARY_NAMESPACE
from mplproof.certificates.rocq.project import (
    AUDIT_MODULE,
    CLAIM_NAMESPACE,
    format_audit,
    list_library_dependencies,
    mark_source,
    read_library_source,
)
from mplproof.runner.cache import get_cache_root

LIBRARY_TIMEOUT_SECONDS = 900.0  # for one module of the library, and for the audit of axioms
MAX_ERROR_LENGTH = 300
PACKAGES = "Debian's coq, libcoq-interval and libcoq-coquelicot"
# The axioms of the standard library's real numbers, and the machine numbers that Interval computes with.
ALLOWED_AXIOMS = re.compile(
    r"ClassicalDedekindReals\.sig_(not|forall)_dec|Classical_Prop\.classic"
    r"|FunctionalExtensionality\.functional_extensionality_dep"
    r"|(PrimInt63|Uint63|Uint63Axioms|Sint63|Sint63Axioms|PrimFloat|FloatAxioms)\.[\w']+"
)


class NotRunError(Exception):
    """`coqc` gave no verdict. The message gives the reason."""


class RejectedError(Exception):
    """`coqc` found an error in a file, or a theorem depends on an axiom that is not allowed."""


class Compiler:
    """Compiles claim files in `build_directory`. Raise `NotRunError` if Rocq is not installed."""

    def __init__(self, build_directory: Path, use_cache: bool = True) -> None:
        if coqc := shutil.which("coqc"):
            self._command = [coqc]
        elif rocq := shutil.which("rocq"):
            self._command = [rocq, "compile"]
        else:
            raise NotRunError(f"coqc was not found: install {PACKAGES}")
        self._claim_directory = build_directory / "claims"
        self._claim_directory.mkdir()
        try:
            installation = self._run_coqc(["--version"], build_directory) + self._run_coqc(
                ["-where"], build_directory
            )
        except RejectedError as error:
            raise NotRunError(f"coqc does not work: {error}") from error
        content = "\0".join([installation, *map(read_library_source, LIBRARY_MODULES)])
        name = f"mplproof-rocq-{hashlib.sha256(content.encode()).hexdigest()[:16]}"
        self._library_directory = (get_cache_root() if use_cache else build_directory) / name
        try:
            self._library_directory.mkdir(parents=True, exist_ok=True)
        except OSError:  # a read-only cache only makes each run slower
            self._library_directory = Path(tempfile.mkdtemp(dir=build_directory))

    def _run_coqc(
        self, arguments: list[str], directory: Path, timeout: float = LIBRARY_TIMEOUT_SECONDS
    ) -> str:
        try:
            process = subprocess.run(
                [*self._command, *arguments],
                cwd=directory,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise NotRunError(f"coqc did not finish in {timeout:g} seconds") from error
        except OSError as error:
            raise NotRunError(f"coqc could not be started: {error.strerror}") from error
        message = " ".join(process.stderr.split())
        if process.returncode < 0 or re.search(
            "Stack overflow|Out of memory|inconsistent assumptions", message
        ):
            raise NotRunError(f"coqc stopped with status {process.returncode}: {message[:MAX_ERROR_LENGTH]}")
        if process.returncode:
            raise RejectedError(message[:MAX_ERROR_LENGTH])
        return process.stdout

    def _get_options(self) -> list[str]:
        return ["-q", "-noglob", "-w", "-all", "-Q", str(self._library_directory), LIBRARY_NAMESPACE]

    def list_missing_modules(self, sources: Iterable[str]) -> list[str]:
        """Return the library modules that `sources` need and that are not compiled, in dependency order."""
        modules = list_library_dependencies(sources)
        return [module for module in modules if not (self._library_directory / f"{module}.vo").exists()]

    def compile_library_module(self, module: str) -> None:
        """Compile `module` in a directory of its own, so that a concurrent run never sees a partial file."""
        with tempfile.TemporaryDirectory(prefix=".build-", dir=self._library_directory) as name:
            directory = Path(name)
            (directory / f"{module}.v").write_text(read_library_source(module), "utf-8")
            try:
                self._run_coqc([*self._get_options(), "-Q", ".", LIBRARY_NAMESPACE, f"{module}.v"], directory)
            except RejectedError as error:
                raise NotRunError(
                    f"the library, which needs {PACKAGES}, does not compile: {error}"
                ) from error
            os.replace(directory / f"{module}.vo", self._library_directory / f"{module}.vo")

    def compile_claim(self, module: str, source: str, timeout: float) -> str:
        """Compile `source` as the claim file `module`, and return what it prints."""
        (self._claim_directory / f"{module}.v").write_text(mark_source(source), "utf-8")
        arguments = [*self._get_options(), "-Q", ".", CLAIM_NAMESPACE, f"{module}.v"]
        return self._run_coqc(arguments, self._claim_directory, timeout)

    def audit_axioms(self, theorem_names_by_module: dict[str, tuple[str, ...]]) -> None:
        """Raise `RejectedError` unless the theorems, which are compiled, use only `ALLOWED_AXIOMS`."""
        output = self.compile_claim(
            AUDIT_MODULE, format_audit(theorem_names_by_module), LIBRARY_TIMEOUT_SECONDS
        )
        if output.strip() == "Closed under the global context":
            return
        if "Axioms:" not in output:
            raise NotRunError("coqc did not list the axioms of the theorems")
        names = re.findall(r"^\S+", output.partition("Axioms:")[2], re.MULTILINE)
        if forbidden := [name for name in names if not ALLOWED_AXIOMS.fullmatch(name)]:
            raise RejectedError(f"it depends on an axiom that is not allowed: {', '.join(forbidden)}")
