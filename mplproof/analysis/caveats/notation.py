"""Caveats for notation that reads as arithmetic and may be something else."""

import re
from collections.abc import Iterator, Set
from itertools import pairwise

from mplproof.analysis.prose.clauses import Link
from mplproof.analysis.prose.shapes import (
    CONSTANT_LETTERS,
    collect_base_letters,
    collect_letters,
    get_letter,
    strip_braces,
)
from mplproof.core.caveats import Caveat
from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.syntax.tokens import THIN_SPACING
from mplproof.syntax.tree import Atom, Chain, Command, Group, Product, SyntaxTree, walk_tree

# Brackets that may be a length, a class or a fractional part, with what they then contain.
_BRACKET_CONTENTS = {"|<": r"[0-9]+", "[": r"-?\\?\w+", r"\{": r"-?\w+"}
_LEADING_ZERO = re.compile(r"(?<![\d.,_^}])0\d")
_DEGREES = re.compile(r"\\(sin|cos|tan)[({ ]*\d+[05]\b")
_REPEATED_SIGN = re.compile(r"-\s*(\\no\w+\s*)?\\\\(\s|&|\\q?quad)*-")
_SIGNED_LAST_ROW = re.compile(r"\\\\\s*&\s*-(?:(?!\\\\).)*$", re.DOTALL)
_HIDDEN_BRACES = re.compile(r"\\(ln|log|exp)\s*\{\s*\([^{}]*\)\s*[-+]|\\[()]")
_OPTIMIZERS = (Operator.MAX_OVER, Operator.MIN_OVER, Operator.SUPREMUM, Operator.INFIMUM, Operator.LIMIT)
_COUNTERS = frozenset("ijklmnstKNT") | {"ell", "tau"}
_DIFFERENCE_PREFIXES = ("d", "Delta")


def find_notation_caveats(source: Link, link: Chain, claim: Expr, ranged: Set[str]) -> Iterator[Caveat]:
    """`link` is `source` in an excerpt of its own. `ranged` are the variables known to be numbers."""
    if _may_end_at_row(source):
        yield Caveat("ambiguous-row", "a row may continue the previous one, or start a new formula")
    if any(name.endswith("dagger") for name in claim.free_variables) and not any(
        node.operator is Operator.MATMUL for node in walk(claim)
    ):
        yield Caveat("not-real-numbers", "a dagger marks an adjoint or a pseudoinverse")
    for node in walk(claim):
        if (
            isinstance(node, Binder)
            and node.operator in _OPTIMIZERS
            and node.variable.name not in node.body.free_variables
        ):
            yield Caveat(
                "dependent-variable", f"a term may depend on `{node.variable.text or node.variable.name}`"
            )
    if _HIDDEN_BRACES.search(link.text):
        yield Caveat("ambiguous-notation", "braces that print nothing may delimit an argument")
    nodes = list(walk_tree(link))
    for message in (
        *_find_special_numerals(link),
        *_find_special_brackets(nodes),
        *_find_difference_prefixes(nodes, claim, ranged),
        *_find_iterates(claim, ranged),
        *_find_other_products(nodes),
    ):
        yield Caveat("ambiguous-notation", message)
    indices = collect_letters(link) - collect_base_letters(link)
    is_compared = len(claim.free_variables) == 1 and any(isinstance(side, Variable) for side in claim.args)
    for name in (
        sorted(claim.free_variables & {"i", "j", "iota"} - ranged - indices) if not is_compared else ()
    ):
        yield Caveat("ambiguous-notation", f"`{name}` may be the imaginary unit")
    is_compared_constant = any(side.operator in (Operator.E, Operator.PI) for side in claim.args)
    if (is_compared_constant and "." not in link.text) or claim.free_variables & CONSTANT_LETTERS - ranged:
        yield Caveat("ambiguous-notation", "the letter may not be the constant here")


def _may_end_at_row(link: Link) -> bool:
    """Return whether the right side has a row that starts with a sign and has its own relation."""
    chain, right = link.clause.chain, link.tree.sides[1]
    if _REPEATED_SIGN.search(link.tree.text):
        return True
    if chain is None or link.index + 1 == len(chain.relations) or not _SIGNED_LAST_ROW.search(right.text):
        return False
    return not re.search(r"\\\\|&", right.excerpt.text[right.end : chain.relations[link.index + 1].start])


def _find_special_numerals(link: Chain) -> Iterator[str]:
    if _LEADING_ZERO.search(link.text):
        yield "it may be about strings of digits"
    if _DEGREES.search(link.text):
        yield "its angles may be in degrees"


def _find_special_brackets(nodes: list[SyntaxTree]) -> Iterator[str]:
    operands = {factor for node in nodes if isinstance(node, Product) for factor in node.factors[1:]}
    for node in nodes:
        if isinstance(node, Group) and node not in operands:
            pattern = _BRACKET_CONTENTS.get(node.opener.kind)
            is_applied = node.excerpt.text[: node.start].rstrip().endswith(("}", "E", "P", r"\Pr"))
            if pattern and not is_applied and re.fullmatch(pattern, node.content.text.strip()):
                yield f"`{node.text}` may be a notation of its own"
        if isinstance(node, Product):
            last = node.factors[-1]
            if (
                isinstance(last, Group)
                and last.opener.spacing >= THIN_SPACING
                and last.content.text.replace(".", "").isdigit()
            ):
                yield f"`{last.text}` may be the number of the equation"
            if all(map(_is_bracketed_fraction, node.factors)):
                yield f"`{node.factors[0].text}` may be a Legendre symbol"


def _is_bracketed_fraction(tree: SyntaxTree) -> bool:
    content = tree.content if isinstance(tree, Group) and tree.opener.kind == "(" else None
    is_fraction = isinstance(content, Command) and content.head.kind == "frac"
    return is_fraction and content is not None and not collect_letters(content)


def _find_difference_prefixes(nodes: list[SyntaxTree], claim: Expr, ranged: Set[str]) -> Iterator[str]:
    """`dx` and `\\Delta t`: a letter that always stands directly before another factor."""
    products = [node for node in nodes if isinstance(node, Product)]
    prefixes = [
        strip_braces(factor)
        for product in products
        for (factor, _), operator in zip(pairwise(product.factors), product.operators, strict=False)
        if operator.kind == ""
    ]
    for name in claim.free_variables.intersection(_DIFFERENCE_PREFIXES) - ranged:
        occurrence_count = sum(isinstance(node, Atom) and node.token.value == name for node in nodes)
        if occurrence_count == sum(get_letter(prefix) == name for prefix in prefixes):
            yield f"`{name}` may mark a difference"


def _find_iterates(claim: Expr, ranged: Set[str]) -> Iterator[str]:
    """`x^t` and `x^{t+1}`, where x never occurs without such a superscript."""
    nodes = list(walk(claim))
    bases = [
        node.args[0]
        for node in nodes
        if node.operator is Operator.POW
        and len(node.args[1].free_variables) == 1
        and node.args[1].free_variables <= _COUNTERS
    ]
    for base in bases:
        if isinstance(base, Variable) and base.name not in ranged and nodes.count(base) == bases.count(base):
            yield "its superscripts may be indices"
            return


def _find_other_products(nodes: list[SyntaxTree]) -> Iterator[str]:
    for product in (node for node in nodes if isinstance(node, Product)):
        for (left, right), operator in zip(pairwise(product.factors), product.operators, strict=False):
            is_asterisk = product.excerpt.text[operator.start : operator.end] in ("*", r"\ast")
            if is_asterisk and collect_letters(left) and collect_letters(right):
                yield "`*` may not be a product"
