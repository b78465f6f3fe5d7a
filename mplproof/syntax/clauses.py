"""A formula of a paper as a sequence of clauses: chains of relations, and lone expressions."""

from functools import lru_cache
from typing import NamedTuple

from mplproof.core.source import Excerpt
from mplproof.syntax.decorations import remove_decorations
from mplproof.syntax.errors import MAX_CHARACTERS, LimitError
from mplproof.syntax.layout import remove_layout
from mplproof.syntax.lexer import tokenize
from mplproof.syntax.parser import parse_tokens
from mplproof.syntax.tokens import WIDE_SPACING, Dialect, Token
from mplproof.syntax.tree import (
    Atom,
    Chain,
    Empty,
    Error,
    Group,
    Items,
    Product,
    SyntaxTree,
    Text,
    make_items,
    walk_tree,
)
from mplproof.syntax.words import split_paper_words

# When several separators are adjacent, the clause after them gets the one that is last in this list.
_CONNECTIVES = (
    *(".", "quad", "row", ",", ";", "|", "||", ":", "text", "as", "and", "or"),
    *("for", "exists", "iff", "impliedby", "implies"),
)


class Clause(NamedTuple):
    """A `Chain` or a lone expression. Prose at the end of the formula is a clause with an `Empty` tree."""

    tree: SyntaxTree
    connective: str  # the kind of the separator before it, or "" for the first clause
    words: str  # the prose between the previous clause and this one
    row: int  # the number of rows before it that start a new formula


@lru_cache(maxsize=16384)
def parse_formula(excerpt: Excerpt) -> tuple[Clause, ...]:
    """Return the clauses of the macro-expanded LaTeX in `excerpt`. What cannot be parsed is an `Error`."""
    if len(excerpt.text) > MAX_CHARACTERS:
        message = f"{len(excerpt.text):,} characters are more than the limit of {MAX_CHARACTERS:,}"
        return (Clause(Error(excerpt, 0, len(excerpt.text), message), "", "", 0),)
    tokens = split_paper_words(tokenize(excerpt.text, Dialect.PAPER, _choose_first))
    tokens = remove_layout(remove_decorations(tokens, excerpt.text, Dialect.PAPER), Dialect.PAPER)
    try:
        tree = parse_tokens(tokens, excerpt, Dialect.PAPER, _choose_first)
    except LimitError as error:
        tree = Error(excerpt, 0, len(excerpt.text), error.message)
    return tuple(split_clauses(tree))


def _choose_first(_: int) -> int:
    return 0


def split_clauses(tree: SyntaxTree) -> list[Clause]:
    """Return the clauses of `tree`. A list such as `x, y` in `x, y > 0` becomes one side of its chain."""
    if not isinstance(tree, Items):
        return [] if isinstance(tree, Empty) else [Clause(tree, "", "", 0)]
    items, separators = _join_lists(list(tree.items), list(tree.separators))
    clauses: list[Clause] = []
    pending: list[Token] = []
    row = 0
    for index, item in enumerate(items):
        if index:
            pending.append(separators[index - 1])
            row += pending[-1].kind == "row"
        if prose := _get_prose(item):
            pending.append(Token("text", prose, item.start, item.end))
            item = Empty(item.excerpt, item.end, item.end)
        words = " ".join(token.value for token in pending if token.kind == "text")
        if not isinstance(item, Empty) or (words and index == len(items) - 1):
            connective = max([token.kind for token in pending], key=_CONNECTIVES.index, default="")
            clauses.append(Clause(item, connective, words, row))
            pending = []
    return clauses


def _get_prose(tree: SyntaxTree) -> str:
    """Return the words of `tree` if it is a remark in words, such as `(\\text{by convexity})`."""
    content = tree.content if isinstance(tree, Group) else tree
    if isinstance(content, Text):
        return content.words
    return content.token.value if isinstance(content, Atom) and content.token.kind == "prose" else ""


def _has_ellipsis(tree: SyntaxTree) -> bool:
    first = tree.factors[0] if isinstance(tree, Product) else tree
    return isinstance(first, Atom) and first.token.kind == "..."


def _is_bare(tree: SyntaxTree) -> bool:
    return not isinstance(tree, (Chain, Empty))


def _join_lists(items: list[SyntaxTree], separators: list[Token]) -> tuple[list[SyntaxTree], list[Token]]:
    """Merge the items of `x, y > 0`, `i = 1, ..., n`, `f: A -> B` and `X | Y ~ P` into one chain each."""
    index = 0
    while index < len(items):
        chain = items[index]
        if not isinstance(chain, Chain) or isinstance(chain.sides[0], Empty):
            index += 1
            continue
        sides, relations = list(chain.sides), list(chain.relations)
        first = last = index
        follows_colon = index and separators[index - 1].kind == ":" and _is_bare(items[index - 1])
        if follows_colon and relations[0].kind in ("->", "mapsto"):
            first -= 1
            sides, relations = [items[first], *sides], [separators[first], *relations]
        subject_end = first
        while first and separators[first - 1].kind in (",", "|") and _is_bare(items[first - 1]):
            first -= 1
        sides[0] = make_items([*items[first:subject_end], sides[0]], separators[first:subject_end])
        while last < len(separators) and separators[last].kind in (",", "|") and _is_bare(items[last + 1]):
            last += 1
        starts_next_chain = last < len(separators) and separators[last].kind == ","
        if starts_next_chain and isinstance(items[last + 1], Chain):
            ellipses = [position for position in range(index, last + 1) if _has_ellipsis(items[position])]
            is_range = ellipses and relations[-1].kind in ("=", "in")
            last = min(ellipses[0] + 1, last) if is_range else index
        elif last > index and _is_separate_formula(separators[index], items[index + 1]):
            last = index
        sides[-1] = make_items([sides[-1], *items[index + 1 : last + 1]], separators[index:last])
        if last > first:
            merged = Chain(chain.excerpt, sides[0].start, sides[-1].end, tuple(sides), tuple(relations))
            items[first : last + 1] = [merged]
            del separators[first:last]
        index = first + 1
    return items, separators


def _is_separate_formula(separator: Token, tree: SyntaxTree) -> bool:
    """Return whether `tree`, after `separator`, is a remark and not the next item of a list."""
    if separator.kind != ",":
        return False
    first_atom = next((node for node in walk_tree(tree) if isinstance(node, (Atom, Group, Text))), None)
    if isinstance(first_atom, Atom):
        return first_atom.token.spacing >= WIDE_SPACING or first_atom.token.kind == "prose"
    return not isinstance(first_atom, Group) or first_atom.opener.spacing >= WIDE_SPACING


def make_link(left: SyntaxTree, relation: Token, right: SyntaxTree) -> Chain:
    """Return the chain `left relation right`. `left` may come from another excerpt than the other two."""
    start = left.start if left.excerpt is right.excerpt else relation.start
    return Chain(right.excerpt, start, right.end, (left, right), (relation,))


def split_chain(chain: Chain) -> list[Chain]:
    """Return a two-sided chain for each relation of `chain`."""
    if len(chain.relations) == 1:
        return [chain]
    return [
        make_link(chain.sides[index], relation, chain.sides[index + 1])
        for index, relation in enumerate(chain.relations)
    ]
