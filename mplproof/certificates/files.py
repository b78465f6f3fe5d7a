"""The certificate file format, and verification of a file. Its content is untrusted."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from mplproof.certificates.codec import MalformedCertificateError, decode_statement, decode_step, encode_value
from mplproof.certificates.matching import compute_goal_digests, match_subproofs
from mplproof.core.evidence import Outcome, Step
from mplproof.core.expressions import Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.results import Result, theorem
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import walk
from mplproof.core.typecheck import TypeCheckError, check_statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import make_goal
from mplproof.syntax.printers.plain import format_plain
from mplproof.verifier import InvalidProofError, check_proof

FORMAT_NAME = "mplproof certificate"
VERSION = 2  # version 1 has no "goals"
MAX_FILE_BYTES = 8 * 2**20
MAX_INTEGER_DIGITS = 1000
MAX_FILE_STEM_LENGTH = 100
VERDICT_SUFFIXES = {"proved": "", "undefined": ".elsewhere", "vacuous": ".vacuous"}


class Certificate(NamedTuple):
    statement: Statement
    proof: Step
    goal_digests: tuple[str, ...]  # one for each step, parents first; empty in version 1


def format_certificate(identifier: str, statement: Statement, proof: Step) -> str:
    """Return the text of the certificate file for the valid `proof`, with one JSON key on each line."""
    tree = json.loads(json.dumps(encode_value(statement)))
    fields = {
        "format": FORMAT_NAME,
        "version": VERSION,
        "id": identifier,
        "statement": format_plain(decode_statement(tree)),  # decoding drops redundant parentheses
        "tree": tree,
        "proof": encode_value(proof),
        "goals": compute_goal_digests(statement, proof),
    }
    lines = [f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


class CertificateWriter:
    """Writes the certificates of one run directly in `directory`, each under a unique name."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        self._used_names: set[str] = set()

    def add(self, result: Result) -> None:
        """Write a certificate for each proof in `result` and in its corrections."""
        if result.statement and result.outcome and result.verdict in VERDICT_SUFFIXES:
            for statement, outcome in result.readings or [(result.statement, result.outcome)]:
                if statement_and_proof := theorem(statement, outcome):
                    stem = f"{Path(result.claim.file).stem}-{result.claim.id}"
                    path = self._reserve_path(stem, VERDICT_SUFFIXES[result.verdict])
                    path.unlink(missing_ok=True)  # writing through a link would change another file
                    path.write_bytes(format_certificate(result.claim.id, *statement_and_proof).encode())
        for correction in result.corrections:
            self.add(correction)

    def _reserve_path(self, stem: str, suffix: str) -> Path:
        safe_stem = re.sub(r"[^A-Za-z0-9_.-]+|\.{2,}", "_", stem)[:MAX_FILE_STEM_LENGTH].lstrip(".-") + suffix
        name, copy_number = safe_stem, 1
        while name.lower() in self._used_names:  # some file systems ignore case
            copy_number += 1
            name = f"{safe_stem}~{copy_number}"
        self._used_names.add(name.lower())
        return self.directory / f"{name}.json"


def read_certificate(path: Path) -> Certificate:
    """Return the certificate in the file `path`, or raise `MalformedCertificateError` or `OSError`."""
    data = _load_json(path)
    if not isinstance(data, dict) or data.get("format") != FORMAT_NAME:
        raise MalformedCertificateError("it is not an mplproof certificate")
    if data.get("version") not in (1, VERSION):
        raise MalformedCertificateError(f"its version is not 1 or {VERSION}, which this mplproof reads")
    goal_digests = [] if data["version"] == 1 else data.get("goals")
    if not isinstance(goal_digests, list) or not all(isinstance(digest, str) for digest in goal_digests):
        raise MalformedCertificateError('its "goals" is not a list of strings')
    statement = decode_statement(data.get("tree"))
    _check_well_formed(statement)
    if format_plain(statement) != data.get("statement"):
        raise MalformedCertificateError("its statement is not the one that its proof is about")
    return Certificate(statement, decode_step(data.get("proof")), tuple(goal_digests))


def check_certificate(certificate: Certificate) -> Outcome:
    """Return the `proved` outcome of `certificate`, or raise `InvalidProofError`.

    The outcome's proof has its subproofs in the order of the kernel's current subgoals.
    """
    try:
        return check_proof(certificate.statement, certificate.proof)
    except InvalidProofError:
        rearranged_proof = match_subproofs(*certificate)
        if rearranged_proof is None:
            raise
    return check_proof(certificate.statement, rearranged_proof)


def _check_well_formed(statement: Statement) -> None:
    """Reject a `statement` that is ill-typed, or whose printed form could be misread."""
    if not isinstance(statement.claim, Relation):
        raise MalformedCertificateError("its claim is not a relation")
    try:
        (make_goal if is_scalar(statement) else check_statement)(statement)
    except (KernelError, TypeCheckError) as error:
        raise MalformedCertificateError(f"its statement is ill-formed: {error}") from error
    nodes = [node for proposition in (*statement.given, statement.claim) for node in walk(proposition)]
    constant_names = {node.operator for node in nodes if node.operator in (Operator.E, Operator.PI)}
    if any(isinstance(node, Variable) and node.name in constant_names for node in nodes):
        raise MalformedCertificateError("its statement has a variable and a constant with the same name")


def _load_json(path: Path) -> Any:
    with path.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise MalformedCertificateError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
    try:
        return json.loads(content, object_pairs_hook=_build_object, parse_int=_parse_integer)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise MalformedCertificateError(f"it is cut off, or not JSON ({error})") from error


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise MalformedCertificateError("a key is given twice")
    return fields


def _parse_integer(digits: str) -> int:
    if len(digits) > MAX_INTEGER_DIGITS:
        raise MalformedCertificateError(f"it has an integer of more than {MAX_INTEGER_DIGITS:,} digits")
    return int(digits)
