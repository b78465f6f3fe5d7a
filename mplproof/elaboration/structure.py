"""Hypotheses on random variables: independence, Markov chains, equal or named distributions, dependence."""

from collections import deque
from collections.abc import Sequence

from mplproof.core.expressions import Expr, Number, Relation, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.types import INTEGER, RANDOM, VectorType
from mplproof.elaboration import distributions
from mplproof.elaboration.base import NO_VARIABLES
from mplproof.elaboration.names import is_name, is_variable_list
from mplproof.elaboration.probability import read_joint
from mplproof.elaboration.scope import is_random
from mplproof.elaboration.sets import MEMBERSHIP
from mplproof.elaboration.statement_elaborator import StatementElaborator
from mplproof.syntax.errors import MAX_VARIABLES, LimitError, ReadError
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Atom,
    Chain,
    Empty,
    Group,
    Product,
    SyntaxTree,
    get_core,
    get_tokens,
    split_items,
)


def _unite(joints: Sequence[Expr]) -> Expr:
    variables = [*joint.args for joint in joints]
    if len(variables) > 4 * MAX_VARIABLES:
        raise LimitError(f"more than the limit of {MAX_VARIABLES} variables", variables[-1].location)
    return make_call(Operator.JOINT, *variables)


def _make_distance(first: Expr, second: Expr) -> Expr:
    if len(first.args) != len(second.args):
        raise ReadError("tuples of different lengths cannot have the same law", second.location)
    return make_call(Operator.TOTAL_VARIATION, first, second)


class StructureReader:
    """Reads one hypothesis as quantities that are 0. Its lists may continue in the `following` segments."""

    def __init__(self, elaborator: StatementElaborator, following: deque[SyntaxTree]) -> None:
        self.elaborator, self.following = elaborator, following
        self.end = 0

    def read(self, subjects: Sequence[SyntaxTree], segment: SyntaxTree, sign: Token) -> list[Expr]:
        """Read `segment`, with `sign`, about the bare `subjects` before it and its own first side."""
        elaborator, self.end = self.elaborator, segment.end
        start = (subjects[0] if subjects else segment).start
        main, *conditions = split_items(segment, "|")
        operands = main.sides if isinstance(main, Chain) else split_items(main, sign.kind)
        if isinstance(operands[0], Empty) and isinstance(operands[-1], Group):  # independent(A, B, C)
            subjects, operands = split_items(operands[-1].content, ","), (operands[0],) * 2
        elif sign.kind == "independent" and (orthogonality := self._read_orthogonality(operands)):
            return [orthogonality]
        else:
            subjects = [*subjects, operands[0]]
        groups = [self._read_group(subject) for subject in subjects]
        for variable in _unite(groups).args:
            if isinstance(variable, Variable):
                elaborator.scope.types.setdefault(variable.name, elaborator.scope.get_type(variable.name))
        if isinstance(main, Chain) and any(relation.kind != sign.kind for relation in main.relations):
            raise ReadError("this hypothesis mixes two kinds of relation", main.location)
        if (
            sign.kind == "~"
            and (facts := self._read_named_distribution(_unite(groups).args, operands[1])) is not None
        ):
            return facts
        zeros = self._read_zeros(sign, groups, operands[1:], conditions)
        span = start, self.end
        location = segment.location._replace(span=span, outer=span, signs=(sign.span,))
        elaborator.needs_typing = True
        return [Relation((zero, Number(0)), ("=",), location, MEMBERSHIP) for zero in zeros]

    def _read_group(self, tree: SyntaxTree) -> Expr:
        return read_joint(self.elaborator, tree, is_declaration=True)

    def _read_orthogonality(self, operands: Sequence[SyntaxTree]) -> Expr | None:
        types = [isinstance(each, Atom) and self.elaborator.get_type(each.token.value) for each in operands]
        if len(operands) != 2 or not all(isinstance(each, VectorType) for each in types):
            return None
        return make_relation(make_call(Operator.INNER, *map(self.elaborator.elaborate, operands)), "=", 0)

    def _read_zeros(
        self, sign: Token, groups: list[Expr], operands: Sequence[SyntaxTree], conditions: list[SyntaxTree]
    ) -> list[Expr]:
        if sign.kind == "determined":
            return [make_call(Operator.ENTROPY, _unite(groups), self._read_list(operands[0], []))]
        if sign.kind == "~":
            return [_make_distance(self._read_group(operands[0]), group) for group in groups]
        if sign.kind == "->":
            chain = [_unite(groups), *map(self._read_group, operands)]
            if len(chain) < 3:
                raise ReadError(
                    "a Markov chain has three or more terms", groups[0].location, "write `X -> Y -> Z`"
                )
            return [
                make_call(Operator.INFORMATION, _unite(chain[: i - 1]), chain[i], chain[i - 1])
                for i in range(2, len(chain))
            ]
        if sign.kind == "independent" and not isinstance(operands[0], Empty):
            groups = [
                _unite(groups),
                *map(self._read_group, operands[:-1]),
                self._read_list(operands[-1], conditions),
            ]
        elif len(groups) < 2:
            raise ReadError("it takes two or more variables to be independent", groups[0].location)
        given = self._read_list(conditions[0], []) if conditions else NO_VARIABLES
        zeros = [
            make_call(Operator.INFORMATION, _unite(groups[:i]), groups[i], given)
            for i in range(1, len(groups))
        ]
        return zeros + [_make_distance(groups[0], group) for group in groups[1:] if sign.kind == "iid"]

    def _read_list(self, first: SyntaxTree, conditions: list[SyntaxTree]) -> Expr:
        """Read a list that ends a hypothesis, and add what follows its bar to `conditions`.

        In `A \\perp B, C, x > 0` the C may also belong to the next hypothesis.
        """
        joints, following = [self._read_group(first)], self.following
        while following and not conditions:
            item, *rest = split_items(following[0], "|")
            if not is_name(get_core(item)):
                break
            next_tokens = get_tokens(following[1])[:2] if len(following) > 1 and not rest else []
            may_start_next = [token.kind in ("word", "name", "(") for token in next_tokens][:1] == [True]
            if (
                may_start_next
                and "(" not in [token.kind for token in next_tokens]
                and self.elaborator.choose(2)
            ):
                break
            self.end = following.popleft().end
            joints.append(self._read_group(item))
            conditions += rest
        return _unite(joints)

    def _read_named_distribution(self, variables: Sequence[Expr], tree: SyntaxTree) -> list[Expr] | None:
        """Read `X ~ N(0, 1)` or the like, and return the hypotheses that it implies; None for another
        `tree`.
        """
        elaborator = self.elaborator
        if (family := distributions.read_family(elaborator, tree)) is None:
            return None
        name, parameters = family
        elaborator.needs_typing = True
        if name.startswith("Ber") and len(parameters) == 1:
            means = [
                make_relation(make_call(Operator.EXPECTATION, x, NO_VARIABLES), "=", *parameters)
                for x in variables
            ]
            return [make_relation(x * (1 - x), "=", 0) for x in variables] + means
        if (distribution := distributions.make_distribution(elaborator, name, parameters)) is None:
            raise ReadError(f"`{name}` does not take {len(parameters)} parameters", tree.location)
        if name.startswith("Bin") and isinstance(parameters[0], Variable):
            elaborator.scope.types[parameters[0].name] = INTEGER
        for variable in variables:
            if not isinstance(variable, Variable) or elaborator.scope.get_type(variable.name) != RANDOM:
                raise ReadError(
                    "only a real random variable can have a named distribution", variable.location
                )
            elaborator.distributions[variable.name] = distribution
        return list(distribution.conditions)


def read_dependence(
    elaborator: StatementElaborator, subjects: Sequence[SyntaxTree], segment: SyntaxTree, tree: SyntaxTree
) -> Expr | None:
    """Read `Y = f(X, Z)`, where f stands nowhere else in the hypotheses `tree`: Y is a function of X and
    Z.
    """
    if subjects or not isinstance(segment, Chain) or [each.kind for each in segment.relations] != ["="]:
        return None
    value, call = segment.sides
    if not isinstance(call, Product) or len(call.factors) != 2 or call.operators[0].kind:
        return None
    function, arguments = call.factors
    is_unknown = function.text in ("f", "g", "h") and not elaborator.is_declared(function.text)
    is_unknown = is_unknown and function.text not in elaborator.context.definitions
    if not (
        is_unknown
        and isinstance(arguments, Group)
        and is_variable_list(arguments)
        and is_variable_list(value)
    ):
        return None
    zero = make_call(Operator.ENTROPY, read_joint(elaborator, value), read_joint(elaborator, arguments))
    if sum(token.value == function.text for token in get_tokens(tree)) > 1:
        raise ReadError(
            f"`{function.text}` stands in two hypotheses",
            function.location,
            f"declare it: `{function.text} function`",
        )
    return Relation(
        (zero, Number(0)), ("=",), segment.location._replace(signs=(function.location.span,)), MEMBERSHIP
    )


def eliminate_distributed(elaborator: StatementElaborator, formulas: list[Expr]) -> list[Expr]:
    """Return `formulas` with the variables that have a named distribution integrated out."""
    named = dict(elaborator.distributions)
    splits: list[tuple[frozenset[str], frozenset[str]]] = []  # pairs of independent sets
    kept: list[Expr] = []
    for formula in formulas[:-1]:
        quantity = formula.args[0]
        if quantity.operator is Operator.TOTAL_VARIATION and not quantity.free_variables.isdisjoint(named):
            for pair in zip(*[joint.args for joint in quantity.args], strict=True):
                names = [*variable.free_variables for variable in pair]
                named |= (
                    dict.fromkeys(names, next(named[name] for name in names if name in named))
                    if named.keys() & names
                    else {}
                )
    for formula in formulas[:-1]:
        quantity = formula.args[0]
        is_structure = formula.text == MEMBERSHIP and quantity.free_variables <= named.keys()
        if is_structure and quantity.operator is Operator.INFORMATION and quantity.args[2] == NO_VARIABLES:
            splits.append((quantity.args[0].free_variables, quantity.args[1].free_variables))
        elif not (is_structure and quantity.operator is Operator.TOTAL_VARIATION):
            kept.append(formula)

    def are_independent(names: frozenset[str]) -> bool:
        return len(names) < 2 or any(
            names <= left | right
            and names & left
            and names & right
            and are_independent(names & left)
            and are_independent(names & right)
            for left, right in splits
            if left.isdisjoint(right)
        )

    results = []
    for formula in (*kept, formulas[-1]):
        random_names = {
            name
            for name in formula.free_variables - named.keys()
            if is_random(elaborator.scope.get_type(name))
        }
        results.append(distributions.integrate_out(formula, named, are_independent))
        if stray := sorted(results[-1].free_variables & named.keys()):
            raise ReadError(
                f"`{stray[0]}` has a named distribution, so it can only stand in `E`, `Pr`, `Var` and `Cov`",
                formula.location,
            )
        if random_names and not formula.free_variables.isdisjoint(named):
            raise ReadError(f"`{min(random_names)}` needs a named distribution too", formula.location)
    for name in named:
        elaborator.scope.types.pop(name, None)
    return results
