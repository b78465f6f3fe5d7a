"""The untyped meaning of one clause of a paper: a link, a membership, a distribution or a lone expression."""

from mplproof.core.expressions import Expr, Number, Relation, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.types import INTEGER
from mplproof.elaboration import asymptotics, densities, distributions
from mplproof.elaboration.asymptotics import (
    ASYMPTOTIC_RELATIONS,
    LANDAU_NAMES,
    LANDAU_SYMBOLS,
    POLYLOGARITHMIC_SYMBOL,
)
from mplproof.elaboration.base import ELLIPSIS, NO_VARIABLES, locate_tree
from mplproof.elaboration.paper_base import PaperState, format_source
from mplproof.elaboration.probability import read_joint
from mplproof.elaboration.propositions import COMPARATORS, read_relation
from mplproof.elaboration.sets import make_array_conditions, read_set
from mplproof.syntax.clauses import make_link
from mplproof.syntax.errors import ReadError
from mplproof.syntax.layout import UNCERTAIN_ROW
from mplproof.syntax.names import OPAQUE_PREFIX
from mplproof.syntax.tree import Chain, Empty, Error, SyntaxTree, get_tokens, is_token, split_items, walk_tree

_ASYMPTOTIC_NAMES = LANDAU_NAMES | {POLYLOGARITHMIC_SYMBOL.name}
_GROWING_LETTERS = ("n", "T", "N", "t", "k", "m", "d", "K", "x")


def read_formula(state: PaperState, tree: SyntaxTree) -> list[Expr]:
    """Return what `tree` says, or [] with a caveat in `state` that tells why it says nothing usable."""
    try:
        for node in walk_tree(tree):
            if isinstance(node, Error):
                raise ReadError(node.message, node.location)
        if isinstance(tree, Empty) or (
            isinstance(tree, Chain) and any(isinstance(side, Empty) for side in tree.sides)
        ):
            raise ReadError("a side of this relation is missing", tree.location)
        formulas = _read_chain(state, tree) if isinstance(tree, Chain) else [state.elaborate(tree)]
    except ReadError as error:
        return _reject(state, "syntax-error", error.message, tree, error)
    if "\\\\" in tree.text and any(token.label == UNCERTAIN_ROW for token in get_tokens(tree)):
        state.add_caveat(
            "ambiguous-row", "a row may continue the previous one, or start a new formula", tree.location
        )
    placeholders = {name for formula in formulas for name in formula.free_variables if name[0] == "?"}
    if placeholders & _ASYMPTOTIC_NAMES:
        return _reject(state, "asymptotic", "it is asymptotic, in a form that has no exact reading", tree)
    if ELLIPSIS.name in placeholders:
        return _reject(state, "syntax-error", "it has an ellipsis that stands for no sum or product", tree)
    state.given += densities.list_positivity_conditions(state, formulas)
    return formulas


def _reject(
    state: PaperState, code: str, message: str, tree: SyntaxTree, error: ReadError | None = None
) -> list[Expr]:
    state.caveats.clear()
    state.given.clear()
    state.add_caveat(code, message, (error and error.location) or tree.location)
    return []


def _read_chain(state: PaperState, chain: Chain) -> list[Expr]:
    kinds = [relation.kind for relation in chain.relations]
    subjects = [item for item in split_items(chain.sides[0], ",") if not is_token(item, "...")]
    is_unconditional = len(split_items(chain.sides[0], "|")) == 1
    if kinds == ["~"] and is_unconditional and (family := distributions.read_family(state, chain.sides[1])):
        return _read_moments(state, subjects, *family)
    if kinds == ["independent"]:
        joints = [read_joint(state, part) for part in (chain.sides[0], *split_items(chain.sides[1], "|"))]
        return [make_relation(make_call(Operator.INFORMATION, *[*joints, NO_VARIABLES][:3]), "=", 0)]
    if (
        kinds[-1] == "in"
        and len(kinds) == 1
        and (conditions := _read_array_membership(state, chain, subjects)) is not None
    ):
        return conditions
    has_landau_letter = any(token.value in LANDAU_SYMBOLS for token in get_tokens(chain.sides[-1]))
    may_be_asymptotic = kinds[0] in ASYMPTOTIC_RELATIONS or (
        has_landau_letter and kinds[0] in ("=", "in", "<=", ">=", "<")
    )
    if len(kinds) == 1 and may_be_asymptotic and (asymptotic := _read_asymptotic(state, chain)) is not None:
        return asymptotic
    if not all(
        kind in COMPARATORS or (kind in ("in", "notin") and position == len(kinds) - 1)
        for position, kind in enumerate(kinds)
    ):
        return _reject(state, "inexact-relation", "its relation is not an equation or an inequality", chain)
    if any(
        [token.kind for token in get_tokens(side)][-1:] == ["infinity"] and len(get_tokens(side)) < 3
        for side in chain.sides
    ):
        finite = [side for side in chain.sides if get_tokens(side)[-1].kind != "infinity"]
        if (
            len(finite) != 2
            or kinds[-1] == "in"
            or finite[1] is not chain.sides[chain.sides.index(finite[0]) + 1]
        ):
            return _reject(state, "inexact-relation", "one of its sides is infinite", chain)
        return _read_chain(
            state, make_link(finite[0], chain.relations[chain.sides.index(finite[0])], finite[1])
        )
    if len(subjects) < len(split_items(chain.sides[0], ",")):
        return _reject(state, "inexact-relation", "it is about a list with an ellipsis", chain)
    formulas = [
        each
        for each in state.read_proposition(chain)
        if not (len(each.args) == 2 and each.args[0] is each.args[1])
    ]
    if len(formulas) == 1 and isinstance(relation := formulas[0], Relation):
        return _refine_relation(state, chain, relation)
    return formulas


def _refine_relation(state: PaperState, chain: Chain, relation: Relation) -> list[Expr]:
    """Check an approximation, and relate the conditional densities on both sides of an equation."""
    if state.is_truncated and relation.comparators == ("=",):
        relation = Relation(relation.args, ("approx",), relation.location)
    if "approx" in relation.comparators:
        is_numeric = len(relation.args) == 2 and any(
            isinstance(side.args[0] if side.operator is Operator.NEG else side, Number)
            for side in relation.args
        )
        if not is_numeric:
            return _reject(
                state, "inexact-relation", "it is an approximation, and neither side is a number", chain
            )
    return [densities.relate_densities(state, relation)]


def _read_moments(
    state: PaperState, subjects: list[SyntaxTree], name: str, parameters: list[Expr]
) -> list[Expr]:
    """Return the mean, the variance and the support that a standard distribution gives each of `subjects`."""
    if (distribution := distributions.make_distribution(state, name, parameters)) is None:
        return []
    facts: list[Expr] = []
    for subject in subjects:
        variable = state.read_random_variable(subject)
        facts.append(
            make_relation(make_call(Operator.EXPECTATION, variable, NO_VARIABLES), "=", distribution.mean)
        )
        facts.append(
            make_relation(make_call(Operator.VARIANCE, variable, NO_VARIABLES), "=", distribution.variance)
        )
    state.add_caveat(
        "uninterpreted-term",
        "only the mean and the variance of the distribution are used",
        state.tree.location,
    )
    return facts


def _read_array_membership(state: PaperState, chain: Chain, subjects: list[SyntaxTree]) -> list[Expr] | None:
    """Return the conditions of `x \\in [0, 1]^d` or the like; None if the set is not one of arrays."""
    try:
        description = read_set(state, chain.sides[1])
    except ReadError:
        return None
    members = [state.elaborate(subject) for subject in subjects]
    if description.scalar_type is INTEGER and not description.dimensions:
        state.integers |= {member.name for member in members if isinstance(member, Variable)}
    if not description.dimensions:
        return None
    variables = [member for member in members if isinstance(member, Variable)]
    return [
        *make_array_conditions(description, each, chain.relations[0].span, chain.location)
        for each in variables
    ]


def _find_inner_landau_terms(left: Expr, right: Expr) -> list[Expr]:
    """Return the terms such as O(1/n) if both sides have the same ones, each inside a function or a
    product.
    """
    terms = [
        [
            node
            for node in walk(side)
            if node.operator is Operator.APPLY and node.args[0].free_variables <= LANDAU_NAMES
        ]
        for side in (left, right)
    ]
    summands = {*(side.args if side.operator is Operator.ADD else (side,)) for side in (left, right)}
    is_shared = len(terms[0]) == len({*terms[0]}) == len(terms[1]) and {*terms[0]} == {*terms[1]}
    return terms[0] if is_shared and summands.isdisjoint(terms[0]) else []


def _read_asymptotic(state: PaperState, chain: Chain) -> list[Expr] | None:
    """Read a link with O(.) in each variable that may be the one that grows; None if it has no O(.)."""
    left, right = map(state.elaborate, chain.sides)
    kind = {"<": "<="}.get(chain.relations[0].kind, chain.relations[0].kind)
    if kind not in ASYMPTOTIC_RELATIONS and right.free_variables.isdisjoint(_ASYMPTOTIC_NAMES):
        return None
    if inner := _find_inner_landau_terms(left, right):
        values = {
            term: Variable(f"{OPAQUE_PREFIX}landau{position}", term.location, format_source(term.location))
            for position, term in enumerate(inner)
            if term.location
        }
        state.add_caveat(
            "uninterpreted-term", "its O(.) is read as the same value on both sides", inner[0].location
        )
        sides = [densities.replace_subterms(side, values) for side in (left, right)]
        return [read_relation(state, chain, sides)] if kind in COMPARATORS else None
    if left.operator is Operator.ADD:  # `a + O(g) = b + O(g)`
        exact = [
            term
            for term in left.args
            if term.free_variables.isdisjoint(LANDAU_NAMES) or term not in (right, *right.args)
        ]
        left = make_call(Operator.ADD, *exact) if len(exact) > 1 else next(iter(exact), left)
    if left.operator is Operator.APPLY and right.operator is Operator.APPLY and left.args[0] == right.args[0]:
        left = left.args[1]  # O(f) = O(g)
    bounds = [
        node.args[1]
        for node in walk(right)
        if node.operator is Operator.APPLY and node.args[0].free_variables <= LANDAU_NAMES
    ] or [right]
    names = bounds[0].free_variables or left.free_variables
    letters = [letter for letter in _GROWING_LETTERS if letter in names][:3]
    has_small_parameter = not names.isdisjoint(("epsilon", "h", "eta"))
    if letters and not has_small_parameter and "x" not in letters:
        variable = Variable(letters[state.choose(len(letters))])
        relation = asymptotics.make_asymptotic_relation(
            left, kind, right, variable, asymptotics.get_default_domain(variable)
        )
        if relation is not None:
            relation.location = locate_tree(chain, *chain.relations)
            state.add_caveat(
                "asymptotic-variable",
                f"it is read as `{variable.name}` grows, with all else fixed",
                relation.location,
            )
            return [relation]
    return _reject(state, "asymptotic", "it is asymptotic, in a form that has no exact reading", chain)
