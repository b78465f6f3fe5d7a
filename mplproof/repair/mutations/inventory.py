"""The subexpressions that an author may have omitted from a formula, or meant in place of another."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from mplproof.core.expressions import PI, E, Expr, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import walk
from mplproof.core.typecheck import TypeCheckError, get_type_variables
from mplproof.core.types import INTEGER, REAL, RandomType, ScalarType, Type
from mplproof.repair.mutations.sites import Site, generate_sites, have_same_shape
from mplproof.repair.terms import ONE, TWO, ZERO, count_nodes, flatten_factors

MAX_FRAGMENTS = 16  # from the statement itself, and half as many from its neighbours
MAX_FRAGMENT_SIZE = 7
OWN_FRAGMENT_COST, NEIGHBOUR_FRAGMENT_COST, BOUND_VARIABLE_COST = 1.5, 2.5, 1.0


class Fragment(NamedTuple):
    """A subexpression that can be inserted, at `cost`."""

    expression: Expr
    type: Type
    cost: float

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.type, ScalarType)


class Inventory:
    """The variables and fragments of `statement` and of `neighbour_claims`, with their source spelling.

    `leading_terms` stand first in one of the author's sums, and `factor_pairs` are adjacent in a product.
    """

    def __init__(self, statement: Statement, neighbour_claims: Sequence[Expr] = ()) -> None:
        self.types = dict(statement.variables)
        own_sites = self._collect_sites((statement.claim, *statement.given))
        neighbour_sites = self._collect_sites(neighbour_claims)
        nodes = [*walk(formula) for formula in (*neighbour_claims, *statement.given[::-1], statement.claim)]
        spelled = {node.name: node for node in nodes if isinstance(node, Variable) and node.text}
        self.variables = tuple(spelled.get(name, Variable(name)) for name in sorted(self.types))
        self.integer_names = frozenset(name for name, declared in self.types.items() if declared is INTEGER)
        self.dimension_names = frozenset().union(*map(get_type_variables, self.types.values()))
        self.leading_terms = frozenset(node.args[0] for node in own_sites if node.operator is Operator.ADD)
        products = [flatten_factors(node) for node in (*own_sites, *neighbour_sites)]
        self.factor_pairs = frozenset(
            (left, right)
            for factors in products
            for left, right in pairwise(factors)
            if left.args or right.args
        )
        self._fragments: dict[Expr, Fragment] = {
            constant: Fragment(constant, REAL, cost)
            for constant, cost in (
                (E, 2.5),
                (PI, 3.0),
                (ONE, 1.0),
                (TWO, 0.3 if is_scalar(statement) else -0.5),
            )
        }
        self._add_variables(is_scalar(statement))
        self._add_fragments(own_sites, MAX_FRAGMENTS, OWN_FRAGMENT_COST)
        self._add_fragments(neighbour_sites, MAX_FRAGMENTS // 2, NEIGHBOUR_FRAGMENT_COST)

    def _collect_sites(self, formulas: Iterable[Expr]) -> dict[Expr, Site]:
        """Return a site for each distinct value in `formulas` that is well typed in the statement."""
        sites: dict[Expr, Site] = {}
        for formula in formulas:
            environment = dict.fromkeys(formula.free_variables, REAL) | self.types
            foreign_names = formula.free_variables - self.types.keys()
            try:
                for site in generate_sites(formula, environment):
                    if site.is_numeric and foreign_names.isdisjoint(site.node.free_variables):
                        sites.setdefault(site.node, site)
            except TypeCheckError:
                continue
        return sites

    def _add_variables(self, is_scalar_statement: bool) -> None:
        types = [_get_value_type(self.types[variable.name]) for variable in self.variables]
        for variable, value_type in zip(self.variables, types, strict=True):
            peer_count = sum(have_same_shape(value_type, other) for other in types)
            cost = 0.7 + math.log(peer_count if is_scalar_statement else max(2, peer_count))
            self._fragments[variable] = Fragment(variable, value_type, cost)
            if variable.name in self.dimension_names:
                for expression in (variable - 1, make_call(Operator.SQRT, variable)):
                    self._fragments[expression] = Fragment(expression, REAL, cost)

    def _add_fragments(self, sites: dict[Expr, Site], max_count: int, cost: float) -> None:
        selected = [
            node
            for node in sites
            if node not in self._fragments
            and node != ZERO
            and count_nodes(node) <= MAX_FRAGMENT_SIZE
            and node.operator not in (Operator.NEG, Operator.VARIABLE, Operator.INFINITY, Operator.ZEROS)
        ]
        selected = sorted(selected, key=count_nodes)[:max_count]
        for node in selected:
            self._fragments[node] = Fragment(node, sites[node].type, cost + math.log(len(selected)) / 2)

    def list_fragments(self, site: Site | None = None) -> list[Fragment]:
        """Return the fragments whose variables are in scope at `site`, or else are all free."""
        scope = (site.environment if site else self.types).keys()
        fragments = [each for each in self._fragments.values() if each.expression.free_variables <= scope]
        if site is None:
            return fragments
        return fragments + [
            Fragment(variable, site.environment[variable.name], BOUND_VARIABLE_COST)
            for variable in site.bound_variables
            if variable not in self._fragments
        ]

    def list_variables(self, site: Site, value_type: Type) -> list[Variable]:
        """Return the variables in scope at `site` whose values have the shape of `value_type`."""
        return [
            variable
            for variable in dict.fromkeys((*self.variables, *site.bound_variables))
            if have_same_shape(_get_value_type(site.environment[variable.name]), value_type)
        ]

    def select_variables(self, *type_classes: type) -> list[Variable]:
        """Return the free variables whose declared type is an instance of one of `type_classes`."""
        return [
            variable for variable in self.variables if isinstance(self.types[variable.name], type_classes)
        ]


def _get_value_type(declared: Type) -> Type:
    return declared.element if isinstance(declared, RandomType) else declared
