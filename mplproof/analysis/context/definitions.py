"""Substituting definitions into a link, also under sums and derivatives."""

from collections.abc import Iterable, Set

from mplproof.analysis.context.canonical import canonicalize
from mplproof.analysis.context.instances import Instance
from mplproof.core.expressions import Binder, Expr, Variable


def substitute_definitions[Source](
    link: Expr, instances: Iterable[Instance[Source]]
) -> tuple[Expr, list[Instance[Source]]]:
    """Replace each defined term of `link` by its definition, transitively.

    Return the result and those of `instances` that were substituted. The result is equivalent to `link`
    wherever they hold, and has no equation left for a sampler to solve.
    """
    definitions = {canonicalize(each.relation.args[0]): each for each in instances if each.is_definition}
    used: dict[Expr, Instance[Source]] = {}

    def expand(expression: Expr, bound_names: Set[str], active: Set[Expr]) -> Expr:
        if isinstance(expression, Variable) and expression.name in bound_names:
            return expression
        key = canonicalize(expression)
        if (definition := definitions.get(key)) and key not in active:
            quantified_names = definition.relation.free_variables - definition.formula.free_variables
            if definition.relation.free_variables & bound_names == quantified_names:
                used[key] = definition
                return expand(definition.relation.args[1], bound_names, active | {key})
        if isinstance(expression, Binder):
            body = expand(expression.body, bound_names | {expression.variable.name}, active)
            operands = [expand(operand, bound_names, active) for operand in expression.operands]
            return expression.with_args(body, expression.variable, *operands)
        return expression.with_args(*[expand(arg, bound_names, active) for arg in expression.args])

    return expand(link, frozenset(), frozenset()), list(used.values())
