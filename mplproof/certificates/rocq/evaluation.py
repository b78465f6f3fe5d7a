"""Proofs of the value of a formula on a cell, following `kernel.algebra.normalizer`."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.context import Context
from mplproof.certificates.rocq.equalities import cast_equation
from mplproof.certificates.rocq.formulas import Formula, Operation, expand_formula
from mplproof.certificates.rocq.functions import normalize_call, normalize_exp, normalize_ln, rewrite_call
from mplproof.certificates.rocq.signs import prove_nonzero, prove_sign
from mplproof.certificates.rocq.terms import (
    ONE,
    PI,
    TWO,
    ZERO,
    Equation,
    Term,
    make_number,
    make_variable_term,
)
from mplproof.core.expressions import Apply, Binder, Number, Variable
from mplproof.core.operators import Operator
from mplproof.kernel.algebra.functions import is_worth_expanding
lazy from mplproof.certificates.rocq.derivatives import evaluate_derivative
lazy from mplproof.certificates.rocq.integers import INTEGER_FUNCTIONS, evaluate_binder
lazy from mplproof.certificates.rocq.special_values import evaluate_at_special_values


class Special(StrEnum):
    """The constructors of `value` other than `Fin`."""

    POSITIVE_INFINITY = "PosInf"
    NEGATIVE_INFINITY = "NegInf"
    UNDEFINED = "Undefined"


class SpecialValue(NamedTuple):
    """A `proof` that a formula equals `special`."""

    special: Special
    proof: str


type Value = Equation | SpecialValue  # an equation's proof is of `formula = Fin term`


def make_leaf(term: Term) -> Equation:
    return Equation(term, f"(val_leaf {term})")


def make_undefined(proof: str) -> SpecialValue:
    return SpecialValue(Special.UNDEFINED, proof)


def get_integer_value(term: Term) -> int | None:
    rational = term.form.rational
    return int(rational.p) if rational is not None and rational.q == 1 else None


class Evaluator:
    """Evaluates formulas in `context`.

    `bindings` has the value of each variable that is not in the cell, and `integers` names the variables
    that have a hypothesis `int_NAME`.
    """

    def __init__(self, context: Context, bindings: Mapping[str, Equation], integers: frozenset[str]) -> None:
        self.context, self.bindings, self.integers = context, bindings, integers
        self._cache: dict[Formula, Value] = {}

    def evaluate(self, formula: Formula) -> Value:
        if formula not in self._cache:
            self._cache[formula] = self._compute_value(expand_formula(formula))
        return self._cache[formula]

    def evaluate_finite(self, formula: Formula) -> Equation:
        value = self.evaluate(formula)
        if isinstance(value, SpecialValue):
            raise ExportError("a step of the proof is applied to an infinite value")
        return value

    def evaluate_canonical(self, formula: Formula) -> Equation:
        """Return the finite value of `formula` as a canonical term."""
        return cast_equation(self.context, "val", self.evaluate_finite(formula))

    def get_sign(self, term: Term) -> int:
        return self.context.get_sample_sign(term.form)

    def prove_sign(self, term: Term, strict: bool = True) -> str:
        return prove_sign(self.context, term, strict)

    def _compute_value(self, formula: Formula) -> Value:
        match formula:
            case Number(number):
                return make_leaf(make_number(number))
            case Variable(name):
                return self.bindings.get(name) or make_leaf(make_variable_term(name))
            case Apply(Operator.PI):
                return make_leaf(PI)
            case Apply(Operator.DIFF, (body, Variable(name))):
                return evaluate_derivative(self, body, name)
            case Binder():
                return evaluate_binder(self, formula)
            case Operation(name, args):
                if any(isinstance(self.evaluate(arg), SpecialValue) for arg in args):
                    return evaluate_at_special_values(self, formula)
                if name in ("add", "mul", "neg", "finite", "div", "inv", "abs", "max"):
                    return self._evaluate_arithmetic(formula)
                if name in ("floor", "gamma", "binomial"):
                    return INTEGER_FUNCTIONS[name](self, *args)
                return self._evaluate_function(name, *map(self.evaluate_canonical, args))
        raise ExportError(f"{formula.operator} has no value in the Rocq library")

    def _evaluate_arithmetic(self, operation: Operation) -> Value:
        name, args = operation
        (a, p), (b, q) = self.evaluate_finite(args[0]), self.evaluate_finite(args[-1])
        match name:
            case "add" | "mul":
                return Equation(a.combine(name, b), f"(val_{name} {p} {q})")
            case "neg":
                return Equation(-a, f"(val_neg {p})")
            case "finite":
                return Equation(a, f"(val_finite {p})")
            case "abs":
                term, suffix = (a, "pos") if self.get_sign(a) >= 0 else (-a, "neg")
                return Equation(term, f"(val_abs_{suffix} {p} {self.prove_sign(term, False)})")
            case "max":
                larger, smaller, suffix = (b, a, "right") if self.get_sign(b - a) >= 0 else (a, b, "left")
                return Equation(
                    larger, f"(val_max_{suffix} {p} {q} {self.prove_sign(larger - smaller, False)})"
                )
        b, q = self.evaluate_canonical(args[-1])
        if b.form.is_zero:
            proof = f"(undefined_inv {q})"
            return make_undefined(
                proof if name == "inv" else f"(special_binary vmul Undefined {p} {proof} eq_refl)"
            )
        if name == "inv":
            return Equation(ONE / b, f"(val_inv {q} {prove_nonzero(self.context, b)})")
        return Equation(a / b, f"(val_div {p} {q} {prove_nonzero(self.context, b)})")

    def _evaluate_function(self, name: str, *args: Equation) -> Value:
        """Return the function `name` at the canonical `args`."""
        argument, proof = args[0]
        match name:
            case "pow":
                return self._evaluate_power(*args)
            case "relent":
                return self._evaluate_relative_entropy(*args)
            case "asin":
                return self._evaluate_asin(args[0])
            case "ln" if self.get_sign(argument) <= 0:
                return make_undefined(f"(undefined_ln {proof} {self.prove_sign(-argument, False)})")
            case "sqrt" if argument.form.is_zero:
                return Equation(ZERO, f"(val_sqrt_zero {proof})")
            case "sqrt" if self.get_sign(argument) < 0:
                return make_undefined(f"(undefined_sqrt {proof} {self.prove_sign(-argument)})")
            case "ln" | "sqrt":
                proof = f"{proof} {self.prove_sign(argument)}"
        normal_form = normalize_call(self.context, "root" if name == "sqrt" else name, argument, 2)
        return rewrite_call("val", f"(val_{name} {proof})", normal_form)

    def _evaluate_power(self, base: Equation, exponent: Equation) -> Value:
        (a, p), (b, q) = base, exponent
        integer = get_integer_value(b)
        if a.form.is_zero and self.get_sign(b) < 0:
            return make_undefined(f"(undefined_pow_zero {p} {q} {self.prove_sign(-b)})")
        if integer is not None and is_worth_expanding(a.form, abs(integer)):
            if integer >= 0:
                return Equation(a**integer, f"(val_pow_natural {integer} {p} {q})")
            nonzero = prove_nonzero(self.context, a)
            return Equation(ONE / a**-integer, f"(val_pow_negative {-integer} {p} {q} {nonzero})")
        if a.form.is_zero:
            return Equation(ZERO, f"(val_pow_zero {p} {q} {self.prove_sign(b)})")
        if self.get_sign(a) < 0:
            if b.form.rational is None or integer is not None:
                raise ExportError("the proof raises a negative base to a variable or large exponent")
            floor = make_number(int(b.form.rational.floor()))
            signs = " ".join(map(self.prove_sign, (-a, b - floor, floor + ONE - b)))
            return make_undefined(f"(undefined_pow_fraction {floor} {p} {q} {signs})")
        logarithm = normalize_ln(self.context, a)
        rewritten = f"(eq_call exp (eq_mul (@eq_refl R {b}) {logarithm.proof}))"
        proof = f"(val_cast (val_pow {p} {q} {self.prove_sign(a)}) {rewritten})"
        return rewrite_call("val", proof, normalize_exp(self.context, b * logarithm.term))

    def _evaluate_relative_entropy(self, first: Equation, second: Equation) -> Value:
        (a, p), (b, q) = first, second
        for term, side in ((a, "left"), (b, "right")):
            if self.get_sign(term) < 0:
                return make_undefined(f"(undefined_relent_{side} {p} {q} {self.prove_sign(-term)})")
        if a.form.is_zero:
            return Equation(ZERO, f"(val_relent_zero {p} {q} {self.prove_sign(b, False)})")
        if b.form.is_zero:
            return SpecialValue(Special.POSITIVE_INFINITY, f"(inf_relent {p} {q} {self.prove_sign(a)})")
        ln_a, ln_b = normalize_ln(self.context, a), normalize_ln(self.context, b)
        proof = f"(val_relent {p} {q} {self.prove_sign(a)} {self.prove_sign(b)})"
        rewritten = f"(eq_mul (@eq_refl R {a}) (eq_sub {ln_a.proof} {ln_b.proof}))"
        return Equation(a * (ln_a.term - ln_b.term), f"(val_cast {proof} {rewritten})")

    def _evaluate_asin(self, argument: Equation) -> Value:
        sine, proof = argument
        radicand = ONE - sine * sine
        if radicand.form.is_zero:
            if self.get_sign(sine) > 0:
                return Equation(PI / TWO, f"(val_asin_one {proof})")
            return Equation(-(PI / TWO), f"(val_asin_minus_one {proof})")
        if self.get_sign(radicand) < 0:
            return make_undefined(f"(undefined_asin {proof} {self.prove_sign(sine * sine - ONE)})")
        cosine = normalize_call(self.context, "root", radicand, 2)
        quotient = Equation(sine / cosine.term, f"(eq_div (@eq_refl R {sine}) {cosine.proof})")
        tangent = cast_equation(self.context, "eq", quotient)
        proof = f"(val_cast (val_asin {proof} {self.prove_sign(radicand)}) (eq_call atan {tangent.proof}))"
        return rewrite_call("val", proof, normalize_call(self.context, "atan", tangent.term))
