"""The full entry of one claim: its statement, evidence, corrections, proof outline and second opinions."""

from collections.abc import Iterator

from mplproof.core.results import Repair, Result
from mplproof.core.statements import Statement
from mplproof.elaboration.reader import depends_on_base
from mplproof.reporting.notes import format_headline
from mplproof.reporting.report import phrases
from mplproof.reporting.report.marks import mark_differences
from mplproof.reporting.report.model import (
    Badge,
    Block,
    BulletList,
    Display,
    Figure,
    Math,
    Paragraph,
    Phrase,
    Styled,
    Tone,
    join_phrases,
    make_strong,
    parse_message,
)
from mplproof.reporting.report.phrases import format_as_sentence
from mplproof.reporting.report.status import find_proved_repair, is_boundary_case
from mplproof.syntax.printers.base import Mark
from mplproof.syntax.printers.phrases import format_count
from mplproof.syntax.printers.plain import format_plain
lazy from mplproof.crosscheck.curves import curves
lazy from mplproof.reporting.report.plots import draw_failure_plot

MAX_GOAL_LENGTH = 120  # characters; a longer subgoal is only in the JSON
ENGINE_NAMES = {"sympy": "SymPy", "mpmath": "mpmath", "z3": "Z3"}
STANCE_TONES: dict[str, Tone] = {"agrees": "good", "disagrees": "bad"}


def compose_entry(result: Result, max_outline_lines: int) -> Iterator[Block]:
    """Yield everything about `result`, with at most `max_outline_lines` of each proof."""
    claim = result.claim
    if claim.erratum:
        yield Paragraph([claim.erratum])
    yield from _describe_source(result)
    yield from _describe_evidence(result)
    if doubt := claim.field("doubt"):
        yield Paragraph([f"This may not be the authors' fault. {doubt}"], is_small=True)
    yield from _plot_failure(result)
    if not is_boundary_case(result) or result.corrections:
        yield from _describe_corrections(result)
    yield from _describe_verification(result, max_outline_lines)
    for correction in result.corrections:
        if correction.outline or correction.opinions or correction.rocq:
            yield Paragraph([make_strong("The supplied correction:")], is_small=True)
            yield from _describe_verification(correction, max_outline_lines)


def _display_statement(
    opening: Phrase, statement: Statement, marks: tuple[Mark, ...], original: Statement | None = None
) -> Iterator[Block]:
    hypotheses = phrases.describe_hypotheses(statement, original)
    if opening or hypotheses:
        yield Paragraph([*opening, *(["For ", *hypotheses, ":"] if hypotheses else [])])
    yield Display(Math(statement.claim, marks))


def _describe_source(result: Result) -> Iterator[Block]:
    claim, statement = result.claim, result.statement
    if words := claim.field("formalizes"):
        yield Paragraph(
            [make_strong("This formula is ours."), f" It formalises the paper's words: “{words}”"]
        )
    if statement is None:
        yield Paragraph([Styled("code", claim.excerpt.text)])
    else:
        yield from _display_statement([], statement, phrases.mark_fault(result))
    remarks = [
        f"Not in the paper. {claim.field('ours')}" if claim.field("ours") else "",
        f"This checks that the step follows from {', '.join(claim.premises)}." if claim.premises else "",
        claim.field("unknown"),
        claim.note,
        *(
            f"{'Assumed' if each.is_established else 'Not proved'}, from line {each.line}: {each.text}."
            for each in claim.assumed
        ),
        f"Base {statement.base}." if statement and depends_on_base(statement) else "",
        f"Source: {phrases.format_location(result)}.",
    ]
    yield Paragraph([" ".join(filter(None, remarks))], is_small=True)


def _describe_evidence(result: Result) -> Iterator[Block]:
    statement, outcome, problem = result.statement, result.outcome, result.claim.problem
    if not result.proved or result.standing == "stale":
        label = {"refuted": "Counterexample. ", "undefined": "Undefined. "}.get(result.verdict)
        yield Paragraph([*([make_strong(label)] if label else []), *phrases.describe_finding(result)])
    details = [line for line in result.message.splitlines() if line != format_headline(result)]
    if problem and problem.suggestion:
        details.append(problem.suggestion)
    if details:
        yield Paragraph([" ".join(map(format_as_sentence, details))], is_small=True)
    if statement is None or outcome is None:
        return
    if outcome.links and not result.proved:
        verdicts = [f"link {number} is {link.verdict}" for number, link in enumerate(outcome.links, 1)]
        yield Paragraph([format_as_sentence(", ".join(verdicts))], is_small=True)
    if outcome.elsewhere:
        restricted_statement, restricted_outcome = outcome.elsewhere
        extent = f"It is undefined on a {outcome.extent}. " if outcome.extent else ""
        hypotheses = phrases.describe_hypotheses(restricted_statement, statement)
        yield Paragraph(
            [f"{extent}It is ", make_strong(restricted_outcome.verdict), " for ", *hypotheses, "."]
        )
    if sampling := outcome.sampling:
        text: Phrase = [f"It held at {sampling.points} points, to {sampling.digits} digits."]
        if sampling.margin:
            text = [*text, f" The smallest margin was {sampling.margin}."]
        subgoal = outcome.stuck.claim if outcome.stuck else statement.claim
        if subgoal != statement.claim and len(format_plain(subgoal)) <= MAX_GOAL_LENGTH:
            text = [*text, " The proof stuck at ", Math(subgoal), "."]
        yield Paragraph(text, is_small=True)


def _describe_origin(result: Result, repair: Repair) -> Phrase:
    if repair.origin == "found":
        return ["Found by search: ", *parse_message(repair.summary)]
    is_also_found = any(
        other.origin == "found" and other.statement == repair.statement for other in result.repairs
    )
    return ["Supplied, and found by search too" if is_also_found else "Supplied with the claim"]


def _describe_corrections(result: Result) -> Iterator[Block]:
    """Yield the best correction and the supplied ones in full, and then the search's others in one line."""
    if result.statement is None:
        return
    best = find_proved_repair(result) or next(iter(result.repairs), None)
    displayed = [repair for repair in result.repairs if repair is best or repair.origin == "supplied"]
    for repair in displayed:
        opening: Phrase = [make_strong("Correction "), phrases.make_repair_badge(repair), " "]
        marks = mark_differences(repair.statement.claim, result.statement.claim)
        yield from _display_statement(
            [*opening, *_describe_origin(result, repair), ". "], repair.statement, marks, result.statement
        )
    displayed_statements = [repair.statement for repair in displayed]
    candidates = result.repairs[: 1 if result.corrections else None]
    if others := [repair for repair in candidates if repair.statement not in displayed_statements]:
        summaries = ([*parse_message(repair.summary), f" ({repair.verdict})"] for repair in others)
        yield Paragraph(["The search also found: ", *join_phrases(summaries, "; "), "."], is_small=True)
    if result.advice and not displayed:
        yield Paragraph([format_as_sentence(result.advice)])


def _plot_failure(result: Result) -> Iterator[Block]:
    statement, outcome = result.statement, result.outcome
    if result.verdict != "refuted" or statement is None or outcome is None or not outcome.point:
        return
    link_index = outcome.link or 0
    if sides := curves(statement, outcome.point, link_index):
        fixed_values: Phrase = (
            [", at ", *phrases.describe_point(statement, sides.fixed)] if sides.fixed else []
        )
        variable = Math(phrases.find_variable(statement, sides.variable))
        caption = ["The left side minus the right, against ", variable, *fixed_values, "."]
        yield Figure(draw_failure_plot(statement, link_index, sides), caption)


def _describe_verification(result: Result, max_outline_lines: int) -> Iterator[Block]:
    """Yield the outline of the proof, what the proof rests on, and the second opinions that apply."""
    outcome = result.outcome
    if outcome and outcome.elsewhere and is_boundary_case(result):
        outcome = outcome.elsewhere[1]
    items: list[tuple[int, Phrase]] = []
    if outcome and outcome.verdict in ("proved", "vacuous"):
        for line in result.outline[:max_outline_lines]:
            items.append((line.depth, [part if isinstance(part, str) else Math(part) for part in line.parts]))
        if omitted_count := len(result.outline) - len(items):
            items.append(
                (0, [f"The JSON report has {format_count(omitted_count, 'more line')} of this outline."])
            )
        if outcome.rests_on:
            items.append((0, [make_strong("Rests on"), f" {'; '.join(outcome.rests_on)}."]))
    for opinion in result.opinions:
        if opinion.stance != "not applicable":
            badge = Badge(opinion.stance, STANCE_TONES.get(opinion.stance, "neutral"))
            items.append((0, [make_strong(ENGINE_NAMES[opinion.engine]), " ", badge, f" {opinion.work}"]))
    if result.rocq:
        items.append((0, [make_strong("Rocq"), " ", *phrases.describe_rocq_verdict(result.rocq)]))
    if items:
        yield BulletList(items)
