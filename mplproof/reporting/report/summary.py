"""The summary, which stands alone: who checked what, the lemmas, the theorems and the errata."""

from collections.abc import Iterator

from mplproof.reporting.counts import VerdictCounts
from mplproof.reporting.report import phrases
from mplproof.reporting.report.contents import Contents, make_anchor
from mplproof.reporting.report.errata import describe_errata
from mplproof.reporting.report.model import (
    Block,
    Card,
    Heading,
    Inline,
    Paragraph,
    Phrase,
    Table,
    join_phrases,
    make_strong,
)
from mplproof.reporting.report.status import find_proved_repair, is_boundary_case
from mplproof.syntax.printers.phrases import format_count

VERDICT_MEANINGS = {
    "proved": "true on its whole domain, by a certificate that mplproof's kernel replayed",
    "follows": "proved from earlier steps, of which at least one is not proved",
    "tested": "true at every point tried, which is evidence and no proof",
    "refuted": "false at an exact point that the kernel certified",
    "suspect": "there is specific evidence of a typo, short of a refutation",
    "undefined": "no false point was found, but as written it has no value somewhere",
    "vacuous": "its hypotheses contradict each other",
    "unknown": "it could not even be tested",
    "needs": "true only under a hypothesis that was not found in the text",
    "error": "it could not be read",
    "conflict": "a second opinion contradicts the kernel, which is a bug in mplproof",
}


def compose_summary(contents: Contents) -> Iterator[Block]:
    yield _describe_authorship(contents)
    yield Paragraph([make_strong(f"{VerdictCounts(contents.results)}."), " ", *_describe_legend(contents)])
    yield from _describe_run_problems(contents)
    if contents.featured:
        yield Heading(1, ["The lemmas"])
        yield from (_make_lemma_card(contents, index) for index in contents.featured)
    yield from _describe_theorems(contents)
    yield from describe_errata(contents)


def _describe_authorship(contents: Contents) -> Paragraph:
    sentences = ["The verdicts in this report were computed by mplproof, an automatic checker."]
    for paper in contents.papers:
        sentences += [paper.field("checker"), paper.field("remarks"), paper.note]
    return Paragraph([" ".join(filter(None, sentences))], is_small=True)


def _describe_legend(contents: Contents) -> list[Inline]:
    verdicts = {contents.results[index].verdict for index in contents.checked}
    meanings: dict[str, str] = {
        verdict: meaning for verdict, meaning in VERDICT_MEANINGS.items() if verdict in verdicts
    }
    if contents.filter_by_role("assumed"):
        meanings["assumed"] = "a step in words that no machine checked"
    if any(result.rocq for result in contents.results):
        meanings["accepted"] = "the Rocq proof assistant checked the proof or the counterexample again"
    return [f"{verdict.capitalize()}: {meaning}. " for verdict, meaning in meanings.items()]


def _describe_run_problems(contents: Contents) -> Iterator[Block]:
    labels = {
        "error": "Could not be read",
        "conflict": "A second opinion contradicts the kernel",
        "bug": "mplproof itself failed on",
        "stale": "Marked as errata, but proved",
    }
    for standing, label in labels.items():
        if indices := [index for index in contents.checked if contents.results[index].standing == standing]:
            yield Paragraph([make_strong(f"{label}: "), *contents.make_links(indices), "."])


def _make_lemma_card(contents: Contents, index: int) -> Card:
    result = contents.results[index]
    title = [contents.make_link(index), " ", phrases.make_verdict_badge(result)]
    fields: list[tuple[str, Phrase]] = []
    if result.statement:
        fields.append(
            ("As printed", phrases.describe_statement(result.statement, phrases.mark_fault(result)))
        )
    if index in contents.erratum_numbers:
        remedy = ""
        if is_boundary_case(result):
            remedy = " It is proved wherever it has a value."
        elif find_proved_repair(result):
            remedy = " It is proved once corrected."
        finding = [result.claim.erratum] if result.claim.erratum else phrases.describe_finding(result)
        fields.append(("Finding", [*finding, remedy, " See ", contents.make_erratum_link(index), "."]))
    elif not result.proved:
        fields.append(("Finding", phrases.describe_finding(result)))
    if result.rocq:
        fields.append(("Rocq", phrases.describe_rocq_verdict(result.rocq)))
    steps = contents.dependencies.list_steps(index)
    if faulty_steps := [step for step in contents.errata if step in steps]:
        fields.append(("Printed proof", ["It has the errata ", *contents.make_links(faulty_steps), "."]))
    for whole in contents.lemmas:
        if contents.get_name(whole) in result.claim.listed("covers"):
            fields.append(
                ("Part of", [contents.make_link(whole), ", which ", contents.make_status_badge(whole)])
            )
    return Card(title, fields)


def _describe_theorems(contents: Contents) -> Iterator[Block]:
    theorems = [index for index in contents.lemmas if index not in contents.featured]
    remarks = [index for index in contents.filter_by_role("note") if contents.list_affected(index)]
    if theorems:
        yield Heading(1, ["Do the theorems stand?"])
        yield Paragraph(_answer_for_theorems(contents, theorems))
        rows: list[list[Phrase]] = [
            [
                [contents.make_link(index)],
                [contents.make_status_badge(index)],
                _list_conditions(contents, index),
            ]
            for index in theorems
        ]
        yield Table(["Result", "By the verdicts on its steps", "It needs"], [0, 0, 1], rows)
    for index in remarks:
        affected = contents.make_links(contents.list_affected(index))
        title = [make_strong(f"{contents.get_name(index)}."), " It affects ", *affected, "."]
        yield Card(
            title, [("Argument, unchecked", [contents.results[index].claim.excerpt.text])], make_anchor(index)
        )


def _answer_for_theorems(contents: Contents, theorems: list[int]) -> Phrase:
    statuses = contents.statuses
    failing = [index for index in theorems if statuses[index].failing]
    qualified = [index for index in theorems if contents.list_qualifying_remarks(index)]
    corrected = [index for index in theorems if statuses[index].corrected]
    unchecked = [index for index in theorems if statuses[index].state == "unchecked"]
    if failing or qualified or corrected:
        answer = "Not all of them as printed."
    else:
        answer = "No step was found faulty, but not all were checked." if unchecked else "Yes."
    groups = {
        "Using a false step that has no proved correction": failing,
        "Needing a change or a further hypothesis, by an argument below that no machine checked": qualified,
        "Using faulty steps whose corrections are proved": corrected,
        "Resting on assumed or undecided steps, and so not called proved": unchecked,
    }
    counts = [f" {label}: {len(indices)} of {len(theorems)}." for label, indices in groups.items() if indices]
    return [make_strong(answer), *counts]


def _list_conditions(contents: Contents, index: int) -> list[Inline]:
    status = contents.statuses[index]
    conditions: list[Phrase] = [
        [contents.make_link(remark)] for remark in contents.list_qualifying_remarks(index)
    ]
    if status.failing:
        conditions.append(["a correction of ", *contents.make_links(status.failing)])
    if status.corrected:
        conditions.append(["the corrections of ", *contents.make_links(status.corrected)])
    if unchecked_count := len(status.unchecked) + len(status.caveats):
        conditions.append([format_count(unchecked_count, "unchecked step")])
    return join_phrases(conditions, "; ") or ["nothing more"]
