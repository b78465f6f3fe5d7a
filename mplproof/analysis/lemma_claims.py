"""The meaning of a `.lemma` file's entries, as docs/lemma-files.md describes it."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from mplproof.analysis.lemma_inference import generate_side_conditions, make_implication
from mplproof.core.claims import Claim, Problem, Role, listed
from mplproof.core.evidence import Hint
from mplproof.core.expressions import Expr, Variable, split_links
from mplproof.core.operators import Operator
from mplproof.core.source import Excerpt, Segment
from mplproof.core.statements import Statement
from mplproof.core.types import INTEGER, REAL
from mplproof.documents.lemma_parser import (
    FIELDS,
    NAMED_KEYWORDS,
    SYMBOLIC_KEYWORDS,
    UNNAMED_KEYWORDS,
    Part,
    locate_excerpt,
    parse_entries,
)
from mplproof.elaboration.reader import (
    Context,
    read_definition,
    read_formula,
    read_hypotheses,
    read_statement,
)
from mplproof.elaboration.scope import describe_type
from mplproof.syntax.errors import ReadError

_DESCRIPTIVE_FIELDS = ("title", "where", "note", "covers", "uses")
_REPORTED_FIELDS = ("doubt", "ours", "formalizes", "severity", "consequence")
_SEVERITIES = ("gap", "typo", "boundary")
_CLAIM_FIELDS = (
    *_DESCRIPTIVE_FIELDS,
    *_REPORTED_FIELDS,
    "erratum",
    "correction",
    "have",
    "split",
    "use",
    "induct",
)
_FIELDS_BY_KEYWORD = {
    "claim": _CLAIM_FIELDS,
    "lemma": _CLAIM_FIELDS,
    "infer": (*_CLAIM_FIELDS, "from", "unknown"),
    "result": _DESCRIPTIVE_FIELDS,
    "assume": _DESCRIPTIVE_FIELDS,
    "remark": ("title", "where", "covers", "doubt", "affects"),
    "paper": ("author", "cite", "note", "numbered", "first", "remarks", "checker", "show"),
}
_ROLES: dict[str, Role] = {"result": "result", "assume": "assumed", "remark": "note", "paper": "paper"}
_REPORT_FIELDS = ("covers", "affects", *_REPORTED_FIELDS, *_FIELDS_BY_KEYWORD["paper"])
_HAS_HYPOTHESES = re.compile(r"(for|\\forall|∀)(?![a-z]).*:", re.IGNORECASE)
_HYPOTHESES_IN_ID = re.compile(r"(^|:)(for\s|\\forall|∀).*([<>=≤≥≠∈\\]|\s(in|random)\b)", re.IGNORECASE)


class EntryScope(NamedTuple):
    """The settings that earlier entries establish for a claim."""

    context: Context
    section: str = ""
    # The line of each setting that could not be read, with a pattern for the entries that depend on it.
    failed_settings: tuple[tuple[int, str], ...] = ()


def read_claims(text: str, file: str) -> Iterator[Claim]:
    """Yield the claims of `text` lazily. An error affects only its entry and its dependents."""
    scope = preamble = EntryScope(Context())
    earlier_claims: dict[str, Claim] = {}
    for entry in parse_entries(text, file):
        claim = _make_claim_header(entry, scope)
        try:
            _check_entry(entry, earlier_claims)
            _check_dependencies(entry, scope)
            if entry.keyword == "section":
                scope = preamble._replace(section=entry.text or " ")
            elif entry.keyword in _FIELDS_BY_KEYWORD:
                claim, *conditions = _read_entry_claims(entry, claim, scope, earlier_claims)
                earlier_claims.update({each.id: each for each in (claim, *claim.corrections) if entry.id})
                yield from (claim, *conditions)
            else:
                scope = scope._replace(context=_apply_setting(entry, scope.context))
        except ReadError as error:
            problem = Problem(error.message, error.location or entry.location, error.suggestion)
            claim = claim._replace(problem=problem, role="claim")
            earlier_claims.setdefault(claim.id, claim)
            scope = _update_scope_after_error(entry, scope, preamble)
            yield claim
        if not scope.section:
            preamble = scope


def _update_scope_after_error(entry: Part, scope: EntryScope, preamble: EntryScope) -> EntryScope:
    match entry.keyword:
        case "section":
            return preamble._replace(section=entry.text or " ")
        case "given":
            pattern = ""
        case "log base":
            pattern = r"log|(?<![A-Za-z])[HI](?![A-Za-z])|KL"
        case "define":
            name = re.split(r"[\s(:=]|\\left", entry.text, maxsplit=1)[0]
            pattern = rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])"
        case _:
            return scope
    return scope._replace(failed_settings=(*scope.failed_settings, (entry.line, pattern)))


def _check_entry(entry: Part, earlier_claims: dict[str, Claim]) -> None:
    if entry.keyword in FIELDS:
        raise ReadError(
            f"`{entry.keyword}:` belongs under an entry, and none comes before it", entry.location
        )
    if not entry.keyword:
        raise ReadError("this line starts no entry", entry.location, _suggest_entry(entry.text))
    if entry.keyword in SYMBOLIC_KEYWORDS and _HYPOTHESES_IN_ID.search(entry.id):
        suggestion = f"write `{entry.keyword} ID: for ...`, with a space after the colon"
        raise ReadError("the hypotheses stand where the id belongs", entry.location, suggestion)
    if entry.id in earlier_claims:
        raise ReadError(
            f"the id `{entry.id}` is already used on line {earlier_claims[entry.id].line}", entry.location
        )
    for part in entry.fields:
        _check_field(part, entry.keyword)
    if not entry.text and entry.keyword != "section":
        raise ReadError(f"this `{entry.keyword}` is empty", entry.location)


def _check_field(part: Part, keyword: str) -> None:
    allowed_fields = _FIELDS_BY_KEYWORD.get(keyword, ())
    if not part.keyword:
        raise ReadError(
            f"`{keyword}` has no such field", part.location, _suggest_field(part.text, allowed_fields)
        )
    if part.keyword not in allowed_fields:
        raise ReadError(f"`{keyword}` takes no `{part.keyword}:`", part.location)
    if part.keyword == "show" and part.text.lower() != "construction":
        raise ReadError("only `construction` can be shown", part.location)
    if part.keyword == "severity" and part.text.lower() not in _SEVERITIES:
        raise ReadError(f"the severity must be one of {', '.join(_SEVERITIES)}", part.location)


def _suggest_field(line: str, allowed_fields: tuple[str, ...]) -> str:
    word = line.partition(":")[0].lower()
    if word in ("hint", "hints"):
        return "a hint is one of `have:`, `split:`, `use:` and `induct:`"
    for match in get_close_matches(word, allowed_fields, 1):
        return f"did you mean `{match}:`?"
    return "a line that continues a field is indented further than the field's name"


def _check_dependencies(entry: Part, scope: EntryScope) -> None:
    for line, pattern in scope.failed_settings:
        affected_keywords = ("claim", "lemma", "infer", *(("given", "define") if pattern else ()))
        if entry.keyword in affected_keywords and re.search(pattern, entry.text):
            raise ReadError(f"this relies on line {line}, which could not be read", entry.location)


def _suggest_entry(line: str) -> str:
    if line.startswith(("%", "//")):
        return "a comment starts with `#`"
    word = re.split(r"[\s:]", line.lower(), maxsplit=1)[0]
    for match in get_close_matches(word, (*NAMED_KEYWORDS, *UNNAMED_KEYWORDS), 1):
        return (
            f"write `{match} ID: ...`, with a space after the colon"
            if match in NAMED_KEYWORDS
            else f"write `{match} ...`"
        )
    return "write `claim ID: STATEMENT`, or indent this line if it continues the one above"


def _apply_setting(entry: Part, context: Context) -> Context:
    if entry.keyword == "define":
        return context.define(read_definition(entry.excerpt, context))
    if entry.keyword == "given":
        return _require_one_reading(read_hypotheses(entry.excerpt, context), entry.excerpt)
    if entry.text.lower() not in ("2", "e"):
        raise ReadError("the base of `log` is 2 or e", entry.location, "write `log base 2` or `log base e`")
    return context._replace(base="2" if entry.text == "2" else "e")


def _make_claim_header(entry: Part, scope: EntryScope) -> Claim:
    """Return the claim of `entry` with the fields that contain no formula."""
    return Claim(
        entry.id or ("paper" if entry.keyword == "paper" else f"line {entry.line}"),
        entry.file,
        entry.line,
        entry.excerpt,
        title=entry.get_field_text("title"),
        where=entry.get_field_text("where") or scope.section.strip(),
        note=entry.get_field_text("note"),
        erratum=entry.get_field_text("erratum") if entry.get_fields("erratum") else None,
        uses=entry.get_field_ids("uses"),
        role=_ROLES.get(entry.keyword, "claim"),
        lemma=entry.keyword in ("lemma", "result"),
        premises=entry.get_field_ids("from"),
        section=scope.section.strip(),
        fields=tuple((part.keyword, part.text) for part in entry.fields if part.keyword in _REPORT_FIELDS),
    )


def _read_entry_claims(
    entry: Part, claim: Claim, scope: EntryScope, earlier_claims: dict[str, Claim]
) -> list[Claim]:
    """Return the claim of `entry`, and then the side conditions of its inference."""
    if entry.keyword in _ROLES:
        return [claim]
    claim = claim._replace(readings=read_statement(entry.excerpt, scope.context), context=scope.context)
    first = claim.readings[0]
    claim_context = scope.context._replace(variables=dict(first.variables), given=first.given)
    claim = claim._replace(hints=tuple(_read_hints(entry, claim_context, first, earlier_claims)))
    corrections = tuple(_read_corrections(entry, claim, scope.context, claim_context))
    if entry.keyword != "infer":
        return [claim._replace(corrections=corrections)]
    premises = [_get_premise(entry, name, claim, earlier_claims) for name in claim.premises]
    if not premises:
        raise ReadError(
            "`infer` needs `from:`, with the ids of the steps that it follows from", entry.location
        )
    unknowns = [_read_one_formula(part.excerpt, claim_context) for part in entry.get_fields("unknown")]
    corrections = tuple(make_implication(each, premises, unknowns) for each in corrections)
    inferred = make_implication(claim, premises, unknowns)._replace(corrections=corrections)
    conditions = list(generate_side_conditions(claim, premises))
    return [inferred._replace(uses=(*claim.uses, *(each.id for each in conditions))), *conditions]


def _read_corrections(
    entry: Part, claim: Claim, file_context: Context, claim_context: Context
) -> Iterator[Claim]:
    """Yield the corrections of `claim`. One with no hypotheses is read in `claim_context`."""
    for number, part in enumerate(entry.get_fields("correction"), 1):
        context = file_context if _HAS_HYPOTHESES.match(part.text) else claim_context
        yield claim._replace(
            id=f"{claim.id}/corrected" + (f"-{number}" if number > 1 else ""),
            line=part.line,
            excerpt=part.excerpt,
            readings=read_statement(part.excerpt, context),
            context=context,
            erratum=None,
        )


def _get_premise(entry: Part, name: str, claim: Claim, earlier_claims: dict[str, Claim]) -> Claim:
    location = entry.get_fields("from")[0].location
    if name not in earlier_claims:
        suggestion = "".join(
            f"did you mean `{match}`?" for match in get_close_matches(name, list(earlier_claims), 1)
        )
        raise ReadError(f"no claim above has the id `{name}`", location, suggestion)
    premise = earlier_claims[name]
    if len(premise.readings) != 1 or len(claim.readings) != 1:
        raise ReadError(f"this step and `{name}` must each be a formula with just one reading", location)
    if premise.premises:
        raise ReadError(f"`{name}` is itself an inference", location, "state its conclusion as a `claim`")
    if premise.context and claim.context and premise.context.base != claim.context.base:
        raise ReadError(f"`{name}` has another base of `log`", location)
    types = dict(claim.readings[0].variables)
    for variable, declared_type in premise.readings[0].variables:
        if types.get(variable) not in (declared_type, INTEGER if declared_type == REAL else declared_type):
            noun = f"{describe_type(declared_type)} variable `{variable}`"
            raise ReadError(f"`{name}` needs a {noun}, and this step has none", location)
    return premise


def _read_hints(
    entry: Part, context: Context, statement: Statement, earlier_claims: dict[str, Claim]
) -> Iterator[Hint]:
    for part in entry.fields:
        if part.keyword in ("have", "split"):
            formula = _read_hint_formula(part.excerpt, context)
            if formula.operator is not Operator.RELATION:
                raise ReadError(f"`{part.keyword}:` takes a relation, such as `x <= 1`", part.location)
            if part.keyword == "have":
                yield Hint("have", formula)
            else:
                yield from [Hint("split", link) for link in split_links(formula)]
        elif part.keyword == "induct":
            variable = _read_one_formula(part.excerpt, context)
            if not isinstance(variable, Variable) or (variable.name, INTEGER) not in statement.variables:
                raise ReadError("`induct:` takes an integer variable of the claim", part.location)
            yield Hint("induct", name=variable.name)
        elif part.keyword == "use":
            hint = _read_use_hint(part, context, earlier_claims)
            is_list = not hint.values and hint.name not in earlier_claims
            yield from [Hint("use", name=name) for name in listed(part.text)] if is_list else [hint]


def _read_use_hint(part: Part, context: Context, earlier_claims: dict[str, Claim]) -> Hint:
    """Read `use: NAME`, or `use: NAME with x = a + 1; y = 2`."""
    name, *rest = re.split(r"\s+with\s+", part.text, maxsplit=1, flags=re.IGNORECASE)
    start = len(part.text) - len(rest[0]) if rest else len(part.text)
    values = []
    for match in re.compile(r"([^=;]*)(=?)([^;]*);?").finditer(part.text, start):
        if not match[0].strip():
            continue
        declared = Context(variables={match[1].strip(): REAL})
        variable = (
            _read_one_formula(_slice_excerpt(part.excerpt, *match.span(1)), declared) if match[2] else None
        )
        if not isinstance(variable, Variable):
            raise ReadError("write `use: NAME with x = ...; y = ...`", part.location)
        if name in earlier_claims and any(
            variable.name not in dict(r.variables) for r in earlier_claims[name].readings
        ):
            raise ReadError(f"`{name}` has no variable `{variable.name}`", part.location)
        values.append(
            (variable.name, _read_hint_formula(_slice_excerpt(part.excerpt, *match.span(3)), context))
        )
    return Hint("use", name=name, values=tuple(values))


def _slice_excerpt(excerpt: Excerpt, start: int, end: int) -> Excerpt:
    later_runs = [run._replace(offset=run.offset - start) for run in excerpt.runs if start < run.offset < end]
    return Excerpt(excerpt.text[start:end], excerpt.file, (Segment(0, *excerpt.locate(start)), *later_runs))


def _read_one_formula(excerpt: Excerpt, context: Context) -> Expr:
    return _require_one_reading(read_formula(excerpt, context), excerpt)


def _read_hint_formula(excerpt: Excerpt, context: Context) -> Expr:
    """Read the formula of a hint. Raises `ReadError` if it has a variable that is not in `context`."""
    formula = _read_one_formula(excerpt, context)
    if unknown_names := sorted(formula.free_variables - context.variables.keys()):
        raise ReadError(f"the claim has no variable `{unknown_names[0]}`", locate_excerpt(excerpt))
    return formula


def _require_one_reading[Reading](readings: tuple[Reading, ...], excerpt: Excerpt) -> Reading:
    if len(readings) > 1:
        suggestion = "add brackets, write each `*`, and give each variable a range of its own"
        raise ReadError(f"this can be read in {len(readings)} ways", locate_excerpt(excerpt), suggestion)
    return readings[0]
