"""Proofs that a function of a term equals its normal form, as `kernel.algebra.functions` computes it."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from flint import fmpq

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.context import Context
from mplproof.certificates.rocq.equalities import prove_equal, prove_reflexivity
from mplproof.certificates.rocq.terms import (
    ONE,
    PI,
    TWO,
    ZERO,
    Equation,
    Term,
    make_generator_term,
    make_number,
    make_term,
)
from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.rational_functions import Atom, RationalFunction, factorize, make_constant
lazy from mplproof.certificates.rocq.signs import prove_sign


class Logarithm(NamedTuple):
    """A `proof` of `term = exp exponent`."""

    term: Term
    exponent: Term
    proof: str


class Angle(NamedTuple):
    """A `proof` of `has_angle term cosine sine`."""

    term: Term
    cosine: Term
    sine: Term
    proof: str


def prove_logarithm(context: Context, atom: Atom, root_degree: int) -> Logarithm:
    """Return the logarithm of a positive generator."""
    radicand = make_generator_term(atom)
    if atom.kind == "exp":
        exponent, proof = radicand.args[0], prove_reflexivity(radicand)
    else:
        exponent = make_generator_term(Atom("ln", radicand.form))
        proof = f"(log_base {prove_sign(context, radicand)})"
    if root_degree == 1:
        return Logarithm(radicand, exponent, proof)
    root = make_generator_term(atom, root_degree)
    return Logarithm(root, exponent / make_number(root_degree), f"(log_root {root_degree} {proof})")


def _multiply_powers(powers: Sequence[tuple[Logarithm, int]]) -> Logarithm:
    """Return the logarithm of the product of `powers`, each a base and a nonzero integer exponent."""
    product: Logarithm | None = None
    for (term, exponent, proof), power in sorted(powers, key=lambda pair: pair[1] < 0):
        if (size := abs(power)) > 1:
            term, exponent, proof = term**size, make_number(size) * exponent, f"(log_pow {size} {proof})"
        if power < 0:
            product = product or Logarithm(ONE, ZERO, "log_one")
            product = Logarithm(
                product.term / term, product.exponent - exponent, f"(log_div {product.proof} {proof})"
            )
        elif product:
            product = Logarithm(
                product.term * term, product.exponent + exponent, f"(log_mul {product.proof} {proof})"
            )
        else:
            product = Logarithm(term, exponent, proof)
    return product or Logarithm(ONE, ZERO, "log_one")


def normalize_ln(context: Context, argument: Term) -> Equation:
    constant, factors = factorize(argument.form)
    constant_logarithm = functions.ln(make_constant(abs(constant)), context)
    primes = [
        (constant_logarithm.ring.atoms[index].arg, int(coefficient.p))
        for coefficient, ((index, _),) in constant_logarithm.terms
    ]
    powers = []
    for factor, exponent in [*primes, *factors]:
        positive_factor = factor * context.get_sample_sign(factor)
        generator = positive_factor.generator or (Atom("root", positive_factor), 1)
        powers.append((prove_logarithm(context, *generator), exponent))
    product = _multiply_powers(powers)
    result = make_term(product.exponent.form)
    if result.text == f"(ln {argument})":
        return Equation(result, prove_reflexivity(result))
    equalities = prove_equal(context, argument, product.term), prove_equal(context, product.exponent, result)
    return Equation(result, f"(log_ln {' '.join(equalities)} {product.proof})")


def normalize_exp(context: Context, argument: Term) -> Equation:
    result = make_term(functions.exp(argument.form))
    if result.text == f"(exp {argument})":
        return Equation(result, prove_reflexivity(result))
    powers = [
        _get_exp_factor(context, coefficient, summand)
        for coefficient, summand in functions.split_summands(argument.form)
    ]
    product = _multiply_powers(powers)
    equalities = prove_equal(context, product.term, result), prove_equal(context, product.exponent, argument)
    return Equation(result, f"(log_exp {' '.join(equalities)} {product.proof})")


def _get_exp_factor(context: Context, coefficient: fmpq, summand: RationalFunction) -> tuple[Logarithm, int]:
    """Return exp(`coefficient` * `summand`) as a power of a generator."""
    generator = summand.generator
    radicand = generator[0].arg if generator and generator[0].kind == "ln" else None
    if max(abs(coefficient.p), coefficient.q) > functions.MAX_EXPANDED_COEFFICIENT or (
        radicand and not functions.is_worth_expanding(radicand, int(abs(coefficient).floor()))
    ):
        return prove_logarithm(
            context, Atom("exp", summand * abs(coefficient)), 1
        ), 1 if coefficient > 0 else -1
    if radicand is None:
        atom = Atom("exp", summand)
    elif radicand.generator and radicand.generator[0].kind in ("var", "pi"):
        atom = radicand.generator[0]
    else:
        atom = Atom("root", radicand)
    return prove_logarithm(context, atom, int(coefficient.q)), int(coefficient.p)


def normalize_root(context: Context, argument: Term, root_degree: int) -> Equation:
    if argument.form.is_zero:
        return Equation(ZERO, f"(root_zero {root_degree})")
    result = make_term(functions.power(argument.form, make_constant(fmpq(1, root_degree)), context))
    if result.text == f"(root {root_degree} {argument})":
        return Equation(result, prove_reflexivity(result))
    logarithm = normalize_ln(context, argument)
    as_exponential = f"(eq_cast (log_base {prove_sign(context, argument)}) (eq_call exp {logarithm.proof}))"
    result, proof = normalize_exp(context, logarithm.term / make_number(root_degree))
    return Equation(result, f"(eq_cast (log_root {root_degree} {as_exponential}) {proof})")


def _add_angles(first: Angle, second: Angle) -> Angle:
    cosine = first.cosine * second.cosine - first.sine * second.sine
    sine = first.sine * second.cosine + first.cosine * second.sine
    return Angle(first.term + second.term, cosine, sine, f"(angle_add {first.proof} {second.proof})")


def _cast_angle(context: Context, angle: Angle, term: Term) -> Angle:
    """Return `angle` with `term` for its term, and with a canonical cosine and sine."""
    cosine, sine = make_term(angle.cosine.form), make_term(angle.sine.form)
    pairs = (angle.term, term), (angle.cosine, cosine), (angle.sine, sine)
    equalities = " ".join(prove_equal(context, *pair) for pair in pairs)
    statement = f"has_angle {term} {cosine} {sine}"
    lemma_context = context.restrict_to(term.free_variables | angle.term.free_variables)
    proof = lemma_context.add_lemma(statement, lambda: f"exact (angle_cast {angle.proof} {equalities}).")
    return Angle(term, cosine, sine, proof)


def _list_angle_steps(coefficient: fmpq, summand: RationalFunction) -> list[Angle]:
    """Return angles with the sum abs(`coefficient`) * `summand`, whose cosines and sines are known."""
    size = abs(coefficient)
    if summand != PI.form or (size * 12).q != 1:
        step_count = int(size.p) if size.p <= functions.MAX_ANGLE_MULTIPLE else 1
        step = summand * (size / step_count)
        cosine, sine = (make_generator_term(Atom(kind, step)) for kind in ("cos", "sin"))
        return [Angle(make_term(step), cosine, sine, f"(angle_base {make_term(step)})")] * step_count
    root_two, root_three = (make_generator_term(Atom("root", make_constant(n)), 2) for n in (2, 3))
    right_count, twelfths = divmod(int((size * 12).p), 6)
    if right_count > functions.MAX_EXPANDED_COEFFICIENT:
        raise ExportError("the proof uses the sine or cosine of a large multiple of pi")
    steps = [Angle(PI / TWO, ZERO, ONE, "angle_pi2")] * right_count
    sixth = Angle(PI / make_number(6), root_three / TWO, ONE / TWO, "angle_pi6")
    if twelfths % 2:
        steps.append(Angle(PI / make_number(4), ONE / root_two, ONE / root_two, "angle_pi4"))
        twelfths -= 3
    return steps + ([_negate_angle(sixth)] if twelfths < 0 else [sixth] * (twelfths // 2))


def _negate_angle(angle: Angle) -> Angle:
    return Angle(-angle.term, angle.cosine, -angle.sine, f"(angle_neg {angle.proof})")


def normalize_angle(context: Context, argument: Term) -> Angle:
    steps = [
        step if coefficient > 0 else _negate_angle(step)
        for coefficient, summand in functions.split_summands(argument.form)
        for step in _list_angle_steps(coefficient, summand)
    ]

    def add_step(total: Angle, step: Angle) -> Angle:
        angle = _add_angles(total, step)
        return _cast_angle(context, angle, make_term(angle.term.form))

    total = reduce(add_step, steps) if steps else Angle(ZERO, ONE, ZERO, "angle_zero")
    return _cast_angle(context, total, argument)


def normalize_atan(context: Context, argument: Term) -> Equation:
    if argument.form.is_zero:
        return Equation(ZERO, "atan_0")
    if argument.form.numerator_poly.leading_coefficient() < 0:
        opposite = make_term(-argument.form)
        term, proof = normalize_atan(context, opposite)
        return Equation(-term, f"(atan_negated {prove_equal(context, argument, -opposite)} {proof})")
    result = make_term(functions.atan(argument.form))
    if result.operation == "atan":
        return Equation(result, prove_reflexivity(result))
    angle = normalize_angle(context, result)
    bounds = prove_sign(context, result), prove_sign(context, PI / TWO - result)
    tangent = prove_equal(context, angle.sine / angle.cosine, argument)
    return Equation(result, f"(atan_exact {angle.proof} {' '.join(bounds)} {tangent})")


def normalize_erfc(context: Context, argument: Term) -> Equation:
    if argument.form.is_zero:
        return Equation(ONE, "erfc_zero")
    if argument.form.numerator_poly.leading_coefficient() > 0:
        result = make_generator_term(Atom("erfc", argument.form))
        return Equation(result, prove_reflexivity(result))
    opposite = make_term(-argument.form)
    term, _ = normalize_erfc(context, opposite)
    return Equation(TWO - term, f"(erfc_negated {prove_equal(context, argument, -opposite)})")


def normalize_lgamma(context: Context, argument: Term) -> Equation:
    """Shift `argument` by the recurrence of gamma until it is that of the kernel's normal form."""
    atoms = [atom for atom in functions.lgamma(0, argument.form, context).ring.atoms if atom.kind == "lgamma"]
    target = atoms[0].arg if atoms else ONE.form
    distance = (argument.form - target).rational
    if distance is None or distance.q != 1:
        raise ExportError("the proof uses the value of gamma at 1/2, which the Rocq library lacks")
    if distance == 0:
        result = make_generator_term(atoms[0]) if atoms else ZERO
        return Equation(result, prove_reflexivity(result) if atoms else "lgamma_one")
    neighbour = make_term(argument.form + (-1 if distance > 0 else 1))
    smaller, larger = (neighbour, argument) if distance > 0 else (argument, neighbour)
    lemma, operation = ("lgamma_step", "add") if distance > 0 else ("lgamma_step_back", "sub")
    recurrence = f"({lemma} {prove_equal(context, smaller + ONE, larger)} {prove_sign(context, smaller)})"
    shifted, logarithm = normalize_lgamma(context, neighbour), normalize_ln(context, smaller)
    proof = f"(eq_cast {recurrence} (eq_{operation} {shifted.proof} {logarithm.proof}))"
    return Equation(shifted.term.combine(operation, logarithm.term), proof)


def normalize_call(context: Context, function: str, argument: Term, root_degree: int = 0) -> Equation:
    """Return the normal form of `function` at the canonical `argument`, with a proof of their equality."""
    match function:
        case "root":
            return normalize_root(context, argument, root_degree)
        case "cos" | "sin":
            angle = normalize_angle(context, argument)
            return Equation(
                angle.cosine if function == "cos" else angle.sine, f"(angle_{function} {angle.proof})"
            )
    normalizers = {
        "ln": normalize_ln,
        "exp": normalize_exp,
        "atan": normalize_atan,
        "erfc": normalize_erfc,
        "lgamma": normalize_lgamma,
    }
    return normalizers[function](context, argument)


def rewrite_call(kind: str, proof: str, normal_form: Equation) -> Equation:
    """Turn `proof`, of `kind` as in `cast_equation`, from one about a call to one about its `normal_form`."""
    if normal_form.proof == prove_reflexivity(normal_form.term):
        return Equation(normal_form.term, proof)
    return Equation(normal_form.term, f"({kind}_cast {proof} {normal_form.proof})")
