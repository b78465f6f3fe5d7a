"""Mutations, their kinds, and the candidate statements that they produce.

A cost is roughly the negative logarithm of the probability of a typo at one position.
"""

import math
from collections.abc import Hashable, Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from mplproof.core.expressions import Apply, Expr
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import Path, replace_at_path

CLAIM_PATH: Path = (0,)  # in the tree of a statement


class Kind(StrEnum):
    """The typo that a mutation undoes."""

    STRICTNESS = auto()
    DIRECTION = auto()
    COMPARATOR = auto()
    TERM_SIGN = auto()
    NEGATION = auto()
    VARIABLE = auto()
    SWAP = auto()
    NEARBY_CONSTANT = auto()  # off by one, doubled or halved
    CONSTANT = auto()
    DIGIT = auto()
    MISSING_POWER = auto()
    SPURIOUS_POWER = auto()
    INVERTED_FRACTION = auto()
    BRACKETS = auto()
    SPURIOUS_OPERAND = auto()
    OPERATOR = auto()
    SYMBOL = auto()  # a number for a name, or a name for a number
    FUNCTION = auto()
    OFF_BY_ONE = auto()
    MISSING_TERM = auto()
    MISSING_FACTOR = auto()
    MISSING_DIVISOR = auto()
    COPIED = auto()  # one subexpression for a similar one
    SOLVED_CONSTANT = auto()
    SYNTHESIZED = auto()
    HYPOTHESIS = auto()
    INDEX = auto()
    TRANSPOSE = auto()
    INVERSE = auto()
    PRODUCT_ORDER = auto()
    NORM = auto()
    CONDITIONING = auto()
    EXPECTATION = auto()


KIND_COSTS = {
    Kind.STRICTNESS: 1.6,
    Kind.DIRECTION: 1.2,
    Kind.COMPARATOR: 3.4,
    Kind.TERM_SIGN: 1.9,
    Kind.NEGATION: 3.5,
    Kind.VARIABLE: 1.8,
    Kind.SWAP: 3.8,
    Kind.NEARBY_CONSTANT: 2.0,
    Kind.CONSTANT: 3.8,
    Kind.DIGIT: 4.0,
    Kind.MISSING_POWER: 3.5,
    Kind.SPURIOUS_POWER: 3.2,
    Kind.INVERTED_FRACTION: 4.0,
    Kind.BRACKETS: 4.5,
    Kind.SPURIOUS_OPERAND: 5.4,
    Kind.OPERATOR: 5.1,
    Kind.SYMBOL: 5.5,
    Kind.FUNCTION: 5.6,
    Kind.OFF_BY_ONE: 5.2,
    Kind.MISSING_TERM: 3.9,
    Kind.MISSING_FACTOR: 4.0,
    Kind.MISSING_DIVISOR: 4.5,
    Kind.COPIED: 6.0,
    Kind.SOLVED_CONSTANT: 3.0,
    Kind.SYNTHESIZED: 3.5,
    Kind.HYPOTHESIS: 3.5,
    Kind.INDEX: 2.5,
    Kind.TRANSPOSE: 2.5,
    Kind.INVERSE: 3.0,
    Kind.PRODUCT_ORDER: 2.5,
    Kind.NORM: 3.0,
    Kind.CONDITIONING: 3.0,
    Kind.EXPECTATION: 4.0,
}
INSERTION_KINDS = frozenset(
    {Kind.MISSING_TERM, Kind.MISSING_FACTOR, Kind.MISSING_DIVISOR, Kind.SYNTHESIZED, Kind.COPIED}
)
FITTED_KINDS = frozenset({Kind.SOLVED_CONSTANT, Kind.DIGIT})  # some value of these always fits


class Replacement(NamedTuple):
    """A new expression for one site. `extra_cost` is added to the cost of `kind`."""

    kind: Kind
    expression: Expr
    extra_cost: float = 0.0
    detail: Hashable = None  # equal for the same typo at different sites


class Mutation(NamedTuple):
    """Puts `replacement` at `path` in the tree of a statement."""

    path: Path
    replacement: Expr
    kind: Kind
    cost: float
    detail: Hashable

    @property
    def signature(self) -> tuple[Kind, Hashable]:
        """Mutations with one signature undo the same typo, made at different sites."""
        return self.kind, self.detail

    def apply_to_claim(self, claim: Expr) -> Expr:
        return replace_at_path(claim, self.path[1:], self.replacement)


def make_mutation(path: Path, replacement: Replacement) -> Mutation:
    kind, expression, extra_cost, detail = replacement
    return Mutation(path, expression, kind, KIND_COSTS[kind] + extra_cost, detail)


class Candidate(NamedTuple):
    """An edited statement. The arguments of `tree` are its claim and its hypotheses."""

    tree: Expr
    mutations: tuple[Mutation, ...] = ()
    cost: float = 0.0

    @property
    def claim(self) -> Expr:
        return self.tree.args[0]

    @property
    def given(self) -> tuple[Expr, ...]:
        return self.tree.args[1:]

    @property
    def kinds(self) -> set[Kind]:
        return {mutation.kind for mutation in self.mutations}

    def mutate(self, mutations: Iterable[Mutation], extra_cost: float = 0.0) -> Candidate:
        tree, applied, cost = self.tree, self.mutations, self.cost + extra_cost
        for mutation in mutations:
            tree = replace_at_path(tree, mutation.path, mutation.replacement)
            applied, cost = (*applied, mutation), cost + mutation.cost
        return Candidate(tree, applied, cost)


def make_statement_tree(statement: Statement) -> Expr:
    return Apply(Operator.STATEMENT, (statement.claim, *statement.given))


def are_disjoint(first: Path, second: Path) -> bool:
    """Return whether neither path is a prefix of the other."""
    return first[: len(second)] != second[: len(first)]


def compute_ratio_cost(new_value: float, old_value: float) -> float:
    """Return the cost of the distance, on a logarithmic scale, from a printed number to its correction."""
    return abs(math.log(abs(new_value / old_value) or 1)) / 2 if old_value else 0.0
