"""Derivatives in floating point: analytic for a model's functions, and by finite differences otherwise."""

from collections.abc import Callable

lazy import numpy as np

from mplproof.core.expressions import Apply, Binder, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.numeric.evaluation.compiler import Compiled, Context, compile_value
from mplproof.numeric.evaluation.linear_algebra import from_matrix, get_magnitude, to_matrix
from mplproof.numeric.model import APPROXIMATE_TOLERANCE, Bindings, FloatValue, Model, list_entries

RELATIVE_STEP = 2**-11
MAX_STEP_DISAGREEMENT = 1e-4  # between the differences at one and two steps; more suggests a kink or a pole

type _Function = Callable[[FloatValue], FloatValue]


def compile_derivative(node: Expr, context: Context) -> Compiled:
    body_node, variable = node.args[:2]
    assert isinstance(variable, Variable)
    body, point = compile_value(body_node, context), compile_value(node.args[-1], context)
    head = _compile_applied_function(node, context)

    def differentiate(model: Model, bindings: Bindings) -> FloatValue:
        center = point(model, bindings)
        if head and hasattr(closed_form := head(model, bindings), "compute_gradient"):
            is_gradient = node.operator is Operator.GRADIENT
            return (closed_form.compute_gradient if is_gradient else closed_form.compute_hessian)(center)
        model.tolerance = APPROXIMATE_TOLERANCE

        def function(argument: FloatValue) -> FloatValue:
            model.count_steps(12)
            return body(model, {**bindings, variable.name: argument})

        def compute_gradient(argument: FloatValue) -> FloatValue:
            return from_matrix(np.reshape(_list_partials(function, argument), to_matrix(argument).shape))

        function(center)
        if node.operator is Operator.GRADIENT:
            return compute_gradient(center)
        partials = _list_partials(compute_gradient if node.operator is Operator.HESSIAN else function, center)
        return (
            partials[0]
            if node.operator is Operator.DIFF
            else from_matrix(np.array(list(map(list_entries, partials))).T)
        )

    return differentiate


def _compile_applied_function(node: Expr, context: Context) -> Compiled | None:
    """Compile f if `node` is the gradient or the Hessian of `f(x)` in x."""
    match node:
        case Binder(Operator.GRADIENT | Operator.HESSIAN, Apply(Operator.APPLY, (head, argument)), variable):
            if argument == variable and variable.name not in head.free_variables:
                return compile_value(head, context)
    return None


def _list_partials(function: _Function, center: FloatValue) -> list[FloatValue]:
    """Return the derivative in each entry of `center`, by central differences of order 4."""
    matrix, partials = to_matrix(center), []
    step = RELATIVE_STEP * (get_magnitude(center) or 1.0)
    for direction in np.eye(matrix.size):
        offset = step * direction.reshape(matrix.shape)
        values = [function(from_matrix(matrix + multiple * offset)) for multiple in (-2, -1, 1, 2)]
        narrow, wide = (values[2] - values[1]) / (2 * step), (values[3] - values[0]) / (4 * step)
        partials.append((4 * narrow - wide) / 3)
        scale = get_magnitude(narrow) + max(map(get_magnitude, values)) * RELATIVE_STEP / step + 1e-2
        if get_magnitude(narrow - wide) > MAX_STEP_DISAGREEMENT * scale:
            raise ValueError("the finite differences do not converge")
    return partials
