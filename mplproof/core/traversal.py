"""Walking, addressing and substituting in expressions. Binding is implemented here alone."""

from collections.abc import Iterator, Mapping, Set
from functools import lru_cache

from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import Operator

type Path = tuple[int, ...]  # an index into `args` for each level


def walk(expression: Expr) -> Iterator[Expr]:
    """Yield `expression` and all of its subexpressions, parents first, left to right."""
    stack = [expression]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.args))


def get_subexpression(expression: Expr, path: Path) -> Expr:
    for index in path:
        expression = expression.args[index]
    return expression


def replace_at_path(expression: Expr, path: Path, replacement: Expr) -> Expr:
    """Return `expression` with `replacement` at `path`. Binders on the path capture its variables."""
    if not path:
        return replacement
    args = list(expression.args)
    args[path[0]] = replace_at_path(args[path[0]], path[1:], replacement)
    return expression.with_args(*args)


@lru_cache(4096)
def get_exposed_variables(expression: Expr) -> frozenset[str]:
    """Return the free variables whose own values `expression` takes, not those it averages or indexes."""
    match expression.operator:
        case Operator.VARIABLE:
            return expression.free_variables
        case Operator.ENTROPY | Operator.INFORMATION | Operator.TOTAL_VARIATION:
            return frozenset()
        case Operator.EXPECTATION | Operator.VARIANCE:
            return expression.args[1].free_variables
        case Operator.COVARIANCE:
            return expression.args[2].free_variables
        case Operator.ENTRY | Operator.APPLY | Operator.WEIGHT:
            args = expression.args[1:]
        case _:
            args = expression.args
    exposed = [get_exposed_variables(arg) for arg in args]
    if isinstance(expression, Binder):
        exposed[:2] = [exposed[0] - exposed[1]]
    return frozenset().union(*exposed)


def make_fresh_name(stem: str, used_names: Set[str]) -> str:
    """Return the first of `stem`, `stem1`, `stem2`, ... that is not in `used_names`."""
    candidates = (f"{stem}{suffix or ''}" for suffix in range(len(used_names) + 1))
    return next(name for name in candidates if name not in used_names)


class CaptureError(ValueError):
    """A substitution that would change what a derivative is taken with respect to."""


def substitute(expression: Expr, values: Mapping[str, Expr]) -> Expr:
    """Replace the free variables named in `values`, simultaneously, renaming binders to avoid capture.

    Under `diff(f, x)`, x can only be renamed to a new variable, and nothing else may come to depend on
    it: any other substitution raises `CaptureError`.
    """
    if expression.free_variables.isdisjoint(values):
        return expression
    if isinstance(expression, Variable):
        return values[expression.name]
    if isinstance(expression, Binder):
        return _substitute_under_binder(expression, values)
    if expression.operator is Operator.DIFF:
        _check_derivative_capture(expression, values)
    return expression.with_args(*[substitute(arg, values) for arg in expression.args])


def _substitute_under_binder(binder: Binder, values: Mapping[str, Expr]) -> Binder:
    variable, body = binder.variable, binder.body
    body_values = {name: values[name] for name in body.free_variables - {variable.name} if name in values}
    incoming_names = frozenset().union(*[value.free_variables for value in body_values.values()])
    if variable.name in incoming_names:
        renamed = Variable(make_fresh_name(variable.name, incoming_names | body.free_variables))
        body_values[variable.name], variable = renamed, renamed
    operands = [substitute(operand, values) for operand in binder.operands]
    return binder.with_args(substitute(body, body_values), variable, *operands)


def _check_derivative_capture(derivative: Expr, values: Mapping[str, Expr]) -> None:
    body, variable = derivative.args
    new_variable = substitute(variable, values)
    others = [values.get(name, Variable(name)) for name in body.free_variables - variable.free_variables]
    if not isinstance(new_variable, Variable) or any(
        new_variable.name in other.free_variables for other in others
    ):
        raise CaptureError(f"cannot substitute under a derivative in {variable!r}")


def instantiate_body(binder: Binder, value: Expr) -> Expr:
    """Return the body of `binder` with `value` for its bound variable."""
    return substitute(binder.body, {binder.variable.name: value})


@lru_cache(4096)
def normalize_bound_names(expression: Expr, depth: int = 0) -> Expr:
    """Rename each bound variable by its nesting `depth`, so that alpha-equivalent expressions are equal.

    The new names start with `#`, which no parsed or stored name does.
    """
    if not isinstance(expression, Binder):
        return expression.with_args(*[normalize_bound_names(arg, depth) for arg in expression.args])
    variable = Variable(make_fresh_name(f"#{depth}_", expression.free_variables))
    body = normalize_bound_names(instantiate_body(expression, variable), depth + 1)
    operands = [normalize_bound_names(operand, depth) for operand in expression.operands]
    return expression.with_args(body, variable, *operands)
