"""Models for a statement about the limit or the growth of sequences, with closed forms near their bounds."""

from collections.abc import Iterator
from itertools import islice, product

from mplproof.core.evidence import Point
from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable, make_call, split_links
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement, is_scalar_expression
from mplproof.core.traversal import instantiate_body, make_fresh_name, substitute, walk
from mplproof.core.types import SEQUENCE, ScalarType
from mplproof.kernel.calculus.fragment import contains_calculus
from mplproof.refuter.calculus import generate_points

SCALAR_POINT_COUNT = 2
MODELS_PER_POINT = 24


def generate_sequence_models(statement: Statement) -> Iterator[Point]:
    """Yield models if the claim has a calculus term and each variable is a scalar or a sequence."""
    names = [name for name, declared in statement.variables if declared == SEQUENCE]
    scalars = tuple(variable for variable in statement.variables if isinstance(variable[1], ScalarType))
    if (
        not names
        or len(names) + len(scalars) < len(statement.variables)
        or not contains_calculus(statement.claim)
    ):
        return
    index = Variable(make_fresh_name("i", dict(statement.variables).keys()))
    candidates = [_list_closed_forms(statement, name, index) for name in names]
    choices = sorted(islice(product(*[range(len(each)) for each in candidates]), 4096), key=sum)
    scalar_hypotheses = tuple(each for each in statement.given if each.free_variables.isdisjoint(names))
    for point in islice(
        generate_points(statement._replace(variables=scalars, given=scalar_hypotheses)), SCALAR_POINT_COUNT
    ):
        for choice in choices[:MODELS_PER_POINT]:
            bodies = [
                _extend_to_negative_indices(substitute(forms[position], point), index)
                for forms, position in zip(candidates, choice, strict=True)
            ]
            sequences = [
                make_call(Operator.LAMBDA, body, index, make_call(Operator.INTEGERS)) for body in bodies
            ]
            model = {**point, **dict(zip(names, sequences, strict=True))}
            yield {name: model[name] for name, _ in statement.variables}


def _extend_to_negative_indices(form: Expr, index: Variable) -> Expr:
    """Return `form` at |index| if it may be undefined below 0, since a sequence has every integer index."""
    is_partial = any(
        node.operator in (Operator.DIV, Operator.SQRT, Operator.LN, Operator.LOG)
        and index.name in node.args[-1].free_variables
        for node in walk(form)
    )
    return substitute(form, {index.name: make_call(Operator.ABS, index)}) if is_partial else form


def _list_closed_forms(statement: Statement, name: str, index: Variable) -> list[Expr]:
    """Return the bounds that hypotheses give the sequence `name`, forms near them, and standard sequences."""
    entry = make_call(Operator.ENTRY, Variable(name), index)
    scalar_names = {each for each, declared in statement.variables if isinstance(declared, ScalarType)} | {
        index.name
    }
    bounds: list[Expr] = []
    for hypothesis in statement.given:
        if isinstance(hypothesis, Binder) and hypothesis.operator is Operator.FORALL:
            for link in split_links(instantiate_body(hypothesis, index)):
                if entry in link.args or Apply(Operator.ABS, (entry,)) in link.args:
                    bounds += [
                        side
                        for side in link.args
                        if is_scalar_expression(side) and side.free_variables <= scalar_names
                    ]
    varying_bounds = [bound for bound in bounds if index.name in bound.free_variables]
    midpoints = [(bounds[0] + bounds[-1]) / 2] if len(bounds) > 1 else []
    sign = Number(-1) ** index
    standard_forms = [
        1 / (index + 1),
        index + 1,
        sign,
        1 / make_call(Operator.SQRT, index + 1),
        2 + sign,
        (index + 1) ** 2,
    ]
    near_bounds = [bound / 2 for bound in varying_bounds] + [sign * bound for bound in varying_bounds]
    return list(
        dict.fromkeys(
            [*varying_bounds, *near_bounds[: len(varying_bounds)], *midpoints, *standard_forms, *near_bounds]
        )
    )
