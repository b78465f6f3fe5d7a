"""The theorems of `Facts.v`, which replace the certificate's proof of a goal with the same statement."""

import re
from functools import cache
from typing import NamedTuple

from mplproof.certificates.rocq import LIBRARY_DIRECTORY
from mplproof.certificates.rocq.formulas import get_ordered_sides
from mplproof.certificates.rocq.statements import format_statement
from mplproof.core.expressions import Expr, Relation, Variable, split_links
from mplproof.core.statements import Statement
from mplproof.core.traversal import substitute
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.typecheck import get_comparator

THEOREM = re.compile(r"^Theorem (\w+) : (forall ([\w ]+) : R,.*?)\.\nProof", re.MULTILINE | re.DOTALL)


class LibraryFact(NamedTuple):
    name: str
    proposition: list[str]  # split at white space
    variable_names: list[str]


@cache
def _read_facts() -> list[LibraryFact]:
    source = (LIBRARY_DIRECTORY / "Facts.v").read_text("utf-8")
    return [
        LibraryFact(name, proposition.split(), names.split())
        for name, proposition, names in THEOREM.findall(source)
    ]


def _orient_relation(relation: Expr) -> Expr:
    """Return a single inequality with its smaller side first, and any other `relation` unchanged."""
    if len(split_links(relation)) > 1:
        return relation
    return Relation(get_ordered_sides(relation), (get_comparator(relation).replace(">", "<"),))


def find_library_fact(goal: RelationGoal) -> str | None:
    """Return the name of the theorem that states `goal`, apart from the names of its variables."""
    if goal.cell.fibres or goal.fixed_values:
        return None
    for fact in _read_facts():
        if len(fact.variable_names) == len(goal.variables):
            pairs = list(zip(goal.variables, fact.variable_names, strict=True))
            renaming = {old: Variable(new) for (old, _), new in pairs}
            claim, *given = (
                _orient_relation(substitute(link, renaming)) for link in (goal.claim, *goal.given)
            )
            renamed = Statement(
                tuple((new, declared_type) for (_, declared_type), new in pairs), tuple(given), claim
            )
            if format_statement(renamed).split() == fact.proposition:
                return fact.name
    return None
