"""From the sentences of a document to clauses with roles, and to links."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from mplproof.analysis.prose import keywords
from mplproof.analysis.prose.clauses import ClauseRole, Link, MathClause, ParsedSentence, Words
from mplproof.analysis.prose.commitment import announces_claim, mark_commitments
from mplproof.analysis.prose.roles import assign_roles
from mplproof.analysis.prose.shapes import collect_base_letters, is_range, is_symbol
from mplproof.documents.model import Block, Formula, Sentence
from mplproof.syntax.clauses import Clause, parse_formula, split_chain
from mplproof.syntax.tree import Chain, Empty, Items, Signed, Sum

_CONNECTIVE_WORDS: dict[str, Words] = {
    **dict.fromkeys((".", "quad", "row", ",", ";", "|", "||", ":"), (",",)),
    **{word: (word,) for word in ("as", "and", "or", "exists", "implies", "iff")},
    **{"for": ("for", "all"), "impliedby": ("iff",)},
}
_UNPROVED_BLOCK_NAMES = ("Conj", "Question", "Problem", "Open")
MAX_WORDS_IN_CONTINUATION = 2


def parse_sentences(sentences: Sequence[Sentence]) -> list[ParsedSentence]:
    """Return `sentences` with the role of each formula, and with the links of each chain."""
    parsed: list[ParsedSentence] = []
    last_displays: dict[Block, MathClause] = {}
    for position, sentence in enumerate(sentences):
        text, clauses = _split_sentence(sentence)
        if clauses:
            following = sentences[position + 1] if position + 1 < len(sentences) else None
            is_announced = _is_announced(sentence, parsed[-1] if parsed else None, following)
            clauses = mark_commitments(assign_roles(clauses, sentence.block.is_assumption), is_announced)
            clauses = _continue_chains(clauses, last_displays.get(sentence.block))
        for clause in clauses:
            if clause.formula.display and _can_be_continued(clause):
                last_displays[sentence.block] = clause
        links = {clause: _split_links(sentence, clause) for clause in clauses}
        parsed.append(ParsedSentence(sentence, position, text, tuple(clauses), links))
    return parsed


def _split_links(sentence: Sentence, clause: MathClause) -> tuple[Link, ...]:
    trees = split_chain(clause.chain) if clause.chain else []
    return tuple(Link(sentence, clause, index, tree) for index, tree in enumerate(trees))


def _split_sentence(sentence: Sentence) -> tuple[str, list[MathClause]]:
    """Return the text of `sentence` with `$` for each clause, and the clauses with their adjacent words."""
    words: list[str] = []
    found: list[tuple[Formula, Clause]] = []
    for part in sentence.parts:
        if isinstance(part, str):
            words.append(part)
            continue
        for clause in (*_split_quantified_names(each) for each in parse_formula(part.excerpt)):
            words += _get_leading_words(clause)
            if not isinstance(clause.tree, Empty):
                words.append("$")
                found.append((part, clause))
    if not found:
        return " ".join(words), []
    if _is_case_heading(sentence, words, found):
        words.insert(0, "if")
    text = " ".join(words).replace(" s t ", " such that ")
    text = keywords.FILLER.sub("", keywords.TIGHTNESS.sub(keywords.TIGHTNESS_MARKER, text))
    gaps = pairwise(tuple(gap.split()) for gap in text.split("$"))
    return text, [
        MathClause(formula, clause.tree, before, after)
        for (formula, clause), (before, after) in zip(found, gaps, strict=True)
    ]


def _split_quantified_names(clause: Clause) -> list[Clause]:
    """Split `\\forall x, f(x) = 0`, whose comma reads as that of a list, into `x` and the relation."""
    chain = clause.tree
    if not (
        isinstance(chain, Chain) and isinstance(items := chain.sides[0], Items) and clause.connective == "for"
    ):
        return [clause]
    *names, side = items.items
    if not all(map(is_symbol, names)) or (is_symbol(side) and is_range(chain)):
        return [clause]
    quantified = replace(items, end=names[-1].end, items=tuple(names), separators=items.separators[:-1])
    relation = replace(chain, start=side.start, sides=(side, *chain.sides[1:]))
    return [
        clause._replace(tree=quantified if names[1:] else names[0]),
        Clause(relation, ",", "", clause.row),
    ]


def _get_leading_words(clause: Clause) -> Iterator[str]:
    prose = re.sub(
        r"\\(eq)?ref\s*\{[^{}]*\}", " reference ", clause.words.lower().replace("s.t.", "such that ")
    )
    words = re.findall(r"(?<![\\a-z])[a-z]+|[,;()]", prose)
    yield from words
    if not words or clause.connective in ("for", "exists", "implies", "impliedby", "iff"):
        yield from _CONNECTIVE_WORDS.get(clause.connective, ())


def _is_case_heading(
    sentence: Sentence, words: Sequence[str], found: Sequence[tuple[Formula, Clause]]
) -> bool:
    """Return whether `sentence` is only inline bounds such as `|x| > 1`, in a list item outside a theorem."""
    if not sentence.item or sentence.block.kind == "theorem" or not set(words) <= {*"$,:()", "and"}:
        return False
    return all(
        not formula.display
        and isinstance(clause.tree, Chain)
        and sum(bool(collect_base_letters(side)) for side in clause.tree.sides) == 1
        for formula, clause in found
    )


def _is_announced(sentence: Sentence, previous: ParsedSentence | None, following: Sentence | None) -> bool:
    """Return whether the context presents the main clause of `sentence` as not yet proved."""
    if sentence.block.name.startswith(_UNPROVED_BLOCK_NAMES) or sentence.container == "exercise":
        return True
    if following and following.block is sentence.block and keywords.PROVES_PREVIOUS.match(following.words):
        return True
    if previous is None or previous.clauses or previous.source.block is not sentence.block:
        return False
    return isinstance(sentence.parts[0], Formula) and announces_claim(tuple(previous.text.split()))


def _can_be_continued(clause: MathClause) -> bool:
    return clause.chain is not None and not (clause.is_range and clause.role is ClauseRole.CONDITION)


def _continue_chains(clauses: Sequence[MathClause], last_display: MathClause | None) -> list[MathClause]:
    """Give each formula that opens with a relation the last side of the chain before it."""
    continued: list[MathClause] = []
    for clause in clauses:
        previous = next(filter(_can_be_continued, reversed(continued)), None)
        is_adjacent = previous is not None and set(clause.before) <= {"(", ")"}
        if not is_adjacent:
            displays = [other for other in continued if other.formula.display and _can_be_continued(other)]
            previous = (displays[-1] if displays else last_display) if clause.formula.display else None
        if previous and previous.chain and previous.formula is not clause.formula:
            if clause.chain and isinstance(clause.chain.sides[0], Empty):
                clause = _continue_chain(previous, clause, is_adjacent)
            elif is_adjacent and _starts_with_sign(clause):
                continued[continued.index(previous)] = replace(previous, is_fragment=True)
                clause = replace(clause, is_fragment=True)
        continued.append(clause)
    return continued


def _continue_chain(previous: MathClause, clause: MathClause, is_adjacent: bool) -> MathClause:
    assert previous.chain
    assert clause.chain
    chain = replace(clause.chain, sides=(previous.chain.sides[-1], *clause.chain.sides[1:]))
    if is_adjacent:
        return replace(clause, tree=chain, role=previous.role, is_committed=previous.is_committed)
    return replace(
        clause, tree=chain, is_continued_after_words=len(clause.before) > MAX_WORDS_IN_CONTINUATION
    )


def _starts_with_sign(clause: MathClause) -> bool:
    first_side = clause.chain.sides[0] if clause.chain else clause.tree
    return isinstance(first_side.terms[0] if isinstance(first_side, Sum) else first_side, Signed)
