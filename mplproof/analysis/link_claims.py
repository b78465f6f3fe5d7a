"""Builds the claim of one link: its readings, its hypotheses, its candidate premises and its caveats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mplproof.analysis.annotations.targets import LinkAnnotations
from mplproof.analysis.bounds import collect_free_variables, make_statement
from mplproof.analysis.caveats.context import find_context_caveats
from mplproof.analysis.caveats.notation import find_notation_caveats
from mplproof.analysis.caveats.objects import find_object_caveats
from mplproof.analysis.caveats.wording import find_wording_caveats
from mplproof.analysis.derivatives import find_derivative_caveats, list_derivative_readings
from mplproof.analysis.joint_typing import JointTyping, erase_type, type_jointly
from mplproof.analysis.prose.clauses import Link, ParsedSentence
from mplproof.analysis.readings import FormulaReader, Meaning, depends_on_base
from mplproof.analysis.scope.hypotheses import Hypothesis
from mplproof.analysis.scope.premise_store import Citations, PremiseStore
from mplproof.analysis.scope.selection import Selection, select_hypotheses
from mplproof.analysis.scope.table import ScopeTable
from mplproof.analysis.summary import DocumentSummary
from mplproof.core.caveats import Caveat
from mplproof.core.claims import Assumption, Claim, LinkContext
from mplproof.core.expressions import Expr
from mplproof.core.statements import LogBase, Statement
from mplproof.core.typecheck import get_type_variables
from mplproof.core.types import INTEGER, ScalarType, Type
from mplproof.syntax.tree import Chain

MAX_DEFINITION_DISTANCE = 5  # in paragraphs: beyond it, a name may have been reused

type Premises = list[tuple[Hypothesis, Assumption]]


@dataclass(frozen=True, slots=True)
class LinkInput:
    link: Link
    tree: Chain  # the link in an excerpt of its own
    sentences: Sequence[ParsedSentence]  # its own, and the next if there is one
    meanings: Sequence[Meaning]  # one for each reading
    local: Sequence[Hypothesis]  # of its sentence and its annotations; a later one prevails
    annotations: LinkAnnotations
    citations: Citations
    reader: FormulaReader


class ClaimBuilder:
    def __init__(self, scope: ScopeTable, store: PremiseStore, summary: DocumentSummary) -> None:
        self._scope, self._store, self._summary = scope, store, summary

    def build(self, claim: Claim, source: LinkInput) -> tuple[Claim, Selection]:
        """Return `claim` with the statements and the context of `source`, and the hypotheses selected."""
        sentence, meaning = source.link.sentence, source.meanings[0]
        names = frozenset().union(*[each.names for each in source.meanings])
        selection = select_hypotheses(names, sentence, source.local, self._scope)
        explicit = [(each, each.make_assumption(sentence)) for each in selection.explicit if each.formulas]
        candidates = self._find_candidates(source, selection, names)
        readings = [
            (formula, each)
            for each in source.meanings
            for formula in list_derivative_readings(each.formulas[0], selection.in_scope)
        ]
        typing = _type_with_premises(readings[0][0], meaning, [*explicit, *candidates], source.reader)
        explicit, candidates = _retype_premises(explicit, typing), _retype_premises(candidates, typing)
        statements = [_make_reading(readings[0][0], meaning, explicit, typing)]
        for formula, other in readings[1:]:
            other_typing = _type_with_premises(formula, other, explicit, source.reader)
            statements.append(
                _make_reading(formula, other, _retype_premises(explicit, other_typing), other_typing)
            )
        assumed = [assumption for _, assumption in explicit]
        assumed += source.reader.list_declarations(names, assumed)
        formulas = [
            *[formula for formula, _ in readings],
            *[*each.formulas for _, each in (*explicit, *candidates)],
        ]
        has_logarithm = any(map(depends_on_base, formulas))
        if has_logarithm and self._summary.log_base and not source.annotations.select("log"):
            assumed.append(self._summary.log_base)
        bases = _list_bases(source.reader.log_base, has_logarithm)
        context = self._make_context(
            claim.link or LinkContext(), source, statements[0], selection, candidates
        )
        statements = [statement._replace(base=base) for statement in statements for base in bases]
        built = claim._replace(readings=tuple(statements), assumed=tuple(assumed), link=context)
        return built, selection

    def _find_candidates(self, source: LinkInput, selection: Selection, names: frozenset[str]) -> Premises:
        """Return instances of definitions and earlier formulas, and the hypotheses on the names they add."""
        sentence, meaning = source.link.sentence, source.meanings[0]
        instances = self._store.find_candidates(
            meaning.formulas[0], meaning.types, sentence, source.local, source.citations
        )
        direct = [*selection.distant, *self._store.find_recent_steps(names, sentence, source.local)]
        if new_names := collect_free_variables(*each.formulas for _, each in instances) - names:
            further = select_hypotheses(new_names, sentence, source.local, self._scope).explicit
            direct += [each for each in further if each.formulas and each.names <= names | new_names]
        direct_formulas = {*each.formulas for each in direct}
        premises = [(each, each.make_assumption(sentence)) for each in direct]
        premises += [(origin, each) for origin, each in instances if each.formulas[0] not in direct_formulas]
        known = {*each.formulas for each in selection.explicit}
        unique = {
            each.formulas: (origin, each) for origin, each in premises if not known.issuperset(each.formulas)
        }
        return list(unique.values())

    def _make_context(
        self,
        context: LinkContext,
        source: LinkInput,
        statement: Statement,
        selection: Selection,
        candidates: Premises,
    ) -> LinkContext:
        link, names = source.link, statement.claim.free_variables
        used = [*selection.explicit, *[origin for origin, _ in candidates]]
        caveats = self._find_caveats(source, statement, selection, used)
        return context._replace(
            is_annotated=_is_annotated(source, statement, selection, caveats),
            direction=_get_direction(link),
            caveats=tuple(dict.fromkeys(caveats)),
            candidates=tuple(assumption for _, assumption in candidates),
            is_in_chain=len(link.clause.relation_kinds) > 1,
            has_stated_base=bool(source.reader.log_base),
            uses_earlier_definition=any(
                each.defined is not None and each.sentence is not link.sentence for each in used
            ),
            ranged=selection.ranged,
            quantified=selection.quantified,
            real=frozenset().union(*[each.real for each in selection.explicit]),
            binary=frozenset(
                name
                for name in names - selection.ranged
                if name.partition("_")[0] in self._summary.binary_letters
            ),
        )

    def _find_caveats(
        self, source: LinkInput, statement: Statement, selection: Selection, used: Sequence[Hypothesis]
    ) -> list[Caveat]:
        link, sentence, summary = source.link, source.link.sentence, self._summary
        numbers = frozenset().union(*[each.ranged for each in selection.explicit])
        caveats = [
            *[*meaning.caveats for meaning in source.meanings],
            *find_object_caveats(link, statement, source.reader.declarations, selection.ranged, summary),
            *find_notation_caveats(link, source.tree, statement.claim, numbers),
            *find_derivative_caveats(statement.claim, selection.in_scope, numbers),
            *find_wording_caveats(link, source.sentences[0], statement, summary),
            *find_context_caveats(link, statement.claim, source.sentences, selection, used, summary),
        ]
        for hypothesis in used:
            if hypothesis.defined is not None:
                caveats += hypothesis.caveats
                is_recent = 0 <= sentence.paragraph - hypothesis.sentence.paragraph <= MAX_DEFINITION_DISTANCE
                if not (is_recent or hypothesis.is_near(sentence)):
                    caveats.append(Caveat("distant-definition", f"`{hypothesis.text}` is far above"))
            elif hypothesis.caveats and hypothesis in selection.explicit:
                caveats.append(Caveat("unread-condition", f"`{hypothesis.text}` may have been misread"))
        return caveats


def _is_annotated(
    source: LinkInput, statement: Statement, selection: Selection, caveats: Sequence[Caveat]
) -> bool:
    """Return whether an annotation says that no hypothesis is missing. It must name each non-scalar."""
    names = statement.claim.free_variables
    annotated_names = frozenset().union(*[each.names for each in source.local if each.is_annotation])
    objects = {
        name for name, each in statement.variables if name in names and not isinstance(each, ScalarType)
    }
    if any(each.kind in ("for", "let") for each in source.annotations.own):
        return objects <= annotated_names | selection.quantified
    is_doubted = any(caveat.code in ("denied", "hypothetical") for caveat in caveats)
    return bool(names) and names <= annotated_names and not is_doubted


def _list_bases(stated_base: str | None, has_logarithm: bool) -> tuple[LogBase, ...]:
    """In base 10 each `log` has been rewritten with `ln`."""
    if stated_base:
        return ("2",) if stated_base == "2" else ("e",)
    return ("2", "e") if has_logarithm else ("e",)


def _type_with_premises(
    claim: Expr, meaning: Meaning, premises: Premises, reader: FormulaReader
) -> JointTyping:
    """Return a typing of `claim` and of those `premises` that give its variables the same ranks."""
    types: dict[str, Type] = dict(meaning.types)
    formulas = [claim, *meaning.implied]
    for hypothesis, assumption in premises:
        if _have_same_ranks(types, dict(assumption.variables)):
            integers = {
                name: each
                for name, each in assumption.variables
                if each is INTEGER and name in hypothesis.subjects
            }
            types = {**dict(assumption.variables), **types, **integers}
            formulas += assumption.formulas
    own_typing = JointTyping({formula: formula for formula in (claim, *meaning.implied)}, meaning.types, ())
    if len(formulas) == 1 + len(meaning.implied):
        return own_typing
    generated = {*get_type_variables(each) for each in meaning.types.values()}
    formulas = [
        formula
        for formula in formulas
        if formula not in meaning.implied or not formula.free_variables <= generated
    ]
    return type_jointly(formulas, types, reader.table) or own_typing


def _have_same_ranks(first: Mapping[str, Type], second: Mapping[str, Type]) -> bool:
    pairs = [(erase_type(first[name]), erase_type(second[name])) for name in first.keys() & second.keys()]
    return all(type(one) is type(other) for one, other in pairs)


def _retype_premises(premises: Premises, typing: JointTyping) -> Premises:
    retyped = []
    for hypothesis, assumption in premises:
        if all(formula in typing.formulas for formula in assumption.formulas):
            formulas = tuple(typing.formulas[formula] for formula in assumption.formulas)
            variables = make_statement(formulas[0], formulas[1:], typing.types).variables
            retyped.append((hypothesis, assumption._replace(formulas=formulas, variables=variables)))
    return retyped


def _make_reading(claim: Expr, meaning: Meaning, explicit: Premises, typing: JointTyping) -> Statement:
    implied = [typing.formulas[each] for each in meaning.implied if each in typing.formulas]
    given = [*implied, *[*assumption.formulas for _, assumption in explicit]]
    statement = make_statement(typing.formulas[claim], given, typing.types)
    names = {name for name, _ in statement.variables}
    sizes = [each for each in typing.implied if each.free_variables <= names and each not in given]
    return statement._replace(given=(*sizes, *statement.given))


def _get_direction(link: Link) -> str:
    """Return the direction of the other links of the chain: "<", ">", "=", or "" if they have none."""
    kinds = link.clause.relation_kinds
    directions = {kind[0] for index, kind in enumerate(kinds) if index != link.index} & set("<=>")
    directions = directions - {"="} or directions
    return directions.pop() if len(directions) == 1 else ""
