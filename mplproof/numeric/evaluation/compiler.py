"""Compiles an expression to a closure of a model and the values of bound variables.

A closure raises `ArithmeticError` or `ValueError`, or returns nan, where the expression has no value.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable
from mplproof.core.operators import Category, Operator
from mplproof.core.statements import LogBase
from mplproof.kernel.instantiation.randomness import is_outcome_dependent
from mplproof.numeric.floats import get_float_operation, make_polygamma, to_float
from mplproof.numeric.model import OUTCOME, Bindings, FloatValue, LazyTable, Model, RandomValue, make_key
lazy from mplproof.numeric.evaluation import binders, derivatives, linear_algebra, margins, probability

type Compiled = Callable[[Model, Bindings], FloatValue]

_CONSTANTS = {Operator.PI: math.pi, Operator.E: math.e, Operator.INFINITY: math.inf}
_DERIVATIVES = (Operator.DIFF, Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)
# These have no value of their own: they occur only as operands of other operators, or in no statement.
REJECTED_OPERATORS = frozenset(
    {Operator.X_LN_X, Operator.JOINT}
    | {operator for operator in Operator if operator.category in (Category.CONTAINER, Category.DOMAIN)}
)


class Context(NamedTuple):
    base: LogBase
    random_names: frozenset[str]


@lru_cache(32768)
def compile_value(node: Expr, context: Context) -> Compiled:
    operator = node.operator
    if isinstance(node, Number) or operator in _CONSTANTS:
        constant = to_float(node.value) if isinstance(node, Number) else _CONSTANTS[operator]
        return lambda model, bindings: constant
    if isinstance(node, Variable):
        return _compile_variable(node.name, context)
    if operator in REJECTED_OPERATORS:
        return lambda model, bindings: math.nan
    if operator is Operator.ENTRY:
        return _compile_entry(node, context)
    if operator.category is Category.LOGIC:
        return margins.compile_cases(node, context)
    if operator in _DERIVATIVES:
        compiled = derivatives.compile_derivative(node, context)
    elif isinstance(node, Binder) or operator is Operator.CARDINALITY:
        compiled = binders.compile_binder(node, context)
    elif operator.category is Category.LINEAR_ALGEBRA:
        compiled = linear_algebra.compile_linear_algebra(node, context)
    elif operator.category is Category.PROBABILITY:
        compiled = probability.compile_probability(node, context)
    elif operator is Operator.APPLY:
        compiled = _compile_application(node, context)
    else:
        return _compile_arithmetic(node, context)
    return cache_per_model(compiled, node, is_outcome_dependent(node, context.random_names))


def cache_per_model(compiled: Compiled, node: Expr, depends_on_outcome: bool) -> Compiled:
    """Cache the values of `compiled` in each model, unless a variable of `node` is bound to an array."""
    names = (*node.free_variables, OUTCOME) if depends_on_outcome else tuple(node.free_variables)

    def evaluate_once(model: Model, bindings: Bindings) -> FloatValue:
        key = compiled, *map(bindings.get, names)
        try:
            value = model.cache.get(key)
        except TypeError:
            model.step_count += 4
            return compiled(model, bindings)
        if value is None:
            model.step_count += 4
            value = model.cache[key] = compiled(model, bindings)
        return value

    return evaluate_once


def _select_outcome(value: FloatValue, bindings: Bindings) -> FloatValue:
    return value[bindings[OUTCOME]] if type(value) is RandomValue else value


def _compile_variable(name: str, context: Context) -> Compiled:
    def look_up(model: Model, bindings: Bindings) -> FloatValue:
        return bindings[name] if name in bindings else model.values[name]

    if name in context.random_names:
        return lambda model, bindings: _select_outcome(look_up(model, bindings), bindings)
    return look_up


def _compile_entry(node: Expr, context: Context) -> Compiled:
    head, *indices = [compile_value(arg, context) for arg in node.args]
    name = node.args[0].name if isinstance(node.args[0], Variable) else ""
    first_index = indices[0]

    def get_entry(model: Model, bindings: Bindings) -> FloatValue:
        container = head(model, bindings)
        key = (
            (first_index(model, bindings),)
            if len(indices) == 1
            else tuple([index(model, bindings) for index in indices])
        )
        if not all(map(float.is_integer, key)):
            raise ValueError(f"the index {key} is not an integer")
        if type(container) is LazyTable:
            return _select_outcome(container[key], bindings)
        if callable(container):
            return container(*key)
        shape = (
            (1,) * len(key) if type(container) is float else container.shape if key[1:] else (container.size,)
        )
        if 1 <= key[0] <= shape[0] and 1 <= key[-1] <= shape[-1]:
            return (
                container if type(container) is float else container.item(*[int(index) - 1 for index in key])
            )
        if name in bindings or name not in model.vector_tables:
            raise ValueError(f"the index {key} is outside the dimensions")
        return model.vector_tables[name][key]

    return get_entry


def _compile_application(node: Expr, context: Context) -> Compiled:
    head, *arguments = [compile_value(arg, context) for arg in node.args]

    def apply_function(model: Model, bindings: Bindings) -> FloatValue:
        function, values = head(model, bindings), [argument(model, bindings) for argument in arguments]
        if type(function) is LazyTable:
            return _select_outcome(function[make_key(values)], bindings)
        return function(*values)

    return apply_function


def _compile_arithmetic(node: Expr, context: Context) -> Compiled:
    operands = [compile_value(arg, context) for arg in node.args]
    first, last = operands[0], operands[-1]
    match node.operator, len(operands):
        case Operator.ADD, 2:
            return lambda model, bindings: first(model, bindings) + last(model, bindings)
        case Operator.MUL, 2:
            return lambda model, bindings: first(model, bindings) * last(model, bindings)
    assert isinstance(node, Apply)
    function = (
        get_float_operation(node.operator, context.base) if node.order is None else make_polygamma(node.order)
    )
    if len(operands) == 1:
        return lambda model, bindings: function(first(model, bindings))
    if len(operands) == 2:
        return lambda model, bindings: function(first(model, bindings), last(model, bindings))
    return lambda model, bindings: function(*[operand(model, bindings) for operand in operands])
