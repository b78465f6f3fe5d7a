"""Induction on a limit or a subscript, and bounds on extrema."""

from collections.abc import Iterator
from typing import Any

from mplproof.core.evidence import Step
from mplproof.core.expressions import INFINITY, Binder, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import substitute, walk
from mplproof.core.types import INTEGER
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.polynomials import Polynomial, Term, make_comparison_key, multiply_monomials
from mplproof.kernel.typed.propositions import make_forall, make_range, orient_link
from mplproof.kernel.typed.rules.operators import FINITE_LINEAR_OPERATORS, LOWER_EXTREMA, UPPER_EXTREMA
from mplproof.prover.typed.arithmetic import get_difference, iterate_normal_forms
from mplproof.prover.typed.atoms import find_subterms
from mplproof.prover.typed.elimination import Eliminator
from mplproof.prover.typed.rows import RowCollector
from mplproof.prover.typed.search import Level, TypedSearch, tactic


def _list_induction_variables(goal: TypedGoal) -> list[str]:
    """Return the integers in upper limits and exponents, and then those in subscripts with a recurrence."""
    nodes = list(walk(goal.claim))
    positions = [node.args[3] for node in nodes if node.operator in RANGE_OPERATORS]
    positions += [node.args[1] for node in nodes if node.operator is Operator.MATRIX_POWER]
    if any(isinstance(each, Binder) and _has_shifted_subscript(each) for each in goal.given):
        positions += [index for node in nodes if node.operator is Operator.ENTRY for index in node.args[1:]]
    names = [
        name for position in positions for name in sorted(position.free_variables & goal.claim.free_variables)
    ]
    return [name for name in dict.fromkeys(names) if goal.context.environment[name] is INTEGER]


def _has_shifted_subscript(hypothesis: Binder) -> bool:
    nodes = [node for node in walk(hypothesis.body) if hypothesis.variable.name in node.free_variables]
    return any(
        node.operator is Operator.SUM or (node.operator is Operator.ENTRY and node.args[-1].args)
        for node in nodes
    )


def _iterate_starts(goal: TypedGoal, variable: Variable) -> Iterator[Expr]:
    """Yield evident lower bounds of `variable`: other integer variables, and then the greatest constant."""
    context = goal.context
    others = [Variable(name) for name in sorted(goal.claim.free_variables - {variable.name})]
    yield from (
        each for each in others if context.infer_type(each) is INTEGER and context.is_ordered(each, variable)
    )
    yield from [Number(value) for value in range(4, -1, -1) if context.is_ordered(value, variable)][:1]


def prove_by_induction(search: TypedSearch, goal: TypedGoal, name: str) -> Step | None:
    """Prove the claim for each value of the integer `name` up to its own, with the hypotheses fixed."""
    variable, index = Variable(name), goal.with_variable("k", INTEGER)[1]
    for start in _iterate_starts(goal, variable):
        lemma = make_forall(substitute(goal.claim, {name: index}), index, make_range(start, variable))
        with search.push_choices(prove_by_induction):
            is_proved = search.ensure_proof(
                goal.with_claim(lemma), lambda each: search.apply(each, "induction")
            )
        if is_proved:
            return search.apply_theorem(goal, "instantiate", lemma, (variable,))
    return None


@tactic(36, Level.FULL)
def apply_induction_to_prefix_sums(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Try induction before the other tactics if a sum runs up to the index of another."""
    sums = [
        node for node in walk(goal.claim) if isinstance(node, Binder) and node.operator in RANGE_OPERATORS
    ]
    indices = {node.variable.name for node in sums}
    has_prefix_sum = any(
        not indices.isdisjoint(limit.free_variables) for node in sums for limit in node.operands
    )
    return apply_induction(search, goal) if has_prefix_sum else None


@tactic(75, Level.FULL)
def apply_induction(search: TypedSearch, goal: TypedGoal) -> Step | None:
    is_nested = any(choice is prove_by_induction or choice == ("pointwise", 0) for choice in search.path)
    names = [] if is_nested else _list_induction_variables(goal)[:2]
    return next(filter(None, (prove_by_induction(search, goal, name) for name in names)), None)


@tactic(37, Level.FULL)
def chain_monotone_sequences(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Extend each comparison of consecutive terms of a sequence in the claim to all pairs of terms."""
    lemmas: list[Expr] = []
    for hypothesis in goal.given if chain_monotone_sequences not in search.path else ():
        link = orient_link(hypothesis.body) if isinstance(hypothesis, Binder) else None
        if (
            not isinstance(hypothesis, Binder)
            or not link
            or link[1] == "!="
            or hypothesis.operands[0].operator is not Operator.RANGE
        ):
            continue
        index, (low, high) = hypothesis.variable, hypothesis.operands[0].args
        for current, following, comparator in ((link[0], link[2], "<="), (link[2], link[0], ">=")):
            is_shift = make_comparison_key(
                substitute(current, {index.name: index + 1})
            ) == make_comparison_key(following)
            if (
                is_shift
                and link[1] in ("<", "<=")
                and not (current.free_variables - {index.name}).isdisjoint(goal.claim.free_variables)
            ):
                with_first, first = goal.with_variable("i", INTEGER)
                second, end = (
                    with_first.with_variable("j", INTEGER)[1],
                    high if high == INFINITY else high + 1,
                )
                order = make_relation(
                    substitute(current, {index.name: first}),
                    comparator,
                    substitute(current, {index.name: second}),
                )
                lemmas.append(
                    make_forall(
                        make_forall(order, second, make_range(first, end)), first, make_range(low, end)
                    )
                )
    with search.push_choices(chain_monotone_sequences):
        return _add_chains(search, goal, lemmas) if lemmas else None


def _add_chains(search: TypedSearch, goal: TypedGoal, lemmas: list[Expr]) -> Step | None:
    if not lemmas:
        return apply_induction(search, goal) or search.prove(goal)
    with search.limit_level(Level.STRUCTURAL):
        search.ensure_proof(
            goal.with_claim(lemmas[0]),
            lambda each: search.apply(each, "introduce", then=lambda inner: search.apply(inner, "induction")),
        )
    return search.with_lemmas(
        goal, lemmas[:1], lambda extended: _add_chains(search, extended, lemmas[1:]), Level.DIRECT
    )


@tactic(65, Level.STRUCTURAL)
def isolate_atom(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Solve the claim for a maximum, a minimum or a logarithm, and bound what is inside that."""
    difference, comparator = get_difference(goal, "<=")
    for normalizer, target in iterate_normal_forms(goal, difference):
        logarithms = [
            atom
            for atom in target.list_atoms()
            if atom.operator is Operator.LN and find_subterms([atom], *FINITE_LINEAR_OPERATORS)
        ]
        for atom in [
            *find_subterms(target.list_atoms(), *UPPER_EXTREMA, *LOWER_EXTREMA),
            *logarithms[:1] * (len(logarithms) == 1),
        ]:
            items = [
                (Term(multiply_monomials(term.monomial, ((atom, -1),))), value)
                for term, value in target.terms.items()
                if (atom, 1) in term.monomial
            ]
            coefficient = Polynomial(items)
            is_upper = atom.operator in UPPER_EXTREMA or (
                atom in logarithms and goal.context.is_ordered(coefficient.to_expression(), 0)
            )
            size = -coefficient if is_upper else coefficient
            if (
                not items
                or ("extremum", atom) in search.path
                or not goal.context.is_established(make_relation(0, "<", size.to_expression()))
            ):
                continue
            bound = normalizer.simplify(atom - target.to_expression() / coefficient.to_expression())
            instance: tuple[Any, ...] = "extremum_bound", atom, bound
            if atom.operator is Operator.LN:
                sides = atom, atom.with_args(make_call(Operator.EXP, bound))
                instance = "congruence", sides[not is_upper], "<=", sides[is_upper]
            rows = RowCollector(search, goal, normalizer, target).make_theorem_rows(*instance)
            with search.push_choices(("extremum", atom)):
                if proof := Eliminator(search, goal, normalizer, rows).prove(target, comparator):
                    return proof
    return None
