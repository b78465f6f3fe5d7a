"""The errata in the summary: each with its formula, counterexample, correction and consequence."""

from collections.abc import Iterator

from mplproof.core.results import Result
from mplproof.reporting.report import phrases
from mplproof.reporting.report.contents import Contents, make_anchor
from mplproof.reporting.report.marks import mark_differences
from mplproof.reporting.report.model import (
    Block,
    Card,
    Heading,
    Inline,
    Link,
    Math,
    Paragraph,
    Phrase,
    Styled,
    make_strong,
    parse_message,
)
from mplproof.reporting.report.status import find_proved_repair, is_boundary_case

# The values of the field `severity`, and those that are computed, with their headings in order.
SEVERITY_HEADINGS = {
    "gap": "Gaps in a statement or a proof",
    "unexplained": "False, and no likely typo explains it",
    "typo": "Typos",
    "boundary": "Boundary cases",
    "suspect": "Suspected typos, not refuted",
}


def classify_severity(result: Result) -> str:
    if severity := result.claim.field("severity").lower():
        return severity
    if result.verdict == "suspect":
        return "suspect"
    if is_boundary_case(result):
        return "boundary"
    repair = find_proved_repair(result)
    return "typo" if repair and repair.origin == "found" and repair.typo else "unexplained"


def describe_errata(contents: Contents) -> Iterator[Block]:
    if not contents.errata:
        return
    yield Heading(1, ["Errata"])
    legend = "Red marks what is wrong in a formula, or new in its correction. Definitions are written out."
    if any(contents.results[index].claim.field("doubt") for index in contents.errata):
        legend += " † marks a fault that may not be the authors'."
    yield Paragraph([legend], is_small=True)
    for severity, heading in SEVERITY_HEADINGS.items():
        if indices := [
            index for index in contents.errata if classify_severity(contents.results[index]) == severity
        ]:
            yield Heading(2, [heading])
            yield from (_make_card(contents, index) for index in indices)


def _make_card(contents: Contents, index: int) -> Card:
    result = contents.results[index]
    claim = result.claim
    number = contents.erratum_numbers[index] + ("†" if claim.field("doubt") else "")
    location = claim.where or contents.get_name(index)
    if claim.is_in_paper and claim.where:
        location = f"{phrases.format_location(result)}, {claim.where}"
    title: Phrase = [
        Link(number, make_anchor(index)),
        " ",
        make_strong(f"{location}."),
        f" {claim.erratum or ''}",
    ]
    evidence_label = "Evidence" if result.verdict == "suspect" else "Fails"
    fields = [
        *_describe_source(result),
        (evidence_label, phrases.describe_finding(result)),
        ("Correction", _describe_correction(result)),
        ("Consequence", _describe_consequence(contents, index)),
    ]
    return Card(title, [(label, phrase) for label, phrase in fields if phrase], make_anchor(index, "erratum"))


def _describe_source(result: Result) -> Iterator[tuple[str, Phrase]]:
    claim, statement = result.claim, result.statement
    if words := claim.field("formalizes"):
        yield "The paper says", [f"“{words}”"]
    label = (
        "Our formula" if words or claim.field("ours") else "Read as" if claim.is_in_paper else "As printed"
    )
    if statement:
        yield label, phrases.describe_statement(statement, phrases.mark_fault(result))
    else:
        yield "As printed", [Styled("code", claim.excerpt.text)]


def _describe_correction(result: Result) -> list[Inline]:
    statement, outcome = result.statement, result.outcome
    if statement and outcome and outcome.elsewhere and is_boundary_case(result) and not result.corrections:
        hypotheses = phrases.describe_hypotheses(outcome.elsewhere[0], statement)
        return ["It is ", make_strong("proved"), " for ", *hypotheses, "."]
    repair = find_proved_repair(result) or next(iter(result.repairs), None)
    if repair is None:
        return ["None was found."]
    badge, corrected = phrases.make_repair_badge(repair), repair.statement
    if statement is None or corrected == statement:
        return [*parse_message(phrases.format_as_sentence(repair.summary)), " ", badge]
    if corrected.claim == statement.claim:
        return ["The same for ", *phrases.describe_hypotheses(corrected, statement), " ", badge]
    marks = () if result.claim.field("formalizes") else mark_differences(corrected.claim, statement.claim)
    if corrected.given == statement.given:
        return [Math(corrected.claim, marks), " ", badge]
    return [*phrases.describe_statement(corrected, marks, statement), " ", badge]


def _describe_consequence(contents: Contents, index: int) -> list[Inline]:
    if consequence := contents.results[index].claim.field("consequence"):
        return [consequence]
    users = [lemma for lemma in contents.lemmas if index in contents.dependencies.list_steps(lemma)]
    if not users:
        return ["No checked result uses it."] if contents.lemmas else []
    consequences: list[Inline] = []
    for user in users:
        consequences += ["It is a step of ", contents.make_link(user), ", which "]
        consequences += [contents.make_status_badge(user), ". "]
    return consequences
