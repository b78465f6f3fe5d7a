"""Sample points for a link: which names are integers, and points that satisfy an earlier equation."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mplproof.analysis.context.canonical import get_linear_form
from mplproof.analysis.lints.untyped.evaluation import Budget, Interpretation, Sample
from mplproof.analysis.lints.untyped.lookups import PARTIAL_DERIVATIVE, Definitions, is_symbol, split_lookup
from mplproof.analysis.lints.untyped.operations import Value
from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import walk

MAX_SEEDS = 10
MAX_FAILED_SEEDS = 3
MAX_SECANT_STEPS = 12
EXACT_TOLERANCE = 1e-10
APPROXIMATE_TOLERANCE = 2e-6

_SIZE_LETTERS = frozenset("nmNd")
_APPROXIMATE_OPERATORS = (PARTIAL_DERIVATIVE, Operator.GRADIENT)
_INTEGER_OPERATORS = (Operator.FACTORIAL, Operator.BINOMIAL, Operator.FLOOR, Operator.CEIL)


class Model(NamedTuple):
    """The points of `interpretation` that satisfy the equation `hypothesis`, if there is one.

    If `is_solution`, a link gives the value of its left side, and holds if that value satisfies `hypothesis`.
    """

    interpretation: Interpretation
    tolerance: float
    hypothesis: Expr | None = None
    is_solution: bool = False

    @property
    def has_context(self) -> bool:
        """Whether it uses other formulas of the document."""
        return bool(self.interpretation.definitions) or self.hypothesis is not None

    def generate_samples(self, link: Expr, budget: Budget) -> Iterator[Sample]:
        """Yield the samples at which both sides of `link` have a value."""
        sample_count = 0
        for seed in range(MAX_SEEDS):
            if seed >= MAX_FAILED_SEEDS and not sample_count:
                return
            sample: Sample | None = Sample(self.interpretation, seed, budget)
            if sample and self.hypothesis is not None and not self.is_solution:
                sample = _solve_equation(self.hypothesis, link, sample)
            if sample and all(sample.evaluate(side) is not None for side in link.args):
                sample_count += 1
                yield sample

    def is_satisfied(self, equation: Expr, sample: Sample) -> bool:
        left, right = map(sample.evaluate, equation.args)
        if self.is_solution and self.hypothesis is not None and left is not None and right is not None:
            left, right = map(
                sample.shift_lookup(equation.args[0], right - left).evaluate, self.hypothesis.args
            )
        return left is not None and right is not None and is_close(left, right, self.tolerance)


def is_close(left: Value, right: Value, tolerance: float) -> bool:
    scale = abs(left) + abs(right) if left and right else 1.0
    return bool(abs(left - right) <= tolerance * scale)


def make_model(link: Expr, definitions: Definitions, hypothesis: Expr | None = None) -> Model:
    """Return the formal model of `link` with `definitions`, in natural logarithms."""
    formulas = [link, *[each.right for each in definitions.values()], *([hypothesis] if hypothesis else [])]
    nodes = [*walk(formula) for formula in formulas]
    ranks = _rank_integers(nodes)
    has_imaginary_unit = "i" not in ranks and any(
        "i" in node.args[-1].free_variables
        for node in nodes
        if node.operator is Operator.EXP
        or (node.operator is Operator.POW and node.args[0].operator is Operator.E)
    )
    interpretation = Interpretation(ranks, definitions, imaginary_unit="i" if has_imaginary_unit else "")
    is_approximate = hypothesis is not None or any(node.operator in _APPROXIMATE_OPERATORS for node in nodes)
    return Model(interpretation, APPROXIMATE_TOLERANCE if is_approximate else EXACT_TOLERANCE, hypothesis)


def _rank_integers(nodes: Sequence[Expr]) -> dict[str, int]:
    """Return the `integer_ranks` that keep the ranges of the sums in `nodes` nonempty."""
    indices: set[str] = set()
    sizes: set[str] = set()
    for node in nodes:
        if node.operator in RANGE_OPERATORS:
            indices |= node.args[2].free_variables | node.args[3].free_variables
            sizes.update(_list_added_names(node.args[3]))
        elif node.operator is Operator.ENTRY:
            indices.update(*[index.free_variables for index in node.args[1:]])
        elif node.operator in _INTEGER_OPERATORS:
            indices.update(*[_list_added_names(arg) for arg in node.args])
            sizes.update(_list_added_names(node.args[0]) if node.operator is Operator.BINOMIAL else ())
        elif node.operator is Operator.POW and node.args[0].operator is Operator.NEG:
            indices |= node.args[1].free_variables
        elif isinstance(node, Variable) and node.name in _SIZE_LETTERS:
            sizes.add(node.name)
    return dict.fromkeys(indices, 0) | dict.fromkeys(sizes, 1)


def _list_added_names(expression: Expr) -> list[str]:
    form = get_linear_form(expression)
    return [term.name for term, coefficient in form.items() if isinstance(term, Variable) and coefficient > 0]


def collect_free_lookups(expression: Expr) -> list[Expr]:
    """Return the outermost names, entries and calls of `expression` that mention no bound variable."""
    if (lookup := split_lookup(expression)) and is_symbol(lookup.signature.name):
        return [expression]
    if isinstance(expression, Binder):
        bound_name = expression.variable.name
        return [
            each for each in collect_free_lookups(expression.body) if bound_name not in each.free_variables
        ]
    return [] if lookup else [*collect_free_lookups(arg) for arg in expression.args]


def _solve_equation(equation: Expr, link: Expr, sample: Sample) -> Sample | None:
    """Return `sample` with one lookup shifted so that `equation` holds, or None if no shift is found."""
    lookups = collect_free_lookups(equation)
    integer_names = sample.interpretation.integer_ranks
    unknowns: Iterable[Expr] = sorted(
        dict.fromkeys(lookups),
        key=lambda each: (
            each not in equation.args,
            isinstance(each, Variable) and each.name in integer_names,
            lookups.count(each),
        ),
    )[:2]
    difference = equation.args[0] - equation.args[1]
    for unknown in unknowns:
        if solution := _find_root(difference, unknown, sample):
            return solution
    return None


def _find_root(function: Expr, unknown: Expr, sample: Sample) -> Sample | None:
    previous_offset, offset = 0.0, 0.05
    initial = previous = sample.evaluate(function)
    if previous is None or sample.evaluate(unknown) is None:
        return None
    for _ in range(MAX_SECANT_STEPS):
        shifted = sample.shift_lookup(unknown, offset)
        current = shifted.evaluate(function)
        if current is None or current == previous or abs(offset) > 1e4:
            return None
        if abs(current) <= 1e-11 * abs(initial or 1.0):
            return shifted
        step = current * (offset - previous_offset) / (current - previous)
        previous_offset, previous, offset = offset, current, offset - step
    return None
