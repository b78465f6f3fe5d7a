"""Derivatives of expressions whose variables the text defines from the variable of differentiation."""

from collections.abc import Iterator, Mapping, Sequence

from mplproof.analysis.scope.hypotheses import Hypothesis
from mplproof.core.caveats import Caveat
from mplproof.core.expressions import Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

MAX_DEFINITION_DEPTH = 4


def list_derivative_readings(claim: Expr, hypotheses: Sequence[Hypothesis]) -> list[Expr]:
    """Return `claim` with total derivatives, in which defined variables are expanded.

    Where that changes a derivative written with `\\partial`, `claim` itself is a second reading.
    """
    definitions = {
        hypothesis.defined.name: hypothesis.formulas[0].args[1]
        for hypothesis in hypotheses
        if isinstance(hypothesis.defined, Variable) and hypothesis.formulas
    }
    total = _expand_in_derivatives(claim, definitions) if definitions else claim
    is_partial = claim.location is not None and r"\partial" in claim.location.excerpt.text
    return [total, claim] if total != claim and is_partial else [total]


def _expand_in_derivatives(expression: Expr, definitions: Mapping[str, Expr]) -> Expr:
    args = [_expand_in_derivatives(arg, definitions) for arg in expression.args]
    if expression.operator is Operator.DIFF:
        args[0] = _expand_dependents(args[0], args[1].free_variables, definitions, MAX_DEFINITION_DEPTH)
    return expression.with_args(*args)


def _expand_dependents(
    expression: Expr, variables: frozenset[str], definitions: Mapping[str, Expr], depth: int
) -> Expr:
    if isinstance(expression, Variable) and expression.name in definitions.keys() - variables and depth:
        expanded = _expand_dependents(definitions[expression.name], variables, definitions, depth - 1)
        return expression if expanded.free_variables.isdisjoint(variables) else expanded
    return expression.with_args(
        *[_expand_dependents(arg, variables, definitions, depth) for arg in expression.args]
    )


def find_derivative_caveats(
    claim: Expr, hypotheses: Sequence[Hypothesis], ranged: frozenset[str]
) -> Iterator[Caveat]:
    """Yield a caveat for each variable that a derivative holds constant, and that may not be."""
    for derivative in (node for node in walk(claim) if node.operator is Operator.DIFF):
        body, variable = derivative.args
        heads = {node.args[0] for node in walk(body) if node.operator is Operator.APPLY}
        for name in sorted(body.free_variables - variable.free_variables):
            if Variable(name) in heads:
                continue
            message = f"`{name}` may depend on `{variable!r}`"
            related = [each for each in hypotheses if name in each.names]
            is_linked = any(
                "function" in each.text or (variable.free_variables <= each.names and "=" in each.text)
                for each in related
            )
            if is_linked:
                yield Caveat("dependent-variable", message)
            elif name not in ranged:
                yield Caveat("ambiguous-notation", message)
