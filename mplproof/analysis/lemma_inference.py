"""`infer`: the claim that a step follows from earlier ones, whether or not they are true."""

from collections.abc import Iterator, Mapping, Sequence

from mplproof.core.claims import Claim
from mplproof.core.expressions import Binder, Expr, Variable, make_call, split_links
from mplproof.core.operators import Operator
from mplproof.core.source import Excerpt, Segment
from mplproof.core.statements import Statement
from mplproof.core.traversal import instantiate_body, make_fresh_name
from mplproof.core.typecheck import get_shape, infer_bound_type, infer_type, make_array_type
from mplproof.core.types import REAL, Type
from mplproof.syntax.printers.plain import format_plain


def make_implication(step: Claim, premises: Sequence[Claim], unknowns: Sequence[Expr]) -> Claim:
    """Return `step` with `premises` as hypotheses, and a new variable for each of the terms `unknowns`.

    Anything implies a true step. Replacing a term by a variable leaves only what the premises say about it.
    """
    (statement,) = step.readings
    types: dict[str, Type] = dict(statement.variables)
    variables: dict[Expr, Variable] = {}
    for term in unknowns:
        variables[term] = Variable(make_fresh_name("U", types.keys()))
        shape = get_shape(infer_type(term, types)) if term.free_variables <= types.keys() else None
        types[variables[term].name] = make_array_type(*shape) if shape else REAL
    given = (*statement.given, *(premise.readings[0].claim for premise in premises))
    implied = Statement(
        tuple(types.items()),
        tuple(_replace_terms(hypothesis, variables) for hypothesis in given),
        _replace_terms(statement.claim, variables),
        statement.base,
    )
    legend = tuple(
        ("unknown", f"{variable.name} stands for {format_plain(term)}.")
        for term, variable in variables.items()
    )
    return step._replace(readings=(implied,), fields=step.fields + legend)


def generate_side_conditions(step: Claim, premises: Sequence[Claim]) -> Iterator[Claim]:
    """Yield a claim for each hypothesis of `premises` that `step` does not have."""
    (statement,) = step.readings
    known_links = {*split_links(hypothesis) for hypothesis in statement.given}
    obligations = {
        link: premise
        for premise in premises
        for hypothesis in premise.readings[0].given
        for link in split_links(hypothesis)
        if link not in known_links
    }
    for number, (link, premise) in enumerate(obligations.items(), 1):
        condition = statement._replace(claim=link)
        yield Claim(
            f"{step.id}/applies-{number}",
            step.file,
            step.line,
            Excerpt(format_plain(condition), step.file, (Segment(0, *step.excerpt.locate(0), typed=False),)),
            (_open_quantifiers(condition),),
            title=f"A hypothesis of {premise.id}, where {step.id} uses it",
            where=step.where,
            section=step.section,
        )


def _open_quantifiers(statement: Statement) -> Statement:
    """Return `statement` with a relation as its claim, if that is a quantified one or an implication."""
    claim, types = statement.claim, dict(statement.variables)
    if claim.operator is Operator.IMPLIES:
        return _open_quantifiers(
            statement._replace(given=(*statement.given, *claim.args[:-1]), claim=claim.args[-1])
        )
    if not isinstance(claim, Binder):
        return statement
    variable = Variable(make_fresh_name(claim.variable.name, types.keys()))
    variables = (*statement.variables, (variable.name, infer_bound_type(claim, types)))
    membership = make_call(Operator.MEMBER, variable, claim.operands[0])
    opened = Statement(
        variables, (*statement.given, membership), instantiate_body(claim, variable), statement.base
    )
    return _open_quantifiers(opened)


def _replace_terms(node: Expr, variables: Mapping[Expr, Variable]) -> Expr:
    """Return `node` with the keys of `variables` replaced, except under a derivative or a binder."""
    if node in variables:
        return variables[node]
    if isinstance(node, Binder) or node.operator is Operator.DIFF:
        return node
    return node.with_args(*[_replace_terms(arg, variables) for arg in node.args])
