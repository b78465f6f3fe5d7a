"""The positions of an untyped expression that an edit may change, and the symbols that it may insert."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mplproof.analysis.lints.untyped.ellipses import COUNTER
from mplproof.analysis.lints.untyped.lookups import OPAQUE_PREFIX, is_symbol, split_lookup
from mplproof.core.expressions import Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import Path

# A scaled or shifted argument often leaves the value of these operators unchanged.
_INVARIANT_OPERATORS = (Operator.ARGMAX, Operator.ARGMIN, Operator.RELATION)
BOUNDED_OPERATORS = (Operator.SUM, Operator.PRODUCT, Operator.INTEGRAL)
ELEMENTARY_FUNCTIONS = (Operator.LOG, Operator.LN, Operator.EXP)


class Site(NamedTuple):
    node: Expr
    path: Path
    parent: Expr | None
    bound_variables: tuple[Variable, ...]
    is_index: bool  # inside a subscript or the bounds of a sum
    is_argument: bool  # inside the arguments of a function

    @property
    def is_head(self) -> bool:
        """Whether `node` is the name that its parent indexes or calls."""
        lookups = (Operator.ENTRY, Operator.APPLY, Operator.WEIGHT)
        return self.parent is not None and self.parent.operator in lookups and self.path[-1] == 0

    @property
    def is_lower_bound(self) -> bool:
        return self.parent is not None and self.parent.operator in BOUNDED_OPERATORS and self.path[-1] == 2


def walk_sites(site: Site) -> Iterator[Site]:
    node = site.node
    if node.operator in _INVARIANT_OPERATORS or (isinstance(node, Binder) and node.variable == COUNTER):
        return
    if (lookup := split_lookup(node)) and lookup.signature.name.startswith(OPAQUE_PREFIX):
        return
    if node.location is not None and site.parent is not None:
        yield site
    for position, arg in enumerate(node.args):
        bound_variables, is_index = site.bound_variables, site.is_index
        if isinstance(node, Binder) and position == 1:
            continue
        if node.operator is Operator.EXPECTATION and position:
            continue
        if isinstance(node, Binder) and position == 0:
            bound_variables += (node.variable,)
        elif position and node.operator in (Operator.ENTRY, Operator.SUM, Operator.PRODUCT):
            is_index = True
        is_argument = site.is_argument or (
            position > 0 and node.operator in (Operator.APPLY, Operator.WEIGHT)
        )
        yield from walk_sites(Site(arg, (*site.path, position), node, bound_variables, is_index, is_argument))


def is_term(site: Site) -> bool:
    """Return whether the node is a summand, or fills a side, an exponent or the argument of a function."""
    if site.parent is None or site.node.operator in (Operator.ADD, Operator.NEG):
        return False
    if site.parent.operator is Operator.POW:
        return site.path[-1] == 1
    containers = (Operator.ADD, Operator.NEG, Operator.RELATION, Operator.EXP, Operator.TANH, Operator.SQRT)
    return site.parent.operator in containers


class Vocabulary:
    """The leaves and functions of `sites`, by the position in which they can be inserted."""

    def __init__(self, sites: Sequence[Site]) -> None:
        self.numbers = dict.fromkeys(site.node.value for site in sites if isinstance(site.node, Number))
        self.heads: dict[Variable, None] = {}
        self.indices: dict[Variable, None] = {}
        self.values: dict[Variable, None] = {}
        self.factors = dict.fromkeys(site.node for site in sites if _is_scalar_factor(site))
        self.entries = dict.fromkeys(site.node for site in sites if site.node.operator is Operator.ENTRY)
        self.functions = dict.fromkeys(
            site.node.operator for site in sites if site.node.operator in ELEMENTARY_FUNCTIONS
        )
        for site in sites:
            if isinstance(site.node, Variable) and is_symbol(site.node.name):
                if site.is_head:
                    self.heads[site.node] = None
                elif site.node not in site.bound_variables:
                    (self.indices if site.is_index else self.values)[site.node] = None


def _is_scalar_factor(site: Site) -> bool:
    """Return whether the node is a free name or its power. A lone capital may be an orthogonal matrix."""
    node = site.node
    if site.is_head or site.is_index or site.is_argument:
        return False
    if isinstance(node, Variable) and node.name[0].isupper() and node.name not in ("N", "T"):
        return False
    base = node.args[0] if node.operator in (Operator.POW, Operator.SQRT) else node
    return isinstance(base, Variable) and node.free_variables.isdisjoint(
        each.name for each in site.bound_variables
    )
