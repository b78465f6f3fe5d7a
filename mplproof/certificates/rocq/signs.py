"""Proofs of the signs that the kernel finds trivial, or that follow from the certificate's sign subgoals.

A certificate does not record why a sign is trivial, so this module searches for a reason.
"""

from collections.abc import Iterator
from contextlib import suppress

from mplproof.certificates.rocq import ExportError, SignSearchError
from mplproof.certificates.rocq.context import Context, SignFact, Witness, format_application, format_sign
from mplproof.certificates.rocq.equalities import prove_equal
from mplproof.certificates.rocq.formulas import name_real
from mplproof.certificates.rocq.functions import normalize_exp, prove_logarithm
from mplproof.certificates.rocq.terms import (
    MULTIPLICATIVE_OPERATIONS,
    ONE,
    ZERO,
    Bound,
    Term,
    list_bounds,
    make_term,
)
from mplproof.certificates.rocq.witnesses import (
    ZERO_WITNESS,
    add_witnesses,
    cast_witness,
    divide_witnesses,
    multiply_witnesses,
    raise_witness,
    square_term,
)
from mplproof.kernel.algebra.rational_functions import RationalFunction, factorize, make_constant
lazy from mplproof.certificates.rocq.ranges import expand_in_ranges

MAX_SEARCH_DEPTH = 30
SIGN_NOT_FOUND = "no Rocq proof was found for a sign that the kernel decides without a step"


def prove_sign(context: Context, term: Term, strict: bool = True) -> str:
    """Return a proof of `0 < term`, or of `0 <= term` unless `strict`."""
    context = context.restrict_to(term.free_variables)
    if term.operation == "sub" and term.args[0].text == term.args[1].text and not strict:
        return f"(gap_zero {term.args[0]})"
    witness = find_witness(context, term.form, strict)
    if witness.term.text == term.text:
        return cast_witness(context, witness, term, strict)
    statement = format_sign(term, strict)
    if term.is_polynomial and _is_decided_by_lra(context, term.form, strict):
        return context.add_lemma(statement, lambda: "lra.")
    return context.add_lemma(statement, lambda: f"exact {cast_witness(context, witness, term, strict)}.")


def prove_nonzero(context: Context, term: Term) -> str:
    if term.operation in MULTIPLICATIVE_OPERATIONS:
        lemma = f"@nonzero_pow {term.index} _" if term.operation == "pow" else f"nonzero_{term.operation}"
        proofs = [prove_nonzero(context, arg) for arg in term.args]
        return format_application(lemma, *proofs)
    if context.get_sample_sign(term.form) > 0:
        return f"(pos_nonzero {prove_sign(context, term)})"
    return f"(neg_nonzero {prove_sign(context, -term)})"


def get_witness(context: Context, term: Term, strict: bool = True) -> Witness:
    """Return a witness whose term is `term` itself."""
    return Witness(term, prove_sign(context, term, strict), strict)


def get_gap_witness(bound: Bound) -> Witness:
    return Witness(bound.larger - bound.smaller, f"(pos_gap {bound.hypothesis})", True)


def find_witness(context: Context, form: RationalFunction, strict: bool) -> Witness:
    """Return a witness whose term has the normal form `form`, or raise `SignSearchError`."""
    if form.is_zero and not strict:
        return ZERO_WITNESS
    context, store = context.restrict_to(form.free_variables), context.store
    key = context.cell, form, strict
    if witness := store.witnesses.get((context.cell, form, True)) or store.witnesses.get(key):
        return witness
    if key in store.failed_searches or context.get_sample_sign(form) <= 0:
        raise SignSearchError(SIGN_NOT_FOUND)
    if key in store.pending_searches or len(store.pending_searches) > MAX_SEARCH_DEPTH:
        store.cycle_count += 1
        raise SignSearchError(SIGN_NOT_FOUND)
    store.pending_searches.add(key)
    initial_cycle_count = store.cycle_count
    try:
        for method in SEARCH_METHODS:
            with suppress(SignSearchError):
                if (witness := method(context, form, strict)) and (witness.strict or not strict):
                    store.witnesses[key] = witness
                    return witness
    finally:
        store.pending_searches.remove(key)
    if store.cycle_count == initial_cycle_count:  # the failure does not depend on which searches are pending
        store.failed_searches.add(key)
    raise SignSearchError(SIGN_NOT_FOUND)


def _is_linear(form: RationalFunction) -> bool:
    return (
        form.denominator_poly.is_one()
        and form.numerator_poly.total_degree() <= 1
        and make_term(form).is_polynomial
    )


def _is_decided_by_lra(context: Context, form: RationalFunction, strict: bool) -> bool:
    is_linear = _is_linear(form) and all(map(_is_linear, context.cell.bound_distances))
    return is_linear and context.is_trivially_positive(form, strict)


def _use_immediate_sign(context: Context, form: RationalFunction, strict: bool) -> Witness | None:
    """Prove the sign of a rational, the distance to a bound, a positive generator or a linear form."""
    term = make_term(form)
    if form.rational is not None:
        numerator, denominator = (f"(pos_integer {n})" for n in (form.rational.p, form.rational.q))
        return Witness(
            term, numerator if form.rational.q == 1 else f"(pos_div {numerator} {denominator})", True
        )
    for bound in list_bounds(context.cell):
        if bound.larger.form - bound.smaller.form == form:
            is_sign = bound.smaller.form.is_zero
            return Witness(bound.larger, bound.hypothesis, True) if is_sign else get_gap_witness(bound)
    if form.generator and (form.generator[1] > 1 or form.generator[0].kind == "exp"):
        return Witness(term, f"(log_positive {prove_logarithm(context, *form.generator).proof})", True)
    for is_strict in (True, strict):
        if _is_decided_by_lra(context, form, is_strict):
            return Witness(term, context.add_lemma(format_sign(term, is_strict), lambda: "lra."), is_strict)
    return None


def _list_sign_facts(context: Context, form: RationalFunction) -> Iterator[SignFact]:
    """Yield the facts about `form`, and those about forms that equal it by the relations of roots."""
    yield from reversed(context.store.sign_facts.get(form, ()))
    if any(atom.kind in ("root", "sin") for atom in form.ring.atoms):
        for other, facts in list(context.store.sign_facts.items()):
            if other != form and other.free_variables == form.free_variables and (other - form).is_zero:
                yield from facts


def _use_sign_fact(context: Context, form: RationalFunction, strict: bool) -> Witness | None:
    """Apply a sign subgoal whose cell contains that of `context`."""
    known_bounds = {bound.proposition: bound.hypothesis for bound in list_bounds(context.cell)}
    for goal, lemma in _list_sign_facts(context, form):
        if (strict and not goal.strict) or not set(goal.cell.names) <= set(context.cell.names):
            continue
        with suppress(SignSearchError):
            bound_proofs = [
                known_bounds.get(bound.proposition)
                or f"(gap_lt {prove_sign(context, bound.larger - bound.smaller)})"
                for bound in list_bounds(goal.cell)
            ]
            if isinstance(lemma, ExportError):
                raise ExportError(str(lemma))
            proof = format_application(lemma, *map(name_real, goal.cell.names), *bound_proofs)
            return Witness(make_term(goal.function), proof, goal.strict)
    return None


def _use_factors(context: Context, form: RationalFunction, strict: bool) -> Witness | None:
    constant, factors = factorize(form)
    if abs(constant) == 1 and [exponent for _, exponent in factors] == [1]:
        return None
    numerators, denominators = [find_witness(context, make_constant(abs(constant)), True)], []
    for factor, exponent in factors:
        positive_factor = factor * context.get_sample_sign(factor)
        if exponent < 0:  # `field` needs the canonical term of a divisor
            denominators.append(raise_witness(get_witness(context, make_term(positive_factor)), -exponent))
        elif exponent % 2 == 0 and not strict:
            numerators.append(raise_witness(square_term(make_term(factor)), exponent // 2))
        else:
            numerators.append(raise_witness(find_witness(context, positive_factor, strict), exponent))
    product = multiply_witnesses(*numerators)
    return divide_witnesses(product, multiply_witnesses(*denominators)) if denominators else product


def _use_multiple(context: Context, form: RationalFunction, strict: bool) -> Witness | None:
    """Divide a positive multiple of `form` by its cofactor: a distance to a bound, or a strict subgoal."""
    names = set(context.cell.names)
    strict_forms = [
        other
        for other, facts in context.store.sign_facts.items()
        if form.free_variables <= other.free_variables <= names and any(fact.goal.strict for fact in facts)
    ]
    for multiple in [*context.cell.bound_distances, *strict_forms]:
        if multiple != form and {(form, 1), (-form, 1)} & set(factorize(multiple)[1]):
            with suppress(SignSearchError):
                dividend = find_witness(context, multiple, True)
                return divide_witnesses(dividend, get_witness(context, make_term(multiple / form)))
    return None


def _use_transitivity(context: Context, form: RationalFunction, strict: bool) -> Witness | None:
    """Write `form` as the distance to a bound plus a nonnegative form in fewer variables."""
    for bound in reversed(list_bounds(context.cell)):
        gap = get_gap_witness(bound)
        remainder = form - gap.term.form
        if remainder.free_variables < form.free_variables and context.get_sample_sign(remainder) > 0:
            with suppress(SignSearchError):
                return add_witnesses(gap, find_witness(context, remainder, False))
    return None


def _use_exponential(context: Context, form: RationalFunction, strict: bool) -> Witness | None:
    """Compare the exponential of a linear combination of logarithms with 1."""
    is_linear = form.denominator_poly.is_one() and form.numerator_poly.total_degree() <= 1
    if not is_linear or any(atom.kind != "ln" for atom in form.ring.atoms):
        return None
    term = make_term(form)
    exponential, equality = normalize_exp(context, term)
    if any(atom.kind in ("exp", "root") for atom in exponential.form.ring.atoms) and not form.free_variables:
        return None
    sign = prove_sign(context, exponential - ONE)
    return Witness(term - ZERO, f"(pos_sides_exp (pos_cast (eq_sub {equality} exp_0) {sign}))", True)


def _use_interval_arithmetic(context: Context, form: RationalFunction, strict: bool) -> Witness | None:
    if form.free_variables:
        return None
    term = make_term(form)
    if "(erfc " in term.text or "(lgamma " in term.text:
        raise ExportError("the proof needs a numerical value of erfc or gamma")
    return Witness(term, context.add_lemma(format_sign(term, True), lambda: "prove_constant."), True)


def _use_ranges(context: Context, form: RationalFunction, strict: bool) -> Witness | None:
    return expand_in_ranges(context, form, strict) if form.denominator_poly.is_one() else None


SEARCH_METHODS = (
    _use_immediate_sign,
    _use_sign_fact,
    _use_factors,
    _use_ranges,
    _use_multiple,
    _use_transitivity,
    _use_exponential,
    _use_interval_arithmetic,
)


def prove_zero(context: Context, term: Term) -> str:
    """Return a proof of `term = 0`, from its normal form or from its two weak signs."""
    if term.form.is_zero:
        return prove_equal(context, term, ZERO)
    return f"(zero_by_signs {prove_sign(context, term, False)} {prove_sign(context, -term, False)})"
