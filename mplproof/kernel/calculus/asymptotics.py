"""Limits, asymptotic relations and convergence, decided from expansions. Logarithms are natural.

Each result holds under the conditions recorded in the oracle. A function raises `KernelError` if it cannot
decide.
"""

from collections.abc import Callable, Iterator
from math import inf

from mplproof.core.expressions import Apply, Binder, Expr, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name, walk
from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.rational_functions import ONE, RationalFunction
from mplproof.kernel.algebra.scales import Scale, make_scale, multiply_scales
from mplproof.kernel.calculus.expander import Expander, Path, make_integer_path, make_real_path
from mplproof.kernel.calculus.expansions import ExpansionArithmetic, InsufficientOrderError, make_term
from mplproof.kernel.calculus.fragment import get_infinity_sign
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.calculus.scale_bounds import invert_scale
from mplproof.kernel.errors import KernelError, UndefinedOnCellError

ORDERS = (2, 3, 5, 8)
# 1/(y ln y ln ln y) is not integrable at infinity, and 1/(y ln y (ln ln y)^2) is.
_DIVERGENT_SCALE = make_scale([(1, -ONE), (2, -ONE), (3, -ONE)])
_CONVERGENT_SCALE = multiply_scales(_DIVERGENT_SCALE, make_scale([(3, -ONE)]))
_PERIODIC_OPERATORS = (Operator.SIN, Operator.COS, Operator.TAN, Operator.FLOOR, Operator.CEIL)

type LimitValue = RationalFunction | float  # a float is +inf or -inf


class NoLimitError(KernelError):
    """Two subsequences have different limits."""


def run_with_increasing_order[T](oracle: ParameterOracle, path: Path, decide: Callable[[Expander], T]) -> T:
    """Return the result of `decide` at the lowest of `ORDERS` that suffices."""
    for order in ORDERS:
        try:
            return decide(Expander(ExpansionArithmetic(oracle, order), path))
        except InsufficientOrderError:
            continue
    raise InsufficientOrderError


def open_binder(term: Binder, oracle: ParameterOracle) -> tuple[str, Expr]:
    """Return a name that is no parameter, and the body of `term` in a variable of that name."""
    name = make_fresh_name(term.variable.name, oracle.names | term.free_variables)
    return name, instantiate_body(term, Variable(name))


def may_alternate(expression: Expr, name: str) -> bool:
    """Return whether `expression` may have different expansions at even and at odd values of `name`."""
    return any(
        name in node.args[-1].free_variables
        for node in walk(expression)
        if node.operator in (*_PERIODIC_OPERATORS, Operator.POW)
    )


def list_paths(name: str, domain: Expr, target: Expr, oracle: ParameterOracle) -> list[Path]:
    """Return paths that together cover the approach of `name` to `target` within `domain`."""
    direction = get_infinity_sign(target)
    match domain:
        case Apply(Operator.INTEGERS) if direction > 0:
            return [make_integer_path(name)]
        case Apply(Operator.RANGE, (low, high)) if direction > 0 and high == target:
            oracle.normalize(low)
            return [make_integer_path(name)]
        case Apply(Operator.REALS, ()):
            sides = [-direction] if direction else [1, -1]
        case Apply(Operator.INTERVAL, (low, high)) if low == target and direction <= 0 < get_infinity_sign(
            high
        ):
            sides = [1]
        case Apply(Operator.INTERVAL, (low, high)) if (
            high == target and get_infinity_sign(low) < 0 <= direction
        ):
            sides = [-1]
        case Apply(Operator.INTERVAL, (low, high)) if high == target and direction > 0:
            oracle.normalize(low)
            sides = [-1]
        case _:
            raise KernelError("the domain of the limit is not supported")
    end = None if direction else oracle.normalize(target)
    return [make_real_path(name, end, side) for side in sides]


def _generate_covers(paths: list[Path], body: Expr) -> Iterator[list[Path]]:
    """Yield `paths`, and then their even and odd parts if those may differ."""
    yield paths
    name = paths[0].name
    if paths[0].is_integer and may_alternate(body, name):
        yield [make_integer_path(name, 2, residue) for residue in range(2)]


def _list_subsequences(paths: list[Path], body: Expr) -> list[Path]:
    """Return the paths of each cover, and subsequences of `paths` on which sinusoids converge."""
    subsequences = [path for cover in _generate_covers(paths, body) for path in cover]
    if any(node.operator in (Operator.SIN, Operator.COS) for node in walk(body)):
        phases = [functions.PI * eighths / 4 for eighths in (2, 6, 0, 4, 1)]
        subsequences += [path._replace(phase=phase) for path in paths for phase in phases]
    return subsequences


def _find_path_limit(expander: Expander, body: Expr) -> LimitValue:
    if expander.tends_to_infinity(body):
        return expander.require_sign(body) * inf
    growing, constant, rest = expander.arithmetic.split_by_trend(expander.expand(body))
    if not growing.is_zero or not expander.arithmetic.bound(rest).is_zero():
        raise InsufficientOrderError
    return constant


def _find_path_limits(paths: list[Path], body: Expr, oracle: ParameterOracle) -> list[LimitValue | None]:
    limits: list[LimitValue | None] = []
    for path in paths:
        try:
            limits.append(run_with_increasing_order(oracle, path, lambda each: _find_path_limit(each, body)))
        except InsufficientOrderError:
            limits.append(None)
    return limits


def _is_nowhere_defined(body: Expr, path: Path, oracle: ParameterOracle) -> bool:
    try:
        run_with_increasing_order(oracle, path, lambda expander: expander.expand(body))
    except UndefinedOnCellError:
        return True
    except InsufficientOrderError:
        pass
    return False


def find_limit(term: Binder, oracle: ParameterOracle) -> LimitValue:
    """Return the value of the limit `term`.

    Raise `NoLimitError` if it does not exist, and `UndefinedOnCellError` if its body is undefined on a path.
    A two-sided limit ignores a side on which the body is nowhere defined, as x ln x is below 0.
    """
    name, body = open_binder(term, oracle)
    paths = list_paths(name, term.operands[0], term.operands[1], oracle)
    if len(paths) == 2:
        paths = [path for path in paths if not _is_nowhere_defined(body, path, oracle)] or paths
    for cover in _generate_covers(paths, body):
        first, *others = _find_path_limits(cover, body, oracle)
        if first is not None and all(other == first for other in others):
            return first
    limits = {
        each for each in _find_path_limits(_list_subsequences(paths, body), body, oracle) if each is not None
    }
    if len(limits) < 2:
        raise KernelError("the limit was not found")
    first, second, *_ = sorted(
        limits, key=lambda each: each.key if isinstance(each, RationalFunction) else ""
    )
    if isinstance(first, RationalFunction) and isinstance(second, RationalFunction):
        oracle.require_strict_sign(first - second)
    raise NoLimitError("two subsequences have different limits")


def _is_dominated(expander: Expander, expression: Expr, scale: Scale, is_strict: bool) -> bool:
    """Return True only if `expression` is O(`scale`), or o(`scale`) if `is_strict`."""
    arithmetic = expander.arithmetic
    ratio = arithmetic.multiply(expander.expand(expression), make_term(ONE, invert_scale(scale)))
    if any(arithmetic.require_trend(each) > 0 for each in ratio.scales):
        return False
    return not is_strict or bool(arithmetic.bound(ratio).is_zero())


def _decide_order(expander: Expander, left: Expr, right: Expr, is_strict: bool) -> bool:
    """Return whether `left` is O(`right`), or o(`right`) if `is_strict`, along the expander's path."""
    arithmetic = expander.arithmetic
    left_expansion, right_expansion = expander.expand(left), expander.expand(right)
    if left_expansion.is_zero or (left == right and not is_strict):
        return True
    try:
        if _is_dominated(expander, left, arithmetic.split_leading_term(right_expansion).scale, is_strict):
            return True
    except InsufficientOrderError:
        pass
    if _is_dominated(expander, right, arithmetic.split_leading_term(left_expansion).scale, not is_strict):
        return False
    raise InsufficientOrderError


def _build_logarithm(expression: Expr) -> Expr:
    """Return an expression that, wherever it is defined, is the logarithm of `expression`."""
    match expression:
        case Apply(Operator.EXP, (exponent,)):
            return exponent
        case Apply(Operator.POW, (base, exponent)):
            return exponent * _build_logarithm(base)
        case Apply(Operator.MUL, factors):
            return make_call(Operator.ADD, *map(_build_logarithm, factors))
        case Apply(Operator.DIV, (dividend, divisor)):
            return _build_logarithm(dividend) - _build_logarithm(divisor)
    return make_call(Operator.LN, expression)


def _decide_order_on_path(
    path: Path, left: Expr, right: Expr, is_strict: bool, oracle: ParameterOracle
) -> bool | None:
    try:
        return run_with_increasing_order(
            oracle, path, lambda each: _decide_order(each, left, right, is_strict)
        )
    except InsufficientOrderError:
        pass
    try:  # an exponent with an unbounded remainder has no expansion, but the logarithm may have one
        [limit] = _find_path_limits([path], _build_logarithm(left / right), oracle)
    except UndefinedOnCellError:
        return None
    return limit < 0 if isinstance(limit, float) else None


def list_order_conditions(left: Expr, comparator: str, right: Expr) -> list[tuple[Expr, Expr]]:
    """Return the pairs (f, g) for which the relation states f = O(g), or f = o(g) if `comparator` is "o"."""
    forward, backward = (left, right), (right, left)
    return {"O": [forward], "o": [forward], "Omega": [backward], "Theta": [forward, backward]}[comparator]


def open_asymptotic_sides(
    left: Expr, right: Expr, used_names: frozenset[str]
) -> tuple[str, Expr, Expr, Expr]:
    """Return a fresh name, the domain of the lambdas `left` and `right`, and their bodies in that name."""
    if not (isinstance(left, Binder) and isinstance(right, Binder)):
        raise KernelError("expected a lambda on each side of an asymptotic relation")
    if {left.operator, right.operator} != {Operator.LAMBDA} or left.operands != right.operands:
        raise KernelError("expected two lambdas with one domain")
    variable = Variable(
        make_fresh_name(left.variable.name, used_names | left.free_variables | right.free_variables)
    )
    return (
        variable.name,
        left.operands[0],
        instantiate_body(left, variable),
        instantiate_body(right, variable),
    )


def decide_asymptotic_relation(left: Expr, comparator: str, right: Expr, oracle: ParameterOracle) -> bool:
    """Return whether the lambdas `left` and `right` are so related as their variable tends to +infinity.

    A relation holds if it does on each path of a cover, and fails if it does on any subsequence.
    """
    name, domain, left_body, right_body = open_asymptotic_sides(left, right, oracle.names)
    paths, both_sides = list_paths(name, domain, Apply(Operator.INFINITY), oracle), left_body + right_body
    pairs = list_order_conditions(left_body, comparator, right_body)

    def decide_on_paths(some_paths: list[Path]) -> Iterator[bool | None]:
        for path in some_paths:
            for smaller, larger in pairs:
                yield _decide_order_on_path(path, smaller, larger, comparator == "o", oracle)

    for cover in _generate_covers(paths, both_sides):
        results = set(decide_on_paths(cover))
        if False in results or results == {True}:
            return False not in results
    if False in decide_on_paths(
        [path for path in _list_subsequences(paths, both_sides) if path.phase is not None]
    ):
        return False
    raise KernelError("the asymptotic relation was not decided")


def find_divergence_sign(expander: Expander, expression: Expr) -> int:
    """Return 0 if the tail of `expression` converges absolutely, as a sum or an integral in y.

    Return the sign of the infinity if it diverges. Both follow by comparison with a Bertrand series.
    """
    if _is_dominated(expander, expression, _CONVERGENT_SCALE, is_strict=False):
        return 0
    leading = expander.arithmetic.split_leading_term(expander.expand(expression))
    if expander.arithmetic.require_trend(multiply_scales(leading.scale, _DIVERGENT_SCALE, -1)) < 0:
        raise InsufficientOrderError
    return leading.sign
