"""The algebra of summands: quotients, Gosper's algorithm and antiderivatives. The kernel checks
each result.
"""

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import NamedTuple

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import substitute
from mplproof.kernel.algebra import functions as fn
from mplproof.kernel.algebra.cells import ObligationCollector, make_cell
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    ZERO,
    RationalFunction,
    factorize,
    make_constant,
    make_generator,
    make_variable,
    multiply_all,
    sum_all,
)
from mplproof.kernel.algebra.trivial_signs import Fibre
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.errors import KernelError
from mplproof.numeric.floats import FloatPoint, compile_expression
from mplproof.prover.work import WORK

MAX_DEGREE = 12


class Term(NamedTuple):
    """A coefficient times powers of parts: binomials, factorials, and powers with a variable exponent."""

    coefficient: RationalFunction
    parts: tuple[tuple[Expr, int], ...]


def generate_factors(node: Expr, n: int = 1) -> Iterator[tuple[Expr, int]]:
    """Yield the factors of `node` to the power `n`, each with its exponent."""
    if node.operator in (Operator.MUL, Operator.DIV):
        for i, arg in enumerate(node.args):
            yield from generate_factors(arg, -n if i and node.operator is Operator.DIV else n)
    elif node.operator is Operator.NEG:
        yield from [(Number(-1), n), *generate_factors(node.args[0], n)]
    elif (
        node.operator is Operator.POW
        and isinstance(node.args[1], Number)
        and node.args[1].value in range(1, 7)
    ):
        yield from generate_factors(node.args[0], n * int(node.args[1].value))
    else:
        yield node, n


def multiply_factors(parts: Sequence[tuple[Expr, int]]) -> Expr:
    """Return the product of the powers in `parts`, with negative exponents in a denominator."""

    def multiply_side(sign: int) -> Expr:
        nodes = [p if abs(n) == 1 else p ** abs(n) for p, n in parts if n * sign > 0 and p != Number(1)]
        return make_call(Operator.MUL, *nodes) if nodes[1:] else (*nodes, Number(1))[0]

    return multiply_side(1) if multiply_side(-1) == Number(1) else multiply_side(1) / multiply_side(-1)


def get_small_integer(f: RationalFunction) -> int | None:
    return (
        int(f.rational.p) if f.rational is not None and f.rational.q == 1 and abs(f.rational) < 30 else None
    )


class SummandAlgebra:
    """Normal forms of `body` near one of `points`, where each factor has one sign. `k` is the index."""

    def __init__(self, k: str, body: Expr, points: Sequence[FloatPoint], integers: frozenset[str]) -> None:
        def rank_point(point: FloatPoint) -> tuple[bool, int, float]:
            value = compile_expression(body)(point)
            simple = sum(v not in (0, 1, -1) for v in point.values()) + len(set(point.values()))
            return isfinite(value) and value != 0, simple, min(abs(point[k]), 4)

        if not points:
            raise KernelError("no sample of the range was found")
        WORK.done += 10
        starts = {x: make_constant(round(v * 2**20)) / 2**20 for x, v in max(points, key=rank_point).items()}
        cell = make_cell(tuple(Fibre(x, point, point + ONE / 10**4) for x, point in starts.items()))
        self.k, self.collector = k, ObligationCollector(cell, [])
        self.normalizer = Normalizer(self.collector, {}, integers | {k})

    def normalize(self, node: Expr) -> RationalFunction:
        WORK.done += 2
        return self.normalizer.normalize_finite(node)

    def shift_index(self, f: RationalFunction, offset: int) -> RationalFunction:
        WORK.done += 2
        return fn.substitute(f, self.k, make_variable(self.k) + offset, self.collector)

    def split_term(self, node: Expr) -> Term:
        def is_hypergeometric(part: Expr) -> bool:
            dependent = part.operator in (Operator.POW, Operator.EXP) and bool(part.args[-1].free_variables)
            return dependent or part.operator in (Operator.BINOMIAL, Operator.FACTORIAL, Operator.GAMMA)

        parts = list(generate_factors(node))
        simple = multiply_all(self.normalize(part) ** n for part, n in parts if not is_hypergeometric(part))
        return Term(simple, tuple((part, n) for part, n in parts if is_hypergeometric(part)))

    def divide_terms(self, numerator: Expr, denominator: Expr) -> Term:
        """Return the quotient, with gammas at integer distances cancelled and the powers of each
        base merged.
        """
        coefficient, parts = self.split_term(numerator / denominator)
        gammas: dict[RationalFunction, int] = {}
        powers: dict[RationalFunction, RationalFunction] = {}
        for part, n in parts:
            *first, last = map(self.normalize, part.args)
            if part.operator in (Operator.POW, Operator.EXP):
                base = first[0] if first else fn.exp(ONE)
                powers[base] = powers.get(base, ZERO) + last * n
                continue
            arguments = [(last + int(part.operator is Operator.FACTORIAL), n)]
            for z, m in (
                [(first[0] + 1, n), (last + 1, -n), (first[0] - last + 1, -n)] if first else arguments
            ):
                representative, difference = next(
                    ((w, difference) for w in gammas if (difference := get_small_integer(z - w)) is not None),
                    (z, 0),
                )
                rising_product = multiply_all(
                    representative + j for j in range(min(difference, 0), max(difference, 0))
                )
                coefficient, gammas[representative] = (
                    coefficient * rising_product ** (m if difference > 0 else -m),
                    gammas.get(representative, 0) + m,
                )
        remaining_parts = [
            (make_call(Operator.GAMMA, build_expression(z)), n) for z, n in gammas.items() if n
        ]
        for base, exponent in powers.items():
            if (integer_value := get_small_integer(exponent)) is not None:
                coefficient = coefficient * base**integer_value
            elif base != ONE:
                remaining_parts.append((build_expression(base) ** build_expression(exponent), 1))
        return Term(coefficient, tuple(remaining_parts))

    def compute_ratio(self, numerator: Expr, denominator: Expr) -> RationalFunction:
        """Return the quotient as a rational function of the index, or raise `KernelError`."""
        f = self.normalize(self.write_term(self.divide_terms(numerator, denominator)))
        if any(
            self.k in atom.free_variables and (atom.kind, q) != ("var", 1) for atom, q in f.ring.generators
        ):
            raise KernelError("the quotient of the terms is not rational")
        return f

    def compute_step_ratio(self, node: Expr) -> RationalFunction:
        return self.compute_ratio(substitute(node, {self.k: Variable(self.k) + 1}), node)

    def write_term(self, term: Term) -> Expr:
        """Return `term` as an expression. A power absorbs its base from the coefficient, to be
        defined at 0.
        """
        coefficient, parts = term.coefficient, []
        for part, n in term.parts:
            if (
                part.operator is Operator.POW
                and n == 1
                and (base := self.normalize(part.args[0])).free_variables
            ):
                own = [p for p, m in factorize(base)[1]]
                if len(own) == 1 and (extra := dict(factorize(coefficient)[1]).get(own[0], 0)) > 0:
                    coefficient = coefficient / base**extra
                    part = part.args[0] ** build_expression(self.normalize(part.args[1]) + extra)
            parts.append((part, n))
        return multiply_factors([(build_expression(coefficient), 1), *parts])

    def solve(self, target: RationalFunction, basis: Sequence[RationalFunction]) -> list[RationalFunction]:
        """Return coefficients, constant in the index, with which `basis` sums to `target`."""
        WORK.done += 5 + len(basis) ** 2
        common = ONE
        for f in (target, *basis):
            common = common * (f * common).denominator
        rows: dict[RationalFunction, list[RationalFunction]] = {}
        for column, f in enumerate((*basis, target)):
            p = f * common
            dependent = [i for i, atom in enumerate(p.ring.atoms) if self.k in atom.free_variables]
            for powers, c in p.collect_terms(dependent).items():
                key = multiply_all(
                    make_generator(*p.ring.generators[i]) ** n for i, n in zip(dependent, powers, strict=True)
                )
                rows.setdefault(key, [ZERO] * (len(basis) + 1))[column] = c / p.denominator
        remaining_rows = list(rows.values())
        pivots: dict[int, list[RationalFunction]] = {}
        for column in range(len(basis) + 1):
            if row := next((row for row in remaining_rows if not row[column].is_zero), None):
                remaining_rows.remove(row)
                pivot = [entry / row[column] for entry in row]
                for other in (*remaining_rows, *pivots.values()):
                    other[:] = [entry - other[column] * p for entry, p in zip(other, pivot, strict=True)]
                pivots[column] = pivot
        if len(basis) in pivots:
            raise KernelError("no combination fits")
        return [pivots[column][-1] if column in pivots else ZERO for column in range(len(basis))]

    def get_degree(self, p: RationalFunction) -> int:
        index = make_variable(self.k).ring.atoms[0]
        return int(p.numerator_poly.degrees()[p.ring.atoms.index(index)]) if index in p.ring.atoms else 0

    def apply_gosper(self, f: Expr, other: Expr | None = None) -> tuple[Term, RationalFunction]:
        """Return F and w with f(k) = F(k + 1) - F(k) + w*other(k), by the Gosper-Zeilberger method."""
        share = self.compute_ratio(other, f) if other else ZERO
        step = self.compute_step_ratio(f) * share.denominator / self.shift_index(share.denominator, 1)
        a, b, c = step.numerator, step.denominator, ONE
        for u in [u for u, n in factorize(a)[1] if self.k in u.free_variables for _ in range(n)]:
            for h in range(1, MAX_DEGREE):
                if self.k not in (b / (v := self.shift_index(u, -h))).denominator.free_variables:
                    a, b, c = a / u, b / v, c * multiply_all(self.shift_index(u, -j) for j in range(1, h + 1))
                    break
        b, goal = self.shift_index(b, -1), c * share.denominator
        size = max(self.get_degree(goal), self.get_degree(c * share.numerator)) + 2
        if size > MAX_DEGREE:
            raise KernelError("the degree is too high")
        k = make_variable(self.k)
        *xs, w = self.solve(goal, [*[a * (k + 1) ** j - b * k**j for j in range(size)], c * share.numerator])
        coefficient, parts = self.split_term(f)
        return Term(coefficient * b * sum_all(x * k**j for j, x in enumerate(xs)) / goal, parts), w

    def find_antiderivative(self, node: Expr) -> RationalFunction:
        """Return an antiderivative of `node`, from an ansatz of its terms times their factors and
        logarithms.
        """
        f, k = self.normalize(node), make_variable(self.k)
        inner = [atom.arg for atom in f.ring.atoms if atom.kind in ("ln", "root")]
        inner += [*_list_logarithm_arguments(atom.arg) for atom in f.ring.atoms if atom.kind == "exp"]
        poles = [p for p, _ in factorize(f.denominator)[1]]
        lines = [
            u * self.collector.get_sample_sign(u)
            for u in dict.fromkeys([*inner, *poles, k])
            if self.k in u.free_variables
        ]
        logs = [fn.ln(u, self.collector) for u in lines]
        terms = [m for _, m in fn.split_summands(f)][:4]
        basis = [*logs, k, *[t * u for t in terms for u in (ONE, *lines)]]
        basis += [f * u * L**n for u, L in list(zip(lines, logs, strict=True))[:2] for n in (1, -1)]
        for u in lines:  # a quadratic with no linear term
            if (
                self.get_degree(u) == 2
                and self.k not in (difference := u - k * k).free_variables
                and self.collector.get_sample_sign(difference) > 0
            ):
                basis.append(fn.atan(k / fn.power(difference, fn.HALF, self.collector)))
        basis = list(dict.fromkeys(basis))[:16]
        weights = self.solve(f, [fn.differentiate(g, self.k) for g in basis])
        return sum_all(g * w for g, w in zip(basis, weights, strict=True))


def _list_logarithm_arguments(f: RationalFunction) -> list[RationalFunction]:
    return [atom.arg for atom in f.ring.atoms if atom.kind == "ln"]
