"""Entropies to Z3: one unknown for each set of random variables, under Shannon's elemental inequalities."""

from collections.abc import Iterator
from itertools import combinations

import z3

from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import RANDOM
from mplproof.smt import Translation, TranslationError

MAX_VARIABLES = 7


class Shannon(Translation):
    def __init__(self, statement: Statement) -> None:
        self.random = [name for name, kind in statement.variables if kind == RANDOM]
        if len(self.random) > MAX_VARIABLES:
            raise TranslationError(f"more than {MAX_VARIABLES} random variables")
        super().__init__(
            statement._replace(variables=tuple(v for v in statement.variables if v[1] != RANDOM))
        )
        self.entropy = {names: z3.FreshReal("h", self.context) for names in _subsets(self.random)}
        self.entropy[frozenset()] = self.make_number(0)

    def build_term(self, node: Expr) -> z3.ArithRef:
        if node.operator not in (Operator.ENTROPY, Operator.INFORMATION):
            return super().build_term(node)
        return self.information(
            node.args[0].free_variables, node.args[-2].free_variables, node.args[-1].free_variables
        )

    def information(self, x: frozenset[str], y: frozenset[str], z: frozenset[str]) -> z3.ArithRef:
        """I(x; y given z), which for x = y is the entropy of x given z."""
        h = self.entropy
        return h[x | z] + h[y | z] - (h[x | y | z] + h[z])

    def elemental(self) -> list[z3.BoolRef]:
        """Every Shannon inequality is a sum of these (Yeung, 1997)."""
        everything = frozenset(self.random)
        alone = [frozenset([name]) for name in self.random]
        terms = [self.information(x, x, everything - x) for x in alone]
        for x, y in combinations(alone, 2):
            terms += [self.information(x, y, z) for z in _subsets(sorted(everything - x - y))]
        return [term >= self.entropy[frozenset()] for term in terms]


def _subsets(names: list[str]) -> Iterator[frozenset[str]]:
    return (frozenset(some) for size in range(len(names) + 1) for some in combinations(names, size))
