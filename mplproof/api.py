"""The Python API. All engine work is done in other processes, so nothing in the caller's is changed."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NoReturn

lazy from sympy import Basic

from mplproof.core.claims import has_formulas
from mplproof.core.results import Result, status_of
from mplproof.runner import DEFAULT_TIMEOUT_SECONDS, UsageError, tasks
from mplproof.runner import certificate_files as certificates
from mplproof.runner.certificate_files import Verification
from mplproof.runner.inputs import Inputs, find_default_directory, find_paper_lemmas
from mplproof.runner.pipeline import Run
from mplproof.runner.stages import RunOptions
lazy from mplproof.from_sympy import format_statement

__all__ = ["Result", "Results", "Verification", "Verifications", "check", "prove", "report", "verify"]

type PathLike = str | os.PathLike[str]


class Results(tuple[Result, ...]):
    """The result of each claim, in order. It has no truth value: use `proved` or `status`."""

    files: tuple[Path, ...] = ()  # what `report` wrote

    @property
    def proved(self) -> bool:
        """Whether there are claims, and every one is proved. Assumed and skipped steps are not."""
        claims = [result for result in self if result.claim.role in ("claim", "assumed", "skipped")]
        return bool(claims) and all(result.proved for result in claims)

    @property
    def counts(self) -> Counter[str]:
        return Counter(result.verdict for result in self)

    def status(self, strict: bool = False) -> int:
        """The exit status that `mplproof check` would give."""
        is_empty = not has_formulas(result.claim for result in self)
        return status_of(self, strict) or (3 if strict and is_empty else 0)

    def by_id(self, name: str) -> Result:
        matches = [result for result in self if result.claim.id == name]
        if len(matches) != 1:
            raise KeyError(f"{len(matches)} claims have the id {name!r}")
        return matches[0]

    def __bool__(self) -> NoReturn:
        raise TypeError("results are neither true nor false: use `.proved`, `.status()` or `len`")

    def _repr_markdown_(self) -> str:
        return "\n\n---\n\n".join(result._repr_markdown_() for result in self if result.verdict != "skipped")


class Verifications(tuple[Verification, ...]):
    """The verification of each certificate. It has no truth value: use `valid`."""

    @property
    def valid(self) -> bool:
        return len(self) > 0 and all(each.valid for each in self)

    def __bool__(self) -> NoReturn:
        raise TypeError("verifications are neither true nor false: use `.valid`")


def prove(
    statement: str | Basic,
    *,
    given: Iterable[str | Basic] | str | Basic = (),
    log_base: Literal[2, "2", "e"] | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    explain: bool = False,
) -> Result:
    """Prove or refute a statement, given as text or as a SymPy relation, under the hypotheses `given`.

    SymPy simplifies as it builds, and may lose a domain before we see it: `x/x` is already `1`.
    With `explain`, the result has the outline of its proof.
    """
    if log_base not in (None, 2, "2", "e"):
        raise UsageError(f"log_base must be 2 or 'e', not {log_base!r}")
    hypotheses = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    base: Literal["2", "e"] | None = None if log_base is None else "e" if log_base == "e" else "2"
    return tasks.check_statement(format_statement(statement, hypotheses), base, timeout, explain)


def check(
    *paths: PathLike,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    jobs: int | None = None,
    quick: bool = False,
    cache: bool = True,
    certificates: PathLike | None = None,
    allow: Iterable[PathLike] = (),
    notes: PathLike | None = None,
    rocq: PathLike | None = None,
) -> Results:
    """Check files or directories, as `mplproof check` does."""
    with Run(RunOptions(timeout, jobs, opinions=not quick, cache=cache)) as run:
        inputs = Inputs(
            _convert_paths(paths) or [find_default_directory()],
            _convert_paths(allow),
            _convert_optional_path(notes),
        )
        add_rocq_verdicts = tasks.prepare_rocq_check(run, _convert_optional_path(rocq))
        _, results = run.read_and_check(inputs.read_claims())
        return Results(
            add_rocq_verdicts(tasks.write_certificates(results, _convert_optional_path(certificates)))
        )


def report(
    *paths: PathLike,
    out: PathLike = "reports",
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    jobs: int | None = None,
    cache: bool = True,
    allow: Iterable[PathLike] = (),
    notes: PathLike | None = None,
    rocq: PathLike | None = None,
) -> Results:
    """Check files or directories, and write the report to `out`. The result's `files` lists its files."""
    files = _convert_paths(paths) or find_paper_lemmas(find_default_directory())
    inputs = Inputs(files, _convert_paths(allow), _convert_optional_path(notes))
    tasks.check_report_arguments(inputs, Path(out))
    with Run(RunOptions(timeout, jobs, outlines=True, cache=cache)) as run:
        add_rocq_verdicts = tasks.prepare_rocq_check(run, _convert_optional_path(rocq))
        _, pending_results = run.read_and_check(inputs.read_claims())
        results = Results(add_rocq_verdicts(pending_results))
    results.files = tuple(tasks.write_report(inputs, list(results), Path(out)))
    return results


def verify(path: PathLike, *more: PathLike, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> Verifications:
    """Replay certificate files, or directories of them, with no search."""
    return Verifications(certificates.verify_paths(_convert_paths([path, *more]), timeout))


def _convert_paths(paths: Iterable[PathLike] | PathLike) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def _convert_optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
