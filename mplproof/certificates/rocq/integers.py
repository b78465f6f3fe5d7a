"""Values that depend on integrality: floors, factorials, binomial coefficients, sums and products."""

from collections.abc import Callable
from functools import partial
from math import factorial

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.context import format_application
from mplproof.certificates.rocq.equalities import prove_equal
from mplproof.certificates.rocq.evaluation import Evaluator, Value, get_integer_value, make_undefined
from mplproof.certificates.rocq.formulas import (
    Formula,
    Operation,
    format_formula,
    format_function,
    make_operation,
)
from mplproof.certificates.rocq.functions import normalize_exp, normalize_lgamma, rewrite_call
from mplproof.certificates.rocq.links import prove_link
from mplproof.certificates.rocq.terms import ONE, ZERO, Equation, make_number, make_term
from mplproof.core.expressions import Binder, Expr, Number
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.algebra.normalizer import MAX_EXPANDED_BINOMIAL
from mplproof.kernel.typecheck import get_integer_conditions
lazy from mplproof.certificates.rocq.side_conditions import IntegralityProver

MAX_FACTORIAL = 300
MAX_UNROLLED_TERMS = 60


def _is_integral_as_written(evaluator: Evaluator, formula: Formula) -> bool:
    if isinstance(formula, Operation):
        is_closed = formula.name in ("neg", "add")
        return is_closed and all(_is_integral_as_written(evaluator, arg) for arg in formula.args)
    return get_integer_conditions(formula, evaluator.integers) is not None


def prove_integral_on_cell(evaluator: Evaluator, formula: Formula) -> str:
    """Return a proof of `is_integral formula`, from its value or from its structure."""
    if get_integer_value(evaluator.evaluate_finite(formula).term) is not None:
        term, proof = evaluator.evaluate_canonical(formula)
        return f"(integral_value {term} {proof})"
    if not _is_integral_as_written(evaluator, formula):
        raise ExportError(
            "the proof expands a binomial coefficient whose upper argument may not be an integer"
        )
    if isinstance(formula, Operation):
        return format_application(
            f"integral_{formula.name}", *[prove_integral_on_cell(evaluator, arg) for arg in formula.args]
        )

    def prove_finite(expression: Expr) -> str:
        return f"(finite_value {evaluator.evaluate_finite(expression).proof})"

    return IntegralityProver(partial(prove_link, evaluator), prove_finite).prove_integral(formula)


def _evaluate_floor(evaluator: Evaluator, argument: Formula) -> Value:
    term, proof = evaluator.evaluate_finite(argument)
    if _is_integral_as_written(evaluator, argument):
        return Equation(term, f"(val_floor_integral {proof} {prove_integral_on_cell(evaluator, argument)})")
    floor = make_term(ObligationCollector(evaluator.context.cell, []).require_floor(term.form))
    bounds = evaluator.prove_sign(term - floor, False), evaluator.prove_sign(floor + ONE - term)
    return Equation(floor, format_application("val_floor", floor, proof, *bounds))


def _evaluate_gamma(evaluator: Evaluator, argument: Formula) -> Value:
    term, proof = evaluator.evaluate_canonical(argument)
    integer = get_integer_value(term)
    if integer is not None and integer <= 0:
        return make_undefined(f"(undefined_gamma {term} {proof} eq_refl)")
    if integer is not None and integer <= MAX_FACTORIAL:
        result = make_number(factorial(integer - 1))
        return Equation(result, f"(val_gamma_integer {integer - 1} {result} {proof} eq_refl)")
    if integer is not None or evaluator.get_sign(term) < 0:
        raise ExportError("the proof uses the gamma function at a negative or large argument")
    logarithm = normalize_lgamma(evaluator.context, term)
    proof = f"(val_cast (val_gamma {proof} {evaluator.prove_sign(term)}) (eq_call exp {logarithm.proof}))"
    return rewrite_call("val", proof, normalize_exp(evaluator.context, logarithm.term))


def _evaluate_binomial(evaluator: Evaluator, upper: Formula, lower: Formula) -> Value:
    (n, n_proof), (k, k_proof) = evaluator.evaluate_finite(upper), evaluator.evaluate_finite(lower)
    if evaluator.get_sign(n + ONE) <= 0:
        return make_undefined(
            f"(undefined_binomial {n_proof} {k_proof} {evaluator.prove_sign(-(n + ONE), False)})"
        )
    premises = [n_proof, k_proof, evaluator.prove_sign(n + ONE)]
    difference = make_operation("add", upper, make_operation("neg", lower))
    for index, formula, side in ((k, lower, "left"), (n - k, difference, "right")):
        integer = get_integer_value(index)
        if integer is not None and 0 <= integer <= MAX_EXPANDED_BINOMIAL:
            product = ONE
            for offset in range(integer):
                product = product * (n - make_number(offset)) / make_number(offset + 1)
            premises.append(prove_equal(evaluator.context, index, make_number(integer)))
            integrality = prove_integral_on_cell(evaluator, upper)
            return Equation(
                product, format_application(f"val_binomial_{side}", integer, integrality, *premises)
            )
        if evaluator.get_sign(index) < 0 and (
            integer is not None or _is_integral_as_written(evaluator, formula)
        ):
            premises.append(evaluator.prove_sign(-index))
            integrality = prove_integral_on_cell(evaluator, formula)
            return Equation(ZERO, format_application(f"val_binomial_zero_{side}", integrality, *premises))
    numerator, *divisors = (make_operation("factorial", formula) for formula in (upper, lower, difference))
    quotient = evaluator.evaluate_finite(make_operation("div", numerator, make_operation("mul", *divisors)))
    premises += [evaluator.prove_sign(k + ONE), evaluator.prove_sign(n - k + ONE), quotient.proof]
    return Equation(quotient.term, format_application("val_binomial", *premises))


INTEGER_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "floor": _evaluate_floor,
    "gamma": _evaluate_gamma,
    "binomial": _evaluate_binomial,
}


def evaluate_binder(evaluator: Evaluator, binder: Binder) -> Value:
    """Return the value of a sum or a product whose number of terms is constant."""
    low, high = binder.operands
    low_value, high_value = evaluator.evaluate_finite(low), evaluator.evaluate_finite(high)
    length = high_value.term - low_value.term + ONE
    term_count = get_integer_value(length)
    operation, neutral = ("add", Number(0)) if binder.operator is Operator.SUM else ("mul", Number(1))
    function = format_function(
        binder.variable.name, format_formula(binder.body, frozenset([binder.variable.name]))
    )
    arguments = [f"v{operation}", format_formula(neutral), function]
    arguments += [prove_integral_on_cell(evaluator, limit) for limit in (low, high)]
    arguments += [low_value.proof, high_value.proof]
    if term_count is None or term_count <= 0:
        emptiness = evaluator.prove_sign(low_value.term - high_value.term)
        return Equation(make_number(neutral.value), format_application("fold_empty", *arguments, emptiness))
    if term_count > MAX_UNROLLED_TERMS:
        raise ExportError(f"the proof writes out a sum of over {MAX_UNROLLED_TERMS} terms")
    unrolled: Formula = neutral
    for offset in range(term_count):
        unrolled = make_operation(operation, unrolled, instantiate_body(binder, low + offset))
    value = evaluator.evaluate(unrolled)
    equality = prove_equal(evaluator.context, length, make_number(term_count))
    return value._replace(
        proof=format_application("fold_unrolled", term_count, *arguments, equality, value.proof)
    )
