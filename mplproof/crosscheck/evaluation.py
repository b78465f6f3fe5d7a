"""What a statement says at one point, as far as mpmath can tell for certain."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Literal, NamedTuple

from mplproof.core.evidence import Point
from mplproof.core.expressions import Apply, Expr, Number, Variable
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.statements import LogBase, Statement
from mplproof.crosscheck import intervals, laws
from mplproof.crosscheck.derivatives import NoDerivative, definition
from mplproof.crosscheck.intervals import Undecided, Undefined, Value, mp
from mplproof.crosscheck.operands import get_comparators, get_variable_name

DIGITS = 60
MORE_DIGITS = (DIGITS, 300, 1500)  # tried in turn at a single point
STEPS_AT_A_POINT = 3000
COSTS = {  # in steps; all else costs one
    **dict.fromkeys(
        (
            Operator.LN,
            Operator.LOG,
            Operator.LOG2,
            Operator.EXP,
            Operator.SQRT,
            Operator.POW,
            Operator.SIN,
            Operator.COS,
            Operator.TAN,
            Operator.ATAN,
            Operator.TANH,
        ),
        4,
    ),
    **{
        Operator.BINARY_ENTROPY: 10,
        Operator.KL: 12,
        Operator.GAMMA: 12,
        Operator.FACTORIAL: 6,
        Operator.BINOMIAL: 6,
        Operator.ERF: 30,
        Operator.ERFC: 30,
        Operator.POLYGAMMA: 100,
        Operator.ENTROPY: 15,
        Operator.INFORMATION: 15,
    },
}
SIGNS = {"<": (1,), "<=": (0, 1), ">": (-1,), ">=": (-1, 0), "=": (0,), "!=": (-1, 1)}  # of right - left

type Values = Mapping[str, Value]
# A tie: the sides agree to most of the digits, but are not known to be equal.
type Truth = Literal["undefined", "fails", "undecided", "tie", "holds"]
WORST_FIRST: tuple[Truth, ...] = ("undefined", "fails", "undecided", "tie", "holds")


class Reading(NamedTuple):
    truth: Truth
    margin: float = 0.0  # holds: log2 of the difference between the sides, relative to their size


class Evaluator:
    """Values of formulas at one precision, with a count of the work done."""

    def __init__(self, base: LogBase, digits: int = DIGITS) -> None:
        self.base, self.digits = base, digits
        self.steps = self._last_step = 0
        self._functions = intervals.FUNCTIONS[base]

    def values(self, formulas: Iterable[Expr], at: Values) -> list[Value]:
        """Raises `Undefined` or `Undecided`."""
        intervals.set_digits(self.digits)
        self._last_step = self.steps + STEPS_AT_A_POINT
        known: dict[Expr, Value] = {}
        return [self._value(formula, at, known) for formula in formulas]

    def value(self, formula: Expr, at: Values) -> Value:
        return self.values([formula], at)[0]

    def point(self, point: Point) -> Values:
        return dict(zip(point, self.values(point.values(), {}), strict=True))

    def read(self, chains: Iterable[Expr], at: Values) -> Reading:
        """The worst that can be said of any link."""
        readings = [Reading("holds")]
        for chain in chains:
            try:
                sides = self.values(chain.args, at)
                readings += map(_compare, sides, get_comparators(chain), sides[1:], strict=False)
            except Undefined:
                return Reading("undefined")
            except Undecided:
                readings.append(Reading("undecided"))
        return min(readings, key=lambda reading: (WORST_FIRST.index(reading.truth), reading.margin))

    def holds(self, chains: Iterable[Expr], at: Values) -> bool:
        """Whether all hold or tie. This stops at the first that does not."""
        return all(self.read([chain], at).truth in ("holds", "tie") for chain in chains)

    def _value(self, node: Expr, at: Values, known: dict[Expr, Value]) -> Value:
        if isinstance(node, Number):
            return node.value
        if isinstance(node, Variable) and node.name in at:
            return at[node.name]
        if node not in known:
            self.steps += COSTS.get(node.operator, 1)
            if self.steps > self._last_step:
                raise Undecided
            known[node] = self._compute(node, at, known)
        return known[node]

    def _compute(self, node: Expr, at: Values, known: dict[Expr, Value]) -> Value:
        if node.operator in self._functions:
            return self._functions[node.operator](*[self._value(arg, at, known) for arg in node.args])
        if node.operator in RANGE_OPERATORS:
            body, index = node.args[:2]
            low, high = (self._value(limit, at, known) for limit in node.args[2:])
            if not (intervals.is_integer(low) and intervals.is_integer(high)):
                raise Undefined if intervals.is_exact(low) and intervals.is_exact(high) else Undecided
            if high - low > STEPS_AT_A_POINT / 10:
                raise Undecided
            arguments = range(int(low), int(high) + 1)
            self.steps += len(arguments)
            terms = [self._value(body, {**at, get_variable_name(index): Fraction(k)}, {}) for k in arguments]
            return self._functions[Operator.ADD if node.operator == Operator.SUM else Operator.MUL](*terms)
        if node.operator == Operator.LIST:
            return tuple(self._value(arg, at, known) for arg in node.args)
        if node.operator in (Operator.ENTROPY, Operator.INFORMATION):
            return laws.measure(node, at, self._functions[Operator.LOG])
        if isinstance(node, Apply) and node.operator is Operator.POLYGAMMA:
            return intervals.polygamma(node.order or 0, self._value(node.args[0], at, known))
        if node.operator == Operator.DIFF and intervals.is_infinite(self._value(node.args[0], at, known)):
            raise Undecided
        try:
            if (plainer := definition(node, self.base)) is None:
                raise Undecided
            return self._value(plainer, at, known)
        except NoDerivative, Undefined:  # the rules of calculus can fail where a derivative exists
            raise Undecided from None


def _compare(left: Value, relation: str, right: Value) -> Reading:
    if intervals.is_infinite(left) and intervals.is_infinite(right):
        return Reading("undecided")
    difference = intervals.subtract(right, left)
    if intervals.is_infinite(difference):
        return Reading("holds" if intervals.sign(difference) in SIGNS[relation] else "fails")
    if intervals.is_exact(difference):
        if intervals.sign(difference) not in SIGNS[relation]:
            return Reading("fails")
        if not difference:
            return Reading("holds", -mp.prec)
        share = difference / max(abs(left), abs(right))
        return Reading("holds", share.numerator.bit_length() - share.denominator.bit_length())
    low, high = intervals.ends(difference)
    size = max(mp.mag(end) for side in (left, right) for end in intervals.ends(side))
    if low <= 0 <= high:
        close = mp.mag(high - low) < max(size, 0) - mp.prec // 2
        return Reading("tie" if close else "undecided", -mp.prec)
    if intervals.sign(difference) not in SIGNS[relation]:
        return Reading("fails")
    return Reading("holds", max(mp.mag(low) - size, -mp.prec))


class Examination(NamedTuple):
    given: Truth
    claim: Truth
    digits: int

    @property
    def outside(self) -> bool:
        return self.given in ("fails", "undefined")

    @property
    def counterexample(self) -> bool:
        return self.given == "holds" and self.claim in ("fails", "undefined")


def examine(statement: Statement, point: Point, patient: bool = True) -> Examination:
    """The hypotheses and the claim at an exact point, at more digits while that might settle them.

    Only a patient examination takes more digits to break a tie.
    """
    result = Examination("undecided", "undecided", DIGITS)
    for digits in MORE_DIGITS:
        evaluator = Evaluator(statement.base, digits)
        try:
            at = evaluator.point(point)
        except Undefined, Undecided:
            continue
        given = evaluator.read(statement.given, at).truth
        result = Examination(given, evaluator.read([statement.claim], at).truth, digits)
        if not {"undecided", "tie" if patient else ""} & {result.given, result.claim} or _is_too_expensive(
            evaluator
        ):
            break
    return result


def _is_too_expensive(evaluator: Evaluator) -> bool:
    """Whether the same work at the next precision would take more than a moment."""
    return evaluator.steps * evaluator.digits > 30_000


def truth(chain: Expr, point: Point, patient: bool = False) -> Truth:
    """Of a relation in natural logarithms, with no hypotheses."""
    return examine(Statement((), (), chain), point, patient).claim
