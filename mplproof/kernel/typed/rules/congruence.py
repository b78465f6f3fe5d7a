"""Congruence: two applications of one operator compare as their operands do."""

from mplproof.core.expressions import Binder, Expr, Variable, make_call, make_relation
from mplproof.core.operators import Category, Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name
from mplproof.core.typecheck import get_shape
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.polynomials import make_comparison_key
from mplproof.kernel.typed.propositions import DERIVATIVE_BINDERS, get_domain, make_forall
from mplproof.kernel.typed.rules.theorems import Instance, theorem

# Strictly increasing on their whole domains.
INCREASING_FUNCTIONS = (
    *(Operator.EXP, Operator.LN, Operator.SQRT, Operator.SINH, Operator.TANH, Operator.ATAN),
    *(Operator.ERF, Operator.ASINH),
)
# Nondecreasing in every operand.
_MONOTONE_FUNCTIONS = (Operator.MIN, Operator.MAX, Operator.FLOOR, Operator.CEIL, Operator.ADD)
_MONOTONE_BINDERS = (
    *(Operator.SUM, Operator.SUM_OVER, Operator.SERIES),
    *(Operator.MAX_OVER, Operator.MIN_OVER, Operator.SUPREMUM, Operator.INFIMUM),
)
_PRODUCTS = (Operator.PRODUCT, Operator.PRODUCT_OVER)
_VALUE_CATEGORIES = (Category.ARITHMETIC, Category.FUNCTION, Category.LINEAR_ALGEBRA, Category.TABLE)


def _is_same(first: Expr, second: Expr) -> bool:
    return make_comparison_key(first) == make_comparison_key(second)


@theorem("congruence", "expression", "text", "expression")
def compare_applications(context: Context, left: Expr, comparator: str, right: Expr) -> Instance:
    """A function takes equal values at equal operands, and a monotone one preserves their order.

    A binder is a function of the values of its body on its domain; an expectation, at the outcomes.
    """
    has_same_head = left.operator is right.operator and len(left.args) == len(right.args)
    if not has_same_head or comparator not in ("=", "<=", "<") or left.with_args(*right.args) != right:
        raise KernelError("congruence needs one operator on both sides, and =, <= or <")
    if isinstance(left, Binder) and isinstance(right, Binder):
        conditions = _compare_binders(context, left, comparator, right)
    elif left.operator is Operator.EXPECTATION and all(
        map(_is_same, left.args[1:], right.args[1:], strict=True)
    ):
        conditions = [make_relation(left.args[0], comparator, right.args[0])]
    elif left.operator is Operator.INDICATOR and comparator != "<":
        directions = [(left, right), (right, left)] if comparator == "=" else [(left, right)]
        conditions = [
            make_call(Operator.IMPLIES, *first.args, each)
            for first, second in directions
            for each in second.args
        ]
    elif comparator == "=":
        conditions = _equate_operands(context, left, right)
    else:
        conditions = _order_operands(left, comparator, right)
    return Instance(conditions, [make_relation(left, comparator, right)])


def _equate_operands(context: Context, left: Expr, right: Expr) -> list[Expr]:
    if left.operator.category not in _VALUE_CATEGORIES and left.operator is not Operator.RELATIVE_ENTROPY:
        raise KernelError(f"{left.operator} is not a function of the values of its operands")
    pairs = [pair for pair in zip(left.args, right.args, strict=True) if not _is_same(*pair)]
    has_different_array = left.operator is Operator.ENTRY and not _is_same(left.args[0], right.args[0])
    if has_different_array or any(get_shape(context.infer_type(first)) is None for first, _ in pairs):
        raise KernelError("the operands that differ must be numbers or arrays, and not be subscripted")
    return [make_relation(first, "=", second) for first, second in pairs]


def _order_operands(left: Expr, comparator: str, right: Expr) -> list[Expr]:
    pairs = list(zip(left.args, right.args, strict=True))
    if left.operator in INCREASING_FUNCTIONS or (left.operator in _MONOTONE_FUNCTIONS and comparator == "<="):
        return [make_relation(first, comparator, second) for first, second in pairs]
    if left.operator is Operator.POW and _is_same(*pairs[1]):
        (base, larger_base), (exponent, _) = pairs
        return [
            make_relation(0, "<=", base),
            make_relation(0, comparator, exponent),
            make_relation(base, comparator, larger_base),
        ]
    raise KernelError(f"{left.operator} is not known to be monotone")


def _compare_binders(context: Context, left: Binder, comparator: str, right: Binder) -> list[Expr]:
    variable = Variable(make_fresh_name(left.variable.name, context.environment.keys()))
    left_body, right_body = instantiate_body(left, variable), instantiate_body(right, variable)
    if left.operator in DERIVATIVE_BINDERS and comparator == "=" and _is_same(left_body, right_body):
        return [make_relation(left.operands[0], "=", right.operands[0])]
    domain = get_domain(left)
    is_supported = left.operator in _MONOTONE_BINDERS + _PRODUCTS and comparator != "<"
    if domain is None or not is_supported:
        raise KernelError(f"{left.operator} is not determined by its body in this way")
    pairs = [pair for pair in zip(left.operands, right.operands, strict=True) if not _is_same(*pair)]
    pointwise = [make_relation(left_body, comparator, right_body)]
    if left.operator in _PRODUCTS and comparator == "<=":
        pointwise.append(make_relation(0, "<=", left_body))
    equations = [make_relation(first, "=", second) for first, second in pairs]
    return equations + [make_forall(each, variable, domain) for each in pointwise]


@theorem("piecewise_bounds", "expression")
def bound_piecewise(context: Context, term: Expr) -> Instance:
    """A maximum is at least each operand, |u| is max(u, -u), and an indicator is at most 1."""
    match term.operator, term.args:
        case Operator.ABS, (operand,):
            return Instance([], [make_relation(each, "<=", term) for each in (operand, -operand)])
        case Operator.MAX | Operator.MIN, operands:
            comparator = "<=" if term.operator is Operator.MAX else ">="
            return Instance([], [make_relation(each, comparator, term) for each in operands])
        case Operator.INDICATOR, _:
            return Instance([], [make_relation(term, "<=", 1)])
    raise KernelError(f"{term.operator} is not piecewise")


@theorem("logarithm_tangent", "expression")
def bound_logarithm(context: Context, value: Expr) -> Instance:
    """The logarithm is concave, so it lies below its tangent at 1."""
    return Instance([], [make_relation(make_call(Operator.LN, value), "<=", value - 1)])


@theorem("compare_squares", "expression", "text", "expression")
def compare_squares(context: Context, left: Expr, comparator: str, right: Expr) -> Instance:
    """A number is at most, or below, a nonnegative one if its square is. Nonnegative roots are unique."""
    if comparator not in ("=", "<=", "<"):
        raise KernelError("squares are compared by =, <= or <")
    signs = [make_relation(0, "<=", side) for side in ((left, right) if comparator == "=" else (right,))]
    return Instance(
        [*signs, make_relation(left**2, comparator, right**2)], [make_relation(left, comparator, right)]
    )
