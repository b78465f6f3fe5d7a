"""Write a polynomial as a nonnegative combination of known inequalities and squares.

The search cancels one monomial at a time. Atoms of lower rank form the coefficients, whose signs are goals
of their own, so multipliers can depend on parameters such as a step size.
"""

from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.normalizer import Normalizer
from mplproof.kernel.typed.polynomials import (
    CONSTANT_TERM,
    ONE,
    Monomial,
    Polynomial,
    Term,
    add_polynomials,
    make_sum,
    multiply_monomials,
    raise_monomial,
)
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.kernel.typed.signs import Sign
from mplproof.prover.typed.atoms import cancel_common_factors, get_polynomial_rank, get_rank, group_by_rank
from mplproof.prover.typed.combinations import Row, Summand, prove_combination, specialize_rows
from mplproof.prover.typed.search import Level, TypedSearch
from mplproof.prover.typed.squares import list_square_roots

MAX_MOVE_COUNT = 12  # along one path
MAX_NODE_COUNTS = {Level.DIRECT: 24, Level.STRUCTURAL: 40, Level.FULL: 80}
MOVE_PENALTY = 1.5  # in terms of the remainder
UNSAMPLED_NODE_COUNT = 3
MAX_ROOT_COUNT = 16
MAX_COEFFICIENT_TERMS = 24
NODE_COST, MOVE_COST, TERM_COST = 10, 6, 1

type Groups = dict[Term, Polynomial]


class _Node(NamedTuple):
    priority: float
    order: int
    remainder: Polynomial
    path: tuple[Summand, ...]


class Eliminator:
    """One search for a combination of `rows` that equals a target polynomial in the normal form.

    `close_remainder` may return a proved row for what is left after some moves.
    """

    def __init__(
        self,
        search: TypedSearch,
        goal: TypedGoal,
        normalizer: Normalizer,
        rows: Sequence[Row],
        close_remainder: Callable[[Polynomial], Row | None] | None = None,
    ) -> None:
        self._search, self._goal, self._normalizer = search, goal, normalizer
        self._all_rows, self._close_remainder = rows, close_remainder
        self._rows: list[tuple[Row, Groups]] = []
        self._comparator, self._rank = "<=", 0
        self._has_parameter_equations = False

    def prove(self, target: Polynomial, comparator: str, start: tuple[Summand, ...] = ()) -> Step | None:
        """Return a proof of the goal, whose claim is `0 COMPARATOR target`, that has the summands `start`."""
        self._comparator, self._rank = comparator, get_polynomial_rank(target)
        rows = [row for row in self._all_rows if comparator != "=" or row.comparator == "="]
        rows += specialize_rows(self._search, self._normalizer, rows, self._rank)
        self._rows = [(row, group_by_rank(self._normalizer.normalize(row.term), self._rank)) for row in rows]
        self._has_parameter_equations = any(
            get_comparator(each) == "=" and get_rank(each) < self._rank for each in self._goal.given
        )
        if not all(map(self._is_valid, start)):
            return None
        summands = self._search_combination(target, start)
        return (
            None
            if summands is None
            else prove_combination(self._search, self._normalizer, summands, self._goal)
        )

    def _is_nonnegative(self, coefficient: Polynomial, comparator: str = "<=") -> bool:
        """Return whether `0 COMPARATOR coefficient` has a proof. Only lower ranks may need a search."""
        if (value := coefficient.get_constant()) is not None:
            return value > 0
        claim = make_relation(0, comparator, coefficient.to_expression())
        if self._goal.context.is_established(claim):
            return True
        if self._goal.context.has_sign(claim.args[1], Sign.NONPOSITIVE):
            return False
        is_simpler = len(group_by_rank(coefficient, self._rank)) == 1 and self._rank > 0
        main_term = next(iter(group_by_rank(coefficient, self._rank)))
        return (
            is_simpler
            and self._get_term_sign(main_term) != Sign.UNKNOWN
            and self._search.can_prove(self._goal, claim)
        )

    def _get_term_sign(self, term: Term) -> Sign:
        return self._goal.context.infer_sign(Polynomial.from_term(*term).to_expression())

    def _make_signed_row(self, term: Term) -> tuple[int, Row] | None:
        """Return a direction of 1 or -1 with the evident fact that it times `term` is nonnegative."""
        expression, sign = Polynomial.from_term(*term).to_expression(), self._get_term_sign(term)
        comparator = "<=" if Sign.ZERO in sign else "<"
        if sign in Sign.NONNEGATIVE:
            return 1, Row(expression, comparator)
        if sign in Sign.NONPOSITIVE:
            return -1, Row(-expression, comparator)
        roots = list_square_roots(self._normalizer, term.monomial)
        return (1, Row(make_call(Operator.NORM, roots[0]) ** 2)) if roots else None

    def _settle_term(self, term: Term, coefficient: Polynomial) -> Summand | None:
        if self._get_term_sign(term) == Sign.ZERO:
            return Summand(coefficient, Row(Polynomial.from_term(*term).to_expression(), "="))
        if self._comparator == "=":
            product = (coefficient * Polynomial.from_term(*term)).to_expression()
            return (
                Summand(ONE, Row(product, "=")) if self._goal.context.has_sign(product, Sign.ZERO) else None
            )
        direction, row = self._make_signed_row(term) or (0, None)
        is_settled = row is not None and self._is_nonnegative(coefficient.scale(direction))
        return Summand(coefficient.scale(direction), row) if row and is_settled else None

    def _search_combination(self, target: Polynomial, start: tuple[Summand, ...]) -> list[Summand] | None:
        """Search best first, by the number of terms left and of moves made. A move is checked when taken."""
        queue = [_Node(0, 0, target - add_polynomials(map(self._evaluate, start)), start)]
        visited: set[Polynomial] = set()
        order = count(1)
        while queue and len(visited) < MAX_NODE_COUNTS[self._search.level]:
            _, _, remainder, path = heappop(queue)
            move_count = len(path) - len(start)
            groups = self._group_terms(remainder)
            remainder = add_polynomials(value * Polynomial.from_term(*term) for term, value in groups.items())
            is_large = any(len(value.terms) > MAX_COEFFICIENT_TERMS for value in groups.values())
            if remainder in visited or (move_count and is_large):
                continue
            self._search.charge(NODE_COST + MOVE_COST * len(remainder.terms))
            is_sampled = len(visited) > UNSAMPLED_NODE_COUNT or (
                move_count > 0 and path[-1].row.prove is not None
            )
            if (is_sampled and self._is_false(remainder)) or (move_count and not self._is_valid(path[-1])):
                continue
            visited.add(remainder)
            summands, pivots = self._settle_groups(groups, path)
            if (
                summands is None
                and self._close_remainder
                and move_count <= 2
                and (row := self._close_remainder(remainder))
            ):
                summands = self._order_strict_first([*path, Summand(ONE, row)])
            if summands is not None:
                return summands
            for move in self._choose_moves(pivots, groups, path) if move_count < MAX_MOVE_COUNT else ():
                child = remainder - self._evaluate(move)
                priority = (
                    len(group_by_rank(child, self._rank))
                    + MOVE_PENALTY * move_count
                    + (move.row.prove is not None) / 2
                )
                heappush(queue, _Node(priority, next(order), child, (*path, move)))
        return None

    def _group_terms(self, polynomial: Polynomial) -> Groups:
        groups = group_by_rank(polynomial, self._rank)
        return {
            term: value
            for term, each in groups.items()
            if (value := cancel_common_factors(self._normalizer, each))
        }

    def _settle_groups(
        self, groups: Groups, path: tuple[Summand, ...]
    ) -> tuple[list[Summand] | None, list[Term]]:
        """Return the combination if each of `groups` has the right sign, and the terms to cancel."""
        zeros = dict(self._iterate_zero_coefficients(groups)) if self._has_parameter_equations else {}
        groups = {term: value for term, value in groups.items() if term not in zeros}
        if unsigned := [
            term for term in groups if self._comparator != "=" and not self._make_signed_row(term)
        ]:
            signed = [(term, self._make_signed_row(term), value) for term, value in groups.items()]
            return None, unsigned + [
                term
                for term, row, value in signed
                if row and term.monomial and not self._may_be_nonnegative(value.scale(row[0]))
            ]
        settled = {term: self._settle_term(term, value) for term, value in groups.items()}
        if pivots := [term for term, summand in settled.items() if summand is None]:
            return None, pivots
        return self._order_strict_first([*path, *zeros.values(), *filter(None, settled.values())]), list(
            groups
        )

    def _choose_moves(
        self, pivots: Sequence[Term], groups: Groups, path: tuple[Summand, ...]
    ) -> list[Summand]:
        """Return the moves of the pivot that has the fewest, or none if a pivot cannot cancel.

        A cross term comes last, since completing a square uses up a diagonal term.
        """
        options: list[tuple[bool, int, list[Summand]]] = []
        for pivot in pivots:
            squares = [] if self._comparator == "=" else list(self._complete_squares(pivot, groups))
            moves = self._list_moves(pivot, groups, path) + [
                each for each in squares if self._may_be_nonnegative(each.multiplier)
            ]
            if not moves and not any(_divide_monomials(term.monomial, pivot.monomial) for term in groups):
                return []
            options += [(bool(squares), len(moves), moves)] if moves else []
            if len(moves) == 1 and not squares:
                break
        return min(options, key=lambda option: option[:2])[2] if options else []

    def _is_false(self, remainder: Polynomial) -> bool:
        """Return whether a sampled model shows that `remainder` cannot be the sum of further moves."""
        negative = Polynomial([(term, -value) for term, value in remainder.terms.items() if value < 0])
        sides = negative.to_expression(), (remainder + negative).to_expression()
        return self._search.is_false(
            self._goal, make_relation(sides[0], "=" if self._comparator == "=" else "<=", sides[1])
        )

    def _iterate_zero_coefficients(self, groups: Groups) -> Iterator[tuple[Term, Summand]]:
        """Yield the terms of `groups` whose coefficients the equations between parameters make zero."""
        for term, coefficient in groups.items():
            row = Row(coefficient.to_expression(), "=")
            if len(coefficient.terms) > 1 and self._search.can_prove(self._goal, row.claim, Level.DIRECT):
                yield term, Summand(Polynomial.from_term(*term), row)

    def _order_strict_first(self, summands: list[Summand]) -> list[Summand] | None:
        """Return `summands`, with a strictly positive one first if the claim is strict, or None."""
        if self._comparator != "<":
            return summands
        for index, (multiplier, row) in enumerate(summands):
            if row.comparator == "<" and self._is_nonnegative(multiplier, "<"):
                return [summands[index], *summands[:index], *summands[index + 1 :]]
        return None

    def _evaluate(self, summand: Summand) -> Polynomial:
        value = self._normalizer.normalize(summand.row.term)
        self._search.charge(TERM_COST * len(value.terms) * len(summand.multiplier.terms))
        return self._normalizer.multiply(summand.multiplier, value)

    def _is_valid(self, summand: Summand) -> bool:
        multiplier, row = summand
        search, goal = self._search, self._goal
        if row.comparator != "=" and not self._is_nonnegative(multiplier):
            return False
        if not all(
            search.prove(each, Level.DIRECT)
            for each in goal.require_defined(multiplier.to_expression(), row.term)
        ):
            return False
        return row.prove is None or search.ensure_proof(goal.with_claim(row.claim), row.prove)

    def _divide(self, numerator: Polynomial, denominator: Polynomial) -> Polynomial:
        if value := denominator.get_constant():
            return numerator.scale(1 / value)
        return cancel_common_factors(
            self._normalizer, self._normalizer.multiply(numerator, self._normalizer.invert(denominator))
        )

    def _list_moves(self, pivot: Term, groups: Groups, path: tuple[Summand, ...]) -> list[Summand]:
        """Return multiples of rows that cancel `pivot`, or that reduce it and cancel another term."""
        moves: list[Summand] = []
        for row, row_groups in self._rows:
            candidates: list[tuple[Polynomial, Polynomial, Monomial]] = []
            if pivot in row_groups and not any(row is summand.row for summand in path):
                shared = [term for term in row_groups if term in groups]
                if (
                    len(shared) > 1
                    and row_groups.get(CONSTANT_TERM, ONE).get_constant() is None
                    and row.comparator == "="
                ):
                    shared = [term for term in shared if term != CONSTANT_TERM]
                if shared != [CONSTANT_TERM] or (len(row_groups) <= 2 and not path):
                    candidates += [(groups[term], row_groups[term], ()) for term in shared]
            for term, coefficient in row_groups.items():
                if term.monomial and (quotient := _divide_monomials(pivot.monomial, term.monomial)):
                    candidates.append((groups[pivot], coefficient, quotient))
            for numerator, denominator, quotient in dict.fromkeys(candidates):
                is_negative = (numerator.get_constant() or 0) * (denominator.get_constant() or 0) < 0
                if row.comparator == "=" or quotient or not is_negative:
                    self._search.charge(MOVE_COST)
                    multiplier = self._normalizer.multiply(
                        self._divide(numerator, denominator), Polynomial.from_term(quotient)
                    )
                    moves.append(Summand(multiplier, row))
        return [
            move
            for move in dict.fromkeys(moves)
            if move not in path and (move.row.comparator == "=" or self._may_be_nonnegative(move.multiplier))
        ]

    def _may_be_nonnegative(self, multiplier: Polynomial) -> bool:
        if (value := multiplier.get_constant()) is not None:
            return value > 0
        sign = self._goal.context.infer_sign(multiplier.to_expression())
        is_searchable = (
            self._rank > 0
            and self._get_term_sign(next(iter(group_by_rank(multiplier, self._rank)), CONSTANT_TERM))
            != Sign.UNKNOWN
        )
        return sign in Sign.NONNEGATIVE or (Sign.POSITIVE in sign and is_searchable)

    def _complete_squares(self, pivot: Term, groups: Groups) -> Iterator[Summand]:
        """Yield one step of an LDL decomposition for each square that has `pivot` as a cross term."""
        normalizer, context = self._normalizer, self._goal.context
        known_terms = dict.fromkeys(
            [CONSTANT_TERM, *groups, *[term for _, each in self._rows for term in each]]
        )
        roots = [
            (term, root) for term in known_terms for root in list_square_roots(normalizer, term.monomial)
        ]
        roots = roots[:MAX_ROOT_COUNT]
        self._search.charge(len(roots) ** 2 / 4)
        for diagonal, root in roots:
            if diagonal not in groups or diagonal == pivot:
                continue
            cross_terms: dict[Term, Expr] = {}
            for other_diagonal, other in roots:
                if other_diagonal != diagonal and context.infer_shape(other) == context.infer_shape(root):
                    item = normalizer.normalize(make_call(Operator.INNER, root, other)).get_single_term()
                    if item and item[0] in groups and item[0] != diagonal:
                        cross_terms.setdefault(item[0], other)
            if pivot in cross_terms:
                weights = [self._divide(groups[term], groups[diagonal].scale(2)) for term in cross_terms]
                shifts = [
                    weight.to_expression() * other
                    for weight, other in zip(weights, cross_terms.values(), strict=True)
                ]
                combination = make_sum([root, *shifts])
                base = combination if context.is_scalar(root) else make_call(Operator.NORM, combination)
                yield Summand(groups[diagonal], Row(base ** Number(2)))


def _divide_monomials(dividend: Monomial, divisor: Monomial) -> Monomial | None:
    """Return the quotient if each power of `divisor` is part of one in `dividend`, and None otherwise."""
    exponents = dict(dividend)
    if all(0 < exponent / exponents.get(atom, -exponent) <= 1 for atom, exponent in divisor):
        return multiply_monomials(dividend, raise_monomial(divisor, -1))
    return None
