"""`mplproof verify`."""

import sys
from pathlib import Path

import click

from mplproof.cli import options
from mplproof.cli.options import print_line
from mplproof.reporting.json_output import JsonObject, stream_document
from mplproof.runner import certificate_files
from mplproof.runner.certificate_files import Verification


def _serialize_verification(verification: Verification) -> JsonObject:
    return {
        "file": verification.file,
        "valid": verification.valid,
        "statement": verification.statement,
        "rests_on": verification.rests_on,
        "reason": verification.reason,
    }


def _print_verification(verification: Verification) -> None:
    if verification.valid:
        print_line(f"verified: {verification.file}: {verification.statement}")
    else:
        print_line(f"rejected: {verification.file}: {verification.reason}")
    if verification.rests_on:
        print_line(f"  = rests on: {'; '.join(verification.rests_on)}")


@click.command(epilog=options.format_examples("check notes.lemma --certificates proofs", "verify proofs"))
@click.argument("paths", nargs=-1, required=True, metavar="DIR_OR_FILE...", type=click.Path(path_type=Path))
@options.timeout_option
@options.json_option
def verify(paths: tuple[Path, ...], timeout: float, as_json: bool) -> None:
    """Replay certificates, with no search, and print what each proves."""
    verifications = []
    for verification in certificate_files.verify_paths(paths, timeout):
        verifications.append(verification)
        if not as_json:
            _print_verification(verification)
    rejected_count = sum(not verification.valid for verification in verifications)
    if as_json:
        print("".join(stream_document(map(_serialize_verification, verifications), "certificates")), end="")
    else:
        print(f"{len(verifications) - rejected_count} verified, {rejected_count} rejected")
    sys.exit(1 if rejected_count else 0)
