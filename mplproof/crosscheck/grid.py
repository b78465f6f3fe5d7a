"""Exact points of a statement's domain: seeded, and crowded at its bounds and where the sides meet."""

import math
import random
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from mplproof.core.expressions import Expr, Number, make_relation, split_links
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.core.types import INTEGER, RANDOM
from mplproof.crosscheck import intervals, laws
from mplproof.crosscheck.evaluation import Evaluator, Values
from mplproof.crosscheck.intervals import HALF, ONE, ZERO, Undecided, Undefined
from mplproof.crosscheck.operands import get_comparators

DEPTHS = (1, 2, 3, 5, 8, 12, 20)  # a point near a mark is about 10 to minus one of these away
type Range = tuple[Fraction | None, Fraction | None]


def _degree(node: Expr, x: str) -> int:
    """The degree in x as written; 2 stands for anything that is not affine."""
    if x not in node.free_variables:
        return 0
    degrees = [_degree(arg, x) for arg in node.args]
    if node.operator == Operator.MUL:
        return min(2, sum(degrees))
    if node.operator in (Operator.VARIABLE, Operator.ADD, Operator.NEG, Operator.RELATION) or (
        node.operator == Operator.DIV and not degrees[1]
    ):
        return max(degrees, default=1)
    return 2


def _comparisons(chain: Expr) -> list[Expr]:
    """The links of a chain, and what follows from them: `0 <= a <= 1` also bounds a in `0 <= a <= b <= 1`."""
    for weak, strict in (("<=", "<"), (">=", ">")):
        if set(get_comparators(chain)) <= {weak, strict}:
            return [
                make_relation(
                    chain.args[i], strict if strict in get_comparators(chain)[i:j] else weak, chain.args[j]
                )
                for i, j in combinations(range(len(chain.args)), 2)
            ]
    return split_links(chain)


class Grid:
    """Chooses the variables one by one, each between the bounds that the earlier ones leave it."""

    def __init__(self, statement: Statement, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.integers = {name for name, kind in statement.variables if kind == INTEGER}
        self.random_variables = [name for name, kind in statement.variables if kind == RANDOM]
        self.conditions = [*_comparisons(chain) for chain in statement.given]
        self.order = sorted(
            (name for name, kind in statement.variables if kind != RANDOM),
            key=lambda name: -sum(_degree(link, name) == 2 for link in self.conditions),
        )
        self.due = {  # the conditions that can be judged once the variable has its value
            name: [
                c
                for c in self.conditions
                if name in c.free_variables
                and c.free_variables <= {*self.random_variables, *self.order[: i + 1]}
            ]
            for i, name in enumerate(self.order)
        }
        numerals = {node.value for node in walk(statement.claim) if isinstance(node, Number)}
        self.marks = sorted({-ONE, ZERO, HALF, ONE} | {x for x in numerals if x.denominator > 1})
        self.random = random.Random(0)
        self._bound_cache: dict[tuple[object, ...], tuple[Fraction, int] | None] = {}

    def draw(self, near: Values | None = None) -> Values | None:
        """A point that is likely to meet the hypotheses, anywhere or close to a given one."""
        distribution = laws.draw(self.random_variables, self.random) if self.random_variables else {}
        at: dict[str, Fraction] = {}
        for name in self.order:
            low, high = self.compute_bounds(name, {**distribution, **at}, self.due[name])
            if low is not None and high is not None and low > high:
                return None
            marks = [near[name]] if near else [*self.marks, *at.values(), *(1 - x for x in at.values())]
            marks = [x for x in marks if (low is None or low <= x) and (high is None or x <= high)]
            if not (near and marks):
                marks += [bound for bound in (low, high) if bound is not None]
            choose = self._integer if name in self.integers else self._real
            at[name] = choose(
                self.random.choice(marks), low, high, self.random.uniform(0, 0.6 if near else 1)
            )
        return {**distribution, **at}

    def _real(self, mark: Fraction, low: Fraction | None, high: Fraction | None, selector: float) -> Fraction:
        share = Fraction(self.random.randrange(1, 1024), 1024)
        direction = 1 if mark == low else -1 if mark == high else self.random.choice((-1, 1))
        bound = high if direction > 0 else low
        if selector < 0.2:
            return mark
        if selector < 0.6:
            share /= 10 ** self.random.choice(DEPTHS)
        elif bound is None:
            share *= 10 ** self.random.choice((0, 1, 1, *DEPTHS))
        return mark + share * (direction if bound is None else bound - mark)

    def _integer(
        self, mark: Fraction, low: Fraction | None, high: Fraction | None, selector: float
    ) -> Fraction:
        radius = 1 if selector < 0.2 else 4 if selector < 0.5 else 40 if selector < 0.9 else 1000
        start = math.floor(mark)
        first = start - radius + 1 if low is None else max(start - radius + 1, int(low))
        last = start + radius - 1 if high is None else min(start + radius - 1, int(high))
        return Fraction(self.random.randint(first, last))

    def compute_bounds(self, name: str, at: Values, conditions: list[Expr]) -> Range:
        """The bounds on a variable from the conditions that are affine in it, the rest being fixed."""
        lows, highs = [], []
        for link in conditions:
            key = (
                link,
                name,
                at.get(laws.PROBABILITY_KEY),
                *[at[other] for other in sorted(link.free_variables - {name})],
            )
            if key not in self._bound_cache:
                self._bound_cache[key] = self._compute_bound(link, name, at)
            if (result := self._bound_cache[key]) is not None:
                bound, side = result
                if side >= 0:
                    lows.append(bound)
                if side <= 0:
                    highs.append(bound)
        return max(lows, default=None), min(highs, default=None)

    def _compute_bound(self, link: Expr, name: str, at: Values) -> tuple[Fraction, int] | None:
        """Where the link's sides meet, and on which side of that it holds (0: only there)."""
        sign = get_comparators(link)[0]
        if sign == "!=" or _degree(link, name) != 1:
            return None
        try:
            difference = link.args[1] - link.args[0]
            start, end = (self.evaluator.value(difference, {**at, name: x}) for x in (ZERO, ONE))
            derivative_value = intervals.subtract(end, start)
            bound = intervals.rational(intervals.divide(-start, derivative_value))
            side = intervals.sign(derivative_value) * {"<": 1, "=": 0, ">": -1}[sign[0]]
        except Undefined, Undecided:
            return None
        if name in self.integers:
            inner = math.ceil(bound) if side > 0 else math.floor(bound)
            return Fraction(inner + side * (inner == bound and "=" not in sign)), side
        return bound, side

    def integer_points(self, radius: int, at: Values, last_step: int) -> Iterator[Values]:
        """All values up to `reach` in size for the integers, but those that a hypothesis rules out."""
        unassigned = [name for name in self.order if name in self.integers and name not in at]
        if not unassigned:
            yield at
            return
        name = unassigned[0]
        due = [c for c in self.conditions if name in c.free_variables and c.free_variables <= {*at, name}]
        low, high = self.compute_bounds(name, at, due)
        self.evaluator.steps += 1
        rest = [link for link in due if get_comparators(link) == ("!=",) or _degree(link, name) != 1]
        first, last = (
            -radius if low is None else max(-radius, int(low)),
            radius if high is None else min(radius, int(high)),
        )
        for n in range(first, last + 1):
            if self.evaluator.steps > last_step:
                return
            here = {**at, name: Fraction(n)}
            if not rest or self.evaluator.read(rest, here).truth not in ("fails", "undefined"):
                yield from self.integer_points(radius, here, last_step)
