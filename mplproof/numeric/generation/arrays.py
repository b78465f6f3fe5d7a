"""Maps parameters to a vector or a matrix with the structure that its requirements state."""

from collections.abc import Sequence

lazy import numpy as np

from mplproof.core.expressions import Apply, make_call
from mplproof.core.operators import SEMIDEFINITE_COMPARATORS, Operator
from mplproof.core.traversal import walk
from mplproof.numeric.evaluation.linear_algebra import from_matrix, to_matrix
from mplproof.numeric.generation.constraints import is_equation
from mplproof.numeric.generation.projection import project_entries
from mplproof.numeric.generation.requirements import Requirement
from mplproof.numeric.generation.scalars import Drawn
from mplproof.numeric.model import FloatValue, list_entries


def find_definition(requirements: Sequence[Requirement]) -> Drawn | None:
    """Return the value that one of `requirements` equates the unknown to."""
    for requirement in requirements:
        if (bound := requirement.constraint.bound) and bound[0] == "=":
            return Drawn(requirement.evaluate(bound[1]), bound[1], requirement)
    return None


def draw_array(parameters: FloatValue, requirements: Sequence[Requirement]) -> FloatValue:
    """Return an array with the shape of the 2-D array `parameters` that meets `requirements`."""
    if not requirements:
        return from_matrix(parameters)
    bounds = [
        (bound[0], each.evaluate(bound[1])) for each in requirements if (bound := each.constraint.bound)
    ]
    anchors = [value for _, value in bounds] + [*_find_centers(each) for each in requirements]
    structured = _apply_structure(parameters, requirements, bounds)
    matrix = parameters if structured is None else structured
    for comparator, limit in bounds:
        if comparator[0] in "<>":  # in every entry
            is_violated = matrix < limit if comparator[0] == ">" else matrix > limit
            matrix = np.where(is_violated, 2 * limit - matrix, matrix)

    def make_array(entries: list[float]) -> FloatValue:
        return from_matrix(np.array(entries).reshape(matrix.shape))

    anchor_entries = [
        entries for anchor in anchors if any(entries := list_entries(anchor)) and len(entries) == matrix.size
    ]
    return project_entries(
        list_entries(matrix), make_array, requirements, anchor_entries, structured is not None
    )


def _find_centers(requirement: Requirement) -> list[FloatValue]:
    """Return the value of c for each `unknown - c` or `c - unknown` in the requirement."""
    unknown, centers = requirement.constraint.unknown, []
    for node in () if requirement.constraint.is_quantified else walk(requirement.constraint.body):
        match node:
            case Apply(
                Operator.NORM | Operator.P_NORM,
                (Apply(Operator.ADD, (left, Apply(Operator.NEG, (right,)))), *_),
            ):
                center = right if left == unknown else left
                is_visible = center.free_variables <= requirement.constraint.body.free_variables - {
                    unknown.name
                }
                if unknown in (left, right) and is_visible:
                    centers.append(requirement.evaluate(center))
    return centers


def _apply_structure(
    parameters: FloatValue, requirements: Sequence[Requirement], bounds: Sequence[tuple[str, FloatValue]]
) -> FloatValue | None:
    """Return a semidefinite, orthogonal, idempotent or symmetric matrix, if a requirement asks for one."""
    order_bounds = [bound for bound in bounds if bound[0] in SEMIDEFINITE_COMPARATORS]
    if order_bounds:
        comparator, limit = max(order_bounds, key=lambda bound: bound[0].startswith("succ"))
        gram_matrix = parameters @ parameters.T
        if not comparator.endswith("eq") and np.linalg.matrix_rank(parameters) < len(parameters):
            gram_matrix += np.eye(len(parameters))
        return to_matrix(limit) + (gram_matrix if comparator.startswith("succ") else -gram_matrix)
    unknown = requirements[0].constraint.unknown
    transposed = make_call(Operator.TRANSPOSE, unknown)
    equations = [set(body.args) for each in requirements if is_equation(body := each.constraint.proposition)]
    gram_matrices = {
        make_call(Operator.MATMUL, transposed, unknown),
        make_call(Operator.MATMUL, unknown, transposed),
    }
    squares = make_call(Operator.MATMUL, unknown, unknown), make_call(Operator.MATRIX_POWER, unknown, 2)
    is_symmetric = {unknown, transposed} in equations
    if {transposed, make_call(Operator.INVERSE, unknown)} in equations or any(
        sides & gram_matrices and any(side.operator is Operator.IDENTITY for side in sides)
        for sides in equations
    ):
        return _make_orthogonal(parameters, is_symmetric)
    if any({unknown, square} in equations for square in squares):
        column, row = parameters[:, :1], parameters[:, :1].T if is_symmetric else parameters[:1]
        projector = column @ row / (row @ column)
        return projector if parameters[-1, -1] > 0 else np.eye(len(projector)) - projector
    return np.triu(parameters) + np.triu(parameters, 1).T if is_symmetric else None


def _make_orthogonal(parameters: FloatValue, is_symmetric: bool) -> FloatValue:
    """Return orthonormal rows or columns from a product of reflections, which keeps the entries rational."""
    normals = parameters if parameters.shape[0] <= parameters.shape[1] else parameters.T
    product = np.eye(normals.shape[1])
    for normal in normals[: 1 if is_symmetric else 2]:
        if normal.any():
            product -= 2 * np.outer(product @ normal, normal) / (normal @ normal)
    return product[: parameters.shape[0], : parameters.shape[1]]
