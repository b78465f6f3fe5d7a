"""What the named properties of functions and matrices mean, as propositions."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from mplproof.analysis.context.instances import make_type_domain
from mplproof.core.expressions import (
    Binder,
    Expr,
    Relation,
    Variable,
    make_call,
    make_relation,
)
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name
from mplproof.core.typecheck import Environment, infer_type
from mplproof.core.types import FunctionType, MatrixType, ScalarType, Type


class Property(StrEnum):
    """A value is the property's name in prose. Where one name ends another, the longer comes first."""

    STRONGLY_CONVEX = "strongly convex"
    CONVEX = "convex"
    CONCAVE = "concave"
    SMOOTH = "smooth"
    LIPSCHITZ = "lipschitz"
    POSITIVE_SEMIDEFINITE = "positive semidefinite"
    POSITIVE_DEFINITE = "positive definite"
    SYMMETRIC = "symmetric"
    ORTHOGONAL = "orthogonal"
    IDEMPOTENT = "idempotent"


# With one of these words, a description denies the property or states it in another norm or on a subset.
_QUALIFIERS = frozenset(
    {"not", "non", "locally", "respect", "wrt", "or", "weakly", "quasi", "log", "exp", "skew", "anti"}
    | {"coordinate", "piecewise", "relative", "relatively", "hessian", "hessians", "semi", "restricted"}
)


def find_properties(words: Sequence[str | Expr], subject: Expr, types: Environment) -> list[Expr]:
    """Return the propositions that `words`, such as `("convex", "and", L, "smooth")`, state of `subject`."""
    parts = [*(re.findall(r"\w+", word.lower()) if isinstance(word, str) else [word]) for word in words]
    text = " ".join(part if isinstance(part, str) else f"${index}" for index, part in enumerate(parts))
    text = text.replace("semi definite", "semidefinite").replace("psd", Property.POSITIVE_SEMIDEFINITE)
    if not _QUALIFIERS.isdisjoint(text.split()):
        return []
    formulas = []
    pattern = rf"(?:\$(\d+) )?\b({'|'.join(Property)})\b(?: continuous)?( gradients?)?"
    for match in re.finditer(pattern, text):
        position, name, of_gradient = match.groups()
        constant = parts[int(position)] if position else None
        selected = Property.SMOOTH if name == Property.LIPSCHITZ and of_gradient else Property(name)
        formulas += make_property_formulas(
            selected, subject, types, None if isinstance(constant, str) else constant
        )
    return formulas


def make_property_formulas(
    name: Property, subject: Expr, types: Environment, constant: Expr | None = None
) -> list[Expr]:
    """Return the propositions that hold if `subject` has the property `name`, in the Euclidean norm.

    `constant` is the L of "L-smooth". The list is empty if `subject` has the wrong type for `name`, or if a
    required `constant` is None. The propositions with gradients assume that `subject` is differentiable.
    """
    match infer_type(subject, types):
        case FunctionType(parameters, result) if parameters is None or len(parameters) == 1:
            point_type = parameters[0] if parameters else ScalarType.REAL
            return list(_FunctionFormulas(subject, point_type, result, types).generate(name, constant))
        case MatrixType(rows, columns) if rows == columns:
            return _make_matrix_formulas(name, subject, rows)
    return []


def _make_matrix_formulas(name: Property, matrix: Expr, size: Expr) -> list[Expr]:
    transpose = make_call(Operator.TRANSPOSE, matrix)
    zero, identity = make_call(Operator.ZEROS, size, size), make_call(Operator.IDENTITY, size)
    match name:
        case Property.SYMMETRIC:
            return [make_relation(matrix, "=", transpose)]
        case Property.POSITIVE_SEMIDEFINITE:
            return [make_relation(matrix, "succeq", zero)]
        case Property.POSITIVE_DEFINITE:
            return [make_relation(matrix, "succ", zero)]
        case Property.ORTHOGONAL:
            products = [(transpose, matrix), (matrix, transpose)]
            return [
                make_relation(make_call(Operator.MATMUL, *factors), "=", identity) for factors in products
            ]
        case Property.IDEMPOTENT:
            return [make_relation(make_call(Operator.MATMUL, matrix, matrix), "=", matrix)]
    return []


class _FunctionFormulas:
    """Builds propositions about `function` at two quantified points, `x` and `y`."""

    def __init__(self, function: Expr, point_type: Type, result_type: Type, types: Environment) -> None:
        self.function, self.point_type, self.result_type = function, point_type, result_type
        self.x, self.y, self.z, self.weight = (
            Variable(make_fresh_name(stem, types.keys())) for stem in "xyzs"
        )

    def generate(self, name: Property, constant: Expr | None) -> Iterator[Expr]:
        x, y = self.x, self.y
        distance = _make_length(y - x, self.point_type)
        if name is Property.LIPSCHITZ and constant is not None:
            change = _make_length(self._apply(y) - self._apply(x), self.result_type)
            yield self._quantify(change, "<=", constant * distance)
        if not isinstance(self.result_type, ScalarType):
            return
        linearization = self._apply(x) + self._multiply(self._differentiate(x), y - x)
        gradient_change = self._differentiate(y) - self._differentiate(x)
        if name is Property.SMOOTH and constant is not None:
            yield self._quantify(self._apply(y), "<=", linearization + constant / 2 * distance**2)
            yield self._quantify(_make_length(gradient_change, self.point_type), "<=", constant * distance)
        elif name is Property.STRONGLY_CONVEX and constant is not None:
            yield self._quantify(self._apply(y), ">=", linearization + constant / 2 * distance**2)
            yield self._quantify(self._multiply(gradient_change, y - x), ">=", constant * distance**2)
        elif name in (Property.CONVEX, Property.CONCAVE):
            comparator = ">=" if name is Property.CONVEX else "<="
            yield self._quantify(self._apply(y), comparator, linearization)
            weight = self.weight
            chord = weight * self._apply(x) + (1 - weight) * self._apply(y)
            jensen = self._quantify(chord, comparator, self._apply(weight * x + (1 - weight) * y))
            yield make_call(Operator.FORALL, jensen, weight, make_call(Operator.INTERVAL, 0, 1))

    def _apply(self, point: Expr) -> Expr:
        return make_call(Operator.APPLY, self.function, point)

    def _differentiate(self, point: Expr) -> Expr:
        return make_call(Operator.GRADIENT, self._apply(self.z), self.z, point)

    def _multiply(self, first: Expr, second: Expr) -> Expr:
        is_scalar = isinstance(self.point_type, ScalarType)
        return make_call(Operator.MUL if is_scalar else Operator.INNER, first, second)

    def _quantify(self, left: Expr, comparator: str, right: Expr) -> Expr:
        formula, domain = make_relation(left, comparator, right), make_type_domain(self.point_type)
        for variable in (self.y, self.x):
            formula = make_call(Operator.FORALL, formula, variable, domain)
        return formula


def _make_length(value: Expr, value_type: Type) -> Expr:
    return make_call(Operator.ABS if isinstance(value_type, ScalarType) else Operator.NORM, value)


def derive_optimality(formula: Expr) -> list[Expr]:
    """Return what an equation with an argmin, argmax, minimum or maximum on its right side implies.

    `p = argmin_{z in D} f(z)` gives `f(p) <= f(z)` for all `z` in `D`; `m = min_{z in D} f(z)` gives
    `m <= f(z)`.
    """
    match formula:
        case Relation((left, Binder(operator, body, variable, (domain,)) as binder), ("=",)) if (
            operator in _EXTREMUM_COMPARATORS and variable.name not in left.free_variables
        ):
            is_optimizer = operator in (Operator.ARGMIN, Operator.ARGMAX)
            optimum = instantiate_body(binder, left) if is_optimizer else left
            bound = make_relation(optimum, _EXTREMUM_COMPARATORS[operator], body)
            return [make_call(Operator.FORALL, bound, variable, domain)]
    return []


_EXTREMUM_COMPARATORS = {
    **dict.fromkeys((Operator.ARGMIN, Operator.MIN_OVER, Operator.INFIMUM), "<="),
    **dict.fromkeys((Operator.ARGMAX, Operator.MAX_OVER, Operator.SUPREMUM), ">="),
}
