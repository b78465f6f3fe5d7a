"""Orders the variables, and assigns each hypothesis to the variable or the entries that must meet it."""

from collections import defaultdict
from collections.abc import Iterable

from mplproof.core.expressions import Binder, Expr, Relation, Variable
from mplproof.core.operators import Category, Operator
from mplproof.core.statements import Statement, is_scalar_expression
from mplproof.core.traversal import get_exposed_variables, walk
from mplproof.core.typecheck import get_type_variables
from mplproof.core.types import (
    INTEGER,
    REAL,
    SEQUENCE,
    DistributionType,
    FunctionType,
    MatrixType,
    RandomType,
    ScalarType,
    SequenceType,
    VectorType,
)
from mplproof.kernel.instantiation.indices import parse_index
from mplproof.kernel.instantiation.randomness import get_random_names, is_random_type
from mplproof.kernel.instantiation.real_quantifiers import restate_on_tables
from mplproof.numeric.evaluation.compiler import Context
from mplproof.numeric.generation.constraints import (
    RANDOM_UNKNOWN,
    Constraint,
    Hypothesis,
    is_equation,
    split_hypothesis,
)
from mplproof.numeric.sampling import Domain, make_domain_statement

_LOOKUPS = (Operator.ENTRY, Operator.APPLY)
_INFORMATION_MEASURES = (Operator.ENTROPY, Operator.INFORMATION, Operator.TOTAL_VARIATION)
_TYPE_RANKS: dict[type, int] = {MatrixType: 0, FunctionType: 1, VectorType: 2, RandomType: 3}


class Plan:
    """How to draw the variables of `statement`.

    A hypothesis belongs to its last variable in `order`, so drawing one reads only earlier ones.
    With `draws_reals_last`, a bound such as r in `norm(x) <= r` follows x, and so can be tight.
    """

    def __init__(self, statement: Statement, draws_reals_last: bool = False) -> None:
        self.statement, self.types = statement, dict(statement.variables)
        self.draws_reals_last = draws_reals_last
        self.random_names = get_random_names(statement)
        self.context = Context(statement.base, self.random_names | {RANDOM_UNKNOWN.name})
        self.given = _restate_hypotheses(statement)
        self.hypotheses = [*split_hypothesis(Hypothesis(each)) for each in self.given]
        self.nodes = [*walk(proposition) for proposition in (*self.given, statement.claim)]
        self.dimensions = frozenset().union(*map(get_type_variables, self.types.values()))
        self.closed_form_names = _find_closed_form_names(self)
        links = [body for body, wrappers in self.hypotheses if not wrappers and isinstance(body, Relation)]
        self.order = self._order_by_type(links)
        self._move_defined_variables(links)
        self.value_constraints: dict[str, list[Constraint]] = defaultdict(list)  # on a whole variable
        self.entry_constraints: dict[str, list[Constraint]] = defaultdict(list)
        self.owners = [self._assign_hypothesis(hypothesis) for hypothesis in self.hypotheses]

    def _order_by_type(self, links: list[Relation]) -> list[str]:
        """Return the dimensions, then the other scalars in the scalar sampler's order, and then the rest."""
        scalars = {name: each for name, each in self.types.items() if isinstance(each, ScalarType)}
        given = [
            link for link in links if link.free_variables <= scalars.keys() and is_scalar_expression(link)
        ]
        scalar_part = self.statement._replace(variables=tuple(scalars.items()), given=tuple(given))
        order = sorted(
            Domain(make_domain_statement(scalar_part)).order, key=lambda name: name not in self.dimensions
        )
        # In E[X | Y] = 0, X is drawn to fit Y.
        expectations = [
            node for link in links for node in walk(link) if node.operator is Operator.EXPECTATION
        ]
        conditions = {*expectation.args[1].free_variables for expectation in expectations}
        others = sorted(
            [name for name in self.types if name not in scalars], key=lambda name: name not in conditions
        )
        order += sorted(others, key=self._rank_variable)
        if self.draws_reals_last:
            quantified = {*each.proposition.free_variables for each in self.hypotheses if each.wrappers}
            order.sort(key=lambda name: self.types[name] is REAL and name not in quantified)
        return order

    def _rank_variable(self, name: str) -> int:
        """A function of random arguments comes last, so that its table can be drawn to fit their values."""
        declared = self.types[name]
        if isinstance(declared, FunctionType) and self.random_names and name not in self.closed_form_names:
            return len(_TYPE_RANKS) + 1
        return _TYPE_RANKS.get(type(declared), len(_TYPE_RANKS))

    def _move_defined_variables(self, links: list[Relation]) -> None:
        """Move each variable that an equation defines after the variables of its definition."""
        # In f(U, X) = Y with a constrained distribution of Y, the equation defines entries of f instead.
        constrained = {*node.args for link in links for node in walk(link) if node.operator is Operator.JOINT}
        definitions = []
        for link in filter(is_equation, links):
            for side, formula in (link.args, link.args[::-1]):
                is_fitted = side in constrained and formula.operator is Operator.APPLY
                if (
                    isinstance(side, Variable)
                    and side.name not in formula.free_variables | self.dimensions
                    and not is_fitted
                ):
                    definitions.append((side.name, formula))
                    break
        for name, formula in definitions * 2:  # twice, since a definition may use a later one
            last_index = max(map(self.order.index, formula.free_variables), default=-1)
            if self.order.index(name) < last_index:
                self.order.insert(last_index, self.order.pop(self.order.index(name)))

    def _assign_hypothesis(self, hypothesis: Hypothesis) -> str | None:
        """Add the constraints for `hypothesis` and return their variable, or None if it is only checked."""
        proposition = hypothesis.proposition
        if not proposition.free_variables:
            return None
        owner = max(proposition.free_variables, key=self.order.index)
        declared = self.types[owner]
        has_measure = any(node.operator in _INFORMATION_MEASURES for node in walk(proposition))
        exposed_types = {name: self.types[name] for name in get_exposed_variables(proposition)}
        bare_tables = [
            name
            for name, each in exposed_types.items()
            if isinstance(each, SequenceType | FunctionType | DistributionType)
        ]
        if (has_measure and not isinstance(declared, ScalarType)) or bare_tables not in ([], [owner]):
            return None
        on_variable = Constraint(hypothesis, Variable(owner), self.context)
        if bare_tables:
            self.entry_constraints[owner].append(on_variable)
            return owner
        on_entry = self._find_entry_constraint(hypothesis, owner)
        if on_entry is not None:
            self.entry_constraints[on_entry.name].append(on_entry)
        if on_entry is None or not isinstance(declared, SequenceType):
            self.value_constraints[owner].append(on_variable)
        return owner

    def _find_entry_constraint(self, hypothesis: Hypothesis, owner: str) -> Constraint | None:
        """Return `hypothesis` as a constraint on one entry of `owner`, or of any sequence if that is one."""
        nodes = list(walk(hypothesis.body))
        lookups = [node for node in nodes if node.operator in _LOOKUPS]
        heads = [lookup.args[0] for lookup in lookups]
        is_used_whole = nodes.count(Variable(owner)) > heads.count(Variable(owner))
        if is_used_whole or isinstance(self.types[owner], RandomType):
            return None
        sequence_names = [name for name, each in self.types.items() if isinstance(each, SequenceType)]
        allowed_heads = set(map(Variable, sequence_names if owner in sequence_names else [owner]))
        visible_names = {*self.types, *hypothesis.bound_names}
        targets = [
            each for each in lookups if each.args[0] in allowed_heads and each.free_variables <= visible_names
        ]
        if not targets:
            return None
        target = max(reversed(targets), key=lambda each: self._rank_target(hypothesis, each))
        constraint = Constraint(hypothesis, target, self.context)
        binders = [node for node in walk(constraint.body) if isinstance(node, Binder)]
        is_aggregate = not hypothesis.wrappers and any(
            constraint.name in each.free_variables for each in binders
        )
        return constraint if constraint.is_matchable and not is_aggregate else None

    def _rank_target(self, hypothesis: Hypothesis, target: Expr) -> tuple[bool, int, bool, bool, int]:
        """Prefer an entry with a quantified index, then a later one, then one that is a whole side."""
        is_quantified = not target.free_variables.isdisjoint(hypothesis.bound_names)
        shift = sum(index.shift for argument in target.args[1:] if (index := parse_index(argument)))
        sides = hypothesis.body.args
        is_defined = is_equation(hypothesis.body) and target == sides[0]
        (name,) = target.args[0].free_variables
        return is_quantified, shift, is_defined, target in sides, self.order.index(name)


def _restate_hypotheses(statement: Statement) -> tuple[Expr, ...]:
    """Restate `forall x: P(f(x))` as a hypothesis on each entry of a table, if f needs no closed form."""
    given = statement.given
    for name, declared in statement.variables:
        if isinstance(declared, FunctionType):
            restated = tuple(restate_on_tables(hypothesis, {name}) for hypothesis in given)
            if name not in _find_continuous_uses(*walk(each) for each in (*restated, statement.claim)):
                given = restated
    return given


def _find_continuous_uses(nodes: Iterable[Expr]) -> set[str]:
    """Return the variables under a derivative, an integral, a limit, or a binder over real numbers."""
    names: set[str] = set()
    for node in nodes:
        is_over_reals = isinstance(node, Binder) and node.args[2].operator in (
            Operator.REALS,
            Operator.INTERVAL,
        )
        if node.operator.category is Category.CALCULUS or is_over_reals:
            names |= node.args[0].free_variables
    return names


def _find_closed_form_names(plan: Plan) -> frozenset[str]:
    """Return the sequences under a limit, and the functions for which a table is not the better model."""
    under_limits: set[str] = set()
    differentiated = _find_continuous_uses(plan.nodes)
    tabulated: set[str] = set()
    for node in plan.nodes:
        if node.operator in (Operator.SERIES, Operator.LIMIT, Operator.LAMBDA):
            under_limits |= node.args[0].free_variables
        if node.operator is Operator.APPLY and any(
            arg.free_variables & plan.random_names for arg in node.args[1:]
        ):
            tabulated |= node.args[0].free_variables
    tabulated |= frozenset().union(*map(get_exposed_variables, plan.given))
    names = {name for name in under_limits if plan.types.get(name) == SEQUENCE}
    for name, declared in plan.types.items():
        function = declared.element if isinstance(declared, SequenceType) else declared
        if (
            isinstance(function, FunctionType)
            and function.result is not INTEGER
            and not is_random_type(function)
        ):
            is_discrete = name in tabulated or set(function.parameters or ()) == {INTEGER}
            if name in differentiated or not is_discrete:
                names.add(name)
    return frozenset(names)
