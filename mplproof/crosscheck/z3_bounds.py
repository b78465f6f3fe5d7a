"""Any scalar statement to Z3: each transcendental part becomes an unknown that obeys textbook bounds.

A proof of the translation is a proof of the statement. A model of it may be spurious.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce

import z3

from mplproof.core.expressions import E, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.core.types import INTEGER
from mplproof.crosscheck import intervals
from mplproof.crosscheck.derivatives import NoDerivative, derivative
from mplproof.crosscheck.evaluation import Evaluator
from mplproof.crosscheck.operands import get_variable_name
from mplproof.smt import Translation, TranslationError, get_integer_literal

TWO = Number(2)
LN2 = make_call(Operator.LN, 2)
ALGEBRAIC = (Operator.ABS, Operator.MAX, Operator.MIN, Operator.SQRT, Operator.FLOOR, Operator.CEIL)
LARGEST_TREE = 400
MAX_COMPARED = 4
LARGEST_EXPONENT = 2000  # of a power that Z3 works out
type Term = z3.ArithRef


class Bounded(Translation):
    def __init__(self, statement: Statement) -> None:
        super().__init__(statement)
        if sum(1 for chain in (*statement.given, statement.claim) for _ in walk(chain)) > LARGEST_TREE:
            raise TranslationError("a formula this long")
        self.integer_names = {name for name, kind in statement.variables if kind == INTEGER}
        self.exact: list[z3.BoolRef] = []  # what defines the unknowns for roots and floors
        self.basic: list[z3.BoolRef] = []  # signs, ranges and tangents
        self.sharp: list[z3.BoolRef] = []  # bounds of higher order, which cost Z3 more
        self.mutual: list[z3.BoolRef] = []  # how logarithms and exponentials compare with one another
        self.finite: list[z3.BoolRef] = []  # each divergence is finite
        self.bounded: dict[str, None] = {}  # the functions that are known by bounds alone, in order
        self.unknowns: dict[object, Term] = {}
        self._curve: dict[Expr, tuple[Term, Term]] = {}

    def unknown(self, name: str, key: object, describe: Callable[[Term], None]) -> Term:
        if name:
            self.bounded[name] = None
        if key not in self.unknowns:
            self.unknowns[key] = value = z3.FreshReal("u", self.context)
            describe(value)
        return self.unknowns[key]

    def at(self, formula: z3.BoolRef, values: dict[str, Term]) -> z3.BoolRef:
        """What is left of the formula when these variables have these values."""
        pinned = z3.substitute(formula, *[(self.variables[name], value) for name, value in values.items()])
        return z3.simplify(pinned, max_degree=LARGEST_EXPONENT + 1)

    def translate_link(self, left: Expr, sign: str, right: Expr) -> z3.BoolRef:
        if left.operator == right.operator and left.operator in (
            Operator.EXP,
            Operator.ATAN,
            Operator.SINH,
            Operator.TANH,
            Operator.ASINH,
            Operator.ERF,
        ):  # increasing
            return self.translate_link(left.args[0], sign, right.args[0])
        return super().translate_link(left, sign, right)

    def build_term(self, node: Expr) -> Term:
        match node.operator, node.args:
            case Operator.POW, (base, exponent) if get_integer_literal(exponent) is None:
                if base == E or (isinstance(base, Number) and base.value > 0):
                    return self.written_exponential(base, exponent)
                if exponent in (Number(1) / 2, Number(Fraction(1, 2))):
                    return self.translate_term(make_call(Operator.SQRT, base))
                return self.general_power(base, exponent)
            case Operator.EXP, (exponent,):
                return self.written_exponential(E, exponent)
            case Operator.DIFF, (body, x):
                self.translate_term(body)
                try:
                    return self.translate_term(derivative(body, get_variable_name(x), self.statement.base))
                except NoDerivative:
                    raise TranslationError("this derivative") from None
            case (
                (
                    Operator.NUMBER
                    | Operator.VARIABLE
                    | Operator.ADD
                    | Operator.MUL
                    | Operator.NEG
                    | Operator.DIV
                    | Operator.POW
                ),
                _,
            ):
                return super().build_term(node)
            case ((Operator.SUM | Operator.PRODUCT), _):
                raise TranslationError("a sum or a product")
        if (
            not node.free_variables
            and node.operator not in ALGEBRAIC
            and (value := self.constant(node)) is not None
        ):
            return value
        return self.function(node, [self.translate_term(arg) for arg in node.args])

    def function(self, node: Expr, args: list[Term]) -> Term:
        match node.operator, args:
            case Operator.ABS, (u,):
                return z3.If(u >= 0, u, -u)
            case Operator.MAX, _:
                return reduce(lambda u, v: z3.If(u >= v, u, v), args)
            case Operator.MIN, _:
                return reduce(lambda u, v: z3.If(u <= v, u, v), args)
            case Operator.SQRT, (u,):
                self.definedness_conditions.append(u >= 0)
                return self.unknown("", node, lambda s: self.exact.extend([s >= 0, z3.Or(u < 0, s * s == u)]))
            case Operator.FLOOR, (u,):
                return self.floor(node, u)
            case Operator.CEIL, (u,):
                return -self.floor(node, -u)
            case ((Operator.LN | Operator.LOG | Operator.LOG2), (u,)):
                self.definedness_conditions.append(u > 0)
                return self.logarithm(node, u)
            case ((Operator.BINARY_ENTROPY | Operator.KL), _):
                self.definedness_conditions += [z3.And(p >= 0, p <= 1) for p in args]
                return self.information(node, args)
            case Operator.BINOMIAL, (n, k):
                return self.binomial(node, n, k)
            case Operator.FACTORIAL, (n,):
                return self.binomial(node, n, n)
        return self.other(node, args)

    def floor(self, node: Expr, u: Term) -> Term:
        def describe(n: Term) -> None:
            self.integers.append(n)
            self.exact.extend([n <= u, u < n + 1])

        return self.unknown("", node, describe)

    def constant(self, node: Expr) -> Term | None:
        """A number with no variables in it, between two decimals."""
        try:
            value = Evaluator(self.statement.base).value(node, {})
            centre = intervals.rational(value)
        except intervals.Undefined, intervals.Undecided:
            return None
        if intervals.is_exact(value):
            return self.make_number(centre)
        low = Fraction(int(centre * 10**6 // 1), 10**6)
        bounds = self.make_number(low - Fraction(1, 10**6)), self.make_number(low + Fraction(2, 10**6))
        return self.unknown("constants", node, lambda c: self.basic.extend([bounds[0] < c, c < bounds[1]]))

    def unit(self, node: Expr) -> Term:
        """The natural logarithm of the base that this function uses."""
        return self.translate_term(LN2) if self.base_of(node) == TWO else self.make_number(1)

    def base_of(self, node: Expr) -> Expr:
        return (
            TWO
            if node.operator == Operator.LOG2 or (node.operator != Operator.LN and self.statement.base == "2")
            else E
        )

    def bound_logarithm(self, weighted: Term, weight: Term, numerator: Term, denominator: Term) -> None:
        """For weight * ln(x), where x = top/bottom and all three are positive.

        ln x lies between 1 - 1/x and x - 1, and between 2(x - 1)/(x + 1) and (x - 1/x)/2.
        """
        difference, total = numerator - denominator, numerator + denominator
        positive = z3.And(numerator > 0, denominator > 0)
        tangents = z3.And(
            weighted * numerator >= weight * difference, weighted * denominator <= weight * difference
        )
        near, far = (
            weighted * total - 2 * weight * difference,
            2 * weighted * numerator * denominator - weight * difference * total,
        )
        between = z3.If(difference >= 0, z3.And(near >= 0, far <= 0), z3.And(near <= 0, far >= 0))
        self.sharp.append(z3.Implies(positive, between))
        if weight is not numerator:
            self.basic.append(z3.Implies(positive, tangents))

    def on_curve(self, node: Expr, x: Term, ln_x: Term) -> None:
        """Each known point of the logarithm's graph lies below the tangent at each other one."""
        if node not in self._curve and len(self._curve) < MAX_COMPARED:
            for other, ln_other in self._curve.values():
                rise = ln_x - ln_other
                below = z3.And(rise * other <= x - other, rise * x >= x - other)
                self.mutual.append(z3.Implies(z3.And(x > 0, other > 0), below))
            self._curve[node] = x, ln_x

    def logarithm(self, node: Expr, u: Term) -> Term:
        def describe(y: Term) -> None:
            nats, one = y * self.unit(node), self.make_number(1)
            self.bound_logarithm(nats, one, u, one)
            self.on_curve(node, u, nats)

        (argument,) = node.args
        if argument.operator == Operator.DIV and argument.args[0] == Number(1):
            return -self.translate_term(node.with_args(argument.args[1]))
        if argument.operator == Operator.POW and argument.args[0] == self.base_of(node):
            return self.translate_term(argument.args[1])
        return self.unknown("logarithms", node, describe)

    def information(self, node: Expr, args: list[Term]) -> Term:
        """H or KL: first by its range alone, then as a sum of two terms p ln(p/q)."""
        p, one = args[0], self.make_number(1)

        def weighted(numerator: Term, denominator: Term) -> Term:
            term = z3.FreshReal("u", self.context)
            self.bound_logarithm(term, numerator, numerator, denominator)
            self.sharp.append(z3.Implies(numerator == 0, term == 0))
            return term

        def entropy(h: Term) -> None:
            self.basic.extend([h >= 0, h <= (one if self.base_of(node) == TWO else self.translate_term(LN2))])
            self.sharp.append(
                z3.Or(p < 0, p > 1, -h * self.unit(node) == weighted(p, one) + weighted(1 - p, one))
            )

        def divergence(d: Term) -> None:
            q = args[1]
            self.finite.append(z3.Or(p == q, z3.And(q != 0, q != 1)))
            self.basic.append(d >= 0)
            nats = weighted(p, q) + weighted(1 - p, 1 - q)
            self.sharp.append(z3.Or(p < 0, p > 1, d * self.unit(node) == nats))

        return self.unknown(
            node.operator, node, entropy if node.operator == Operator.BINARY_ENTROPY else divergence
        )

    def is_integer_expression(self, node: Expr) -> bool:
        """Whether it is plainly an integer."""
        if node.operator == Operator.POW:
            return self.is_integer_expression(node.args[0]) and (get_integer_literal(node.args[1]) or -1) > 0
        if node.operator in (
            Operator.ADD,
            Operator.MUL,
            Operator.NEG,
            Operator.ABS,
            Operator.MIN,
            Operator.MAX,
        ):
            return all(map(self.is_integer_expression, node.args))
        return (
            node.operator in (Operator.FLOOR, Operator.CEIL)
            or get_integer_literal(node) is not None
            or (isinstance(node, Variable) and node.name in self.integer_names)
        )

    def binomial(self, node: Expr, n: Term, k: Term) -> Term:
        """Or a factorial. Only where the gamma functions in it have positive arguments."""
        self.definedness_conditions.append(z3.Or(z3.And(k >= 0, k <= n), self.maybe()))
        return self.unknown(
            f"{node.operator}s", node, lambda c: self.basic.append(z3.Implies(z3.And(k >= 0, k <= n), c > 0))
        )

    def maybe(self) -> z3.BoolRef:
        """For a condition that cannot be stated: a hypothesis may meet it, and a claim may not."""
        return z3.FreshBool("b", self.context)

    def natural(self, base: Expr, u: Term) -> Term:
        """The t with base^u = e^t."""
        return u if base == E else u * self.translate_term(make_call(Operator.LN, base))

    def written_exponential(self, base: Expr, exponent: Expr) -> Term:
        value = self.exponential(base, exponent)
        if exponent.free_variables and not any(
            part.operator in (Operator.LN, Operator.LOG, Operator.LOG2) for part in walk(exponent)
        ):
            self.on_curve(base**exponent, value, self.natural(base, self.translate_term(exponent)))
        return value

    def exponential(self, base: Expr, exponent: Expr) -> Term:
        """A positive constant to any power, taken apart by the laws of exponents."""
        match exponent.operator, exponent.args:
            case Operator.ADD, args:
                return z3.Product([self.exponential(base, arg) for arg in args])
            case Operator.NEG, (arg,):
                return 1 / self.exponential(base, arg)
            case ((Operator.LN | Operator.LOG | Operator.LOG2), (arg,)) if self.base_of(exponent) == base:
                self.definedness_conditions.append(self.translate_term(arg) > 0)
                return self.translate_term(arg)
            case Operator.MUL, args if negated := [
                i for i, arg in enumerate(args) if arg.operator == Operator.NEG
            ]:
                i = negated[0]
                return 1 / self.exponential(
                    base, exponent.with_args(*args[:i], *args[i].args, *args[i + 1 :])
                )
        return self.plain_exponential(base, exponent)

    def plain_exponential(self, base: Expr, exponent: Expr) -> Term:
        u = self.translate_term(exponent)

        def describe(y: Term) -> None:
            t = self.natural(base, u)
            self.basic.extend([y > 0, y >= 1 + t, y * (1 - t) <= 1])
            self.sharp.append(z3.If(t >= 0, 2 * y >= 2 + 2 * t + t * t, 2 * y <= 2 + 2 * t + t * t))

        if not exponent.free_variables and (value := self.constant(base**exponent)) is not None:
            return value
        return self.unknown("powers", (base, exponent), describe)

    def general_power(self, base: Expr, exponent: Expr) -> Term:
        u, c = self.translate_term(base), self.translate_term(exponent)
        negative = z3.BoolVal(True, self.context) if self.is_integer_expression(exponent) else self.maybe()
        self.definedness_conditions.append(z3.Or(u > 0, z3.And(u == 0, c >= 0), z3.And(u < 0, negative)))

        def describe(y: Term) -> None:
            self.basic.append(z3.Implies(u > 0, z3.And(y > 0, (y - 1) * (u - 1) * c >= 0)))
            self.basic.append(
                z3.Implies(u == 0, y == z3.If(c == 0, self.make_number(1), self.make_number(0)))
            )

        return self.unknown("powers", (base, exponent), describe)

    def other(self, node: Expr, args: list[Term]) -> Term:
        if node.operator not in (
            Operator.SIN,
            Operator.COS,
            Operator.ATAN,
            Operator.TANH,
            Operator.SINH,
            Operator.COSH,
        ):
            raise TranslationError(f"`{node.operator}`")
        (u,) = args

        def describe(y: Term) -> None:
            self.basic.extend(
                {
                    Operator.SIN: lambda: [y * y <= 1, y * y <= u * u],
                    Operator.COS: lambda: [y * y <= 1, 2 * y >= 2 - u * u],
                    Operator.ATAN: lambda: [y * u >= 0, y * y <= u * u, y * y < 2.5],
                    Operator.TANH: lambda: [y * u >= 0, y * y <= u * u, y * y < 1],
                    Operator.SINH: lambda: [y * u >= u * u],
                    Operator.COSH: lambda: [2 * y >= 2 + u * u],
                }[node.operator]()
            )

        return self.unknown(node.operator, node, describe)
