"""Reduction of a normal form by equations between arrays, each read as a rewriting rule on words."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, product
from typing import NamedTuple

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.matrices import transpose_word
from mplproof.kernel.typed.normal_form.normalizer import Normalizer
from mplproof.kernel.typed.polynomials import (
    Polynomial,
    Term,
    Word,
    make_comparison_key,
    make_matrix_product,
    multiply_monomials,
    subtract,
)
from mplproof.kernel.typed.positivity import transpose
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.kernel.typed.rules.algebra import compare_with_zero
from mplproof.kernel.typed.rules.theorems import instantiate_theorem
from mplproof.prover.typed.atoms import find_subterms
from mplproof.prover.typed.matching import list_premises
from mplproof.prover.typed.search import Continuation, TypedSearch

MAX_REWRITES = 60
MAX_ORIENTATIONS = 8


class ArrayEquation(NamedTuple):
    """The array `difference` is zero. `prove` proves a claim that is evident from that, unless it is None."""

    difference: Expr
    prove: Continuation | None


class WordRule(NamedTuple):
    word: Word
    equation: ArrayEquation
    unit: Expr  # a multiple of the equation's difference, in which `word` has the coefficient 1


def list_array_equations(
    search: TypedSearch, goal: TypedGoal, normalizer: Normalizer, target: Polynomial
) -> list[list[ArrayEquation]]:
    """Return groups of equations that are oriented together: hypotheses, and definitions of inverses."""
    context, groups = goal.context, []
    prove: Continuation | None
    for premise in list_premises(goal):
        is_substituted = ("equation", make_comparison_key(premise.proposition)) in search.path
        if (
            not is_substituted
            and get_comparator(premise.proposition) == "="
            and not context.is_scalar(premise.proposition.args[0])
        ):
            prove = None if premise.source is None else partial(premise.prove, search)
            groups.append([ArrayEquation(subtract(*premise.proposition.args), prove)])
    factors = [*target.list_atoms(), *[factor for term in target.terms for factor in term.word]]
    for inverse in find_subterms(factors, Operator.INVERSE):
        if inverse.args[0].operator is Operator.ADD:
            conclusions = instantiate_theorem(context, "inverse", *inverse.args).conclusions
            prove = search.continue_with_theorem("inverse", *inverse.args)
            groups.append([ArrayEquation(subtract(*each.args), prove) for each in conclusions])
    return [group for group in groups if normalizer.normalize(group[0].difference)]


def _orient_equation(normalizer: Normalizer, equation: ArrayEquation, choice: int) -> list[WordRule]:
    """Return the rule for the longest word but `choice` of `equation`, and the rule for its transpose."""
    terms = normalizer.normalize(equation.difference).list_terms()
    candidates = [
        (term, coefficient)
        for term, coefficient in terms
        if term.word
        and sum(other.word == term.word for other, _ in terms) == 1
        and normalizer.context.is_defined(1 / Polynomial.from_term(term.monomial).to_expression())
    ]
    if choice >= len(candidates):
        return []
    term, coefficient = candidates[choice]
    unit = equation.difference / Polynomial.from_term(term.monomial, (), coefficient).to_expression()
    rules = [WordRule(term.word, equation, unit)]
    transposed = transpose_word(normalizer, term.word)
    is_reintroduced = any(other.word == transposed for other, _ in terms)
    return rules if is_reintroduced else [*rules, WordRule(transposed, equation, transpose(unit))]


def iterate_rule_sets(
    normalizer: Normalizer, groups: Sequence[Sequence[ArrayEquation]]
) -> Iterator[list[WordRule]]:
    """Yield rewriting systems, with a different choice of the word that each group of equations removes."""
    choices = [
        [
            rules
            for choice in range(3)
            if (rules := [rule for each in group for rule in _orient_equation(normalizer, each, choice)])
        ]
        for group in groups
    ]
    for selection in islice(product(*filter(None, choices)), MAX_ORIENTATIONS):
        yield [rule for rules in selection for rule in rules]


def _replace_subword(word: Word, rule: WordRule) -> Expr | None:
    size = len(rule.word)
    starts = [start for start in range(len(word) - size + 1) if word[start : start + size] == rule.word]
    return make_matrix_product([*word[: starts[0]], rule.unit, *word[starts[0] + size :]]) if starts else None


def _find_rewrite(term: Term, rule: WordRule) -> Expr | None:
    """Return a multiple of the equation of `rule` that contains `term` with the coefficient 1."""
    if (replaced := _replace_subword(term.word, rule)) is not None:
        return Polynomial.from_term(term.monomial).to_expression() * replaced
    for atom, exponent in term.monomial:
        replaced = _replace_subword(atom.args, rule) if atom.operator is Operator.MATMUL else None
        if atom.operator is Operator.TRACE:
            word = atom.args[0].args if atom.args[0].operator is Operator.MATMUL else atom.args
            rotations = (_replace_subword(word[index:] + word[:index], rule) for index in range(len(word)))
            replaced = next((make_call(Operator.TRACE, each) for each in rotations if each is not None), None)
        if replaced is not None and exponent > 0:
            cofactor = Polynomial.from_term(multiply_monomials(term.monomial, ((atom, -1),)), term.word)
            return replaced * cofactor.to_expression()
    return None


def reduce_words(
    search: TypedSearch,
    normalizer: Normalizer,
    expression: Expr,
    rules: Sequence[WordRule],
    used: set[ArrayEquation],
) -> Expr:
    """Return `expression` less multiples of the equations of `rules`, which are added to `used`."""
    remainder, multiples = normalizer.normalize(expression), []
    shape = normalizer.context.infer_shape(expression)
    max_term_count = 4 * len(remainder.terms) + 12
    for _ in range(MAX_REWRITES):
        rewrites = (
            (rule, coefficient, multiple)
            for term, coefficient in remainder.list_terms()
            for rule in rules
            if (multiple := _find_rewrite(term, rule)) is not None
        )
        if len(remainder.terms) > max_term_count or (rewrite := next(rewrites, None)) is None:
            break
        rule, coefficient, multiple = rewrite
        if normalizer.context.infer_shape(multiple) != shape:
            multiple = multiple * make_call(Operator.IDENTITY, shape[0])
        search.charge(20 + 6 * len(remainder.terms))
        multiples.append(multiple * Polynomial.from_constant(-coefficient).to_expression())
        remainder += normalizer.normalize(multiples[-1])
        used.add(rule.equation)
    return make_call(Operator.ADD, expression, *multiples) if multiples else expression


def add_equations(
    search: TypedSearch, goal: TypedGoal, equations: Sequence[ArrayEquation], then: Continuation
) -> Step | None:
    """Return a proof by `then` of `goal`, with those of `equations` that are not hypotheses added."""
    for index, (difference, prove) in enumerate(equations):
        lemma = compare_with_zero(goal.context, "=", difference)
        if prove is not None and search.ensure_proof(goal.with_claim(lemma), prove):
            return search.with_lemmas(
                goal, [lemma], partial(add_equations, search, equations=equations[index + 1 :], then=then)
            )
    return then(goal)
