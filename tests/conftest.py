import json
from typing import NamedTuple

import pytest

from mplproof.cli.main import run_command


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or writes the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MPLPROOF_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


class CompletedCommand(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def claims(self):
        return {entry["id"]: entry for entry in json.loads(self.out)["claims"]}


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs an `mplproof` command in an empty directory. It is quick, since the workers are kept."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            run_command([str(argument) for argument in arguments])
        return CompletedCommand(exit_info.value.code or 0, *capsys.readouterr())

    return run
