"""The headline and the labelled notes that describe one result in every plain-text output."""

from collections.abc import Iterator
from typing import NamedTuple

from mplproof.core.claims import Assumption, Claim
from mplproof.core.evidence import Outcome, Point
from mplproof.core.expressions import split_links
from mplproof.core.operators import Operator
from mplproof.core.results import Result
from mplproof.core.statements import Statement
from mplproof.elaboration.reader import depends_on_base
from mplproof.reporting.text import abbreviate_change
from mplproof.syntax.printers.plain import format_plain

HEADLINES = {
    "proved": "it holds wherever its hypotheses do",
    "follows": "it holds if the unproved steps that it uses do",
    "refuted": "the claim is false",
    "vacuous": "the hypotheses contradict each other, so it says nothing",
    "tested": "no counterexample was found, but no proof either",
    "unknown": "it could not be decided",
    "error": "it could not be read",
}
_VERDICTS_WITH_MESSAGE = ("error", "unknown", "conflict", "suspect", "needs", "skipped")
_LABEL_SUFFIXES = {"known": " (known erratum)", "warning": " (warning)"}


class Note(NamedTuple):
    label: str  # empty for a continuation of the previous note
    text: str


def format_label(result: Result) -> str:
    """Return the verdict, with the diagnostic's code and what qualifies the verdict."""
    code = f"[{result.code}]" if result.code else ""
    if result.claim.role == "lint":
        return f"warning{code}"
    suffix = "" if result.verdict == "suspect" else _LABEL_SUFFIXES.get(result.standing, "")
    return f"{result.verdict}{code}{suffix}"


def format_headline(result: Result) -> str:
    if result.standing == "stale":
        return "it is marked as a known erratum, but it holds"
    if result.verdict == "undefined":
        extent = result.outcome.extent if result.outcome else None
        return f"it has no value on a {extent}" if extent else "it has no value somewhere"
    if result.verdict in _VERDICTS_WITH_MESSAGE and result.message:
        return result.message.partition("\n")[0]
    return HEADLINES.get(result.verdict, "it was not checked")


def format_reading(statement: Statement) -> str:
    """Return `statement` in plain text, with the base of its logarithms if that matters."""
    return format_plain(statement) + (f"  (log base {statement.base})" if depends_on_base(statement) else "")


def _format_values(point: Point | None) -> str:
    """Return the values of `point`, except those of random variables."""
    values = [(name, value) for name, value in (point or {}).items() if value.operator is not Operator.LIST]
    return ", ".join(f"{name} = {format_plain(value)}" for name, value in values)


def _tabulate_distribution(point: Point | None) -> list[Note]:
    """Return a row for each random variable of `point`, with a column for each outcome."""
    rows = [
        [name, *map(format_plain, value.args)]
        for name, value in (point or {}).items()
        if value.operator is Operator.LIST
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [Note("", "  ".join(map(str.rjust, row, widths, strict=True))) for row in rows]


def _describe_point(statement: Statement, outcome: Outcome) -> Iterator[Note]:
    table = _tabulate_distribution(outcome.point)
    values = " and ".join(
        filter(None, [_format_values(outcome.point), "the distribution below" if table else ""])
    )
    point_text = values and f"at {values}"
    if outcome.verdict == "refuted":
        sides = (
            "the left side is {} and the right side is {}".format(*outcome.values) if outcome.values else ""
        )
        yield Note("counterexample" if point_text else "values", ", ".join(filter(None, [point_text, sides])))
    elif outcome.verdict == "undefined":
        subject = f"`{format_plain(outcome.culprit)}`" if outcome.culprit else "it"
        description = ", ".join(filter(None, [point_text, f"{subject} has no value"]))
        yield Note("undefined", description + (outcome.reason and f": {outcome.reason}"))
    elif outcome.verdict == "proved":
        if not statement.given:
            return
        has_point = outcome.point is not None
        yield Note("hypotheses", f"met {point_text}".strip() if has_point else "no point found to meet them")
    yield from table


def _describe_evidence(statement: Statement, outcome: Outcome) -> Iterator[Note]:
    yield from _describe_point(statement, outcome)
    if outcome.elsewhere:
        restricted_statement, restricted_outcome = outcome.elsewhere
        yield Note("elsewhere", f"{restricted_outcome.verdict}, {format_plain(restricted_statement)}")
    if outcome.verdict != "proved":
        links = zip(split_links(statement.claim), outcome.links, strict=False)
        for number, (link, link_outcome) in enumerate(links, 1):
            formula = "" if link_outcome.verdict == "proved" else f", {format_plain(link)}"
            yield Note(f"link {number}", link_outcome.verdict + formula)
    if sampling := outcome.sampling:
        margin = f"; the smallest margin is {sampling.margin}" if sampling.margin else ""
        yield Note("sampled", f"it holds at {sampling.points} points, to {sampling.digits} digits{margin}")
    if outcome.stuck:
        yield Note("stuck at", format_plain(outcome.stuck))
    if outcome.cut_short and outcome.verdict in ("tested", "unknown"):
        yield Note("help", "the time limit ended the search: a longer --timeout may decide it")
    if outcome.rests_on:
        yield Note("rests on", "; ".join(outcome.rests_on))


def _describe_assumption(assumption: Assumption, claim: Claim) -> Note:
    file_prefix = "line " if assumption.file == claim.file else f"{assumption.file}:"
    label = "assumed" if assumption.is_established else "uses (not proved)"
    return Note(label, f"{assumption.text} ({file_prefix}{assumption.line})")


def list_assumptions(claim: Claim) -> list[Note]:
    return [_describe_assumption(assumption, claim) for assumption in claim.assumed]


def _can_use_hint(result: Result) -> bool:
    outcome = result.outcome
    is_stuck = outcome is not None and outcome.stuck is not None and not outcome.cut_short
    return result.verdict == "tested" and is_stuck and result.claim.file.lower().endswith(".lemma")


def _describe_repairs(result: Result) -> Iterator[Note]:
    yield from (Note("likely fix", diagnostic.summary) for diagnostic in result.suggested_edits)
    for repair in result.repairs:
        if repair.origin == "found":
            qualifier = {"proved": "proved", "follows": "it then follows", "tested": "tested, not proved"}
            yield Note(f"fix ({qualifier.get(repair.verdict, 'not checked')})", repair.summary)
            if repair.text:
                yield Note("", abbreviate_change(result.claim.excerpt.text, repair.text))
    if result.advice:
        yield Note("note", result.advice)
    for correction in result.corrections:
        text = " ".join(correction.claim.excerpt.text.split())
        yield Note(f"supplied correction ({correction.verdict})", text)


def _describe_opinions(result: Result) -> Iterator[Note]:
    for opinion in result.opinions:
        if opinion.stance == "disagrees":
            point_text = f" (at {_format_values(opinion.point)})" if opinion.point else ""
            yield Note(f"{opinion.engine} disagrees", opinion.work + point_text)
    if agreeing_engines := [opinion.engine for opinion in result.opinions if opinion.stance == "agrees"]:
        label = "no counterexample from" if result.verdict == "tested" else "confirmed by"
        yield Note(label, ", ".join(agreeing_engines))


def list_rocq_notes(result: Result) -> list[Note]:
    if result.rocq is None:
        return []
    status, file, reason = result.rocq
    notes = [Note("Rocq", f"{status}{f' ({file})' if file else ''}{f': {reason}' if reason else ''}")]
    if status == "rejected":
        notes.append(Note("note", "this is a bug in mplproof: please report it, with the statement"))
    return notes


def list_notes(result: Result) -> Iterator[Note]:
    """Yield everything that is known about `result`, besides its headline and its outline."""
    claim = result.claim
    if claim.problem and claim.problem.suggestion:
        yield Note("help", claim.problem.suggestion)
    if result.statement:
        yield Note("read as", format_reading(result.statement))
    yield from list_assumptions(claim)
    headline = format_headline(result)
    yield from (Note("note", line) for line in result.message.splitlines() if line != headline)
    for number, (statement, outcome) in enumerate(result.readings, 1):
        yield Note(f"reading {number}", f"{outcome.verdict}, {format_reading(statement)}")
    if result.statement and result.outcome:
        yield from _describe_evidence(result.statement, result.outcome)
    if _can_use_hint(result):
        yield Note(
            "help", "a hint under the claim (have:, split:, use: or induct:) may get the proof further"
        )
    if claim.erratum:
        yield Note("known erratum", claim.erratum)
    yield from _describe_repairs(result)
    yield from _describe_opinions(result)
    yield from list_rocq_notes(result)
