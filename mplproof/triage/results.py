"""Builds the `Result` of a link. Its claim lists only the assumptions that the verdict rests on."""

from collections.abc import Iterable
from dataclasses import replace

from mplproof.core.claims import Assumption, Claim, Diagnostic, LinkContext, Problem
from mplproof.core.evidence import Verdict
from mplproof.core.expressions import split_links
from mplproof.core.results import Result
from mplproof.core.statements import Statement
from mplproof.syntax.printers.plain import format_plain
lazy from mplproof.triage.attempts import Attempt

_FINDING_CODES = {
    "refuted": "counterexample",
    "undefined": "undefined-value",
    "vacuous": "conflicting-hypotheses",
}


def make_result(claim: Claim, attempt: Attempt) -> Result:
    """Return the engine's verdict, with `follows` for a proof that uses a step or a cited result."""
    claim = _select_assumptions(claim, attempt.statement, attempt.premises)
    verdict: Verdict = attempt.outcome.verdict
    if attempt.is_proved and not all(assumption.is_established for assumption in claim.assumed):
        verdict = "follows"
    message = attempt.outcome.reason if verdict == "unknown" else ""
    if attempt.holds and attempt.added_conditions:
        message = f"where it has a value: {', '.join(map(format_plain, attempt.added_conditions))}"
    return Result(
        claim, verdict, attempt.statement, attempt.outcome, message, code=_FINDING_CODES.get(verdict, "")
    )


def make_skipped_result(claim: Claim, statement: Statement, code: str, message: str) -> Result:
    return Result(_select_assumptions(claim, statement), "skipped", statement, message=message, code=code)


def make_needs_result(claim: Claim, statement: Statement, code: str, finding: str, annotation: str) -> Result:
    comment = (claim.link or LinkContext()).comment_format.format(annotation)
    message = f"{finding} add `{comment}`"
    return Result(_select_assumptions(claim, statement), "needs", statement, message=message, code=code)


def make_suspect_result(result: Result, diagnostic: Diagnostic) -> Result:
    """Return `result` as `suspect`, with `diagnostic` as its only evidence."""
    claim = result.claim
    context = (claim.link or LinkContext())._replace(diagnostics=(diagnostic,))
    claim = claim._replace(link=context, role="claim", problem=None)
    return replace(
        result,
        claim=claim,
        verdict="suspect",
        message=diagnostic.message,
        code=diagnostic.code,
    )


def _select_assumptions(claim: Claim, statement: Statement, premises: Iterable[Assumption] = ()) -> Claim:
    """Return `claim` with `premises`, and those of its own assumptions that `statement` uses."""
    names = {name for name, _ in statement.variables}
    given = {*split_links(hypothesis) for hypothesis in statement.given}
    has_substitution = any(premise.is_substitutable for premise in premises)
    used = [
        assumption
        for assumption in claim.assumed
        if (not assumption.variable or assumption.variable in names)
        and (has_substitution or not assumption.formulas or not given.isdisjoint(assumption.formulas))
    ]
    unique = {(each.text, each.file, each.line): each for each in (*used, *premises)}
    return claim._replace(assumed=tuple(unique.values()))


def triage_unread_link(claim: Claim) -> Result:
    """Return the result of a link with no statement: `suspect` if a lint has evidence."""
    problem = claim.problem or Problem("it has no reading")
    result = Result(
        claim, "error" if claim.role == "claim" else "skipped", message=problem.message, code=problem.code
    )
    if claim.link and claim.link.diagnostics:
        return make_suspect_result(result, claim.link.diagnostics[0])
    return result
