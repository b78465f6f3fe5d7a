"""The sign of a polynomial from its expansion in the distances of a generator to the ends of its range."""

from contextlib import suppress
from fractions import Fraction
from math import comb
from typing import NamedTuple

from mplproof.certificates.rocq import SignSearchError
from mplproof.certificates.rocq.context import Context, Witness, format_sign
from mplproof.certificates.rocq.formulas import name_hypothesis
from mplproof.certificates.rocq.functions import prove_logarithm
from mplproof.certificates.rocq.signs import (
    SIGN_NOT_FOUND,
    find_witness,
    get_gap_witness,
    get_witness,
    prove_nonzero,
    prove_sign,
)
from mplproof.certificates.rocq.terms import (
    ONE,
    PI,
    TWO,
    Term,
    list_bounds,
    make_generator_term,
    make_number,
    make_term,
)
from mplproof.certificates.rocq.witnesses import (
    add_witnesses,
    cast_witness,
    divide_witnesses,
    get_sign_prefix,
    multiply_witnesses,
    raise_witness,
    square_term,
)
from mplproof.kernel.algebra.rational_functions import Generator, RationalFunction, make_variable, sum_all

MAX_BISECTION_DEPTH = 16
STRICTNESS_MARGIN = make_number(Fraction(1, 2**40))  # turns a weak bound into a strict one
ATAN_BOUND = make_number(Fraction(355, 226))  # the kernel's rational bound above pi/2
# The lemma prefix and the bounds of each constant for which `Algebra.v` has them.
CONSTANT_BOUNDS = {
    "(ln 2)": ("ln2", Fraction(69, 100), Fraction(7, 10)),
    "(exp 1)": ("e", Fraction(27, 10), Fraction(11, 4)),
    "PI": ("pi", Fraction(333, 106), Fraction(355, 113)),
}


class Range(NamedTuple):
    """Witnesses of `generator - low` and of `high - generator`. None is an infinite end."""

    above_low: Witness | None
    below_high: Witness | None


def expand_in_ranges(context: Context, polynomial: RationalFunction, strict: bool) -> Witness:
    """Return a witness for `polynomial`, expanded in its last variable or else in its outermost atom."""
    generators = polynomial.ring.generators
    variables = [make_variable(name).generator for name in reversed(context.cell.names)]
    candidates = [generator for generator in variables if generator in generators]
    generator = [*candidates, *[each for each in generators if each[0].free_variables], *generators][0]
    assert generator is not None
    collected_terms = polynomial.collect_terms([generators.index(generator)])
    coefficients = {exponent: coefficient for (exponent,), coefficient in collected_terms.items()}
    term, generator_range = make_generator_term(*generator), _find_range(context, generator, strict)
    if len(generators) == 1 and polynomial.free_variables:
        return _expand_with_bisection(context, polynomial, coefficients, term, generator_range, strict, 0)
    return _expand_on_range(context, coefficients, term, generator_range, strict)


def _expand_on_range(
    context: Context, coefficients: dict[int, RationalFunction], term: Term, term_range: Range, strict: bool
) -> Witness:
    """Return a witness for the polynomial in `term` with `coefficients`, by exponent, on `term_range`."""
    degree, (above_low, below_high) = max(coefficients), term_range
    summands: list[tuple[RationalFunction, list[Witness]]] = []
    divisor = None
    if above_low and below_high:  # Bernstein's basis: term = (low*(high - term) + high*(term - low))/length
        low, high = term.form - above_low.term.form, term.form + below_high.term.form
        length = high - low
        for k in range(degree + 1):
            coefficient = sum_all(
                value * low ** (n - j) * high**j * (comb(n, j) * comb(degree - n, k - j))
                for n, value in coefficients.items()
                for j in range(min(n, k) + 1)
            )
            basis = [raise_witness(above_low, k), raise_witness(below_high, degree - k)]
            summands.append((coefficient if length.rational is None else coefficient / length**degree, basis))
        divisor = make_term(length) if length.rational is None else None
    elif distance := above_low or below_high:  # Taylor's expansion at the finite end
        direction = 1 if above_low else -1
        end = term.form - distance.term.form * direction
        for k in range(degree + 1):
            coefficient = sum_all(
                value * end ** (n - k) * (comb(n, k) * direction**k)
                for n, value in coefficients.items()
                if n >= k
            )
            summands.append((coefficient, [raise_witness(distance, k)]))
    elif all(exponent % 2 == 0 for exponent in coefficients):
        summands = [(value, [raise_witness(square_term(term), n // 2)]) for n, value in coefficients.items()]
    summands = [(coefficient, basis) for coefficient, basis in summands if not coefficient.is_zero]
    if not summands or any(context.get_sample_sign(coefficient) <= 0 for coefficient, _ in summands):
        raise SignSearchError(SIGN_NOT_FOUND)
    products = [
        multiply_witnesses(_find_strongest_witness(context, coefficient, strict), *basis)
        for coefficient, basis in summands
    ]
    total = add_witnesses(*products)
    return divide_witnesses(total, raise_witness(get_witness(context, divisor), degree)) if divisor else total


def _find_strongest_witness(context: Context, form: RationalFunction, prefer_strict: bool) -> Witness:
    if prefer_strict:
        with suppress(SignSearchError):
            return find_witness(context, form, True)
    return find_witness(context, form, False)


def _expand_with_bisection(
    context: Context,
    polynomial: RationalFunction,
    coefficients: dict[int, RationalFunction],
    term: Term,
    term_range: Range,
    strict: bool,
    depth: int,
) -> Witness:
    """Expand the univariate `polynomial` on overlapping parts of `term_range`, without Sturm's theorem."""
    with suppress(SignSearchError):
        return _expand_on_range(context, coefficients, term, term_range, strict)
    above_low, below_high = term_range
    low = above_low and term.form - above_low.term.form
    high = below_high and term.form + below_high.term.form
    if depth >= MAX_BISECTION_DEPTH or any(end and end.rational is None for end in (low, high)):
        raise SignSearchError(SIGN_NOT_FOUND)
    if low and high:
        middle, overlap = (low + high) / 2, (high - low) / 16
    else:
        step = ONE.form * 2**depth
        middle, overlap = low + step if low else high - step if high else step * 0, ONE.form / 4
    left_end, right_start = make_term(middle + overlap), make_term(middle - overlap)
    left_range = Range(above_low, Witness(left_end - term, f"below{depth}", True))
    right_range = Range(Witness(term - right_start, f"above{depth}", True), below_high)
    goal_term, branches = make_term(polynomial), []
    for name, part in ((f"below{depth}", left_range), (f"above{depth}", right_range)):
        witness = _expand_with_bisection(context, polynomial, coefficients, term, part, strict, depth + 1)
        branches.append(f"(fun {name} => {cast_witness(context, witness, goal_term, strict)})")
    overlap_proof = prove_sign(context, left_end - right_start)
    proof = (
        f"(overlapping_cases ({format_sign(goal_term, strict)}) {term} {overlap_proof} {' '.join(branches)})"
    )
    return Witness(goal_term, proof, strict)


def _find_range(context: Context, generator: Generator, strict: bool) -> Range:
    atom, root_degree = generator
    term = make_generator_term(atom, root_degree)
    if term.text in CONSTANT_BOUNDS:
        prefix, low, high = CONSTANT_BOUNDS[term.text]
        above_low, below_high = term - make_number(low), make_number(high) - term
        return Range(
            Witness(above_low, f"{prefix}_above", True), Witness(below_high, f"{prefix}_below", True)
        )
    if atom.kind == "var" and root_degree == 1:
        gaps = {bound.hypothesis: get_gap_witness(bound) for bound in list_bounds(context.cell)}
        return Range(*[gaps.get(name_hypothesis(kind, atom.name)) for kind in ("lo", "hi")])
    match term.operation:
        case "ln":
            return _find_ln_range(context, term, strict)
        case "cos":
            return _find_cosine_range(context, term, term.args[0], strict)
        case "sin":
            return _find_sine_range(context, term, strict)
        case "lgamma":
            return Range(None, None)
        case "atan" | "erfc":
            return _find_sigmoid_range(context, term)
    return _find_exponential_range(context, generator, strict)


def _try_sign(context: Context, term: Term, strict: bool) -> Witness | None:
    """Return a strict witness for `term`, or else a weak one unless `strict`, or None."""
    for is_strict in {True: None, strict: None}:
        with suppress(SignSearchError):
            return get_witness(context, term, is_strict)
    return None


def _find_ln_range(context: Context, term: Term, strict: bool) -> Range:
    (argument,) = term.args
    if sign := _try_sign(context, argument - ONE, strict):
        return Range(Witness(term, f"({get_sign_prefix(sign.strict)}_ln {sign.proof})", sign.strict), None)
    if sign := _try_sign(context, ONE - argument, strict):
        proof = f"({get_sign_prefix(sign.strict)}_minus_ln {prove_sign(context, argument)} {sign.proof})"
        return Range(None, Witness(-term, proof, sign.strict))
    return Range(None, None)


def _find_exponential_range(context: Context, generator: Generator, strict: bool) -> Range:
    """Return the range of an exponential or a root: it is positive, and on one side of 1."""
    term, exponent, equality = prove_logarithm(context, *generator)
    positivity = Witness(term, f"(log_positive {equality})", True)
    if sign := _try_sign(context, exponent, strict):
        proof = f"({get_sign_prefix(sign.strict)}_above_one {equality} {sign.proof})"
        return Range(Witness(term - ONE, proof, sign.strict), None)
    if sign := _try_sign(context, -exponent, strict):
        proof = f"({get_sign_prefix(sign.strict)}_below_one {equality} {sign.proof})"
        return Range(positivity, Witness(ONE - term, proof, sign.strict))
    return Range(positivity, None)


def _find_cosine_range(context: Context, cosine: Term, angle: Term, strict: bool) -> Range:
    def prove_within(radius: Term) -> str | None:
        signs = [_try_sign(context, side, True) for side in (radius - angle, radius + angle)]
        return " ".join(sign.proof for sign in signs if sign) if all(signs) else None

    def widen_bound(witness: Witness) -> Witness:
        return add_witnesses(witness, get_witness(context, STRICTNESS_MARGIN)) if strict else witness

    if proofs := prove_within(PI / TWO):
        above_low = Witness(cosine, f"(cos_positive {proofs})", True)
    elif proofs := prove_within(PI):
        above_low = Witness(cosine + ONE, f"(cos_above_strict {proofs})", True)
    else:
        above_low = widen_bound(Witness(cosine + ONE, f"(cos_above {angle})", False))
    if proofs := prove_within(PI * TWO):
        with suppress(SignSearchError):
            proof = f"(cos_below_strict {prove_nonzero(context, angle)} {proofs})"
            return Range(above_low, Witness(ONE - cosine, proof, True))
    return Range(above_low, widen_bound(Witness(ONE - cosine, f"(cos_below {angle})", False)))


def _find_sine_range(context: Context, sine: Term, strict: bool) -> Range:
    """Return the range of the cosine of the angle less pi/2, rewritten as one of `sine`."""

    def rewrite_bound(witness: Witness | None) -> Witness | None:
        if witness is None:
            return None
        statement = format_sign(witness.term, witness.strict)
        script = f"rewrite sin_as_cos. exact {witness.proof}."
        return witness._replace(proof=context.add_lemma(statement, lambda: script))

    return Range(*map(rewrite_bound, _find_cosine_range(context, sine, sine.args[0] - PI / TWO, strict)))


def _find_sigmoid_range(context: Context, term: Term) -> Range:
    """Return the range of atan or erfc, which the sign of the argument halves."""
    (argument,) = term.args
    positive, negative = (_try_sign(context, side, True) for side in (argument, -argument))
    if term.operation == "erfc":
        above_low = Witness(term, f"(erfc_above {argument})", True)
        below_high = Witness(TWO - term, f"(erfc_below {argument})", True)
        return Range(
            Witness(term - ONE, f"(erfc_above_one {negative.proof})", True) if negative else above_low,
            Witness(ONE - term, f"(erfc_below_one {positive.proof})", True) if positive else below_high,
        )
    above_low = Witness(term + ATAN_BOUND, f"(atan_above {argument})", True)
    below_high = Witness(ATAN_BOUND - term, f"(atan_below {argument})", True)
    return Range(
        Witness(term, f"(pos_atan {positive.proof})", True) if positive else above_low,
        Witness(-term, f"(pos_minus_atan {negative.proof})", True) if negative else below_high,
    )
