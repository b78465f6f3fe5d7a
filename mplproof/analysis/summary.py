"""What a whole document shows about its conventions, gathered in one pass before any link is read."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mplproof.analysis.caveats import phrases
from mplproof.analysis.prose import keywords
from mplproof.analysis.prose.clauses import ClauseRole, Link, ParsedSentence
from mplproof.analysis.prose.shapes import (
    DEFINING_RELATIONS,
    ORDER_RELATIONS,
    collect_base_letters,
    get_letter,
)
from mplproof.analysis.scope.hypotheses import get_passage
from mplproof.core.claims import Assumption
from mplproof.core.operators import Operator
from mplproof.documents.loading import LoadedDocument
from mplproof.documents.model import Block, Sentence
from mplproof.documents.tokens import join_text

MAX_RELATIONS_PER_LETTER = 60

_CONVENTION = keywords.compile_phrases(
    r"all|throughout|always|unless|convention|denotes?|we use|logarithms|logs|taken"
)
_BASE_PHRASES = {
    "2": re.compile(r"\bbase\b(?: \S+){0,6} (?:two|2)\b|binary logarithm"),
    "10": re.compile(r"\bbase\b(?: \S+){0,6} (?:ten|10)\b|(?:common|decimal|decadic) log"),
    "e": re.compile(r"\bbase\b(?: \S+){0,6} e\b|natural (?:log|base)|(?:logarithms|logs) are natural"),
}
_FINITE_RING = re.compile(r"\\math(bb|bf)\s*\{?\s*(F\s*\}?\s*_|Z\s*\}?\s*(_\s*\{?\s*[2-9a-z]|/))|GF\}?\(")
_TWO_VALUES = re.compile(r"(\\\{)?(\\pm1|[-+]?[01],[-+]?1)(\\\})?")
_INTEGER_PART = keywords.compile_phrases(
    r"(integer|integral|fractional|whole) part|(greatest|largest|nearest) integer|floor"
)


@dataclass(frozen=True, slots=True)
class DocumentSummary:
    log_base: Assumption | None  # its text ends with the base: "log base 10"
    is_english: bool
    has_finite_arithmetic: bool
    has_changing_constants: bool
    has_integer_part_brackets: bool
    binary_letters: frozenset[str]  # those that are bits or signs somewhere
    hypothetical_sentences: frozenset[Sentence]
    algebraic_sections: frozenset[Block]
    other_entropy_sections: frozenset[Block]
    modular_passages: frozenset[Block | int | None]  # None stands for the whole document
    noncommuting_passages: frozenset[Block | int]
    first_worded_hypotheses: Mapping[Block | int | None, int]  # the position of the first in each passage
    values: Mapping[tuple[Block | int, str], Link]  # the last assertion in a passage of a letter's value
    relations: Mapping[str, Sequence[tuple[Link, frozenset[str]]]]  # constraints, by their first letter


def summarize_document(sentences: Sequence[ParsedSentence]) -> DocumentSummary:
    words = " ".join(sentence.text for sentence in sentences)
    links = [*sentence.all_links for sentence in sentences]
    algebraic = [
        each for each in sentences if phrases.OTHER_ARITHMETIC.search(each.text) or _names_finite_ring(each)
    ]
    modular = [
        each for each in algebraic if phrases.MODULAR_ARITHMETIC.search(each.text) or _names_finite_ring(each)
    ]
    worded = [each for each in sentences if phrases.HYPOTHESIS_IN_WORDS.search(each.text)]
    return DocumentSummary(
        log_base=_find_log_base(sentences),
        is_english=len(phrases.ENGLISH.findall(words)) >= (words.count(" ") - 2 * words.count("$")) // 25,
        has_finite_arithmetic=bool(phrases.FINITE_ARITHMETIC.search(words)),
        has_changing_constants=bool(phrases.CHANGING_CONSTANTS.search(words)),
        has_integer_part_brackets=any(map(_defines_integer_part, sentences)),
        binary_letters=frozenset().union(*map(_get_binary_letters, links)),
        hypothetical_sentences=_find_hypothetical_sentences(sentences),
        algebraic_sections=frozenset(each.source.block.section for each in algebraic),
        other_entropy_sections=frozenset(
            each.source.block.section for each in sentences if phrases.OTHER_ENTROPY.search(each.text)
        ),
        modular_passages=frozenset(
            None
            if keywords.STANDING.search(each.text) and each.source.block.kind == "section"
            else get_passage(each.source)
            for each in modular
        ),
        noncommuting_passages=frozenset(
            get_passage(each.source) for each in sentences if phrases.NONCOMMUTING_OBJECTS.search(each.text)
        ),
        first_worded_hypotheses={get_passage(each.source): each.position for each in reversed(worded)},
        values={
            (get_passage(link.sentence), letter): link
            for link in links
            if link.kind == "=" and link.clause.is_assertion and (letter := get_letter(link.tree.sides[0]))
        },
        relations=_index_constraints(links),
    )


def find_standard_functions(document: LoadedDocument) -> dict[str, Operator]:
    """Return the names that the text or a `macro` annotation gives the binary entropy or divergence."""
    bodies = " ".join(map(join_text, document.annotated_macros.values()))
    functions: dict[str, Operator] = {}
    if any("binary entropy" in sentence.words for sentence in document.sentences):
        functions |= dict.fromkeys(("H", "h"), Operator.BINARY_ENTROPY)
    if re.search(r"\bH\b", bodies):
        functions["H"] = Operator.BINARY_ENTROPY
    if "KL" in bodies:
        functions["D_KL"] = Operator.KL
    return functions


def _find_log_base(sentences: Sequence[ParsedSentence]) -> Assumption | None:
    """Return the base of `\\log`, if the document says what it always is, and names only one."""
    stated: dict[str, Sentence] = {}
    for sentence in sentences:
        if "log" not in sentence.text and "base" not in sentence.text:
            continue
        text = " ".join(
            part if isinstance(part, str) else part.excerpt.text for part in sentence.source.parts
        )
        bases = [base for base, phrase in _BASE_PHRASES.items() if phrase.search(text)]
        bases = [base for base in bases if base != "e" or r"\ln" not in text]
        if "log" in text and _CONVENTION.search(text) and len(bases) == 1:
            stated.setdefault(bases[0], sentence.source)
    if len(stated) != 1:
        return None
    [(base, source)] = stated.items()
    return Assumption(f"log base {base}", source.start.file, source.start.line)


def _names_finite_ring(sentence: ParsedSentence) -> bool:
    return any(_FINITE_RING.search(clause.tree.text) for clause in sentence.clauses)


def _defines_integer_part(sentence: ParsedSentence) -> bool:
    has_brackets = any(re.match(r"(\\left\s*)?(\[|\\\{)", clause.tree.text) for clause in sentence.clauses)
    return has_brackets and bool(_INTEGER_PART.search(sentence.text))


def _get_binary_letters(link: Link) -> frozenset[str]:
    """Return the letters that `link` puts in a set such as {0, 1}."""
    element, members = link.tree.sides
    is_binary = link.kind in ("in", "=") and _TWO_VALUES.fullmatch(
        re.sub(r"\s|\\left|\\right|\^.*", "", members.text)
    )
    return collect_base_letters(element) if is_binary else frozenset()


def _find_hypothetical_sentences(sentences: Sequence[ParsedSentence]) -> frozenset[Sentence]:
    """Return the sentences of each passage that is hypothetical; in a proof, those from "suppose not" on."""
    passages: defaultdict[Block | int, list[ParsedSentence]] = defaultdict(list)
    for sentence in sentences:
        passages[get_passage(sentence.source)].append(sentence)
    hypothetical: list[ParsedSentence] = []
    for passage in passages.values():
        first = next((i for i, each in enumerate(passage) if phrases.HYPOTHETICAL.search(each.text)), None)
        if first is not None:
            starts_there = passage[first].source.block.kind == "proof" and phrases.SUPPOSING.search(
                passage[first].text
            )
            hypothetical += passage[first if starts_there else 0 :]
    return frozenset(sentence.source for sentence in hypothetical)


def _index_constraints(links: Sequence[Link]) -> dict[str, list[tuple[Link, frozenset[str]]]]:
    """Return the equations and bounds among `links` that may constrain variables, with their letters."""
    constraints: defaultdict[str, list[tuple[Link, frozenset[str]]]] = defaultdict(list)
    for link in links:
        left, right = map(collect_base_letters, link.tree.sides)
        letters = left | right
        is_equation = link.kind in (*DEFINING_RELATIONS, "=") and left != right and len(letters) > 1
        is_assumed = link.clause.role is not ClauseRole.MAIN or link.sentence.block.kind == "definition"
        is_bound = link.kind in (*ORDER_RELATIONS, "!=", "in") and (
            is_assumed or link.sentence.container or link.clause.is_range
        )
        if (
            letters
            and (is_equation or is_bound)
            and len(constraints[min(letters)]) < MAX_RELATIONS_PER_LETTER
        ):
            constraints[min(letters)].append((link, letters))
    return constraints
