"""The operations that the command line and the Python API share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from mplproof.core.results import Result
from mplproof.core.statements import LogBase
from mplproof.runner import UsageError
from mplproof.runner.inputs import Inputs, make_statement_claim
from mplproof.runner.pipeline import Run
from mplproof.runner.stages import RunOptions
lazy from mplproof.certificates.files import CertificateWriter
lazy from mplproof.reporting.report.files import write_report_files
lazy from mplproof.reporting.report.output_directory import check_output_directory
lazy from mplproof.runner.fixes import FixPlan, plan_fixes
lazy from mplproof.runner.rocq import RocqCheck
lazy from mplproof.runner.selection import find_claim_indices


def check_statement(text: str, base: LogBase | None, timeout: float, with_outline: bool = False) -> Result:
    with Run(RunOptions(timeout, jobs=1, opinions=False, outlines=with_outline, cache=False)) as run:
        return next(run.check_claims([make_statement_claim(text, base)]))


def explain_claims(inputs: Inputs, name: str | None, timeout: float) -> list[Result]:
    """Return the results, with outlines, of the claims whose id or line is `name`, or of all."""
    with Run(RunOptions(timeout, opinions=False, outlines=True)) as run:
        claims = list(inputs.read_claims())
        return list(run.check_claims(claims, find_claim_indices(inputs.paths[0], claims, name)))


def write_certificates(results: Iterable[Result], output_directory: Path | None) -> Iterator[Result]:
    """Return `results`, which write their certificates to `output_directory`, if given, when consumed."""
    if output_directory is None:
        return iter(results)
    writer = CertificateWriter(output_directory)

    def write_certificate(result: Result) -> Result:
        writer.add(result)
        return result

    return map(write_certificate, results)


def prepare_rocq_check(
    run: Run, project_directory: Path | None
) -> Callable[[Iterable[Result]], Iterable[Result]]:
    """Return a function that adds Rocq's verdicts to the results of `run`, if `project_directory` is set."""
    return iter if project_directory is None else RocqCheck(project_directory, run).add_verdicts


def find_fixes(inputs: Inputs, results: Sequence[Result], options: RunOptions) -> FixPlan:
    """Return the verified fixes for `results`, which are those of all claims of `inputs`."""

    def recheck(buffers: Mapping[Path, str]) -> list[Result]:
        edited_inputs = inputs.with_buffers(buffers)
        with Run(options._replace(opinions=False, repairs=False)) as run:
            return list(run.read_and_check(edited_inputs.read_claims())[1])

    return plan_fixes(results, inputs.loader, recheck)


def check_report_arguments(inputs: Inputs, output_directory: Path) -> None:
    """Raise `OSError` before the long work if a path is missing, or the report cannot be written safely."""
    for path in [*inputs.files, *[path for path, _ in inputs.failures]]:
        if not inputs.loader.is_file(path):
            path.stat()
    check_output_directory(output_directory, inputs.files)


def write_report(inputs: Inputs, results: Sequence[Result], output_directory: Path) -> list[Path]:
    """Write the report on `results`. A run that could read nothing leaves the previous report unchanged."""
    if not results:
        raise UsageError("no report was written, since no claim was found")
    if all(result.verdict == "error" and not result.readings for result in results):
        raise UsageError(f"no report was written, since nothing in {results[0].claim.file} could be read")
    return write_report_files(results, inputs.files, output_directory)
