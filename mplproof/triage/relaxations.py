"""Weaker forms of a false link that a reader would accept: open bounds, rounding, base 10, binary values."""

from collections.abc import Iterator, Set
from fractions import Fraction

from mplproof.analysis.bounds import ZERO, convert_logarithms_to_base_ten, get_comparator, replace_hypotheses
from mplproof.core.caveats import Caveat
from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import RANGE_OPERATORS, UNARY_FUNCTIONS, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.core.types import INTEGER

NON_STRICT_COMPARATORS = {"<": "<=", ">": ">="}
_EXACT_FUNCTIONS = (Operator.ABS, Operator.FLOOR, Operator.CEIL, Operator.FACTORIAL)
_IRRATIONAL_OPERATORS = frozenset((Operator.E, Operator.PI, *UNARY_FUNCTIONS)).difference(_EXACT_FUNCTIONS)


def generate_relaxations(
    statement: Statement, has_stated_base: bool, binary_names: Set[str]
) -> Iterator[tuple[Caveat, Statement]]:
    """Yield each relaxation of `statement`, with the caveat that applies if it is not refuted.

    `binary_names` are the variables that take two values only elsewhere in the document.
    """
    claim = statement.claim
    is_equation = get_comparator(claim) in ("=", "approx")
    yield Caveat("end-point", "it fails only at an end point"), _remove_end_points(statement)
    if is_equation and (rounded := _allow_rounding(claim)):
        yield Caveat("rounding", "it fails only by rounding"), statement._replace(claim=rounded)
    if not has_stated_base and (is_equation or not claim.free_variables):
        in_base_ten = statement._replace(claim=convert_logarithms_to_base_ten(claim))
        yield Caveat("log-base", "it holds in base 10"), in_base_ten
    if variables := [Variable(name) for name in sorted(binary_names)]:
        others = [
            hypothesis for hypothesis in statement.given if not hypothesis.free_variables <= binary_names
        ]
        bits = [make_relation(variable**2, "=", variable) for variable in variables]
        signs = [make_relation(variable**2, "=", 1) for variable in variables]
        for values, equations in (("0 or 1", bits), ("-1 or 1", signs)):
            caveat = Caveat("two-valued", f"`{variables[0].name}` may be {values}")
            yield caveat, replace_hypotheses(statement, [*others, *equations])


def _allow_rounding(equation: Expr) -> Expr | None:
    """Return `equation` with its decimals taken as rounded, or its quotient as an integer division."""
    left, right = equation.args
    error, magnitude = make_call(Operator.ABS, left - right), make_call(Operator.ABS, right)
    decimals = [
        node.text for node in walk(equation) if isinstance(node, Number) and node.text and "." in node.text
    ]
    if decimals:
        unit = Fraction(1, 10 ** max(len(text.partition(".")[2]) for text in decimals))
        is_truncated = get_comparator(equation) == "approx" and not _is_written_as_approximation(equation)
        return (
            None
            if is_truncated
            else make_relation(error, "<=", make_call(Operator.MAX, unit, magnitude / 20))
        )
    if get_comparator(equation) == "approx":
        return make_relation(error, "<=", (1 + magnitude) / 4)
    if equation.free_variables or not isinstance(right, Number):
        return None
    if left.operator is Operator.DIV:
        return make_relation(error, "<", 1)
    is_irrational = any(node.operator in _IRRATIONAL_OPERATORS for node in walk(left))
    return make_relation(error, "<=", (1 + magnitude) / 50) if is_irrational else None


def _is_written_as_approximation(equation: Expr) -> bool:
    return equation.location is None or "=" not in equation.location.excerpt.text


def _remove_end_points(statement: Statement) -> Statement:
    """Return `statement` with a non-strict claim, open real ranges, no counter at 0 and no empty sum."""
    claim = statement.claim
    if not claim.free_variables:
        return statement
    integers = {name for name, declared_type in statement.variables if declared_type is INTEGER}
    given = []
    for hypothesis in statement.given:
        comparator = get_comparator(hypothesis)
        is_continuous = not hypothesis.free_variables <= integers or ZERO in hypothesis.args
        is_opened = comparator in NON_STRICT_COMPARATORS.values() and is_continuous
        given.append(
            make_relation(hypothesis.args[0], comparator[0], hypothesis.args[1]) if is_opened else hypothesis
        )
    for node in walk(claim):
        if isinstance(node, Binder) and node.operator in RANGE_OPERATORS:
            is_nonempty = make_relation(node.operands[0], "<=", node.operands[1])
            if is_nonempty.free_variables and is_nonempty.free_variables <= claim.free_variables:
                given.append(is_nonempty)
    comparator = get_comparator(claim)
    if comparator in NON_STRICT_COMPARATORS:
        claim = make_relation(claim.args[0], NON_STRICT_COMPARATORS[comparator], claim.args[1])
    return statement._replace(given=tuple(given), claim=claim)
