"""Counterexamples that carry closed forms, for terms that enclosures cannot evaluate.

Such a counterexample has a `Step` named `CLOSED_FORMS`. Its arguments are new sides for the claim, and it has
a proof of each statement of `list_closed_form_statements`.
"""

from mplproof.core.evidence import Point, Step
from mplproof.core.expressions import Binder, Expr, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import CaptureError, instantiate_body, substitute
from mplproof.core.types import INTEGER, REAL
from mplproof.kernel.calculus.fragment import is_calculus_statement
from mplproof.kernel.errors import KernelError

CLOSED_FORMS = "closed_forms"
THRESHOLD = 3  # the sides of an asymptotic relation need to agree only from here on


def list_closed_form_statements(
    statement: Statement, point: Point, new_sides: tuple[Expr, ...]
) -> list[Statement]:
    """Return statements under which the claim at `point` is true exactly if it is true with `new_sides`."""
    if len(new_sides) != len(statement.claim.args) or not all(isinstance(side, Expr) for side in new_sides):
        raise KernelError("expected a new expression for each side of the claim")
    statements = []
    for written, new in zip(statement.claim.args, new_sides, strict=True):
        if written == new:
            continue
        old = substitute(written, point)
        if new.free_variables:
            raise KernelError("a closed form has a variable")
        if old.operator is not Operator.LAMBDA:
            statements.append(Statement((), (), make_relation(old, "=", new), statement.base))
            continue
        if (
            not (isinstance(old, Binder) and isinstance(new, Binder))
            or new.operator is not Operator.LAMBDA
            or old.operands != new.operands
        ):
            raise KernelError("expected a lambda with the same domain")
        variable = old.variable
        variable_type = INTEGER if old.operands == (make_call(Operator.INTEGERS),) else REAL
        equation = make_relation(old.body, "=", instantiate_body(new, variable))
        statements.append(
            Statement(
                ((variable.name, variable_type),),
                (make_relation(variable, ">=", THRESHOLD),),
                equation,
                statement.base,
            )
        )
    return statements


def split_closed_forms(
    statement: Statement, point: Point, proof: Step
) -> tuple[Statement, list[tuple[Statement, Step]]]:
    """Return `statement` with the sides of `proof`, and each justifying statement with its proof."""
    if not is_calculus_statement(statement):
        raise KernelError("closed forms need a statement whose variables are scalars")
    try:
        obligations = list_closed_form_statements(statement, point, proof.args)
    except CaptureError as error:
        raise KernelError(str(error)) from error
    if proof.rule != CLOSED_FORMS or len(obligations) != len(proof.then):
        raise KernelError("expected closed forms, with a proof of each")
    return statement._replace(claim=statement.claim.with_args(*proof.args)), list(
        zip(obligations, proof.then, strict=True)
    )
