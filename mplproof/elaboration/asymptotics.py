"""Asymptotic statements: `f = O(g)`, `f = g + o(h)`, `f \\sim g` and `f \\to c`, as a variable grows."""

from mplproof.core.expressions import INFINITY, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import substitute
from mplproof.elaboration.base import INTEGERS, REALS, Elaborator, locate_tree
from mplproof.elaboration.big_operators import get_limit_domain
from mplproof.elaboration.sets import read_limit
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import REAL_LETTERS
from mplproof.syntax.tree import Chain

# `O(g)` is first read as one of these placeholders, applied to g.
LANDAU_SYMBOLS = {
    **{name: Variable(f"?{name}") for name in ("O", "o", "Omega", "Theta", "omega")},
    "O_cal": Variable("?O"),
}
POLYLOGARITHMIC_SYMBOL = Variable("?polylog")  # an O with a tilde, which has no exact reading
LANDAU_NAMES = frozenset(symbol.name for symbol in LANDAU_SYMBOLS.values())
ASYMPTOTIC_RELATIONS = {"lesssim": "O", "gtrsim": "Omega", "asymp": "Theta"}


def get_default_domain(variable: Variable) -> Expr:
    """Return the domain in which `variable` grows: the integers, unless its letter is that of a real."""
    return REALS if variable.name in REAL_LETTERS else INTEGERS


def read_asymptotic_relation(
    elaborator: Elaborator,
    chain: Chain,
    variable: Variable,
    target: Expr = INFINITY,
    domain: Expr | None = None,
) -> Relation:
    """Read `chain` as a statement about `variable` as it tends to `target` in `domain`."""
    if len(chain.sides) != 2:
        raise ReadError("an asymptotic claim has two sides", chain.location, "state each link by itself")
    elaborator.needs_typing = True
    kind, location = chain.relations[0].kind, locate_tree(chain, *chain.relations)
    with elaborator.bind(variable.name):
        left, right = elaborator.elaborate(chain.sides[0]), read_limit(elaborator, chain.sides[1])
    if kind in ("~", "->"):
        body, value = (left / right, Number(1)) if kind == "~" else (left, right)
        if variable.name in value.free_variables:
            raise ReadError(f"the limit depends on `{variable.name}`", chain.sides[1].location)
        limit_domain = domain or get_limit_domain(body, variable, target)
        return Relation(
            (make_call(Operator.LIMIT, body, variable, limit_domain, target), value), ("=",), location
        )
    relation = make_asymptotic_relation(left, kind, right, variable, domain or get_default_domain(variable))
    if relation is None:
        suggestion = "write `f = O(g)`, `f = g + O(h)`, `f ~ g` or `f -> c`"
        raise ReadError("this is not an asymptotic relation", chain.location, suggestion)
    if target != INFINITY:  # x tends to 0 from one side as 1/|x| grows
        if target != Number(0):
            raise ReadError("O(.) is only read as a variable tends to infinity or to 0", chain.location)
        is_one_sided = domain is not None and domain.operator is Operator.INTERVAL
        is_negative = (
            domain.args[1] == target if domain is not None and is_one_sided else elaborator.choose(2)
        )
        reciprocal = -(1 / variable) if is_negative else 1 / variable
        bodies = [substitute(side.args[0], {variable.name: reciprocal}) for side in relation.args]
        relation = relation.with_args(*[make_call(Operator.LAMBDA, body, variable, REALS) for body in bodies])
    relation.location = location
    return relation


def make_asymptotic_relation(
    left: Expr, kind: str, right: Expr, variable: Variable, domain: Expr
) -> Relation | None:
    """Return `left kind right`, where `right` has one term such as `O(g)`; None if it has another form."""
    terms = right.args if right.operator is Operator.ADD else (right,)
    exact = [term for term in terms if term.free_variables.isdisjoint(LANDAU_NAMES)]
    inexact = [term for term in terms if term not in exact]
    if not left.free_variables.isdisjoint(LANDAU_NAMES):
        return None
    if kind in ASYMPTOTIC_RELATIONS and not inexact:
        comparator, bound = ASYMPTOTIC_RELATIONS[kind], right
    elif len(inexact) == 1 and (term := _split_landau_term(inexact[0])):
        comparator, bound = term
        left = (
            make_call(
                Operator.ADD,
                left,
                *[each.args[0] if each.operator is Operator.NEG else -each for each in exact],
            )
            if exact
            else left
        )
        is_one_sided = (kind, comparator) in (("<=", "O"), ("<=", "o"), (">=", "Omega"))
        if is_one_sided and (exact or comparator == "Omega"):
            left = make_call(Operator.MAX, left, 0)
        elif not is_one_sided and kind not in ("=", "in"):
            return None
    else:
        return None
    sides = [
        make_call(Operator.LAMBDA, side, variable, domain, location=side.location) for side in (left, bound)
    ]
    return (
        Relation(tuple(sides[::-1]), ("o",))
        if comparator == "omega"
        else Relation(tuple(sides), (comparator,))
    )


def _split_landau_term(term: Expr) -> tuple[str, Expr] | None:
    """Return the comparator and the bound of `O(g)`, `-O(g)` or `f O(g)`."""
    if term.operator is Operator.NEG:
        return _split_landau_term(term.args[0])
    *factors, last = term.args if term.operator is Operator.MUL else (term,)
    if (
        last.operator is not Operator.APPLY
        or not isinstance(symbol := last.args[0], Variable)
        or symbol.name not in LANDAU_NAMES
    ):
        return None
    bound = make_call(Operator.MUL, *factors, last.args[1]) if factors else last.args[1]
    return (symbol.name[1:], bound) if bound.free_variables.isdisjoint(LANDAU_NAMES) else None
