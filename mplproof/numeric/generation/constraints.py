"""Hypotheses split into single links, and restated as constraints on the value that is being drawn."""

from collections.abc import Iterator, Set
from functools import cached_property
from typing import NamedTuple

from mplproof.core.expressions import Binder, Expr, Relation, Variable, make_call, make_relation, split_links
from mplproof.core.operators import MIRRORED_COMPARATORS, Category, Operator
from mplproof.core.traversal import walk
from mplproof.kernel.instantiation.indices import parse_index
from mplproof.kernel.instantiation.randomness import is_outcome_dependent
from mplproof.numeric.evaluation.compiler import Context
from mplproof.numeric.evaluation.margins import expand_membership
from mplproof.numeric.roots import solve_equation

# In a constraint, these stand for the value that is being drawn.
UNKNOWN, RANDOM_UNKNOWN = Variable("#unknown"), Variable("#random")


class Hypothesis(NamedTuple):
    """`body` under `wrappers`, outermost first: `forall` and `implies` nodes whose bodies it replaces."""

    body: Expr
    wrappers: tuple[Expr, ...] = ()

    @property
    def proposition(self) -> Expr:
        proposition = self.body
        for wrapper in reversed(self.wrappers):
            is_quantifier = isinstance(wrapper, Binder)
            args = (proposition, *wrapper.args[1:]) if is_quantifier else (*wrapper.args[:-1], proposition)
            proposition = wrapper.with_args(*args)
        return proposition

    @property
    def bound_names(self) -> list[str]:
        return [wrapper.variable.name for wrapper in self.wrappers if isinstance(wrapper, Binder)]


class Constraint:
    """A hypothesis on one value: `proposition`, in which `unknown` replaces `target`.

    It applies to an entry if the target's `arguments` match the entry's key for some values of
    `bound_names`, and `guards` then hold. A target with no arguments is a whole variable, or each entry of
    a table.
    """

    def __init__(self, hypothesis: Hypothesis, target: Expr, context: Context) -> None:
        self.target, self.arguments, self.context = target, target.args[1:], context
        head = target.args[0] if target.args else target
        assert isinstance(head, Variable)
        self.name = head.name
        self.unknown = RANDOM_UNKNOWN if self.name in context.random_names else UNKNOWN
        self.argument_names = frozenset({*argument.free_variables for argument in self.arguments})
        self.bound_names = self.argument_names.intersection(hypothesis.bound_names)
        self.guards, self._inner = _extract_guards(hypothesis, target, self.bound_names)
        self.body = _replace_target(hypothesis.body, target, self.unknown)
        self.proposition = _replace_target(self._inner.proposition, target, self.unknown)
        self.is_quantified = bool(self._inner.wrappers)
        self.is_on_single_entry = self.name not in self.body.free_variables
        self.is_random = is_outcome_dependent(hypothesis.body, context.random_names)
        other_names = self.proposition.free_variables - {self.unknown.name}
        self.has_other_random_variables = not other_names.isdisjoint(context.random_names)

    @property
    def is_matchable(self) -> bool:
        """Whether the key of an entry determines the values of `bound_names`."""
        varying = [each for each in self.arguments if each.free_variables & self.bound_names]
        return self.bound_names.isdisjoint(self._inner.bound_names) and all(map(parse_index, varying))

    @cached_property
    def is_pointwise(self) -> bool:
        """Whether it restricts the value at each outcome, and not the distribution."""
        return not any(
            _is_statistic(node) and self.unknown.name in node.free_variables for node in walk(self.body)
        )

    @cached_property
    def roots(self) -> list[Expr]:
        """Formulas for the scalar values at which the constraint may change from true to false."""
        if self.is_quantified:
            return []
        links = [*split_links(node) for node in walk(self.body) if isinstance(node, Relation)]
        name, base = self.unknown.name, self.context.base
        return [*solve_equation(link.args[0], link.args[1], name, base) for link in links]

    @cached_property
    def bound(self) -> tuple[str, Expr] | None:
        """The comparator and the other side, if one side is the unknown and the other is free of it."""
        if isinstance(self.proposition, Relation):
            left, right = self.proposition.args
            comparator = self.proposition.comparators[0]
            if left == self.unknown and self.unknown.name not in right.free_variables:
                return comparator, right
            if right == self.unknown and self.unknown.name not in left.free_variables:
                return MIRRORED_COMPARATORS.get(comparator, comparator), left
        return None


def is_equation(proposition: Expr) -> bool:
    return isinstance(proposition, Relation) and proposition.comparators == ("=",)


def split_hypothesis(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Yield the links of `hypothesis`, and what a chain such as `a <= X <= b` implies for its ends."""
    body, wrappers = hypothesis
    if body.operator in (Operator.FORALL, Operator.IMPLIES):
        inner = body.args[0] if body.operator is Operator.FORALL else body.args[-1]
        yield from split_hypothesis(Hypothesis(inner, (*wrappers, body)))
    elif body.operator is Operator.MEMBER and (parts := expand_membership(*body.args)) is not None:
        for part in parts:
            yield from split_hypothesis(Hypothesis(part, wrappers))
    else:
        yield from (Hypothesis(link, wrappers) for link in split_links(body))
    if isinstance(body, Relation) and len(body.args) == 3 and not wrappers:
        first, _, last = body.args
        directions = {comparator.removesuffix("=") for comparator in body.comparators}
        if directions in ({"<"}, {">"}) and first.free_variables | last.free_variables:
            yield Hypothesis(make_relation(first, f"{directions.pop()}=", last))


def _extract_guards(
    hypothesis: Hypothesis, target: Expr, bound_names: Set[str]
) -> tuple[list[Expr], Hypothesis]:
    """Turn the outer quantifiers over `bound_names`, and conditions free of `target`, into propositions."""
    guards: list[Expr] = []
    wrappers = list(hypothesis.wrappers)
    while wrappers:
        wrapper = wrappers[0]
        if isinstance(wrapper, Binder) and wrapper.variable.name in bound_names:
            guards.append(make_call(Operator.MEMBER, wrapper.variable, wrapper.operands[0]))
        elif wrapper.operator is Operator.IMPLIES and not any(
            target in walk(each) for each in wrapper.args[:-1]
        ):
            guards += wrapper.args[:-1]
        else:
            break
        del wrappers[0]
    return guards, Hypothesis(hypothesis.body, tuple(wrappers))


def _is_statistic(node: Expr) -> bool:
    is_pointwise = node.operator in (Operator.INDICATOR, Operator.RELATIVE_ENTROPY)
    return node.operator.category is Category.PROBABILITY and not is_pointwise


def _replace_target(node: Expr, target: Expr, replacement: Expr) -> Expr:
    if node == target:
        return replacement
    is_shadowed = isinstance(node, Binder) and node.variable.name in target.free_variables
    if is_shadowed or not target.free_variables <= node.free_variables:
        return node
    return node.with_args(*[_replace_target(arg, target, replacement) for arg in node.args])
