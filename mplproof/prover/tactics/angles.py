"""Tactics for sines and cosines whose relations the normal form does not capture."""

from collections.abc import Iterator
from math import lcm

from mplproof.core.expressions import Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import make_fresh_name, walk
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.replay import apply_rule
from mplproof.prover import library
from mplproof.prover.search_tree import Call, Tactic
from mplproof.prover.tactics import decomposition
from mplproof.prover.tactics.unknowns import find_outer_terms, generalize_terms

CIRCULAR = (Operator.SIN, Operator.COS, Operator.TAN)


def generate_angle_substitutions(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Substitute x = q*u, so that all angles, such as x/2 and x, are integer multiples of u."""
    angles = [term.args[0] for term in find_outer_terms(goal, CIRCULAR, hypotheses=False)]
    divisors = [node.args[1] for angle in angles for node in walk(angle) if node.operator is Operator.DIV]
    common_divisor = lcm(*[divisor.value.numerator for divisor in divisors if isinstance(divisor, Number)])
    if not 1 < common_divisor <= 8 or len(set(angles)) < 2:
        return
    calls: list[Call] = []
    new_names = []
    for x in sorted(frozenset().union(*[angle.free_variables for angle in angles]) - goal.integers):
        new_names.append(make_fresh_name("u", goal.names))
        calls.append(("let", (Variable(x) / common_divisor, new_names[-1], False)))
        goal = next(g for g in reversed(apply_rule(goal, *calls[-1])) if isinstance(g, RelationGoal))
    decomposition_tactic = decomposition.start_decomposition(goal, cost, goal.names, first=tuple(new_names))
    yield decomposition_tactic._replace(calls=[*calls, *decomposition_tactic.calls])


def generate_circle_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Replace the sine and cosine of an angle by variables whose squares sum to 1."""
    terms = find_outer_terms(goal, (Operator.SIN, Operator.COS), hypotheses=False)
    angles = [
        term.args[0]
        for term in terms
        if term.operator is Operator.SIN and make_call(Operator.COS, *term.args) in terms
    ]
    if angles:
        circle = library.get_fact(library.CIRCLE)
        yield generalize_terms(goal, cost, [(circle, (angle,)) for angle in angles], terms)
