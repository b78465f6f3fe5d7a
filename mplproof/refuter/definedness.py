"""The set where a scalar claim is undefined: its extent, and hypotheses that exclude it."""

import itertools
import math
from collections.abc import Iterator
from random import Random

from flint import ctx

from mplproof.core.evidence import Point
from mplproof.core.expressions import Binder, Expr, Number, make_call, make_relation, split_links
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import CaptureError, substitute, walk
from mplproof.core.types import INTEGER, REAL
from mplproof.kernel.errors import InsufficientPrecisionError, KernelError, UndefinedValueError
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.evaluation.points import Holds, OutsideDomain, PointResult, Undefined, certify_point
from mplproof.kernel.operator_properties import DOMAINS, ONE, ZERO
from mplproof.numeric.floats import compile_expression
from mplproof.numeric.sampling import PRECISION_BITS, Domain, Position, get_comparators, make_fixed_sample
from mplproof.refuter.shrinking import make_power_of_ten

_INTEGER_OPERATORS = (Operator.RELATION, Operator.VARIABLE, Operator.ADD, Operator.NEG, Operator.MUL)


def get_domain_conditions(node: Expr) -> list[Expr]:
    """Return relations under which `node` is defined, if its arguments are finite."""
    args = node.args
    if node.operator in DOMAINS:
        low, high, is_closed = DOMAINS[node.operator]
        lower_bounds = [make_relation(arg, ">=" if is_closed else ">", low) for arg in args]
        return lower_bounds + [
            make_relation(arg, "<=" if is_closed else "<", high) for arg in args if high is not None
        ]
    match node.operator:
        case Operator.DIV:
            return [make_relation(args[1], "!=", 0)]
        case Operator.POW:
            exponent = None if args[1].free_variables else compile_expression(args[1])({})
            needs_nonnegative_base = exponent is None or exponent % 1 != 0
            needs_nonzero_base = exponent is None or exponent < 0
            comparators = [">="] * needs_nonnegative_base + ["!="] * needs_nonzero_base
            return [make_relation(args[0], comparator, 0) for comparator in comparators]
        case Operator.TAN:
            return [make_relation(make_call(Operator.COS, args[0]), "!=", 0)]
        case Operator.GAMMA:
            return [make_relation(args[0], ">", 0)]
        case Operator.FACTORIAL | Operator.BINOMIAL:
            return [make_relation(args[0], ">", -1)]
    return []


def add_hypothesis(statement: Statement, hypothesis: Expr) -> Statement:
    return statement._replace(given=(*statement.given, hypothesis))


def find_excluding_hypothesis(statement: Statement, point: Point, subexpression: Expr) -> Expr | None:
    """Return a hypothesis that excludes `point`, where `subexpression` is undefined, and no defined sample.

    The last resort is `f = f` for the undefined part f, which holds exactly where f is defined.
    """
    names = {name for name, _ in statement.variables}
    enclosing_sums = [
        node
        for node in walk(statement.claim)
        if isinstance(node, Binder) and subexpression in walk(node.body)
    ]
    if enclosing_sums:
        hypotheses = _generate_end_term_conditions(subexpression, enclosing_sums)
    else:
        hypotheses = _generate_conditions(subexpression, point, statement)
    outermost: Expr = enclosing_sums[0] if enclosing_sums else subexpression
    sample_points = _list_points(Domain(statement), 40, "round")
    for hypothesis in (*hypotheses, make_relation(outermost, "=", outermost)):
        if not hypothesis.free_variables or not hypothesis.free_variables <= names:
            continue
        restriction = add_hypothesis(statement, hypothesis)
        if isinstance(certify_point(restriction, point), OutsideDomain):
            excluded = (
                each
                for each in sample_points
                if isinstance(_certify_numerically(restriction, each), OutsideDomain)
            )
            if not any(isinstance(_certify_numerically(statement, each), Holds) for each in excluded):
                return hypothesis
    return None


def _certify_numerically(statement: Statement, point: Point) -> PointResult:
    return certify_point(statement, point, (PRECISION_BITS,), symbolic=False)


def _generate_conditions(subexpression: Expr, point: Point, statement: Statement) -> Iterator[Expr]:
    yield from get_domain_conditions(subexpression)
    for node in walk(subexpression):
        if subexpression.operator is Operator.DIFF:
            yield from _generate_smoothness_conditions(node)
        if node.operator is Operator.KL and _try_evaluate(node, point, statement) == math.inf:
            probability = node.args[1]
            boundary = ZERO if _try_evaluate(probability, point, statement) == 0 else ONE
            distance = make_call(Operator.ABS, probability if boundary == ZERO else probability - boundary)
            for factor in _generate_vanishing_factors(subexpression, point, statement):
                yield make_relation(make_call(Operator.ABS, factor) + distance, ">", 0)
            yield make_relation(probability, "!=", boundary)


def _generate_smoothness_conditions(node: Expr) -> Iterator[Expr]:
    """Yield relations that exclude the domain boundaries, kinks and jumps of `node`."""
    for condition in get_domain_conditions(node):
        if (comparator := get_comparators(condition)[0]) in ("<=", ">="):
            yield make_relation(condition.args[0], comparator[0], condition.args[1])
    if node.operator in (Operator.ABS, Operator.MIN, Operator.MAX):
        yield make_relation(node.args[0], "!=", node.args[1] if node.args[1:] else ZERO)
    if node.operator in (Operator.FLOOR, Operator.CEIL):
        yield make_relation(node.args[0], "!=", node)


def _generate_vanishing_factors(node: Expr, point: Point, statement: Statement) -> Iterator[Expr]:
    for factor in node.args if node.operator is Operator.MUL else ():
        if _try_evaluate(factor, point, statement) == 0:
            yield from _generate_vanishing_factors(factor, point, statement)
            yield factor


def _try_evaluate(node: Expr, point: Point, statement: Statement) -> object:
    if not node.free_variables <= point.keys():
        return None
    try:
        with ctx.workprec(PRECISION_BITS):
            return PointEvaluator(point, statement.base).evaluate(node)
    except UndefinedValueError, InsufficientPrecisionError, KernelError:
        return None


def _generate_end_term_conditions(subexpression: Expr, enclosing_sums: list[Binder]) -> Iterator[Expr]:
    """Yield the domain conditions of `subexpression` in the first and in the last term of the sums."""
    for condition, end in itertools.product(get_domain_conditions(subexpression), (0, 1)):
        try:
            for binder in reversed(enclosing_sums):
                condition = substitute(condition, {binder.variable.name: binder.operands[end]})
        except CaptureError:
            continue
        yield condition


def is_undefined_on_region(statement: Statement, point: Point, subexpression: Expr) -> bool:
    """Estimate whether the claim, undefined at `point`, is so on a set with an interior in its domain.

    It is if it stays undefined after a small change of all variables at once, with integers taken as
    reals, or if it is undefined at most generic points.
    """
    relaxed = _relax_integers(statement)
    needs_integers = relaxed != statement and subexpression.operator in (Operator.POW, *RANGE_OPERATORS)
    for neighbour in () if needs_integers else _generate_neighbours(Domain(relaxed), point):
        result = _certify_numerically(relaxed, neighbour)
        if isinstance(result, Undefined) and (relaxed == statement or result.culprit == subexpression):
            return True
    results = [
        _certify_numerically(statement, each) for each in _list_points(Domain(statement), 12, "generic")
    ]
    return sum(isinstance(result, Undefined) for result in results) > 0.75 * len(results)


def _list_points(domain: Domain, attempt_count: int, style: str) -> list[Point]:
    points = [domain.to_point(sample) for sample, _ in domain.generate_samples(attempt_count, style)]
    return [point for point in points if point is not None]


def _generate_neighbours(domain: Domain, point: Point) -> Iterator[Point]:
    """Yield points near `point`: in random directions, and towards interior points of `domain`."""
    random = Random(0)
    free_names = [name for name in domain.order if name not in domain.determined]
    interior_samples = itertools.islice(domain.generate_samples(60, "generic"), 12)
    targets = [(sample, domain.to_point(sample)) for sample, _ in interior_samples]
    for (sample, target), exponent in itertools.product(
        targets or [(make_fixed_sample(point), None)] * 6, (2, 7, 40)
    ):
        unit = make_power_of_ten(-exponent - 3)
        changes = [
            {
                name: Position(point[name], Number(random.randrange(-999, 999) | 1) * unit)
                for name in free_names
            }
        ]
        if target is not None:
            changes.append(
                {
                    name: Position(point[name], make_power_of_ten(-exponent), target[name])
                    for name in free_names
                }
            )
        yield from (moved for change in changes if (moved := domain.to_point(sample | change)) is not None)


def _relax_integers(statement: Statement) -> Statement:
    """Return `statement` for real variables, with each `a < b` between integers as `a + 1 <= b`."""
    integers = {name for name, declared in statement.variables if declared == INTEGER}
    if not integers:
        return statement
    given = []
    for link in (*split_links(chain) for chain in statement.given):
        comparator = get_comparators(link)[0]
        has_integer_sides = link.free_variables <= integers and all(
            node.operator in _INTEGER_OPERATORS or (isinstance(node, Number) and node.value.denominator == 1)
            for node in walk(link)
        )
        smaller, larger = link.args if comparator == "<" else link.args[::-1]
        given.append(
            make_relation(smaller + 1, "<=", larger)
            if has_integer_sides and comparator in ("<", ">")
            else link
        )
    return statement._replace(
        variables=tuple((name, REAL) for name, _ in statement.variables), given=tuple(given)
    )
