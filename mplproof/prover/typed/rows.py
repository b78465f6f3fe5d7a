"""The inequalities from which `elimination` may build a proof: hypotheses, and theorems about atoms."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, permutations
from typing import Any

from flint import fmpq, fmpq_mat

from mplproof.core.evidence import Step
from mplproof.core.expressions import Binder, Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import CaptureError
from mplproof.core.types import INTEGER
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.application import get_typed_rule
from mplproof.kernel.typed.definedness import is_finite_valued, match_definedness_claim
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.independence import make_joint
from mplproof.kernel.typed.normal_form.functions import ROOT_OPERATORS
from mplproof.kernel.typed.normal_form.normalizer import Normalizer
from mplproof.kernel.typed.polynomials import Polynomial, make_matrix_product, make_sum, subtract
from mplproof.kernel.typed.positivity import transpose
from mplproof.kernel.typed.propositions import get_comparator, orient_link
from mplproof.kernel.typed.rules.congruence import INCREASING_FUNCTIONS
from mplproof.kernel.typed.rules.matrices import NORM_OPERATORS, make_identity
from mplproof.kernel.typed.rules.operators import FINITE_LINEAR_OPERATORS, LOWER_EXTREMA, UPPER_EXTREMA
from mplproof.kernel.typed.rules.theorems import instantiate_theorem
from mplproof.kernel.typed.signs import Sign
from mplproof.prover.typed.atoms import Rank, find_subterms, get_rank, group_by_rank
from mplproof.prover.typed.combinations import Row
from mplproof.prover.typed.matching import list_premises
from mplproof.prover.typed.search import Level, TypedSearch
from mplproof.prover.typed.squares import list_array_roots

MAX_PAIRED_ATOMS = 7
_PIECEWISE = (Operator.ABS, Operator.MAX, Operator.MIN, Operator.INDICATOR)
_MONOTONE_OPERATORS = (
    *INCREASING_FUNCTIONS,
    *(Operator.MAX, Operator.MIN, Operator.POW, Operator.FLOOR, Operator.CEIL, Operator.INDICATOR),
    *(*UPPER_EXTREMA, *LOWER_EXTREMA, Operator.PRODUCT, Operator.PRODUCT_OVER, Operator.SERIES),
)


class RowCollector:
    """Builds the rows that concern `target`, the normal form of the claim of `goal`."""

    def __init__(
        self, search: TypedSearch, goal: TypedGoal, normalizer: Normalizer, target: Polynomial
    ) -> None:
        self._search, self._goal, self._normalizer, self._target = search, goal, normalizer, target
        self._context = goal.context

    def list_hypothesis_rows(self, is_filtered: bool = True) -> list[Row]:
        """Return the comparisons of numbers among the premises, if `is_filtered` only the related ones."""
        rows: list[Row] = []
        for premise in list_premises(self._goal):
            link = orient_link(premise.proposition)
            if (
                link is None
                or match_definedness_claim(premise.proposition)
                or not is_finite_valued(premise.proposition)
            ):
                continue
            smaller, comparator, larger = link
            prove = None if premise.source is None else partial(premise.prove, self._search)
            difference = subtract(larger, smaller)
            if comparator == "!=" and prove is None and self._context.is_scalar(larger):
                rows += [
                    Row(each, "<")
                    for each in (difference, -difference)
                    if self._context.has_sign(each, Sign.POSITIVE)
                ]
            elif comparator in ("prec", "preceq"):
                rows += [Row(form, "<=", prove) for form in self._list_quadratic_forms(difference)]
            elif comparator in ("<", "<=", "=") and self._context.is_scalar(larger):
                rows.append(Row(difference, comparator, prove))
                if find_subterms([difference], *ROOT_OPERATORS) and self._is_nonnegative(
                    smaller, larger, comparator
                ):
                    rows.append(Row(difference * (larger + smaller), comparator, self._prove_product))
        return self._select_connected(rows) if is_filtered else rows

    def _prove_product(self, goal: TypedGoal) -> Step | None:
        """Prove that a product is nonnegative, or zero, from its first factor."""
        difference, total = goal.claim.args[1].args
        smaller, larger = total.args[1], total.args[0]
        with_zero = goal.claim.with_args(goal.claim.args[0], difference)
        comparator = get_comparator(goal.claim) or "="
        signs = (
            []
            if comparator == "="
            else [make_relation(0, "<=", smaller), make_relation(0, comparator, larger)]
        )
        lemmas = [with_zero, *signs]
        return self._search.with_lemmas(
            goal, lemmas, lambda each: self._search.apply(each, "evident"), Level.DIRECT
        )

    def _is_nonnegative(self, smaller: Expr, larger: Expr, comparator: str) -> bool:
        return comparator == "=" or self._context.is_ordered(0, smaller)

    def _list_quadratic_forms(self, matrix: Expr) -> Iterator[Expr]:
        """Yield the quadratic form of `matrix` at the vectors that the claim multiplies, and its trace."""
        size = self._context.infer_shape(matrix)[0]
        products = find_subterms(
            [self._goal.claim, *self._target.list_atoms()], Operator.MATMUL, Operator.INNER
        )
        vectors = [
            make_matrix_product(each.args[start:]) for each in products for start in range(1, len(each.args))
        ]
        for vector in dict.fromkeys(vectors):
            if self._context.infer_shape(vector) == (size, Number(1)):
                yield make_matrix_product([transpose(vector), matrix, vector])
        if find_subterms(self._target.list_atoms(), Operator.TRACE):
            yield make_call(Operator.TRACE, matrix)

    def _select_connected(self, rows: Sequence[Row]) -> list[Row]:
        pending = {}
        for row in rows:
            try:
                pending[row] = set(self._normalizer.normalize(row.term).list_atoms())
            except KernelError:
                continue
        atoms, selected = set(self._target.list_atoms()), []
        min_rank = max(map(get_rank, atoms), default=Rank.PARAMETER)

        def is_connected(row: Row) -> bool:
            shared = pending[row] & atoms
            is_coefficient = bool(shared) and max(map(get_rank, pending[row])) >= min_rank
            return is_coefficient or (not self._target.list_atoms() and bool(pending[row]))

        while connected := [row for row in pending if is_connected(row)]:
            atoms = atoms.union(*map(pending.pop, connected))
            selected += connected
        return selected

    def list_theorem_rows(self, hypothesis_rows: Sequence[Row]) -> list[Row]:
        """Return instances of theorems about the atoms of the target and of `hypothesis_rows`."""
        names = {
            name for name in self._goal.claim.free_variables if self._context.environment[name] is not INTEGER
        }
        hypothesis_rows = [row for row in hypothesis_rows if not names.isdisjoint(row.term.free_variables)]
        polynomials = [self._target, *[self._normalizer.normalize(row.term) for row in hypothesis_rows]]
        atoms = list(dict.fromkeys(atom for polynomial in polynomials for atom in polynomial.list_atoms()))
        sources = [self._goal.claim, *[row.term for row in hypothesis_rows]]
        rows = [
            *self._list_piecewise_rows(atoms),
            *self._list_congruence_rows(atoms),
            *self._list_shannon_rows(atoms),
        ]
        for name, *arguments in (
            *self._list_cauchy_schwarz_instances(atoms, sources),
            *self._list_norm_instances(atoms, sources),
            *self._list_extremum_instances(atoms, sources),
            *_list_range_instances(atoms),
        ):
            rows += self.make_theorem_rows(name, *arguments)
        known_atoms = set(atoms)

        def is_relevant(row: Row) -> bool:
            """Return whether `row` has no new atom except a square, which a hypothesis on its root bounds."""
            polynomial = self._normalizer.normalize(row.term)
            new_atoms = [
                atom
                for atom in polynomial.list_atoms()
                if atom not in known_atoms and get_rank(atom) is Rank.OPAQUE
            ]
            return bool(polynomial) and len(new_atoms) <= 2 and len(new_atoms) < len(polynomial.list_atoms())

        return [row for row in dict.fromkeys(rows) if is_relevant(row)]

    def make_theorem_rows(self, name: str, *arguments: Any) -> list[Row]:
        """Return the conclusions of the theorem `name` that compare numbers, or none if it does not apply."""
        try:
            get_typed_rule(name)  # imports the module that defines the theorem
            links = map(orient_link, instantiate_theorem(self._context, name, *arguments).conclusions)
            prove = self._search.continue_with_theorem(name, *arguments)
            return [
                Row(subtract(link[2], link[0]), link[1], prove)
                for link in links
                if link and self._context.is_scalar(link[0])
            ]
        except KernelError, CaptureError:
            return []

    def _list_piecewise_rows(self, atoms: Sequence[Expr]) -> Iterator[Row]:
        for atom in atoms:
            if atom.operator in _PIECEWISE:
                yield from self.make_theorem_rows("piecewise_bounds", atom)

    def _list_shannon_rows(self, atoms: Sequence[Expr]) -> Iterator[Row]:
        """Yield the conditional entropies and informations that the joint entropies among `atoms` make up."""
        joints = [frozenset(mass.args[0].args) for mass in find_subterms(atoms, Operator.MASS)][
            :MAX_PAIRED_ATOMS
        ]
        for first, second in combinations(sorted([frozenset[Expr](), *joints], key=len), 2):
            parts = [make_joint(each) for each in (first - second, second - first, first & second)]
            yield Row(
                make_call(Operator.ENTROPY, *parts[1:])
                if first < second
                else make_call(Operator.INFORMATION, *parts)
            )

    def _list_congruence_rows(self, atoms: Sequence[Expr]) -> Iterator[Row]:
        groups: dict[tuple[object, ...], list[Expr]] = {}
        for atom in atoms:
            head = atom.args[0] if atom.operator in (Operator.APPLY, Operator.ENTRY) else None
            if atom.args and atom.operator not in (Operator.ADD, Operator.MATMUL, *FINITE_LINEAR_OPERATORS):
                groups.setdefault((atom.operator, len(atom.args), head), []).append(atom)
        has_equations = any(get_comparator(each.proposition) == "=" for each in list_premises(self._goal))
        for (operator, *_), group in groups.items():
            for left, right in permutations(group[:MAX_PAIRED_ATOMS], 2):
                if operator in (Operator.NORM, Operator.ABS):
                    yield from self.make_theorem_rows("compare_squares", left, "<=", right)
                elif operator in _MONOTONE_OPERATORS:
                    is_strict = operator in INCREASING_FUNCTIONS and get_comparator(self._goal.claim) in (
                        "<",
                        ">",
                    )
                    for comparator in ("<", "<=")[not is_strict :]:
                        yield from self.make_theorem_rows("congruence", left, comparator, right)
                if (
                    (has_equations or isinstance(left, Binder))
                    and operator is not Operator.ENTRY
                    and group.index(left) < group.index(right)
                ):
                    yield from self.make_theorem_rows("congruence", left, "=", right)

    def _list_cauchy_schwarz_instances(
        self, atoms: Sequence[Expr], sources: Sequence[Expr]
    ) -> Iterator[tuple[Any, ...]]:
        context = self._context
        vectors = [atom.args[0] for atom in atoms if atom.operator is Operator.NORM]
        vectors += [root for atom in atoms for root in list_array_roots(self._normalizer, atom)]
        vectors += [norm.args[0] for norm in find_subterms(sources, Operator.NORM)]
        vectors += [make_identity(context, atom.args[0]) for atom in atoms if atom.operator is Operator.TRACE]
        vectors = list(dict.fromkeys(map(self._normalizer.simplify, vectors)))[:MAX_PAIRED_ATOMS]
        pairs = [
            each.args
            for each in find_subterms(sources, Operator.INNER)
            if not context.is_scalar(each.args[0])
        ]
        pairs += [pair for pair in combinations(vectors, 2) if len(set(map(context.infer_shape, pair))) == 1]
        known_atoms = {*atoms, *find_subterms(atoms, Operator.MATMUL, Operator.TRACE)}
        for pair in pairs:
            product_atoms = self._normalizer.normalize(make_call(Operator.INNER, *pair)).list_atoms()
            cross_atoms = [atom for atom in product_atoms if not list_array_roots(self._normalizer, atom)]
            if not known_atoms.isdisjoint(cross_atoms):
                yield "cauchy_schwarz", *pair
        if any(
            abs(exponent) > 1 or len(term.monomial) > 1
            for term in self._target.terms
            for atom, exponent in term.monomial
            if atom.operator is Operator.MATMUL
        ):
            columns = [each for each in vectors if self._context.infer_shape(each)[1] == Number(1)]
            triples = [
                each for each in combinations(columns[:4], 3) if len(set(map(context.infer_shape, each))) == 1
            ]
            yield from (("gram_determinant", *triple) for triple in triples)

    def _list_norm_instances(
        self, atoms: Sequence[Expr], sources: Sequence[Expr]
    ) -> Iterator[tuple[Any, ...]]:
        normalizer = self._normalizer
        norms = [atom for atom in atoms if atom.operator in NORM_OPERATORS][:MAX_PAIRED_ATOMS]
        squared_norms = [
            make_call(Operator.NORM, root) for atom in atoms for root in list_array_roots(normalizer, atom)
        ]
        for norm in dict.fromkeys([*find_subterms(sources, *NORM_OPERATORS), *norms, *squared_norms]):
            operand = norm.args[0]
            if operand.operator in (Operator.ADD, *FINITE_LINEAR_OPERATORS):
                yield "triangle", norm
            word = (
                operand.args
                if operand.operator is Operator.MATMUL and norm.operator is not Operator.ABS
                else ()
            )
            for index in range(1, len(word)):
                yield (
                    "submultiplicative",
                    make_matrix_product(word[:index]),
                    make_matrix_product(word[index:]),
                )
        for norm in norms:
            shape = self._context.infer_shape(norm.args[0])
            others = [
                other.args[0]
                for other in norms
                if other is not norm
                and norm.with_args(other.args[0], *norm.args[1:]) == other
                and self._context.infer_shape(other.args[0]) == shape
            ]
            value = normalizer.normalize(norm.args[0])
            for subset in (*combinations(others, 2), *combinations(others, 3), *combinations(others, 4)):
                weights = _solve_combination(value, list(map(normalizer.normalize, subset)))
                if weights:
                    total = make_sum([weight * each for weight, each in zip(weights, subset, strict=True)])
                    yield "triangle", norm.with_args(total, *norm.args[1:])
            groups = group_by_rank(value, Rank.ENTRY)
            if len(groups) > 1:
                parts = [
                    normalizer.format(each * Polynomial.from_term(*term), shape)
                    for term, each in groups.items()
                ]
                yield "triangle", norm.with_args(make_sum(parts), *norm.args[1:])

    def _list_extremum_instances(
        self, atoms: Sequence[Expr], sources: Sequence[Expr]
    ) -> Iterator[tuple[Any, ...]]:
        lookups = find_subterms(atoms, Operator.ENTRY, Operator.APPLY)
        values = list(dict.fromkeys(value for lookup in lookups for value in lookup.args[1:]))[
            :MAX_PAIRED_ATOMS
        ]
        operators = (
            *UPPER_EXTREMA,
            *LOWER_EXTREMA,
            Operator.ARGMIN,
            Operator.ARGMAX,
            Operator.SUM,
            Operator.SUM_OVER,
        )
        for term in find_subterms([*atoms, *sources], *operators):
            is_pointwise = term.operator not in FINITE_LINEAR_OPERATORS or self._context.is_ordered(0, term)
            yield from (("single_term", term, value) for value in values if is_pointwise)


def _list_range_instances(atoms: Sequence[Expr]) -> Iterator[tuple[Any, ...]]:
    """Yield the splits of a sum or product at a limit of another with the same body, and its reversal."""
    terms = find_subterms(atoms, Operator.SUM, Operator.PRODUCT)[:MAX_PAIRED_ATOMS]
    for term, other in permutations(terms, 2):
        (body, _, low, high), (other_body, _, other_low, other_high) = term.args, other.args
        if body == other_body and (low == other_low) != (high == other_high):
            yield "divide_range", term, other_high if low == other_low else other_low - 1
        elif (
            body != other_body
            and (low, high) == (other_low, other_high)
            and not body.free_variables.isdisjoint(high.free_variables)
        ):
            yield "reverse_range", term


def _solve_combination(value: Polynomial, basis: Sequence[Polynomial]) -> list[Expr] | None:
    """Return nonzero rational weights with which `basis` adds up to `value`, if they are unique."""
    terms = list(dict.fromkeys(term for polynomial in basis for term in polynomial.terms))
    if not value.terms.keys() <= set(terms):
        return None
    entries = [
        [fmpq(*each.terms.get(term, 0).as_integer_ratio()) for each in (*basis, value)] for term in terms
    ]
    echelon, rank = fmpq_mat(entries).rref()
    if rank != len(basis) or any(
        echelon[index, index] != 1 or not echelon[index, rank] for index in range(rank)
    ):
        return None
    return [Number(int(echelon[index, rank].p)) / int(echelon[index, rank].q) for index in range(rank)]
