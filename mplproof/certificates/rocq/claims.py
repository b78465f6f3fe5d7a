"""The Rocq source for one result: its verdict, and the corrections that were proved for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.theorems import SourceFile
from mplproof.core.results import Result
from mplproof.syntax.printers.plain import format_plain

MAX_EXPORTED_REPAIRS = 1  # the best proved repair, which is the one that reports show


class ExportedClaim(NamedTuple):
    source: str
    theorem_names: tuple[str, ...]
    omissions: str  # which additional theorems could not be exported, and why


def export_result(result: Result) -> ExportedClaim | str:
    """Return the source for `result`, or the reason why the theorem of its verdict cannot be exported."""
    assert result.statement and result.outcome
    file, omissions = SourceFile(), []

    @contextmanager
    def note_omission(subject: str) -> Iterator[None]:
        try:
            yield
        except ExportError as error:
            omissions.append(f"{subject} is not covered, since {error}")

    for index, (statement, outcome) in enumerate(result.readings or [(result.statement, result.outcome)], 1):
        suffix = f"_reading{index}" if result.readings else ""
        try:
            file.add_outcome(f"main{suffix}", f"Read as: {format_plain(statement)}.", statement, outcome)
        except ExportError as error:
            return str(error)
        if outcome.verdict == "undefined" and outcome.culprit:
            with note_omission("that the failure is undefinedness"):
                file.add_undefinedness(f"undefined{suffix}", statement, outcome.point or {}, outcome.culprit)
        if outcome.elsewhere and outcome.elsewhere[1].verdict == "proved":
            with note_omission("the claim where it is defined"):
                file.add_outcome(
                    f"where_defined{suffix}", "The claim where it is defined.", *outcome.elsewhere
                )
    proved_repairs = [
        (repair, repair.proof) for repair in result.repairs if repair.verdict == "proved" and repair.proof
    ]
    for index, (repair, proof) in enumerate(proved_repairs[:MAX_EXPORTED_REPAIRS], 1):
        with note_omission("the correction"):
            description = f"A correction that mplproof found: {repair.summary}."
            file.add_proof(f"correction{index}", description, repair.statement, proof)
    theorem_names = tuple(theorem.name for theorem in file.theorems)
    return ExportedClaim(file.format_source(_describe_source(result)), theorem_names, "; ".join(omissions))


def _describe_source(result: Result) -> str:
    claim = result.claim
    names = ", ".join(filter(None, [claim.id, claim.title, claim.where]))
    return f"{names}: {result.verdict}.\n{Path(claim.file).name}, line {claim.line}:\n{claim.excerpt.text}"
