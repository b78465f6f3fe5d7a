"""Results as the JSON object of `--json`. Every key is a literal, since scripts depend on them."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, assert_never

from mplproof.core import types
from mplproof.core.claims import Assumption, Diagnostic
from mplproof.core.evidence import Outcome, Point, Sampling
from mplproof.core.expressions import Expr, split_links
from mplproof.core.results import Edit, Repair, Result
from mplproof.core.statements import Statement
from mplproof.syntax.printers.plain import format_plain

SCHEMA_VERSION = 1
type JsonObject = dict[str, Any]


def _omit_empty(fields: JsonObject) -> JsonObject:
    return {key: value for key, value in fields.items() if value}


def format_type(declared: types.Type) -> str:
    """Return the name of `declared`, such as `real` or `sequence of vector(d)`."""
    if declared in types.TYPE_NAMES:
        return types.TYPE_NAMES[declared]
    match declared:
        case types.VectorType(size):
            return f"vector({format_plain(size)})"
        case types.MatrixType(rows, columns):
            return f"matrix({format_plain(rows)}, {format_plain(columns)})"
        case types.SequenceType(element):
            return f"sequence of {format_type(element)}"
        case types.RandomType(element):
            return f"random {format_type(element)}"
        case types.SetType(element):
            return f"set of {format_type(element)}"
        case types.FunctionType(parameters, result):
            domain = f" from {', '.join(map(format_type, parameters))}" if parameters else ""
            return f"function{domain} to {format_type(result)}"
        case types.ScalarType() | types.BooleanType() | types.DistributionType():
            raise ValueError(f"no variable has the type {declared}")
        case _:
            assert_never(declared)


def _serialize_statement(statement: Statement) -> JsonObject:
    return {
        "variables": {name: format_type(declared) for name, declared in statement.variables},
        "given": [format_plain(hypothesis) for hypothesis in statement.given],
        "claim": format_plain(statement.claim),
        "log_base": statement.base,
    }


def _serialize_point(point: Point | None) -> dict[str, str] | None:
    return None if point is None else {name: format_plain(value) for name, value in point.items()}


def _serialize_sampling(sampling: Sampling) -> JsonObject:
    return {"points": sampling.points, "digits": sampling.digits, "margin": sampling.margin}


def _serialize_evidence(statement: Statement, outcome: Outcome) -> JsonObject:
    evidence: JsonObject = {"rests_on": outcome.rests_on}
    if outcome.verdict in ("refuted", "undefined"):
        evidence["counterexample"] = _serialize_point(outcome.point or {})
    elif outcome.verdict == "proved":
        evidence["example"] = _serialize_point(outcome.point)
    links = [
        {"claim": format_plain(link), "verdict": link_outcome.verdict}
        | _serialize_evidence(statement._replace(claim=link), link_outcome)
        for link, link_outcome in zip(split_links(statement.claim), outcome.links, strict=False)
    ]
    return evidence | _omit_empty(
        {
            "values": outcome.values,
            "undefined_part": outcome.culprit and format_plain(outcome.culprit),
            "reason": outcome.reason,
            "extent": outcome.extent,
            "elsewhere": outcome.elsewhere and _serialize_decided_reading(*outcome.elsewhere),
            "sampling": outcome.sampling and _serialize_sampling(outcome.sampling),
            "stuck": outcome.stuck and _serialize_statement(outcome.stuck),
            "cut_short": outcome.cut_short,
            "links": links,
        }
    )


def _serialize_decided_reading(statement: Statement, outcome: Outcome) -> JsonObject:
    return (
        _serialize_statement(statement)
        | {"verdict": outcome.verdict}
        | _serialize_evidence(statement, outcome)
    )


def _serialize_edit(edit: Edit) -> JsonObject:
    return {"file": edit.file, "line": edit.line, "column": edit.column, "old": edit.old, "new": edit.new}


def _serialize_suggested_edit(diagnostic: Diagnostic) -> JsonObject:
    """Return a repair with no statement: the edit of a lint is not read again."""
    edits = [_serialize_edit(edit) for edit in diagnostic.edits]
    return {
        "verdict": "unknown",
        "origin": "found",
        "edits": edits,
        "typo": True,
        "summary": diagnostic.summary,
        "text": "",
    }


def _serialize_repair(repair: Repair) -> JsonObject:
    return _serialize_statement(repair.statement) | {
        "verdict": repair.verdict,
        "origin": repair.origin,
        "edits": [_serialize_edit(edit) for edit in repair.edits],
        "typo": repair.typo,
        "summary": repair.summary,
        "text": repair.text,
    }


def _serialize_assumption(assumption: Assumption) -> JsonObject:
    return {
        "text": assumption.text,
        "file": assumption.file,
        "line": assumption.line,
        "kind": assumption.kind.value,
        "established": assumption.is_established,
    }


def serialize_result(result: Result, include_seconds: bool = True) -> JsonObject:
    claim, statement, outcome = result.claim, result.statement, result.outcome
    entry: JsonObject = {"id": claim.id, "file": claim.file, "line": claim.line, "verdict": result.verdict}
    if include_seconds:
        entry["seconds"] = round(result.seconds, 4)
    entry |= {
        "standing": result.standing,
        "read_as": statement and _serialize_statement(statement),
        "counterexample": None,
        "engines": {opinion.engine: opinion.stance for opinion in result.opinions},
        "rests_on": [],
        "repairs": [
            *map(_serialize_suggested_edit, result.suggested_edits),
            *map(_serialize_repair, result.repairs),
        ],
    }
    if statement and outcome:
        entry |= _serialize_evidence(statement, outcome)
    if len(claim.readings) > 1:
        outcomes = dict(result.readings)
        entry["readings"] = [
            _serialize_decided_reading(reading, outcomes[reading])
            if reading in outcomes
            else _serialize_statement(reading)
            for reading in claim.readings
        ]
    if claim.problem and (location := claim.problem.location):
        line, column = location.excerpt.locate(location.span[0])
        entry["place"] = {"file": location.excerpt.file, "line": line, "column": column}
    return entry | _omit_empty(
        {
            "code": result.code,
            "message": result.message,
            "suggestion": claim.problem and claim.problem.suggestion,
            "advice": result.advice,
            "rocq": result.rocq
            and {"status": result.rocq.status, "file": result.rocq.file, "reason": result.rocq.reason},
            "role": claim.role != "claim" and claim.role,
            "title": claim.title,
            "where": claim.where,
            "erratum": claim.erratum,
            "assumed": [_serialize_assumption(assumption) for assumption in claim.assumed],
            "engine_work": {opinion.engine: opinion.work for opinion in result.opinions},
            "corrections": [serialize_result(each, include_seconds) for each in result.corrections],
            "outline": [
                {"depth": line.depth, "text": format_sentence(line.parts)} for line in result.outline
            ],
        }
    )


def format_sentence(parts: Iterable[str | Expr]) -> str:
    """Return the words and formulas of one line of an outline as plain text."""
    return "".join([part if isinstance(part, str) else format_plain(part) for part in parts])


def stream_document(
    entries: Iterable[JsonObject], key: str = "claims", trailer: JsonObject | None = None
) -> Iterator[str]:
    """Yield the JSON document that lists `entries` under `key`, one to a line, and then `trailer`."""
    yield f'{{"schema": {SCHEMA_VERSION}, "{key}": ['
    for index, entry in enumerate(entries):
        yield f"{',' if index else ''}\n{json.dumps(entry)}"
    trailing_fields = "".join(f', "{name}": {json.dumps(value)}' for name, value in (trailer or {}).items())
    yield f"\n]{trailing_fields}}}\n"


def format_document(results: Sequence[Result]) -> str:
    return "".join(stream_document(map(serialize_result, results)))


def format_report_document(results: Sequence[Result], checksums: Mapping[str, str]) -> str:
    """Return the document of a report: it has no timings, and paths are relative to their common parent."""
    entries = [serialize_result(result, include_seconds=False) for result in results]
    if results:
        root = os.path.commonpath([Path(result.claim.file).absolute().parent for result in results])
        entries = _make_paths_relative(entries, root)
    return "".join(stream_document(entries, trailer={"files": checksums}))


def _make_paths_relative(value: Any, root: str) -> Any:
    if isinstance(value, list):
        return [_make_paths_relative(item, root) for item in value]
    if not isinstance(value, dict):
        return value
    converted = {key: _make_paths_relative(item, root) for key, item in value.items()}
    if "file" in converted and "line" in converted:
        converted["file"] = Path(os.path.relpath(converted["file"], root)).as_posix()
    return converted
