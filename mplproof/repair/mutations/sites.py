"""The subexpressions of a proposition that an author wrote, with their types and the variables in scope."""

from collections.abc import Iterator
from typing import NamedTuple

from mplproof.core.expressions import Binder, Expr, Relation, Variable
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, RANGE_OPERATORS, Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.core.traversal import Path
from mplproof.core.typecheck import Environment, TypeCheckError, get_shape, infer_bound_type, infer_type
from mplproof.core.types import BOOLEAN, REAL, MatrixType, ScalarType, Type

_IMPLICIT_OPERANDS = (Operator.IDENTITY, Operator.ZEROS, Operator.ONES, Operator.REALS, Operator.JOINT)
_DERIVATIVES = (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)


class Site(NamedTuple):
    """`node` at `path`. `environment` has the types of the free variables and of `bound_variables`."""

    path: Path
    node: Expr
    type: Type
    environment: Environment
    parent: Operator | None = None
    bound_variables: tuple[Variable, ...] = ()
    is_term: bool = False  # of a sum, up to its sign

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.type, ScalarType)

    @property
    def is_numeric(self) -> bool:
        """Whether it is a scalar, a vector or a matrix."""
        return self.is_scalar or get_shape(self.type) is not None

    @property
    def is_square_matrix(self) -> bool:
        return isinstance(self.type, MatrixType) and self.type.rows == self.type.columns

    @property
    def is_bracketed(self) -> bool:
        location = self.node.location
        return location is not None and location.outer != location.span

    @property
    def is_side(self) -> bool:
        """Whether it is a side of a relation, or the body of a side of an asymptotic one."""
        return self.parent in (Operator.RELATION, Operator.LAMBDA)

    @property
    def is_exponent(self) -> bool:
        return self.parent in (Operator.POW, Operator.MATRIX_POWER) and self.path[-1] == 1

    @property
    def is_index(self) -> bool:
        return self.parent is Operator.ENTRY and self.path[-1] > 0

    @property
    def is_limit(self) -> bool:
        """Whether it is a limit of a sum, a product or a series."""
        is_range_limit = self.parent in (*RANGE_OPERATORS, Operator.SERIES) and self.path[-1] > 1
        return is_range_limit or self.parent is Operator.RANGE

    def admits(self, replacement: Expr) -> bool:
        """Return whether `replacement` is well typed here, and has the shape of the node."""
        try:
            return have_same_shape(infer_type(replacement, self.environment), self.type)
        except TypeCheckError:
            return False


def have_same_shape(first: Type, second: Type) -> bool:
    if isinstance(first, ScalarType) and isinstance(second, ScalarType):
        return True
    return first == second or (get_shape(first) is not None and get_shape(first) == get_shape(second))


def generate_sites(proposition: Expr, environment: Environment, root: Path = ()) -> Iterator[Site]:
    """Yield the sites of `proposition`, parents first. `root` is the path of `proposition` itself."""
    is_untyped = is_scalar_expression(proposition) and all(
        isinstance(environment[name], ScalarType) for name in proposition.free_variables
    )
    stack = [Site(root, proposition, BOOLEAN, environment)]
    while stack:
        site = stack.pop()
        yield site
        node = site.node
        is_term = node.operator is Operator.ADD or (node.operator is Operator.NEG and site.is_term)
        for index in reversed(_list_written_arguments(node)):
            child, scope, bound_variables = node.args[index], site.environment, site.bound_variables
            if isinstance(node, Binder) and index == 0:
                scope = {**scope, node.variable.name: infer_bound_type(node, scope)}
                bound_variables = (*bound_variables, node.variable)
            child_type = REAL if is_untyped else infer_type(child, scope)
            path = (*site.path, index)
            stack.append(Site(path, child, child_type, scope, node.operator, bound_variables, is_term))


def _list_written_arguments(node: Expr) -> list[int]:
    """Return the indices of the arguments of `node` that are expressions in the source text."""
    if node.operator in (*_IMPLICIT_OPERANDS, Operator.MATRIX):
        return []
    indices = [index for index, arg in enumerate(node.args) if arg.operator is not Operator.JOINT]
    if isinstance(node, Binder) or node.operator is Operator.DIFF:
        indices.remove(1)
    if node.operator in _DERIVATIVES and node.args[2] == node.args[1]:
        indices.remove(2)
    return indices


def is_asymptotic(proposition: Expr) -> bool:
    return isinstance(proposition, Relation) and proposition.comparators[0] in ASYMPTOTIC_COMPARATORS
