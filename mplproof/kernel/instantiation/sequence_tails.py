"""Shows that the finite tables of a model extend to sequences that meet hypotheses on every index.

Constant tails. An unlisted entry repeats the nearest listed one before it (or the first), or is 0. If
the index t occurs only as `t + c` in entries, the hypothesis is the same proposition for all large t,
so checking finitely many t checks all.

Recurrences. A hypothesis `x[t + k] = F`, `<= F` or `>= F` holds beyond the table if x[t + k] is defined
as F there (for `<` and `>`, as a smaller or a larger value).
That needs F to be defined, and the definitions to be well-founded. Sign analysis gives an
invariant of each sequence by induction, which also proves hypotheses such as `x[t] > 0`.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from mplproof.core.expressions import (
    INFINITY,
    Apply,
    Binder,
    Expr,
    Number,
    Relation,
    Variable,
    make_call,
    split_links,
)
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import SIGNS
from mplproof.kernel.instantiation.arrays import ZERO, make_scalar, map_entries
from mplproof.kernel.instantiation.binders import INFINITIES
from mplproof.kernel.instantiation.errors import UndefinedError
from mplproof.kernel.instantiation.expansion import Expander, select_outcome
from mplproof.kernel.instantiation.indices import Recurrence, find_recurrence, parse_index
from mplproof.kernel.instantiation.propositions import enumerate_scopes, get_bare_tables, is_true
from mplproof.kernel.instantiation.signs import POSITIVE, ZERO_ONLY, Signs, get_value_signs, infer_signs
from mplproof.kernel.instantiation.values import (
    EMPTY_SCOPE,
    RandomValue,
    Table,
    TableKey,
    Value,
    make_index_key,
)


class _IndexedLink(NamedTuple):
    """`link` holds for every integer `index_name >= low`."""

    link: Expr
    index_name: str
    low: int


def is_unbounded_range(domain: Expr) -> bool:
    is_range = domain.operator is Operator.RANGE
    return domain.operator is Operator.INTEGERS or (
        is_range and any(end in INFINITIES for end in domain.args)
    )


def has_unbounded_index(proposition: Expr) -> bool:
    return any(
        node.operator is Operator.FORALL and is_unbounded_range(node.args[2]) for node in walk(proposition)
    )


def require_extension(expander: Expander, hypotheses: Sequence[Expr], has_bare_tables: bool) -> None:
    """Raise `KernelError` unless the tables extend to sequences that satisfy all `hypotheses`.

    With `has_bare_tables`, another hypothesis is on every entry, so a new entry must copy a listed one.
    """
    names = frozenset().union(*[each.free_variables for each in hypotheses]) & expander.real_sequence_names
    zero_options = dict.fromkeys([frozenset[str](), names, *[frozenset([name]) for name in sorted(names)]])
    strategies = list(itertools.product(zero_options, (False, True)))
    reasons = []
    for zero_names, uses_recurrences in strategies[:1] if has_bare_tables else strategies:
        tails = _Tails(expander, hypotheses, zero_names)
        expander.extend_table, listed_cache = tails.get_entry, expander.cache.copy()
        try:
            return tails.check_recurrences() if uses_recurrences else tails.check_constant_tails()
        except (KernelError, UndefinedError) as error:
            reasons.append(error.reason if isinstance(error, UndefinedError) else str(error))
        finally:
            expander.extend_table, expander.cache = None, listed_cache
    raise KernelError(f"the model is not known to meet a hypothesis at every index: {reasons[:2][-1]}")


class _Tails:
    """One extension of the tables. The sequences in `zero_names` are 0 after their last listed entry."""

    def __init__(self, expander: Expander, hypotheses: Sequence[Expr], zero_names: frozenset[str]) -> None:
        self.expander, self.hypotheses, self.zero_names = expander, hypotheses, zero_names
        self.rules: dict[str, tuple[_IndexedLink, Recurrence]] = {}
        self.extended: dict[tuple[str, int], Value] = {}
        entries = [node for each in hypotheses for node in walk(each) if node.operator is Operator.ENTRY]
        names = frozenset().union(*[each.free_variables for each in hypotheses])
        heads = {entry.args[0] for entry in entries}
        self.tables = {
            name: value
            for name in names
            if isinstance(value := expander.variables[name], Table)
            and value.vector is None
            and value.entries
            and Variable(name) in heads
        }
        shifts = [
            parsed.shift for entry in entries for index in entry.args[1:] if (parsed := parse_index(index))
        ]
        listed = [Fraction(0)]
        listed += [*indices for table in self.tables.values() for indices, _ in table.entries]
        margin = max(map(abs, shifts), default=0) + 1
        # For t outside [first, last], every index t + c is outside all tables.
        self.first, self.last = math.floor(min(listed)) - margin, math.ceil(max(listed)) + margin

    def get_entry(self, table: Table, key: TableKey) -> Value:
        if self.tables.get(table.name) is not table:
            raise KernelError(f"the table of {table.name} lacks an entry")
        indices = key[0]
        if table.name in self.rules and indices > max(table.entries)[0]:
            (_, index_name, low), recurrence = self.rules[table.name]
            if len(indices) != 1 or indices[0].denominator != 1:
                raise KernelError(f"the recurrence for {table.name} needs one integer index")
            if indices[0] - recurrence.shift >= low:
                return self._apply_rule(recurrence, index_name, int(indices[0]))
        if table.name in self.zero_names and len(indices) == 1 and indices > max(table.entries)[0]:
            listed_value = select_outcome(next(iter(table.entries.values())), EMPTY_SCOPE)
            return map_entries(lambda _: ZERO, self.expander.to_array(listed_value))
        nearest = []
        for position, index in enumerate(indices):
            listed = [each[position] for each, _ in table.entries if len(each) == len(indices)]
            nearest.append(max([each for each in listed if each <= index], default=min(listed, default=0)))
        if make_index_key(*nearest) not in table.entries:
            raise KernelError(f"the table of {table.name} lacks an entry")
        return table.entries[make_index_key(*nearest)]

    def _is_halving(self, recurrence: Recurrence) -> bool:
        entries = self.tables[recurrence.sequence].entries
        return (
            recurrence.comparator == "<" and get_value_signs(self.expander, entries[max(entries)]) == POSITIVE
        )

    def _get_defining_formula(self, recurrence: Recurrence) -> Expr:
        """Return a value that satisfies the relation. F/2 < F needs F > 0: see `_find_invariants`."""
        if self._is_halving(recurrence):
            return recurrence.formula / 2
        offset = {"<": -1, ">": 1}.get(recurrence.comparator)
        return recurrence.formula + offset if offset else recurrence.formula

    def _apply_rule(self, recurrence: Recurrence, index_name: str, index: int) -> Value:
        key = recurrence.sequence, index
        if key not in self.extended:
            scope = EMPTY_SCOPE.bind(index_name, make_scalar(Number(index - recurrence.shift)))
            scopes = enumerate_scopes(self.expander, recurrence.formula, scope)
            formula = self._get_defining_formula(recurrence)
            values = tuple([self.expander.expand_array(formula, each) for each in scopes])
            if len(values) > 1 and recurrence.sequence not in self.expander.random_names:
                raise KernelError(f"the recurrence for {recurrence.sequence} is random")
            self.extended[key] = RandomValue(values) if len(values) > 1 else values[0]
        return self.extended[key]

    def check_constant_tails(self) -> None:
        for hypothesis in self.hypotheses:
            self._require_true(self._truncate_quantifiers(hypothesis))

    def check_recurrences(self) -> None:
        links = [*self._split_hypothesis(hypothesis) for hypothesis in self.hypotheses]
        self.last = max([self.last, *[indexed.low for indexed in links]])
        for indexed in sorted(links, key=lambda each: _get_comparator(each.link) != "="):
            recurrence = find_recurrence(indexed.link, indexed.index_name)
            is_varying = recurrence and indexed.index_name in recurrence.formula.free_variables
            if (
                recurrence
                and is_varying
                and recurrence.sequence in self.expander.real_sequence_names - self.zero_names
                and recurrence.sequence in self.tables
            ):
                self.rules.setdefault(recurrence.sequence, (indexed, recurrence))
        self._require_well_founded()
        for link, index_name, low in links:
            finite_range = make_call(Operator.RANGE, low, self.last + 1)
            self._require_true(make_call(Operator.FORALL, link, Variable(index_name), finite_range))
        invariants = self._find_invariants()
        defining_links = [indexed for indexed, _ in self.rules.values()]
        for indexed in links:
            if indexed not in defining_links:
                self._require_true_in_tail(indexed, invariants)

    def _require_true(self, proposition: Expr) -> None:
        if not all(
            is_true(self.expander, proposition, each) for each in enumerate_scopes(self.expander, proposition)
        ):
            raise KernelError("it fails at some index")

    def _truncate_quantifiers(self, proposition: Expr) -> Expr:
        """Return a proposition over finite ranges that implies `proposition` for constant tails."""
        if proposition.operator is Operator.IMPLIES:
            return proposition.with_args(
                *proposition.args[:-1], self._truncate_quantifiers(proposition.args[-1])
            )
        if not isinstance(proposition, Binder) or proposition.operator is not Operator.FORALL:
            return proposition
        body, variable, domain = (
            self._truncate_quantifiers(proposition.body),
            proposition.variable,
            proposition.operands[0],
        )
        if is_unbounded_range(domain):
            if variable.name in self._freeze_entries(proposition.body, variable.name).free_variables:
                raise KernelError(f"{variable.name} occurs outside an index")
            low, high = domain.args or (-INFINITY, INFINITY)
            first = make_call(Operator.MIN, self.first, self.first if high == INFINITY else high)
            last = make_call(Operator.MAX, self.last, self.last if low == -INFINITY else low)
            domain = make_call(
                Operator.RANGE, first if low == -INFINITY else low, last if high == INFINITY else high
            )
        return proposition.with_args(body, variable, domain)

    def _freeze_entries(self, node: Expr, index_name: str) -> Expr:
        """Replace each index `index_name + c` of a sequence with a constant tail by an index in the tail."""
        if index_name not in node.free_variables:
            return node
        if isinstance(node, Binder) and node.variable.name in (index_name, *self.tables):
            raise KernelError(f"{node.variable.name} is bound twice")
        match node:
            case Apply(Operator.ENTRY, (Variable(name), *indices)) if name in self.tables.keys() - self.rules:
                parsed = map(parse_index, indices)
                is_frozen = [each is not None and each.name == index_name for each in parsed]
                frozen = [
                    Number(self.last) if flag else index
                    for flag, index in zip(is_frozen, indices, strict=True)
                ]
                return node.with_args(node.args[0], *frozen)
        return node.with_args(*[self._freeze_entries(arg, index_name) for arg in node.args])

    def _split_hypothesis(self, hypothesis: Expr) -> list[_IndexedLink]:
        match hypothesis:
            case Binder(Operator.FORALL, Relation() as body, variable, (Apply(Operator.RANGE, (low, high)),)):
                if (
                    high == INFINITY
                    and variable.name not in self.tables
                    and not get_bare_tables(self.expander, body)
                ):
                    start = self.expander.expand_integer(low)
                    return [_IndexedLink(link, variable.name, start) for link in split_links(body)]
        raise KernelError("a recurrence needs relations over one index with a lower limit")

    def _require_well_founded(self) -> None:
        """Require every cycle of dependencies between recurrences to lower the index (Floyd-Warshall)."""
        names = list(self.rules)
        offsets = dict.fromkeys(itertools.product(names, repeat=2), -math.inf)
        for name, (indexed, recurrence) in self.rules.items():
            for other, shift in self._find_dependencies(recurrence.formula, {indexed.index_name: 0}):
                offsets[name, other] = max(offsets[name, other], shift - recurrence.shift)
        for middle, start, end in itertools.product(names, repeat=3):
            offsets[start, end] = max(offsets[start, end], offsets[start, middle] + offsets[middle, end])
        if any(offsets[name, name] >= 0 for name in names):
            raise KernelError("a recurrence is circular")

    def _find_dependencies(self, node: Expr, max_shifts: Mapping[str, int]) -> Iterator[tuple[str, int]]:
        """Yield each recursively defined sequence in `node` with a c such that its index is at most t + c.

        `max_shifts` has such a c for each index variable.
        """
        if node.free_variables.isdisjoint(self.rules):
            return
        match node:
            case Apply(Operator.ENTRY, (Variable(name), index)) if name in self.rules:
                parsed = parse_index(index)
                if parsed and parsed.name is not None and parsed.name in max_shifts:
                    yield name, max_shifts[parsed.name] + parsed.shift
                elif (
                    not parsed or parsed.name or make_index_key(parsed.shift) not in self.tables[name].entries
                ):
                    raise KernelError(f"an index of {name} in a recurrence is not of the form t + c")
            case Variable(name):
                raise KernelError(f"{name} needs one index in a recurrence")
            case Binder(operator, body, variable, operands):
                inner_shifts = {name: shift for name, shift in max_shifts.items() if name != variable.name}
                high = parse_index(operands[-1]) if operator is Operator.SUM else None
                if high and high.name is not None and high.name in max_shifts:
                    inner_shifts[variable.name] = max_shifts[high.name] + high.shift
                yield from self._find_dependencies(body, inner_shifts)
                for operand in operands:
                    yield from self._find_dependencies(operand, max_shifts)
            case _:
                for arg in node.args:
                    yield from self._find_dependencies(arg, max_shifts)

    def _infer_tail_signs(self, node: Expr, index_name: str, invariants: Mapping[str, Signs]) -> Signs:
        """Return the signs of `node` for all values of `index_name` above `self.last`, which is positive."""
        frozen = self._freeze_entries(node, index_name)
        return infer_signs(self.expander, frozen, {index_name: POSITIVE}, invariants)

    def _find_invariants(self) -> dict[str, Signs]:
        """Return for each sequence the signs of all its entries: the least set that its rule preserves."""
        invariants = {}
        for name, table in self.tables.items():
            values = [
                *table.entries.values(),
                *[value for key, value in self.extended.items() if key[0] == name],
            ]
            if name in self.expander.real_sequence_names:
                invariants[name] = frozenset().union(
                    *[get_value_signs(self.expander, each) for each in values]
                )
        invariants |= {name: invariants[name] | ZERO_ONLY for name in self.zero_names & invariants.keys()}
        while True:
            previous = invariants.copy()
            for name, (indexed, recurrence) in self.rules.items():
                signs = self._infer_tail_signs(
                    self._get_defining_formula(recurrence), indexed.index_name, invariants
                )
                if self._is_halving(recurrence) and signs != POSITIVE:
                    raise KernelError(f"the upper bound on {name} is not known to stay positive")
                invariants[name] |= signs
            if invariants == previous:
                return invariants

    def _require_true_in_tail(self, indexed: _IndexedLink, invariants: Mapping[str, Signs]) -> None:
        link, index_name, _ = indexed
        if index_name not in self._freeze_entries(link, index_name).free_variables:
            return  # it is the same proposition as at `self.last + 1`
        signs = self._infer_tail_signs(link.args[0] - link.args[1], index_name, invariants)
        if not signs <= set(SIGNS.get(_get_comparator(link), ())):
            raise KernelError("it does not follow from the signs of the entries")


def _get_comparator(link: Expr) -> str:
    assert isinstance(link, Relation)
    return link.comparators[0]
