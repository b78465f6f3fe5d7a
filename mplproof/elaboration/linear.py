"""Affine forms of indices and dimensions, such as `n - k + 1`."""

from fractions import Fraction

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Operator

type AffineForm = dict[str, Fraction]  # a nonzero coefficient for each variable; "" is the constant term


def to_affine(expression: Expr) -> AffineForm | None:
    """Return the affine form of `expression`, or None if it is not affine."""
    if isinstance(expression, Number):
        return {"": expression.value} if expression.value else {}
    if isinstance(expression, Variable):
        return {expression.name: Fraction(1)}
    if expression.operator not in (Operator.ADD, Operator.NEG, Operator.MUL):
        return None
    result: AffineForm = {"": Fraction(1)} if expression.operator is Operator.MUL else {}
    for arg in expression.args:
        if (form := to_affine(arg)) is None:
            return None
        if expression.operator is not Operator.MUL:
            result = add_forms(result, form, -1 if expression.operator is Operator.NEG else 1)
        elif is_constant(form):
            result = add_forms({}, result, form.get("", 0))
        elif is_constant(result):
            result = add_forms({}, form, result.get("", 0))
        else:
            return None
    return result


def is_constant(form: AffineForm) -> bool:
    return form.keys() <= {""}


def add_forms(first: AffineForm, second: AffineForm, factor: int | Fraction = 1) -> AffineForm:
    """Return `first + factor * second`."""
    sums = {name: first.get(name, 0) + factor * second.get(name, Fraction(0)) for name in first | second}
    return {name: coefficient for name, coefficient in sums.items() if coefficient}


def from_affine(form: AffineForm) -> Expr:
    terms: list[Expr] = []
    for name, coefficient in sorted(form.items(), key=lambda item: (not item[0], item[1] < 0)):
        magnitude = Number(abs(coefficient))
        term = (
            magnitude if not name else Variable(name) if abs(coefficient) == 1 else magnitude * Variable(name)
        )
        terms.append(term if coefficient > 0 else -term)
    return make_call(Operator.ADD, *terms) if len(terms) > 1 else terms[0] if terms else Number(0)


def add_constant(expression: Expr, constant: int | Fraction) -> Expr:
    """Return `expression + constant`, simplified if `expression` is affine."""
    if not constant:
        return expression
    form = to_affine(expression)
    offset = {"": Fraction(constant)}
    return expression + from_affine(offset) if form is None else from_affine(add_forms(form, offset))


def get_integer(expression: Expr | None) -> int | None:
    """Return the value of `expression` if it is an integer literal with any sign."""
    if expression is not None and expression.operator is Operator.NEG:
        value = get_integer(expression.args[0])
        return value and -value
    is_integer = isinstance(expression, Number) and expression.value.denominator == 1
    return int(expression.value) if isinstance(expression, Number) and is_integer else None
