"""Gradients by reverse accumulation: the adjoint of each operand follows from that of its parent."""

from typing import TYPE_CHECKING

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name, substitute
from mplproof.core.typecheck import infer_bound_type
from mplproof.core.types import REAL
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.definedness import list_sufficient_conditions
from mplproof.kernel.typed.polynomials import (
    ZERO,
    Polynomial,
    get_integer_value,
    make_matrix_product,
    make_product,
    make_sum,
)
from mplproof.kernel.typed.positivity import transpose
from mplproof.kernel.typed.propositions import make_range

if TYPE_CHECKING:
    from mplproof.kernel.typed.normal_form.normalizer import Normalizer


def normalize_derivative(normalizer: Normalizer, node: Expr) -> Polynomial | None:
    """Return a gradient or a scalar derivative whose body is evidently smooth at its point, or None."""
    context = normalizer.context
    body, variable, point = (*node.args, node.args[1])[:3]
    if not isinstance(variable, Variable) or (
        node.operator is Operator.DIFF and context.environment[variable.name] is not REAL
    ):
        return None
    gradient = Binder(Operator.GRADIENT, body, variable, (point,))
    if not context.is_scalar(body if node.operator is Operator.DIFF else Number(0)):
        return None
    if not any(all(map(context.is_established, each)) for each in list_sufficient_conditions(gradient)):
        return None
    argument = Variable(make_fresh_name("_k", context.environment.keys()))
    body = instantiate_body(gradient, argument)
    inner = Context(
        {**context.environment, argument.name: infer_bound_type(gradient, context.environment)}, ()
    )
    if body.operator is Operator.APPLY and [
        each for each in body.args if argument.name in each.free_variables
    ] == [argument]:
        operands = [each if each == argument else normalizer.simplify(each) for each in body.args]
        return normalizer.make_atom(
            gradient.with_args(body.with_args(*operands), argument, normalizer.simplify(point))
        )
    try:
        contributions = list_gradient_terms(inner, body, Number(1), argument.name)
    except KernelError:
        return None
    result = substitute(make_sum(contributions), {argument.name: point})
    return (normalizer.normalize(result) if context.is_defined(result) else None) if contributions else ZERO


def list_gradient_terms(context: Context, node: Expr, adjoint: Expr, name: str) -> list[Expr]:
    """Return the terms of the gradient of inner(`adjoint`, `node`) in `name`, at a fixed `adjoint`."""
    if name not in node.free_variables:
        return []
    if isinstance(node, Variable):
        return [adjoint]
    if isinstance(node, Binder) and node.operator is Operator.SUM:
        inner, index = context.bind(make_range(*node.operands))
        terms = list_gradient_terms(inner, instantiate_body(node, index), adjoint, name)
        return [node.with_args(term, index, *node.operands) for term in terms]
    if node.operator is Operator.EXPECTATION and context.is_deterministic(adjoint):
        return [
            node.with_args(term, *node.args[1:])
            for term in list_gradient_terms(context, node.args[0], adjoint, name)
        ]
    if node.operator is Operator.POW and node.args[0].operator is Operator.NORM:
        exponent = get_integer_value(node.args[1])
        if exponent is not None and exponent % 2 == 0:
            (array,) = node.args[0].args
            return list_gradient_terms(
                context, make_call(Operator.INNER, array, array) ** (exponent // 2), adjoint, name
            )
    return [
        term
        for position, operand in enumerate(node.args)
        if name in operand.free_variables
        for term in list_gradient_terms(
            context, operand, _get_operand_adjoint(context, node, position, adjoint), name
        )
    ]


def _get_operand_adjoint(context: Context, node: Expr, position: int, adjoint: Expr) -> Expr:
    """Return the gradient of inner(`adjoint`, `node`) with respect to the operand at `position`."""
    operand, before, after = node.args[position], node.args[:position], node.args[position + 1 :]
    match node.operator:
        case Operator.ADD:
            return adjoint
        case Operator.NEG:
            return -adjoint
        case Operator.MUL:
            others = make_product([*before, *after])
            return (
                adjoint * others if context.is_scalar(others) else make_call(Operator.INNER, adjoint, others)
            )
        case Operator.DIV:
            return -make_call(Operator.INNER, adjoint, node) / operand if position else adjoint / after[0]
        case Operator.MATMUL:
            return make_matrix_product(
                [*map(transpose, reversed(before)), adjoint, *map(transpose, reversed(after))]
            )
        case Operator.TRANSPOSE:
            return transpose(adjoint)
        case Operator.INNER:
            return adjoint * node.args[1 - position]
        case Operator.TRACE:
            return adjoint * make_call(Operator.IDENTITY, context.infer_shape(operand)[0])
        case Operator.INVERSE:
            return -make_matrix_product([transpose(node), adjoint, transpose(node)])
        case Operator.DETERMINANT:
            return adjoint * node * transpose(make_call(Operator.INVERSE, operand))
        case Operator.MATRIX_POWER if (count := get_integer_value(node.args[1])) in range(1, 5):
            product = make_call(
                Operator.MATMUL,
                *[operand] * (count or 0),
                make_call(Operator.IDENTITY, context.infer_shape(operand)[0]),
            )
            return make_sum(
                [_get_operand_adjoint(context, product, index, adjoint) for index in range(count or 0)]
            )
        case Operator.NORM | Operator.ABS:
            return adjoint * operand / node
        case Operator.APPLY if context.is_scalar(node):
            variable = Variable(make_fresh_name("z", context.environment.keys()))
            return adjoint * Binder(
                Operator.GRADIENT, node.with_args(*before, variable, *after), variable, (operand,)
            )
    return adjoint * _differentiate_function(node, position)


def _differentiate_function(node: Expr, position: int) -> Expr:
    """Return the partial derivative of a scalar function with respect to its operand at `position`."""
    operand = node.args[position]
    match node.operator:
        case Operator.POW if position == 0:
            count = get_integer_value(node.args[1])
            return node.args[1] * operand ** (node.args[1] - 1 if count is None else count - 1)
        case Operator.POW:
            return node * make_call(Operator.LN, node.args[0])
        case Operator.EXP:
            return node
        case Operator.LN:
            return 1 / operand
        case Operator.SQRT:
            return 1 / (2 * node)
        case Operator.SIN:
            return make_call(Operator.COS, operand)
        case Operator.COS:
            return -make_call(Operator.SIN, operand)
        case Operator.TANH:
            return 1 - node**2
    raise KernelError(f"{node.operator} has no derivative in the normal form")
