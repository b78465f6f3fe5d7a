"""Lets pytest collect `.lemma` files, one test a claim. The engine is imported only for such a file."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from mplproof.runner import DEFAULT_TIMEOUT_SECONDS, validate_timeout
lazy from mplproof.core.results import Result, exit_status
lazy from mplproof.reporting.notes import format_headline
lazy from mplproof.reporting.text import escape_control_characters
lazy from mplproof.runner.inputs import Inputs
lazy from mplproof.runner.pipeline import Run
lazy from mplproof.runner.stages import RunOptions


def parse_timeout(text: str) -> float:
    return validate_timeout(float(text))


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mplproof")
    group.addoption("--mplproof-strict", action="store_true", help="fail undecided claims, and warnings")
    group.addoption("--mplproof-opinions", action="store_true", help="ask SymPy, mpmath and Z3 as well")
    group.addoption(
        "--mplproof-timeout",
        type=parse_timeout,
        default=DEFAULT_TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="for each claim",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> LemmaFile | None:
    return LemmaFile.from_parent(parent, path=file_path) if file_path.suffix.lower() == ".lemma" else None


class LemmaFile(pytest.File):
    check_claim: Callable[[int], Result]

    def collect(self) -> Iterator[ClaimItem]:
        self.claims = list(Inputs([self.path]).read_claims())
        for index, claim in enumerate(self.claims):
            if claim.role in ("claim", "assumed"):
                yield ClaimItem.from_parent(self, name=claim.id, source=self, index=index)

    def setup(self) -> None:
        option = self.config.getoption
        run = Run(RunOptions(option("mplproof_timeout"), jobs=1, opinions=option("mplproof_opinions")))
        self.check_claim = run.__enter__().make_checker(self.claims)
        self.addfinalizer(run.__exit__)


class ClaimItem(pytest.Item):
    def __init__(self, *, source: LemmaFile, index: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.source, self.index = source, index

    def runtest(self) -> None:
        result = self.source.check_claim(self.index)
        if exit_status(result.exit_standings, self.config.getoption("mplproof_strict")):
            pytest.fail(str(result), pytrace=False)
        elif result.standing == "known":
            pytest.xfail(escape_control_characters(f"known erratum: {result.claim.erratum}"))
        elif result.standing == "warning":
            warnings.warn_explicit(str(result), UserWarning, str(self.path), result.claim.line)
        elif not result.proved:
            kind = "assumed" if result.claim.role == "assumed" else result.verdict
            reason = escape_control_characters(f"{kind}, not proved: {format_headline(result)}")
            raise pytest.skip.Exception(reason, _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return (
            self.path,
            self.source.claims[self.index].line - 1,
            escape_control_characters(f"claim {self.name}"),
        )
