"""Features of the form of a candidate. Published formulas are simplified and repeat their own parts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from mplproof.core.expressions import Expr, Number, Variable
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, Operator
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import get_subexpression, walk
from mplproof.core.types import INTEGER
from mplproof.numeric.floats import to_float
from mplproof.repair.mutations.base import (
    FITTED_KINDS,
    KIND_COSTS,
    Candidate,
    Kind,
    Mutation,
    make_statement_tree,
)
from mplproof.repair.ranking.homogeneity import count_scaling_symmetries
from mplproof.repair.ranking.weights import Features
from mplproof.repair.redundancy import count_redundancies, generate_signed_terms
from mplproof.repair.terms import erase_names, get_comparators

MAX_COUNTED_CHANGES = 4  # an edit also changes every expression above it, so only the first few count
_SOLVED_KINDS = FITTED_KINDS | {Kind.SYNTHESIZED, Kind.HYPOTHESIS}  # no planted typo calibrates their costs
_DERIVATIVES = (Operator.DIFF, Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)


class FormFeatures:
    """Compares candidates with `statement`, whose single mutations are `mutations`."""

    def __init__(
        self, statement: Statement, mutations: Iterable[Mutation], neighbour_claims: Iterable[Expr]
    ) -> None:
        self.tree, self.claim = make_statement_tree(statement), statement.claim
        self.scalable_names = frozenset(
            name
            for name, declared in statement.variables
            if declared is not INTEGER and not is_scalar(statement)
        )
        self.familiar = frozenset().union(*map(collect_subexpressions, (*neighbour_claims, *statement.given)))
        use_counts = Counter(node.name for node in walk(self.tree) if isinstance(node, Variable))
        self.unique_names = {name for name in self.claim.free_variables if use_counts[name] == 1}
        self.site_counts = Counter(
            kind for kind, _ in {(mutation.kind, mutation.path) for mutation in mutations}
        )
        self.original_counts = self._count_properties(self.claim)

    def compute(self, candidate: Candidate) -> Features:
        claim, first = candidate.claim, candidate.mutations[0]
        counts = self._count_properties(claim)
        features = {name: counts[name] - original for name, original in self.original_counts.items()}
        features["novel_subexpressions"] = _clamp(features["novel_subexpressions"], MAX_COUNTED_CHANGES)
        features["parallel_operands"] = _clamp(features["parallel_operands"], 1)
        # A variable that occurs only once may itself be the typo, so that losing it is no fault.
        lost_count = features["lost_variables"] - len(self.unique_names - claim.free_variables)
        before, after = count_redundancies(self.tree), count_redundancies(candidate.tree)
        ancestors = [get_subexpression(self.tree, first.path[:depth]) for depth in range(len(first.path))]
        return features | {
            "extra_cost": 0
            if first.kind in _SOLVED_KINDS
            else min(4.0, candidate.cost - KIND_COSTS[first.kind]),
            "site_count": math.log(max(1, self.site_counts[first.kind]))
            if first.kind is not Kind.HYPOTHESIS
            else 0,
            "degenerate_operations": after.degenerate - before.degenerate,
            "unsimplified_operations": after.unsimplified - before.unsimplified,
            "lost_variables": max(-0.5, lost_count),
            "scaling_symmetries": self._count_added_symmetries(candidate),
            "explained_brackets": self._explains_brackets(first),
            "differentiated": any(node.operator in _DERIVATIVES for node in ancestors),
            "left_side": get_comparators(self.claim)[0] in ("=", *ASYMPTOTIC_COMPARATORS)
            and self.claim.args[0] != claim.args[0],
        }

    def _count_added_symmetries(self, candidate: Candidate) -> float:
        if not self.scalable_names or candidate.claim.free_variables != self.claim.free_variables:
            return 0
        before, after = (
            count_scaling_symmetries(tree, self.scalable_names) for tree in (self.tree, candidate.tree)
        )
        return _clamp(after - before, 1)

    def _count_properties(self, claim: Expr) -> Features:
        subexpressions = collect_subexpressions(claim)
        numerals = [node.value for node in subexpressions if isinstance(node, Number)]
        return {
            "novel_subexpressions": len(subexpressions - self.familiar),
            "numeral_magnitude": sum(math.log(1 + min(abs(to_float(value)), 20.0)) for value in numerals),
            "lost_variables": -_count_independent_variables(claim),
            "parallel_operands": _count_parallel_operands(claim),
        }

    def _explains_brackets(self, mutation: Mutation) -> bool:
        node, parent = (get_subexpression(self.tree, path) for path in (mutation.path, mutation.path[:-1]))
        location = node.location
        if location is None or location.outer == location.span or node not in mutation.replacement.args:
            return False
        opener = location.excerpt.text[location.outer[0]]
        is_redundant = parent.operator is Operator.RELATION or (
            not node.args
            and parent.operator in (Operator.ADD, Operator.MUL, Operator.DIV, Operator.POW, Operator.NEG)
        )
        return opener != "{" and is_redundant


def _clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


@lru_cache(maxsize=1 << 14)
def collect_subexpressions(expression: Expr) -> frozenset[Expr]:
    """Return the subexpressions other than variables, negations and relations."""
    below = frozenset().union(*map(collect_subexpressions, expression.args))
    is_skipped = expression.operator in (Operator.NEG, Operator.RELATION, Operator.VARIABLE, Operator.JOINT)
    return below if is_skipped else below | {expression}


@lru_cache(maxsize=1 << 14)
def _count_parallel_operands(expression: Expr) -> int:
    """Return how many terms or factors differ from another only in their variables, as in `x^2 - y^2`."""
    operands: set[Expr] = set()
    if expression.operator is Operator.ADD:
        operands = {term for term, _ in generate_signed_terms(expression)}
    elif expression.operator is Operator.MUL:
        operands = set(expression.args)
    patterns = [erase_names(operand) for operand in operands if operand.args]
    return len(patterns) - len(set(patterns)) + sum(map(_count_parallel_operands, expression.args))


def _count_independent_variables(claim: Expr) -> int:
    """Count the free variables of `claim`, with two that only occur together, as in `a + b`, as one."""
    contexts: dict[str, set[Expr]] = defaultdict(set)
    for node in walk(claim):
        for arg in node.args:
            if isinstance(arg, Variable) and arg.name in claim.free_variables:
                contexts[arg.name].add(node if node.operator in (Operator.ADD, Operator.MUL) else arg)
    return len({frozenset(context) if len(context) == 1 else name for name, context in contexts.items()})
