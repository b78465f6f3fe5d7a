"""Density notation, in which the arguments or a subscript tell which function `p` is: `p(x | y)`, `f_{X,Y}(x,
y)`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from mplproof.core.expressions import Binder, Expr, Relation, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.elaboration.base import IMPLICIT_DOMAIN
from mplproof.elaboration.names import DecoratedName, is_name
from mplproof.elaboration.occurrences import get_usage_key, is_simple_argument
from mplproof.elaboration.paper_base import Density, PaperState, format_placeholders, format_source
from mplproof.elaboration.paper_names import IndexedName
from mplproof.elaboration.stream import Stream
from mplproof.syntax.notation import make_word_set
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import Product, SyntaxTree, get_core, split_items, strip_braces

_DENSITY_NAMES = make_word_set("p q P Q Pr P_bb Prob")
_AGGREGATES = (Operator.SUM, Operator.SUM_OVER, Operator.SERIES, Operator.INTEGRAL, Operator.INTEGRAL_OVER)
_LOGARITHMS = (Operator.LN, Operator.LOG, Operator.LOG2)


def _split_variables(tree: SyntaxTree) -> list[list[SyntaxTree]]:
    """Return the items of `tree` before its conditioning bar, and those after it if it has one."""
    return [[strip_braces(item) for item in split_items(part, ",", ";")] for part in split_items(tree, "|")]


def read_density(state: PaperState, stream: Stream, name: IndexedName, head: Token) -> Expr | None:
    """Read the arguments of `p(x, y | z)`, if the document uses `name` with a bar or with several arities."""
    group = None if stream.suffixes else stream.peek_group("(")
    is_density = name.key in state.usage.densities or name.key in state.local_usage.densities
    if group is None or not is_density or name.key.rstrip("_") not in _DENSITY_NAMES:
        return None
    parts = _split_variables(group.content)
    items = [*part for part in parts]
    if len(parts) > 2 or not all(is_simple_argument(item) and is_name(get_core(item)) for item in items):
        return None
    keys = [re.sub("_$", "i", get_usage_key(item)) for item in items]
    unprimed = [key.replace("_prime", "") for key in keys]
    labels = unprimed if len({*unprimed}) == len({*keys}) else keys
    subscript = f"_{{{format_placeholders(0, len(name.indices))}}}" * (
        bool(name.indices) and "#" not in name.text
    )
    stream.take()
    return _make_call(
        state,
        stream,
        Density(name.name.rstrip("_"), name.text + subscript, tuple(name.indices), ()),
        parts,
        labels,
        head,
    )


def read_labelled_density(state: PaperState, stream: Stream, name: DecoratedName) -> Expr | None:
    """Read the arguments of `P_{X|Y}(x | y)` or `f_{X,Y}(s, t)`, whose subscript names the random
    variables.
    """
    group = stream.peek_group("(") if name.subscript and not stream.suffixes else None
    family = name.parts.get_family()
    if group is None or name.subscript is None or family not in ("p", "P", "q", "Q", "f"):
        return None
    variables = [
        [*(item.factors if isinstance(item, Product) else (item,)) for item in part]
        for part in _split_variables(strip_braces(name.subscript))
    ]
    parts = _split_variables(group.content)
    if len(parts) > 2 or [*map(len, parts)] != [*map(len, variables)]:
        return None
    items = [*part for part in variables]
    if not all(is_name(get_core(item)) and get_core(item).text in (*"XYZWUVAB", r"\Theta") for item in items):
        return None
    stream.take()
    labels = [re.sub(r"\W", "", item.text.lower().replace("'", "prime")) for item in items]
    return _make_call(
        state, stream, Density(family, family, (), ()), parts, labels, name.head, are_labels_shown=True
    )


def _make_call(
    state: PaperState,
    stream: Stream,
    family: Density,
    parts: Sequence[Sequence[SyntaxTree]],
    labels: Sequence[str],
    head: Token,
    are_labels_shown: bool = False,
) -> Expr:
    items = [*part for part in parts]
    arguments = [
        (label.replace("_", ""), state.elaborate(item)) for label, item in zip(labels, items, strict=True)
    ]
    density = family._replace(
        targets=tuple(arguments[: len(parts[0])]), conditions=tuple(arguments[len(parts[0]) :])
    )
    call = _apply_density(
        state, density._replace(text=f"{density.text}_{{@}}") if are_labels_shown else density
    )
    call.location = stream.locate(head.start, head.span)
    state.add_caveat(
        "density-notation",
        f"`{format_source(call.location)}` is read as an arbitrary function",
        call.location,
    )
    return call


def _apply_density(state: PaperState, density: Density) -> Expr:
    """Return the call of `density`, with its variables in a canonical order. An `@` in its text is their
    labels.
    """
    groups = [
        sorted(each, key=lambda argument: (argument[0], repr(argument[1])))
        for each in (density.targets, density.conditions)
        if each
    ]
    signature = "_given_".join("_".join(label for label, _ in each) for each in groups)
    first, placeholders = len(density.indices), []
    for each in groups:
        placeholders.append(format_placeholders(first, len(each)))
        first += len(each)
    labels = "|".join("".join(label.capitalize() for label, _ in each) for each in groups)
    function = Variable(
        f"{density.family}_of_{signature}",
        None,
        f"{density.text.replace('@', labels)}({r' \mid '.join(placeholders)})",
    )
    call = make_call(
        Operator.APPLY, function, *density.indices, *[value for each in groups for _, value in each]
    )
    state.densities[call] = density
    return call


def replace_subterms(node: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    """Return `node` with each key of `replacements` replaced by its value, which gets the key's location."""
    if node not in replacements:
        return node.with_args(*[replace_subterms(arg, replacements) for arg in node.args])
    replacement = replacements[node]
    return (
        make_call(replacement.operator, *replacement.args, location=node.location)
        if replacement.args
        else replacement
    )


def relate_densities(state: PaperState, relation: Relation) -> Expr:
    """If the sides of `relation` have different densities, write them all in terms of the joint ones.

    A conditional density is a quotient. A marginal one is a sum or an integral, if `relation` shows the
    range.
    """
    sides = (
        [{node.args[0] for node in walk(side) if node in state.densities} for side in relation.args]
        if state.densities
        else []
    )
    if not sides or not all(sides) or sides[0] == sides[-1]:
        return relation
    quotients = {
        call: _apply_density(state, each._replace(targets=each.targets + each.conditions, conditions=()))
        / _apply_density(state, each._replace(targets=each.conditions, conditions=()))
        for call, each in list(state.densities.items())
        if each.conditions
    }
    result = replace_subterms(relation, quotients)
    nodes = list(walk(result))
    binders = {
        node.variable: node for node in nodes if isinstance(node, Binder) and node.operator in _AGGREGATES
    }
    calls = sorted(
        dict.fromkeys(node for node in nodes if node in state.densities), key=lambda call: -len(call.args)
    )
    marginals = {
        call: marginal
        for call in calls
        if (marginal := _marginalize(state, state.densities[call], calls, binders))
    }
    return replace_subterms(result, marginals)


def _marginalize(
    state: PaperState, density: Density, calls: Sequence[Expr], binders: Mapping[Variable, Binder]
) -> Expr | None:
    """Return `density` as a sum of the largest joint one among `calls` over variables that `binders` bind."""
    own = dict(density.targets)
    for joint in (state.densities[call] for call in calls):
        labels = dict(joint.targets)
        if (
            (joint.family, joint.indices) != (density.family, density.indices)
            or not own.keys() < labels.keys()
            or len(labels) < len(joint.targets)
        ):
            continue
        summed = [value for label, value in joint.targets if label not in own]
        used_names = {*value.free_variables for value in own.values()}
        if all(
            isinstance(value, Variable) and value in binders and value.name not in used_names
            for value in summed
        ):
            total = _apply_density(state, joint._replace(targets=tuple((labels | own).items())))
            for variable in summed:
                binder = next(each for key, each in binders.items() if key == variable)
                total = make_call(binder.operator, total, variable, *binder.operands)
            return total
    return None


def list_positivity_conditions(state: PaperState, formulas: Sequence[Expr]) -> list[Expr]:
    """Return that the densities in `formulas` are positive, if they have a quotient or a logarithm."""
    nodes = [*walk(formula) for formula in formulas] if state.densities else []
    if not any(node.operator is Operator.DIV or node.operator in _LOGARITHMS for node in nodes):
        return []
    return list(dict.fromkeys([*_iterate_conditions(state, formula, ()) for formula in formulas]))


def _iterate_conditions(state: PaperState, node: Expr, bound: tuple[Variable, ...]) -> Iterator[Expr]:
    if node in state.densities:
        condition = make_relation(node, ">", 0)
        for variable in sorted({*bound}, key=lambda each: each.name):
            if variable.name in condition.free_variables:
                condition = make_call(Operator.FORALL, condition, variable, IMPLICIT_DOMAIN)
        yield condition
    for arg in node.args:
        yield from _iterate_conditions(
            state, arg, (*bound, node.variable) if isinstance(node, Binder) else bound
        )
