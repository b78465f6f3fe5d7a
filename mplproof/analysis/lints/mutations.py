"""The single edits of an untyped expression that undo a likely typo."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple

from mplproof.analysis.lints.sites import (
    BOUNDED_OPERATORS,
    ELEMENTARY_FUNCTIONS,
    Site,
    Vocabulary,
    is_term,
    walk_sites,
)
from mplproof.analysis.lints.splices import (
    Splice,
    get_bracketed_text,
    get_source_text,
    make_splices,
    quote_source,
    quote_text,
)
from mplproof.analysis.lints.untyped.building import make_product
from mplproof.analysis.lints.untyped.lookups import is_symbol, split_lookup
from mplproof.core.expressions import Apply, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import Path, replace_at_path, walk

MAX_REPEATED_EDITS = 4


class MutationKind(IntEnum):
    """In the order in which mutations are tried."""

    SIGN = auto()
    NUMBER = auto()
    EXPONENT = auto()
    INDEX = auto()
    SWAP = auto()
    SYMBOL = auto()
    SCALE = auto()
    OPERATOR = auto()
    OFFSET = auto()
    FUNCTION = auto()
    FACTOR = auto()
    TERM = auto()


_REPEATED_KINDS = (MutationKind.EXPONENT, MutationKind.INDEX, MutationKind.SYMBOL)


class Mutation(NamedTuple):
    """`new` in place of `old` at each of `paths`, which `splices` do to the text."""

    kind: MutationKind
    paths: tuple[Path, ...]
    old: Expr
    new: Expr
    splices: tuple[Splice, ...]
    new_text: str

    @property
    def summary(self) -> str:
        repetition = f" in {len(self.paths)} places" if len(self.paths) > 1 else ""
        if not self.new_text:
            return f"remove {quote_source(self.old)}{repetition}"
        return f"write {quote_text(self.new_text)} for {quote_source(self.old)}{repetition}"

    def apply_to(self, expression: Expr) -> Expr:
        for path in self.paths:
            expression = replace_at_path(expression, path, self.new)
        return expression


def generate_mutations(link: Expr, sides: Sequence[int], context: Iterable[Expr] = ()) -> list[Mutation]:
    """Return the mutations of `link` on `sides` (0 is the left one), by side and then likeliest kind first.

    A new symbol or factor comes from `link` or from one of the expressions in `context`.
    """
    sites = [
        *walk_sites(Site(side, (position,), link, (), False, False))
        for position, side in enumerate(link.args)
    ]
    container = make_call(Operator.LIST, *context)
    vocabulary = Vocabulary([*sites, *walk_sites(Site(container, (), None, (), False, False))])
    mutations = [*_mutate_site(site, vocabulary) for site in sites if site.path[0] in sides]
    mutations += _repeat_mutations(mutations)
    return sorted(
        mutations,
        key=lambda mutation: (len(mutation.paths) > 1, sides.index(mutation.paths[0][0]), mutation.kind),
    )


def _replace_node(kind: MutationKind, site: Site, new: Expr, text: str) -> Mutation:
    return Mutation(kind, (site.path,), site.node, new, make_splices(site.node, text), text)


def _prefix_node(kind: MutationKind, site: Site, new: Expr, prefix: str) -> Mutation:
    """Return the mutation that inserts `prefix` before the node, which is a term or a factor."""
    location = site.node.location
    splices = (Splice(location.excerpt, (location.outer[0],) * 2, prefix),) if location else ()
    return Mutation(kind, (site.path,), site.node, new, splices, prefix + get_bracketed_text(site.node))


def _mutate_site(site: Site, vocabulary: Vocabulary) -> Iterator[Mutation]:
    node = site.node
    if isinstance(node, Variable):
        yield from _replace_symbol(site, node, vocabulary)
    elif isinstance(node, Number):
        yield from _replace_number(site, node, vocabulary)
    if site.is_head:
        return
    yield from _shift_index(site)
    yield from _change_subscript(site, vocabulary)
    yield from _flip_sign(site)
    if not site.is_index:
        yield from _change_exponent(site)
        yield from _invert_fraction(site)
        yield from _restore_plus(site)
        yield from _swap_symbols(site)
        yield from _replace_duplicate(site, vocabulary)
        yield from _change_function(site, vocabulary)
        yield from _scale_term(site, vocabulary)
        yield from _change_side(site, vocabulary)


def _replace_symbol(site: Site, variable: Variable, vocabulary: Vocabulary) -> Iterator[Mutation]:
    candidates: list[Expr]
    if site.is_head:
        candidates = [*vocabulary.heads]
    elif site.is_index:
        candidates = [*site.bound_variables, *vocabulary.indices]
        candidates += [Number(1, text="1")] if site.is_lower_bound else []
    else:
        sizes = vocabulary.indices
        candidates = [*site.bound_variables, *vocabulary.values, *sizes]
    kind = MutationKind.INDEX if site.is_index else MutationKind.SYMBOL
    for candidate in dict.fromkeys(candidates):
        if candidate != variable and candidate.text and is_symbol(variable.name):
            yield _replace_node(kind, site, candidate, candidate.text)


def _replace_number(site: Site, number: Number, vocabulary: Vocabulary) -> Iterator[Mutation]:
    value = number.value
    candidates = [value + 1, value - 1, *vocabulary.numbers]
    if not site.is_index:
        candidates += [value * 2, value / 2, value * value, Fraction(1)]
    if site.parent is not None and site.parent.operator is Operator.POW:
        candidates = [each for each in candidates if each != 1]  # `_change_exponent` removes it
    kind = MutationKind.INDEX if site.is_index else MutationKind.NUMBER
    for candidate in dict.fromkeys(candidates):
        if candidate != value and candidate.denominator == 1 and candidate >= (0 if site.is_index else 1):
            yield _replace_node(kind, site, Number(candidate), str(candidate))
    for variable in site.bound_variables if site.is_index and value == 1 else ():
        yield _replace_node(kind, site, variable, get_source_text(variable))


def _shift_index(site: Site) -> Iterator[Mutation]:
    """Add or subtract 1 in a whole subscript, bound or exponent."""
    node, parent = site.node, site.parent
    positions = (Operator.ENTRY, Operator.POW, Operator.FACTORIAL, Operator.BINOMIAL, *BOUNDED_OPERATORS)
    if parent is None or parent.operator not in positions or isinstance(node, Number):
        return
    if site.path[-1] == 0 and parent.operator not in (Operator.FACTORIAL, Operator.BINOMIAL):
        return
    for offset in (1, -1):
        match node:
            case Apply(Operator.ADD, (base, last)) if last == (-Number(1) if offset == 1 else Number(1)):
                text = get_source_text(base)
            case _:
                text = f"{get_source_text(node)}{offset:+}"
        yield _replace_node(MutationKind.OFFSET, site, node + offset, text)


def _change_subscript(site: Site, vocabulary: Vocabulary) -> Iterator[Mutation]:
    """Restore a lost subscript, or replace a compound one by that of another entry of the family."""
    lookup = split_lookup(site.node)
    if lookup is None or lookup.signature.argument_count or site.is_index:
        return
    if lookup.operands and not any(operand.args for operand in lookup.operands):
        return
    for entry in vocabulary.entries:
        if entry != site.node and entry.args[0] == Variable(lookup.signature.name) and get_source_text(entry):
            yield _replace_node(MutationKind.INDEX, site, entry, get_source_text(entry))


def _change_function(site: Site, vocabulary: Vocabulary) -> Iterator[Mutation]:
    """Restore a lost root, logarithm or exponential, or remove a spare one."""
    node = site.node
    if site.is_argument:
        return
    text = get_source_text(node)
    if node.operator in ELEMENTARY_FUNCTIONS:
        yield _replace_node(MutationKind.FUNCTION, site, node.args[0], f"({get_source_text(node.args[0])})")
    elif split_lookup(node) or node.operator in (Operator.WEIGHT, Operator.DIV, Operator.ABS):
        yield _replace_node(MutationKind.EXPONENT, site, make_call(Operator.SQRT, node), rf"\sqrt{{{text}}}")
        for function in vocabulary.functions:
            yield _replace_node(
                MutationKind.FUNCTION, site, make_call(function, node), rf"\{function}({text})"
            )


def _change_side(site: Site, vocabulary: Vocabulary) -> Iterator[Mutation]:
    """Negate a whole side, or add a lost term to it."""
    node, text = site.node, get_source_text(site.node)
    if len(site.path) > 1:
        return
    if node.operator is Operator.ADD:
        yield _replace_node(MutationKind.SIGN, site, -node, f"-({text})")
    for term in vocabulary.values:
        if term.name not in node.free_variables:
            yield _replace_node(MutationKind.TERM, site, node + term, f"{text} + {get_source_text(term)}")
            yield _replace_node(MutationKind.TERM, site, node - term, f"{text} - {get_source_text(term)}")


def _flip_sign(site: Site) -> Iterator[Mutation]:
    node, parent = site.node, site.parent
    if parent is None or node.location is None:
        return
    signs = parent.location.signs if parent.operator is Operator.ADD and parent.location else ()
    is_later_term = bool(signs) and site.path[-1] > 0
    if node.operator is Operator.NEG and node.location.signs:
        sign = "+" if is_later_term else ""
        splice = Splice(node.location.excerpt, node.location.signs[0], sign)
        text = f"{sign} {get_bracketed_text(node.args[0])}"
        yield Mutation(MutationKind.SIGN, (site.path,), node, node.args[0], (splice,), text)
    elif is_later_term:
        splice = Splice(node.location.excerpt, signs[site.path[-1] - len(parent.args)], "-")
        yield Mutation(
            MutationKind.SIGN, (site.path,), node, -node, (splice,), f"- {get_bracketed_text(node)}"
        )
    elif is_term(site) and not site.is_index and parent.operator is not Operator.NEG:
        yield _prefix_node(MutationKind.SIGN, site, -node, "-")


def _change_exponent(site: Site) -> Iterator[Mutation]:
    node, parent = site.node, site.parent
    if node.location is None or parent is None:
        return
    is_base = parent.operator is Operator.POW and site.path[-1] == 0
    if node.operator is Operator.POW and not node.args[1].free_variables:
        yield _replace_node(MutationKind.EXPONENT, site, node.args[0], get_bracketed_text(node.args[0]))
    elif node.operator is Operator.SQRT:
        yield _replace_node(MutationKind.EXPONENT, site, node.args[0], f"({get_source_text(node.args[0])})")
    is_primary = split_lookup(node) or node.operator in (Operator.NORM, Operator.ABS, Operator.EXPECTATION)
    is_bracketed = node.location.outer != node.location.span and not get_bracketed_text(node).startswith("{")
    if (is_primary or is_bracketed) and not is_base:
        is_matrix = isinstance(node, Variable) and node.name[0].isupper()
        for exponent, suffix in ((2, "^2"), (-1, "^{-1}"))[: 2 if is_matrix or is_bracketed else 1]:
            splice = Splice(node.location.excerpt, (node.location.outer[1],) * 2, suffix)
            text = get_bracketed_text(node) + suffix
            yield Mutation(MutationKind.EXPONENT, (site.path,), node, node**exponent, (splice,), text)


def _invert_fraction(site: Site) -> Iterator[Mutation]:
    """Exchange the denominator with the numerator, or with its last factor."""
    node = site.node
    if node.operator is not Operator.DIV or node.args[0] == node.args[1]:
        return
    numerator, denominator = node.args
    text = rf"\frac{{{get_source_text(denominator)}}}{{{get_source_text(numerator)}}}"
    yield _replace_node(MutationKind.SWAP, site, denominator / numerator, text)
    if (
        numerator.operator is Operator.MUL
        and numerator.args[-1].operator is denominator.operator is Operator.WEIGHT
    ):
        factor = numerator.args[-1]
        splices = make_splices(factor, get_source_text(denominator)) + make_splices(
            denominator, get_source_text(factor)
        )
        new = numerator.with_args(*numerator.args[:-1], denominator) / factor
        yield Mutation(MutationKind.SWAP, (site.path,), node, new, splices, _apply_splices(node, splices))


def _restore_plus(site: Site) -> Iterator[Mutation]:
    """Put a plus in place of what is between two factors."""
    node = site.node
    is_enclosed = site.parent is not None and site.parent.operator in (Operator.DIV, *ELEMENTARY_FUNCTIONS)
    if node.operator is not Operator.MUL or not (is_term(site) or is_enclosed):
        return
    for position, (first, second) in enumerate(pairwise(node.args), 1):
        if first.location and second.location:
            splices = (
                Splice(first.location.excerpt, (first.location.outer[1], second.location.outer[0]), " + "),
            )
            new = make_product(node.args[:position]) + make_product(node.args[position:])
            yield Mutation(
                MutationKind.OPERATOR, (site.path,), node, new, splices, _apply_splices(node, splices)
            )


def _swap_symbols(site: Site) -> Iterator[Mutation]:
    """Exchange the two names of a probability or an entropy, as in `P(A|B)`."""
    node = site.node
    if node.operator not in (Operator.WEIGHT, Operator.ENTROPY):
        return
    leaves = [*(each for each in walk(arg) if isinstance(each, Variable)) for arg in node.args[-2:]]
    if len(leaves) != 2 or leaves[0] == leaves[1] or not all(make_splices(leaf, "") for leaf in leaves):
        return
    first, second = leaves
    splices = make_splices(first, get_source_text(second)) + make_splices(second, get_source_text(first))
    new = node.with_args(*node.args[:-2], *[_exchange_leaves(arg, first, second) for arg in node.args[-2:]])
    yield Mutation(MutationKind.SWAP, (site.path,), node, new, splices, _apply_splices(node, splices))


def _replace_duplicate(site: Site, vocabulary: Vocabulary) -> Iterator[Mutation]:
    """Replace both factors of a product of two names that repeats an earlier term of its sum."""
    node, parent = site.node, site.parent
    if parent is None or parent.operator is not Operator.ADD or node.operator is not Operator.MUL:
        return
    is_duplicate = any(set(term.args) == set(node.args) for term in parent.args[: site.path[-1]])
    if is_duplicate and len(node.args) == 2 and all(isinstance(arg, Variable) for arg in node.args):
        for first, second in combinations(vocabulary.values, 2):
            text = f"{get_source_text(first)} {get_source_text(second)}"
            yield _replace_node(MutationKind.SYMBOL, site, first * second, text)


def _exchange_leaves(expression: Expr, first: Expr, second: Expr) -> Expr:
    if expression in (first, second):
        return second if expression == first else first
    return expression.with_args(*[_exchange_leaves(arg, first, second) for arg in expression.args])


def _apply_splices(node: Expr, splices: Iterable[Splice]) -> str:
    text, origin = get_source_text(node), node.location.span[0] if node.location else 0
    for _, (start, end), replacement in sorted(splices, key=lambda splice: splice.span, reverse=True):
        text = text[: start - origin] + replacement + text[end - origin :]
    return text


def _scale_term(site: Site, vocabulary: Vocabulary) -> Iterator[Mutation]:
    """Restore a lost factor of a term, or remove a spare one."""
    node = site.node
    if site.is_argument:
        return
    is_factor = site.parent is not None and site.parent.operator is Operator.MUL
    if is_factor and (not node.free_variables or node in vocabulary.factors):
        kind = MutationKind.FACTOR if node.free_variables else MutationKind.SCALE
        yield _replace_node(kind, site, Number(1), "")
    if not is_term(site) or isinstance(node, Number):
        return
    yield _prefix_node(MutationKind.SCALE, site, 2 * node, "2 ")
    yield _prefix_node(MutationKind.SCALE, site, node / 2, r"\frac{1}{2} ")
    for factor in vocabulary.factors:
        yield _prefix_node(MutationKind.FACTOR, site, factor * node, f"{get_source_text(factor)} ")


def _repeat_mutations(mutations: Iterable[Mutation]) -> list[Mutation]:
    """Combine equal mutations of one side, since a typo is often copied."""
    groups: defaultdict[tuple[int, Expr, Expr], list[Mutation]] = defaultdict(list)
    for mutation in mutations:
        if mutation.kind in _REPEATED_KINDS and not isinstance(mutation.old, Number):
            groups[mutation.paths[0][0], mutation.old, mutation.new].append(mutation)
    repeated = []
    for group in groups.values():
        has_pairs = group[0].kind is MutationKind.EXPONENT and 2 < len(group) <= MAX_REPEATED_EDITS
        subsets = [*([group] if len(group) > 1 else []), *(combinations(group, 2) if has_pairs else ())]
        for subset in subsets:
            paths, splices = (
                tuple([*each.paths for each in subset]),
                tuple([*each.splices for each in subset]),
            )
            repeated.append(subset[0]._replace(paths=paths, splices=splices))
    return repeated
