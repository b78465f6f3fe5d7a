"""An edited statement as a change to the source text. The changed text is read again before it is offered."""

import copy
import re
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from mplproof.core.caveats import Provenance
from mplproof.core.claims import Claim
from mplproof.core.expressions import Binder, Expr, Variable, split_links
from mplproof.core.results import Edit
from mplproof.core.source import Excerpt, Location
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.core.typecheck import TypeCheckError, check_statement
from mplproof.elaboration.reader import Context, read_definition, read_statement
from mplproof.repair.mutations.base import make_statement_tree
from mplproof.repair.source_edits.file_edits import FileMapper
from mplproof.repair.source_edits.printing import Style
from mplproof.repair.source_edits.splices import Splice, SpliceError, apply_splices
from mplproof.repair.source_edits.summaries import summarize_difference, summarize_splices
from mplproof.repair.source_edits.tree_diff import PARAMETER, TreeDiffer
from mplproof.syntax.errors import ReadError
from mplproof.syntax.printers.plain import format_plain
lazy from mplproof.elaboration.papers import elaborate
lazy from mplproof.elaboration.symbol_table import Symbol, SymbolTable
lazy from mplproof.elaboration.usage import collect_usage
lazy from mplproof.syntax.clauses import parse_formula

_HYPOTHESES_END = re.compile(r"\s*(?::|\\colon)[^:]*$")


class RewrittenClaim(NamedTuple):
    readings: tuple[Statement, ...]  # of the new text, the intended one first
    text: str
    summary: str
    edits: tuple[Edit, ...] = ()
    is_local: bool = False  # the edits make the whole change, and affect no other claim


def rewrite_claim(
    claim: Claim, old: Statement, new: Statement, is_intended: Callable[[Statement], bool]
) -> RewrittenClaim:
    """Return the text of `claim` with `new` for its reading `old`, in the least ambiguous style.

    `is_intended` says whether a reading of an edited text is equivalent to `new`.
    """
    context = claim.context or Context(base=old.base, latex=claim.is_in_paper)
    formulas = [old.claim, *[_locate_parameters(old.claim, context)] * bool(context.definitions)]
    attempts: list[RewrittenClaim] = []
    for style, formula in product(Style, formulas):
        differ = TreeDiffer(make_statement_tree(old._replace(claim=formula)), context.latex, style)
        try:
            claim_splices = list(dict.fromkeys(differ.diff(formula, new.claim)))
            splices = claim_splices + list(dict.fromkeys(_splice_hypotheses(claim, old, new, differ)))
            readings = _read_edited_claim(claim, new, splices, context)
        except ReadError, SpliceError:
            continue
        if (intended := next(filter(is_intended, readings), None)) is not None:
            format_hypothesis = differ.make_printer(claim.excerpt).format_hypothesis
            summary = summarize_splices(claim_splices, old, new, format_hypothesis)
            # In a paper the hypotheses are no part of the formula, and are only shown before it.
            shown = [
                format_hypothesis(each) for each in new.given if claim.is_in_paper and each not in old.given
            ]
            attempts.append(_make_result(claim, (intended, *readings), splices, summary, shown))
            if len(readings) <= max(1, len(claim.readings)):
                break
    if attempts:
        return min(attempts, key=lambda attempt: len(attempt.readings))
    return RewrittenClaim((new,), format_plain(new), summarize_difference(old, new))


def _read_edited_claim(
    claim: Claim, new: Statement, splices: list[Splice], context: Context
) -> tuple[Statement, ...]:
    text = apply_splices(claim.excerpt, splices)
    if not claim.is_in_paper:
        return read_statement(text, _update_definitions(context, splices))
    if claim.context is None:
        return tuple(_read_link(text, new))
    readings = read_statement(text, _update_definitions(context, splices))
    return tuple(new._replace(claim=reading.claim, base=reading.base) for reading in readings)


def _read_link(text: str, statement: Statement) -> Iterator[Statement]:
    """Yield `statement` with each reading of the link `text` that has its types as the claim."""
    trees = [clause.tree for clause in parse_formula(Excerpt(text))]
    symbols = [Symbol(name, declared, Provenance.STATED) for name, declared in statement.variables]
    table: SymbolTable = collect_usage(trees).declare(*symbols)
    for reading in elaborate(trees, table) if len(trees) == 1 else ():
        for link in reading.formulas[0].expressions[:1]:
            candidate = statement._replace(claim=link)
            try:
                check_statement(candidate)
            except TypeCheckError:
                continue
            yield candidate


def _make_result(
    claim: Claim,
    readings: tuple[Statement, ...],
    splices: list[Splice],
    summary: str,
    shown_hypotheses: list[str],
) -> RewrittenClaim:
    edit_groups = [FileMapper(splice.excerpt).make_edits(splice) for splice in splices]
    is_editable = all(edit_groups) and not shown_hypotheses
    edits = tuple(sorted(*group for group in edit_groups)) if is_editable else ()
    excerpts = dict.fromkeys([claim.excerpt, *[splice.excerpt for splice in splices]])
    text = ", where ".join(apply_splices(excerpt, splices).strip() for excerpt in excerpts)
    if shown_hypotheses:
        text = f"for {', '.join(shown_hypotheses)}: {text}"
    return RewrittenClaim(
        tuple(dict.fromkeys(readings)), text, summary, edits, bool(edits) and len(excerpts) == 1
    )


def _get_hypothesis_location(hypothesis: Expr) -> Location | None:
    return (
        _get_hypothesis_location(hypothesis.body) if isinstance(hypothesis, Binder) else hypothesis.location
    )


def _splice_hypotheses(claim: Claim, old: Statement, new: Statement, differ: TreeDiffer) -> Iterator[Splice]:
    """Edit in place each hypothesis that has its own text in `claim`, and append any other."""
    if claim.is_in_paper:
        return
    excerpt, appended = claim.excerpt, list(new.given[len(old.given) :])
    locations = map(_get_hypothesis_location, old.given)
    own_spans = [location.span for location in locations if location and location.excerpt == excerpt]
    for before, after in zip(old.given, new.given, strict=False):
        if before == after:
            continue
        location = _get_hypothesis_location(before)
        try:
            if location is None or location.excerpt != excerpt or own_spans.count(location.span) > 1:
                raise SpliceError
            yield from differ.diff(before, after)
        except SpliceError:
            appended += [link for link in split_links(after) if link not in split_links(before)]
    if appended and old.claim.location:
        text = ", ".join(map(differ.make_printer(excerpt).format_hypothesis, appended))
        prefix = excerpt.text[: old.claim.location.span[0]]
        if colon := _HYPOTHESES_END.search(prefix):
            yield Splice(excerpt, (colon.start(), colon.start()), f", {text}")
        else:
            indentation = len(prefix) - len(prefix.lstrip())
            yield Splice(excerpt, (indentation, indentation), f"for {text}: ")


def _locate_parameters(formula: Expr, context: Context) -> Expr:
    """Return `formula` with each argument of a definition located at that definition's parameter."""
    templates = {
        (node.location, node.operator): (definition.parameters, node)
        for definition in context.definitions.values()
        for node in walk(definition.bodies[0])
        if node.location and node.args
    }

    def relocate(node: Expr) -> Expr:
        parameters, template = (
            templates.get((node.location, node.operator), ((), node)) if node.location else ((), node)
        )
        if len(template.args) != len(node.args):
            return node
        args = []
        for arg, slot in zip(node.args, template.args, strict=True):
            if isinstance(slot, Variable) and slot.name in parameters:
                args.append(copy.copy(arg))
                args[-1].location, args[-1].text = slot.location, PARAMETER
            else:
                args.append(relocate(arg))
        return node.with_args(*args)

    return relocate(formula)


def _update_definitions(context: Context, splices: list[Splice]) -> Context:
    """Return `context` with its definitions read again, from the first one that `splices` edit."""
    edited_excerpts, has_changed = {splice.excerpt for splice in splices}, False
    updated = context._replace(definitions={})
    for definition in context.definitions.values():
        location = definition.bodies[0].location
        has_changed = has_changed or (location is not None and location.excerpt in edited_excerpts)
        if has_changed and location is not None:
            edited = read_definition(apply_splices(location.excerpt, splices), updated)
            definition = edited if edited.name == definition.name else definition
        updated = updated.define(definition)
    return updated
