"""Relations between plain numbers that are false beyond rounding."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from mplproof.analysis.lints.occurrences import has_operator, list_binders
from mplproof.analysis.lints.splices import make_diagnostic, make_replacement, quote_source
from mplproof.analysis.lints.steps import Step
from mplproof.analysis.lints.untyped.evaluation import Budget, BudgetError, Interpretation, Sample
from mplproof.analysis.lints.untyped.operations import is_exact
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Apply, Expr, Number
from mplproof.core.operators import Operator
from mplproof.core.traversal import Path, replace_at_path, walk

NODE_BUDGET = 30_000
APPROXIMATION_TOLERANCE = 0.12  # relative, for `\approx` and for a power of ten
PRECISE_APPROXIMATION_TOLERANCE = 0.025  # for a result with `MIN_ROUNDED_DIGITS`
DECIMAL_TOLERANCE = 1e-3  # relative, for an equation with a decimal
MAGNITUDE_FACTOR = 12.0  # for an approximation by a power
MIN_ROUNDED_DIGITS = 3  # an operand with fewer significant digits is taken as exact

_TRIGONOMETRIC_OPERATORS = (
    Operator.SIN,
    Operator.COS,
    Operator.TAN,
    Operator.ASIN,
    Operator.ACOS,
    Operator.ATAN,
)
_COMPARATORS = ("=", "approx", "<", "<=", ">", ">=")
_LEADING_CONNECTIVES = ("", "row", ",", "quad", "implies")


def find_false_arithmetic(step: Step) -> Iterator[Diagnostic]:
    """Report `step` if it has no variable, and is false in every reading and every base of logarithm."""
    link = step.link
    if step.comparator not in _COMPARATORS or link.free_variables or step.chain.has_other_algebra:
        return
    if not all(map(is_exact, link.args)) or not _is_plain_arithmetic(step):
        return
    bases = (math.e, 2.0, 10.0) if has_operator(link, Operator.LOG) else (math.e,)
    samples = [
        Sample(Interpretation(log_base=base, is_analytic=True), 0, Budget(NODE_BUDGET)) for base in bases
    ]
    with suppress(BudgetError):
        is_false = all(_is_false(link, step.comparator, sample) for sample in samples)
        if is_false and all(
            _is_false(each, step.comparator, sample) for each in step.list_readings() for sample in samples
        ):
            yield _describe_values(step, samples[0])


def _describe_values(step: Step, sample: Sample) -> Diagnostic:
    computed, printed = sorted(step.link.args, key=lambda side: isinstance(side, Number))
    value = f"{sample.evaluate(computed):.6g}"
    message = f"{quote_source(computed)} is {value}"
    if not isinstance(printed, Number) or _is_numeral(printed):
        message += f", but {quote_source(printed)} is {sample.evaluate(printed):.6g}"
    elif step.comparator in ("=", "approx") and "e" not in value and not has_operator(computed, Operator.LOG):
        replacement = make_replacement("false-arithmetic", message, [printed], Number(0, text=value))
        return replacement._replace(location=step.location)
    code = "wrong-numeral" if any(map(_is_numeral, step.link.args)) else "false-arithmetic"
    return make_diagnostic(code, message, step.location)


def _is_plain_arithmetic(step: Step) -> bool:
    """Return whether `step` computes something, and has no digit string, mixed number or integer division."""
    link, chain = step.link, step.chain
    nodes = [*walk(side) for side in link.args]
    has_length = any(node.operator is Operator.ABS and isinstance(node.args[0], Number) for node in nodes)
    if has_length or any(map(_has_adjacent_numbers, nodes)) or _is_integer_division(link):
        return False
    is_pi_constant = (
        any(map(_is_decimal, nodes)) or list_binders(link) or has_operator(link, *_TRIGONOMETRIC_OPERATORS)
    )
    if has_operator(link, Operator.PI) and not is_pi_constant:
        return False  # a probability or a policy
    if step.position == 0 and chain.clause.connective not in _LEADING_CONNECTIVES:
        return False
    if any(map(_is_numeral, link.args)):
        return chain.formula.display or len(chain.sentence_chains) == 1
    has_digit_string = any(re.match(r"0\d", node.text or "") for node in nodes)
    return not has_digit_string and not all(map(_is_literal, link.args))


def _has_adjacent_numbers(node: Expr) -> bool:
    """Return whether `node` has a number directly before a number or a fraction."""
    for first, second in pairwise(node.args if node.operator is Operator.MUL else ()):
        if isinstance(first, Number) and first.location and second.location:
            between = first.location.excerpt.text[first.location.outer[1] : second.location.span[0]]
            is_numeric = isinstance(second, Number) or second.operator is Operator.DIV
            if is_numeric and not re.search(r"[(*×·⋅]|cdot|times|ast", between):
                return True
    return False


def _is_integer_division(link: Expr) -> bool:
    match link.args:
        case Apply(Operator.DIV, (Number(dividend), Number(divisor))), Number(quotient) if divisor:
            return bool(abs(dividend / divisor - quotient) < 1 and quotient.denominator == 1)
    return False


def _is_literal(side: Expr) -> bool:
    return not side.args or (side.operator is Operator.NEG and not side.args[0].args)


def _is_numeral(side: Expr) -> bool:
    """Return whether `side` is digits with their base as a subscript."""
    return "_" in (side.text or "")


def _is_decimal(node: Expr) -> bool:
    return isinstance(node, Number) and "." in (node.text or "")


def _is_precise(side: Expr) -> bool:
    digits = (side.text or "").replace(".", "").strip("0")
    return isinstance(side, Number) and digits.isdecimal() and len(digits) >= MIN_ROUNDED_DIGITS


def _is_false(link: Expr, comparator: str, sample: Sample) -> bool:
    left, right = map(sample.evaluate, link.args)
    if left is None or right is None or link.free_variables:
        return False
    magnitude = max(abs(left), abs(right))
    tolerance = (
        1e-6 * max(magnitude, 1.0) if list_binders(link) else 1e-12 * (magnitude if left * right else 1.0)
    )
    tolerance += sum(_estimate_rounding_error(side, sample) for side in link.args)
    if comparator not in ("=", "approx"):
        return bool((left - right if comparator in ("<", "<=") else right - left) > tolerance)
    powers = [
        side.args[0]
        for side in link.args
        if side.operator is Operator.POW and isinstance(side.args[0], Number)
    ]
    if comparator == "approx" and powers and left * right > 0:
        return bool(max(left / right, right / left) > MAGNITUDE_FACTOR)
    if comparator == "approx" and any(map(_is_precise, link.args)):
        tolerance += PRECISE_APPROXIMATION_TOLERANCE * magnitude
    elif comparator == "approx" or Number(10) in powers:
        tolerance += APPROXIMATION_TOLERANCE * magnitude
    elif any(map(_is_decimal, walk(link))):
        tolerance += DECIMAL_TOLERANCE * magnitude
    if comparator == "approx" and any(
        isinstance(side, Number) and not _is_decimal(side) for side in link.args
    ):
        tolerance += 0.5
    return bool(abs(left - right) > tolerance)


def _walk_numbers(expression: Expr, path: Path = ()) -> Iterator[tuple[Number, Path]]:
    if isinstance(expression, Number):
        yield expression, path
    for position, arg in enumerate(expression.args):
        yield from _walk_numbers(arg, (*path, position))


def _estimate_rounding_error(side: Expr, sample: Sample) -> float:
    """Return how much `side` changes if each rounded decimal in it is off by one unit in its last digit."""
    numbers = list(_walk_numbers(side))
    is_scientific = side.operator is Operator.MUL and side.args[-1].operator is Operator.POW
    is_result = len(numbers) == 1 or is_scientific
    value, error = sample.evaluate(side) or 0.0, 0.0
    for number, path in numbers:
        whole, point, decimals = (number.text or "").partition(".")
        if point and (is_result or len((whole + decimals).lstrip("0")) >= MIN_ROUNDED_DIGITS):
            shifted = sample.evaluate(replace_at_path(side, path, number + Number(10) ** -len(decimals)))
            error += math.inf if shifted is None else abs(shifted - value)
    return error
