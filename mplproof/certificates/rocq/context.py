"""The lemmas of one generated file, and the cell on which a proof term is valid."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.formulas import name_real
from mplproof.certificates.rocq.terms import Term, list_bounds
from mplproof.core.expressions import Expr
from mplproof.kernel.algebra.cells import Cell, SignGoal
from mplproof.kernel.algebra.rational_functions import RationalFunction, make_variable, sum_all

LEMMA_NAME = re.compile(r"\bstep[0-9]+\b")

type Parameter = tuple[str, str]  # an identifier and its type
type SignKey = tuple[Cell, RationalFunction, bool]


class Witness(NamedTuple):
    """A `proof` of `0 < term`, or of `0 <= term` unless `strict`."""

    term: Term
    proof: str
    strict: bool


class SignFact(NamedTuple):
    """A sign subgoal of the certificate, with its lemma's name or the error that prevented its export."""

    goal: SignGoal
    lemma: str | ExportError


@dataclass
class LemmaStore:
    """The state of the export of one file."""

    lemmas: dict[str, str] = field(default_factory=dict)  # the source of each, by name, in dependency order
    names_by_signature: dict[str, str] = field(default_factory=dict)
    hypothesis_names: dict[Expr, str] = field(default_factory=dict)
    sign_facts: dict[RationalFunction, list[SignFact]] = field(default_factory=dict)
    witnesses: dict[SignKey, Witness] = field(default_factory=dict)
    pending_searches: set[SignKey] = field(default_factory=set)
    failed_searches: set[SignKey] = field(default_factory=set)
    cycle_count: int = 0  # of sign searches that stopped because they were already pending

    def add_lemma(
        self, parameters: Sequence[Parameter], statement: str, build_script: Callable[[], str]
    ) -> str:
        """Return the name of the lemma `statement`. Call `build_script` for its tactics only if it is new."""
        signature = f"{format_parameters(parameters)} : {statement}"
        if signature not in self.names_by_signature:
            script = build_script()
            name = self.names_by_signature[signature] = f"step{len(self.lemmas)}"
            self.lemmas[name] = f"Lemma {name} {signature}.\nProof. {script} Qed."
        return self.names_by_signature[signature]

    def get_hypothesis_name(self, link: Expr) -> str:
        """Return the identifier that the hypothesis `link` has wherever it is in scope."""
        return self.hypothesis_names.setdefault(link, f"given{len(self.hypothesis_names)}")

    def list_used_lemmas(self, proofs: Iterable[str]) -> list[str]:
        """Return the source of each lemma that `proofs` depend on, in dependency order."""
        used_names = {name for proof in proofs for name in LEMMA_NAME.findall(proof)}
        for name, source in reversed(self.lemmas.items()):
            if name in used_names:
                used_names.update(LEMMA_NAME.findall(source))
        return [source for name, source in self.lemmas.items() if name in used_names]


class Context(NamedTuple):
    """A scope in which `cell`'s variables and bounds have the identifiers that `list_parameters` gives.

    It is also a `SignOracle` that records no obligation, since Rocq checks each sign that a proof uses.
    """

    store: LemmaStore
    cell: Cell

    def on_cell(self, cell: Cell) -> Context:
        return Context(self.store, cell)

    def restrict_to(self, names: frozenset[str]) -> Context:
        """Return the context of the variables `names` and those that their bounds depend on."""
        goal = SignGoal(self.cell, sum_all(map(make_variable, names)), False)
        return self.on_cell(goal.drop_unused_variables().cell)

    def list_parameters(self) -> list[Parameter]:
        variables = [(name_real(name), "R") for name in self.cell.names]
        return variables + [(bound.hypothesis, bound.proposition) for bound in list_bounds(self.cell)]

    def add_lemma(self, statement: str, build_script: Callable[[], str]) -> str:
        """Return a proof of `statement` that applies a lemma on this cell."""
        parameters = self.list_parameters()
        name = self.store.add_lemma(parameters, statement, build_script)
        return format_application(name, *[identifier for identifier, _ in parameters])

    def get_sample_sign(self, function: RationalFunction) -> int:
        return self.cell.get_sample_sign(function)

    def require_strict_sign(self, function: RationalFunction) -> int:
        return self.cell.get_sample_sign(function)

    def is_trivially_positive(self, function: RationalFunction, strict: bool) -> bool:
        return self.cell.is_trivially_positive(function, strict)


def format_application(function: str, *arguments: object) -> str:
    return f"({function} {' '.join(map(str, arguments))})" if arguments else function


def format_parameters(parameters: Iterable[Parameter]) -> str:
    return " ".join(f"({identifier} : {type_text})" for identifier, type_text in parameters)


def format_abstraction(parameters: Sequence[Parameter], body: str) -> str:
    return f"(fun {format_parameters(parameters)} => {body})" if parameters else body


def format_sign(term: Term, strict: bool) -> str:
    return f"0 {'<' if strict else '<='} {term}"
