"""Remove each side condition of the kernel in turn, and check that a test fails.

    python tests/kernel/mutants.py [MODULE ...]

A mutant lacks one guard, one alternative of a guard, one obligation, one strictness flag or one subgoal. It
exists only in a forked copy of this process (so Windows needs WSL), and runs the fast tests that cover its
line. The exit status is 1 if a mutant survives that `survivors.txt` does not explain.
"""

import ast
import copy
import gc
import importlib
import os
import pkgutil
import re
import signal
import sys
import time
from collections import defaultdict
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple

import pytest
from _pytest.runner import runtestprotocol
from false_claims import find_cached_functions

import mplproof

KERNEL_DIRECTORY = Path(mplproof.__file__).parent / "kernel"
TEST_DIRECTORY = Path(__file__).parent
TEST_PATHS = [TEST_DIRECTORY]
TEST_FILTER = "not properties and not sampling_off and not builds_a_theorem and not sample_points"
TEST_TIMEOUT_SECONDS = 5  # of CPU for one test, which counts as failing if it needs more
OBLIGATION_CALLS = re.compile(
    r"(.*\.)?(add_obligation|_?require_\w+|ln|_compare_nearby|_?check_\w+|make_statement|\w*boxes|_run_plan)"
)
STRICTNESS_CALLS = re.compile(
    r"(.*\.)?(add_obligation|_require_positive_limit|SignGoal|is_trivially_positive|is_positive"
    r"|get_unknown_sign_factors|has_constant_sign|_have_terms_one_sign|_get_atom_range)"
)
REJECTIONS = ("return False", "return None", "return UNDEFINED_INTERVAL", "return []")
FALSE = ast.Constant(False)


class Mutant(NamedTuple):
    file: Path
    function: ast.FunctionDef
    node: ast.AST
    replacement: ast.AST
    change: str

    @property
    def name(self):
        return f"{self.file.stem}.{self.function.name}: {self.change}"


def generate_mutations(node, file):
    """Yield each weakening of the AST `node`: the subtree to replace, its replacement, and a description."""
    text = ast.unparse
    if isinstance(node, ast.If) and (
        isinstance(node.body[-1], ast.Raise) or text(node.body[0]) in REJECTIONS
    ):
        alternatives = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.Or)
        for test in node.test.values if alternatives else [node.test]:
            assigned_names = [part.target.id for part in ast.walk(test) if isinstance(part, ast.NamedExpr)]
            yield (
                test,
                ast.BoolOp(ast.And(), [test, FALSE]) if assigned_names else FALSE,
                f"no guard `{text(test)}`",
            )
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        if OBLIGATION_CALLS.fullmatch(text(node.value.func)) or text(node.value.func) == "subgoals.append":
            yield node, ast.Pass(), f"no `{text(node)}`"
    elif isinstance(node, ast.AugAssign) and text(node.target) == "subgoals":
        yield node, ast.Pass(), f"no `{text(node)}`"
    elif isinstance(node, ast.Attribute) and text(node).endswith(
        (".require_strict_sign", ".require_weak_sign")
    ):
        yield (
            node,
            ast.Attribute(node.value, "get_sample_sign", ast.Load()),
            f"no obligation for `{text(node)}`",
        )
    elif isinstance(node, ast.Call) and STRICTNESS_CALLS.fullmatch(text(node.func)):
        for flag in [*node.args, *[keyword.value for keyword in node.keywords]]:
            if re.search("strict|^True$|^comparator in", text(flag)):
                yield flag, FALSE, f"weak `{text(node)}`"
    elif isinstance(node, ast.Return | ast.Assign) and file.parent.name == "rules":
        for part in node.value.elts if isinstance(node.value, ast.List) else ():
            yield part, ast.Starred(ast.Tuple([], ast.Load()), ast.Load()), f"no subgoal `{text(part)}`"


def generate_mutants(names):
    for file in sorted(KERNEL_DIRECTORY.rglob("*.py")):
        definitions = (
            ast.parse(file.read_text(encoding="utf-8")).body if file.stem in names or not names else []
        )
        members = [member for node in definitions if isinstance(node, ast.ClassDef) for member in node.body]
        for function in [node for node in definitions + members if isinstance(node, ast.FunctionDef)]:
            for node in ast.walk(function):
                yield from (Mutant(file, function, *change) for change in generate_mutations(node, file))


def install_mutant(mutant, live_functions):
    """Replace the code object of the loaded function by that of `mutant`."""
    function = copy.deepcopy(mutant.function, {id(mutant.node): mutant.replacement})
    module = compile(ast.fix_missing_locations(ast.Module([function], [])), str(mutant.file), "exec")
    code = next(c for c in module.co_consts if isinstance(c, CodeType) and c.co_name == function.name)
    live_functions[str(mutant.file), code.co_name, code.co_firstlineno].__code__ = code


def run_test(test, caches):
    for cache in caches:
        cache.cache_clear()
    return not any(report.failed for report in runtestprotocol(test, log=False))


def map_lines_to_tests(tests, caches):
    """Map each line of the kernel to the `tests` that execute it, fastest first."""
    runs = []
    for test in tests:
        lines, start = set(), time.process_time()

        def record_line(frame, event, _, lines=lines):
            if frame.f_code.co_filename.startswith(str(KERNEL_DIRECTORY)):
                lines.add((frame.f_code.co_filename, frame.f_lineno))
                return record_line

        sys.settrace(record_line)
        passed = run_test(test, caches)
        sys.settrace(None)
        if not passed:
            pytest.exit(f"{test.nodeid} fails on the kernel as it is", 2)
        runs.append((time.process_time() - start, test, lines))
    tests_by_line = defaultdict(list)
    for _, test, lines in sorted(runs, key=lambda run: run[0]):
        for line in lines:
            tests_by_line[line].append(test)
    return tests_by_line


def does_mutant_survive(mutant, tests, live_functions, caches):
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == 2:
            pytest.exit(f"cannot install {mutant.name}", 2)
        return status == 0
    status = 2
    try:
        install_mutant(mutant, live_functions)
        status = 1
        for test in tests:
            signal.setitimer(signal.ITIMER_VIRTUAL, TEST_TIMEOUT_SECONDS)
            if not run_test(test, caches):
                break
        else:
            status = 0
    finally:
        os._exit(status)


class Plugin:
    def __init__(self, names):
        self.mutants = list(generate_mutants(names))

    def pytest_runtestloop(self, session):
        for module in pkgutil.walk_packages([str(KERNEL_DIRECTORY)], "mplproof.kernel."):
            importlib.import_module(module.name)  # the kernel itself imports rule modules lazily
        caches = find_cached_functions("mplproof.kernel")
        functions = [f for f in gc.get_objects() if type(f) is FunctionType]
        live_functions = {
            (f.__code__.co_filename, f.__code__.co_name, f.__code__.co_firstlineno): f for f in functions
        }
        tests_by_line = map_lines_to_tests(session.items, caches)
        gc.freeze()
        notes = (TEST_DIRECTORY / "survivors.txt").read_text(encoding="utf-8").splitlines()
        survivors = []
        for mutant in self.mutants:
            if does_mutant_survive(
                mutant, tests_by_line[str(mutant.file), mutant.node.lineno], live_functions, caches
            ):
                survivors.append(mutant.name)
                print("explained:" if mutant.name in notes else "SURVIVES: ", mutant.name, flush=True)
        unexplained = sum(name not in notes for name in survivors)
        killed = len(self.mutants) - len(survivors)
        pytest.exit(
            f"{killed} of {len(self.mutants)} mutants killed; {unexplained} unexplained", unexplained > 0
        )


if __name__ == "__main__":
    options = ["-qs", "--tb=no", "-p", "no:cacheprovider", "-k", TEST_FILTER, *map(str, TEST_PATHS)]
    raise SystemExit(pytest.main(options, plugins=[Plugin(sys.argv[1:])]))
