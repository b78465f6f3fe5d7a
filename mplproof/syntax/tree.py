"""The untyped syntax tree of a formula. It records notation, and leaves meaning to `elaboration`.

A `Product` is flat, and function names and big operators are factors in it like any other: how far
`\\ln`, `\\sum` or `/` reaches, and whether `f(x)` is a call, depends on the types of the names.
Nodes compare and hash by identity, and are never modified.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import assert_never

from mplproof.core.source import Excerpt, Location
from mplproof.syntax.tokens import Token


@dataclass(slots=True, eq=False)
class _Node:
    """`start` and `end` are offsets into `excerpt.text`."""

    excerpt: Excerpt
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.excerpt.text[self.start : self.end]

    @property
    def location(self) -> Location:
        span = self.start, self.end
        return Location(self.excerpt, span, span)


@dataclass(slots=True, eq=False)
class Atom(_Node):
    """One token: a number, a name, a function name, a big operator, `\\infty`, `\\dots` or a lone mark."""

    token: Token


@dataclass(slots=True, eq=False)
class Text(_Node):
    """Prose inside a formula, with its spaces normalized."""

    words: str


@dataclass(slots=True, eq=False)
class Empty(_Node):
    """A missing operand: the content of `()`, or the first side of `= b`."""


@dataclass(slots=True, eq=False)
class Error(_Node):
    """Source text that cannot be parsed. The nodes around it are unaffected."""

    message: str
    suggestion: str = ""


@dataclass(slots=True, eq=False)
class Accent(_Node):
    """An accent or a font, such as `hat` or `bf`, applied to `base`."""

    accent: str
    base: SyntaxTree


@dataclass(slots=True, eq=False)
class Script(_Node):
    """`base` with a subscript or a superscript: `sign.kind` is `_` or `^`. `x_i^2` nests two."""

    base: SyntaxTree
    sign: Token
    script: SyntaxTree


@dataclass(slots=True, eq=False)
class Postfix(_Node):
    """`base` followed by `!`, `'` or `%`."""

    base: SyntaxTree
    sign: Token


@dataclass(slots=True, eq=False)
class Group(_Node):
    """`content` between delimiters: brackets, TeX braces, bars, double bars, floors or angle brackets."""

    opener: Token
    content: SyntaxTree
    closer: Token


@dataclass(slots=True, eq=False)
class Command(_Node):
    """A command with arguments. `head.kind` is `frac`, `binom`, `root` (degree last) or `underbrace`."""

    head: Token
    arguments: tuple[SyntaxTree, ...]


@dataclass(slots=True, eq=False)
class Array(_Node):
    """The cells of an environment such as `pmatrix` or `cases`, row by row."""

    environment: str
    rows: tuple[tuple[SyntaxTree, ...], ...]


@dataclass(slots=True, eq=False)
class Signed(_Node):
    """`operand` after a unary `+`, `-` or `\\pm`."""

    sign: Token
    operand: SyntaxTree


@dataclass(slots=True, eq=False)
class Product(_Node):
    """Two or more factors. Each of `operators` follows a factor; juxtaposition has the kind `""`."""

    factors: tuple[SyntaxTree, ...]
    operators: tuple[Token, ...]


@dataclass(slots=True, eq=False)
class Sum(_Node):
    """Two or more terms, joined by `+`, `-`, `\\pm` or an operator on sets."""

    terms: tuple[SyntaxTree, ...]
    operators: tuple[Token, ...]


@dataclass(slots=True, eq=False)
class Chain(_Node):
    """Two or more sides, with a token of one of the kinds in `notation.RELATIONS` between neighbours."""

    sides: tuple[SyntaxTree, ...]
    relations: tuple[Token, ...]


@dataclass(slots=True, eq=False)
class Items(_Node):
    """Two or more items, separated by `,`, `;`, `:`, `|`, `||`, a keyword, prose or a wide space."""

    items: tuple[SyntaxTree, ...]
    separators: tuple[Token, ...]


SyntaxTree = (
    Atom
    | Text
    | Empty
    | Error
    | Accent
    | Script
    | Postfix
    | Group
    | Command
    | Array
    | Signed
    | Product
    | Sum
    | Chain
    | Items
)


def get_children(tree: SyntaxTree) -> tuple[SyntaxTree, ...]:
    match tree:
        case Atom() | Text() | Empty() | Error():
            return ()
        case Product():
            return tree.factors
        case Group():
            return (tree.content,)
        case Script():
            return tree.base, tree.script
        case Sum():
            return tree.terms
        case Accent() | Postfix():
            return (tree.base,)
        case Command():
            return tree.arguments
        case Signed():
            return (tree.operand,)
        case Chain():
            return tree.sides
        case Items():
            return tree.items
        case Array():
            return tuple([*row for row in tree.rows])
        case _:
            assert_never(tree)


def walk_tree(tree: SyntaxTree) -> Iterator[SyntaxTree]:
    """Yield `tree` and all of its descendants, parents first, left to right."""
    stack = [tree]
    while stack:
        node = stack.pop()
        yield node
        if type(node) is not Atom:
            stack.extend(reversed(get_children(node)))


def get_tokens(tree: SyntaxTree) -> list[Token]:
    """Return the tokens of `tree` in source order, without those of juxtaposition."""
    match tree:
        case Atom():
            return [tree.token]
        case Text():
            return [Token("text", tree.words, tree.start, tree.end)]
        case Accent():
            return [Token("accent", tree.accent, tree.start, tree.base.start), *get_tokens(tree.base)]
        case Script():
            return [*get_tokens(tree.base), tree.sign, *get_tokens(tree.script)]
        case Postfix():
            return [*get_tokens(tree.base), tree.sign]
        case Group():
            return [tree.opener, *get_tokens(tree.content), tree.closer]
        case Command():
            return [tree.head, *[*get_tokens(argument) for argument in tree.arguments]]
        case Signed():
            return [tree.sign, *get_tokens(tree.operand)]
        case Product() | Sum():
            return _interleave(get_children(tree), tree.operators)
        case Chain():
            return _interleave(tree.sides, tree.relations)
        case Items():
            return _interleave(tree.items, tree.separators)
        case Array() | Empty() | Error():
            return [*get_tokens(cell) for cell in get_children(tree)]
        case _:
            assert_never(tree)


def _interleave(operands: tuple[SyntaxTree, ...], operators: tuple[Token, ...]) -> list[Token]:
    tokens = get_tokens(operands[0])
    for operator, operand in zip(operators, operands[1:], strict=True):
        if operator.kind:
            tokens.append(operator)
        tokens += get_tokens(operand)
    return tokens


def get_core(tree: SyntaxTree) -> SyntaxTree:
    """Return `tree` without its scripts and postfix operators."""
    while isinstance(tree, (Script, Postfix)):
        tree = tree.base
    return tree


def get_head_kind(tree: SyntaxTree) -> str:
    """Return the kind of the token that starts the factor `tree`, or "" if it has none."""
    match get_core(tree):
        case Atom(token=token) | Group(opener=token) | Command(head=token) | Signed(sign=token):
            return token.kind
        case Accent():
            return "accent"
    return ""


def strip_braces(tree: SyntaxTree) -> SyntaxTree:
    """Return `tree` without the TeX braces round it."""
    while isinstance(tree, Group) and tree.opener.kind == "{":
        tree = tree.content
    return tree


def make_items(items: Sequence[SyntaxTree], separators: Sequence[Token]) -> SyntaxTree:
    """Return the `Items` of `items`, or the item itself if there is only one."""
    if len(items) == 1:
        return items[0]
    return Items(items[0].excerpt, items[0].start, items[-1].end, tuple(items), tuple(separators))


def split_items(tree: SyntaxTree, *separator_kinds: str) -> list[SyntaxTree]:
    """Return the parts of `tree` between its separators of `separator_kinds`; `[tree]` if it has none."""
    if not isinstance(tree, Items):
        return [tree]
    cuts = [index + 1 for index, separator in enumerate(tree.separators) if separator.kind in separator_kinds]
    return [
        make_items(tree.items[first:last], tree.separators[first : last - 1])
        for first, last in pairwise((0, *cuts, len(tree.items)))
    ]


def is_token(tree: SyntaxTree | None, *values: str) -> bool:
    """Return whether `tree`, in any braces, is one token whose value is among `values`."""
    content = tree and strip_braces(tree)
    return isinstance(content, Atom) and content.token.value in values
