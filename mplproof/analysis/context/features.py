"""The subterms by which formulas are indexed, matched and compared."""

from collections.abc import Iterator, Set
from functools import lru_cache

from mplproof.analysis.context.canonical import get_comparison_key
from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import Category, Operator

type HeadKey = tuple[Operator, str]  # an operator, and the symbol that it applies or indexes, if any

LOOKUP_OPERATORS = (Operator.ENTRY, Operator.APPLY)
DERIVATIVE_OPERATORS = (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)
_STRUCTURAL_CATEGORIES = (Category.ARITHMETIC, Category.LOGIC, Category.DOMAIN, Category.CONTAINER)
_STRUCTURAL_OPERATORS = (Operator.NUMBER, Operator.PI, Operator.E, Operator.INFINITY, Operator.JOINT)


def _walk_atoms(expression: Expr) -> Iterator[Expr]:
    operator = expression.operator
    if operator.category not in _STRUCTURAL_CATEGORIES and operator not in _STRUCTURAL_OPERATORS:
        yield expression
    if operator is Operator.ENTRY and isinstance(expression.args[0], Variable):
        return
    if isinstance(expression, Binder):
        yield from (atom for atom in get_atoms(expression.body) if atom != expression.variable)
        args = expression.operands
    else:
        args = expression.args[1:] if operator is Operator.APPLY else expression.args
    for arg in args:
        yield from get_atoms(arg)


@lru_cache(8192)
def get_atoms(expression: Expr) -> tuple[Expr, ...]:
    """Return the distinct subterms of `expression` that are not arithmetic, a constant or an index."""
    return tuple(dict.fromkeys(_walk_atoms(expression)))


@lru_cache(8192)
def get_features(expression: Expr) -> frozenset[Expr]:
    """Return the comparison keys of the atoms of `expression`, except those inside a derivative."""
    atoms = get_atoms(expression)
    differentiated_names = {
        atom.variable.name
        for atom in atoms
        if isinstance(atom, Binder) and atom.operator in DERIVATIVE_OPERATORS
    } - expression.free_variables
    return frozenset(
        get_comparison_key(atom) for atom in atoms if atom.free_variables.isdisjoint(differentiated_names)
    )


def get_head_key(atom: Expr, parameters: Set[str] = frozenset()) -> HeadKey:
    """Return the key that `atom` shares with all that it can match. A name in `parameters` is no symbol."""
    head = atom.args[0] if atom.operator in LOOKUP_OPERATORS else atom
    is_symbol = isinstance(head, Variable) and head.name not in parameters
    return atom.operator, head.name if isinstance(head, Variable) and is_symbol else ""
