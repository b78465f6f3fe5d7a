"""Runs the examples of the README and the manual: each page in an empty folder, its blocks in order.

| Block | What happens |
|---|---|
| any with `title="NAME"` | it is saved as that file |
| `lemma` | it must be read with no error |
| `console` | each `$` line is run, and must print the lines under it; `...` stands for any text |
| `python`, `pycon` | it is run; `pycon` as a doctest |
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from mplproof.runner.inputs import Inputs

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def matches(expected, actual):
    def tidy(text):
        return "\n".join(line.rstrip() for line in text.strip("\n").splitlines())

    pattern = re.sub(r"(?m)^ *\.\.\.\n", "...", tidy(expected))
    return re.fullmatch(".*".join(map(re.escape, pattern.split("..."))), tidy(actual), re.DOTALL) is not None


def run_console(text, cli):
    status = None
    for session in re.split(r"(?m)^\$ ", text.replace("\\\n", ""))[1:]:
        command, _, expected = session.partition("\n")
        match shlex.split(command, comments=True):
            case ["mplproof", *arguments]:
                status, out, err = cli(*arguments)
                assert expected.strip() or status in (0, 1, 3), f"$ {command}\n{out}{err}"
                outputs = [err + out, out + err]
            case ["cat", file]:
                outputs = [Path(file).read_text(encoding="utf-8")]
            case ["echo", "$?"]:
                outputs = [str(status)]
            case _:
                pytest.fail(f"cannot run `{command}`: put it in an `sh` block")
        if expected.strip() and not any(matches(expected, output) for output in outputs):
            pytest.fail(f"$ {command}\nthe page has:\n{expected}\nit prints:\n{outputs[0]}", pytrace=False)


def run_doctest(text, names):
    example = doctest.DocTestParser().get_doctest(text, names, "page", None, 0)
    failures = []
    doctest.DocTestRunner(False, False, doctest.ELLIPSIS).run(example, out=failures.append, clear_globs=False)
    assert not failures, "".join(failures)
    names.update(example.globs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_on_page(page, cli):
    names = {}
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if block.type != "fence":
            continue
        language, title = block.info.partition(" ")[0], re.search(r'title="(.+?)"', block.info)
        if title or language == "lemma":
            file = Path(title[1] if title else "untitled.lemma")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(block.content, encoding="utf-8")
            if language == "lemma":
                assert [claim.problem for claim in Inputs([file]).read_claims() if claim.problem] == [], (
                    block.content
                )
            if not title:
                file.unlink()
        elif language == "console":
            run_console(block.content, cli)
        elif language == "python":
            exec(block.content, names)
        elif language == "pycon":
            run_doctest(block.content, names)


def test_a_wrong_example_is_noticed(cli):
    run_console("$ mplproof prove '1 < 2'\nproved...\n$ echo $?\n0\n", cli)
    with pytest.raises(pytest.fail.Exception):
        run_console("$ mplproof prove '2 < 1'\nproved...\n", cli)
