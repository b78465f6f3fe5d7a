"""Notation whose reading is chosen once for a whole statement: `[x]`, `\\{x\\}`, and `x_i` beside `x_1`."""

from collections.abc import Iterator, Sequence

from mplproof.core.source import Excerpt
from mplproof.core.types import SEQUENCE
from mplproof.elaboration.names import is_name, spell_script
from mplproof.elaboration.statement_elaborator import StatementElaborator
from mplproof.syntax.names import split_name
from mplproof.syntax.statements import StatementTrees
from mplproof.syntax.tree import Atom, Group, Script, SyntaxTree, get_children, walk_tree

_INDEX_LETTERS = ("i", "j", "k", "n", "t")


def choose_floor_brackets(
    elaborator: StatementElaborator, excerpt: Excerpt, trees: Sequence[SyntaxTree]
) -> None:
    """Brackets round one letter group nothing, so `[x]` may be the floor and `\\{x\\}` the fractional
    part.
    """
    if "[" not in excerpt.text and r"\{" not in excerpt.text:
        return
    for kind in sorted({*_find_redundant_brackets(tree) for tree in trees}):
        if elaborator.choose(2):
            elaborator.floor_brackets |= {kind}


def _find_redundant_brackets(tree: SyntaxTree) -> Iterator[str]:
    for node in walk_tree(tree):
        if (
            isinstance(node, Group)
            and node.opener.kind in ("[", r"\{")
            and isinstance(node.content, Atom)
            and is_name(node.content)
        ):
            before = node.excerpt.text[: node.start].rstrip()
            if not before.endswith(("}", "in", "∈")) and not (
                before[-1:].isalpha() and node.excerpt.text[node.start - 1] != " "
            ):
                yield node.opener.kind


def choose_sequences(elaborator: StatementElaborator, trees: StatementTrees) -> None:
    """In `for x_i > 0: x_1 > 0` the hypothesis may be about every entry of x, or about one variable."""
    scope = elaborator.scope
    hypothesis_names = {*_find_subscripted_names(tree) for tree in trees.hypotheses}
    indexed = {
        family
        for family, index in hypothesis_names
        if index in _INDEX_LETTERS and not scope.is_declared(family)
    }
    if not indexed:
        return
    claim_names = set(_find_subscripted_names(trees.claim))
    letters = {
        node.token.value
        for tree in trees.hypotheses
        for node in _walk_unscripted(tree)
        if isinstance(node, Atom) and is_name(node)
    }
    for family in sorted(indexed - letters):
        indices = {index for each, index in claim_names if each == family}
        stated_indices = {index for each, index in hypothesis_names if each == family}
        is_recurrence = any("plus" in index or "minus" in index for index in stated_indices)
        is_certain = is_recurrence or indices.isdisjoint(stated_indices)
        if (
            indices - stated_indices
            and stated_indices.isdisjoint(letters)
            and (is_certain or elaborator.choose(2))
        ):
            scope.refined = {**scope.refined, family: SEQUENCE}


def _walk_unscripted(tree: SyntaxTree) -> Iterator[SyntaxTree]:
    """Yield the nodes of `tree` that are outside every subscripted name."""
    if not (isinstance(tree, Script) and tree.sign.kind == "_"):
        yield tree
        for child in get_children(tree):
            yield from _walk_unscripted(child)


def _find_subscripted_names(tree: SyntaxTree) -> Iterator[tuple[str, str]]:
    """Yield the letter and the subscript of each name in `tree` such as `x_1` or `a_{t+1}`."""
    for node in walk_tree(tree):
        if (
            isinstance(node, Script)
            and node.sign.kind == "_"
            and isinstance(node.base, Atom)
            and is_name(node.base)
        ):
            yield node.base.token.value, spell_script(node.script, True)
        elif (
            isinstance(node, Atom)
            and node.token.kind == "word"
            and (parts := split_name(node.token.value)).subscripts
        ):
            yield parts.get_family(), "_".join(parts.subscripts)
