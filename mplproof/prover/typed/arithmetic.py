"""Tactics that work on the normal form of the difference of the sides of a claim."""

from collections.abc import Iterator, Sequence
from functools import partial

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, Number, make_relation
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.functions import ROOT_OPERATORS
from mplproof.kernel.typed.normal_form.normalizer import Normalizer, get_normalizer
from mplproof.kernel.typed.polynomials import Polynomial, subtract
from mplproof.kernel.typed.propositions import orient_link
from mplproof.kernel.typed.rules.algebra import get_claim_sides
from mplproof.kernel.typed.rules.operators import LINEAR_OPERATORS
from mplproof.kernel.typed.signs import Sign
from mplproof.prover.typed.atoms import (
    Rank,
    cancel_common_factors,
    factorize,
    find_subterms,
    format_powers,
    get_rank,
    group_by_rank,
    list_normal_form_options,
)
from mplproof.prover.typed.combinations import Row
from mplproof.prover.typed.elimination import Eliminator
from mplproof.prover.typed.pointwise import close_pointwise, list_lifted_rows
from mplproof.prover.typed.rows import RowCollector
from mplproof.prover.typed.search import Level, TypedSearch, tactic
from mplproof.prover.typed.words import (
    ArrayEquation,
    WordRule,
    add_equations,
    iterate_rule_sets,
    list_array_equations,
    reduce_words,
)


def get_difference(goal: TypedGoal, *comparators: str) -> tuple[Expr, str]:
    """Return the larger side of the claim less the smaller, and its comparator, one of `comparators`."""
    smaller, comparator, larger = get_claim_sides(goal, *comparators)
    return subtract(larger, smaller), comparator


def iterate_normal_forms(goal: TypedGoal, difference: Expr) -> Iterator[tuple[Normalizer, Polynomial]]:
    for options in list_normal_form_options(goal):
        normalizer = get_normalizer(goal.context, options)
        yield normalizer, normalizer.normalize(difference)


@tactic(20)
def prove_identity(search: TypedSearch, goal: TypedGoal) -> Step | None:
    difference, _ = get_difference(goal, "=", "<=", "preceq")
    for normalizer, target in iterate_normal_forms(goal, difference):
        search.charge(len(target.terms))
        if normalizer.is_zero(target):
            return search.apply_decomposition(goal, options=normalizer.options)
    return None


@tactic(25)
def prove_nonzero(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Prove that two numbers differ from the sign of their difference."""
    left, _, right = get_claim_sides(goal, "!=")
    for lemma in (make_relation(right, "<", left), make_relation(left, "<", right)):
        if goal.context.is_scalar(left) and search.can_prove(goal, lemma, search.level):
            return search.with_lemmas(goal, [lemma], lambda extended: search.apply(extended, "evident"))
    return None


@tactic(24)
def match_nonzero_hypothesis(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Prove that two values differ from a hypothesis whose difference is a nonzero multiple of theirs."""
    difference, _ = get_difference(goal, "!=")
    normalizer = get_normalizer(goal.context)
    target = normalizer.normalize(difference)
    if goal.context.is_scalar(difference) and goal.context.has_sign(target.to_expression(), Sign.NONZERO):
        return search.apply_decomposition(goal, target.to_expression())
    for link in filter(
        None, map(orient_link, [*goal.context.facts, *goal.context.list_instances(difference)])
    ):
        if link[1] in ("!=", "<") and goal.context.is_scalar(link[0]) and goal.context.is_scalar(difference):
            term = subtract(link[2], link[0])
            quotient = normalizer.multiply(target, normalizer.invert(normalizer.normalize(term)))
            multiplier = cancel_common_factors(normalizer, quotient).to_expression()
            if goal.context.is_established(make_relation(0, "!=", multiplier)):
                return search.apply_decomposition(goal, term, multipliers=[multiplier])
    return None


def _eliminate_in_normal_form(
    search: TypedSearch,
    goal: TypedGoal,
    normalizer: Normalizer,
    rules: Sequence[WordRule] = (),
    uses_theorems: bool = False,
) -> Step | None:
    """Prove a comparison of numbers modulo `rules`: from hypotheses, and from theorems if `uses_theorems`."""
    difference, comparator = get_difference(goal, "=", "<=", "<")
    target = normalizer.normalize(difference)
    collector = RowCollector(search, goal, normalizer, target)
    rows = collector.list_hypothesis_rows(is_filtered=not uses_theorems)
    if rules:
        reduced = [reduce_words(search, normalizer, row.term, rules, set()) for row in rows]
        rows += [
            Row(term, row.comparator)
            for row, term in zip(rows, reduced, strict=True)
            if row.prove is None and term != row.term
        ]
    if not uses_theorems:
        return Eliminator(search, goal, normalizer, rows).prove(target, comparator)
    theorem_rows = [*collector.list_theorem_rows(rows), *list_lifted_rows(search, goal, normalizer, target)]
    if theorem_rows and (
        proof := Eliminator(search, goal, normalizer, rows + theorem_rows).prove(target, comparator)
    ):
        return proof
    if not find_subterms([row.term for row in rows] + target.list_atoms(), *LINEAR_OPERATORS):
        return None
    close_remainder = partial(close_pointwise, search, goal, normalizer, comparator)
    return Eliminator(search, goal, normalizer, rows + theorem_rows, close_remainder).prove(
        target, comparator
    )


@tactic(30)
def eliminate_atoms(search: TypedSearch, goal: TypedGoal, uses_theorems: bool = False) -> Step | None:
    difference, _ = get_difference(goal, "=", "<=", "<")
    if not goal.context.is_scalar(difference):
        return None
    proofs = (
        _eliminate_in_normal_form(search, goal, normalizer, (), uses_theorems)
        for normalizer, _ in iterate_normal_forms(goal, difference)
    )
    return next(filter(None, proofs), None)


@tactic(49, Level.STRUCTURAL)
def eliminate_with_theorems(search: TypedSearch, goal: TypedGoal) -> Step | None:
    return eliminate_atoms(search, goal, uses_theorems=True)


@tactic(42)
def apply_array_equations(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Rewrite the words of the claim by equations between arrays, and prove what is left."""
    difference, comparator = get_difference(goal, "=", "<=", "<")
    normalizer = get_normalizer(goal.context)
    if apply_array_equations in search.path:
        return None
    groups = list_array_equations(search, goal, normalizer, normalizer.normalize(difference))
    for rules in iterate_rule_sets(normalizer, groups) if groups else ():
        used: set[ArrayEquation] = set()
        reduced = reduce_words(search, normalizer, difference, rules, used)
        remainder = normalizer.normalize(reduced)
        is_closed = normalizer.is_zero(remainder) and comparator != "<"
        if not is_closed and not goal.context.is_scalar(difference):
            continue

        def prove_reduced(
            extended: TypedGoal,
            reduced: Expr = reduced,
            rules: list[WordRule] = rules,
            is_closed: bool = is_closed,
        ) -> Step | None:
            multiples = tuple([-each for each in reduced.args[1:]]) if reduced is not difference else ()
            terms = multiples if is_closed else (normalizer.simplify(reduced), *multiples)
            if not is_closed:
                subgoal = extended.with_claim(make_relation(0, comparator, terms[0]))
                inner = get_normalizer(extended.context)
                if not search.ensure_proof(
                    subgoal, lambda each: _eliminate_in_normal_form(search, each, inner, rules)
                ) and not (multiples and search.prove(subgoal)):
                    return None
            return search.apply_decomposition(extended, *terms, zero_count=len(multiples))

        equations = [each for group in groups for each in group if each in used]
        with search.push_choices(apply_array_equations):
            if proof := add_equations(search, goal, equations, prove_reduced):
                return proof
    return None


@tactic(44)
def equate_coefficients(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Prove an equation between arrays from the scalar equations for the coefficients of its words."""
    difference, _ = get_difference(goal, "=")
    normalizer, shape = get_normalizer(goal.context), goal.context.infer_shape(difference)
    if goal.context.is_scalar(difference):
        return None
    groups = group_by_rank(normalizer.normalize(difference), max(Rank) + 1)
    coefficients = [each.to_expression() for each in groups.values()]
    lemmas = [make_relation(0, "=", each) for each in coefficients]
    if not all(search.can_prove(goal, lemma) for lemma in lemmas):
        return None
    words = [normalizer.format(Polynomial.from_term(*term), shape) for term in groups]
    terms = tuple([coefficient * word for coefficient, word in zip(coefficients, words, strict=True)])
    return search.with_lemmas(
        goal,
        lemmas,
        lambda extended: search.apply_decomposition(extended, *terms),
    )


@tactic(45)
def prove_by_factors(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Prove the sign of a difference from the signs of the factors of its numerator and denominator."""
    difference, comparator = get_difference(goal, "<=", "<")
    context, normalizer = goal.context, get_normalizer(goal.context)
    if not context.is_scalar(difference):
        return None
    coefficient, powers = factorize(normalizer, normalizer.normalize(difference))
    if not powers or [exponent for _, exponent in powers] == [1]:
        return None
    required_sign = Sign.POSITIVE if comparator == "<" else Sign.NONNEGATIVE
    known: list[tuple[Expr, int]] = [(Number(abs(coefficient)), 1)]
    unknown: list[tuple[Polynomial, int]] = []
    direction = 1 if coefficient > 0 else -1
    for factor, exponent in powers:
        signed = [
            each
            for each in (1, -1)
            if context.has_sign(
                format_powers([(factor.scale(each).to_expression(), exponent)]), required_sign
            )
        ]
        if signed:
            known.append((factor.scale(signed[0]).to_expression(), exponent))
            direction *= signed[0] ** abs(exponent)
        else:
            unknown.append((factor, exponent))
    if not unknown:
        return search.apply_decomposition(goal, format_powers(known)) if direction > 0 else None
    (factor, exponent), *others = sorted(unknown, key=lambda power: (power[1] > 0, len(power[0].terms)))
    for factor_direction in (1, -1) if others or exponent % 2 == 0 else (direction,):
        base = factor.scale(factor_direction).to_expression()
        lemma = make_relation(0, "<" if exponent < 0 else comparator, base)
        if search.can_prove(goal, lemma):
            rest = format_powers([(each.to_expression(), count) for each, count in others])
            rest = rest if direction * factor_direction ** abs(exponent) > 0 else -rest
            then = partial(_decompose_product, search, format_powers([*known, (base, exponent)]), rest)
            return search.with_lemmas(
                goal,
                [lemma],
                then,
            )
    return None


def _decompose_product(search: TypedSearch, multiplier: Expr, term: Expr, goal: TypedGoal) -> Step | None:
    return search.apply_decomposition(goal, term, multipliers=[multiplier])


@tactic(50)
def compare_squares(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Compare the squares of the sides, or of the positive and negative terms, if roots occur in them."""
    smaller, comparator, larger = get_claim_sides(goal, "=", "<=", "<")
    normalizer = get_normalizer(goal.context)
    if (
        not goal.context.is_scalar(larger)
        or sum(each == (compare_squares, depth) for each in search.path for depth in range(2)) >= 2
    ):
        return None
    target = normalizer.normalize(larger - smaller)
    if not any(
        atom.operator in ROOT_OPERATORS and get_rank(atom) > Rank.PARAMETER for atom in target.list_atoms()
    ):
        return None
    with search.push_choices((compare_squares, int((compare_squares, 0) in search.path))):
        if normalizer.normalize(smaller) and normalizer.normalize(larger):
            return search.apply_theorem(goal, "compare_squares", smaller, comparator, larger)
        negative = Polynomial([(term, -value) for term, value in target.terms.items() if value < 0])
        left, right = negative.to_expression(), (target + negative).to_expression()
        return search.apply(
            goal,
            "compare_squares",
            left,
            comparator,
            right,
            then=lambda extended: search.apply_decomposition(extended, right - left),
        )


@tactic(88, Level.STRUCTURAL)
def prove_both_orders(search: TypedSearch, goal: TypedGoal) -> Step | None:
    left, _, _ = get_claim_sides(goal, "=")
    if not goal.context.is_scalar(left):
        return search.apply(goal, "entrywise") if search.level is Level.FULL else None
    return search.apply(goal, "antisymmetry") if search.level is Level.FULL else None
