"""The source of one Rocq file: statements at the top, then generated lemmas, then the theorems."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from textwrap import indent
from typing import NamedTuple

from mplproof.certificates.rocq import LIBRARY_DIRECTORY, LIBRARY_MODULES, LIBRARY_NAMESPACE, ExportError
from mplproof.certificates.rocq.context import LemmaStore
from mplproof.certificates.rocq.counterexamples import prove_negation, prove_undefinedness
from mplproof.certificates.rocq.derivation import add_goal_lemma
from mplproof.certificates.rocq.statements import format_comment, format_statement, format_undefinedness
from mplproof.core.evidence import Outcome, Point, Step, make_contradiction
from mplproof.core.expressions import Expr
from mplproof.core.statements import Statement, is_scalar
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import make_goal

DEFINED_NAME = re.compile(r"^ *(?:Lemma|Theorem|Definition|Variant|Ltac) (\w+)", re.MULTILINE)


class RocqTheorem(NamedTuple):
    """The `proposition` called `name`, or its negation if `is_refuted`, with the `proof` of that."""

    name: str
    description: str
    proposition: str
    proof: str
    is_refuted: bool = False


class SourceFile:
    """Collects the theorems of one file. A method that raises `ExportError` adds none."""

    def __init__(self) -> None:
        self._store = LemmaStore()
        self.theorems: list[RocqTheorem] = []

    def add_outcome(self, name: str, description: str, statement: Statement, outcome: Outcome) -> None:
        """Add the theorem that the proved, vacuous, refuted or undefined `outcome` claims of `statement`."""
        if outcome.verdict in ("refuted", "undefined"):
            self.add_counterexample(
                name, f"{description} It is false.", statement, outcome.point or {}, outcome.link or 0
            )
        elif outcome.proof is None:
            raise ExportError("it has no certificate")
        elif outcome.verdict == "vacuous":
            description = f"{description} Its hypotheses contradict each other."
            self.add_proof(name, description, make_contradiction(statement), outcome.proof)
        else:
            self.add_proof(name, description, statement, outcome.proof)

    def add_proof(self, name: str, description: str, statement: Statement, proof: Step) -> None:
        proposition = _format_scalar_statement(statement)
        with _report_limits():
            lemma = add_goal_lemma(self._store, make_goal(statement), proof)
        self.theorems.append(RocqTheorem(name, description, proposition, lemma))

    def add_counterexample(
        self, name: str, description: str, statement: Statement, point: Point, link_index: int
    ) -> None:
        proposition = _format_scalar_statement(statement)
        with _report_limits():
            proof = prove_negation(self._store, make_goal(statement), point, statement.base, link_index)
        self.theorems.append(RocqTheorem(name, description, proposition, proof, is_refuted=True))

    def add_undefinedness(self, name: str, statement: Statement, point: Point, expression: Expr) -> None:
        """Add the theorem that `expression`, a part of `statement`, has no value at `point`."""
        values = {name: point[name] for name, _ in statement.variables if name in expression.free_variables}
        proposition = format_undefinedness(expression, values, statement.base)
        with _report_limits():
            proof = prove_undefinedness(self._store, expression, values, statement.base)
        self.theorems.append(
            RocqTheorem(name, "The part of the claim that has no value.", proposition, proof)
        )

    def format_source(self, header: str) -> str:
        """Return the text of the file, which starts with the comment `header`."""
        definitions = [
            f"{format_comment(theorem.description)}\nDefinition {theorem.name}_statement : Prop :=\n"
            f"{indent(theorem.proposition, '  ')}."
            for theorem in self.theorems
        ]
        lemmas = "\n".join(self._store.list_used_lemmas(theorem.proof for theorem in self.theorems))
        conclusions = [
            f"Theorem {theorem.name} : {'~ ' if theorem.is_refuted else ''}{theorem.name}_statement.\n"
            f"Proof. exact {theorem.proof}. Qed."
            for theorem in self.theorems
        ]
        modules = _list_required_modules("\n".join([lemmas, *conclusions]))
        sections = [
            format_comment(header),
            f"Require Import Reals.\nFrom {LIBRARY_NAMESPACE} Require Import Semantics.",
            "Section Statements.\nImport Formula.",
            *definitions,
            "End Statements.",
            format_comment("The rest of this file is a generated proof. Its theorems are at the end."),
            f"From {LIBRARY_NAMESPACE} Require Import {' '.join(modules)}.",
            lemmas,
            *conclusions,
        ]
        return "\n\n".join(filter(None, sections)) + "\n"


def _format_scalar_statement(statement: Statement) -> str:
    if not is_scalar(statement):
        raise ExportError("only statements about real and integer variables, with finite sums, are exported")
    return format_statement(statement)


@contextmanager
def _report_limits() -> Iterator[None]:
    """Turn an exceeded limit of the kernel's algebra, which the exporter reuses, into an `ExportError`."""
    try:
        yield
    except KernelError as error:
        raise ExportError(f"the translation of the proof failed: {error}") from error
    except RecursionError as error:
        raise ExportError("the proof is nested too deeply") from error


@cache
def _list_defined_names(module: str) -> frozenset[str]:
    return frozenset(DEFINED_NAME.findall((LIBRARY_DIRECTORY / f"{module}.v").read_text("utf-8")))


def _list_required_modules(source: str) -> list[str]:
    """Return the library modules that define an identifier of `source`, since each takes time to load."""
    identifiers = set(re.findall(r"\w+", source))
    return [module for module in LIBRARY_MODULES if not identifiers.isdisjoint(_list_defined_names(module))]
