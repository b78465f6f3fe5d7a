"""Arithmetic on proofs of signs."""

from functools import reduce

from mplproof.certificates.rocq import SignSearchError
from mplproof.certificates.rocq.context import Context, Witness
from mplproof.certificates.rocq.equalities import prove_equal
from mplproof.certificates.rocq.terms import ONE, ZERO, Term

ZERO_WITNESS = Witness(ZERO, "(Rle_refl 0)", False)
ONE_WITNESS = Witness(ONE, "Rlt_0_1", True)


def get_sign_prefix(strict: bool) -> str:
    """Return the word for a sign in the names of the library's lemmas."""
    return "pos" if strict else "nonneg"


def weaken_proof(witness: Witness) -> str:
    return f"(pos_weaken {witness.proof})" if witness.strict else witness.proof


def add_witnesses(*summands: Witness) -> Witness:
    def add_pair(left: Witness, right: Witness) -> Witness:
        strict = left.strict or right.strict
        lemma = (
            f"pos_add_{get_sign_prefix(left.strict)}_{get_sign_prefix(right.strict)}"
            if strict
            else "nonneg_add"
        )
        return Witness(left.term + right.term, f"({lemma} {left.proof} {right.proof})", strict)

    return reduce(add_pair, summands)


def multiply_witnesses(*factors: Witness) -> Witness:
    def multiply_pair(left: Witness, right: Witness) -> Witness:
        if left.strict and right.strict:
            return Witness(left.term * right.term, f"(pos_mul {left.proof} {right.proof})", True)
        return Witness(
            left.term * right.term, f"(nonneg_mul {weaken_proof(left)} {weaken_proof(right)})", False
        )

    return reduce(multiply_pair, [factor for factor in factors if factor.term.text != "1"] or [ONE_WITNESS])


def divide_witnesses(dividend: Witness, divisor: Witness) -> Witness:
    """Return the sign of a quotient. `divisor` must be strict."""
    proof = f"({get_sign_prefix(dividend.strict)}_div {dividend.proof} {divisor.proof})"
    return Witness(dividend.term / divisor.term, proof, dividend.strict)


def raise_witness(base: Witness, exponent: int) -> Witness:
    if exponent <= 1:
        return base if exponent else ONE_WITNESS
    proof = f"({get_sign_prefix(base.strict)}_pow {exponent} {base.proof})"
    return Witness(base.term**exponent, proof, base.strict)


def square_term(term: Term) -> Witness:
    return Witness(term * term, f"(nonneg_square {term})", False)


def cast_witness(context: Context, witness: Witness, term: Term, strict: bool) -> str:
    """Return a proof of the sign of `term` from `witness`, whose term has the same normal form."""
    if strict and not witness.strict:
        raise SignSearchError("only a weak sign was found where a strict one is needed")
    proof = witness.proof if strict else weaken_proof(witness)
    if term.text == witness.term.text:
        return proof
    return f"({get_sign_prefix(strict)}_cast {prove_equal(context, term, witness.term)} {proof})"
