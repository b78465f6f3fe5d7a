"""All single mutations of a proposition that keep it well typed."""

from collections.abc import Container, Iterator

from mplproof.core.expressions import Expr, Relation
from mplproof.core.operators import Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.core.traversal import Path
from mplproof.core.types import ScalarType
from mplproof.repair.mutations import structure, symbols
from mplproof.repair.mutations.asymptotics import mutate_growth
from mplproof.repair.mutations.base import Mutation, Replacement, make_mutation
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.mutations.linear_algebra import mutate_linear_algebra
from mplproof.repair.mutations.probability import mutate_probability
from mplproof.repair.mutations.sites import Site, generate_sites, is_asymptotic
from mplproof.repair.terms import count_nodes

MAX_FULLY_MUTATED_SIZE = 150  # nodes: in a larger proposition, only single symbols are changed
_FIXED_OPERATORS = (Operator.INFINITY, Operator.ZEROS)


def generate_mutations(
    proposition: Expr, inventory: Inventory, root: Path = (), side_indices: Container[int] | None = None
) -> Iterator[Mutation]:
    """Yield the mutations of `proposition`, whose path is `root`, in the sides at `side_indices`."""
    is_typed = not is_scalar_expression(proposition) or not all(
        isinstance(declared, ScalarType) for declared in inventory.types.values()
    )
    is_large = count_nodes(proposition) > MAX_FULLY_MUTATED_SIZE
    for site in generate_sites(proposition, inventory.types, root):
        if side_indices is not None and site.path != root and site.path[len(root)] not in side_indices:
            continue
        for replacement in _replace_symbols(site, inventory, is_large):
            if replacement.expression != site.node:
                yield make_mutation(site.path, replacement)
        for replacement in (
            () if is_large and not is_typed else _restructure(site, inventory, proposition, is_typed)
        ):
            expression = replacement.expression
            is_in_scope = expression.free_variables <= site.environment.keys()
            if expression != site.node and is_in_scope and (not is_typed or site.admits(expression)):
                yield make_mutation(site.path, replacement)


def _replace_symbols(site: Site, inventory: Inventory, is_large: bool) -> Iterator[Replacement]:
    """Yield the replacements that have the shape of `site` by construction."""
    node = site.node
    if isinstance(node, Relation):
        yield from symbols.mutate_comparators(node)
    if node.operator is Operator.VARIABLE:
        yield from symbols.mutate_variable(site, inventory)
    if not _is_editable_value(site):
        return
    yield from symbols.mutate_signs(site)
    if node.operator is Operator.NEG or (is_large and node.args and node.operator is not Operator.POW):
        return
    if node.args:
        yield from symbols.mutate_variable_uses(site, inventory)
        yield from symbols.mutate_subexpression(site, inventory)
    elif node.operator is not Operator.VARIABLE:
        yield from symbols.mutate_variable(site, inventory)
        yield from symbols.mutate_constant(site)
    if site.is_scalar and not (site.is_index or site.is_limit):
        yield from symbols.mutate_exponent(site, inventory)
    if not is_large:
        yield from structure.insert_operands(site, inventory)


def _restructure(
    site: Site, inventory: Inventory, proposition: Expr, is_typed: bool
) -> Iterator[Replacement]:
    """Yield the replacements that need a type check if `is_typed`."""
    node = site.node
    if not _is_editable_value(site) or node.operator is Operator.NEG:
        return
    yield from structure.remove_operands(node)
    yield from structure.mutate_operator(node)
    yield from structure.move_brackets(node)
    if not site.is_index:
        yield from symbols.mutate_function(site)
    if is_typed:
        yield from mutate_linear_algebra(site, inventory)
        yield from mutate_probability(site, inventory)
    if site.bound_variables and is_asymptotic(proposition):
        yield from mutate_growth(site, proposition)


def _is_editable_value(site: Site) -> bool:
    """An event, or the container of an entry, is only changed inside or replaced by another variable."""
    is_event = site.node.operator is Operator.INDICATOR and site.parent is Operator.EXPECTATION
    is_container = site.parent is Operator.ENTRY and not site.is_index and not site.node.args
    return site.is_numeric and site.node.operator not in _FIXED_OPERATORS and not (is_event or is_container)
