"""Proofs of the value of an operation that has an infinite or undefined argument."""

from mplproof.certificates.rocq.evaluation import Evaluator, Special, SpecialValue, Value, make_undefined
from mplproof.certificates.rocq.formulas import Operation, make_operation
from mplproof.certificates.rocq.terms import PI, TWO, ZERO, Equation, Term

PLUS, MINUS, UNDEFINED = Special.POSITIVE_INFINITY, Special.NEGATIVE_INFINITY, Special.UNDEFINED
# The values at +infinity and at -infinity. Any other unary function is undefined at both.
UNARY_VALUES: dict[str, tuple[Term | Special, Term | Special]] = {
    "neg": (MINUS, PLUS),
    "inv": (ZERO, ZERO),
    "abs": (PLUS, PLUS),
    "exp": (PLUS, ZERO),
    "ln": (PLUS, UNDEFINED),
    "sqrt": (PLUS, UNDEFINED),
    "atan": (PI / TWO, -PI / TWO),
    "erfc": (ZERO, TWO),
}


def _get_result(value: Value) -> Term | Special:
    return value.term if isinstance(value, Equation) else value.special


def _make_value(name: str, result: Term | Special, args: list[Value], computation: str = "eq_refl") -> Value:
    """Return `result` as the value of `name` at `args`. `computation` proves that for their values."""
    lemma = "special_unary" if len(args) == 1 else "special_binary"
    result_text = result if isinstance(result, Special) else f"(Fin {result})"
    proof = f"({lemma} v{name} {result_text} {' '.join(arg.proof for arg in args)} {computation})"
    return SpecialValue(result, proof) if isinstance(result, Special) else Equation(result, proof)


def evaluate_at_special_values(evaluator: Evaluator, operation: Operation) -> Value:
    name = operation.name
    if name == "div":
        dividend, divisor = operation.args
        return evaluator.evaluate(make_operation("mul", dividend, make_operation("inv", divisor)))
    args = [evaluator.evaluate(arg) for arg in operation.args]
    results = [_get_result(arg) for arg in args]
    if UNDEFINED in results:
        return _make_value(name, UNDEFINED, args)
    match name, results:
        case _, [infinity]:
            return _make_value(name, UNARY_VALUES.get(name, (UNDEFINED, UNDEFINED))[infinity is MINUS], args)
        case "add", _:
            infinities = {result for result in results if isinstance(result, Special)}
            return _make_value(name, infinities.pop() if len(infinities) == 1 else UNDEFINED, args)
        case "max", [first, second]:
            return _make_value(name, PLUS if PLUS in results else second if first is MINUS else first, args)
        case "mul", [Special() as first, Special() as second]:
            return _make_value(name, PLUS if first is second else MINUS, args)
        case "mul", _:
            return _scale_infinity(evaluator, operation)
        case "pow", [Special.POSITIVE_INFINITY, Term() as exponent]:
            return SpecialValue(
                PLUS, f"(inf_pow_base {args[0].proof} {args[1].proof} {evaluator.prove_sign(exponent)})"
            )
        case "pow", [Term(), infinity]:
            base, exponent_formula = operation.args
            value = evaluator.evaluate(
                make_operation("exp", make_operation("mul", exponent_formula, make_operation("ln", base)))
            )
            case_proof = f"(or_intro{'l' if infinity is PLUS else 'r'} {args[1].proof})"
            return value._replace(proof=f"(inf_pow_exponent {args[0].proof} {case_proof} {value.proof})")
    return _make_value(name, UNDEFINED, args)


def _scale_infinity(evaluator: Evaluator, product: Operation) -> Value:
    """Return the value of a `product` of one finite and one infinite factor."""
    args = [
        evaluator.evaluate_canonical(arg) if isinstance(value := evaluator.evaluate(arg), Equation) else value
        for arg in product.args
    ]
    (factor,) = [arg.term for arg in args if isinstance(arg, Equation)]
    (infinity,) = [arg.special for arg in args if isinstance(arg, SpecialValue)]
    if factor.form.is_zero:
        return make_undefined(_make_value("mul", UNDEFINED, args, f"(scale_by_zero {infinity})").proof)
    if evaluator.get_sign(factor) > 0:
        return _make_value(
            "mul", infinity, args, f"(scale_by_positive {infinity} {evaluator.prove_sign(factor)})"
        )
    computation = f"(scale_by_negative {infinity} {evaluator.prove_sign(-factor)})"
    return _make_value("mul", MINUS if infinity is PLUS else PLUS, args, computation)
