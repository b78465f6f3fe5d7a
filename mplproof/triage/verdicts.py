"""The verdict on a link of a paper, whose hypotheses may be anywhere in the text, or nowhere.

A proof from the premises that were found is a proof. A counterexample is an error only if no missed
hypothesis and no other reading explains it.
"""

from collections.abc import Sequence
from dataclasses import replace

from mplproof.analysis.bounds import simplify_hypotheses
from mplproof.core.caveats import Caveat
from mplproof.core.claims import Claim, LinkContext
from mplproof.core.operators import Operator
from mplproof.core.results import Result
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.syntax.printers.plain import format_plain
from mplproof.triage.attempts import INCONSISTENT, Attempt, Decide, LinkEngine
from mplproof.triage.counterexamples import CounterexampleTriage, IsLikelyTypo
from mplproof.triage.derivation import UNCONSTRAINED, derive_link
from mplproof.triage.policy import Severity, find_caveat, select_diagnostics
from mplproof.triage.results import make_needs_result, make_result, make_skipped_result, make_suspect_result

_HOLDING_VERDICTS = ("proved", "follows", "tested")  # the strongest first
_UNDECIDED_REASONS = {
    "vacuous": ("conflicting-hypotheses", "the hypotheses around it contradict each other"),
    "undefined": ("undefined-value", "it has no value at some points, and no range excludes them"),
}


def triage_link(claim: Claim, decide: Decide, is_likely_typo: IsLikelyTypo) -> Result:
    """Return the verdict on `claim`, a link with at least one reading.

    A proof that uses another link is `follows`: `premises.resolve_premises` may raise it to `proved`.
    """
    context = claim.link or LinkContext()
    if caveat := find_caveat(context.caveats, Severity.MISREAD):
        result = make_skipped_result(claim, claim.readings[0], caveat.code, caveat.message)
    else:
        result = _triage_readings(claim, LinkEngine(context, decide), is_likely_typo)
    special_case = find_caveat(context.caveats, Severity.SPECIALIZED, Severity.SPECIALIZED)
    if special_case and result.verdict in _HOLDING_VERDICTS:
        result = make_skipped_result(claim, claim.readings[0], special_case.code, special_case.message)
    diagnostics = select_diagnostics(
        context.diagnostics, [*context.caveats, Caveat(result.code, result.message)]
    )
    if result.verdict in ("needs", "skipped") and diagnostics:
        result = make_suspect_result(result, diagnostics[0])
    if result.verdict in ("refuted", "suspect") and result.code in context.silenced:
        return make_skipped_result(
            claim, claim.readings[0], "silenced", f"an annotation silences `{result.code}`"
        )
    return result


def _triage_readings(claim: Claim, engine: LinkEngine, is_likely_typo: IsLikelyTypo) -> Result:
    """Only what is so in every reading is said of the link."""
    context = claim.link or LinkContext()
    attempts = [derive_link(reading, context, engine) for reading in claim.readings]
    holding = [make_result(claim, attempt) for attempt in attempts if attempt.holds]
    if len(holding) == len(attempts):
        return max(holding, key=lambda result: _HOLDING_VERDICTS.index(result.verdict))
    if context.is_supposed:
        result = make_skipped_result(claim, claim.readings[0], "condition", "it is a condition")
        return replace(result, claim=result.claim._replace(role="condition"))
    if holding:
        return _report_disagreement(claim, [attempt.holds for attempt in attempts])
    findings = []
    for reading, attempt in _order_readings(list(zip(claim.readings, attempts, strict=True))):
        findings.append(result := _triage_failure(claim, reading, attempt, engine, is_likely_typo))
        if result.verdict in ("needs", "skipped"):
            return result
    return next((result for result in findings if result.verdict == "suspect"), findings[0])


def _report_disagreement(claim: Claim, holds: Sequence[bool]) -> Result:
    reading = claim.readings[holds.index(True)]
    if len({each.claim for each in claim.readings}) == 1:
        finding = f"it holds in base {reading.base} only:"
        return make_needs_result(claim, reading, "log-base", finding, f"log base {reading.base}")
    message = f"it holds as `{format_plain(reading.claim)}`, but can be read otherwise"
    return make_skipped_result(claim, reading, "ambiguous-reading", message)


def _order_readings(attempts: list[tuple[Statement, Attempt]]) -> list[tuple[Statement, Attempt]]:
    """Put base e first if the link has `ln` beside `log`, so that an error is shown in that base."""
    has_natural_logarithm = any(node.operator is Operator.LN for node in walk(attempts[0][0].claim))
    return sorted(attempts, key=lambda pair: has_natural_logarithm and pair[0].base != "e")


def _triage_failure(
    claim: Claim, reading: Statement, attempt: Attempt, engine: LinkEngine, is_likely_typo: IsLikelyTypo
) -> Result:
    context, outcome = claim.link or LinkContext(), attempt.outcome
    if context.is_annotated and not find_caveat(context.caveats, Severity.APPROXIMATED, Severity.SPECIALIZED):
        if outcome.verdict in ("refuted", "undefined"):
            return make_result(claim, attempt)
        # The annotation says that no hypothesis is missing, so earlier steps do not excuse the link.
        established = tuple(premise for premise in context.candidates if premise.is_established)
        return make_result(claim, derive_link(reading, context._replace(candidates=established), engine))
    if attempt.is_refuted:
        return CounterexampleTriage(claim, reading, attempt, engine, is_likely_typo).classify_link()
    if (
        outcome.verdict == "undefined"
        and outcome.elsewhere
        and outcome.elsewhere[1].verdict in _HOLDING_VERDICTS
    ):
        conditions = outcome.elsewhere[0].given[len(attempt.statement.given) :]
        text = ", ".join(map(format_plain, simplify_hypotheses(conditions)))
        return make_needs_result(claim, reading, "undefined-value", f"it holds if {text}:", f"for {text}")
    if outcome is UNCONSTRAINED:
        return make_skipped_result(claim, reading, "unconstrained-symbol", outcome.reason)
    code, message = _UNDECIDED_REASONS.get(
        "vacuous" if outcome is INCONSISTENT else outcome.verdict,
        ("undecided", outcome.reason or "it could not be tested"),
    )
    return make_skipped_result(claim, reading, code, message)
