"""Finite probability spaces, built to meet hypotheses of independence, dependence and equal distribution.

A space gives each random variable a symbol at each outcome. The values of the symbols are drawn later.
"""

import itertools
import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import lru_cache

from mplproof.core.expressions import Apply, Expr, Number, Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.types import RandomType
from mplproof.numeric.generation.parameters import Parameters
from mplproof.numeric.generation.plan import Plan

MAX_OUTCOMES = 600
MAX_ENTRY_FACTORS = 4  # independent entries of random sequences that are not constant

type _Row = tuple[
    tuple[int, ...], Fraction
]  # the symbols of the variables at an outcome, and its probability


@lru_cache(maxsize=4096)
def normalize_weights(*weights: int) -> tuple[Fraction, ...]:
    total = sum(weights)
    return tuple([Fraction(weight, total) for weight in weights])


class DependencyStructure:
    """What the hypotheses of `plan` state about the joint distribution of its random variables."""

    def __init__(self, plan: Plan) -> None:
        self.names = [name for name in plan.order if isinstance(plan.types[name], RandomType)]
        self.has_random_entries = len(plan.random_names) > len(self.names)
        self.allowed_parents = {name: set(self.names) for name in self.names}
        self.determined: set[str] = set()  # by its parents
        self.representatives = {name: name for name in self.names}  # equal for equal distributions
        self.predicted: dict[str, frozenset[str]] = {}  # for U in f(U, X) = Y: the variables of Y
        self.is_constrained = False
        for hypothesis in plan.hypotheses:
            match hypothesis.body:
                case Relation((measure, Number(value)), ("=" | "<=",)) if value == 0:
                    self._add_vanishing_measure(measure)
        for hypothesis in plan.hypotheses:
            for side, other in itertools.permutations(hypothesis.body.args[:2], 2):
                match side:
                    case Apply(Operator.APPLY, (_, Variable(name), *_)) if name in self.names:
                        self.predicted[name] = other.free_variables.intersection(self.names)
        # Whether the values of a variable matter, and not only which of them are equal.
        joined = [*node.args for node in plan.nodes if node.operator is Operator.JOINT]
        self.has_numeric_values = {
            name: plan.nodes.count(Variable(name)) > joined.count(Variable(name)) for name in self.names
        }

    def _add_vanishing_measure(self, measure: Expr) -> None:
        if measure.operator not in (Operator.INFORMATION, Operator.ENTROPY, Operator.TOTAL_VARIATION):
            return
        self.is_constrained = True
        joints = [joint.free_variables.intersection(self.names) for joint in measure.args]
        if measure.operator is Operator.INFORMATION:
            for side in joints[:2]:
                for name in side:
                    self.allowed_parents[name] &= side | joints[2]
        elif measure.operator is Operator.ENTROPY:
            self.determined |= joints[0]
            for name in joints[0]:
                self.allowed_parents[name] &= joints[1]
        else:
            for first, second in zip(measure.args[0].args, measure.args[1].args, strict=False):
                if (
                    isinstance(first, Variable)
                    and isinstance(second, Variable)
                    and {first.name, second.name} <= {*self.names}
                ):
                    self.representatives[second.name] = self.representatives[first.name]


class ProbabilitySpace:
    def __init__(self, structure: DependencyStructure, parameters: Parameters) -> None:
        self.structure, self.parameters = structure, parameters
        rows = self._draw_rows() if structure.names else [((), Fraction(1))]
        self._factor_count = min(parameters.size, MAX_ENTRY_FACTORS) * structure.has_random_entries
        self._factor_count = min(self._factor_count, int(math.log2(MAX_OUTCOMES / len(rows))))
        for factor in range(self._factor_count):
            shares = self._draw_shares(2, "#factor", factor)
            rows = [((*symbols, bit), p * share) for symbols, p in rows for bit, share in enumerate(shares)]
        self.probabilities = [probability for _, probability in rows]
        self._columns = list(zip(*[symbols for symbols, _ in rows], strict=True))
        self._used_factor_count = 0
        self.has_identical_entries = (
            bool(self._factor_count) and parameters.get_uniform("identical entries") < 0.2
        )

    def get_variable_symbols(self, name: str) -> Sequence[int]:
        return self._columns[self.structure.names.index(name)]

    def draw_entry_symbols(self, name: str, key: Hashable) -> Sequence[int]:
        """Return the symbols of an entry of a random table: the same for all, arbitrary, or independent."""
        if self.has_identical_entries:
            return self._columns[-1]
        if self.parameters.get_uniform("dependent entries") < (0.1 if self.structure.is_constrained else 0.6):
            return [self.parameters.choose_index(3, name, key, w) for w in range(len(self.probabilities))]
        if self._used_factor_count == self._factor_count:
            return [0] * len(self.probabilities)
        self._used_factor_count += 1
        return self._columns[-self._used_factor_count]

    def _draw_shares(self, count: int, name: str, *key: Hashable) -> tuple[Fraction, ...]:
        return normalize_weights(*[self.parameters.get_weight(name, *key, index) for index in range(count)])

    def _count_symbols(self, name: str) -> int:
        counts = (2, 2, 3, 4)[: max(1, self.parameters.size + 2 - len(self.structure.names) * 3 // 4)]
        return counts[
            self.parameters.choose_index(len(counts), "symbols", self.structure.representatives[name])
        ]

    def _draw_rows(self) -> list[_Row]:
        """Choose between a few arbitrary outcomes, parities of fair bits, and a Bayesian network."""
        structure, choice = self.structure, self.parameters.get_uniform("space")
        is_numeric = any(structure.has_numeric_values.values())
        if structure.is_constrained:
            needs_network = structure.predicted or len({*structure.representatives.values()}) < len(
                structure.names
            )
            rows = self._draw_network() if needs_network or choice < 0.75 else self._draw_parities()
        elif choice < (0.8 if is_numeric else 0.7):
            rows = self._draw_atoms()
        else:
            rows = self._draw_network() if choice > 0.85 else self._draw_parities()
        merged: dict[tuple[int, ...], Fraction] = {}
        for symbols, probability in sorted(rows):
            merged[symbols] = merged[symbols] + probability if symbols in merged else probability
        return list(merged.items())

    def _draw_atoms(self) -> list[_Row]:
        parameters, names = self.parameters, self.structure.names
        count = max(1, min(round(parameters.get_size("#outcomes", is_dimension=True)) + 1, 7))
        has_own_symbols = {
            name: self.structure.has_numeric_values[name]
            and parameters.get_uniform("own symbols", name) < 0.7
            for name in names
        }

        def get_symbol(name: str, outcome: int) -> int:
            return (
                outcome
                if has_own_symbols[name]
                else parameters.choose_index(self._count_symbols(name), name, outcome)
            )

        shares = self._draw_shares(count, "#outcomes")
        return [
            (tuple([get_symbol(name, outcome) for name in names]), share)
            for outcome, share in enumerate(shares)
        ]

    def _draw_parities(self) -> list[_Row]:
        count = 2 << self.parameters.choose_index(min(self.parameters.size, 4), "bits")
        masks = [self.parameters.choose_index(count, "mask", name) for name in self.structure.names]
        return [
            (tuple([(bits & mask).bit_count() % 2 for mask in masks]), Fraction(1, count))
            for bits in range(count)
        ]

    def _draw_network(self) -> list[_Row]:
        """Draw each variable in turn, given the earlier ones on which it may depend."""
        structure, parameters = self.structure, self.parameters
        order = structure.names.copy()
        if parameters.get_uniform("shuffle") < 0.5:
            order.sort(key=lambda name: parameters.get_uniform("rank", structure.representatives[name]))
        order.sort(key=lambda name: name in structure.predicted)
        rows: list[_Row] = [((), Fraction(1))]
        for position, name in enumerate(order):
            parents = [index for index in range(position) if order[index] in structure.allowed_parents[name]]
            representative = structure.representatives[name]
            is_deterministic = name in structure.determined or 4 * len(rows) > min(
                MAX_OUTCOMES, 16 * parameters.size**2
            )
            is_deterministic |= (
                bool(parents) and parameters.get_uniform("deterministic", representative) < 0.25
            )
            revealed = [
                order.index(other) for other in structure.predicted.get(name, ()) if other in order[:position]
            ]
            reveals = bool(revealed) and parameters.get_uniform("reveals", name) < 0.5
            conditionals: dict[tuple[int, ...], tuple[Fraction, ...]] = {}
            extended = []
            for symbols, probability in rows:
                condition = tuple([symbols[index] for index in parents])
                if condition not in conditionals:
                    conditionals[condition] = self._draw_conditional(
                        representative, condition, is_deterministic
                    )
                offset = 4 * sum(symbols[index] for index in revealed) if reveals else 0
                extended += [
                    ((*symbols, offset + symbol), probability * p)
                    for symbol, p in enumerate(conditionals[condition])
                    if p
                ]
            rows = extended
        positions = [order.index(name) for name in structure.names]
        return [(tuple([symbols[position] for position in positions]), p) for symbols, p in rows]

    def _draw_conditional(
        self, name: str, condition: tuple[int, ...], is_deterministic: bool
    ) -> tuple[Fraction, ...]:
        parameters, count = self.parameters, self._count_symbols(name)
        if is_deterministic or (condition and parameters.get_uniform("certain", name, condition) < 0.25):
            chosen = parameters.choose_index(count, "symbol", name, condition)
            return normalize_weights(*[int(symbol == chosen) for symbol in range(count)])
        return self._draw_shares(count, name, condition)
