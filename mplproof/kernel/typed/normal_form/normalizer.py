"""The entry to normalization: arithmetic, and the dispatch on all other operators."""

from collections.abc import Iterable
from functools import lru_cache

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Category, Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name
from mplproof.core.typecheck import Shape, get_shape
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.context import SCALAR_SHAPE, Context
from mplproof.kernel.typed.goals import is_averaged
from mplproof.kernel.typed.normal_form import entries, expectations, functions, gradients, matrices, sums
from mplproof.kernel.typed.polynomials import (
    ONE,
    ZERO,
    Polynomial,
    Term,
    add_polynomials,
    invert_polynomial,
)

EXPAND_ENTRIES = "entries"  # write inner products, traces and norms as sums of entries
ALIGN_RANGES = "ranges"  # shift indices, and move terms out of sums and products until their limits agree
MAX_DENOMINATOR_COUNT = 24
_EXTREMA = (Operator.MAX_OVER, Operator.MIN_OVER, Operator.SUPREMUM, Operator.INFIMUM)
_COMPOUND_DENOMINATORS = (Operator.ADD, Operator.SQRT, Operator.ABS, Operator.NORM)


def make_zero(shape: Shape) -> Expr:
    if shape == SCALAR_SHAPE:
        return Number(0)
    return make_call(Operator.ZEROS, *(shape[:1] if shape[1] == Number(1) else shape))


@lru_cache(1024)
def get_normalizer(context: Context, options: tuple[str, ...] = ()) -> Normalizer:
    if not set(options) <= {EXPAND_ENTRIES, ALIGN_RANGES}:
        raise KernelError(f"the options {options} of the normal form are not known")
    return Normalizer(context, options)


class Normalizer:
    """Computes normal forms with what is evident in `context`."""

    def __init__(self, context: Context, options: tuple[str, ...]) -> None:
        self.context, self.options = context, options
        self.expands_entries, self.aligns_ranges = EXPAND_ENTRIES in options, ALIGN_RANGES in options
        self._normal_forms: dict[Expr, Polynomial] = {}
        self._reduced_terms: dict[Term, Polynomial] = {}

    def bind(self, domain: Expr) -> tuple[Normalizer, Variable]:
        """Return the normalizer for the body of a binder over `domain`, and its canonical variable."""
        inner, variable = self.context.bind(domain)
        return get_normalizer(inner, self.options), variable

    def normalize(self, expression: Expr) -> Polynomial:
        if expression not in self._normal_forms:
            self._normal_forms[expression] = self._compute(expression)
        return self._normal_forms[expression]

    def format(self, polynomial: Polynomial, shape: Shape = SCALAR_SHAPE) -> Expr:
        """Return the canonical expression of `polynomial`, whose value has `shape`."""
        identity = None if shape == SCALAR_SHAPE else make_call(Operator.IDENTITY, shape[0])
        return polynomial.to_expression(identity, make_zero(shape))

    def simplify(self, expression: Expr) -> Expr:
        """Return the canonical form of a number, an array or a range. Anything else is only renamed."""
        if expression.operator is Operator.RANGE:
            return expression.with_args(*map(self.simplify, expression.args))
        shape = get_shape(self.context.infer_type(expression))
        if shape is None or expression.operator is Operator.INFINITY:
            return self.rename_bound_variables(expression)
        return self.format(self.normalize(expression), shape)

    def rename_bound_variables(self, node: Expr, outer_names: frozenset[str] = frozenset()) -> Expr:
        if not isinstance(node, Binder):
            return node.with_args(*[self.rename_bound_variables(each, outer_names) for each in node.args])
        variable = Variable(make_fresh_name("_k", outer_names | self.context.environment.keys()))
        body = self.rename_bound_variables(instantiate_body(node, variable), outer_names | {variable.name})
        operands = [self.rename_bound_variables(operand, outer_names) for operand in node.operands]
        return node.with_args(body, variable, *operands)

    def make_atom(self, atom: Expr) -> Polynomial:
        """Return the polynomial with the canonical expression `atom` as its one factor."""
        return (
            Polynomial.from_atom(atom) if self.context.is_scalar(atom) else Polynomial.from_term(word=(atom,))
        )

    def multiply(self, *factors: Polynomial) -> Polynomial:
        product = factors[0] if factors else ONE
        for factor in factors[1:]:
            product = self.reduce(product * factor)
        return product

    def invert(self, polynomial: Polynomial) -> Polynomial:
        return self.reduce(invert_polynomial(polynomial))

    def raise_to_power(self, base: Polynomial, exponent: int) -> Polynomial:
        return self.multiply(*[base if exponent >= 0 else self.invert(base)] * abs(exponent))

    def reduce(self, polynomial: Polynomial) -> Polynomial:
        """Return the normal form of a polynomial whose atoms and array factors are canonical."""
        for term in polynomial.terms:
            if term not in self._reduced_terms:
                reduced = matrices.reduce_word(self, term) if len(term.word) > 1 else None
                reduced = functions.reduce_monomial(self, term) if reduced is None else reduced
                self._reduced_terms[term] = reduced
        return Polynomial(
            (reduced_term, coefficient * factor)
            for term, coefficient in polynomial.terms.items()
            for reduced_term, factor in self._reduced_terms[term].terms.items()
        )

    def add(self, expressions: Iterable[Expr]) -> Polynomial:
        return add_polynomials(map(self.normalize, expressions))

    def clear_denominators(self, polynomial: Polynomial) -> tuple[Polynomial, list[tuple[Expr, int]]]:
        """Return a numerator with no sum or root as a divisor, and the nonzero powers that multiplied it."""
        powers: list[tuple[Expr, int]] = []
        for _ in range(MAX_DENOMINATOR_COUNT):
            divisors = [
                (atom, -exponent)
                for term in polynomial.terms
                for atom, exponent in term.monomial
                if exponent < 0 and atom.operator in _COMPOUND_DENOMINATORS
            ]
            if not divisors:
                break
            powers.append(max(divisors, key=lambda power: (len(repr(power[0])), power[1])))
            polynomial = self.multiply(polynomial, Polynomial.from_atom(*powers[-1]))
        return polynomial, powers

    def is_zero(self, polynomial: Polynomial) -> bool:
        return not self.clear_denominators(polynomial)[0]

    def _compute(self, node: Expr) -> Polynomial:
        match node.operator, node.args:
            case _ if isinstance(node, Number):
                return Polynomial.from_constant(node.value)
            case Operator.VARIABLE, _:
                return self.make_atom(node)
            case Operator.ZEROS, _:
                return ZERO
            case Operator.IDENTITY, _:
                return ONE
            case Operator.ADD, summands:
                return self.add(summands)
            case Operator.NEG, (operand,):
                return -self.normalize(operand)
            case Operator.MUL | Operator.MATMUL, factors:
                return self.multiply(*map(self.normalize, factors))
            case Operator.DIV, (numerator, denominator):
                return self.multiply(self.normalize(numerator), self.normalize_reciprocal(denominator))
            case Operator.APPLY, (function, argument, *others) if isinstance(function, Binder):
                is_captured = is_averaged(function.variable.name, function.body)
                if function.operands[0].operator is Operator.REALS and not (others or is_captured):
                    return self.normalize(instantiate_body(function, argument))
        normal_form = self._dispatch(node)
        return self.make_atom(self._simplify_operands(node)) if normal_form is None else normal_form

    def normalize_reciprocal(self, node: Expr) -> Polynomial:
        """Return the normal form of 1 / `node`, inverting each of its factors apart."""
        match node.operator, node.args:
            case Operator.MUL, factors:
                return self.multiply(*map(self.normalize_reciprocal, factors))
            case Operator.POW, (base, Number(value)) if value in range(1, functions.MAX_EXPONENT):
                return self.raise_to_power(self.normalize_reciprocal(base), int(value))
        return self.invert(self.normalize(node))

    def _dispatch(self, node: Expr) -> Polynomial | None:
        """Return the normal form of `node`, or None if it is an atom."""
        match node.operator:
            case Operator.SUM | Operator.SUM_OVER | Operator.PRODUCT if isinstance(node, Binder):
                return sums.normalize_aggregate(self, node)
            case Operator.ENTRY:
                return entries.normalize_entry(self, node)
            case Operator.GRADIENT | Operator.DIFF:
                return gradients.normalize_derivative(self, node)
            case _ if node.operator.category is Category.LINEAR_ALGEBRA:
                return matrices.normalize_linear_algebra(self, node)
            case _ if node.operator.category is Category.PROBABILITY:
                return expectations.normalize_probability(self, node)
        return functions.normalize_function(self, node)

    def _simplify_operands(self, node: Expr) -> Expr:
        """Return `node` with canonical operands, as far as its value depends on their values alone."""
        if isinstance(node, Binder) and node.operator in _EXTREMA:
            domain = self.simplify(node.operands[0])
            inner, variable = self.bind(domain)
            return node.with_args(inner.simplify(instantiate_body(node, variable)), variable, domain)
        is_strict = node.operator.category in (Category.FUNCTION, Category.ARITHMETIC) or node.operator in (
            *(Operator.APPLY, Operator.RELATIVE_ENTROPY, Operator.POLYGAMMA, Operator.VECTOR),
            *(Operator.MAX_EIGENVALUE, Operator.MIN_EIGENVALUE, Operator.MATRIX_SQRT, Operator.DIAGONAL),
            *(Operator.MATRIX_POWER, Operator.HADAMARD),
        )
        if not is_strict:
            return self.rename_bound_variables(node)
        simplified = node.with_args(*map(self.simplify, node.args))
        try:
            self.context.infer_type(simplified)
        except KernelError:  # an integer operand whose normal form has a quotient
            return self.rename_bound_variables(node)
        return simplified
