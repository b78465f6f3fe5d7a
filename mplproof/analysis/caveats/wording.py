"""Caveats from the words and the position of a link."""

import re
from collections.abc import Iterator
from functools import lru_cache

from mplproof.analysis.bounds import get_comparator, get_rational_value
from mplproof.analysis.caveats import phrases
from mplproof.analysis.prose.clauses import ClauseRole, Link, ParsedSentence, Remark
from mplproof.analysis.prose.shapes import collect_letters, is_definable, is_symbol
from mplproof.analysis.scope.cases import is_only_mentioned
from mplproof.analysis.scope.hypotheses import get_passage
from mplproof.analysis.summary import DocumentSummary
from mplproof.core.caveats import Caveat
from mplproof.core.expressions import Expr, Number
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.syntax.tree import Group, walk_tree

_RING_OPERATORS = (
    Operator.RELATION,
    Operator.VARIABLE,
    Operator.ADD,
    Operator.MUL,
    Operator.NEG,
    Operator.POW,
    Operator.DIV,
)
_ENTROPY_OPERATORS = (Operator.ENTROPY, Operator.INFORMATION, Operator.BINARY_ENTROPY)
_OPTIMIZATION = re.compile(r"\\(max|min)\b")


def find_wording_caveats(
    link: Link, sentence: ParsedSentence, statement: Statement, summary: DocumentSummary
) -> Iterator[Caveat]:
    yield from _find_other_meanings(link, statement, summary)
    yield from _find_unasserted_uses(link, sentence, statement.claim, summary)
    yield from _find_hypothetical_uses(link, sentence, summary)
    for caveat in _match_sentence_rules(sentence.text):
        if not (link.kind == "approx" and caveat.code in ("rough-statement", "loose-wording")):
            yield caveat


@lru_cache(maxsize=16)
def _match_sentence_rules(text: str) -> list[Caveat]:
    return [Caveat(rule.code, rule.message) for rule in phrases.SENTENCE_RULES if rule.pattern.search(text)]


def _find_other_meanings(link: Link, statement: Statement, summary: DocumentSummary) -> Iterator[Caveat]:
    """Yield the signs that the operations are not those of real numbers and discrete variables."""
    nodes, block = list(walk(statement.claim)), link.sentence.block
    passages = {get_passage(link.sentence), block.proves or block}
    is_polynomial = all(
        node.operator in _RING_OPERATORS or (isinstance(node, Number) and node.value.denominator == 1)
        for node in nodes
    )
    comparator = get_comparator(statement.claim)
    if is_polynomial and comparator in ("=", "!="):
        # An identity with integer coefficients holds in every commutative ring.
        is_ring_identity = comparator == "=" and all(node.operator is not Operator.DIV for node in nodes)
        message = "its arithmetic may not be that of the reals"
        if not is_ring_identity and not summary.modular_passages.isdisjoint({None, *passages}):
            yield Caveat("modular-arithmetic", message)
        elif summary.has_finite_arithmetic or block.section in summary.algebraic_sections:
            yield Caveat("possibly-modular", message)
    if block.section in summary.other_entropy_sections and any(
        node.operator in _ENTROPY_OPERATORS for node in nodes
    ):
        yield Caveat("other-entropy", "its entropies may not be those of discrete variables")
    if summary.has_integer_part_brackets:
        groups = (node for node in walk_tree(link.tree) if isinstance(node, Group))
        if bracket := next((group for group in groups if group.opener.kind in ("[", r"\{")), None):
            yield Caveat(
                "integer-part", f"`{bracket.text}` may be an integer or a fractional part", bracket.location
            )


def _find_unasserted_uses(
    link: Link, sentence: ParsedSentence, claim: Expr, summary: DocumentSummary
) -> Iterator[Caveat]:
    clause, block = link.clause, link.sentence.block
    if any(node.operator is Operator.BINARY_ENTROPY for node in walk(claim)) and "h" in collect_letters(
        link.tree
    ):
        yield Caveat("assumed-function", "`h` may not be the binary entropy")
    if link.kind == "approx":
        yield Caveat("approximation", "it is an approximation")
    if link.sentence.container or block.name.startswith("Conj"):
        yield Caveat("exercise", "it is not in the running text")
    if all(get_rational_value(side) is not None and side.operator is not Operator.DIV for side in claim.args):
        yield Caveat("numerals", "its numerals may stand for something else, or be a contradiction")
    is_last = link.index == len(clause.relation_kinds) - 1 and not clause.formula.display
    if is_last and clause.after and not claim.free_variables and clause.after[0] not in phrases.NON_UNITS:
        yield Caveat("unit", f"`{clause.after[0]}` may be its unit")
    for other in sentence.clauses:
        if other.remark is Remark.SPECIAL_POINT and is_only_mentioned(other, sentence.clauses):
            yield Caveat("special-point", f"it may be meant at `{other.tree.text}` only")
    constant_letters = ("C", "c") if summary.has_changing_constants else ("C",)
    constants = {name for name in claim.args[0].free_variables if name.partition("_")[0] in constant_letters}
    if constants and (summary.has_changing_constants or get_comparator(claim) != "="):
        yield Caveat(
            "changing-constant", f"`{min(constants)}` may be a constant that changes from line to line"
        )
    if _is_constraint(link, sentence):
        yield Caveat("constraint", "it may be a constraint, or rest on its tag")
    if link.index == 0 and clause.is_continued_after_words:
        yield Caveat("borrowed-side", "its left side is taken from an earlier display")
    if "propto" in clause.relation_kinds[: link.index]:
        yield Caveat("proportional", "it may hold up to a factor")
    left = link.tree.sides[0]
    redefines_function = (
        link.kind == "=" and is_definable(left) and not is_symbol(left) and "'" not in left.text
    )
    is_definitional = clause.role is ClauseRole.DEFINITION or block.kind == "definition"
    if link.index == 0 and (redefines_function or is_definitional):
        yield Caveat("part-of-definition", "it may be part of a definition")


def _is_constraint(link: Link, sentence: ParsedSentence) -> bool:
    """Return whether `link` is a row of an optimization problem, or has a relation in its tag."""
    formula = link.clause.formula
    if any(re.search(r"[<>=]|\\[lg]e", tag) for tag, token in formula.labels if token.text == r"\tag"):
        return True
    return any(
        c.formula is formula and not c.chain and _OPTIMIZATION.match(c.tree.text) for c in sentence.clauses
    )


def _find_hypothetical_uses(
    link: Link, sentence: ParsedSentence, summary: DocumentSummary
) -> Iterator[Caveat]:
    clause = link.clause
    if not summary.is_english:
        yield Caveat("not-english", "the paper is not in English")
    if link.sentence in summary.hypothetical_sentences:
        yield Caveat("hypothetical", "it may be hypothetical, as in a proof by contradiction")
    following = " ".join(word for word in clause.after if word not in ",)")
    if len(clause.relation_kinds) == 1 and not clause.formula.display:
        following = following.removeprefix("which ")
    if phrases.LEADS_TO.match(following) or clause.before[-1:] == ("from",):
        yield Caveat("implication-premise", "it may be the premise of an implication")
    position = sentence.clauses.index(clause)
    if (
        position
        and phrases.LEADS_TO.match(" ".join(clause.before))
        and not sentence.clauses[position - 1].is_committed
    ):
        yield Caveat("implication-premise", "it may rest on the formula before it")
