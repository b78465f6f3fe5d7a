"""Sign analysis: an over-approximation of the signs of the entries of a typed expression.

Its success also shows that the expression is defined and finite for all values of the varying variables.
"""

from collections.abc import Mapping
from functools import reduce

from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body
from mplproof.kernel.errors import KernelError
from mplproof.kernel.instantiation.arrays import get_entries
from mplproof.kernel.instantiation.expansion import ENTIRE_OPERATORS, Expander
from mplproof.kernel.instantiation.propositions import enumerate_scopes
from mplproof.kernel.instantiation.values import Closure, RandomValue, Value

type Signs = frozenset[int]

POSITIVE, ZERO_ONLY, NONNEGATIVE, ANY_SIGN = map(frozenset[int], ({1}, {0}, {0, 1}, {-1, 0, 1}))
_TOTAL_OPERATORS = ENTIRE_OPERATORS | {
    *(Operator.MATMUL, Operator.INNER, Operator.HADAMARD, Operator.TRACE, Operator.DETERMINANT),
    *(Operator.DIAGONAL, Operator.VECTOR, Operator.FLOOR, Operator.CEIL),
}


def get_value_signs(expander: Expander, value: Value) -> Signs:
    if isinstance(value, RandomValue):
        return frozenset().union(*[get_value_signs(expander, each) for each in value.by_outcome])
    entries = get_entries(expander.to_array(value))
    if not all(map(expander.is_finite, entries)):
        raise KernelError("a value is not finite")
    return frozenset(map(expander.compare, entries))


def _add_signs(left: Signs, right: Signs) -> Signs:
    return frozenset().union(*[ANY_SIGN if a * b < 0 else {a or b} for a in left for b in right])


def _multiply_signs(left: Signs, right: Signs) -> Signs:
    return frozenset({a * b for a in left for b in right})


def infer_signs(
    expander: Expander, node: Expr, varying: Mapping[str, Signs], sequences: Mapping[str, Signs]
) -> Signs:
    """Return the possible signs of the entries of `node`, or raise `KernelError` if it may be undefined.

    `varying` has the signs of integer variables, and `sequences` those of all entries of each sequence.
    """
    if node.free_variables.isdisjoint(varying):
        values = [expander.expand(node, scope) for scope in enumerate_scopes(expander, node)]
        return frozenset().union(*[get_value_signs(expander, value) for value in values])

    def infer_operand(operand: Expr) -> Signs:
        return infer_signs(expander, operand, varying, sequences)

    match node:
        case Variable(name):
            return varying[name]
        case Apply(Operator.ENTRY, (Variable(name), index)) if name in sequences and name not in varying:
            if _is_integer_form(index, varying):
                return sequences[name]
        case Apply(Operator.ENTRY, (Variable(name), index)) if _is_closed_form(expander, name, varying):
            closure = expander.variables[name]
            assert isinstance(closure, Closure)
            return infer_operand(instantiate_body(closure.function, index))
        case Apply(Operator.APPLY, (Variable(name), *arguments)) if _is_closed_form(expander, name, varying):
            for argument in arguments:
                infer_operand(argument)
            return ANY_SIGN
        case Binder(Operator.GRADIENT, Apply(Operator.APPLY, (Variable(name), argument)), variable, (point,)):
            if argument == variable != Variable(name) and _is_closed_form(expander, name, varying):
                return infer_operand(point) | ANY_SIGN
        case Binder(Operator.SUM, body, variable, (Number(low), high)) if low >= 0 and low.denominator == 1:
            if _is_integer_form(high, varying):
                term_signs = infer_signs(
                    expander, body, {**varying, variable.name: POSITIVE if low else NONNEGATIVE}, sequences
                )
                has_terms = low <= 1 and isinstance(high, Variable) and varying[high.name] == POSITIVE
                return _add_signs(term_signs, term_signs) | (frozenset() if has_terms else ZERO_ONLY)
        case Apply(Operator.EXPECTATION, (body, joint)):
            for part in joint.args:
                infer_operand(part)
            return _add_signs(infer_operand(body), infer_operand(body))
        case Apply(Operator.POW, (base, exponent)):
            return _infer_power_signs(infer_operand(base), exponent, infer_operand(exponent))
        case Apply():
            return _combine_signs(node.operator, list(map(infer_operand, node.args)))
    raise KernelError(f"cannot show that `{node.operator}` is defined at every index")


def _is_closed_form(expander: Expander, name: str, varying: Mapping[str, Signs]) -> bool:
    """The formula for a function in a model is entire: `values.read_value` checks that."""
    return name not in varying and isinstance(expander.variables.get(name), Closure)


def _is_integer_form(node: Expr, varying: Mapping[str, Signs]) -> bool:
    """Return whether `node` is a sum of integers and of varying variables, which are indices."""
    match node:
        case Number(value):
            return bool(value.denominator == 1)
        case Variable(name):
            return name in varying
    return node.operator in (Operator.ADD, Operator.NEG) and all(
        _is_integer_form(arg, varying) for arg in node.args
    )


def _infer_power_signs(base_signs: Signs, exponent: Expr, exponent_signs: Signs) -> Signs:
    if base_signs == POSITIVE or (base_signs <= NONNEGATIVE and exponent_signs == POSITIVE):
        return base_signs
    if isinstance(exponent, Number) and exponent.value > 0 and exponent.value.denominator == 1:
        return base_signs if exponent.value % 2 else frozenset(map(abs, base_signs))
    raise KernelError("cannot show that a power is defined at every index")


def _combine_signs(operator: Operator, operands: list[Signs]) -> Signs:
    first = operands[0]
    match operator:
        case Operator.ADD:
            return reduce(_add_signs, operands)
        case Operator.MUL:
            return reduce(_multiply_signs, operands)
        case Operator.DIV if 0 not in operands[1]:
            return _multiply_signs(*operands)
        case Operator.NEG:
            return frozenset({-sign for sign in first})
        case Operator.ABS:
            return frozenset(map(abs, first))
        case Operator.NORM:
            return NONNEGATIVE if 0 in first else POSITIVE
        case Operator.MIN | Operator.MAX:
            select = min if operator is Operator.MIN else max
            return reduce(
                lambda left, right: frozenset({select(a, b) for a in left for b in right}), operands
            )
        case Operator.TRANSPOSE:
            return first
        case Operator.SQRT if first <= NONNEGATIVE:
            return first
        case Operator.LN | Operator.LOG | Operator.LOG2 if first == POSITIVE:
            return ANY_SIGN
        case Operator.EXP:
            return POSITIVE
    if operator in _TOTAL_OPERATORS:
        return ANY_SIGN
    raise KernelError(f"cannot show that `{operator}` is defined at every index")
