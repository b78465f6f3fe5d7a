"""Fast floating-point evaluation of typed expressions in a `Model`. The results are only suggestions."""

import math
from collections.abc import Callable

lazy import numpy as np

from mplproof.core.expressions import Expr
from mplproof.numeric.evaluation.compiler import Compiled, Context, compile_value
from mplproof.numeric.evaluation.margins import compile_claim
from mplproof.numeric.model import MAX_STEPS, OUTCOME, FloatValue, Model

# What an undefined or out-of-range value raises. NumPy's errors are subclasses.
EVALUATION_ERRORS = (ArithmeticError, ValueError, RecursionError)


def evaluate(expression: Expr, model: Model, outcome: int = 0) -> FloatValue:
    """Return a float, or a 2-D array if there are several entries, or nan if there is no value."""
    compiled = compile_value(expression, Context(model.base, model.random_names))
    return call_guarded(lambda: compiled(model, {OUTCOME: outcome}), model)


def compute_margin(proposition: Expr, model: Model) -> float:
    """Return the least relative slack of `proposition`: negative if it fails, nan if it is undefined.

    A quantifier over an infinite domain is tested at some elements only.
    """
    compiled: Compiled = compile_claim(proposition, Context(model.base, model.random_names))
    return float(call_guarded(lambda: compiled(model, {}), model))


def call_guarded(compute: Callable[[], FloatValue], model: Model) -> FloatValue:
    """Return `compute()` under a new step limit, or nan if it raises one of `EVALUATION_ERRORS`."""
    model.step_limit = model.step_count + MAX_STEPS
    try:
        with np.errstate(all="raise", under="ignore"):
            return compute()
    except EVALUATION_ERRORS:
        return math.nan
