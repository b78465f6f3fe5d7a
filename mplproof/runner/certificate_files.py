"""Verifies certificate files in worker processes, under the time and memory limits of a claim."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

from mplproof.certificates.codec import MalformedCertificateError
from mplproof.core.evidence import make_contradiction
from mplproof.runner import WorkerError, validate_timeout
from mplproof.runner.pool import WorkerPool
lazy from mplproof.certificates.files import check_certificate, read_certificate
lazy from mplproof.reporting.notes import format_reading
lazy from mplproof.verifier import InvalidProofError


class Verification(NamedTuple):
    """The result of verifying one certificate. It has no truth value: use `valid`."""

    file: str
    valid: bool
    statement: str = ""  # the proved statement, in plain text
    rests_on: tuple[str, ...] = ()
    reason: str = ""  # why the certificate was rejected

    def __bool__(self) -> NoReturn:
        raise TypeError("a verification is neither true nor false: use `.valid`")


def verify_file(file: str) -> Verification:
    """Read and check the certificate in `file`. This runs in a worker, and imports no search code."""
    try:
        certificate = read_certificate(Path(file))
        outcome = check_certificate(certificate)
    except OSError as error:
        return Verification(file, False, reason=f"it cannot be read: {error.strerror}")
    except RecursionError:
        return Verification(file, False, reason="it is nested too deeply")
    except (MalformedCertificateError, InvalidProofError) as error:
        return Verification(file, False, reason=str(error))
    statement_text = format_reading(certificate.statement)
    if certificate.statement == make_contradiction(certificate.statement):
        statement_text += "  (the hypotheses contradict each other)"
    return Verification(file, True, statement_text, outcome.rests_on)


def verify_paths(paths: Iterable[Path], timeout: float) -> Iterator[Verification]:
    """Verify each file of `paths`, and each `.json` file under each directory, in `timeout` seconds each."""
    validate_timeout(timeout)
    files = [file for path in paths for file in _find_certificate_files(path)]
    with WorkerPool(preload=(__name__, "mplproof.certificates.files")) as pool:
        for file in files:
            try:
                yield pool.call(timeout, verify_file, str(file.absolute()))._replace(file=str(file))
            except WorkerError as error:
                yield Verification(str(file), False, reason=str(error))


def _find_certificate_files(path: Path) -> list[Path]:
    files = sorted(filter(Path.is_file, path.rglob("*.json"))) if path.is_dir() else [path]
    if not path.exists() or not files:
        raise FileNotFoundError(f"{path}: no certificate is there")
    return files
