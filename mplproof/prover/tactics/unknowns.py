"""Tactics that instantiate facts about a term, and then generalise the term to a variable."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from mplproof.core.expressions import Expr, Variable, split_links
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import make_fresh_name, walk
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.typecheck import get_comparator
from mplproof.prover import library
from mplproof.prover.library import LibraryFact
from mplproof.prover.search_tree import Call, Tactic

type Instance = tuple[LibraryFact, tuple[Expr, ...]]


def find_outer_terms(
    goal: RelationGoal, operators: Sequence[Operator], hypotheses: bool = True
) -> list[Expr]:
    """Return the nonconstant terms with one of `operators` that are under no binder, inner ones first.

    They are taken from the claim of `goal` and, if `hypotheses`, from its hypotheses too.
    """

    def visit_node(node: Expr) -> Iterator[Expr]:
        if node.operator is not Operator.DIFF:
            for arg in node.args[2:] if node.operator in RANGE_OPERATORS else node.args:
                yield from visit_node(arg)
        if node.operator in operators and node.free_variables:
            yield node

    relations = (goal.claim, *goal.given) if hypotheses else (goal.claim,)
    return list(dict.fromkeys(*visit_node(relation) for relation in relations))


def generalize_terms(
    goal: RelationGoal,
    cost: float,
    instances: Iterable[Instance],
    terms: Sequence[Expr],
    integers: Sequence[Expr] = (),
) -> Tactic:
    """Use the fact `instances`, then replace each of `terms`, outer ones first, by an unconstrained
    variable.
    """
    calls: list[Call] = []
    facts, hypothesis_count, names = [], len(goal.given), set(goal.names)
    for fact, values in instances:
        calls.append(("use", (fact.name, fact.statement, values)))
        facts.append(fact)
        hypothesis_count += len(split_links(fact.statement.claim))
    for term in reversed(terms):
        name = make_fresh_name(
            {Operator.BINARY_ENTROPY: "h", Operator.KL: "d"}.get(term.operator, "u"), names
        )
        names.add(name)
        calls += [("let", (term, name, term in integers)), ("forget", (hypothesis_count,))]
    return Tactic(cost, calls, facts=facts)


def generate_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Yield a tactic for each choice of one group of library lemmas for each function in the claim."""
    terms = find_outer_terms(goal, list(library.LEMMAS), hypotheses=not goal.cell.fibres)
    if not goal.cell.fibres and not any(node in terms for link in goal.given for node in walk(link)):
        return  # wait until the faces, where a term may be infinite, have been cut off
    kinds = list(dict.fromkeys(term.operator for term in terms))
    for rank, choice in enumerate(product(*map(library.list_lemma_groups, kinds)) if terms else ()):
        instances = [(fact, term.args) for term in terms for fact in choice[kinds.index(term.operator)]]
        yield generalize_terms(goal, cost * (1 + rank / 8), instances, terms)


def has_nested_entropy(claim: Expr) -> bool:
    """Return whether H or KL occurs under a root, a power or an exponential, where its expansion is large."""
    enclosing_nodes = [
        node for node in walk(claim) if node.operator in (Operator.SQRT, Operator.POW, Operator.EXP)
    ]
    return any(
        node.operator in library.LEMMAS and node.free_variables
        for enclosing_node in enclosing_nodes
        for node in walk(enclosing_node)
    )


def generate_branch_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Split on the branches of the outermost abs, min or max of the claim."""
    terms = find_outer_terms(goal, (Operator.ABS, Operator.MIN, Operator.MAX), hypotheses=False)
    if terms:
        yield Tactic(
            cost,
            [("branch", (terms[-1],))],
            BranchConditions(len(goal.given)),
            is_context_for_last_only=False,
            is_equivalence=True,
        )


class BranchConditions(NamedTuple):
    """Tactic context: the hypotheses from index `first` on only state which branch was taken."""

    first: int


def generate_contrapositives(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Swap the claim with a hypothesis that bounds a variable implicitly, as `x <= a*ln(x) + b` does."""
    for i, link in enumerate(goal.given):
        occurrences = [node.name for node in walk(link) if isinstance(node, Variable)]
        if (
            get_comparator(goal.claim) != "="
            and get_comparator(link) != "!="
            and any(occurrences.count(x) > 1 for x in goal.claim.free_variables)
        ):
            yield Tactic(cost, [("contrapose", (i,))], "swapped")
