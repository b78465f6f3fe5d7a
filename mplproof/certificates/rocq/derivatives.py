"""Proofs of the value of `diff`, by the chain rule on the formula as written."""

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.context import format_application
from mplproof.certificates.rocq.evaluation import Evaluator, get_integer_value
from mplproof.certificates.rocq.fibres import differentiate_sigmoid
from mplproof.certificates.rocq.formulas import (
    Formula,
    Operation,
    expand_formula,
    format_formula,
    format_function,
    make_operation,
    name_real,
)
from mplproof.certificates.rocq.signs import prove_nonzero
from mplproof.certificates.rocq.terms import ONE, TWO, ZERO, Equation, make_number
from mplproof.core.expressions import Expr, Variable


def evaluate_derivative(evaluator: Evaluator, body: Expr, name: str) -> Equation:
    term, proof = _differentiate(evaluator, body, name)
    function = format_function(name, format_formula(body, frozenset([name])))
    return Equation(term, f"(val_diff {function} {proof})")


def _depends_on(formula: Formula, name: str) -> bool:
    if isinstance(formula, Operation):
        return any(_depends_on(arg, name) for arg in formula.args)
    return name in formula.free_variables


def _differentiate(evaluator: Evaluator, formula: Formula, name: str) -> Equation:
    """Return the derivative of `formula` in the variable `name`, with a proof of `is_slope`."""
    if not _depends_on(formula, name):
        return Equation(ZERO, f"(slope_const {name_real(name)} {evaluator.evaluate_finite(formula).proof})")
    formula = expand_formula(formula)
    if isinstance(formula, Variable):
        return Equation(ONE, f"(slope_var {name_real(name)})")
    if not isinstance(formula, Operation):
        raise ExportError("the derivative of a sum, a product or a derivative has no translation to Rocq")
    if formula.name == "div":
        dividend, divisor = formula.args
        return _differentiate(
            evaluator, make_operation("mul", dividend, make_operation("inv", divisor)), name
        )
    slopes = [_differentiate(evaluator, arg, name) for arg in formula.args]
    if len(slopes) == 1:
        return _apply_chain_rule(evaluator, formula, slopes[0])
    (a, p), (b, q) = slopes
    if formula.name == "add":
        return Equation(a + b, f"(slope_add {p} {q})")
    if formula.name == "mul":
        u, v = map(evaluator.evaluate_finite, formula.args)
        return Equation(a * v.term + u.term * b, f"(slope_mul {p} {q} {u.proof} {v.proof})")
    u, v = map(evaluator.evaluate_canonical, formula.args)
    is_constant = [not _depends_on(arg, name) for arg in formula.args]
    exponent = get_integer_value(v.term)
    if formula.name == "pow" and is_constant[1] and exponent is not None and exponent > 0:
        term = make_number(exponent) * u.term ** (exponent - 1) * a
        return Equation(term, f"(slope_pow_natural {exponent - 1} {p} {u.proof} {v.proof})")
    if formula.name == "relent" and is_constant[0] and u.term.form.is_zero:
        return Equation(ZERO, f"(slope_relent_zero {q} {u.proof} {v.proof} {evaluator.prove_sign(v.term)})")
    if formula.name not in ("pow", "relent") or u.term.form.is_zero:
        raise ExportError(f"this derivative of {formula.name} has no translation to Rocq")
    result = evaluator.evaluate_finite(formula)
    premises = [p, q, u.proof, v.proof, result.proof, evaluator.prove_sign(u.term)]
    if formula.name == "relent":
        term = a * result.term / u.term + a - u.term * b / v.term
        return Equation(term, format_application("slope_relent", *premises, evaluator.prove_sign(v.term)))
    logarithm = evaluator.evaluate_finite(make_operation("ln", formula.args[0]))
    term = result.term * (b * logarithm.term + v.term * a / u.term)
    return Equation(term, format_application("slope_pow", *premises, logarithm.proof))


def _apply_chain_rule(evaluator: Evaluator, operation: Operation, inner: Equation) -> Equation:
    """Return the derivative of the unary `operation` from the derivative `inner` of its argument."""
    function, (argument,) = operation
    if function in ("neg", "finite"):
        return Equation(-inner.term if function == "neg" else inner.term, f"(slope_{function} {inner.proof})")
    u, value_proof = evaluator.evaluate_canonical(argument)
    match function:
        case "inv":
            outer, premises = -ONE / (u * u), [value_proof, prove_nonzero(evaluator.context, u)]
        case "ln":
            outer, premises = ONE / u, [value_proof, evaluator.prove_sign(u)]
        case "sqrt":
            root = evaluator.evaluate_finite(operation)
            outer, premises = root.term / (TWO * u), [value_proof, evaluator.prove_sign(u), root.proof]
        case "exp" | "sin" | "cos":
            derivative_name = {"exp": "exp", "sin": "cos", "cos": "sin"}[function]
            term, proof = evaluator.evaluate_finite(make_operation(derivative_name, argument))
            outer, premises = -term if function == "cos" else term, [proof]
        case "atan" | "erfc":
            outer, proof = differentiate_sigmoid(evaluator.context, function, u)
            premises = [value_proof, proof]
        case _:
            raise ExportError(f"the derivative of {function} has no translation to Rocq")
    return Equation(outer * inner.term, format_application(f"slope_{function}", inner.proof, *premises))
