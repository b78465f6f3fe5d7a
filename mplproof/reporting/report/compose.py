"""Assembles the report. It knows no lemma by name: all of its content comes from the results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from string import ascii_uppercase

from mplproof.core.results import Result
from mplproof.reporting.report import dependencies, phrases
from mplproof.reporting.report.claim_entries import compose_entry
from mplproof.reporting.report.contents import Contents, make_anchor
from mplproof.reporting.report.model import (
    Block,
    Document,
    Heading,
    Link,
    Paragraph,
    Phrase,
    Table,
    join_phrases,
    make_strong,
    parse_message,
)
from mplproof.reporting.report.summary import compose_summary
from mplproof.syntax.printers.phrases import format_count
lazy from mplproof.reporting.report.construction import describe_construction

MAX_LEMMA_OUTLINE_LINES = 30
MAX_STEP_OUTLINE_LINES = 8
OPINIONS_LEGEND = (
    "SymPy, mpmath and Z3 share no algebra with the kernel. They give second opinions, never a verdict."
)


def compose_report(results: Sequence[Result], input_files: Sequence[Path]) -> Document:
    """Return the report on `results`, which come from the `.lemma` files and main files `input_files`."""
    contents = Contents(results)
    appendices: list[Block] = []
    appendix_links: list[Phrase] = []
    for letter, (title, blocks) in zip(ascii_uppercase, _compose_appendices(contents), strict=False):
        anchor = f"appendix-{letter.lower()}"
        appendices += [Heading(1, [f"Appendix {letter}. {title}"], anchor), *blocks]
        appendix_links.append([Link(f"{letter}. {title}", anchor)])
    summary = list(compose_summary(contents))
    if appendix_links:
        links = join_phrases(appendix_links, "; ")
        summary.append(
            Paragraph([make_strong("Appendices: "), *links, f". {OPINIONS_LEGEND}"], is_small=True)
        )
    return Document(*_format_titles(contents, input_files), summary, appendices)


def _compose_appendices(contents: Contents) -> list[tuple[str, list[Block]]]:
    results = contents.results
    others = sorted({*contents.checked} - {*contents.featured, *contents.errata})
    ours = [index for index in others if results[index].claim.field("ours")]
    shows_construction = any(paper.field("show").lower() == "construction" for paper in contents.papers)
    errata = [index for index in contents.errata if index not in contents.featured]
    sections = {
        "Proofs of the lemmas": _describe_lemmas(contents),
        "The errata in full": _describe_claims(contents, errata),
        "What each result rests on": dependencies.describe_dependencies(contents),
        "Reading notes": dependencies.describe_reading_notes(contents),
        "The paper's construction, running": describe_construction() if shows_construction else (),
        "Coverage": dependencies.describe_coverage(contents),
        "Beyond the paper": _describe_claims(contents, ours),
        "Every other claim": _describe_claims(contents, sorted({*others} - {*ours})),
        "Not checked": _describe_skipped(contents),
    }
    return [(title, blocks) for title, section in sections.items() if (blocks := list(section))]


def _format_titles(contents: Contents, input_files: Sequence[Path]) -> tuple[str, str]:
    if contents.papers:
        titles = " and ".join(f"“{paper.excerpt.text}”" for paper in contents.papers)
        authors = [
            f"The paper is by {paper.field('author')}" for paper in contents.papers if paper.field("author")
        ]
        citations = [paper.field("cite") for paper in contents.papers]
        return f"A check of {titles}", " · ".join(filter(None, authors + citations))
    names = [path.name for path in input_files]
    if len(names) == 1:
        return f"A check of {names[0]}", ""
    return f"A check of {format_count(len(names), 'file')}", ", ".join(names)


def _make_claim_heading(contents: Contents, index: int, level: int) -> Heading:
    badge = phrases.make_verdict_badge(contents.results[index])
    return Heading(level, [contents.format_title(index), "  ", badge], make_anchor(index))


def _describe_lemmas(contents: Contents) -> Iterator[Block]:
    for index in contents.featured:
        yield _make_claim_heading(contents, index, 2)
        yield from compose_entry(contents.results[index], MAX_LEMMA_OUTLINE_LINES)
        if steps := contents.dependencies.list_steps(index):
            rows = [_make_step_row(contents, step) for step in steps]
            yield Table(["Step of its proof", "Claim", "Verdict"], [0, 1, 0], rows)


def _make_step_row(contents: Contents, index: int) -> list[Phrase]:
    result = contents.results[index]
    claim: Phrase = [result.claim.excerpt.text]
    if result.claim.premises:
        claim = [f"The step follows from {', '.join(result.claim.premises)}."]
    elif result.statement:
        is_ours = result.claim.field("ours") or result.claim.field("formalizes")
        claim = ["Our formula: " if is_ours else "", *phrases.describe_statement(result.statement)]
    name = [
        contents.make_link(index),
        f" {contents.get_name(index)}" if index in contents.erratum_numbers else "",
    ]
    return [name, claim, [phrases.make_verdict_badge(result)]]


def _describe_claims(contents: Contents, indices: list[int]) -> Iterator[Block]:
    for index in indices:
        yield _make_claim_heading(contents, index, 3)
        yield from compose_entry(contents.results[index], MAX_STEP_OUTLINE_LINES)


def _describe_skipped(contents: Contents) -> Iterator[Block]:
    results = [contents.results[index] for index in contents.skipped]
    rows: list[list[Phrase]] = [
        [
            [phrases.format_location(result)],
            [result.claim.where],
            parse_message(result.message or result.claim.role),
        ]
        for result in results
    ]
    if rows:
        yield Table(["Line", "Where", "Why"], [0, 0, 1], rows)
