"""Properties of vectors, matrices and random variables that a statement may have failed to assume."""

from collections.abc import Iterator
from itertools import combinations

from mplproof.core.expressions import INFINITY, Binder, Expr, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import make_fresh_name, substitute, walk
from mplproof.core.types import MatrixType, RandomType, ScalarType, SequenceType, VectorType
from mplproof.repair.mutations.bounds import Restriction
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.mutations.probability import NO_CONDITION

ANALOGY_COST = 0.3  # of assuming for one variable what is assumed for another of its type
# Bounds on every entry of a vector, or on a random variable, with their costs.
ELEMENT_BOUNDS = ((">=", 0, 0.5), (">", 0, 0.8), ("<=", 1, 1.2), (">=", 1, 2.0), (">=", -1, 2.2))


def generate_properties(statement: Statement, inventory: Inventory) -> Iterator[Restriction]:
    """Yield hypotheses on the variables of the claim of `statement` that are not scalars."""
    types = inventory.types
    variables = [
        variable
        for variable in inventory.variables
        if variable.name in statement.claim.free_variables
        and not isinstance(types[variable.name], ScalarType)
    ]
    options: list[tuple[Expr, float]] = []
    for variable in variables:
        options += _list_own_properties(statement, variable, inventory)
    for first, second in combinations(variables, 2):
        if types[first.name] == types[second.name]:
            options += _list_joint_properties(first, second, inventory)
            options += _list_analogies(statement, first, second) + _list_analogies(statement, second, first)
    for hypothesis, cost in options:
        if hypothesis not in statement.given:
            yield Restriction((hypothesis,), cost)


def _list_analogies(statement: Statement, source: Variable, target: Variable) -> list[tuple[Expr, float]]:
    return [
        (substitute(hypothesis, {source.name: target}), ANALOGY_COST)
        for hypothesis in statement.given
        if source.name in hypothesis.free_variables and target.name not in hypothesis.free_variables
    ]


def _list_own_properties(
    statement: Statement, variable: Variable, inventory: Inventory
) -> list[tuple[Expr, float]]:
    declared = inventory.types[variable.name]
    index = _choose_index(statement)
    entry = make_call(Operator.ENTRY, variable, index)
    has_entries = any(
        node.operator is Operator.ENTRY and node.args[0] == variable for node in walk(statement.claim)
    )
    match declared:
        case MatrixType(rows, columns):
            return _list_matrix_properties(variable, rows, columns)
        case VectorType(size) if has_entries:
            total = make_call(Operator.SUM, entry, index, 1, size)
            bounds = _bound_entries(entry, index, make_call(Operator.RANGE, 1, size))
            return [*bounds, (make_relation(total, "=", 1), 1.0), (make_relation(total, "=", 0), 1.5)]
        case VectorType():
            norm = make_call(Operator.NORM, variable)
            conditions = (("=", 1, 1.0), ("<=", 1, 1.2), (">", 0, 1.0))
            return [(make_relation(norm, comparator, limit), cost) for comparator, limit, cost in conditions]
        case SequenceType(ScalarType()):
            return _bound_entries(entry, index, make_call(Operator.RANGE, 0, INFINITY))
        case RandomType(ScalarType()):
            mean = make_call(Operator.EXPECTATION, variable, NO_CONDITION)
            bounds = [
                (make_relation(variable, comparator, limit), cost)
                for comparator, limit, cost in ELEMENT_BOUNDS
            ]
            return [*bounds, (make_relation(mean, "=", 0), 0.8)]
    return []


def _choose_index(statement: Statement) -> Variable:
    """Return the first index that `statement` binds, or else a new one."""
    nodes = [*walk(proposition) for proposition in (*statement.given, statement.claim)]
    indices = (
        node.variable
        for node in nodes
        if node.operator in (Operator.FORALL, Operator.SUM) and isinstance(node, Binder)
    )
    declared_names = {name for name, _ in statement.variables}
    return next(
        (index for index in indices if index.name not in declared_names),
        Variable(make_fresh_name("i", declared_names)),
    )


def _bound_entries(entry: Expr, index: Variable, domain: Expr) -> list[tuple[Expr, float]]:
    return [
        (make_call(Operator.FORALL, make_relation(entry, comparator, limit), index, domain), cost)
        for comparator, limit, cost in ELEMENT_BOUNDS
    ]


def _list_matrix_properties(matrix: Variable, rows: Expr, columns: Expr) -> list[tuple[Expr, float]]:
    transposed = make_call(Operator.TRANSPOSE, matrix)
    gram_matrix = make_call(Operator.MATMUL, transposed, matrix)
    orthonormality = make_relation(gram_matrix, "=", make_call(Operator.IDENTITY, columns)), 2.0
    if rows != columns:
        return [orthonormality]
    zeros = make_call(Operator.ZEROS, rows, columns)
    return [
        (make_relation(matrix, "=", transposed), 0.2),
        (make_relation(matrix, "succeq", zeros), 0.7),
        (make_relation(matrix, "succ", zeros), 1.0),
        (make_relation(make_call(Operator.DETERMINANT, matrix), "!=", 0), 0.5),
        orthonormality,
    ]


def _list_joint_properties(
    first: Variable, second: Variable, inventory: Inventory
) -> list[tuple[Expr, float]]:
    match inventory.types[first.name]:
        case RandomType(element):
            joints = [make_call(Operator.JOINT, variable) for variable in (first, second)]
            independence = make_relation(make_call(Operator.INFORMATION, *joints, NO_CONDITION), "=", 0)
            covariance = make_relation(make_call(Operator.COVARIANCE, first, second, NO_CONDITION), "=", 0)
            return (
                [(independence, 0.0), (covariance, 1.0)]
                if isinstance(element, ScalarType)
                else [(independence, 0.0)]
            )
        case VectorType():
            return [(make_relation(make_call(Operator.INNER, first, second), "=", 0), 2.0)]
        case MatrixType(rows, columns) if rows == columns:
            products = make_call(Operator.MATMUL, first, second), make_call(Operator.MATMUL, second, first)
            return [(make_relation(products[0], "=", products[1]), 2.0)]
    return []
