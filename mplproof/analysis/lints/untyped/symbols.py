"""Decorated symbols in a syntax tree, and which of them a document uses as functions."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from mplproof.syntax.notation import GREEK, MARKS, NAME_KINDS
from mplproof.syntax.tree import (
    Accent,
    Atom,
    Empty,
    Group,
    Items,
    Postfix,
    Product,
    Script,
    SyntaxTree,
    walk_tree,
)

PROBABILITY_NAMES = frozenset(("P", "Pr", "bb P"))
MIN_CALLED_SHARE = 0.6  # of the occurrences of a name, for it to be a function
MIN_CONDITIONAL_SHARE = 0.1  # of the calls of a function, for it to be a mass function

_IGNORED_FONTS = ("", "bf", "vec")
_INDEX_LETTERS = frozenset("ijklmnpqrst")


@dataclass(slots=True)
class Decorated:
    """`core` with its accents and scripts. `labels` are the scripts that are part of a name, such as `*`."""

    core: SyntaxTree
    stem: SyntaxTree  # `core` with its accents
    accents: list[str] = field(default_factory=list)
    labels: list[tuple[str, str]] = field(default_factory=list)  # each as a name and as source text
    subscript: SyntaxTree | None = None
    superscripts: list[SyntaxTree] = field(default_factory=list)

    @property
    def kind(self) -> str:
        """The token kind of `core`, or "" if it is not an atom."""
        return self.core.token.kind if isinstance(self.core, Atom) else ""

    @property
    def is_name(self) -> bool:
        return (
            self.kind in NAME_KINDS or self.kind == "unknown" or (self.kind == "num" and bool(self.accents))
        )

    @property
    def name(self) -> str:
        value = self.core.token.value if isinstance(self.core, Atom) else ""
        return " ".join((*self.accents, value, *sorted(name for name, _ in self.labels)))


def strip_braces(tree: SyntaxTree) -> SyntaxTree:
    while isinstance(tree, Group) and tree.opener.kind == "{":
        tree = tree.content
    return tree


def split_decorations(tree: SyntaxTree) -> Decorated:
    """Separate the scripts, primes and accents of `tree` from what they decorate."""
    match tree:
        case Group() if tree.opener.kind == "{" and (inner := split_decorations(tree.content)).kind:
            if not inner.superscripts:
                return inner
        case Accent() if (inner := split_decorations(tree.base)).kind:
            is_conjugate = tree.accent == "bar" and (inner.subscript is not None or inner.superscripts)
            if not is_conjugate:
                inner.accents += [] if tree.accent in _IGNORED_FONTS else [tree.accent]
                inner.stem = tree if inner.stem is strip_braces(tree.base) else inner.stem
                return inner
        case Postfix() if tree.sign.kind == "'":
            inner = split_decorations(tree.base)
            inner.labels.append(("prime", "'"))
            return inner
        case Script():
            inner, script = split_decorations(tree.base), strip_braces(tree.script)
            if isinstance(script, Empty):
                pass
            elif label := _get_label(script, tree.sign.kind):
                inner.labels.append((label, tree.excerpt.text[tree.sign.start : tree.end]))
            elif tree.sign.kind == "^":
                inner.superscripts.append(script)
            elif inner.subscript is None:
                inner.subscript = script
            else:
                return Decorated(tree.base, tree.base, subscript=script)
            return inner
    return Decorated(tree, tree)


def _get_label(script: SyntaxTree, sign: str) -> str:
    """Return the word or mark that `script` adds to a name, or "" if it is an index or an exponent."""
    if isinstance(script, Atom):
        kind, value = script.token.kind, script.token.value
        is_word = kind in NAME_KINDS and len(value) > 1 and value not in GREEK
        return MARKS.get(kind) or (value if is_word or kind in ("function", "unknown") else "")
    if isinstance(script, Accent) and not script.accent and sign == "_":
        return strip_braces(script.base).text
    if sign == "_" and script.text in ("KL", "JS", "TV", "ML"):
        return script.text
    if sign == "_" and isinstance(script, Product) and len(script.factors) > 2:
        letters = [factor.token.value for factor in script.factors if isinstance(factor, Atom)]
        is_word = len(letters) == len(script.factors) and all(
            len(each) == 1 and each.isalpha() for each in letters
        )
        if is_word and (not _INDEX_LETTERS.issuperset(letters) or "".join(letters) == "min"):
            return "".join(letters)
    return ""


def get_argument_group(tree: SyntaxTree) -> Group | None:
    """Return the round or square brackets of `tree`, which may have scripts."""
    core = split_decorations(tree).core
    while isinstance(core, Group) and core.opener.kind == "{" and isinstance(core.content, Group):
        core = core.content
    return core if isinstance(core, Group) and core.opener.kind in "([" else None


def is_argument_list(content: SyntaxTree) -> bool:
    """Return whether brackets round `content` would be needless in a product."""
    if isinstance(content, Items):
        return True
    decorated = split_decorations(content)
    return decorated.is_name or decorated.kind == "num"


class SymbolUsage:
    """The names that `trees` call as functions, and those that they call with a conditioning bar."""

    def __init__(self, trees: Iterable[SyntaxTree]) -> None:
        self.function_names = {"f", "g"}
        self.mass_names = set(PROBABILITY_NAMES)
        self._bracketed_counts: Counter[str] = Counter()
        self._call_counts: Counter[str] = Counter()
        self._conditional_counts: Counter[str] = Counter()
        name_counts: Counter[str] = Counter()
        for tree in trees:
            for node in walk_tree(tree):
                if isinstance(node, Atom):
                    name_counts[node.token.value] += 1
                elif isinstance(node, Product):
                    self._add_calls(node)
        self.mass_names.update(
            name
            for name, count in self._conditional_counts.items()
            if count > MIN_CONDITIONAL_SHARE * self._call_counts[name]
        )
        self.function_names.update(self._call_counts)
        self.function_names.update(
            name
            for name, count in self._bracketed_counts.items()
            if count > max(1, MIN_CALLED_SHARE * name_counts[name])
        )

    def _add_calls(self, product: Product) -> None:
        for (head, following), operator in zip(pairwise(product.factors), product.operators, strict=True):
            if operator.kind or not isinstance(following, (Group, Script)):
                continue
            group = get_argument_group(following)
            if group is None or not (decorated := split_decorations(head)).is_name:
                continue
            if isinstance(head, Atom):
                self._bracketed_counts[decorated.name] += 1
            if is_argument_list(group.content):
                self._call_counts[decorated.name] += 1
                separators = group.content.separators if isinstance(group.content, Items) else ()
                self._conditional_counts[decorated.name] += any(each.kind == "|" for each in separators)
