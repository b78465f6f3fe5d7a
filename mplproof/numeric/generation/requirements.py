"""A constraint applied to one value, with its indices and its outcome bound."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mplproof.core.expressions import Expr
from mplproof.kernel.instantiation.indices import parse_index
from mplproof.numeric.evaluation import EVALUATION_ERRORS
from mplproof.numeric.evaluation.compiler import compile_value
from mplproof.numeric.evaluation.margins import compile_claim, compile_margin
from mplproof.numeric.generation.constraints import Constraint
from mplproof.numeric.model import OUTCOME, Bindings, CircularDrawError, FloatValue, Model, make_key


class Requirement(NamedTuple):
    """`constraint` under `bindings`. If they fix no outcome, it must hold at all outcomes."""

    constraint: Constraint
    bindings: Bindings
    model: Model

    def at_outcome(self, outcome: int) -> Requirement:
        return Requirement(self.constraint, {**self.bindings, OUTCOME: outcome}, self.model)

    def evaluate(self, expression: Expr, candidate: FloatValue = None) -> FloatValue:
        bindings = {OUTCOME: 0, **self.bindings, self.constraint.unknown.name: candidate}
        return compile_value(expression, self.constraint.context)(self.model, bindings)

    def compute_margin(self, candidate: FloatValue) -> float:
        constraint = self.constraint
        compile_proposition = compile_margin if OUTCOME in self.bindings else compile_claim
        compiled = compile_proposition(constraint.proposition, constraint.context)
        self.model.step_count += 2
        try:
            return float(compiled(self.model, {**self.bindings, constraint.unknown.name: candidate}))
        except CircularDrawError:
            return 0.0  # it is checked when the other value is drawn, or with the whole model
        except EVALUATION_ERRORS:
            return math.nan


def are_satisfied(requirements: Sequence[Requirement], candidate: FloatValue) -> bool:
    return all(requirement.compute_margin(candidate) >= 0 for requirement in requirements)


def match_constraints(
    constraints: Sequence[Constraint], key: tuple[float, ...], model: Model, ignores_ranges: bool = False
) -> Iterator[Requirement]:
    """Yield a requirement for each way in which one of `constraints` applies to the entry at `key`.

    With `ignores_ranges`, a constraint on each single entry applies at any index.
    """
    for constraint in constraints:
        if ignores_ranges and not constraint.is_on_single_entry:
            continue
        has_random_key = not constraint.context.random_names.isdisjoint(constraint.argument_names)
        for outcome in range(len(model.probabilities) if has_random_key else 1):
            bindings: Bindings = {OUTCOME: outcome} if has_random_key else {}
            if _match_key(constraint, key, model, bindings):
                guards = [compile_claim(guard, constraint.context) for guard in constraint.guards]
                if ignores_ranges or all(guard(model, bindings) >= 0 for guard in guards):
                    yield Requirement(constraint, bindings, model)


def _match_key(constraint: Constraint, key: tuple[float, ...], model: Model, bindings: Bindings) -> bool:
    """Bind the constraint's indices in `bindings`, and return whether its arguments then equal `key`."""
    if not constraint.arguments:
        return True
    for argument, entry in zip(constraint.arguments, key, strict=False):
        if (index := parse_index(argument)) and index.name in constraint.bound_names:
            bindings.setdefault(str(index.name), entry - index.shift)
    values = [
        compile_value(argument, constraint.context)(model, bindings) for argument in constraint.arguments
    ]
    return make_key(values) == key
