"""Certifies whether a scalar statement holds at one exact point."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flint import arb, ctx, fmpq

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr, split_links
from mplproof.core.statements import Statement
from mplproof.core.types import INTEGER
from mplproof.kernel.errors import InsufficientPrecisionError, KernelError, UndefinedValueError
from mplproof.kernel.evaluation.ball_arithmetic import Value
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.typecheck import get_comparator

PRECISIONS = (64, 256, 2048, 16384)  # in bits; each is tried only if the previous one is inconclusive
# The signs of `left - right` that satisfy each comparator.
SIGNS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1), "=": (0,), "!=": (-1, 1)}
DISPLAY_DIGIT_COUNTS = (6, 12, 24, 48, 96, 192, 600)


class Holds(NamedTuple):
    """The point satisfies the hypotheses, and the claim is defined and true there."""

    sides: tuple[Value, ...]


class Fails(NamedTuple):
    """The point satisfies the hypotheses, and the link with index `link` is defined and false there."""

    link: int
    values: tuple[str, ...]


class Undefined(NamedTuple):
    """The point satisfies the hypotheses, and the subexpression `culprit` of a link is undefined there."""

    link: int
    values: tuple[str, ...]
    culprit: Expr
    reason: str


class OutsideDomain(NamedTuple):
    """`hypothesis` is false or undefined at the point, or is a value that its variable's type excludes."""

    hypothesis: Expr


class Undecided(NamedTuple):
    """Nothing is certain about the statement at the point."""

    reason: str
    sides: tuple[Value, ...] = ()  # if the point satisfies the hypotheses and all sides are defined


type PointResult = Holds | Fails | Undefined | OutsideDomain | Undecided


def certify_point(
    statement: Statement, point: Point, precisions: Sequence[int] = PRECISIONS, symbolic: bool = True
) -> PointResult:
    """Return what is certain about `statement` at `point`, trying each of `precisions` (in bits) in turn.

    Unless `symbolic`, two values are found equal only if both are rational.
    """
    names = {name for name, _ in statement.variables}
    if names != set(point) or any(value.free_variables for value in point.values()):
        raise KernelError("a point must give each variable of the statement a value with no free variables")
    if any(not relation.free_variables <= names for relation in (*statement.given, statement.claim)):
        raise KernelError("the statement has an undeclared variable")
    result: PointResult = Undecided("no precision was tried")
    for precision in precisions:
        evaluator = PointEvaluator(point, statement.base, symbolic and precision > PRECISIONS[0])
        try:
            with ctx.workprec(precision):
                result = _check_hypotheses(statement, evaluator) or _check_claim(statement.claim, evaluator)
        except KernelError as error:
            return Undecided(str(error))
        if not isinstance(result, Undecided):
            break
    return result


def _check_hypotheses(statement: Statement, evaluator: PointEvaluator) -> OutsideDomain | Undecided | None:
    """Return None if the point certainly satisfies the declared types and the hypotheses."""
    checks: list[tuple[Expr, Callable[[PointEvaluator, Expr], bool]]] = [
        (evaluator.point[name], _is_integer if declared_type == INTEGER else _is_finite)
        for name, declared_type in statement.variables
    ]
    checks += [(link, _is_true) for relation in statement.given for link in split_links(relation)]
    is_inconclusive = False
    for expression, predicate in checks:
        try:
            if not predicate(evaluator, expression):
                return OutsideDomain(expression)
        except UndefinedValueError:
            return OutsideDomain(expression)
        except InsufficientPrecisionError:
            is_inconclusive = True
    return _make_undecided() if is_inconclusive else None


def _check_claim(claim: Expr, evaluator: PointEvaluator) -> PointResult:
    """Return the first false link of `claim`, or else its first undefined link, or else its truth."""
    first_undefined = None
    is_inconclusive = False
    for index, link in enumerate(split_links(claim)):
        try:
            if not _is_true(evaluator, link):
                return Fails(index, _format_sides(evaluator, link))
        except UndefinedValueError as error:
            if first_undefined is None:
                values = _format_sides(evaluator, link)
                first_undefined = Undefined(index, values, error.culprit, error.reason)
        except InsufficientPrecisionError:
            is_inconclusive = True
    if first_undefined is not None:
        return first_undefined
    sides = tuple(evaluator.cache[side] for side in claim.args if side in evaluator.cache)
    if is_inconclusive:
        return _make_undecided(sides if len(sides) == len(claim.args) else ())
    return Holds(sides)


def _make_undecided(sides: tuple[Value, ...] = ()) -> Undecided:
    return Undecided(f"{ctx.prec} bits do not settle it", sides)


def _is_finite(evaluator: PointEvaluator, value: Expr) -> bool:
    return type(evaluator.evaluate(value)) is not float


def _is_integer(evaluator: PointEvaluator, value: Expr) -> bool:
    return evaluator.evaluate_integer(value) is not None


def _is_true(evaluator: PointEvaluator, link: Expr) -> bool:
    comparator = get_comparator(link)
    if comparator not in SIGNS:
        raise KernelError(f"`{comparator}` is not a comparator of numbers")
    return evaluator.compare(*link.args) in SIGNS[comparator]


def _format_sides(evaluator: PointEvaluator, link: Expr) -> tuple[str, ...]:
    return format_values([_evaluate_for_display(evaluator, side) for side in link.args])


def format_values(values: Sequence[Value | str]) -> tuple[str, ...]:
    """Format two `values` as short fractions, or with enough digits to distinguish them."""
    if all(type(value) is fmpq and value.height_bits() <= 24 for value in values):
        return tuple(map(str, values))
    digit_count = _choose_digit_count(*values)
    return tuple(
        str(value) if _is_short_rational(value) else _format_decimal(value, digit_count) for value in values
    )


def _evaluate_for_display(evaluator: PointEvaluator, expression: Expr) -> Value | str:
    try:
        return evaluator.evaluate(expression)
    except UndefinedValueError:
        return "undefined"
    except InsufficientPrecisionError:
        return "not computed"


def _choose_digit_count(left: Value | str, right: Value | str) -> int:
    are_numbers = type(left) in (arb, fmpq) and type(right) in (arb, fmpq)
    if not (are_numbers and arb(left).overlaps(arb(right))):
        for digit_count in DISPLAY_DIGIT_COUNTS:
            if _format_decimal(left, digit_count) != _format_decimal(right, digit_count):
                return digit_count
    return DISPLAY_DIGIT_COUNTS[0]


def _is_short_rational(value: Value | str) -> bool:
    return type(value) is fmpq and value.height_bits() <= (70 if value.q == 1 else 8)


def _format_decimal(value: Value | str, digit_count: int) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "infinity" if value > 0 else "-infinity"
    ball = arb(value)
    return "0" if ball.contains(0) else str(ball.str(digit_count, radius=False))
