"""The appendices about the whole paper: what each result rests on, the reading notes, and the coverage."""

from collections import Counter
from collections.abc import Iterator

from mplproof.core.claims import listed
from mplproof.reporting.report import graph
from mplproof.reporting.report.contents import STATE_TONES, Contents, make_anchor
from mplproof.reporting.report.model import (
    Badge,
    Block,
    BulletList,
    Figure,
    Heading,
    Inline,
    Paragraph,
    Phrase,
    Table,
    join_phrases,
    make_strong,
)
from mplproof.reporting.report.phrases import make_verdict_badge
from mplproof.syntax.printers.phrases import format_count

MAX_GRAPH_NODES = 60
STATUS_EXPLANATION = (
    "Each status is computed from the verdicts. A lemma that is a formula has a verdict of its own, whatever "
    "the errata in its printed proof. A result in words takes the worst status of the steps that it uses, "
    "and that those steps make up its proof is itself a reading of the paper."
)


def describe_dependencies(contents: Contents) -> Iterator[Block]:
    if contents.lemmas:
        yield Paragraph([STATUS_EXPLANATION])
        yield from _draw_dependency_graph(contents)
    for index in contents.lemmas:
        claim, badge = contents.results[index].claim, contents.make_status_badge(index)
        if claim.role == "result":
            yield Heading(3, [contents.get_name(index), " ", badge], make_anchor(index))
            yield Paragraph([claim.excerpt.text, f" {claim.note}"])
        else:
            yield Heading(3, [contents.make_link(index), " ", badge])
        yield BulletList([(0, phrase) for phrase in _list_step_groups(contents, index)])
    if assumed := contents.filter_by_role("assumed"):
        yield Heading(2, ["Steps that no machine checked"])
        yield from (*_describe_prose_entry(contents, index) for index in assumed)


def _list_step_groups(contents: Contents, index: int) -> Iterator[Phrase]:
    status, results = contents.statuses[index], contents.results
    steps = contents.dependencies.list_steps(index)
    needed_steps = {*status.corrected, *status.failing, *status.unchecked}
    assumed = [step for step in status.unchecked if results[step].claim.role == "assumed"]
    tested = [step for step in status.unchecked if results[step].verdict == "tested"]
    groups = {
        "Uses": [step for step in steps if results[step].claim.lemma],
        "Proved steps": [step for step in steps if results[step].proved and not results[step].claim.lemma],
        "False, with no proved correction": status.failing,
        "Needs the corrections of": status.corrected,
        "Errata in its printed proof": [step for step in contents.errata if step in {*steps} - needed_steps],
        "Assumed": assumed,
        "Tested, not proved": tested,
        "Undecided": [step for step in status.unchecked if step not in assumed + tested],
        "Qualified by": contents.list_qualifying_remarks(index),
    }
    if results[index].claim.role != "result":
        yield [make_strong("Verdict: "), make_verdict_badge(results[index])]
    for label, group in groups.items():
        if others := [step for step in group if step != index]:
            yield [make_strong(f"{label}: "), *contents.make_links(others, "; "), "."]
    if status.caveats:
        yield [make_strong("Also unchecked: "), "; ".join(status.caveats), "."]


def _draw_dependency_graph(contents: Contents) -> Iterator[Block]:
    if len(contents.lemmas) > MAX_GRAPH_NODES:
        return
    uses = {
        index: [step for step in contents.dependencies.list_steps(index) if step in contents.statuses]
        for index in contents.lemmas
    }
    nodes = {}
    for index, status in contents.statuses.items():
        counts = {
            "false": len(status.failing),
            "corrected": len(status.corrected),
            "unchecked": len(status.unchecked) + len(status.caveats),
        }
        detail = ", ".join([f"{count} {label}" for label, count in counts.items() if count][:2])
        nodes[index] = graph.Node(contents.get_name(index), detail or "as printed", STATE_TONES[status.state])
    if any(uses.values()) and (svg := graph.draw_graph(nodes, uses)):
        badges = dict.fromkeys(map(contents.make_status_badge, contents.lemmas))
        legend = join_phrases(([badge] for badge in badges), " ")
        yield Figure(svg, ["An arrow leads from a result to one that uses it. ", *legend])


def _describe_prose_entry(contents: Contents, index: int) -> Iterator[Block]:
    claim = contents.results[index].claim
    doubt = claim.field("doubt") and f"This may not be the authors' fault. {claim.field('doubt')}"
    yield Heading(3, [contents.format_title(index)], make_anchor(index))
    yield Paragraph([" ".join(filter(None, [claim.excerpt.text, claim.note, doubt]))])


def describe_reading_notes(contents: Contents) -> Iterator[Block]:
    """Yield the remarks that affect no result. The others are in the summary."""
    if remarks := [index for index in contents.filter_by_role("note") if not contents.list_affected(index)]:
        yield Paragraph(
            ["What follows rests on argument alone. No machine checked it, and it affects no result."]
        )
        yield from (*_describe_prose_entry(contents, index) for index in remarks)


def describe_coverage(contents: Contents) -> Iterator[Block]:
    entries_by_item: dict[str, list[int]] = {
        item: [] for paper in contents.papers for item in paper.listed("numbered")
    }
    if not entries_by_item:
        return
    for index, result in enumerate(contents.results):
        claim = result.claim
        if claim.role not in ("note", "paper"):
            for item in entries_by_item.keys() & {*listed(claim.where), *claim.listed("covers"), claim.title}:
                entries_by_item[item].append(index)
    missing_count = sum(not indices for indices in entries_by_item.values())
    completeness = f"{missing_count} have no entry" if missing_count else "each has an entry"
    yield Paragraph(
        [f"Of the paper's {format_count(len(entries_by_item), 'numbered item')}, {completeness}."]
    )
    rows: list[list[Phrase]] = [
        [[item], _summarize_item(contents, item, indices), contents.make_links(indices, "; ")]
        for item, indices in entries_by_item.items()
    ]
    yield Table(["Item", "Status, or verdicts", "Entries"], [0, 2, 3], rows)


def _summarize_item(contents: Contents, item: str, indices: list[int]) -> list[Inline]:
    for index in indices:
        if index in contents.statuses and contents.get_name(index) == item:
            return [contents.make_status_badge(index)]
    results = [contents.results[index] for index in indices]
    badge_counts = Counter(make_verdict_badge(result) for result in results if result.claim.role != "result")
    counts: list[Phrase] = [
        [f"{count} " if count > 1 else "", badge] for badge, count in badge_counts.items()
    ]
    return join_phrases(counts or [[Badge("not covered", "neutral")]])
