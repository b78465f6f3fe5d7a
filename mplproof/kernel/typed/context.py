"""What the hypotheses of a goal make evident without search: types, signs, symmetry and definedness."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import (
    CaptureError,
    instantiate_body,
    make_fresh_name,
    walk,
)
from mplproof.core.typecheck import Shape, TypeCheckError, get_shape, infer_type, is_assignable
from mplproof.core.types import INTEGER, FunctionType, RandomType, SequenceType, SetType, Type
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.definedness import (
    is_finite_valued,
    list_conditions,
    list_sufficient_conditions,
    match_definedness_claim,
    match_integrality_claim,
)
from mplproof.kernel.typed.polynomials import ONE, expand, make_comparison_key, subtract
from mplproof.kernel.typed.positivity import infer_structural_sign, is_semidefinite, is_symmetric
from mplproof.kernel.typed.propositions import (
    get_comparator,
    list_membership_conditions,
    orient_link,
    split_conjuncts,
)
from mplproof.kernel.typed.signs import COMPARATOR_SIGNS, Bound, Sign, infer_linear_sign

SCALAR_SHAPE = Number(1), Number(1)
LOOKUP_OPERATORS = (Operator.ENTRY, Operator.APPLY)


def is_random_type(value_type: Type) -> bool:
    match value_type:
        case SequenceType(element) | SetType(element) | FunctionType(_, element):
            return is_random_type(element)
    return isinstance(value_type, RandomType)


class Context:
    """Typed variables, and propositions about them that are defined and true at every outcome.

    A context extends its `parent`. No answer depends on the order of earlier queries.
    """

    def __init__(
        self, environment: Mapping[str, Type], given: tuple[Expr, ...], parent: Context | None = None
    ) -> None:
        self.environment, self._given, self._parent = environment, given, parent
        self._types: dict[Expr, Type] = parent._types if parent and parent.environment is environment else {}
        self._signs: dict[Expr, Sign] = {}
        self._instances: dict[Expr, list[Expr]] = {}
        self._children: dict[tuple[str, Expr], tuple[Context, Variable]] = {}

    @cached_property
    def random_names(self) -> frozenset[str]:
        return frozenset(name for name, declared in self.environment.items() if is_random_type(declared))

    @cached_property
    def _own_facts(self) -> list[Expr]:
        conditions = [condition for each in self._given for condition in list_conditions(each)]
        necessary = [proposition for proposition, is_necessary in conditions if is_necessary]
        informative = [each for each in necessary if match_integrality_claim(each) is None]
        return [*self._given, *informative]

    @cached_property
    def facts(self) -> list[Expr]:
        """The hypotheses, and the conditions without which they would be undefined."""
        return (self._parent.facts if self._parent else []) + self._own_facts

    @cached_property
    def _fact_keys(self) -> frozenset[Expr]:
        inherited = self._parent._fact_keys if self._parent else frozenset()
        return inherited.union(map(make_comparison_key, self._own_facts))

    @cached_property
    def _bounds(self) -> list[Bound]:
        inherited = self._parent._bounds if self._parent else []
        return inherited + [bound for fact in self._own_facts if (bound := self._make_bound(fact))]

    @cached_property
    def _quantified_facts(self) -> list[Binder]:
        return [fact for fact in self.facts if isinstance(fact, Binder)]

    def _make_bound(self, fact: Expr) -> Bound | None:
        link = orient_link(fact)
        if link is None or link[1] not in COMPARATOR_SIGNS or not is_finite_valued(fact):
            return None
        left, comparator, right = link
        if comparator == "!=" and not self.is_scalar(left):
            return Bound(expand(make_call(Operator.NORM, subtract(left, right))), Sign.POSITIVE)
        difference = expand(right) - expand(left)
        if comparator == "<" and self.infer_type(left) is INTEGER is self.infer_type(right):
            return Bound(difference - ONE, Sign.NONNEGATIVE)
        return Bound(difference, COMPARATOR_SIGNS[comparator]) if difference else None

    def infer_type(self, expression: Expr) -> Type:
        if expression not in self._types:
            try:
                self._types[expression] = infer_type(expression, self.environment)
            except TypeCheckError as error:
                raise KernelError(f"an expression is ill-typed: {error}") from error
        return self._types[expression]

    def infer_shape(self, expression: Expr) -> Shape:
        shape = get_shape(self.infer_type(expression))
        if shape is None:
            raise KernelError(f"{expression.operator} is not a number, a vector or a matrix")
        return shape

    def is_scalar(self, expression: Expr) -> bool:
        return get_shape(self.infer_type(expression)) == SCALAR_SHAPE

    def get_random_variables(self, expression: Expr) -> frozenset[str]:
        """Return random variables whose values at an outcome determine the value of `expression` there."""
        if self.random_names.isdisjoint(expression.free_variables):
            return frozenset()
        match expression.operator:
            case Operator.VARIABLE:
                return expression.free_variables
            case Operator.ENTROPY | Operator.INFORMATION | Operator.TOTAL_VARIATION:
                return frozenset()
            case Operator.EXPECTATION | Operator.VARIANCE:
                return self.get_random_variables(expression.args[1])
            case Operator.COVARIANCE:
                return self.get_random_variables(expression.args[2])
        return expression.free_variables & frozenset().union(*map(self.get_random_variables, expression.args))

    def is_deterministic(self, expression: Expr) -> bool:
        return not self.get_random_variables(expression)

    def assume(self, *propositions: Expr) -> Context:
        conjuncts = [conjunct for each in propositions for conjunct in split_conjuncts(each)]
        return Context(self.environment, tuple(conjuncts), self)

    def bind(self, domain: Expr, stem: str = "_k") -> tuple[Context, Variable]:
        """Return the context with a fresh variable that ranges over `domain`, and that variable."""
        if (stem, domain) not in self._children:
            variable = Variable(make_fresh_name(stem, self.environment.keys()))
            environment = {**self.environment, variable.name: self.infer_element_type(domain)}
            conditions = list_membership_conditions(variable, domain)
            given = tuple([conjunct for each in conditions for conjunct in split_conjuncts(each)])
            self._children[stem, domain] = Context(environment, given, self), variable
        return self._children[stem, domain]

    def infer_element_type(self, domain: Expr) -> Type:
        domain_type = self.infer_type(domain)
        if not isinstance(domain_type, SetType) or not self.is_deterministic(domain):
            raise KernelError("a bound variable needs a domain that is not random")
        return domain_type.element

    def is_fact(self, proposition: Expr) -> bool:
        """Return whether `proposition` is one of `facts`, or an instance of a quantified one."""
        key = make_comparison_key(proposition)
        return key in self._fact_keys or key in map(make_comparison_key, self.list_instances(proposition))

    def list_instances(self, expression: Expr) -> list[Expr]:
        """Return instances of quantified facts about the entries and function values in `expression`."""
        if not self._quantified_facts:
            return []
        lookups = dict.fromkeys(node for node in walk(expression) if node.operator in LOOKUP_OPERATORS)
        for lookup in lookups:
            if lookup not in self._instances:
                self._instances[lookup] = [
                    instance
                    for fact in self._quantified_facts
                    for instance in self._instantiate(fact, lookup)
                ]
        return [instance for lookup in lookups for instance in self._instances[lookup]]

    def _instantiate(self, fact: Expr, lookup: Expr) -> Iterator[Expr]:
        """Yield instances of `fact` in which a subterm has the head and the arguments of `lookup`."""
        if not isinstance(fact, Binder):
            yield from split_conjuncts(fact)
            return
        patterns = [node for node in walk(fact.body) if node.args[:1] == lookup.args[:1]]
        values = dict.fromkeys(
            value
            for pattern in patterns
            for parameter, value in zip(pattern.args[1:], lookup.args[1:], strict=False)
            if parameter == fact.variable
        )
        for value in values:
            if self._is_evident_element(value, fact.operands[0]):
                try:
                    yield from self._instantiate(instantiate_body(fact, value), lookup)
                except CaptureError:
                    continue

    def _is_evident_element(self, value: Expr, domain: Expr) -> bool:
        try:
            is_typed = is_assignable(self.infer_type(value), self.infer_element_type(domain))
        except KernelError:
            return False
        if not (is_typed and self.is_deterministic(value) and self.is_defined(value)):
            return False
        return all(
            make_comparison_key(condition) in self._fact_keys
            or (
                get_comparator(condition) == "<="
                and is_finite_valued(condition)
                and infer_linear_sign(expand(condition.args[1] - condition.args[0]), self._bounds)
                in Sign.NONNEGATIVE
            )
            for condition in list_membership_conditions(value, domain)
        )

    def infer_sign(self, expression: Expr) -> Sign:
        """Return the signs that each entry of `expression` can have where all its subterms are finite."""
        if expression not in self._signs:
            sign = infer_structural_sign(self, expression)
            if sign not in (Sign.NEGATIVE, Sign.ZERO, Sign.POSITIVE):
                instances = [
                    bound for each in self.list_instances(expression) if (bound := self._make_bound(each))
                ]
                sign &= infer_linear_sign(expand(expression), self._bounds + instances)
            self._signs[expression] = sign
        return self._signs[expression]

    def has_sign(self, expression: Expr, sign: Sign) -> bool:
        return self.infer_sign(expression) in sign

    def is_evident(self, proposition: Expr) -> bool:
        """Return whether `proposition` is true wherever `list_conditions` of it hold.

        A claim of definedness is evident only if it is true wherever the operands of its term are finite.
        """
        link = orient_link(proposition)
        if link and match_integrality_claim(proposition) and self.infer_type(link[2]) is INTEGER:
            return True
        if self.is_fact(proposition):
            return True
        if (term := match_definedness_claim(proposition)) is not None:
            return any(all(map(self.is_established, each)) for each in list_sufficient_conditions(term))
        if isinstance(proposition, Binder):
            inner, variable = self.bind(proposition.operands[0])
            return inner.is_evident(instantiate_body(proposition, variable))
        if link is None:
            return False
        left, comparator, right = link
        difference = subtract(right, left)
        if comparator in COMPARATOR_SIGNS:
            return self.has_sign(difference, COMPARATOR_SIGNS[comparator]) or (
                comparator == "="
                and right == make_call(Operator.TRANSPOSE, left)
                and is_symmetric(self, left)
            )
        if comparator in ("prec", "preceq"):
            is_ordered = is_semidefinite(self, difference, is_strict=comparator == "prec")
            return is_ordered and is_symmetric(self, left)
        return False

    def list_open_conditions(self, expression: Expr) -> list[Expr]:
        """Return the conditions for `expression` to be finite that are not evident."""
        conditions = dict.fromkeys(proposition for proposition, _ in list_conditions(expression))
        return [proposition for proposition in conditions if not self.is_evident(proposition)]

    def is_defined(self, expression: Expr) -> bool:
        return not self.list_open_conditions(expression)

    def is_established(self, proposition: Expr) -> bool:
        """Return whether `proposition` is evidently defined and true."""
        return self.is_evident(proposition) and self.is_defined(proposition)

    def is_ordered(self, low: Expr | int, high: Expr | int) -> bool:
        return self.is_established(make_relation(low, "<=", high))
