"""Proofs that two terms with the same normal form are equal."""

from math import lcm

from mplproof.certificates.rocq.context import Context
from mplproof.certificates.rocq.terms import Equation, Term, make_generator_term, make_term
from mplproof.kernel.algebra.rational_functions import Atom, Generator
lazy from mplproof.certificates.rocq.signs import prove_nonzero, prove_sign


def prove_reflexivity(term: Term) -> str:
    return f"(@eq_refl R {term})"


def prove_equal(context: Context, left: Term, right: Term) -> str:
    """Return a proof of `left = right`, an identity of rational functions of related generators."""
    if left.text == right.text:
        return prove_reflexivity(left)
    context = context.restrict_to(left.free_variables | right.free_variables)

    def build_script() -> str:
        divisors = (left.divisors | right.divisors).values()
        factors = {factor.text: factor for divisor in divisors for factor in divisor.list_factors()}
        relations = _prove_relations(context, left.generators | right.generators)
        tactics = [f"pose proof {prove_nonzero(context, factor)}." for factor in factors.values()]
        tactics += [f"pose proof {proof} as relation{index}." for index, proof in enumerate(relations)]
        using = f" [{' '.join(f'relation{index}' for index in range(len(relations)))}]" if relations else ""
        has_division = left.has_division or right.has_division
        return " ".join([*tactics, f"field{using}; solve_nonzero." if has_division else f"ring{using}."])

    return context.add_lemma(f"{left} = {right}", build_script)


def _prove_relations(context: Context, generators: dict[Generator, None]) -> list[str]:
    """Return proofs of the rewrite rules, each from a monomial to a polynomial, that relate `generators`."""
    root_degrees: dict[Atom, set[int]] = {}
    worklist = list(generators)
    while worklist:
        atom, root_degree = worklist.pop()
        if atom not in root_degrees and atom.kind == "root":
            worklist += make_term(atom.arg).generators
        root_degrees.setdefault(atom, set()).add(root_degree)
    relations = []
    for atom, degrees in root_degrees.items():
        radicand, finest_degree = make_generator_term(atom), lcm(*degrees)
        if atom.kind == "sin":
            relations.append(f"(sin_square {radicand.args[0]})")
        if finest_degree == 1 or (len(degrees) == 1 and atom.kind != "root"):
            continue
        positivity, finest_root = prove_sign(context, radicand), make_generator_term(atom, finest_degree)
        power_proof = f"(root_power {finest_degree - 1} {positivity})"
        if atom.kind == "root":
            relations.append(power_proof)
        elif 1 in degrees:
            relations.append(f"(eq_sym {power_proof})")
        for degree in sorted(degrees - {1, finest_degree}):
            exponent = finest_degree // degree
            statement = f"{make_generator_term(atom, degree)} = {finest_root} ^ {exponent}"
            relations.append(f"(root_refine {degree - 1} {exponent - 1} {positivity} : {statement})")
    return relations


def cast_equation(context: Context, kind: str, equation: Equation, target: Term | None = None) -> Equation:
    """Return `equation` with `target`, by default the canonical term, in place of its term.

    `kind` is "eq", "val" or "lim": the proof is of an equality of reals, of a value or of a limit.
    """
    target = target or make_term(equation.term.form)
    if target.text == equation.term.text:
        return equation
    return Equation(target, f"({kind}_cast {equation.proof} {prove_equal(context, equation.term, target)})")
