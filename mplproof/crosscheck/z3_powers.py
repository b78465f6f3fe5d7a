"""The exact form of a claim about integers: logarithms cleared to powers, and binomials by recursion.

`b*H(a/b) <= c*log(d)` becomes `(a/b)^(-a) * (1 - a/b)^(a - b) <= d^c`. Z3 cannot reason about a power with
an unknown exponent, but once the integers have values it works the formula out exactly.
"""

from fractions import Fraction
from functools import cached_property

import z3

from mplproof.core.expressions import E, Expr
from mplproof.core.operators import Operator
from mplproof.crosscheck.z3_bounds import LARGEST_EXPONENT, Bounded, Term
from mplproof.smt import COMPARATOR_FUNCTIONS, TranslationError

LARGEST_BASE = 10**30
LONGEST_PRODUCT = 200
NEAR_E = (Fraction(2721, 1001), Fraction(23225, 8544))  # below and above
LOGARITHMS = (Operator.LN, Operator.LOG, Operator.LOG2, Operator.BINARY_ENTROPY, Operator.KL)


def _logarithms(node: Expr) -> list[Expr]:
    """Those that are reached through arithmetic alone."""
    if node.operator in (Operator.ADD, Operator.NEG, Operator.MUL, Operator.DIV):
        return [*_logarithms(arg) for arg in node.args]
    return [node] if node.operator in LOGARITHMS else []


def _between(x: Term, a: Term, b: Term) -> z3.BoolRef:
    return z3.Or(z3.And(a <= x, x <= b), z3.And(b <= x, x <= a))


class Cleared(Bounded):
    def translate_link(self, left: Expr, sign: str, right: Expr) -> z3.BoolRef:
        """Raise the logarithms' base to each side, which keeps their order."""
        if result := _logarithms(left) + _logarithms(right):
            try:
                return COMPARATOR_FUNCTIONS[sign](
                    *(self.cleared(self.base_of(result[0]), side) for side in (left, right))
                )
            except TranslationError:
                pass
        return super().translate_link(left, sign, right)

    def plain_exponential(self, base: Expr, exponent: Expr) -> Term:
        try:
            return self.cleared(base, exponent)
        except TranslationError:
            return super().plain_exponential(base, exponent)

    def general_power(self, base: Expr, exponent: Expr) -> Term:
        return self.raised(
            self.translate_term(base), self.translate_term(exponent), super().general_power(base, exponent)
        )

    def cleared(self, base: Expr, exponent: Expr) -> Term:
        """base^exponent as a product of powers."""
        return z3.Product(self.make_number(1), *self.factors(base, exponent, self.make_number(1)))

    def factors(self, base: Expr, node: Expr, scale: Term) -> list[Term]:
        """Powers whose product is base^(scale * node)."""
        if node.operator in LOGARITHMS and self.base_of(node) == base:
            return [self.raised(u, c) for u, c in self.arguments(node, scale)]
        if not _logarithms(node):
            c = scale * self.translate_term(node)
            return [self.power_of_e(c) if base == E else self.raised(self.translate_term(base), c)]
        match node.operator, [i for i, arg in enumerate(node.args) if _logarithms(arg)]:
            case Operator.ADD, _:
                return [*self.factors(base, arg, scale) for arg in node.args]
            case Operator.NEG, _:
                return self.factors(base, node.args[0], -scale)
            case Operator.DIV, [0]:
                return self.factors(
                    base, node.args[0], self.make_quotient(scale, self.translate_term(node.args[1]))
                )
            case Operator.MUL, [i]:
                others = [self.translate_term(arg) for arg in node.args[:i] + node.args[i + 1 :]]
                return self.factors(base, node.args[i], z3.Product(scale, *others))
        raise TranslationError("logarithms that do not clear")

    def arguments(self, node: Expr, scale: Term) -> list[tuple[Term, Term]]:
        p, q = self.translate_term(node.args[0]), self.translate_term(node.args[-1])
        if node.operator not in (Operator.BINARY_ENTROPY, Operator.KL):
            self.definedness_conditions.append(p > 0)
            return [(p, scale)]
        self.definedness_conditions += [p >= 0, p <= 1, q >= 0, q <= 1]
        if node.operator == Operator.BINARY_ENTROPY:
            return [(p, -scale * p), (1 - p, -scale * (1 - p))]
        self.finite.append(z3.Or(p == q, z3.And(q != 0, q != 1)))
        return [(p / q, scale * p), ((1 - p) / (1 - q), scale * (1 - p))]

    def power_of_e(self, c: Term) -> Term:
        value = z3.FreshReal("u", self.context)
        self.basic.append(_between(value, *(self.raised(self.make_number(near), c) for near in NEAR_E)))
        return z3.If(c == 0, self.make_number(1), value)

    def raised(self, u: Term, c: Term, otherwise: Term | None = None) -> Term:
        """u^c exactly if c is a moderate integer, and else an unknown between the powers on either side."""
        unknown = z3.FreshReal("u", self.context) if otherwise is None else otherwise
        size = z3.If(u >= 0, u, -u)
        moderate = z3.And(
            c <= LARGEST_EXPONENT, -c <= LARGEST_EXPONENT, size <= LARGEST_BASE, size * LARGEST_BASE >= 1
        )
        is_integer = z3.And(moderate, z3.IsInt(c))
        power = u ** z3.If(moderate, z3.ToReal(z3.ToInt(c)), self.make_number(1))
        self.basic.append(z3.Or(is_integer, z3.Not(moderate), u <= 0, _between(unknown, power, power * u)))
        return z3.If(c == 0, self.make_number(1), z3.If(is_integer, power, unknown))

    def binomial(self, node: Expr, n: Term, k: Term) -> Term:
        natural = z3.And(z3.IsInt(n), z3.IsInt(k), n >= 0)
        short = z3.And(natural, k <= LONGEST_PRODUCT)
        self.definedness_conditions.append(z3.Or(natural, self.maybe()))
        count = z3.If(z3.And(short, k >= 0), k, self.make_number(0))
        value = self.falling(n, count) / (
            self.falling(count, count) if node.operator == Operator.BINOMIAL else 1
        )
        return z3.If(short, z3.If(k < 0, self.make_number(0), value), z3.FreshReal("u", self.context))

    @cached_property
    def falling(self) -> z3.FuncDeclRef:
        """n (n - 1) ... (n - k + 1)."""
        real = z3.RealSort(self.context)
        function = z3.RecFunction("falling", real, real, real)
        n, k = z3.FreshReal("n", self.context), z3.FreshReal("k", self.context)
        z3.RecAddDefinition(function, [n, k], z3.If(k <= 0, self.make_number(1), n * function(n - 1, k - 1)))
        return function
