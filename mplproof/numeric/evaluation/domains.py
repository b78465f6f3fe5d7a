"""The elements of a finite domain, and test elements of an infinite one."""

import math
from functools import cache
from random import Random

lazy import numpy as np

from mplproof.core.expressions import Binder, Expr
from mplproof.core.operators import Operator
from mplproof.kernel.instantiation.binders import INFINITIES
from mplproof.numeric.evaluation.compiler import Compiled, Context, compile_value
from mplproof.numeric.evaluation.linear_algebra import from_matrix
from mplproof.numeric.evaluation.margins import compile_margin
from mplproof.numeric.model import Bindings, FloatValue, Model, list_entries, make_key

MAX_RANGE_LENGTH = 2_000


def is_finite_domain(domain: Expr) -> bool:
    if isinstance(domain, Binder):
        return is_finite_domain(domain.operands[0])
    if domain.operator is Operator.RANGE:
        return not any(limit in INFINITIES for limit in domain.args)
    return domain.operator not in (Operator.REALS, Operator.INTEGERS, Operator.INTERVAL)


def list_integers(low: float, high: float) -> list[float]:
    if low % 1 or high % 1 or high - low > MAX_RANGE_LENGTH:
        raise ValueError(f"cannot list the integers from {low} to {high}")
    return list(map(float, range(int(low), int(high) + 1)))


def compile_test_elements(domain: Expr, context: Context) -> Compiled:
    """Compile to a list of elements of `domain`: all of them if `is_finite_domain(domain)`."""
    if isinstance(domain, Binder):
        name, condition = domain.variable.name, compile_margin(domain.body, context)
        candidates = compile_test_elements(domain.operands[0], context)
        return lambda model, bindings: [
            each for each in candidates(model, bindings) if condition(model, {**bindings, name: each}) >= 0
        ]
    if domain.operator not in (Operator.RANGE, Operator.FINITE_SET) and is_finite_domain(domain):
        return compile_value(domain, context)
    operands = [compile_value(arg, context) for arg in domain.args]

    def list_elements(model: Model, bindings: Bindings) -> list[FloatValue]:
        values = [operand(model, bindings) for operand in operands]
        match domain.operator:
            case Operator.FINITE_SET:
                return list({make_key([value]): value for value in values}.values())
            case Operator.REALS:
                return _list_real_points(model, *map(int, values))
            case Operator.INTERVAL:
                return _list_interval_points(*values)
        low, high = values or (-math.inf, math.inf)
        first = min(0, high - 2) if low == -math.inf else low
        return list_integers(first, max(first + 1, model.last_tested_index) if high == math.inf else high)

    return list_elements


def _list_interval_points(low: float, high: float) -> list[float]:
    if math.isfinite(high - low):
        return [low + fraction * (high - low) for fraction in (0.0, 0.3, 0.5, 0.9, 1.0) if low <= high]
    origin = next(filter(math.isfinite, (low, high)), 0.0)
    points = [origin + sign * distance for distance in (0.0, 0.1, 1.3, 30.0) for sign in (1, -1)]
    return [point for point in dict.fromkeys(points) if low <= point <= high]


def _list_real_points(model: Model, row_count: int = 1, column_count: int = 1) -> list[FloatValue]:
    """Return fixed points, and the stationary points of the model's functions, where bounds are tight."""
    functions = [value for value in list(model.values.values()) if hasattr(value, "stationary_point")]
    stationary = [each.stationary_point for each in functions if each.input_size == row_count * column_count]
    shaped = [from_matrix(np.reshape(list_entries(point), (row_count, column_count))) for point in stationary]
    return [*shaped, *_list_fixed_points(row_count, column_count)]


@cache
def _list_fixed_points(row_count: int, column_count: int) -> list[FloatValue]:
    size, generator = row_count * column_count, Random(0)
    points = [np.zeros(size), *(40 * np.eye(size)[:4])]
    points += [
        np.array([scale * generator.uniform(0.3, 1) * generator.choice((1, -1)) for _ in range(size)])
        for scale in (1, 2)
    ]
    points.append(-points[-1] * 25)
    return [from_matrix(point.reshape(row_count, column_count)) for point in points]
