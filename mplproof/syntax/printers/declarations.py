"""The declarations that a printed statement needs in order to read back as itself."""

from itertools import pairwise

from mplproof.core.expressions import INFINITY, Binder, Expr, Relation, Variable, make_relation
from mplproof.core.statements import Statement
from mplproof.core.typecheck import get_type_variables
from mplproof.core.types import REAL, SEQUENCE, MatrixType, Type, VectorType
from mplproof.syntax.names import is_letter
from mplproof.syntax.notation import IMPLICIT


def _get_implied_hypotheses(statement: Statement) -> dict[Expr, str]:
    """Return each hypothesis `d >= 1` that a declaration such as `x in R^d` implies, with its dimension."""
    dimensions = {*get_type_variables(declared) for _, declared in statement.variables}
    implied = {make_relation(Variable(name), ">=", 1): name for name in dimensions}
    return {hypothesis: name for hypothesis, name in implied.items() if hypothesis in statement.given}


def get_explicit_hypotheses(statement: Statement) -> list[Expr]:
    implied = _get_implied_hypotheses(statement)
    return [hypothesis for hypothesis in statement.given if hypothesis not in implied]


def group_declarations(statement: Statement) -> dict[Type | None, list[str]]:
    """Return the variables to declare, by type. The key None is for the sequences that start at index 0."""
    given = get_explicit_hypotheses(statement)
    mentioned = frozenset().union(*[hypothesis.free_variables for hypothesis in given])
    required = {"e", "pi", "I", "T"} if _has_array(statement) else {"e", "pi"}
    for name, _ in statement.variables:
        if name not in mentioned and not (is_letter(name) and name in statement.claim.free_variables):
            required.add(name)
    for first, second in pairwise(given):  # 0 < x, y < 1
        if (
            isinstance(first, Relation)
            and isinstance(second, Relation)
            and first.comparators[-1][0] == second.comparators[0][0]
        ):
            ends = first.args[-1], second.args[0]
            if all(isinstance(end, Variable) for end in ends):
                required |= {*end.free_variables for end in ends}
    one_sided = {
        *hypothesis.free_variables
        for hypothesis in given
        if isinstance(hypothesis, Binder)
        and hypothesis.text == IMPLICIT
        and INFINITY in hypothesis.operands[0].args
    }
    dimensions = _get_implied_hypotheses(statement).values()
    groups: dict[Type | None, list[str]] = {}
    for name, declared in statement.variables:
        if (declared is not REAL or name in required) and name not in dimensions:
            groups.setdefault(None if declared == SEQUENCE and name in one_sided else declared, []).append(
                name
            )
    return groups


def _has_array(statement: Statement) -> bool:
    return any(isinstance(declared, (VectorType, MatrixType)) for _, declared in statement.variables)
