"""Phrases about one result, which the summary and the appendices share."""

from pathlib import PurePath

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr, Variable, make_relation, split_links
from mplproof.core.results import FINDINGS, Repair, Result, RocqVerdict
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.core.types import INTEGER, RANDOM, REAL, Type
from mplproof.reporting.json_output import format_type
from mplproof.reporting.notes import format_headline
from mplproof.reporting.report.marks import mark_differences, mark_occurrences
from mplproof.reporting.report.model import Badge, Inline, Math, Phrase, Tone, join_phrases, parse_message
from mplproof.reporting.report.status import find_proved_repair, is_boundary_case
from mplproof.syntax.printers.base import Mark

_ROCQ_TONES: dict[str, Tone] = {"accepted": "good", "rejected": "bad"}
_VERDICT_TONES: dict[str, Tone] = {"proved": "good", "skipped": "neutral", "suspect": "corrected"}
_TYPE_ADJECTIVES: dict[Type, str] = {INTEGER: "integer", RANDOM: "random"}


def make_verdict_badge(result: Result) -> Badge:
    if result.claim.role == "assumed":
        return Badge("assumed", "undecided")
    if is_boundary_case(result):
        return Badge("undefined on a boundary", "corrected")
    if result.verdict in (*FINDINGS, "error", "conflict") or result.bug:
        return Badge(result.verdict, "bad")
    return Badge(result.verdict, _VERDICT_TONES.get(result.verdict, "undecided"))


def make_repair_badge(repair: Repair) -> Badge:
    if repair.verdict == "proved":
        return Badge("proved", "good")
    return Badge(f"{repair.verdict}, not proved", "bad" if repair.verdict in FINDINGS else "undecided")


def format_location(result: Result) -> str:
    """Return the file name and line. The directory is omitted, so that a report is the same anywhere."""
    return f"{PurePath(result.claim.file).name}:{result.claim.line}"


def format_as_sentence(text: str) -> str:
    return text[:1].upper() + text[1:].rstrip(".") + "."


def find_variable(statement: Statement, name: str) -> Expr:
    """Return the variable `name` with the source text that it has in `statement`."""
    nodes = (*walk(formula) for formula in (statement.claim, *statement.given))
    return next((node for node in nodes if isinstance(node, Variable) and node.name == name), Variable(name))


def describe_point(statement: Statement, point: Point | None) -> list[Inline]:
    equations = [
        make_relation(find_variable(statement, name), "=", value) for name, value in (point or {}).items()
    ]
    return join_phrases([Math(equation)] for equation in equations)


def describe_hypotheses(statement: Statement, original: Statement | None = None) -> list[Inline]:
    """List the types and hypotheses of `statement`, in colour those that `original` lacks."""
    variables_by_type: dict[Type, list[Phrase]] = {}
    for name, declared in statement.variables:
        if declared is not REAL:
            variables_by_type.setdefault(declared, []).append([Math(find_variable(statement, name))])
    phrases: list[Phrase] = [
        [f"{_TYPE_ADJECTIVES.get(declared) or format_type(declared)} ", *join_phrases(variables)]
        for declared, variables in variables_by_type.items()
    ]
    original_links = {*split_links(hypothesis) for hypothesis in (original or statement).given}
    for hypothesis in statement.given:
        is_new = not original_links.issuperset(split_links(hypothesis))
        phrases.append([Math(hypothesis, ((hypothesis, None),) if is_new else ())])
    return join_phrases(phrases, "; ")


def describe_statement(
    statement: Statement, marks: tuple[Mark, ...] = (), original: Statement | None = None
) -> list[Inline]:
    """Return the claim of `statement` with `marks`, followed by its hypotheses."""
    hypotheses = describe_hypotheses(statement, original)
    return [Math(statement.claim, marks), *([" for ", *hypotheses] if hypotheses else [])]


def mark_fault(result: Result) -> tuple[Mark, ...]:
    """Mark what the proved correction changes, or else the undefined term, or else the false comparator.

    A formula that is our formalisation has no marks, since the authors did not print it.
    """
    statement, outcome, repair = result.statement, result.outcome, find_proved_repair(result)
    if statement is None or outcome is None or result.claim.field("formalizes"):
        return ()
    if (
        repair
        and not is_boundary_case(result)
        and (marks := mark_differences(statement.claim, repair.statement.claim))
    ):
        return marks
    if outcome.culprit:
        return mark_occurrences(statement.claim, outcome.culprit)
    return ((statement.claim, outcome.link or 0),) if outcome.verdict == "refuted" else ()


def describe_finding(result: Result) -> list[Inline]:
    """Say in one sentence where `result` fails or, if it has no counterexample, what its verdict means."""
    statement, outcome = result.statement, result.outcome
    if statement is None or outcome is None or result.verdict not in ("refuted", "undefined"):
        message = format_as_sentence(format_headline(result))
        return (
            [message] if result.verdict == "error" else parse_message(message)
        )  # an error may quote backticks
    opening: Phrase = (
        ["At ", *describe_point(statement, outcome.point), ", the "] if outcome.point else ["The "]
    )
    if result.verdict == "undefined":
        subject: Phrase = ["term ", Math(outcome.culprit)] if outcome.culprit else ["claim"]
        return [*opening, *subject, " has no value", f": {outcome.reason}." if outcome.reason else "."]
    if len(outcome.values) != 2:
        return [*opening, "claim is false."]
    link = f" of link {(outcome.link or 0) + 1}" if len(statement.claim.args) > 2 else ""
    return [*opening, f"left side{link} is {outcome.values[0]} and the right side is {outcome.values[1]}."]


def describe_rocq_verdict(verdict: RocqVerdict) -> Phrase:
    badge = Badge(verdict.status, _ROCQ_TONES.get(verdict.status, "neutral"))
    reason = f": {verdict.reason}" if verdict.reason else ""
    return [badge, f" ({verdict.file})" if verdict.file else "", reason, "."]
