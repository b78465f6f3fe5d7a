"""Proofs of limits at an end of a fibre, by arithmetic of extended reals and by L'Hopital's rule.

The kernel finds limits from series. Those are not replayed: this module searches for its own proof.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from math import inf
from typing import NamedTuple

from mplproof.certificates.rocq import ExportError, SignSearchError
from mplproof.certificates.rocq.context import Context
from mplproof.certificates.rocq.equalities import cast_equation, prove_equal
from mplproof.certificates.rocq.fibres import FibreContext
from mplproof.certificates.rocq.functions import normalize_call, normalize_exp, rewrite_call
from mplproof.certificates.rocq.rearrangements import (
    distribute_denominator,
    subtract_logarithms,
    sum_exponents,
)
from mplproof.certificates.rocq.signs import prove_nonzero, prove_sign
from mplproof.certificates.rocq.terms import (
    ONE,
    PI,
    TWO,
    ZERO,
    Equation,
    Term,
    make_generator_term,
    make_term,
)
from mplproof.kernel.algebra.functions import differentiate
from mplproof.kernel.algebra.rational_functions import factorize
from mplproof.kernel.errors import KernelError

MAX_DEPTH = 7  # of nested indeterminate forms
MAX_ATTEMPT_COUNT = 150
MAX_RATIO_LENGTH = 8000  # in characters: a longer quotient of derivatives seldom leads to a limit


class LimitNotFoundError(ExportError):
    def __init__(self) -> None:
        super().__init__("no Rocq proof was found for a limit that the kernel takes from a series")


class Limit(NamedTuple):
    """A `proof` that a function tends to `value`, a term or a float infinity."""

    value: Term | float
    proof: str

    @property
    def is_zero(self) -> bool:
        return isinstance(self.value, Term) and self.value.form.is_zero

    @property
    def is_infinite(self) -> bool:
        return isinstance(self.value, float)


def format_limit(value: Term | float) -> str:
    return f"(Lim {value})" if isinstance(value, Term) else "PlusInfinity" if value > 0 else "MinusInfinity"


class LimitFinder:
    """Finds limits at the lower or upper end of `fibre`. `base` is the context of the other variables."""

    def __init__(self, fibre: FibreContext, base: Context, from_low: bool) -> None:
        self.fibre, self.context, self.base, self.name = fibre, fibre.context, base, fibre.name
        self.approach = fibre.format_approach(from_low)
        end = fibre.ends[not from_low]
        self.end: Term | float = (-inf if from_low else inf) if end is None else make_term(end)
        self.remaining_depth, self.attempt_count, self.may_rearrange = 0, 0, False
        self._limits: dict[str, Limit] = {}
        self._failed_depths: dict[
            str, int
        ] = {}  # the largest remaining depth at which a term's search failed

    def find_limit(self, term: Term) -> Limit:
        """Return the limit of `term`, with as few nested indeterminate forms as possible."""
        for may_rearrange in (False, True):
            self.may_rearrange, self.attempt_count = may_rearrange, 0
            self._failed_depths.clear()
            for depth in range(MAX_DEPTH + 1):
                self.remaining_depth = depth
                with suppress(LimitNotFoundError):
                    return self._get_limit(term)
        raise LimitNotFoundError

    def _get_limit(self, term: Term) -> Limit:
        """Return the limit of `term`, with a canonical term for its value."""
        if self.name not in term.free_variables:
            return self._make_canonical(Limit(term, f"(lim_const {self.approach} {term})"))
        if term.text not in self._limits:
            if self._failed_depths.get(term.text, -1) >= self.remaining_depth:
                raise LimitNotFoundError
            self._failed_depths[term.text] = self.remaining_depth
            value, proof = self._make_canonical(self._compute_limit(term))
            statement = f"tends {self.approach} {self.fibre.format_function(term)} {format_limit(value)}"
            self._limits[term.text] = Limit(value, self.base.add_lemma(statement, lambda: f"exact {proof}."))
        return self._limits[term.text]

    def _make_canonical(self, limit: Limit) -> Limit:
        if isinstance(limit.value, float):
            return limit
        return Limit(*cast_equation(self.base, "lim", Equation(limit.value, limit.proof)))

    def _get_operand_limit(self, term: Term) -> Limit:
        """Return the limit of `term`, without a lemma or a cast if it is a polynomial in finite limits."""
        if self.name not in term.free_variables:
            return Limit(term, f"(lim_const {self.approach} {term})")
        if term.operation == "var":
            return self._compute_limit(term)
        if term.operation in ("add", "sub", "mul", "neg", "pow") and term.text not in self._limits:
            with suppress(LimitNotFoundError):
                limits = [self._get_operand_limit(arg) for arg in term.args]
                if not any(limit.is_infinite for limit in limits):
                    return self._apply_continuous(term, limits)
        return self._get_limit(term)

    def _compute_limit(self, term: Term) -> Limit:
        if term.operation == "var":
            statement = f"tends {self.approach} (fun t => t) {format_limit(self.end)}"
            return Limit(self.end, f"(lim_var {self.approach} : {statement})")
        with suppress(LimitNotFoundError):
            if limit := self._combine_limits(term):
                return limit
        if self.remaining_depth == 0 or self.attempt_count > MAX_ATTEMPT_COUNT:
            raise LimitNotFoundError
        self.attempt_count += 1
        self.remaining_depth -= 1
        try:
            for method in self._list_methods(term):
                with suppress(LimitNotFoundError, SignSearchError, KernelError):
                    return method()
        finally:
            self.remaining_depth += 1
        raise LimitNotFoundError

    def _combine_limits(self, term: Term) -> Limit | None:
        """Return the limit of `term` from those of its arguments, or None if the form is indeterminate."""
        is_arithmetic = term.operation in ("add", "sub", "mul", "neg", "pow")
        limits = [
            self._get_operand_limit(arg)
            if is_arithmetic or index < len(term.args) - 1
            else self._get_limit(arg)
            for index, arg in enumerate(term.args)
        ]
        first, last = limits[0], limits[-1]
        is_singular = term.operation in ("div", "ln", "root") and last.is_zero
        if not (first.is_infinite or last.is_infinite or is_singular):
            return self._apply_continuous(term, limits)
        match term.operation:
            case "neg":
                return self._negate_limit(first)
            case "add" | "sub":
                return self._add_limits(first, last if term.operation == "add" else self._negate_limit(last))
            case "mul":
                return self._multiply_limits(first, last)
            case "div":
                return (
                    None
                    if first.is_zero and last.is_zero
                    else self._multiply_limits(first, self._invert_limit(term.args[1], last))
                )
            case "pow":
                product: Limit | None = Limit(ONE, f"(lim_const {self.approach} 1)")
                for _ in range(term.index):
                    product = product and self._multiply_limits(first, product)
                return product
        return self._apply_at_boundary(term, first)

    def _apply_continuous(self, term: Term, limits: list[Limit]) -> Limit:
        (a, p), (b, q), operation = limits[0], limits[-1], term.operation
        assert isinstance(a, Term) and isinstance(b, Term)
        match operation:
            case "add" | "sub" | "mul":
                return Limit(a.combine(operation, b), f"(lim_{operation} {p} {q})")
            case "div":
                return Limit(a / b, f"(lim_div {p} {q} {prove_nonzero(self.base, b)})")
            case "neg":
                return Limit(-a, f"(lim_neg {p})")
            case "pow":
                return Limit(a**term.index, f"(lim_pow {term.index} {p})")
            case "ln":
                proof = f"(lim_ln {p} {prove_sign(self.base, a)})"
            case "root":
                proof = f"(lim_root {p} {term.index} {prove_sign(self.base, a)})"
            case "lgamma":
                raise ExportError(
                    "the proof takes a limit of the gamma function, which the Rocq library cannot"
                )
            case _:
                proof = f"(lim_{operation} {p})"
        return Limit(*rewrite_call("lim", proof, normalize_call(self.base, operation, a, term.index)))

    def _apply_at_boundary(self, term: Term, argument: Limit) -> Limit | None:
        """Return the limit of a function whose `argument` tends to an end of its domain."""
        is_positive, proof = argument.value == inf, argument.proof
        match term.operation, is_positive:
            case "exp", True:
                return Limit(inf, f"(lim_exp_inf {proof})")
            case "exp", False:
                return Limit(ZERO, f"(lim_exp_minus_inf {proof})")
            case "ln", True:
                return Limit(inf, f"(lim_ln_inf {proof})")
            case "ln", False:
                return Limit(-inf, f"(lim_ln_zero {proof} {self.fibre.prove_sign(term.args[0])})")
            case "root", _:
                lemma = "lim_root_inf" if is_positive else "lim_root_zero"
                positivity = self.fibre.prove_sign(term.args[0])
                return Limit(inf if is_positive else ZERO, f"({lemma} {term.index - 1} {proof} {positivity})")
            case "atan", True:
                return Limit(PI / TWO, f"(lim_atan_inf {proof})")
            case "atan", False:
                return Limit(-(PI / TWO), f"(lim_atan_minus_inf {proof})")
            case "erfc", True:
                return Limit(ZERO, f"(lim_erfc_inf {proof})")
            case "erfc", False:
                return Limit(TWO, f"(lim_erfc_minus_inf {proof})")
        return None

    def _negate_limit(self, limit: Limit) -> Limit:
        return Limit(-limit.value, f"(lim_opposite {limit.proof})")

    def _add_limits(self, left: Limit, right: Limit) -> Limit | None:
        if left.is_infinite and right.is_infinite and left.value != right.value:
            return None
        value = left.value if left.is_infinite else right.value
        return Limit(value, f"(@lim_sum _ _ _ _ _ {format_limit(value)} {left.proof} {right.proof} eq_refl)")

    def _multiply_limits(self, left: Limit, right: Limit) -> Limit | None:
        (a, p), (b, q) = left, right
        if isinstance(a, Term):
            if isinstance(b, Term):
                return Limit(a * b, f"(lim_mul {p} {q})")
            product = self._multiply_limits(right, left)
            return product and Limit(product.value, f"(lim_commute {product.proof})")
        if isinstance(b, float):
            return Limit(a * b, f"(@lim_product _ _ _ _ _ {format_limit(a * b)} {p} {q} eq_refl)")
        if b.form.is_zero:
            return None
        sign = self.base.get_sample_sign(b.form)
        lemma = f"lim_{'minus_' if a < 0 else ''}inf_scale{'_negative' if sign < 0 else ''}"
        return Limit(a * sign, f"({lemma} {p} {q} {prove_sign(self.base, b if sign > 0 else -b)})")

    def _invert_limit(self, term: Term, limit: Limit) -> Limit:
        """Return the limit of `/ term` from the `limit` of `term`."""
        value, proof = limit
        if isinstance(value, float):
            return Limit(ZERO, f"(lim_inverse_inf {proof} (or_intro{'l' if value > 0 else 'r'} eq_refl))")
        if not limit.is_zero:
            return Limit(ONE / value, f"(lim_inverse {proof} {prove_nonzero(self.base, value)})")
        if self.context.get_sample_sign(term.form) > 0:
            return Limit(inf, f"(lim_inverse_zero {proof} {self.fibre.prove_sign(term)})")
        return Limit(-inf, f"(lim_inverse_zero_negative {proof} {self.fibre.prove_sign(-term)})")

    def _list_methods(self, term: Term) -> Iterator[Callable[[], Limit]]:
        """Yield ways to resolve the indeterminate `term`."""
        canonical = make_term(term.form)
        if self.may_rearrange and canonical.text == term.text:
            if exponent := sum_exponents(term.form, self.name):
                yield partial(self._merge_exponentials, term, make_term(exponent))
            for rearrange in (subtract_logarithms, distribute_denominator):
                if (rearranged := rearrange(term.form, self.name)) and rearranged.text != term.text:
                    yield partial(self._replace_term, term, rearranged)
        if term.operation == "div":
            yield partial(self._apply_hopital, *term.args)
        if canonical.text != term.text and term.operation in ("add", "sub", "mul", "div"):
            yield partial(self._replace_term, term, canonical)
        if term.operation in ("add", "sub"):
            yield partial(self._take_exponential, term)
        for factor in self._list_dominant_factors(term):
            yield partial(self._extract_factor, term, factor)
        if term.operation == "mul":
            for numerator, factor in (term.args, term.args[::-1]):
                yield partial(self._divide_by_reciprocal, term, numerator, factor)

    def _list_dominant_factors(self, term: Term) -> Iterator[Term]:
        factors = [
            factor for factor, exponent in factorize(term.form)[1] if self.name in factor.free_variables
        ]
        if term.operation in ("add", "sub"):
            yield from [make_term(factors[0])] if len(factors) > 1 else []
            yield from reversed(term.args)
        for atom, root_degree in term.form.ring.generators if term.operation == "div" else ():
            if root_degree > 1 and self.name in atom.free_variables:
                yield ONE / make_generator_term(atom, root_degree)

    def _extend_limit(self, term: Term, other: Term, limit: Limit, equality: str | None = None) -> Limit:
        """Return the limit of `term` from the `limit` of `other`, which equals it on the fibre."""
        equality = self.fibre.generalize(equality or prove_equal(self.context, term, other))
        functions = " ".join(map(self.fibre.format_function, (term, other)))
        return Limit(limit.value, f"(@lim_extension {self.approach} {functions} _ {equality} {limit.proof})")

    def _replace_term(self, term: Term, other: Term) -> Limit:
        return self._extend_limit(term, other, self._get_limit(other))

    def _take_exponential(self, term: Term) -> Limit:
        """Write a combination of logarithms as one logarithm."""
        if any(atom.kind != "ln" and self.name in atom.free_variables for atom in term.form.ring.atoms):
            raise LimitNotFoundError
        exponential, equality = normalize_exp(self.context, term)
        if not self.may_rearrange and any(
            atom.kind == "exp" and self.name in atom.free_variables for atom in exponential.form.ring.atoms
        ):
            raise LimitNotFoundError
        logarithm = Term("ln", (exponential,), f"(ln {exponential})", term.form)
        return self._extend_limit(term, logarithm, self._get_limit(logarithm), f"(eq_ln_exp {equality})")

    def _merge_exponentials(self, term: Term, exponent: Term) -> Limit:
        """Write the factors of `term` that are exponentials as the one of `exponent`."""
        product, equality = normalize_exp(self.context, exponent)
        cofactor = make_term(term.form / product.form)
        merged = cofactor * Term("exp", (exponent,), f"(exp {exponent})", product.form)
        factorization = prove_equal(self.context, term, cofactor * product)
        proof = f"(eq_cast {factorization} (eq_mul (@eq_refl R {cofactor}) (eq_sym {equality})))"
        limit = self._combine_limits(merged)
        if limit is None:
            raise LimitNotFoundError
        return self._extend_limit(term, merged, limit, proof)

    def _extract_factor(self, term: Term, factor: Term) -> Limit:
        return self._replace_term(term, factor * make_term(term.form / factor.form))

    def _divide_by_reciprocal(self, term: Term, numerator: Term, factor: Term) -> Limit:
        reciprocal = make_term(ONE.form / factor.form)
        return self._extend_limit(term, numerator / reciprocal, self._apply_hopital(numerator, reciprocal))

    def _apply_hopital(self, numerator: Term, denominator: Term) -> Limit:
        """Return the limit of `numerator / denominator`, if both tend to 0 or the latter is infinite."""
        denominator_limit = self._get_limit(denominator)
        if denominator_limit.is_infinite:
            premise = f"(or_intror {self._invert_limit(denominator, denominator_limit).proof})"
        elif denominator_limit.is_zero and (numerator_limit := self._get_limit(numerator)).is_zero:
            premise = f"(or_introl (conj {numerator_limit.proof} {denominator_limit.proof}))"
        else:
            raise LimitNotFoundError
        slope = make_term(differentiate(denominator.form, self.name))
        ratio = make_term(differentiate(numerator.form, self.name) / slope.form)
        if len(ratio.text) > MAX_RATIO_LENGTH:
            raise LimitNotFoundError
        nonzero = [self.fibre.generalize(prove_nonzero(self.context, term)) for term in (denominator, slope)]
        limit = self._get_limit(ratio)
        arguments = [
            *map(self.fibre.format_function, (numerator, denominator, ratio, slope)),
            self.fibre.prove_derivative(numerator, ratio * slope),
            self.fibre.prove_derivative(denominator, slope),
            nonzero[0],
            f"(@eventually_inside {self.approach} _ {nonzero[1]})",
        ]
        return Limit(
            limit.value, f"(@lim_hopital {self.approach} {' '.join(arguments)} _ {premise} {limit.proof})"
        )
