"""Exports the decided results of a run to a Rocq project, and adds Rocq's verdict to each."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from mplproof.certificates.rocq.project import AUDIT_MODULE, ProjectWriter, format_audit
from mplproof.core.results import Result, RocqVerdict
from mplproof.reporting.terminal.output import track_progress
from mplproof.runner import WorkerError
from mplproof.runner.coqc import Compiler, NotRunError, RejectedError
from mplproof.runner.pipeline import Run
from mplproof.runner.pool import WorkerPool
lazy from mplproof.certificates.rocq.claims import ExportedClaim, export_result

DECIDED_VERDICTS = ("proved", "follows", "refuted", "undefined", "vacuous")
COQC_TIMEOUT_FACTOR = 4  # the time limit of coqc on one file, as a multiple of that of a claim


def _list_decided(results: Iterable[Result]) -> Iterator[Result]:
    for result in results:
        if result.verdict in DECIDED_VERDICTS and result.statement and result.outcome:
            yield result
        yield from _list_decided(result.corrections)


class RocqCheck:
    """The Rocq stage of `run`. Construct it first: it raises `OSError` if `directory` cannot be written."""

    def __init__(self, directory: Path, run: Run) -> None:
        self._writer, self._options, self._job_count = ProjectWriter(directory), run.options, run.job_count
        self._exports: dict[str, ExportedClaim] = {}  # by module
        self._verdicts: dict[str, RocqVerdict] = {}  # by module

    def add_verdicts(self, results: Iterable[Result]) -> list[Result]:
        """Write the project for `results`, check it, and return them with their field `rocq` set."""
        results = list(results)
        decided = list(_list_decided(results))
        modules = {
            id(result): self._writer.reserve_module(result.claim.file, result.claim.id) for result in decided
        }
        with WorkerPool(0) as pool:
            self._run_in_parallel(
                lambda result: self._export_result(pool, modules[id(result)], result), decided, "Exporting"
            )
        self._exports = {
            module: self._exports[module] for module in modules.values() if module in self._exports
        }
        sources = {module: export.source for module, export in self._exports.items()}
        self._writer.write_project(sources | {AUDIT_MODULE: format_audit(self._get_theorem_names(sources))})
        with self._record_failure(list(sources)), tempfile.TemporaryDirectory() as build_directory:
            if sources:
                self._check_files(Compiler(Path(build_directory), self._options.cache))

        def add_verdict(result: Result) -> Result:
            verdict = self._verdicts[modules[id(result)]] if id(result) in modules else None
            return replace(result, rocq=verdict, corrections=tuple(map(add_verdict, result.corrections)))

        return list(map(add_verdict, results))

    def _run_in_parallel[T](self, task: Callable[[T], None], items: Sequence[T], description: str) -> None:
        executor = ThreadPoolExecutor(self._job_count)
        try:
            list(track_progress(executor.map(task, items), len(items), description))
        finally:
            executor.shutdown(wait=False, cancel_futures=True)

    def _export_result(self, pool: WorkerPool, module: str, result: Result) -> None:
        stripped = replace(result, claim=result.claim._replace(context=None, corrections=()), corrections=())
        try:
            export = pool.call(self._options.timeout, export_result, stripped)
        except WorkerError as error:
            export = f"the export was stopped: {error}"
        if isinstance(export, str):
            self._verdicts[module] = RocqVerdict("not exported", None, export)
        else:
            self._exports[module] = export

    def _get_theorem_names(self, modules: Iterable[str]) -> dict[str, tuple[str, ...]]:
        return {module: self._exports[module].theorem_names for module in modules}

    @contextmanager
    def _record_failure(self, modules: list[str]) -> Iterator[None]:
        """Give each of `modules` the verdict for an error of the compiler, if one is raised."""
        try:
            yield
        except (NotRunError, RejectedError) as error:
            for module in modules:
                file = self._writer.get_claim_file(module)
                is_rejected = isinstance(error, RejectedError)
                self._verdicts[module] = RocqVerdict(
                    "rejected" if is_rejected else "not run", file, str(error)
                )

    def _check_files(self, compiler: Compiler) -> None:
        missing_modules = compiler.list_missing_modules(export.source for export in self._exports.values())
        for module in track_progress(missing_modules, len(missing_modules), "Building the Rocq library"):
            compiler.compile_library_module(module)

        def compile_claim(module: str) -> None:
            with self._record_failure([module]):
                compiler.compile_claim(
                    module, self._exports[module].source, COQC_TIMEOUT_FACTOR * self._options.timeout
                )

        self._run_in_parallel(compile_claim, list(self._exports), "Checking with Rocq")
        if compiled_modules := [module for module in self._exports if module not in self._verdicts]:
            self._audit_modules(compiler, compiled_modules)

    def _audit_modules(self, compiler: Compiler, modules: list[str]) -> None:
        """Accept the compiled `modules` if their axioms are allowed. Bisect them to attribute a rejection."""
        with self._record_failure(modules):
            try:
                compiler.audit_axioms(self._get_theorem_names(modules))
            except RejectedError:
                if len(modules) == 1:
                    raise
                self._audit_modules(compiler, modules[: len(modules) // 2])
                self._audit_modules(compiler, modules[len(modules) // 2 :])
                return
            for module in modules:
                file = self._writer.get_claim_file(module)
                self._verdicts[module] = RocqVerdict("accepted", file, self._exports[module].omissions)
