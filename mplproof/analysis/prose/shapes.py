"""Predicates on syntax trees that need no types."""

from collections.abc import Sequence

from mplproof.syntax.notation import MARKS
from mplproof.syntax.tree import (
    Accent,
    Atom,
    Chain,
    Empty,
    Group,
    Items,
    Postfix,
    Product,
    Script,
    SyntaxTree,
    get_children,
    walk_tree,
)

CONSTANT_LETTERS = frozenset({"e", "pi"})
ORDER_RELATIONS = frozenset({"<", "<=", ">", ">="})
COMPARISONS = ORDER_RELATIONS | {"=", "!="}
DEFINING_RELATIONS = frozenset({":=", "=:"})
# These declare or describe an object. They are not links, so they have no verdict.
DECLARING_RELATIONS = frozenset({"in", "notin", "subset", "~", "->", "mapsto", ":", "independent"})


def strip_braces(tree: SyntaxTree) -> SyntaxTree:
    while isinstance(tree, Group) and tree.opener.kind == "{":
        tree = tree.content
    return tree


def get_items(tree: SyntaxTree) -> Sequence[SyntaxTree]:
    """Return the items of the list `tree`, or else `tree` alone."""
    return tree.items if isinstance(tree, Items) else (tree,)


def get_letter(tree: SyntaxTree) -> str | None:
    """Return the base letter if `tree` is one symbol, with any accents, subscripts, primes and marks."""
    match strip_braces(tree):
        case Atom(token=token):
            return token.value if token.kind in ("name", "word") else None
        case Accent(base=base):
            return get_letter(base)
        case Postfix(base=base, sign=sign) if sign.kind == "'":
            return get_letter(base)
        case Script(base=base, sign=sign, script=script) if sign.kind == "_" or _is_mark(script):
            return get_letter(base)
    return None


def _is_mark(superscript: SyntaxTree) -> bool:
    """Return whether `superscript` labels a symbol, as in `x^*` and `x^{(k)}`, and is no exponent."""
    match strip_braces(superscript):
        case Group(opener=opener):
            return opener.kind == "("
        case Atom(token=token):
            return token.kind in MARKS
    return False


def is_symbol(tree: SyntaxTree) -> bool:
    return get_letter(tree) is not None


def is_symbol_list(tree: SyntaxTree) -> bool:
    """Return whether `tree` is one symbol, or a list such as `x_1, \\dots, x_n`."""
    items = [item for item in get_items(tree) if not is_ellipsis(item)]
    return bool(items) and all(map(is_symbol, items))


def is_ellipsis(tree: SyntaxTree) -> bool:
    return isinstance(tree, Atom) and tree.token.kind == "..."


def get_call_arguments(tree: SyntaxTree) -> Sequence[SyntaxTree] | None:
    """Return the arguments if `tree` is a symbol followed by parentheses, such as `f_t(x, y)`."""
    match strip_braces(tree):
        case Product(factors=(head, last)) if is_symbol(head):
            group = strip_braces(last)
            if isinstance(group, Group) and group.opener.kind == "(":
                return get_items(group.content)
    return None


def is_definable(tree: SyntaxTree) -> bool:
    """Return whether `tree` can be the left side of a definition: a symbol, or a call on symbols."""
    arguments = get_call_arguments(tree)
    return is_symbol(tree) or (arguments is not None and all(map(is_symbol, arguments)))


def collect_letters(*trees: SyntaxTree) -> frozenset[str]:
    """Return the letters of `trees`, without the constants e and pi."""
    atoms = (node for tree in trees for node in walk_tree(tree) if isinstance(node, Atom))
    return (
        frozenset(atom.token.value for atom in atoms if atom.token.kind in ("name", "word"))
        - CONSTANT_LETTERS
    )


def collect_base_letters(*trees: SyntaxTree) -> frozenset[str]:
    """Return the letters of `trees` that are outside subscripts, without the constants e and pi."""
    letters, stack = set(), list(trees)
    while stack:
        node = stack.pop()
        if isinstance(node, Atom) and node.token.kind in ("name", "word"):
            letters.add(node.token.value)
        is_subscripted = isinstance(node, Script) and node.sign.kind == "_"
        stack += get_children(node)[:1] if is_subscripted else get_children(node)
    return frozenset(letters) - CONSTANT_LETTERS


def is_range(tree: SyntaxTree) -> bool:
    """Return whether `tree` only locates symbols: `x > 0`, `0 < a <= b`, `n \\in N`, `i = 1, \\dots, n`."""
    if not isinstance(tree, Chain) or any(isinstance(side, Empty) for side in tree.sides):
        return False
    if tree.relations[0].kind in DECLARING_RELATIONS or is_enumeration(tree):
        return True
    other_sides = [side for side in tree.sides if not is_symbol_list(side)]
    return bool(collect_letters(*tree.sides)) and not collect_letters(*other_sides)


def is_enumeration(chain: SyntaxTree) -> bool:
    """Return whether `chain` lists the values of a symbol, as `i = 1, \\dots, n` does."""
    return (
        isinstance(chain, Chain)
        and chain.relations[0].kind == "="
        and is_symbol(chain.sides[0])
        and isinstance(chain.sides[1], Items)
    )
